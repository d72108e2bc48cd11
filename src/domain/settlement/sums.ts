/** Derives the sums, and the statuses that follow from them, from a transfer's facts. */
import { greatest, least, sum } from '../money.js';
import { flagLateSuccess } from '../outcomes/success-after-failure.js';
import { checkOperatorReversal, operatorReversal } from '../placeholders/operator-reversals.js';
import { mayBeAtProvider } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { isOpen, type Status } from '../transfer/status.js';
import { inWords, movedOf, type Transfer } from '../transfer/transfer.js';
import { excessReversal, keptByProvider, wholeOf } from './reported-reversals.js';

/** What a refund takes, or may yet take, out of its collection. */
export const reservedBy = (refund: Transfer): bigint => (isOpen(refund.status) ? refund.amount : refund.settled);

export const refundable = (draft: Draft, collection: Transfer): bigint =>
  greatest(0n, collection.settled - sum(draft.refundsOf(collection).map(reservedBy)));

function reversedOf(transfer: Transfer, refunds: Transfer[]): bigint {
  const { reversals = [], operatorReversal: decided, undone, bouncedAt } = transfer.facts;
  const whole = wholeOf(transfer);
  // Some providers also call a refunded collection "reversed". So for a collection, that word alone is booked only
  // when there is no refund or other reversal that it could refer to.
  const couldBeMeant = ({ failure, attempts }: Transfer) =>
    failure?.code !== 'not_refundable' && attempts.some(mayBeAtProvider);
  const explained = reversals.length > 0 || decided !== undefined || refunds.some(couldBeMeant);
  const isUndone = undone && !(explained && transfer.type === 'collection');
  const hasBounced = bouncedAt && transfer.facts.moved;
  if (isUndone || hasBounced) return whole;
  return least(whole, keptByProvider(transfer) + (operatorReversal(transfer, refunds)?.standing ?? 0n));
}

function checkExcess(draft: Draft, transfer: Transfer): void {
  const excess = excessReversal(transfer);
  if (excess === 0n) return draft.closeCase(transfer, 'provider_notice:excess', 'The provider has given it back.');
  const summary = `The provider took back ${inWords(transfer, excess)} more than was paid. That comes out of the float, and is in no event.`;
  draft.openCase(transfer, 'provider_notice', summary, 'excess');
}

function statusFromSums(transfer: Transfer): Status {
  if (transfer.settled > 0n) return transfer.refunded >= transfer.settled ? 'refunded' : 'succeeded';
  return transfer.reversed > 0n ? 'reversed' : transfer.status;
}

function checkRefunds(draft: Draft, collection: Transfer, refunds: Transfer[]): void {
  const { settled, refunded, facts } = collection;
  if (facts.moved && refunded > settled) {
    const figures = `${inWords(collection, refunded)} was refunded, and only ${inWords(collection, settled)} is settled.`;
    draft.openCase(collection, 'over_refunded', figures);
  } else draft.closeCase(collection, 'over_refunded', 'The refunds fit again.');

  const unexplained = settled - sum(refunds.map(reservedBy));
  const wasReinstated = facts.reversals?.some(({ returned }) => returned);
  if (facts.undone && unexplained > 0n && !wasReinstated) {
    const summary = `The provider calls this payment reversed, and nothing explains ${inWords(collection, unexplained)} of it.`;
    draft.openCase(collection, 'unexplained_reversal', summary);
  } else draft.closeCase(collection, 'unexplained_reversal', 'Refunds and reversals now explain it.');
}

/** Brings a transfer, and its collection, into line with its facts, and tells the app. */
export function rebalance(draft: Draft, transfer: Transfer, fact: string, reason: string): void {
  const refunds = transfer.type === 'collection' ? draft.refundsOf(transfer) : [];
  const moved = movedOf(transfer);
  const reversed = reversedOf(transfer, refunds);
  // A partial reversal waits until we know that the payment was made. A full one ends the transfer either way.
  transfer.reversed = moved > 0n || reversed === transfer.amount ? reversed : 0n;
  transfer.settled = moved > 0n ? moved - reversed : 0n;
  transfer.refunded = sum(refunds.map(({ settled }) => settled));
  // A payout that its provider returns costs no fee, like one that failed. A statement posts any that was kept.
  if (transfer.type === 'payout' && transfer.facts.undone) transfer.fee = undefined;

  if (transfer.settled > 0n && transfer.settledAt === null) {
    transfer.settledAt = draft.now;
    flagLateSuccess(draft, transfer);
  }
  draft.setStatus(transfer, statusFromSums(transfer), reason);
  if (transfer.type === 'collection') checkRefunds(draft, transfer, refunds);
  checkOperatorReversal(draft, transfer, refunds);
  checkExcess(draft, transfer);
  draft.publish(transfer, fact);
  if (transfer.parentId)
    rebalance(draft, draft.edit(transfer.parentId), `refund ${transfer.id}`, 'its refunds changed');
}

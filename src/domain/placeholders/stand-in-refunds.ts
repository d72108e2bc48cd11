/**
 * Refunds made in the provider's dashboard, which must appear here exactly once. Where only a running total shows one,
 * a stand-in is booked, and gives way to the real refund when that is listed. None is booked on an unpaid collection.
 */
import { outsideRefundId } from '../ids.js';
import { greatest, least, type Money, minorIn, sum } from '../money.js';
import type { Target } from '../news/report.js';
import type { Observation } from '../observation.js';
import { requestQueries } from '../queries/query-schedule.js';
import { rebalance } from '../settlement/sums.js';
import { isUnanswered, mayBeAtProvider, newAttempt } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { mainAttempt, newTransfer, type Transfer } from '../transfer/transfer.js';

function addRefund(draft: Draft, collection: Transfer, theirId: string, amount: bigint): Transfer {
  const { appId, account, mode, currency, phone } = collection;
  const refund = newTransfer(draft.now, {
    id: outsideRefundId(collection.id, theirId),
    type: 'refund',
    origin: 'provider',
    status: 'pending',
    parentId: collection.id,
    attempts: [newAttempt('refund', { account, key: theirId, wallet: mainAttempt(collection).wallet }, draft.now)],
    appId,
    account,
    mode,
    currency,
    phone,
    amount,
  });
  return draft.add(refund, 'Made at the provider, outside the gateway.');
}

const targetOf = (transfer: Transfer): Target => ({ transfer, attempt: mainAttempt(transfer) });

/** Operators found this refund paid, and the provider's id for it is still unknown. */
const wasPaidOnOperatorsWord = (refund: Transfer): boolean =>
  refund.status === 'succeeded' &&
  refund.outcomeSource === 'operator' &&
  mainAttempt(refund).refs.every(({ kind }) => kind === 'key' || kind === 'receipt');

/** An entry that failed, or that carries another refund's key, is not the refund that operators found paid. */
const mayBeVouchedFor = ({ kind, about }: Observation): boolean =>
  (kind === 'pending' || kind === 'succeeded') && about.every((ref) => ref.kind !== 'key');

/** The refund that news under an unknown id belongs to. Undefined while that cannot be told. */
export function placeUnknownRefund(draft: Draft, collection: Transfer, observation: Observation): Target | undefined {
  const stated = 'amount' in observation && typeof observation.amount === 'object' ? observation.amount : undefined;
  const amount = stated && minorIn(collection.currency, stated);
  const theirId = observation.providerReference ?? observation.about[0]?.value;
  if (!amount || theirId === undefined || !collection.facts.moved) return undefined;

  const sameAmount = draft.refundsOf(collection).filter((refund) => refund.amount === amount);
  const standIn = sameAmount.find(
    ({ origin, reversed }) => origin === 'stand_in' && reversed === 0n && observation.kind === 'succeeded',
  );
  // An equal refund of ours that has had no answer may be this one. The amount is no proof of that, so nothing is
  // booked until ours is settled: by an entry that carries its key, by a resend, or by operators.
  if (sameAmount.some((refund) => refund.status === 'pending' && isUnanswered(mainAttempt(refund)))) return undefined;
  const settledByHand = mayBeVouchedFor(observation) ? sameAmount.find(wasPaidOnOperatorsWord) : undefined;
  if (settledByHand) return targetOf(draft.edit(settledByHand.id));
  const known = standIn ?? draft.peek(outsideRefundId(collection.id, theirId));
  const refund = known ? draft.edit(known.id) : addRefund(draft, collection, theirId, amount);
  refund.origin = 'provider';
  return targetOf(refund);
}

/**
 * The part of the provider's running total that the known refunds do not explain. Failed refunds count as known,
 * because the total may be from before they failed.
 */
function unexplained(draft: Draft, collection: Transfer, total = '0'): bigint {
  const { checkedAt = Infinity } = collection.facts;
  const wasSentLater = (refund: Transfer) =>
    refund.origin === 'app' && (mainAttempt(refund).sends.firstAt ?? 0) > checkedAt;
  const listed = draft
    .refundsOf(collection)
    .filter((refund) => refund.origin !== 'stand_in' && refund.attempts.some(mayBeAtProvider) && !wasSentLater(refund));
  return greatest(0n, BigInt(total) - sum(listed.map(({ amount }) => amount)));
}

export function onRefundedTotal(draft: Draft, collection: Transfer, amount: Money): boolean {
  const total = minorIn(collection.currency, amount) ?? 0n;
  if (total <= BigInt(collection.facts.refundedTotal ?? 0)) return false;
  collection.facts.refundedTotal = `${total}`;
  requestQueries(draft, collection);
  return true;
}

/**
 * Books, as a stand-in refund, what a query could not explain of the running total,
 * and takes stand-ins back as the refunds behind them turn up.
 */
export function balanceStandIns(draft: Draft, collection: Transfer): void {
  const { checkedTotal, moved } = collection.facts;
  if (checkedTotal === undefined || !moved) return;
  const standIns = draft.refundsOf(collection).filter(({ origin }) => origin === 'stand_in');
  let gap = unexplained(draft, collection, checkedTotal) - sum(standIns.map(({ settled }) => settled));
  if (gap > 0n) {
    const refund = addRefund(draft, collection, `total ${checkedTotal} ${draft.refundsOf(collection).length}`, gap);
    Object.assign(refund, { origin: 'stand_in', facts: { moved: `${gap}` } });
    return rebalance(draft, refund, 'success', "the provider's running total of refunds");
  }
  for (const { id, settled } of standIns) {
    const cut = least(-gap, settled);
    if (cut === 0n) continue;
    const refund = draft.edit(id);
    refund.facts.reversals = [{ id: 'listed', taken: `${refund.reversed + cut}` }];
    rebalance(draft, refund, 'listed', 'the refunds that it stood for are now listed one by one');
    gap += cut;
  }
}

/**
 * A reversal that operators booked stands in for one that the provider has not reported. It gives way to whatever the
 * provider reports afterwards, as a reversal or as a refund made outside the gateway, so that the money counts once.
 */
import { greatest, least, sum } from '../money.js';
import { reportedReversals, wholeOf } from '../settlement/reported-reversals.js';
import type { Draft } from '../transfer/draft.js';
import { inWords, movedOf, type Transfer } from '../transfer/transfer.js';

/** All that the provider has ever reported as going back, other than through our own refunds. */
function reportedBack(transfer: Transfer, refunds: Transfer[]): bigint {
  return sum([
    ...reportedReversals(transfer).map(({ taken }) => least(taken, wholeOf(transfer))),
    ...refunds.map((refund) => ({ app: 0n, provider: movedOf(refund), stand_in: refund.settled })[refund.origin]),
  ]);
}

/** What operators `booked`, what the provider has `reported` since, and the part of the booking that is still `standing`. */
export function operatorReversal(transfer: Transfer, refunds: Transfer[]) {
  const entry = transfer.facts.operatorReversal;
  if (!entry) return undefined;
  const booked = BigInt(entry.amount);
  const reported = greatest(0n, reportedBack(transfer, refunds) - BigInt(entry.after));
  return { subject: `decided ${entry.after} ${booked}`, booked, reported, standing: greatest(0n, booked - reported) };
}

export function addOperatorReversal(draft: Draft, transfer: Transfer, amount: bigint): void {
  const refunds = draft.refundsOf(transfer);
  const standing = operatorReversal(transfer, refunds)?.standing ?? 0n;
  for (const key of transfer.openCases.filter((open) => open.startsWith('provider_notice:decided '))) {
    draft.closeCase(transfer, key, 'Operators have booked more.');
  }
  transfer.facts.operatorReversal = { amount: `${standing + amount}`, after: `${reportedBack(transfer, refunds)}` };
}

/** No amount, not even an equal one, proves that the provider means the same money, so operators are always told. */
export function checkOperatorReversal(draft: Draft, transfer: Transfer, refunds: Transfer[]): void {
  const decided = operatorReversal(transfer, refunds);
  if (!decided?.reported) return;
  const [booked, reported] = [inWords(transfer, decided.booked), inWords(transfer, decided.reported)];
  const isReplaced = decided.reported === decided.booked;
  if (isReplaced) {
    transfer.facts.operatorReversal = undefined;
    draft.closeCase(transfer, `provider_notice:${decided.subject}`, 'The amounts now agree.');
  }
  const counted = isReplaced ? 'It is counted once' : 'Only the larger counts';
  const summary = `Operators booked ${booked} as reversed, and the provider has since reported ${reported} going back. ${counted}. If they are separate money, mark the other as reversed too.`;
  draft.openCase(transfer, 'provider_notice', summary, isReplaced ? `${decided.subject} once` : decided.subject);
}

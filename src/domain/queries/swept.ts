/** Decides whether a sweep of the provider's lists can take the place of a query about a paid transfer. */
import { MINUTE } from '../time.js';
import { attemptAt, type Transfer } from '../transfer/transfer.js';
import { isQueryRequested } from './query-schedule.js';

/** A payment can appear in the provider's list some time after it was made, so each sweep repeats this much. */
export const SWEEP_OVERLAP = 15 * MINUTE;

/** `sweptSince` is the time from which sweeps have listed every change. */
export function maySkipQuery(transfer: Transfer, index: number, sweptSince: number): boolean {
  const attempt = attemptAt(transfer, index);
  const { status, facts, fee, type } = transfer;
  const closedAt = transfer.closedAt ?? Infinity;
  const sentAt = attempt.sends.firstAt ?? -Infinity;
  const isAtRest = status === 'succeeded' && index === transfer.main && !isQueryRequested(attempt);
  // A list shows that a dispute has begun, but may not show each later change to it.
  const isUntroubled = !transfer.disagreement && transfer.openCases.length === 0 && !facts.reversals?.length;
  // A change that was listed before we knew the provider's ids matched nothing. It is found only if the transfer closed
  // while the sweep's overlap still listed that change.
  const missedNothing = sentAt >= sweptSince && closedAt - sentAt <= SWEEP_OVERLAP;
  // A callback can leave out the fee, which one query then gives.
  const wantsFee = !fee && type !== 'refund' && (attempt.queries.answeredAt ?? 0) < closedAt;
  return isAtRest && isUntroubled && missedNothing && !wantsFee;
}

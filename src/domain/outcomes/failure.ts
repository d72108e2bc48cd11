/** News that a payment failed, expired or was cancelled. */
import { type Failure, failure } from '../failure.js';
import { standingReceipt } from '../news/cues.js';
import { reasonFor, type Report, type Target, type Unpaid } from '../news/report.js';
import { isNewerThan } from '../news/trust.js';
import { requestQuery, shortestGap } from '../queries/query-schedule.js';
import { rebalance } from '../settlement/sums.js';
import { isAction, refuseAction } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { isOpen } from '../transfer/status.js';
import { liveAction, mainAttempt, type Transfer } from '../transfer/transfer.js';
import { agreeIfNewer, disagree } from './disagreement.js';
import { bounce, onFailureAfterSuccess } from './failure-after-success.js';

/**
 * A query can say "not paid" of a payment for which a callback gave a receipt. That is recorded as a disagreement, and
 * unless the callback is already in doubt, this returns true so that the failure is not applied.
 */
function isBlockedByReceipt(draft: Draft, { transfer, attempt }: Target, report: Report): boolean {
  const cue = report.source === 'query' ? standingReceipt(attempt, report.lent) : undefined;
  if (!cue) {
    agreeIfNewer(draft, transfer, report);
    return false;
  }
  disagree(
    draft,
    transfer,
    report,
    `A callback gave the receipt ${cue.receipt}, and the status query says that nothing was paid.`,
  );
  return !cue.doubted;
}

/** A failure that was in doubt becomes certain when a later query, or operators, confirm it. */
function confirmFailure(draft: Draft, transfer: Transfer, observation: Unpaid, report: Report): boolean {
  const { failure: earlier, closedAt } = transfer;
  if (earlier?.certainty !== 'unconfirmed' || observation.failure.certainty !== 'confirmed') return false;
  // A meaning in the account's `codes` applies only to transfers that have not yet failed.
  if (observation.unlisted || !isNewerThan(report, closedAt ?? 0)) return false;
  transfer.failure = { ...earlier, certainty: 'confirmed' };
  transfer.facts.mismatch = undefined;
  draft.note(transfer, 'note', `That no money moved is now confirmed, by ${reasonFor(report, observation)}.`);
  return true;
}

export function onUnpaid(draft: Draft, target: Target, observation: Unpaid, report: Report): boolean {
  const { transfer, attempt } = target;
  if (isAction(attempt) && observation.kind === 'failed') {
    if (!isOpen(transfer.status)) return false;
    refuseAction(attempt, observation.failure);
    draft.note(transfer, 'note', `The provider declined the ${attempt.operation}: ${observation.failure.message}`);
    requestQuery(draft, mainAttempt(transfer));
    return true;
  }
  if (!isAction(attempt) && attempt !== mainAttempt(transfer)) return false;
  if (transfer.type === 'refund' && bounce(draft, transfer, observation, report)) return true;
  const isPaidOtherAmount = transfer.facts.mismatch !== undefined && report.source !== 'operator';
  if (transfer.settled > 0n || isPaidOtherAmount) {
    onFailureAfterSuccess(draft, transfer, observation, report);
    return false;
  }
  if (isBlockedByReceipt(draft, target, report)) return false;
  // After a restore, the next account of its route may have paid what this one refused.
  const mayBeElsewhere = transfer.attempts.some(
    ({ account, sends }) => account !== attempt.account && sends.exposed.length > 0,
  );
  if (mayBeElsewhere && report.source !== 'operator') return false;
  if (!isOpen(transfer.status)) return confirmFailure(draft, transfer, observation, report);
  // An older decline, delivered after the payer's next try was approved, must not end an authorisation.
  if (transfer.status === 'authorised' && observation.kind === 'failed' && report.source === 'callback') {
    const main = mainAttempt(transfer);
    main.queries.dueAt = draft.now + shortestGap(draft.policy);
    return false;
  }
  closeUnpaid(draft, transfer, observation, report);
  return true;
}

/** Providers use "expired" and "cancelled" loosely, so what we know of the transfer decides what the app is told. */
function endingOf(transfer: Transfer, { kind, failure: cause }: Unpaid): [Unpaid['kind'], Failure] {
  const weCancelled = liveAction(transfer, 'cancel') !== undefined;
  if (weCancelled && kind === 'expired') return ['cancelled', failure('cancelled', { certainty: cause.certainty })];
  const { decline } = mainAttempt(transfer);
  const wasAbandoned = !weCancelled && kind === 'cancelled' && transfer.status === 'pending';
  return wasAbandoned && decline ? ['failed', decline] : [kind, cause];
}

function closeUnpaid(draft: Draft, transfer: Transfer, observation: Unpaid, report: Report): void {
  const [status, cause] = endingOf(transfer, observation);
  transfer.failure = cause;
  transfer.facts.mismatch = undefined;
  draft.closeCase(transfer, 'amount_mismatch', `An operator decided that it ${status}.`);
  draft.setStatus(transfer, status, `${reasonFor(report, observation)}: ${cause.code}`);
  rebalance(draft, transfer, status, reasonFor(report, observation));
}

/** News that the provider has the payment, which has no outcome yet. Each rule says whether it changed anything. */
import { doubtCues } from '../news/cues.js';
import { type ObservationOf, reasonFor, type Report, type Target } from '../news/report.js';
import { isNewerThan } from '../news/trust.js';
import { startQuerying } from '../queries/query-schedule.js';
import { stopWithholding } from '../sending/withholding.js';
import { isUnanswered } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { masked } from '../transfer/masking.js';
import { isOpen, isUnpaid } from '../transfer/status.js';
import { mainAttempt } from '../transfer/transfer.js';
import { checkedAmount } from './amount-mismatch.js';
import { disagree } from './disagreement.js';

/** The provider has the request, so it is never sent again. */
export function acknowledge(draft: Draft, { transfer, attempt }: Target, reason: string): void {
  const firstWord = isUnanswered(attempt);
  if (firstWord) attempt.state = 'acknowledged';
  attempt.sends.firstAt ??= draft.now;
  const { step } = attempt;
  // If the reply with a payment page's URL was lost, the payer still cannot pay, so the step stays to replace the page.
  const isLostPage = step?.resend === 'new_attempt' && step.unanswered.length > 0;
  const isStepAnswered = step !== undefined && (firstWord || step.unanswered.length > 0);
  if (isStepAnswered && !isLostPage) attempt.step = undefined;
  if (!isOpen(transfer.status)) return;
  startQuerying(draft, attempt);
  if (transfer.status === 'initiated') {
    // The provider has a transfer that we take for unsent, as after a restore. It must not also go out at another account.
    transfer.main = transfer.attempts.indexOf(attempt);
    transfer.account = attempt.account;
    draft.setStatus(transfer, 'pending', reason);
  }
  if (!mainAttempt(transfer).step) stopWithholding(draft, transfer, 'The provider has it already.');
}

export function onPending(
  draft: Draft,
  target: Target,
  observation: ObservationOf<'pending'>,
  report: Report,
): boolean {
  const { transfer, attempt } = target;
  if (transfer.status !== 'pending') return false;
  if (report.askedAt !== undefined) doubtCues(attempt, report.askedAt);
  const { lastDecline } = observation;
  if (lastDecline) attempt.decline = { ...lastDecline, message: masked(transfer, lastDecline.message) };
  if (observation.openUntil) attempt.openUntil = observation.openUntil;
  const action = observation.nextAction;
  if (!action || attempt !== mainAttempt(transfer) || attempt.step?.needsInput) return true;
  // Apps send the payer to this URL, so a scheme such as `javascript:` is never passed on.
  if (action.type !== 'redirect' || /^https?:\/\//i.test(action.url)) transfer.nextAction = action;
  return true;
}

export function onAuthorised(
  draft: Draft,
  target: Target,
  observation: ObservationOf<'authorised'>,
  report: Report,
): boolean {
  const { transfer } = target;
  if (isUnpaid(transfer.status) && isNewerThan(report, transfer.closedAt ?? 0)) {
    disagree(draft, transfer, report, `The provider holds money on the card of a payment that is ${transfer.status}.`);
  }
  if (transfer.status !== 'pending') return false;
  if (checkedAmount(draft, target, observation, report) !== undefined) {
    draft.setStatus(transfer, 'authorised', reasonFor(report, observation));
  }
  return true;
}

import { paidCue, receiptHolder } from '../news/cues.js';
import type { ObservationOf, Report, Target } from '../news/report.js';
import { isAction } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { mainAttempt } from '../transfer/transfer.js';

/** Whether this success is money that the books must not count: a second payment, or one that is booked elsewhere. */
export function isCountedElsewhere(
  draft: Draft,
  target: Target,
  observation: ObservationOf<'succeeded'>,
  report: Report,
): boolean {
  const { transfer, attempt } = target;
  const { moved, paidAs } = transfer.facts;
  const theirs = observation.providerReference;
  if (moved) {
    const otherAttempt = !isAction(attempt) && attempt !== mainAttempt(transfer);
    const otherPayment = Boolean(theirs && paidAs && theirs !== paidAs);
    if (!otherAttempt && !otherPayment) return false;
    const second = theirs ?? attempt.key;
    draft.openCase(transfer, 'paid_twice', `The provider reports a second payment, ${second}.`, second);
    return true;
  }
  const cue = report.source === 'operator' ? undefined : paidCue(attempt, report.lent);
  const holder = cue && receiptHolder(draft, target, cue);
  if (!holder?.incoming) return false;
  draft.openCase(transfer, 'conflicting_reference', `Its receipt ${cue?.receipt} is already credited as ${holder.id}.`);
  return true;
}

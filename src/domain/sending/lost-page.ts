import { failure } from '../failure.js';
import { windDown } from '../queries/query-schedule.js';
import { isInFlight, type Placement } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { attemptAt, type Transfer } from '../transfer/transfer.js';
import { addAttempt } from './steps.js';

const MOST_PAGES = 5;

/** Replaces a hosted page whose URL never reached us, and that nobody can therefore pay. */
export function replaceLostPage(
  draft: Draft,
  transfer: Transfer,
  index: number,
  placement: Placement | undefined,
): void {
  const lost = attemptAt(transfer, index);
  if (index !== transfer.main || lost.step?.resend !== 'new_attempt' || lost.step.unanswered.length === 0) return;
  if (isInFlight(lost, draft.now)) return;
  lost.step = undefined;
  if (transfer.nextAction || transfer.status !== 'pending') return;
  lost.queries.dueAt = undefined;
  if (placement && transfer.attempts.length < MOST_PAGES && draft.now < transfer.expiresAt) {
    transfer.main = addAttempt(draft, transfer, transfer.type, placement);
    return draft.note(transfer, 'note', "The page's URL was lost, so nobody can pay it. Making another.");
  }
  const message = 'The provider never delivered a payment page.';
  transfer.failure = failure('provider_unavailable', { certainty: 'not_sent', message });
  draft.setStatus(transfer, 'failed', 'no payment page could be made');
  windDown(draft, transfer, {});
}

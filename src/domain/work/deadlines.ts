/** What happens to a transfer as time passes. A timer never fails one that may have been sent: it opens a case. */
import { type Certainty, failure } from '../failure.js';
import { awaitsClaim } from '../placeholders/provisional-payments.js';
import { rebalance } from '../settlement/sums.js';
import { iso } from '../time.js';
import type { CaseKind } from '../transfer/case-kinds.js';
import { type Draft, isDismissed } from '../transfer/draft.js';
import { isOpen } from '../transfer/status.js';
import { liveAction, mainAttempt, type Policy, type Transfer } from '../transfer/transfer.js';

/**
 * Since when the provider has owed an outcome. It owes none while the payer can still act on a page, or while an
 * authorisation waits for the app to capture it.
 */
function owedSince(transfer: Transfer): number | undefined {
  if (!isOpen(transfer.status) || transfer.status === 'initiated' || transfer.facts.mismatch) return undefined;
  const main = mainAttempt(transfer);
  if (awaitsClaim(transfer) || main.state === 'foreign') return undefined;
  const action = liveAction(transfer, 'capture') ?? liveAction(transfer, 'cancel');
  if (action?.sends.firstAt !== undefined) return action.sends.firstAt;
  if (transfer.status === 'authorised' && transfer.details.capture === 'manual') return undefined;
  const payersTurn = transfer.nextAction && transfer.nextAction.type !== 'instruction';
  return payersTurn ? Math.max(transfer.expiresAt, main.openUntil ?? 0) : (main.sends.firstAt ?? transfer.createdAt);
}

type Review = { kind: CaseKind; since: number; summary: string };

/** The cases that open if their cause still stands at `review_after`. */
function comingReviews(transfer: Transfer): Review[] {
  const reviews: Review[] = [];
  const since = owedSince(transfer);
  if (since !== undefined) {
    const summary = `The provider has owed an outcome since ${iso(since)}. Check its own records.`;
    reviews.push({ kind: 'no_answer', since, summary });
  }
  if (transfer.disagreement) reviews.push({ kind: 'disagreement', ...transfer.disagreement });
  return reviews.filter(
    ({ kind, summary }) => !transfer.openCases.includes(kind) && !isDismissed(transfer, kind, summary),
  );
}

/** The time of the transfer's next deadline, or Infinity if it has none. */
export const nextDeadline = (transfer: Transfer, { reviewAfterMs }: Policy): number =>
  Math.min(
    transfer.status === 'initiated' ? transfer.expiresAt : Infinity,
    transfer.funding?.wakeAt ?? Infinity,
    ...comingReviews(transfer).map(({ since }) => since + reviewAfterMs),
  );

/** Ends a transfer that no provider has. */
export function closeUnsent(
  draft: Draft,
  transfer: Transfer,
  status: 'expired' | 'cancelled',
  reason: string,
  certainty: Certainty = 'not_sent',
): void {
  transfer.failure = failure(status === 'expired' ? 'deadline_passed' : 'cancelled', { certainty });
  for (const attempt of transfer.attempts) attempt.step = undefined;
  draft.setStatus(transfer, status, reason);
  rebalance(draft, transfer, status, reason);
}

export function applyDeadlines(draft: Draft, transfer: Transfer): void {
  const { now, policy } = draft;
  if (transfer.status === 'initiated' && transfer.expiresAt <= now) {
    closeUnsent(draft, transfer, 'expired', 'its deadline passed before it could be sent');
  }
  for (const { kind, since, summary } of comingReviews(transfer)) {
    if (since + policy.reviewAfterMs <= now) draft.openCase(transfer, kind, summary);
  }
}

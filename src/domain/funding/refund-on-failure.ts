/**
 * Refunds a collection whose payout has certainly failed. Providers take failures back, so the refund waits for a grace
 * period, and then for a query that began after it. In that time the app can fund another payout instead.
 */
import { fundingRefundId } from '../ids.js';
import { seemsPaid } from '../outcomes/success-after-failure.js';
import { isQueryRequested, requestQuery } from '../queries/query-schedule.js';
import { refundable } from '../settlement/sums.js';
import { isAction, mayBeAtProvider } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { isOpen } from '../transfer/status.js';
import type { Transfer } from '../transfer/transfer.js';
import { committedPayouts } from './commitment.js';

/** A failed payout's refund is considered again at `wakeAt`, is due now, or needs a person. Empty means none is owed yet. */
type Outlook = { wakeAt?: number | undefined; isDue?: true; trouble?: string };

const hasFailed = ({ status, settled }: Transfer): boolean => !isOpen(status) && settled === 0n;

function afterGrace(draft: Draft, payout: Transfer, graceEnd: number): Outlook {
  // After a restore the payout may be at several accounts, so each is queried. A foreign payment is not, because only
  // operators are believed about one.
  const toQuery = payout.attempts
    .filter((attempt) => mayBeAtProvider(attempt) && !isAction(attempt) && attempt.state !== 'foreign')
    .filter((attempt) => (attempt.queries.foundUnpaidAt ?? 0) < graceEnd || isQueryRequested(attempt));
  if (toQuery.length === 0) return { isDue: true };
  const { now, policy } = draft;
  const giveUpAt = graceEnd + policy.reviewAfterMs;
  if (now >= giveUpAt) return { trouble: 'No status query has confirmed the failure.' };
  const wakeAt = payout.funding?.wakeAt;
  if (wakeAt !== undefined && wakeAt > now) return { wakeAt };
  for (const attempt of toQuery) requestQuery(draft, attempt);
  return { wakeAt: Math.min(giveUpAt, now + policy.maxIntervalMs) };
}

function outlookOf(draft: Draft, collection: Transfer, payout: Transfer): Outlook {
  const refund = draft.peek(fundingRefundId(payout.id));
  const isReplaced = collection.funded?.at(-1) !== payout.id;
  if (isReplaced || !hasFailed(payout) || refundable(draft, collection) === 0n) return {};
  if (refund)
    return isOpen(refund.status) || refund.status === 'succeeded'
      ? {}
      : { trouble: `Its refund ${refund.id} is ${refund.status}.` };
  if (seemsPaid(payout) || payout.disagreement) return {};
  if (payout.failure?.certainty === 'unconfirmed')
    return { trouble: 'The provider has not confirmed that no money moved.' };
  if (committedPayouts(draft, collection).length > 0) return {};
  if (payout.funding?.refusal) return { trouble: payout.funding.refusal };
  const graceEnd = (payout.funding?.failedAt ?? draft.now) + draft.policy.refundAfterMs;
  return draft.now < graceEnd ? { wakeAt: graceEnd } : afterGrace(draft, payout, graceEnd);
}

export function planRefund(draft: Draft, collection: Transfer, payout: Transfer): void {
  if (!payout.funding?.refundOnFailure) return;
  const failedAt = hasFailed(payout) ? (payout.funding.failedAt ?? draft.now) : undefined;
  payout.funding = { ...payout.funding, failedAt };
  const { wakeAt, isDue, trouble } = outlookOf(draft, collection, payout);
  payout.funding = { ...payout.funding, wakeAt: isDue ? draft.now : wakeAt, isRefundDue: isDue };
  if (trouble)
    draft.openCase(payout, 'refund_owed', `It failed, and ${collection.id} has not been refunded. ${trouble}`);
  else draft.closeCase(payout, 'refund_owed', 'No refund is waiting for a person any more.');
}

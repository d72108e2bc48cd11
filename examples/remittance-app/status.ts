import { hasCertainlyFailed, type Transfer } from 'momogate/client';
import type { Progress } from './books.js';

const isFullyPaid = (transfer?: Transfer) => transfer && transfer.amount_settled === transfer.amount;
const isInDoubt = (transfer?: Transfer) =>
  transfer?.needs_review || (transfer?.failure && !hasCertainlyFailed(transfer));

/** The status is not stored. It is worked out from the newest event of each transfer. */
export function statusOf({ collection, payout, refund, declined, trouble }: Progress) {
  // The card was paid short, or money has since been taken back from it.
  if (collection?.settled_at && !isFullyPaid(collection)) return 'needs_attention';
  if (collection ? hasCertainlyFailed(collection) : declined) return 'declined';
  // With both a payout and a refund, the provider paid late, after the sender had been refunded.
  if (isFullyPaid(payout)) return isFullyPaid(refund) ? 'needs_attention' : 'delivered';
  // The payee has only a part of the money.
  if (payout?.settled_at && payout.status !== 'reversed') return 'needs_attention';
  if (isFullyPaid(refund)) return 'refunded';
  const refundFailed = refund && hasCertainlyFailed(refund);
  return trouble || refundFailed || [collection, payout, refund].some(isInDoubt) ? 'needs_attention' : 'in_progress';
}

import { hasCertainlyFailed, type Transfer } from 'momogate/client';
import type { Standing } from './books.js';

const isFullyPaid = (transfer?: Transfer) => transfer && transfer.amount_settled === transfer.amount;
const isInDoubt = (transfer?: Transfer) =>
  transfer?.needs_review || (transfer?.failure && !hasCertainlyFailed(transfer));

/** No status is stored: it follows from the newest event of each transfer. */
export function statusOf({ collection, payout, refund, declined, trouble }: Standing) {
  if (collection?.settled_at && !isFullyPaid(collection)) return 'needs_attention';
  if (collection ? hasCertainlyFailed(collection) : declined) return 'declined';
  // Paid after all, when the sender had been refunded.
  if (isFullyPaid(payout)) return isFullyPaid(refund) ? 'needs_attention' : 'delivered';
  if (payout?.settled_at && payout.status !== 'reversed') return 'needs_attention';
  if (isFullyPaid(refund)) return 'refunded';
  const refundFailed = refund && hasCertainlyFailed(refund);
  return trouble || refundFailed || [collection, payout, refund].some(isInDoubt) ? 'needs_attention' : 'in_progress';
}

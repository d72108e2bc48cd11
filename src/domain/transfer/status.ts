export const STATUSES = [
  'initiated',
  'pending',
  'authorised',
  'failed',
  'expired',
  'cancelled',
  'succeeded',
  'refunded',
  'reversed',
] as const;

export type Status = (typeof STATUSES)[number];

const UNPAID = 3;
const PAID = 4;

/** Paid ranks above unpaid, because a provider can report a success after a failure. */
const RANK: Record<Status, number> = {
  initiated: 0,
  pending: 1,
  authorised: 2,
  failed: UNPAID,
  expired: UNPAID,
  cancelled: UNPAID,
  succeeded: PAID,
  refunded: PAID,
  reversed: PAID,
};

export const isOpen = (status: Status): boolean => RANK[status] < UNPAID;

/** Closed with no money moved. */
export const isUnpaid = (status: Status): boolean => RANK[status] === UNPAID;

/** A status only moves up in rank, with two exceptions. */
export function mayBecome(from: Status, to: Status): boolean {
  // The paid statuses are derived from the sums, and a reversal or a refund can itself be undone.
  const followsSums = RANK[from] === PAID && RANK[to] === PAID;
  // A send that certainly moved nothing puts the transfer back in its queue.
  const isRequeued = from === 'pending' && to === 'initiated';
  return RANK[to] > RANK[from] || followsSums || isRequeued;
}

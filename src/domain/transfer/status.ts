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

const RANK: Record<Status, number> = {
  initiated: 0,
  pending: 1,
  authorised: 2,
  failed: 3,
  expired: 3,
  cancelled: 3,
  succeeded: 4,
  refunded: 4,
  reversed: 4,
};

export const isOpen = (status: Status): boolean => RANK[status] < 3;

/** Closed with no money moved. */
export const isUnpaid = (status: Status): boolean => RANK[status] === 3;

/** Forward only, but for a send that certainly moved nothing, and for the last three, which follow the sums. */
export const mayBecome = (from: Status, to: Status): boolean =>
  RANK[to] > RANK[from] || (RANK[from] === 4 && RANK[to] === 4) || (from === 'pending' && to === 'initiated');

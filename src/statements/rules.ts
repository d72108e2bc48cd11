/** The matching rules, which give each statement row a reason once it is linked to its transfer. They do no I/O. */
import type { RowState } from '../adapter/statement.js';
import { sum } from '../domain/money.js';
import type { TransferType } from '../domain/observation.js';
import { MINUTE } from '../domain/time.js';
import { isOpen, isUnpaid, type Status } from '../domain/transfer/status.js';
import type { Reason } from './reasons.js';

/** Our side of a row: its transfer. Sums are in millionths of the minor unit, and times are epoch milliseconds. */
export type Ours = {
  type: TransferType;
  status: Status;
  currency: string;
  /** The amount that moved or, if none has, the amount requested. */
  amount: bigint;
  settled: bigint;
  refunded: bigint;
  reversed: bigint;
  settledAt: number | null;
  /** The provider's own time for it lies between these two. */
  earliest: number;
  latest: number;
  /** False if the transfer was tried at this account and then moved to a fallback. */
  isHere: boolean;
  hasReceipt: boolean;
  disputed: boolean;
  awaitsPayer: boolean;
  /** What had been refunded, and whether any money had gone back, when the period ended. */
  refundedByEnd: bigint;
  reversedByEnd: boolean;
  /** How the row was linked: 1 by its own id, and a higher number for each weaker kind of evidence. */
  rank: number;
};

export type Row = {
  n: number;
  at: number;
  until: number;
  kind: 'payment' | 'refund' | 'reversal';
  /** Null where the file does not say. */
  inward: boolean | null;
  state: RowState;
  amount: bigint;
  currency: string;
  /** The payment's running total of refunds, where the file has one. */
  refunded: bigint | null;
  ours: Ours | null;
};

/** What is true of the whole statement. */
export type Terms = { from: number; to: number; hasReceipts: boolean; listsReversals: boolean };

/** What a row is to its transfer: the payment itself, or money going back. */
export type Role = 'payment' | 'refund' | 'reversal';

export type Judged = { n: number; role: Role; reason: Reason };

/** How a row stands among the others of its transfer. */
type Standing = {
  /** True for the row that fits the transfer best among those in its role. Any other may be a second payment. */
  fitsBest: boolean;
  paidInRole: bigint;
  paidInFile: bigint;
  undoneInFile: bigint;
};

const moved = ({ state }: Row) => state === 'paid' || state === 'reversed';
const isBooked = ({ settled, reversed, isHere }: Ours) => isHere && settled + reversed > 0n;
const isOurAmount = ({ amount, ours }: Row) => amount === ours?.amount;
const isOpposite = ({ inward, ours }: Row) =>
  ours !== null && inward !== null && inward !== (ours.type === 'collection');
const totalOf = (rows: Row[]) => sum(rows.map(({ amount }) => amount));

/** For sorting: the row that passes comes first. */
const preferring = (passes: (row: Row) => boolean, a: Row, b: Row) => Number(passes(b)) - Number(passes(a));

export function roleOf(row: Row, { hasReceipts }: Terms): Role {
  const { kind, inward, ours } = row;
  const ofPayment = ours !== null && ours.type !== 'refund';
  if (kind === 'reversal' && (ofPayment || inward)) return 'reversal';
  if (kind === 'refund' && ofPayment) return ours.reversed > 0n ? 'reversal' : 'refund';
  if (!ours || !isOpposite(row)) return 'payment';
  const hasOwnReceipt = hasReceipts && ours.hasReceipt && ours.rank > 1;
  return ours.reversed > 0n || hasOwnReceipt ? 'reversal' : 'payment';
}

/**
 * Picks out the fees among rows that share one id, for providers that give a fee its payment's id. The likeliest
 * payment is chosen first, and the outgoing rows of any other amount are fees.
 */
export function feesAmong(rows: Row[]): Row[] {
  const [payment] = rows.toSorted(
    (a, b) =>
      preferring(isOurAmount, a, b) ||
      preferring(({ ours }) => ours !== null, a, b) ||
      preferring(({ inward }) => inward === null, a, b) ||
      preferring(({ inward }) => inward === true, a, b) ||
      Number(b.amount - a.amount),
  );
  return rows.filter(
    (row) => row.kind === 'payment' && row.inward === false && row.amount !== payment?.amount && !isOurAmount(row),
  );
}

const byFit = (a: Row, b: Row) =>
  preferring(moved, a, b) ||
  preferring((row) => !isOpposite(row), a, b) ||
  preferring(isOurAmount, a, b) ||
  (a.ours?.rank ?? 0) - (b.ours?.rank ?? 0) ||
  b.at - a.at ||
  a.n - b.n;

/** A row outside the period is still judged if its transfer is inside. */
function isInPeriod({ at, until, ours }: Row, { from, to }: Terms): boolean {
  return (until > from && at < to) || (ours !== null && ours.earliest < to && ours.latest >= from);
}

function judgeReversal(row: Row, ours: Ours, { paidInFile, undoneInFile }: Standing): Reason {
  if (!moved(row)) return 'unpaid';
  if (ours.reversed > 0n && row.currency === ours.currency && row.amount <= ours.reversed) return 'ties';
  if (!isBooked(ours) && undoneInFile === paidInFile) return 'ties';
  // The provider takes disputed money at once, and we book that only once the dispute is lost.
  if (ours.disputed) return 'ties';
  return ours.reversed > 0n ? 'other_reversal' : 'undone_there';
}

/**
 * Judges a row that moved no money. A declined try is no break while the payer can try again, or if they paid after the
 * statement's end.
 */
function judgeUnmoved({ state }: Row, ours: Ours, { fitsBest }: Standing, { to, hasReceipts }: Terms): Reason {
  if (!fitsBest) return 'unpaid';
  if (ours.isHere && ours.settled > 0n) {
    const settledAt = ours.settledAt ?? -Infinity;
    if (state === 'pending' && settledAt >= to) return 'undecided';
    const isThisTry = hasReceipts && ours.rank === 1;
    return ours.type === 'collection' && settledAt >= to + MINUTE && !isThisTry ? 'unpaid' : 'paid_here';
  }
  if (state === 'pending') return 'undecided';
  if (ours.isHere && isOpen(ours.status)) return ours.awaitsPayer ? 'unpaid' : 'failed_there';
  return 'ties';
}

/** Compares the refunds and reversals of a payment that both sides have as paid, with the same amount. */
function judgeMoneyBack(row: Row, ours: Ours, { undoneInFile }: Standing, { listsReversals }: Terms): Reason {
  const { state, refunded } = row;
  if (refunded !== null) {
    if (refunded > ours.refunded + ours.reversed) return refunded === row.amount ? 'undone_there' : 'other_refunds';
    if (refunded < ours.refunded && refunded < ours.refundedByEnd) return 'other_refunds';
  }
  if (state === 'reversed' && ours.status === 'succeeded' && !refunded) return 'undone_there';
  const lacksReversal = listsReversals && state === 'paid' && undoneInFile === 0n;
  return lacksReversal && ours.status === 'reversed' && ours.reversedByEnd ? 'undone_here' : 'ties';
}

function judgeMoved(row: Row, ours: Ours, standing: Standing, terms: Terms): Reason {
  const addsUp = standing.paidInRole === ours.amount;
  if (!standing.fitsBest && (!addsUp || isOpposite(row))) return 'second_payment';
  if (!isBooked(ours)) {
    const cameBack = row.state === 'reversed' || standing.undoneInFile === standing.paidInFile;
    return cameBack && (isUnpaid(ours.status) || !ours.isHere) ? 'ties' : 'paid_there';
  }
  if (isOpposite(row)) return 'other_direction';
  if (row.currency !== ours.currency || !(isOurAmount(row) || addsUp)) return 'other_amount';
  return judgeMoneyBack(row, ours, standing, terms);
}

function reasonFor(row: Row, role: Role, standing: Standing, terms: Terms): Reason {
  const { ours } = row;
  if (!isInPeriod(row, terms)) return 'outside_period';
  if (!ours) return moved(row) && row.amount > 0n ? 'unknown_row' : 'unpaid';
  if (role === 'refund') return moved(row) ? 'unknown_refund' : 'unpaid';
  if (role === 'reversal') return judgeReversal(row, ours, standing);
  return (moved(row) ? judgeMoved : judgeUnmoved)(row, ours, standing, terms);
}

/** Judges all the rows of one transfer together, fees left out. */
export function judgeRows(rows: Row[], terms: Terms): Judged[] {
  const inRole = (role: Role) => rows.filter((row) => roleOf(row, terms) === role).sort(byFit);
  const byRole = { payment: inRole('payment'), refund: inRole('refund'), reversal: inRole('reversal') };
  const paidInFile = totalOf(byRole.payment.filter(moved));
  const undoneInFile = totalOf(byRole.reversal.filter(moved));
  return (['payment', 'refund', 'reversal'] as const).flatMap((role) => {
    const paying = byRole[role].filter((row) => moved(row) && row.currency === row.ours?.currency && !isOpposite(row));
    const totals = { paidInRole: totalOf(paying), paidInFile, undoneInFile };
    return byRole[role].map((row, place) => {
      const reason = reasonFor(row, role, { ...totals, fitsBest: place === 0 }, terms);
      return { n: row.n, role, reason };
    });
  });
}

import { expect, test } from '@jest/globals';
import { feesAmong, judgeRows } from '../../src/statements/rules.js';

const [FROM, NOON, TO] = [0, 43_200_000, 86_400_000];
const TERMS = { from: FROM, to: TO, hasReceipts: false, listsReversals: true };

const PAID = {
  type: 'collection',
  status: 'succeeded',
  currency: 'KES',
  amount: 100n,
  settled: 100n,
  refunded: 0n,
  reversed: 0n,
  settledAt: NOON,
  earliest: NOON,
  latest: NOON,
  refundedByEnd: 0n,
  reversedByEnd: false,
  rank: 1,
  isHere: true,
  hasReceipt: false,
  disputed: false,
  awaitsPayer: false,
};
const OPEN = { status: 'pending', settled: 0n, settledAt: null };
const FAILED = { ...OPEN, status: 'failed' };
const REVERSED = { status: 'reversed', settled: 0n, reversed: 100n };
const ROW = {
  at: NOON,
  until: NOON + 1000,
  kind: 'payment',
  inward: true,
  state: 'paid',
  amount: 100n,
  currency: 'KES',
  refunded: null,
};
const BACK = { kind: 'reversal', inward: false };

const rowsOf = (ours, rows) => rows.map((row, n) => ({ ...ROW, n, ours: ours && { ...PAID, ...ours }, ...row }));

test.each([
  ['both agree', {}, [{}], 'ties'],
  ['no transfer', null, [{}], 'unknown_row'],
  ['no transfer, and nothing moved', null, [{ state: 'unpaid' }], 'unpaid'],
  ['no transfer, on another day', null, [{ at: TO, until: TO + 1 }], 'outside_period'],
  ['a row of another day whose transfer is of this one', {}, [{ at: TO, until: TO + 1, amount: 9n }], 'other_amount'],
  ['another currency', {}, [{ currency: 'UGX' }], 'other_amount'],
  ['the other direction', {}, [{ inward: false }], 'other_direction'],
  ['parts that add up', {}, [{ amount: 60n }, { amount: 40n }], 'ties ties'],
  ['paid twice', {}, [{}, {}], 'ties second_payment'],
  ['a declined try beside the payment', {}, [{ state: 'unpaid' }, {}], 'unpaid ties'],
  ['paid there, open here', OPEN, [{}], 'paid_there'],
  ['paid at an account that the route left', { isHere: false }, [{}], 'paid_there'],
  ['paid and returned there, failed here', FAILED, [{}, BACK], 'ties ties'],
  ['failed there, paid here', {}, [{ state: 'unpaid' }], 'paid_here'],
  ['declined there, and paid after the cut', { settledAt: TO + 60_000 }, [{ state: 'unpaid' }], 'unpaid'],
  ['pending there, and paid after the cut', { settledAt: TO }, [{ state: 'pending' }], 'undecided'],
  ['failed there, open here', OPEN, [{ state: 'unpaid' }], 'failed_there'],
  ['declined while the payer can try again', { ...OPEN, awaitsPayer: true }, [{ state: 'unpaid' }], 'unpaid'],
  ['a refund that is not booked', {}, [{ kind: 'refund', inward: false }], 'unknown_refund'],
  ['a reversal that is not booked', {}, [BACK], 'undone_there'],
  ['money held for a dispute', { disputed: true }, [BACK], 'ties'],
  ['more taken back than is booked', { settled: 70n, reversed: 30n }, [BACK], 'other_reversal'],
  ['reversed here only', { ...REVERSED, reversedByEnd: true }, [{}], 'undone_here'],
  ['reversed after the cut', REVERSED, [{}], 'ties'],
  ['more refunded there', {}, [{ refunded: 30n }], 'other_refunds'],
  ['less refunded there', { refunded: 30n, refundedByEnd: 30n }, [{ refunded: 0n }], 'other_refunds'],
  ['refunded after the cut', { refunded: 30n }, [{ refunded: 0n }], 'ties'],
])('%s', (_, ours, rows, reasons) => {
  const judged = judgeRows(rowsOf(ours, rows), TERMS).toSorted((a, b) => a.n - b.n);
  expect(judged.map(({ reason }) => reason).join(' ')).toBe(reasons);
});

test('of the rows under one id, the fee is the one that is not our amount, or else the smaller', () => {
  const rows = [13n, 10n].map((amount) => ({ amount, inward: false }));
  expect(feesAmong(rowsOf({ type: 'payout', amount: 10n }, rows))).toMatchObject([{ amount: 13n }]);
  expect(feesAmong(rowsOf(null, rows))).toMatchObject([{ amount: 10n }]);
});

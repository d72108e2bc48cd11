import { utimesSync } from 'node:fs';
import { beforeEach, describe, expect, test } from '@jest/globals';
import { closeCase } from '../../src/cases/closing.js';
import { DAY } from '../../src/domain/time.js';
import { importStatement } from '../../src/statements/import.js';
import { pruneHistory } from '../../src/upkeep/pruning.js';
import { useRig, withRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { book, breaksOf } from './books.js';
import { mpesaFile, useFiles } from './files.js';

const rig = useRig({ accounts: { mpesa: {}, other: { adapter: 'mpesa' } } });
const write = useFiles();

// Otherwise an import's period would start where the previous test's import ended.
beforeEach(() => rig.sql('update statement_imports set period = null'));

const run = (rows, options) =>
  importStatement(rig.gateway, { account: 'mpesa', file: write(mpesaFile(rows)), ...options });
const breaks = async (rows, options) => breaksOf(rig, await run(rows, options));

let days = 0;
let receipts = 0;

/** Days of its own for a test, with clock times as in Nairobi. */
function newDay() {
  const start = Date.UTC(2025, 0, 4 * ++days);
  const date = (offset = 0) => new Date(start + offset * 86_400_000).toISOString().slice(0, 10);
  const time = (clock, offset) => `${date(offset)} ${clock}`;
  const at = (clock, offset) => `${date(offset)}T${clock}+03:00`;
  const stranger = (clock, fields) => ({ receipt: `R${++receipts}`, time: time(clock), paidIn: '100.00', ...fields });
  /** Books KES 100, and gives the row that a faithful statement has for it. */
  async function transfer(clock, fields = {}) {
    const inward = (fields.type ?? 'collection') === 'collection';
    const row = stranger(clock, inward ? {} : { paidIn: undefined, out: '-100.00' });
    return { ...row, id: await book(rig, { at: at(clock), amount: 10_000, receipt: row.receipt, ...fields }) };
  }
  return { date, time, at, stranger, transfer, whole: { from: date(), to: date() } };
}

describe('finding the transfer', () => {
  test("by receipt, provider's id, key or any ref, and only in the account", async () => {
    const { transfer, stranger, whole } = newDay();
    const elsewhere = await transfer('09:00:00', { account: 'other', refs: { key: 'KEY-ELSEWHERE' } });
    const rows = [
      await transfer('10:00:00'),
      { ...(await transfer('10:01:00', { receipt: null, providerReference: 'THEIRS-1' })), receipt: 'THEIRS-1' },
      {
        ...(await transfer('10:02:00', { receipt: null, refs: { key: 'KEY1' } })),
        account: 'key1',
        time: stranger('20:00:00').time,
      },
      { ...(await transfer('10:03:00', { receipt: null, refs: { checkout: 'ws_1' } })), receipt: 'ws_1' },
      { ...elsewhere, account: 'KEY-ELSEWHERE' },
    ];
    expect(await breaks(rows, whole)).toEqual([`unknown_row ${elsewhere.receipt}`]);
  });

  test('by amount, time and number where it was settled without a receipt, one row for each', async () => {
    const { transfer, stranger, whole } = newDay();
    const bare = (clock, phone = '+254722000456') => transfer(clock, { receipt: null, phone });
    const [first, second, otherPayer] = [
      await bare('10:00:00'),
      await bare('10:00:30'),
      await bare('10:01:00', '+254733000999'),
    ];
    const [third, later] = [stranger('10:01:00'), stranger('15:00:00', { party: '254733***999 - B' })];
    expect(await breaks([first, second, third, later], whole)).toEqual([
      `unknown_row ${third.receipt}`,
      `unknown_row ${later.receipt}`,
      `not_listed ${otherPayer.id}`,
    ]);
  });

  test('a payer who types our key again has made another payment', async () => {
    const { transfer, stranger } = newDay();
    await transfer('08:00:00', { refs: { key: 'KEY2' } });
    const again = stranger('10:00:00', { account: 'KEY2' });
    expect(await breaks([again])).toEqual([`unknown_row ${again.receipt}`]);
  });

  test('a payment that is not booked yet is missing', async () => {
    const row = await newDay().transfer('10:00:00', { status: 'pending', provisional: true });
    expect(await breaks([row])).toEqual([`unknown_row ${row.receipt}`]);
  });
});

describe('rows', () => {
  test('fees, repeats, failures and moves between our own accounts are no breaks', async () => {
    const { transfer, stranger, whole } = newDay();
    const [paid, sent] = [await transfer('10:00:00'), await transfer('10:01:00', { type: 'payout' })];
    const summary = await run(
      [
        { ...sent, out: '-150.00', details: 'Business Payment Charge' },
        { ...sent, out: '-7.00', details: 'Excise duty' },
        sent,
        paid,
        paid,
        { ...paid, paidIn: undefined, out: '2.00' },
        { ...(await transfer('10:02:00', { status: 'failed' })), status: 'Failed' },
        stranger('10:03:00', { status: 'Failed' }),
        stranger('10:04:00', { details: 'Utility Account to Organization Settlement Account' }),
      ],
      whole,
    );
    expect(summary).toMatchObject({ ties: true, rows: 9, matched: 3, cases_opened: 0 });
    expect(summary.ignored).toEqual({
      fees: 3,
      duplicates: 1,
      unpaid: 1,
      withdrawals: 0,
      top_ups: 0,
      not_transfers: 1,
      outside_period: 0,
    });
  });

  test.each([
    ['another amount', {}, { paidIn: '100.01' }, 'other_amount'],
    ['a fraction of a cent', {}, { paidIn: '100.0001' }, 'other_amount'],
    ['another currency', { currency: 'USD' }, {}, 'other_amount'],
    ['the other direction', {}, { paidIn: undefined, out: '100.00' }, 'other_direction'],
    ['paid there and failed here', { status: 'failed' }, {}, 'paid_there'],
    ['paid there and open here', { status: 'pending' }, {}, 'paid_there'],
    ['failed there and paid here', {}, { status: 'Failed' }, 'paid_here'],
    ['failed there and open here', { status: 'pending' }, { status: 'Failed' }, 'failed_there'],
    ['reversed there and paid here', {}, { status: 'Reversed' }, 'undone_there'],
    ['pending there, and paid here since', {}, { status: 'Pending' }, undefined],
    ['reversed on both sides', { reversed: true }, { status: 'Reversed' }, undefined],
  ])('%s', async (_, ours, theirs, reason) => {
    const row = await newDay().transfer('10:00:00', ours);
    expect(await breaks([{ ...row, ...theirs }])).toEqual(reason ? [`${reason} ${row.id}`] : []);
  });

  test('a payout that was paid twice under one key', async () => {
    const { transfer, whole } = newDay();
    const row = {
      ...(await transfer('10:00:00', { type: 'payout', receipt: null, refs: { key: 'KEY3' } })),
      account: 'KEY3',
    };
    expect(await breaks([row, { ...row, receipt: 'TWICE1' }], whole)).toEqual([`second_payment ${row.id}`]);
  });

  test('a reversal row is our refund, a reversal that we know of, or a break', async () => {
    const { transfer, stranger, whole } = newDay();
    const reversalOf = ({ receipt }, fields) =>
      stranger('12:00:00', {
        paidIn: undefined,
        out: '-100.00',
        reason: 'Transaction Reversal',
        linked: receipt,
        ...fields,
      });
    const [refunded, refundedBare, unknown] = [
      await transfer('10:00:00'),
      await transfer('10:01:00'),
      await transfer('10:02:00'),
    ];
    const refund = await transfer('12:00:00', { type: 'refund', parentId: refunded.id });
    await transfer('12:00:00', { type: 'refund', parentId: refundedBare.id, receipt: null });
    const returned = await transfer('10:03:00', { type: 'payout', reversed: true });
    const bounced = await transfer('10:04:00', { type: 'payout', status: 'failed' });
    const back = { out: undefined, paidIn: '100.00' };
    const summary = await run(
      [
        refunded,
        refundedBare,
        unknown,
        returned,
        bounced,
        reversalOf(refunded, { receipt: refund.receipt }),
        reversalOf(refundedBare),
        reversalOf(unknown),
        reversalOf(returned, back),
        reversalOf(bounced, back),
      ],
      whole,
    );
    expect(await breaksOf(rig, summary)).toEqual([`undone_there ${unknown.id}`]);
    expect(summary.matched).toBe(9);
  });

  test('a reversal that we booked must be on a statement that runs past it', async () => {
    const { transfer, whole } = newDay();
    const row = await transfer('10:00:00', { type: 'payout', reversed: true });
    expect(await breaks([row], whole)).toEqual([]);
    const from = await breaks([row], {
      from: whole.from,
      to: new Date(Date.now() + 1000).toISOString(),
      only: ['payout'],
    });
    expect(from).toEqual([`undone_here ${row.id}`]);
  });

  test('a pruned transfer still matches its row, and its reversal is still missed', () =>
    withRig({ accounts: { mpesa: {} } }, async (own) => {
      const { at, stranger, whole } = newDay();
      const rows = ['10:00:00', '10:01:00'].map((clock) => stranger(clock, { paidIn: undefined, out: '-100.00' }));
      const payout = { type: 'payout', amount: 10_000 };
      await book(own, { ...payout, at: at('10:00:00'), receipt: rows[0].receipt });
      const reversed = await book(own, { ...payout, at: at('10:01:00'), receipt: rows[1].receipt, reversed: true });
      await eventually(async () => expect(await own.sql('select from events where due_at is not null')).toEqual([]));
      await own.sql('delete from work');
      await pruneHistory(own.gateway.database, Date.now() + 31 * DAY, 30 * DAY);
      expect(await own.sql('select from events')).toEqual([]);

      const period = { from: whole.from, to: new Date(Date.now() + 1000).toISOString() };
      const summary = await importStatement(own.gateway, { account: 'mpesa', file: write(mpesaFile(rows)), ...period });
      expect(summary.matched).toBe(1);
      expect(await breaksOf(own, summary)).toEqual([`undone_here ${reversed}`]);
    }));
});

describe('the period', () => {
  test('is that of the rows, and what was paid around its ends is not missing', async () => {
    const { transfer, at } = newDay();
    await transfer('08:00:00');
    await transfer('09:59:50', { settledAt: at('10:00:20') });
    const first = await transfer('10:00:00');
    const missing = await transfer('10:30:00');
    await transfer('10:31:00', { status: 'failed' });
    await transfer('10:59:58', { settledAt: at('11:02:00') });
    const last = await transfer('11:00:00');
    await transfer('11:00:02');
    const summary = await run([last, first]);
    expect(await breaksOf(rig, summary)).toEqual([`not_listed ${missing.id}`]);
    expect(summary).toMatchObject({ matched: 2, at_edge: 2 });
    expect(summary.period).toEqual({
      from: new Date(at('10:00:00')).toISOString(),
      to: new Date(at('11:00:01')).toISOString(),
    });
  });

  test('a transfer sent between two rows is missing, though it was settled after the last', async () => {
    const { transfer } = newDay();
    const [first, missing, last] = [await transfer('10:00:00'), await transfer('10:00:01'), await transfer('10:00:02')];
    expect(await breaks([first, last])).toEqual([`not_listed ${missing.id}`]);
  });

  test('it is at the edge where the rows show that payments overtake each other', async () => {
    const { transfer, time, at } = newDay();
    const slow = { ...(await transfer('10:00:00', { settledAt: at('10:00:09') })), time: time('10:00:09') };
    await transfer('10:00:01', { settledAt: at('10:00:15') });
    expect(await run([await transfer('10:00:02'), slow])).toMatchObject({ ties: true, at_edge: 1 });
  });

  test('a file whose times are an hour off, or one that was read so before, hides nothing', async () => {
    const { transfer, time } = newDay();
    const rows = [await transfer('10:00:00'), await transfer('10:10:00'), await transfer('10:20:00')];
    const [first, middle, last] = rows.map((row, index) => ({ ...row, time: time(`11:${index}0:00`) }));
    expect(await breaks([first, last])).toEqual([`not_listed ${middle.id}`]);
    expect(await breaks([first, middle, last])).toEqual([]);
    expect(await breaks([rows[0], rows[2]])).toEqual([`not_listed ${middle.id}`]);
  });

  test("only an end at midnight allows for the provider's clock", async () => {
    const { transfer, date, at } = newDay();
    const [row, missing] = [await transfer('09:00:00'), await transfer('10:00:00')];
    expect(await breaks([row], { from: date(), to: at('10:00:06') })).toEqual([`not_listed ${missing.id}`]);
  });

  test('a row is matched when either clock puts it in the period, and left alone when neither does', async () => {
    const { transfer, stranger, time, whole, at } = newDay();
    const startedBefore = await transfer('00:00:01', { at: at('23:59:40', -1), settledAt: at('23:59:59', -1) });
    const listedAfter = { ...(await transfer('23:59:50')), time: time('00:00:02', 1) };
    const summary = await run([startedBefore, listedAfter, stranger('', { time: time('09:00:00', 1) })], whole);
    expect(summary).toMatchObject({ ties: true, matched: 2, ignored: { outside_period: 1 } });
  });

  test.each([
    ['in order', [0, 1]],
    ['last first', [1, 0]],
  ])('a transfer across midnight is missing once neither day lists it, imported %s', async (_, order) => {
    const { transfer, at, date, time } = newDay();
    const overnight = { settledAt: at('00:10:00', 1) };
    const [listed, lost] = [await transfer('23:50:00', overnight), await transfer('23:51:00', overnight)];
    const nextDay = { ...(await transfer('', { at: at('09:00:00', 1) })), time: time('09:00:00', 1) };
    const importDay = (day) => breaks([day === 0 ? listed : nextDay], { from: date(day), to: date(day) });
    expect(await importDay(order[0])).toEqual([]);
    expect(await importDay(order[1])).toEqual([`not_listed ${lost.id}`]);
  });

  test('a file of bare dates covers its days whole, in local time', async () => {
    const { transfer, date, at } = newDay();
    await transfer('', { at: at('23:30:00', -1) });
    const [early, row, late] = [await transfer('00:30:00'), await transfer('12:00:00'), await transfer('23:30:00')];
    await transfer('', { at: at('00:30:00', 1) });
    expect(await breaks([{ ...row, time: date() }])).toEqual([`not_listed ${early.id}`, `not_listed ${late.id}`]);
  });

  test('a file of bare dates that was saved during its last day ends then', async () => {
    const { transfer, date, at } = newDay();
    const [early, row, late] = [await transfer('09:00:00'), await transfer('12:00:00'), await transfer('14:29:50')];
    await transfer('14:30:01');
    const file = write(mpesaFile([{ ...row, time: date() }]));
    utimesSync(file, new Date(at('14:30:00')), new Date(at('14:30:00')));
    expect(await breaks([], { file })).toEqual([`not_listed ${early.id}`, `not_listed ${late.id}`]);
  });

  test('a statement of one wallet does not miss the transfers of another', async () => {
    const { transfer, whole } = newDay();
    const [row, payout] = [await transfer('10:00:00'), await transfer('11:00:00', { type: 'payout' })];
    expect(await breaks([row], { ...whole, only: ['collection'] })).toEqual([]);
    expect(await breaks([row], whole)).toEqual([`not_listed ${payout.id}`]);
  });

  test.each([
    [{ from: '14/03/2026' }, /from: "14\/03\/2026" must be like/],
    [{ from: '2026-03-15', to: '2026-03-14' }, /from must be before to/],
    [{ from: '2026-03-15' }, /No row of the file is in that period/],
    [{ from: '2026-03-15', to: '2026-03-15' }, /No row of the file is in that period/],
  ])('refuses %j', (options, message) =>
    expect(run([newDay().stranger('10:00:00')], options)).rejects.toThrow(message),
  );
});

describe('between two imports', () => {
  test.each(['earlier', 'later'])('no time is left out, when the %s file comes first', async (first) => {
    const { transfer, at, time } = newDay();
    const earlier = await transfer('10:00:00');
    const missing = await transfer('18:00:00');
    const later = { ...(await transfer('', { at: at('10:00:00', 1) })), time: time('10:00:00', 1) };
    const [one, other] = first === 'earlier' ? [earlier, later] : [later, earlier];
    expect(await breaks([one])).toEqual([]);
    expect(await breaks([other])).toEqual([`not_listed ${missing.id}`]);
  });

  test('a whole statement that was left out is one case, which its import closes', async () => {
    const { transfer, at, time } = newDay();
    const on = async (offset, clock) => ({
      ...(await transfer('', { at: at(clock, offset) })),
      time: time(clock, offset),
    });
    const skipped = await Promise.all(Array.from({ length: 11 }, (_, n) => on(1, `10:${10 + n}:00`)));
    await run([await on(0, '10:00:00')]);
    expect(await run([await on(2, '10:00:00')])).toMatchObject({ gaps: [{ paid: 11 }], cases_opened: 1 });
    expect(await run(skipped)).toMatchObject({ ties: true, gaps: [], cases_opened: 0, cases_closed: 1 });
  });
});

describe('cases', () => {
  async function plant() {
    const { transfer, stranger, at, whole } = newDay();
    const [good, short, failed, missing] = await Promise.all(
      ['10', '11', '12', '13'].map((hour) => transfer(`${hour}:00:00`)),
    );
    const unknown = stranger('14:00:00');
    const faulty = [good, { ...short, paidIn: '90.00' }, { ...failed, status: 'Failed' }, unknown];
    const flagged = [short.id, failed.id, missing.id];
    const cases = () =>
      rig.sql('select * from cases where transfer_id = any($1) or key = $2 order by id', [
        flagged,
        `statement:mpesa:${unknown.receipt}`,
      ]);
    const mend = () => book(rig, { at: at('14:00:00'), amount: 10_000, receipt: unknown.receipt });
    return { whole, faulty, faithful: [good, short, failed, missing, unknown], flagged, cases, mend };
  }

  test('each break opens one, however the file comes again, and no money moves', async () => {
    const { whole, faulty, flagged, cases } = await plant();
    await Promise.all([run(faulty, whole), run(faulty, whole)]);
    const overlapping = faulty.toReversed().map((row) => ({ ...row, time: row.time.slice(0, 16) }));
    expect(await run(overlapping, whole)).toMatchObject({ ties: false, cases_opened: 0, cases_closed: 0 });
    expect(await cases()).toMatchObject(
      Array.from({ length: 4 }, () => ({ kind: 'statement_break', closed_at: null })),
    );
    for (const id of flagged) {
      expect(await rig.transfer(id)).toMatchObject({
        status: 'succeeded',
        amount_settled: '100.00',
        needs_review: true,
      });
      expect(await rig.story(id)).toEqual(['succeeded 100.00', 'needs_review']);
    }
  });

  test('one that an operator has closed stays closed', async () => {
    const { whole, faulty, cases } = await plant();
    await run(faulty, whole);
    for (const found of await cases()) await closeCase(rig.gateway, found, { by: 'ops', reason: 'Known.' });
    expect(await run(faulty, whole)).toMatchObject({ ties: false, cases_opened: 0 });
    expect((await cases()).map(({ closed_at }) => closed_at !== null)).toEqual([true, true, true, true]);
  });

  test('a later import that ties closes them', async () => {
    const { whole, faulty, faithful, flagged, cases, mend } = await plant();
    expect(await run(faulty, whole)).toMatchObject({ cases_opened: 4 });
    await mend();
    expect(await run(faithful, whole)).toMatchObject({ ties: true, cases_closed: 4 });
    expect((await cases()).filter(({ closed_at }) => closed_at === null)).toEqual([]);
    for (const id of flagged) expect(await rig.transfer(id)).toMatchObject({ needs_review: false });
  });

  test("the payment's row tying again does not close the case of its reversal", async () => {
    const { transfer, stranger } = newDay();
    const row = await transfer('10:00:00');
    await run([stranger('12:00:00', { paidIn: undefined, out: '100.00', details: 'Reversal', linked: row.receipt })]);
    expect(await run([row])).toMatchObject({ ties: true, cases_closed: 0 });
    expect(await rig.openCases(row.id)).toEqual(['statement_break']);
  });

  test('a file that cannot be read to its end opens none, and leaves no working table', async () => {
    const { stranger } = newDay();
    const before = await rig.openCases();
    await expect(run([stranger('10:00:00'), stranger('11:00:00', { paidIn: 'lots' })])).rejects.toThrow(/Cell F6/);
    expect(await rig.openCases()).toEqual(before);
    expect(await rig.sql(`select tablename from pg_tables where tablename like 'statement_work%'`)).toEqual([]);
  });

  test('more breaks than one page holds all get theirs', async () => {
    const { stranger } = newDay();
    const rows = Array.from({ length: 1100 }, () => stranger('10:00:00'));
    expect(await run(rows)).toMatchObject({ missing_in_gateway: 1100, cases_opened: 1100 });
  });
});

test('the embedded database, with its one connection, can import too', () =>
  withRig({ accounts: { mpesa: {} }, serverUrl: '' }, async (embedded) => {
    const id = await book(embedded, { at: '2026-03-14T07:00:00Z', amount: 10_000, receipt: 'E1' });
    const file = write(mpesaFile([{ receipt: 'E1', time: '2026-03-14 10:00:00', paidIn: '90.00' }]));
    const summary = await importStatement(embedded.gateway, { account: 'mpesa', file });
    expect(await breaksOf(embedded, summary)).toEqual([`other_amount ${id}`]);
    expect(await embedded.transfer(id)).toMatchObject({ needs_review: true });
  }));

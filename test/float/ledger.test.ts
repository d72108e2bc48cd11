import { describe, expect, test } from '@jest/globals';
import { recordFloat } from '../../src/cases/float-entries.js';
import { rebalance } from '../../src/domain/settlement/sums.js';
import { DAY } from '../../src/domain/time.js';
import { proveFloat } from '../../src/float/proof.js';
import { rollUp } from '../../src/float/roll-up.js';
import { importStatement } from '../../src/statements/import.js';
import { checkInvariants } from '../../src/store/invariants.js';
import { book, breaksOf } from '../statements/books.js';
import { useFiles } from '../statements/files.js';
import { describeRaces, useRig } from '../support/rig.js';
import { eventually, latch } from '../support/waiting.js';
import { statementOf } from './statement.js';

const NAMES = ['bank', 'order', 'fees', 'late', 'unknown', 'unlisted', 'midnight', 'earlier', 'race'];
const DAY_ONE = Date.parse('2026-05-04T00:00:00Z');
const at = (hours) => new Date(DAY_ONE + hours * 3_600_000);

let now = DAY_ONE;
const rig = useRig({
  accounts: {
    ...Object.fromEntries(NAMES.map((id) => [id, { adapter: 'mpesa' }])),
    stripe: {},
    mtn: { adapter: 'mtn-momo' },
  },
  surroundings: { clock: () => now },
});
const write = useFiles();

const run = (account, opening, lines, options) =>
  importStatement(rig.gateway, { account, file: write(statementOf(opening, lines)), ...options });
const record = (account, kind, amount, reference, fields) =>
  recordFloat(rig.gateway, { account, kind, amount, currency: 'KES', reference, by: 'test', ...fields });
const prove = async (account, from = DAY_ONE, to = from + DAY) =>
  (await proveFloat(rig.gateway.database, account, from, to)).wallets[0];
async function balances(account) {
  const rows = await rig.sql('select wallet, trim_scale(amount) amount from wallet_balances where account_id = $1', [
    account,
  ]);
  return Object.fromEntries(rows.map(({ wallet, amount }) => [wallet, amount]));
}
const casesOf = async (account) =>
  (await rig.sql('select kind from cases where account_id = $1 and closed_at is null', [account])).map(
    ({ kind }) => kind,
  );

function payOut(account, hours, receipt, shillings, fields) {
  now = +at(hours);
  const times = { at: at(hours).toISOString(), settledAt: at(hours).toISOString() };
  return book(rig, { account, type: 'payout', receipt, amount: shillings * 100, ...times, ...fields });
}

describe('top-ups and withdrawals', () => {
  test('count once, whether the statement or the person comes first', async () => {
    now = +at(20);
    await record('bank', 'top_up', '5000', 'slip 1', { at: at(1) });
    const lines = [
      { at: at(2), receipt: 'T1', kind: 'top_up', amount: 5000 },
      { at: at(3), receipt: 'T2', kind: 'top_up', amount: 5000 },
      { at: at(4), receipt: 'W1', kind: 'withdrawal', amount: -900 },
    ];
    expect(await run('bank', 100, lines)).toMatchObject({ ties: true, cases_opened: 1 });
    expect([await balances('bank'), await casesOf('bank')]).toEqual([{ KES: '9200' }, ['unrecorded_withdrawal']]);

    now = +at(24 * 20);
    expect(await record('bank', 'withdrawal', '900', 'w1')).toMatchObject({ isNew: true });
    expect(await record('bank', 'withdrawal', '900.00', 'W1')).toMatchObject({ isNew: false });
    await run('bank', 100, lines);
    expect([await balances('bank'), await casesOf('bank')]).toEqual([{ KES: '9200' }, []]);
    expect(await rig.sql(`select occurred_at from postings where kind = 'withdrawal'`)).toEqual([
      { occurred_at: at(4) },
    ]);
    expect(await prove('bank')).toMatchObject({
      ties: true,
      opening: '100.00',
      top_ups: '10000.00',
      withdrawals: '900.00',
    });
  });

  test.each([
    ['top_up', '1,000', 'a', {}, /no thousands separator/],
    ['top_up', '0', 'a', {}, /must not be zero/],
    ['withdrawal', '-5', 'a', {}, /must have no sign/],
    ['top_up', '1.005', 'a', {}, /more decimals than KES/],
    ['top_up', '1', ' ', {}, /reference/],
    ['top_up', '1', 'slip 1', {}, /already names a top-up of KES 5000.00/],
    ['top_up', '1', 'a', { currency: 'UGX' }, /must be one that bank takes: KES/],
    ['top_up', '1', 'a', { wallet: 'payout' }, /wallets of bank: KES/],
    ['top_up', '1', 'a', { at: at(24 * 400) }, /in the future/],
  ])('a %s of %s under "%s" with %j is refused', async (kind, amount, reference, fields, message) => {
    await expect(async () => record('bank', kind, amount, reference, fields)).rejects.toThrow(message);
    expect(await balances('bank')).toEqual({ KES: '9200' });
  });

  test('go to the wallet that pays out, unless another is named', async () => {
    await record('mtn', 'top_up', '700', 'one', { currency: 'XAF' });
    await record('mtn', 'withdrawal', '20', 'two', { currency: 'xaf', wallet: 'collection' });
    expect(await balances('mtn')).toEqual({ 'XAF/payout': '700', 'XAF/collection': '-20' });
  });
});

describe('an opening balance', () => {
  test('is the balance at its moment, whatever moved before it or is posted later', async () => {
    await payOut('order', 1, 'O1', 300);
    now = +at(5);
    await record('order', 'opening', '1000', 'count');
    expect(await balances('order')).toEqual({ KES: '1000' });
    await run('order', 1310, [
      { at: at(1), receipt: 'O1', amount: -300 },
      { at: at(1), receipt: 'O1', kind: 'fee', amount: -10 },
    ]);
    expect(await balances('order')).toEqual({ KES: '1000' });
    expect(await prove('order')).toMatchObject({ ties: true, opening: '1310.00', fees: '10.00' });
    await expect(record('order', 'opening', '5', 'again')).rejects.toThrow('Record an adjustment');
  });

  test('moves back when an earlier statement is imported', async () => {
    now = +at(72);
    await run('earlier', 1500, [{ at: at(30), receipt: 'E2', kind: 'top_up', amount: 100 }]);
    await run('earlier', 1000, [{ at: at(3), receipt: 'E1', kind: 'top_up', amount: 500 }]);
    expect(await balances('earlier')).toEqual({ KES: '1600' });
    expect(await prove('earlier')).toMatchObject({ ties: true, opening: '1000.00' });
    expect(await prove('earlier', DAY_ONE + DAY)).toMatchObject({ ties: true, opening: '1500.00' });
  });
});

describe('fees', () => {
  const fee = (amount) => ({ fee: { amount, currency: 'KES' } });
  const charged = (hours, receipt, shillings) => [
    { at: at(hours), receipt, amount: -100 },
    { at: at(hours), receipt, kind: 'fee', amount: -shillings },
  ];

  test("the statement's count once beside the reply's, and a difference is a break", async () => {
    await payOut('fees', 1, 'F1', 100, fee('5'));
    const dearer = await payOut('fees', 2, 'F2', 100, fee('5'));
    const summary = await run('fees', 1000, [...charged(1, 'F1', 5), ...charged(2, 'F2', 8)]);
    expect([summary.ties, await breaksOf(rig, summary)]).toEqual([false, [`other_fee ${dearer}`]]);
    expect(await rig.openCases(dearer)).toEqual(['statement_break']);
    expect(await prove('fees')).toMatchObject({ fees: '13.00', unexplained: '0.00' });
  });

  test('a fee that the provider reports after its statement is not posted again', async () => {
    const id = await payOut('late', 1, 'L1', 100);
    await run('late', 1000, charged(1, 'L1', 5));
    await rig.gateway.writer.submit({
      ids: [id],
      decide: (draft) => rebalance(draft, Object.assign(draft.edit(id), fee('5')), 'success', 'queried'),
    });
    await eventually(async () =>
      expect(await rig.sql(`select from postings where transfer_id = $1 and kind = 'fee'`, [id])).toHaveLength(3),
    );
    expect(await balances('late')).toEqual({ KES: '895' });
  });

  test('a settlement in another currency is posted as the statement gives it', async () => {
    now = +at(1);
    const paid = { account: 'stripe', currency: 'GBP', amount: 5000, refs: { charge: 'ch_1' } };
    await book(rig, { ...paid, at: at(1).toISOString(), fee: { amount: '1.2', currency: 'EUR' } });
    const file =
      write(`balance_transaction_id,created_utc,currency,gross,fee,reporting_category,source_id,customer_facing_amount,customer_facing_currency
txn_1,2026-05-04 01:00:01,eur,58.40,1.20,charge,ch_1,50.00,gbp`);
    for (const _ of [1, 2])
      expect(await importStatement(rig.gateway, { account: 'stripe', file })).toMatchObject({ ties: true });
    expect(await balances('stripe')).toEqual({ GBP: '0', EUR: '57.2' });
  });
});

describe('the proof', () => {
  test('points at a row that the ledger lacks, until an adjustment explains it', async () => {
    await payOut('unknown', 1, 'U1', 100);
    await payOut('unknown', 3, 'U3', 100);
    const lines = [-100, -9000, -100].map((amount, n) => ({ at: at(n + 1), receipt: `U${n + 1}`, amount }));
    await run('unknown', 20_000, lines);
    const parts_at = { cause: 'not_posted', id: 'U2', row: 3 };
    expect(await prove('unknown')).toMatchObject({ ties: false, unexplained: '-9000.00', parts_at });
    await record('unknown', 'adjustment', '-9000', 'paid in the portal');
    expect(await prove('unknown')).toMatchObject({ ties: true, adjustments: '-9000.00', parts_at: null });
  });

  test('points at a transfer that the statement lacks, and cannot tell beyond its end', async () => {
    await payOut('unlisted', 1, 'N1', 100);
    const lacking = await payOut('unlisted', 2, 'N2', 70);
    await payOut('unlisted', 3, 'N3', 100);
    await run(
      'unlisted',
      1000,
      [1, 3].map((n) => ({ at: at(n), receipt: `N${n}`, amount: -100 })),
    );
    const parts_at = { cause: 'not_listed', id: 'N3', transfer_id: lacking };
    expect(await prove('unlisted')).toMatchObject({ ties: false, unexplained: '70.00', parts_at });
    await payOut('unlisted', 9, 'N9', 5);
    expect(await prove('unlisted')).toMatchObject({ ties: null, unproved: expect.stringContaining('statements end') });
  });

  test("goes by the provider's clock at midnight, and carries a balance through a quiet day", async () => {
    await payOut('midnight', 24.01, 'M1', 100, { at: at(23.98).toISOString() });
    now = +at(60);
    await run('midnight', 1000, [{ at: at(23.99), receipt: 'M1', amount: -100 }], { to: at(48).toISOString() });
    expect(await prove('midnight')).toMatchObject({ ties: true, payouts: '100.00' });
    expect(await prove('midnight', DAY_ONE + DAY)).toMatchObject({
      ties: true,
      payouts: '0.00',
      provider_closing: '900.00',
    });
  });
});

describeRaces('at the same time', () => {
  test('a posting that commits after a roll-up is counted, and two imports post once', async () => {
    const { database } = rig.gateway;
    const [inserted, rolled] = [latch(), latch()];
    const slow = database.transaction(async (sql) => {
      await sql.query(`insert into postings (id, account_id, wallet, currency, kind, contra, amount, occurred_at, recorded_at)
        values (gen_random_uuid(), 'race', 'KES', 'KES', 'adjustment', 'adjustments', 7, '2026-05-05', now())`);
      inserted.open();
      await rolled.opened;
    });
    await inserted.opened;
    await record('race', 'top_up', '50', 'quick', { at: at(30) });
    await rollUp(database, now);
    rolled.open();
    await slow;
    await Promise.all([1, 2].map(() => run('race', 0, [{ at: at(1), receipt: 'R1', kind: 'top_up', amount: 300 }])));
    await eventually(async () =>
      expect(await rig.sql(`select trim_scale(amount) amount from wallet_totals where account_id = 'race'`)).toEqual([
        { amount: '357' },
      ]),
    );
  });
});

test('`verify` finds the ledger whole, and notices a balance that was tampered with', async () => {
  const broken = async () => (await checkInvariants(rig.gateway.database)).flatMap(({ examples }) => examples);
  expect(await broken()).toEqual([]);
  await rig.sql(`update wallet_totals set amount = amount + 1 where account_id = 'bank'`);
  expect(await broken()).toEqual(['bank:KES']);
});

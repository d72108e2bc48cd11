/** A month of M-Pesa traffic through the simulator, proved against a statement that is written from its record. */
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { recordFloat } from '../../src/cases/float-entries.js';
import { rebalance } from '../../src/domain/settlement/sums.js';
import { DAY, HOUR } from '../../src/domain/time.js';
import { proveFloat } from '../../src/float/proof.js';
import { importStatement } from '../../src/statements/import.js';
import { dailyTotals } from '../../src/statements/totals.js';
import { removeExpired } from '../../src/upkeep/retention.js';
import { useFiles } from '../statements/files.js';
import { momogateOn } from '../support/cli.js';
import { mills, testOnServer, useRig } from '../support/rig.js';
import { mpesaPayout, mpesaPush } from '../support/samples.js';
import { statementOf } from './statement.js';

const START = Date.parse('2026-06-01T00:00:00+03:00');
const END = START + 30 * DAY;
const OPENING = 400_000;

let shift = START - Date.now();
const clock = () => Date.now() + shift;
const goTo = (day, hour) => void (shift = START + day * DAY + hour * HOUR - Date.now());

// The receiving app would refuse events that are signed months ago.
const rig = useRig({ accounts: { mpesa: {} }, app: { webhook: undefined }, surroundings: { clock } });
const write = useFiles();
const lines = [];
const total = (kind, sign) =>
  lines.reduce((sum, line) => sum + (line.kind === kind && line.amount * sign > 0 ? line.amount * sign : 0), 0);

async function settle(request, amount) {
  const { id } = await rig.start({ ...request, amount: `${amount}` });
  await rig.until(id, 'succeeded');
  const payment = rig.sims.mpesa.payments.at(-1);
  const moved = Number(payment.amount / 1000n) * (payment.kind === 'collection' ? 1 : -1);
  lines.push({ at: clock(), receipt: payment.receipt, kind: 'payment', amount: moved });
  return { id, receipt: payment.receipt };
}

/** M-Pesa tells nobody of a reversal that its own staff make, so it is booked here as operators would. */
const chargeBack = (id) =>
  rig.gateway.writer.submit({
    ids: [id],
    decide(draft) {
      const transfer = draft.edit(id);
      transfer.facts.reversals = [{ id: 'chargeback', taken: `${transfer.amount}` }];
      rebalance(draft, transfer, 'reversal', 'charged back');
    },
  });

beforeAll(async () => {
  let disputed;
  for (let day = 0; day < 30; day++) {
    goTo(day, 9);
    const { receipt } = await settle(mpesaPayout, 12_000 + day * 100);
    lines.push({ at: lines.at(-1).at, receipt, kind: 'fee', amount: -13 });
    goTo(day, 11);
    if (day % 5 === 0) disputed = await settle(mpesaPush, 2500 + day);
    goTo(day, 15);
    const at = clock();
    if (day % 7 === 3) lines.push({ at, receipt: `TOP${day}`, kind: 'top_up', amount: 90_000 });
    if (day === 10) {
      const entry = { kind: 'top_up', amount: '90000', currency: 'KES', reference: 'Bank slip 7' };
      await recordFloat(rig.gateway, { ...entry, account: 'mpesa', by: 'test' });
    }
    if (day === 12) {
      await chargeBack(disputed.id);
      lines.push({ at, receipt: 'REV12', linked: disputed.receipt, kind: 'reversal', amount: -2510 });
    }
    if (day === 18) lines.push({ at, receipt: 'GAP18', kind: 'gap', amount: -9000, hidden: true });
  }
  goTo(30, 8);
}, 180_000);

const run = () =>
  importStatement(rig.gateway, {
    account: 'mpesa',
    file: write(statementOf(OPENING, lines)),
    from: '2026-06-01',
    to: '2026-06-30',
  });
const prove = async (from = START, to = END) => (await proveFloat(rig.gateway.database, 'mpesa', from, to)).wallets[0];
const postings = async () => (await rig.sql('select count(*)::int from postings'))[0].count;
const firstDay = async () =>
  (await dailyTotals(rig.gateway.database, { from: '2026-06-01', to: '2026-06-01' }, clock()))[0];

describe('a month with fees, top-ups, a chargeback and a gap of KES 9,000', () => {
  let proof;

  test('cannot be proved before its statement, and its fees are unknown', async () => {
    expect(await prove()).toMatchObject({ ties: null, provider_closing: null, unexplained: null });
    expect(await firstDay()).toMatchObject({ fees: null, fees_unknown: 2 });
  });

  test('proves all but the gap, and points at it', async () => {
    const summary = await run();
    const after = lines[lines.findIndex(({ hidden }) => hidden) + 1];
    const theirs = lines.reduce((sum, { amount }) => sum + amount, OPENING);
    proof = await prove();
    expect(proof).toEqual({
      wallet: 'KES',
      currency: 'KES',
      opening: '400000.00',
      collections: `${total('payment', 1)}.00`,
      payouts: `${total('payment', -1)}.00`,
      refunds: '0.00',
      reversals: '-2510.00',
      fees: '390.00',
      top_ups: '360000.00',
      withdrawals: '0.00',
      adjustments: '0.00',
      closing: `${theirs + 9000}.00`,
      provider_closing: `${theirs}.00`,
      unexplained: '-9000.00',
      ties: false,
      unproved: null,
      parts_at: expect.objectContaining({ cause: 'jump', id: after.receipt, difference: '-9000.00' }),
    });
    expect(summary).toMatchObject({
      ties: false,
      matched: 37,
      balance_breaks: [{ id: after.receipt, row: proof.parts_at.row, gap: '-9000.00' }],
    });
    expect(await prove(START, START + 18 * DAY)).toMatchObject({ ties: true, unexplained: '0.00' });
    expect(await prove(START + 20 * DAY)).toMatchObject({ ties: false, parts_at: { cause: 'opening' } });
    expect(await firstDay()).toMatchObject({ fees: '13.00', fees_unknown: 1 });
  });

  test('posts nothing when it is imported again, and outlives the retention of its rows', async () => {
    const before = await postings();
    expect(await run()).toMatchObject({ cases_opened: 0 });
    expect(await postings()).toBe(before);
    await removeExpired(rig.gateway.database, clock() + 200 * DAY, DAY);
    expect(await rig.sql('select from statement_rows')).toEqual([]);
    expect(await prove()).toEqual({ ...proof, parts_at: { ...proof.parts_at, import_id: 2 } });
  });

  testOnServer('the commands give the proof, and a journal that balances', async () => {
    const period = ['--provider', 'mpesa', '--from', '2026-06-01', '--to', '2026-06-30'];
    const proved = await momogateOn(rig, 'float', 'proof', ...period, '--json');
    expect([proved.code, JSON.parse(proved.stdout)]).toMatchObject([
      1,
      { ties: false, wallets: [{ unexplained: '-9000.00' }] },
    ]);

    const journal = parse((await momogateOn(rig, 'float', 'journal')).stdout, { columns: true });
    const net = (rows) => rows.reduce((sum, { debit, credit }) => sum + mills(debit || '0') - mills(credit || '0'), 0n);
    expect(journal).toHaveLength(2 * (await postings()));
    expect(net(journal)).toBe(0n);
    expect(net(journal.filter(({ account }) => account === 'float:mpesa:KES'))).toBe(mills(proof.closing));
  });

  test('ties once the missing row turns out to be a withdrawal, which opens a case', async () => {
    Object.assign(
      lines.find(({ hidden }) => hidden),
      { hidden: false, kind: 'withdrawal' },
    );
    expect(await run()).toMatchObject({ ties: true, float: [{ ties: true, withdrawals: '9000.00' }] });
    expect(await rig.openCases()).toEqual(['unrecorded_withdrawal']);
    expect(await rig.brokenRules()).toEqual([]);
  });
});

import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { rebalance } from '../../src/domain/settlement/sums.js';
import { csvOf } from '../../src/statements/csv.js';
import { exportTransfers } from '../../src/statements/export.js';
import { dailyTotals } from '../../src/statements/totals.js';
import { Player } from '../conformance/player.js';
import { momogateOn } from '../support/cli.js';
import { describeRaces, useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { book } from './books.js';
import { mpesaFile, useFiles } from './files.js';

const write = useFiles();

describeRaces('a day at M-Pesa', () => {
  const rig = useRig({ accounts: { mpesa: {} } });
  const player = new Player(rig, 'mpesa');
  const importing = (content, ...more) =>
    momogateOn(rig, 'statements', 'import', write(content), '--provider', 'mpesa', ...more);
  const json = async (...args) => JSON.parse((await momogateOn(rig, ...args, '--json')).stdout);
  const rows = [];

  beforeAll(async () => {
    const [push, payout] = player.sim.protocol.flows;
    // The second is settled by a status query, which gives no receipt.
    for (const [flow, behaviour] of [[push], [push, { loseCallbacks: true }], [payout], [push], [payout], [push]]) {
      const { id, amount, type } = await player.play(flow, behaviour);
      const { settled_at } = await rig.until(id, 'succeeded');
      const [{ receipt, key }] = player.payments({ type, amount });
      const time = new Date(Date.parse(settled_at) + 3 * 3_600_000).toISOString().slice(0, 19);
      rows.push({ id, receipt, time, ...(type === 'payout' ? { out: amount } : { paidIn: amount, account: key }) });
    }
    await player.sim.courier.idle();
  });

  test('a faithful statement ties', async () => {
    expect(await rig.transfer(rows[1].id)).toMatchObject({ receipt: null });
    const { code, stdout } = await importing(mpesaFile(rows));
    expect(stdout).toMatch(/matched +6\n[^]*The statement ties/);
    expect(code).toBe(0);
  });

  test('one planted break of each kind is reported, and nothing else', async () => {
    const [first, bare, short, failed, missing, last] = rows;
    const planted = [
      first,
      bare,
      { ...short, out: '1.00' },
      { ...failed, status: 'Failed' },
      { ...last, receipt: 'SUNKNOWN1' },
      last,
    ];
    const { code, stdout, stderr } = await importing(mpesaFile(planted), '--json');
    expect(JSON.parse(stdout)).toMatchObject({
      matched: 3,
      missing_in_gateway: 1,
      missing_in_statement: 1,
      amount_mismatch: 1,
      status_mismatch: 1,
      cases_opened: 4,
      details: {
        matched: [first, bare, last].map(({ id }) => ({ transfer_id: id })),
        missing_in_gateway: [{ row: 9, statement: { id: 'SUNKNOWN1' }, gateway: null }],
        missing_in_statement: [{ row: null, transfer_id: missing.id }],
        amount_mismatch: [{ transfer_id: short.id, statement: { amount: '1.00' }, gateway: { amount: short.out } }],
        status_mismatch: [{ transfer_id: failed.id, statement: { state: 'unpaid' }, gateway: { status: 'succeeded' } }],
      },
    });
    expect(stderr).toMatch(/\[#{30}\] 100% reading/);
    expect(code).toBe(1);

    const page = await json('cases', 'list', '--kind', 'statement_break', '--limit', '3');
    expect(page.data.map(({ transfer_id }) => transfer_id)).toEqual([null, missing.id, short.id]);
    expect(await json('cases', 'list', '--after', page.next)).toMatchObject({
      data: [{ transfer_id: failed.id }],
      next: null,
    });
    expect(await json('transfers', 'show', short.id)).toMatchObject({
      id: short.id,
      amount_settled: short.out,
      needs_review: true,
      cases: [{ summary: expect.stringContaining('KES 1.00') }],
      timeline: expect.arrayContaining([expect.objectContaining({ kind: 'callback' })]),
    });
  });

  test.each([
    ['a file that is no statement', ['--json'], /No header/],
    ['an unknown account', ['--provider', 'nobody'], /no account "nobody"/],
    ['a wrong option', ['--only', 'gifts'], /Choose from collection/],
  ])('%s exits with 2', async (_, more, message) => {
    const { code, stdout, stderr } = await importing('a,b', ...more);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(message) });
    expect(stdout).toBe(more[0] === '--json' ? `${JSON.stringify({ error: stderr.trim() })}\n` : '');
  });

  test('an event is redelivered under its own id', async () => {
    const [event] = await rig.events(rows[0].id);
    const copies = () => rig.app.deliveries.filter((delivery) => delivery.event.id === event.id).length;
    const before = copies();
    expect(await momogateOn(rig, 'events', 'redeliver', event.id, 'evt_none')).toMatchObject({ code: 1 });
    expect(await json('events', 'redeliver', event.id)).toEqual({ queued: [event.id] });
    await eventually(() => expect(copies()).toBe(before + 1));
  });

  test('the export and the report agree with the transfers', async () => {
    const exported = parse((await momogateOn(rig, 'transfers', 'export', '--type', 'payout')).stdout, {
      columns: true,
    });
    expect(exported).toMatchObject(
      [rows[2], rows[4]].map(({ id, out }) => ({ id, amount: out, phone: expect.stringMatching(/^'\+254/) })),
    );
    expect(await rig.sql('select distinct action from audit_log order by 1')).toEqual(
      expect.arrayContaining([{ action: 'exported' }, { action: 'imported_statement' }]),
    );
    const days = parse((await momogateOn(rig, 'report', 'daily', '--csv')).stdout, { columns: true });
    expect(days.reduce((total, { paid_out }) => total + BigInt(paid_out.replace('.', '')), 0n)).toBe(
      206_000n + 210_000n,
    );
  });
});

describe('reports', () => {
  let now = Date.parse('2026-03-01T22:00:00Z');
  const rig = useRig({ accounts: { mpesa: {}, stripe: {} }, surroundings: { clock: () => now } });
  const paid = (fields) => book(rig, { at: new Date(now - 5000).toISOString(), ...fields });

  test('totals are per day, account and currency, with a reversal on its own day', async () => {
    const parentId = await paid({ amount: 50_000, fee: { amount: '2.125', currency: 'KES' } });
    await paid({ type: 'refund', parentId, amount: 10_050 });
    await paid({ amount: 999, status: 'failed' });
    await paid({ account: 'stripe', currency: 'JPY', amount: 700 });
    const payout = await paid({ type: 'payout', amount: 70_000 });
    now += 3 * 3_600_000;
    await rig.gateway.writer.submit({
      ids: [payout],
      decide(draft) {
        draft.edit(payout).facts.undone = true;
        rebalance(draft, draft.edit(payout), 'undone', 'returned');
      },
    });
    const totals = (filter) => dailyTotals(rig.gateway.database, filter, now);
    expect(await totals({})).toMatchObject([
      {
        day: '2026-03-01',
        account: 'mpesa',
        currency: 'KES',
        collections: 1,
        payouts: 1,
        refunds: 1,
        collected: '500.00',
        paid_out: '700.00',
        refunded: '100.50',
        net: '-300.50',
        fees: '2.125',
      },
      { day: '2026-03-01', account: 'stripe', currency: 'JPY', collected: '700', net: '700' },
      { day: '2026-03-02', account: 'mpesa', payouts: 0, returned: '700.00', net: '700.00' },
    ]);
    const inNairobi = { account: 'mpesa', timeZone: 'Africa/Nairobi', from: '2026-03-02', to: '2026-03-02' };
    expect(await totals(inNairobi)).toMatchObject([{ day: '2026-03-02', net: '399.50' }]);
    await expect(totals({ timeZone: 'Nairobi' })).rejects.toThrow(/not a time zone/);
  });

  test('an export has every transfer once, across pages', async () => {
    const ids = await Promise.all(Array.from({ length: 1005 }, () => paid({ amount: 1, status: 'cancelled' })));
    const exported = parse(await text(exportTransfers(rig.gateway.database, { status: 'cancelled' })), {
      columns: true,
    });
    expect(exported.map(({ id }) => id)).toEqual(ids.toSorted());
  });

  test.each([
    ['=1+1', "'=1+1"],
    ['+254700000001', "'+254700000001"],
    ['-1+1', "'-1+1"],
    ['@SUM(A1)', "'@SUM(A1)"],
    ['  =1', "'  =1"],
    ['\tx', "'\tx"],
    ['＝1', "'＝1"],
    ['a;=1', "a;'=1"],
    ['a\n"=1"', 'a\n\'"=1"'],
    ['-12.50', '-12.50'],
    ['a-b, "c"', 'a-b, "c"'],
  ])('the cell %j cannot become a formula', async (value, written) => {
    expect(parse(await text(csvOf(['value'], [{ value }])))).toEqual([['value'], [written]]);
  });
});

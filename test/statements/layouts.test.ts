import { describe, expect, test } from '@jest/globals';
import { statementLayouts } from '../../providers/statements.js';
import { statementOverride } from '../../src/adapter/statement.js';
import { importStatement } from '../../src/statements/import.js';
import { Player } from '../conformance/player.js';
import { mills, useRig } from '../support/rig.js';
import { flowOf } from '../support/samples.js';
import { book, breaksOf } from './books.js';
import { EXPORTS } from './exports.js';
import { csv, useFiles } from './files.js';

const write = useFiles();

describe.each(Object.entries(EXPORTS))('%s', (_, { adapter, file, lists, top, rows, encode = csv, rowsEach = 1 }) => {
  const rig = useRig({ accounts: { [adapter]: { ...file } } });
  const player = new Player(rig, adapter);

  async function recordOf(transfer, collection = transfer) {
    await player.sim.courier.idle();
    const { id, receipt } = await rig.until(transfer.id, 'succeeded');
    const [payment] = player.payments(transfer);
    const theirs = (await rig.transfer(collection.id)).provider_reference;
    const fee = (await rig.transfer(id)).fee?.amount;
    return { ...payment, fee, transferId: id, figure: `${payment.amount / mills('1')}`, shown: receipt, theirs };
  }

  test("ties with the simulator's payments, and shows what is changed in them", async () => {
    const from = new Date().toISOString();
    const paid = async (type) => recordOf(await player.paid(flowOf(player.sim, type)));
    const [changed, dropped] = [await paid('collection'), await paid('collection')];
    const others = lists.includes('payout') ? [await paid('payout')] : [];
    if (lists.includes('refund')) {
      const collection = await player.paid(flowOf(player.sim, 'collection'));
      others.push(await recordOf(collection), await recordOf(await rig.refund(collection.id), collection));
    }
    const run = (payments, period) =>
      importStatement(rig.gateway, {
        account: adapter,
        file: write(encode([...top, ...payments.flatMap(rows)])),
        ...period,
      });

    const all = [changed, dropped, ...others];
    const clean = await run(all);
    expect(await breaksOf(rig, clean)).toEqual([]);
    expect(clean.matched).toBe(all.length * rowsEach);
    // The file's local times were understood.
    expect(Date.parse(clean.period.from)).toBeLessThanOrEqual(+changed.createdAt);
    expect(Date.parse(clean.period.to)).toBeGreaterThan(+changed.createdAt);

    const period = {
      from: clean.period.from < from ? clean.period.from : from,
      to: new Date(Date.now() + 120_000).toISOString(),
    };
    const breaks = await breaksOf(rig, await run([{ ...changed, figure: '1999' }, ...others], period));
    expect(breaks.slice(-2)).toEqual([`not_listed ${dropped.transferId}`, `other_amount ${changed.transferId}`]);
    expect(breaks).toHaveLength(1 + rowsEach);
  });
});

describe('particulars', () => {
  const columns = { id: 'Réf.', time: 'Quand', amount: 'Montant', status: 'État' };
  const statement = {
    columns,
    statuses: { paid: 'Réussi' },
    currency: 'xof',
    time_zone: 'Africa/Dakar',
    signed: 'true',
  };
  const rig = useRig({ accounts: { stripe: {}, pawapay: {}, wave: { statement } } });
  const run = (account, rows, period) => importStatement(rig.gateway, { account, file: write(csv(rows)), ...period });
  const card = (day, intent, fields) =>
    book(rig, {
      account: 'stripe',
      currency: 'GBP',
      amount: 5000,
      at: `${day}T10:00:00Z`,
      refs: { intent },
      ...fields,
    });

  test('every shipped layout could be written in an account file', () => {
    for (const layout of Object.values(statementLayouts).flat()) {
      expect(statementOverride.strip().safeParse(layout).error).toBeUndefined();
    }
  });

  test("an account's file alone describes a layout", async () => {
    await book(rig, {
      account: 'wave',
      currency: 'XOF',
      type: 'payout',
      amount: 15_000,
      at: '2026-01-20T10:00:00Z',
      receipt: 'W1',
    });
    const summary = await run('wave', [Object.values(columns), ['W1', '20/01/2026 10:00', '-15 000', 'réussi']]);
    expect(summary).toMatchObject({ ties: true, matched: 1 });
  });

  test("Stripe's total of refunds is checked against ours", async () => {
    const [agreed, partly, wholly, later] = await Promise.all(
      ['pi_1', 'pi_2', 'pi_3', 'pi_4'].map((intent) => card('2026-02-02', intent)),
    );
    await card('2026-02-02', undefined, { type: 'refund', parentId: agreed, amount: 2000, refs: {} });
    await card('2026-02-09', undefined, { type: 'refund', parentId: later, amount: 2000, refs: {} });
    const row = (n, refunded, status) => [`ch_${n}`, '2026-02-02 10:00', '50.00', refunded, 'gbp', status, `pi_${n}`];
    const header = ['id', 'Created (UTC)', 'Amount', 'Amount Refunded', 'Currency', 'Status', 'PaymentIntent ID'];
    const summary = await run('stripe', [
      header,
      row(1, '20.00', 'Refunded'),
      row(2, '20.00', 'Paid'),
      row(3, '50.00', 'Refunded'),
      row(4, '0.00', 'Paid'),
    ]);
    expect(await breaksOf(rig, summary)).toEqual([`other_refunds ${partly}`, `undone_there ${wholly}`]);
  });

  test('a refund that we do not have is missing, and a dispute that we know of is not', async () => {
    const [refunded, disputed] = [await card('2026-03-02', 'pi_5'), await card('2026-03-02', 'pi_6')];
    await rig.gateway.writer.submit({
      ids: [disputed],
      decide: (draft) => draft.openCase(draft.edit(disputed), 'dispute', 'Disputed.', 'dp_1'),
    });
    const header = [
      'balance_transaction_id',
      'created_utc',
      'currency',
      'gross',
      'reporting_category',
      'source_id',
      'payment_intent_id',
    ];
    const row = (category, source, intent) => [
      `txn_${source}`,
      '2026-03-05 10:00:00',
      'gbp',
      '-50.00',
      category,
      source,
      intent,
    ];
    const summary = await run('stripe', [header, row('refund', 're_1', 'pi_5'), row('dispute', 'dp_1', 'pi_6')]);
    expect(await breaksOf(rig, summary)).toEqual([`unknown_refund ${refunded}`]);
  });

  test("Stripe's payouts to the bank are withdrawals, and miss none", async () => {
    await card('2026-04-02', 'pi_7');
    const rows = [
      ['id', 'Amount', 'Created (UTC)', 'Currency', 'Status'],
      ['po_1', '48.10', '2026-04-02 01:00', 'gbp', 'paid'],
    ];
    const summary = await run('stripe', rows, { from: '2026-04-01', to: '2026-04-03' });
    expect(summary).toMatchObject({ layout: 'Stripe payouts export', ties: true, ignored: { withdrawals: 1 } });
  });

  test('a pawaPay file misses only what is in its currency', async () => {
    const deposit = (currency, key) =>
      book(rig, { account: 'pawapay', currency, amount: 5000, at: '2026-05-02T10:00:00Z', refs: { key } });
    const [, missing] = await Promise.all([deposit('ZMW', 'k1'), deposit('ZMW', 'k2'), deposit('KES', 'k3')]);
    const rows = [...EXPORTS.pawaPay.top, ['2026-05-02 10:00:00', '', 'k1', '50', 'ZMW', '', '', 'DEPOSIT']];
    expect(await breaksOf(rig, await run('pawapay', rows, { from: '2026-05-02', to: '2026-05-02' }))).toEqual([
      `not_listed ${missing}`,
    ]);
  });
});

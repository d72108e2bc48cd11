import { describe, expect, test } from '@jest/globals';
import { dateOf } from '../../src/adapter/lists.js';
import { DAY, HOUR } from '../../src/domain/time.js';
import { fetchStatements } from '../../src/statements/fetch/period.js';
import { undoImport } from '../../src/statements/undo.js';
import { Player } from '../conformance/player.js';
import { momogateOn } from '../support/cli.js';
import { startReceivingApp, WEBHOOK_SECRET } from '../support/receiving-app.js';
import { mills, testOnServer, useRig, withRig } from '../support/rig.js';
import { flowOf } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { breaksOf } from './books.js';

const ADAPTERS = ['stripe', 'checkout-com', 'paystack', 'flutterwave', 'pawapay', 'wave'];

/** A payment on the provider's record alone. */
const stranger = (sim, n, fields = {}) =>
  sim.accept(undefined, {
    kind: 'collection',
    id: `${7_000_000 + n}`,
    key: `stranger-${n}`,
    amount: mills('100'),
    currency: 'NGN',
    instant: true,
    ...fields,
  });

describe('on request', () => {
  const accounts = Object.fromEntries(ADAPTERS.map((id) => [id, {}]));
  const rig = useRig({ accounts: { ...accounts, busy: { adapter: 'paystack' }, mpesa: {} } });
  const began = Date.now();
  const fetch = (account) => fetchStatements(rig.gateway, { account, from: dateOf(began), to: dateOf(Date.now()) });
  const total = (imports, name) => imports.reduce((sum, one) => sum + one[name], 0);
  const breaksIn = async (imports) => (await Promise.all(imports.map((one) => breaksOf(rig, one)))).flat();
  const fees = async (account) =>
    (await rig.sql(`select sum(amount) from postings where account_id = $1 and kind = 'fee'`, [account]))[0].sum;

  test.each(ADAPTERS)(
    '%s: the statement ties, and one with another amount has a break until it is undone',
    async (account) => {
      const player = new Player(rig, account);
      const { sim } = player;
      const [kept, refunded] = [
        await player.paid(flowOf(sim, 'collection')),
        await player.paid(flowOf(sim, 'collection')),
      ];
      await rig.until((await rig.refund(refunded.id)).id, 'succeeded');
      if (flowOf(sim, 'payout')) await player.paid(flowOf(sim, 'payout'));

      const imports = await fetch(account);
      expect(await breaksIn(imports)).toEqual([]);
      const listed = sim.payments.filter(({ kind }) => kind !== 'refund' || account !== 'flutterwave');
      expect([total(imports, 'matched'), total(imports, 'at_edge')]).toEqual([listed.length, 0]);
      const charged = sim.payments.reduce((sum, payment) => sum + sim.float.feeOn(payment), 0n);
      // A transfer can learn its fee after the statement has posted it. The next roll-up then takes one of them back.
      const expectFees = () => eventually(async () => expect(-mills((await fees(account)) ?? '0')).toBe(charged));
      await expectFees();
      if (account === 'wave') expect(imports.at(-1).float).toMatchObject([{ ties: true, unexplained: '0' }]);

      const [payment] = player.payments(kept);
      payment.amount -= mills('1');
      const wrong = await fetch(account);
      expect(await breaksIn(wrong)).toContain(`other_amount ${kept.id}`);
      expect(await rig.transfer(kept.id)).toMatchObject({ amount_settled: kept.amount, needs_review: true });
      payment.amount += mills('1');
      for (const { import_id } of wrong) await undoImport(rig.gateway, import_id, async () => undefined);
      expect(await rig.openCases(kept.id)).toEqual([]);
      await expectFees();
    },
  );

  test("Wave's ledger is proved through a payout that came back with its fee", async () => {
    const player = new Player(rig, 'wave');
    const payout = await player.play(player.sim.protocol.flows[1], { outcome: 'reverse' }, { amount: '2020' });
    await rig.until(payout.id, 'reversed');
    expect((await fetch('wave')).at(-1)).toMatchObject({ ties: true, float: [{ ties: true }] });
  });

  test('a fetch that fails stores no import, and the next goes on from its checkpoint', async () => {
    const sim = rig.sims.busy;
    const day = dateOf(began - 3 * DAY);
    for (let n = 0; n < 250; n++)
      Object.assign(stranger(sim, n), { state: 'failed', createdAt: new Date(`${day}T10:00Z`) });
    const ask = () => fetchStatements(rig.gateway, { account: 'busy', from: day, to: day });
    const pages = () => sim.requests.flatMap(({ url }) => /^\/transaction\?.*page=(\d)/.exec(url)?.[1] ?? []);
    sim.failNext('error', 3, (ctx) => ctx.query.page === '2');
    await expect(ask()).rejects.toThrow(/could not be fetched. The provider answered HTTP 500/);
    expect(await rig.sql(`select from statement_imports where account_id = 'busy'`)).toEqual([]);
    sim.failNext('throttle', 1, (ctx) => ctx.query.page === '3');
    expect(await ask()).toMatchObject([{ rows: 250, ignored: { unpaid: 250, duplicates: 0 } }]);
    expect(pages()).toEqual(['1', '2', '2', '2', '2', '3', '3']);
    expect(await rig.sql('select from statement_pages')).toEqual([]);
  });

  test('a provider with no such call, and a day that has not begun, are refused with the fix', async () => {
    await expect(fetch('mpesa')).rejects.toThrow(/use momogate statements import/);
    const tomorrow = dateOf(Date.now() + 2 * DAY);
    const asked = fetchStatements(rig.gateway, { account: 'wave', from: tomorrow, to: tomorrow });
    await expect(asked).rejects.toThrow(/in the future/);
  });

  testOnServer('the command prints one object, and its import can be undone', async () => {
    stranger(rig.sims.busy, 1000);
    const days = ['--from', dateOf(began - DAY), '--to', dateOf(Date.now())];
    const { code, stdout } = await momogateOn(rig, 'statements', 'fetch', '--provider', 'busy', ...days, '--json');
    const result = JSON.parse(stdout);
    expect([code, result]).toMatchObject([1, { ties: false, rows: 1, missing_in_gateway: 1, cases_opened: 1 }]);
    expect(result.details.missing_in_gateway).toMatchObject([{ statement: { id: 'stranger-1000', amount: '100.00' } }]);

    const { import_id } = result.imports.find(({ rows }) => rows > 0);
    const undone = await momogateOn(rig, 'statements', 'undo', `${import_id}`, '--reason', 'A trial');
    expect(undone).toMatchObject({ code: 0, stdout: expect.stringContaining('Cases closed: 1,') });
    expect(await fees('busy')).toMatch(/^0(\.0*)?$/);
    expect(await rig.sql(`select from audit_log where action = 'undid_import'`)).toHaveLength(1);
  });
});

describe('by itself', () => {
  testOnServer('each day is fetched once after its lag, and one that has not come is alerted on', async () => {
    const ops = await startReceivingApp();
    let ahead = 0;
    const options = {
      instances: 2,
      accounts: { paystack: { fetch: { statements: true, changes: false } } },
      gateway: { alerts: [{ url: ops.url, secrets: [WEBHOOK_SECRET] }] },
      surroundings: { clock: () => Date.now() + ahead },
    };
    await withRig(options, async (rig) => {
      const sim = rig.sims.paystack;
      const alerts = () => rig.sql(`select kind from alert_conditions where kind like 'statement%'`);
      const imports = () => rig.sql('select summary from statement_imports where summary is not null order by id');
      const [day] = await eventually(async () => {
        const planned = await rig.sql('select ends_at, due_at from statement_fetches');
        expect(planned).toHaveLength(1);
        return planned;
      });
      expect(day.due_at - day.ends_at).toBe(HOUR);
      stranger(sim, 1).createdAt = new Date(day.ends_at - HOUR);

      sim.failNext('error', Infinity, ({ path }) => path === '/transaction');
      ahead = +day.ends_at + 8 * HOUR - Date.now();
      await eventually(async () => expect(await alerts()).toEqual([{ kind: 'statement_due' }]));
      sim.interfere = () => undefined;
      await eventually(async () => expect(await alerts()).toEqual([{ kind: 'statement' }]));
      expect(await imports()).toMatchObject([{ summary: { rows: 1, missing_in_gateway: 1 } }]);

      ahead += 2 * DAY;
      await eventually(async () => expect(await imports()).toHaveLength(3));
      await eventually(async () =>
        expect(await rig.sql(`select from statement_fetches where stage = 'done'`)).toHaveLength(3),
      );
      expect(sim.requests.filter(({ url }) => url.startsWith('/transfer?'))).toHaveLength(3);
    }).finally(() => ops.stop());
  });

  test("a refund that only the statement shows is booked by a query, and the statement's case then closes", async () => {
    await withRig({ accounts: { 'checkout-com': { fetch: { statements: true } } } }, async (rig) => {
      const player = new Player(rig, 'checkout-com');
      const paid = await player.paid(player.sim.protocol.flows[1]);
      await player.sim.courier.idle();
      // Its own queries would find the refund first.
      await eventually(async () => {
        await rig.sql(`update work set due_at = now() + interval '1 day' where leased_until is null`);
        expect(await rig.sql(`select from work where due_at < now() + interval '1 hour'`)).toEqual([]);
      });
      player.sim.script = () => ({ loseCallbacks: true });
      player.sim.refundOutside(player.payments(paid)[0], mills('5'));
      await rig.sql(
        `update statement_fetches set ends_at = now() + interval '10 ms', due_at = now() + interval '10 ms'`,
      );

      await rig.until(paid.id, { amount_refunded: '5.00', needs_review: false });
      const imports = await rig.sql('select summary from statement_imports order by id');
      expect(imports[0].summary).toMatchObject({ missing_in_gateway: 1, cases_opened: 1 });
    });
  });
});

/** A backlog, a cap or low float must not slow other transfers. These tests count calls and rows, not seconds. */
import { describe, expect, jest, test } from '@jest/globals';
import { HOUR } from '../../src/domain/time.js';
import { runSql } from '../support/postgres.js';
import { API_KEY, describeRaces, withRig } from '../support/rig.js';
import { behaveNext, cardPayment, isCreate, LATER, MTN, movedSince, mtnPayout, times } from '../support/samples.js';
import { eventually, latch } from '../support/waiting.js';

const ghana = {
  type: 'payout',
  provider: 'paystack',
  amount: '150.00',
  currency: 'GHS',
  phone: '+233550000001',
  network: 'mtn',
};
const kenya = { ...ghana, currency: 'KES', phone: '+254700000001', network: 'mpesa' };

const queue = (rig, count, request) =>
  times(10, async (lane) => {
    for (let n = lane; n < count; n += 10) await rig.start(request, LATER);
  });

test('payouts that wait on a route with a fallback cause no writes, and go out when either account can', () => {
  const accounts = { first: MTN.mtn, second: MTN.mtn, stripe: {} };
  const routes = [{ currency: 'XAF', provider: 'first', fallbacks: ['second'] }];
  return withRig({ accounts, gateway: { routes } }, async (rig) => {
    await Promise.all(['first', 'second'].map((id) => rig.gateway.gate.holds.pause(id)));
    await queue(rig, 100, { ...mtnPayout, provider: undefined });
    const rowVersions = () =>
      rig.sql(`select t.xmin::text, w.xmin::text as job, w.xmax::text from transfers t join work w on transfer_id = id
               where type = 'payout' order by id, kind`);
    const before = await rowVersions();
    // Each of these queries is half a second after the last, so this outlasts several rounds of the workers.
    behaveNext(rig.sims.stripe, { outcome: 'hang' });
    await rig.queried((await rig.start(cardPayment)).id, 9);
    expect(await rowVersions()).toEqual(before);

    await rig.gateway.gate.holds.resume('second');
    await eventually(async () => expect(await rig.count('succeeded')).toBe(100));
    expect([rig.sims.first.payments.length, rig.sims.second.payments.length]).toEqual([0, 100]);
  });
});

const RATE_LIMITED = {
  accounts: { paystack: { limits: { per_second: 25 } } },
  // A busy machine needs this long to deliver a callback. Queries about payouts that are still open would spoil the count.
  gateway: { reconcile: { first_after: '1s', max_interval: '2s' } },
};

test("under a rate limit, sends go before the watching of paid payouts, and one app's backlog holds up no other", () =>
  withRig(RATE_LIMITED, async (rig) => {
    const { paystack } = rig.sims;
    rig.gatewayFile.apps.push({ id: 'small', api_keys: [`small-${API_KEY}`], providers: ['paystack'] });
    await rig.reload();
    await rig.gateway.gate.holds.pause('paystack');
    await queue(rig, 150, ghana);
    const small = await rig.start({ ...ghana, amount: '77.00' }, { ...LATER, apiKey: `small-${API_KEY}` });
    await rig.gateway.gate.holds.resume('paystack');
    await eventually(async () => expect(await rig.count('succeeded')).toBe(151), 50_000);

    const calls = paystack.requests.map(({ url }) => url).filter((url) => /^\/transfer(\/verify|$)/.test(url));
    const untilLastSend = calls.slice(0, calls.lastIndexOf('/transfer') + 1);
    expect(151 / untilLastSend.length).toBeGreaterThanOrEqual(0.8);
    expect(untilLastSend.length).toBeGreaterThan(151);
    expect(paystack.payments.findIndex(({ amount }) => amount === 77_000n)).toBeLessThan(25);
    expect((await rig.get(`/v1/transfers/${small.id}`, { apiKey: `small-${API_KEY}` })).body.status).toBe('succeeded');
  }));

describe('low float', () => {
  /** Empties the wallet, and keeps further probes from going out by themselves. */
  async function runDry(rig, request) {
    rig.sims[request.provider].setBalance(request.currency, 0n);
    await rig.start(request);
    await eventually(async () =>
      expect(await rig.sql(`update holds set until = now() + interval '1 hour' returning 1`)).toHaveLength(1),
    );
    await eventually(async () =>
      expect((await rig.gateway.gate.holds.of(request.provider)).holds).toMatchObject([{ tickets: 0 }]),
    );
  }

  test.each([10, 100])('after a top-up that covers %d of 300 payouts, at most a tenth fail', (covered) =>
    withRig({ accounts: MTN, app: { webhook: undefined } }, async (rig) => {
      const { mtn } = rig.sims;
      rig.gateway.log.level = 'error';
      await runDry(rig, mtnPayout);
      await queue(rig, 300, mtnPayout);
      mtn.script = () => ({ settleAfterMs: 60 });
      mtn.topUp('XAF', BigInt(covered) * 5_000_000n);
      await rig.sql('update holds set until = now()');
      await eventually(async () => {
        expect([await rig.count('succeeded'), await rig.count('pending')]).toEqual([covered, 0]);
        expect(await rig.sql('select from holds where allowance < 1')).toHaveLength(1);
      }, 50_000);
      expect(await rig.count('failed')).toBeLessThanOrEqual(30);
      expect(await rig.openCases()).toEqual(['float_low']);
    }),
  );

  test('an empty wallet holds no payout from another', () =>
    withRig({ accounts: { paystack: {} } }, async (rig) => {
      await runDry(rig, ghana);
      expect(await rig.start(ghana)).toMatchObject({ status: 'initiated', waiting_reason: 'provider_float_low' });
      await rig.until((await rig.start(kenya)).id, 'succeeded');
      await rig.until((await rig.start(kenya, LATER)).id, 'succeeded');
      expect(await rig.sql('select wallet from holds')).toEqual([{ wallet: 'GHS' }]);
      expect(rig.sims.paystack.payments.filter(({ state }) => state === 'succeeded')).toMatchObject([
        { currency: 'KES' },
        { currency: 'KES' },
      ]);
    }));
});

test('a daily cap takes no transaction of its own, and the day is added up once', () =>
  withRig({ accounts: MTN }, async (rig) => {
    await rig.until((await rig.start(mtnPayout)).id, 'succeeded');
    rig.gatewayFile.apps[0].caps = [{ currency: 'XAF', per_day: '100000' }];
    await rig.reload();
    const [transaction, query] = ['transaction', 'query'].map((name) => jest.spyOn(rig.gateway.database, name));
    const answers = await times(60, (n) => rig.post('/v1/transfers', { ...mtnPayout, reference: `${n}` }, LATER));
    expect(answers.filter(({ status }) => status === 201)).toHaveLength(19);
    expect(new Set(answers.map(({ body }) => body.code))).toEqual(new Set([undefined, 'amount_cap_exceeded']));
    const sums = query.mock.calls.filter(([statement]) => /sum\(amount\)/.test(statement.text ?? statement));
    expect(sums.length).toBeLessThanOrEqual(2);
    expect(transaction.mock.calls.length).toBeLessThanOrEqual(2);
    await eventually(() => expect(movedSince(rig.sims.mtn)).toBe(100_000_000n));
  }));

test("a 429 on one status query puts off all of the account's for as long as it says", () =>
  withRig({ accounts: MTN }, async (rig) => {
    const { mtn } = rig.sims;
    mtn.script = () => ({ outcome: 'hang' });
    const ids = (await times(5, () => rig.start(mtnPayout))).map((transfer) => transfer.id);
    const [id] = ids;
    const stored = await Promise.all(ids.map((one) => rig.stored(one)));
    const delays = new Set(stored.map(({ attempts: [{ queries, sends }] }) => queries.dueAt - sends.firstAt));
    expect(delays.size).toBeGreaterThan(1);

    mtn.interfere = (ctx) => (ctx.method === 'GET' ? (ctx.set('retry-after', '600'), 'throttle') : undefined);
    await eventually(async () => {
      expect(await rig.sql(`select from accounts where queries_resume_at > now() + interval '9 minutes'`)).toHaveLength(
        1,
      );
      expect(
        await rig.sql(`select from work where due_at < now() - interval '1 second' and leased_until is null`),
      ).toHaveLength(5);
    });
    const queries = () => mtn.requests.filter(({ method }) => method === 'GET').length;
    const before = queries();
    await rig.start(mtnPayout, LATER);
    await eventually(() => expect(mtn.payments).toHaveLength(6));
    expect(queries()).toBe(before);

    mtn.interfere = () => undefined;
    await rig.sql('update accounts set queries_resume_at = now()');
    await rig.queried(id);
  }));

describeRaces('an instance whose clock is three hours fast', () => {
  test('leaves the account free to make calls', () => {
    const skew = { ms: 3 * HOUR };
    const accounts = { mtn: { ...MTN.mtn, limits: { per_second: 20, concurrent: 1 } } };
    return withRig({ accounts, surroundings: { clock: () => Date.now() + skew.ms } }, async (rig) => {
      await rig.until((await rig.start(mtnPayout)).id, 'succeeded');
      skew.ms = 0;
      await rig.until((await rig.start(mtnPayout)).id, 'succeeded');
      // The same, where it is the database's own clock that was set back.
      await runSql(rig.database.url, `update accounts set next_slot_at = now() + interval '3 hours'`);
      await rig.until((await rig.start(mtnPayout)).id, 'succeeded');
      expect(rig.sims.mtn.payments).toHaveLength(3);
    });
  });
});

test('a payout that is the probe of a provider that is away can be cancelled', () =>
  withRig({ accounts: MTN }, async (rig) => {
    const { mtn } = rig.sims;
    const [arrived, answer] = [latch(), latch()];
    // The log-in hangs and then fails, so the payout counts as sent for a while, though nothing has left.
    mtn.interfere = () => (arrived.open(), answer.opened.then(() => 'error'));
    const { id } = await rig.start(mtnPayout, LATER);
    await arrived.opened;
    const submit = jest.spyOn(rig.gateway.writer, 'submit');
    const cancelling = rig.post(`/v1/transfers/${id}/cancel`);
    await eventually(() => expect(submit).toHaveBeenCalled());
    answer.open();
    expect((await cancelling).body).toMatchObject({ status: 'cancelled', failure: { certainty: 'not_sent' } });
    expect(mtn.requests.filter((request) => isCreate({ ...request, path: request.url }))).toEqual([]);
  }));

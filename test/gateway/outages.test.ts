import { describe, expect, test } from '@jest/globals';
import { momogateOn } from '../support/cli.js';
import { describeRaces, useRig, withRig } from '../support/rig.js';
import {
  behaveNext,
  cardPayment,
  isCreate,
  LATER,
  MTN,
  movedSince,
  mpesaPayout,
  mpesaPush,
  mtnPayout,
  times,
} from '../support/samples.js';
import { eventually, latch } from '../support/waiting.js';

const countByStatus = async (rig) =>
  Object.fromEntries(
    (await rig.sql('select status, count(*)::int from transfers group by 1')).map(({ status, count }) => [
      status,
      count,
    ]),
  );

describe('routes', () => {
  const rig = useRig({
    accounts: { first: { adapter: 'mtn-momo' }, second: { adapter: 'mtn-momo' }, mpesa: {}, stripe: {} },
    gateway: {
      routes: [
        { type: 'payout', country: 'CM', network: 'MTN', min_amount: '100000', provider: 'second' },
        { country: 'CM', currency: 'XAF', provider: 'first', fallbacks: ['second'] },
        { currency: 'KES', max_amount: '5000', provider: 'mpesa' },
        { type: 'collection', currency: ['GBP', 'EUR'], provider: 'stripe' },
      ],
    },
  });
  const routed = { ...mtnPayout, provider: undefined };
  const counts = () => [rig.sims.first.payments.length, rig.sims.second.payments.length];

  test.each([
    [routed, 'first'],
    [{ ...routed, phone: '6 70 00 00 01' }, 'first'],
    [{ ...routed, amount: '100000', network: 'mtn' }, 'second'],
    [{ ...routed, amount: '100000' }, 'second'],
    [{ ...routed, amount: '100000', phone: '+237690000001' }, 'first'],
    [{ ...mpesaPayout, provider: undefined }, 'mpesa'],
    [{ ...cardPayment, provider: undefined }, 'stripe'],
  ])('%j goes to %s', async (request, provider) => {
    await rig.until((await rig.start(request)).id, { provider, status: 'succeeded' });
  });

  test.each([
    { ...mpesaPayout, amount: '5001' },
    { ...routed, phone: '+241077000001' },
  ])('%j has no route', async (request) => {
    expect((await rig.post('/v1/transfers', { ...request, provider: undefined, reference: 'r' })).body.code).toBe(
      'no_route',
    );
  });

  test('a fallback is not used when the first account may have paid', async () => {
    const [first, second] = counts();
    behaveNext(rig.sims.first, { reply: 'lost', loseCallbacks: true });
    await rig.until((await rig.start(routed)).id, { provider: 'first', status: 'succeeded' });
    expect(counts()).toEqual([first + 1, second]);
  });

  test('a fallback is used when the first account is paused, or cannot be reached', async () => {
    const [first, second] = counts();
    await rig.gateway.gate.holds.pause('first');
    await rig.until((await rig.start(routed, LATER)).id, { provider: 'second', status: 'succeeded' });
    await rig.gateway.gate.holds.resume('first');
    await rig.sims.first.goDown();
    const { id, provider } = await rig.start(routed);
    expect(provider).toBe('second');
    await rig.until(id, 'succeeded');
    expect(await rig.story(id)).toEqual(['succeeded 5000']);
    expect(counts()).toEqual([first, second + 2]);
  });

  test('with every account down it waits, and takes whichever comes back', async () => {
    const [first, second] = counts();
    await rig.sims.second.goDown();
    const { id, status } = await rig.start(routed);
    expect(status).toBe('initiated');
    await rig.sims.first.listen();
    await rig.until(id, { provider: 'first', status: 'succeeded' });
    expect(counts()).toEqual([first + 1, second]);
  });
});

describe('while a provider is away', () => {
  /** Far enough ahead that a busy machine has started the transfer by then. */
  const soon = () => new Date(Date.now() + 4000).toISOString();

  test('payouts wait, can be cancelled or expire, and go out once when it is back', () =>
    withRig({ accounts: MTN }, async (rig) => {
      await rig.sims.mtn.goDown();
      const waiting = await times(10, () => rig.start(mtnPayout));
      for (const transfer of waiting)
        expect(transfer).toMatchObject({ status: 'initiated', waiting_reason: 'provider_unavailable' });
      const brief = await rig.start({ ...mtnPayout, expires_at: soon() });
      const [cancelled, ...rest] = waiting;
      expect((await rig.post(`/v1/transfers/${cancelled.id}/cancel`)).status).toBe(200);
      await rig.until(brief.id, { status: 'expired', failure: { certainty: 'not_sent' } });
      await rig.restart();
      await rig.sims.mtn.listen();
      for (const { id } of rest) await eventually(async () => expect(await rig.story(id)).toEqual(['succeeded 5000']));
      expect([await rig.story(cancelled.id), await rig.story(brief.id)]).toEqual([['cancelled'], ['expired']]);
      expect(movedSince(rig.sims.mtn)).toBe(9n * 5_000_000n);
    }));

  test('a sick provider does not turn the queue into unknown outcomes', () =>
    withRig({ accounts: { mpesa: {} }, gateway: { reconcile: { review_after: '500ms' } } }, async (rig) => {
      const { mpesa } = rig.sims;
      mpesa.interfere = (ctx) => (isCreate(ctx) ? 'error' : undefined);
      for (let sent = 0; sent < 40; sent++) await rig.start(mpesaPush);
      await eventually(async () => expect(await rig.openCases()).toContain('provider_unavailable'));
      mpesa.interfere = () => undefined;
      await eventually(async () => expect((await countByStatus(rig)).succeeded).toBeGreaterThanOrEqual(30));
      await eventually(async () => expect(await rig.openCases()).not.toContain('provider_unavailable'));
    }));

  test('low float holds the queue, opens one case, and lets collections through', () =>
    withRig({ accounts: MTN }, async (rig) => {
      rig.sims.mtn.floatLow = true;
      await rig.until((await rig.start(mtnPayout)).id, { status: 'failed', failure: { code: 'provider_float_low' } });
      await eventually(async () => expect(await rig.sql('select from holds')).toHaveLength(1));
      await rig.sql(`update holds set until = now() + interval '1 hour'`);
      await eventually(async () =>
        expect((await rig.gateway.gate.holds.of('mtn')).holds).toMatchObject([{ tickets: 0 }]),
      );
      const held = await times(8, () => rig.start(mtnPayout));
      expect(held.map(({ waiting_reason }) => waiting_reason)).toEqual(Array(8).fill('provider_float_low'));
      await rig.until((await rig.start({ ...mtnPayout, type: 'collection' })).id, 'succeeded');
      expect(await rig.openCases()).toEqual(['float_low']);
      rig.sims.mtn.floatLow = false;
      await rig.sql('update holds set until = now()');
      for (const { id } of held) await rig.until(id, 'succeeded');
      await eventually(async () => expect(await rig.openCases()).toEqual([]));
      expect(movedSince(rig.sims.mtn)).toBe(9n * 5_000_000n);
    }));

  test('a case that opens just as its hold is lifted does not stay open', () =>
    withRig({ accounts: MTN }, async (rig) => {
      const { holds } = rig.gateway.gate;
      await holds.trip('mtn', 60_000, false);
      const [hold] = (await holds.of('mtn')).holds;
      await holds.lift(hold, 'The provider is back.');
      await holds.openCase(hold, 'provider_unavailable', 'The provider is away.');
      expect(await rig.openCases()).toEqual([]);
    }));

  test('a slow provider delays no other', () =>
    withRig({ accounts: { ...MTN, mpesa: {} }, gateway: { provider_timeout: '50s' } }, async (rig) => {
      const back = latch();
      rig.sims.mtn.interfere = (ctx) => (isCreate(ctx) ? back.opened : undefined);
      await times(100, () => rig.start(mtnPayout, LATER));
      expect(await rig.story((await rig.until((await rig.start(mpesaPayout, LATER)).id, 'succeeded')).id)).toEqual([
        'succeeded 1500.00',
      ]);
      expect(rig.sims.mtn.payments).toEqual([]);
      back.open();
    }));

  test('no timer fails a payout that was sent: it gets a case, which closes itself when the outcome comes', () =>
    withRig({ accounts: MTN, gateway: { reconcile: { review_after: '4500ms' } } }, async (rig) => {
      behaveNext(rig.sims.mtn, { outcome: 'hang', loseCallbacks: true });
      const { id } = await rig.start({ ...mtnPayout, expires_at: soon() });
      await rig.until(id, { status: 'pending', needs_review: true });
      await rig.restart();
      rig.sims.mtn.pay(rig.sims.mtn.payments[0]);
      await rig.until(id, { status: 'succeeded', needs_review: false });
      expect(await rig.story(id)).toEqual(['needs_review', 'succeeded 5000']);
    }));
});

describeRaces('across two instances', () => {
  test('rate and concurrency limits hold', () =>
    withRig(
      { instances: 2, accounts: { mtn: { adapter: 'mtn-momo', limits: { per_second: 40, concurrent: 3 } } } },
      async (rig) => {
        const seen = { now: 0, most: 0, calls: 0 };
        rig.sims.mtn.interfere = async (ctx) => {
          if (ctx.path.includes('token')) return;
          seen.calls += 1;
          seen.most = Math.max(seen.most, ++seen.now);
          await new Promise((resolve) => setTimeout(resolve, 20));
          seen.now -= 1;
        };
        const began = Date.now();
        await times(50, (n) => rig.start(mtnPayout, { instance: n % 2 }));
        await eventually(async () => expect(await countByStatus(rig)).toEqual({ succeeded: 50 }));
        expect(seen.most).toBeLessThanOrEqual(3);
        expect(seen.calls).toBeLessThanOrEqual(((Date.now() - began) / 1000) * 40 + 1);
        expect(rig.sims.mtn.requests.filter(({ url }) => url.includes('token'))).toHaveLength(1);
        expect(movedSince(rig.sims.mtn)).toBe(50n * 5_000_000n);
      },
    ));

  test("an app's caps hold, and what failed does not count", () =>
    withRig(
      { instances: 2, accounts: MTN, app: { caps: [{ currency: 'XAF', per_transfer: '6000', per_day: '22000' }] } },
      async (rig) => {
        const post = (n, amount = '5000') =>
          rig.post('/v1/transfers', { ...mtnPayout, amount, reference: `r${n}` }, { key: `k${n}`, instance: n % 2 });
        expect((await post(100, '6001')).body).toMatchObject({
          code: 'amount_cap_exceeded',
          detail: expect.stringContaining('XAF 6000'),
        });
        behaveNext(rig.sims.mtn, { outcome: 'decline' });
        await rig.until((await post(101)).body.id, 'failed');
        const statuses = (await times(12, post)).map(({ status }) => status);
        expect(statuses.toSorted()).toEqual([...Array(4).fill(201), ...Array(8).fill(422)]);
        expect((await post(statuses.indexOf(201))).status).toBe(200);
        await eventually(() => expect(movedSince(rig.sims.mtn)).toBe(20_000_000n));
      },
    ));

  test('`providers pause` and `resume` reach every instance', () =>
    withRig({ instances: 2, accounts: MTN }, async (rig) => {
      expect((await momogateOn(rig, 'providers', 'list')).stdout).toMatch(/mtn +mtn-momo +test +ready/);
      expect((await momogateOn(rig, 'providers', 'pause', 'mtn')).code).toBe(0);
      const waiting = await times(2, (instance) => rig.start(mtnPayout, { instance }));
      expect(waiting.map(({ waiting_reason }) => waiting_reason)).toEqual(['provider_paused', 'provider_paused']);
      expect((await momogateOn(rig, 'providers', 'list')).stdout).toMatch(/mtn +mtn-momo +test +provider_paused/);
      expect(rig.sims.mtn.payments).toEqual([]);
      await momogateOn(rig, 'providers', 'resume', 'mtn');
      for (const { id } of waiting) await rig.until(id, 'succeeded');
      expect(
        await rig.sql(`select action, summary from audit_log where actor like '%(command line)' order by id`),
      ).toEqual(['paused', 'resumed'].map((action) => ({ action, summary: 'Account mtn.' })));
    }));
});

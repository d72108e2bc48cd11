import { randomUUID } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { wave } from '../../providers/wave/adapter.js';
import { waveProtocol } from '../../providers/wave/simulator.js';
import { eventually } from '../support/waiting.js';
import { usePlayers } from './wallet-player.js';

const { rig, main, bearer, ivorian } = usePlayers('wave', {
  main: { protocol: waveProtocol({ signedRequests: true }), incoming_app: 'remit' },
  bearer: { protocol: waveProtocol({ webhookScheme: 'bearer' }), incoming_app: 'remit' },
  ivorian: { protocol: waveProtocol(), settings: { country: 'CI', list_transactions: false } },
});
const [checkout, payout] = waveProtocol().flows;
const PAYOUT = /POST \/v1\/payout$/;
const CREATE = /POST \/v1\/checkout\/sessions$/;

describe('payouts', () => {
  test('sends a whole amount as text under an idempotency key, and records the fee', async () => {
    const transfer = await main.paid(payout, { description: 'Dépôt pour la rentrée', name: 'Awa Diop' });
    const { headers } = main.sent(PAYOUT).at(-1);
    expect(main.lastBody(PAYOUT)).toEqual({
      currency: 'XOF',
      receive_amount: transfer.amount,
      mobile: '+221770000123',
      client_reference: headers['idempotency-key'],
      name: 'Awa Diop',
      payment_reason: 'Depot pour la rentree',
    });
    expect((await main.expectPaidOnce(transfer)).fee).toEqual({ amount: '20', currency: 'XOF' });
  });

  test.each([
    [400, { code: 'recipient-limit-exceeded' }, 'limit_exceeded'],
    [400, { error_code: 'recipient-account-blocked' }, 'account_blocked'],
    [400, { error: 'request-validation-error' }, 'invalid_request'],
    [403, { error: { code: 'ip-not-allowed' } }, 'configuration_error'],
    [400, { code: 'country-mismatch' }, 'invalid_account'],
    [422, { code: 'a-code-added-later' }, 'declined_by_provider'],
    [200, { id: 'pt-1', status: 'failed', payout_error: { error_code: 'recipient-minor' } }, 'declined_by_provider'],
  ])('HTTP %i with %j fails it as %s', async (status, body, code) => {
    main.answerWith(PAYOUT, status, body);
    await main.expectFailed(await main.begin(payout), { code, certainty: 'confirmed' });
  });

  test.each([
    [500, { code: 'recipient-limit-exceeded' }],
    [408, { code: 'timed-out' }],
    [400, { code: 'service-unavailable' }],
    [404, {}],
  ])('HTTP %i with %j is no verdict, so it is sent again', async (status, body) => {
    main.answerWith(PAYOUT, status, body);
    const transfer = await main.begin(payout);
    expect(transfer.status).toBe('pending');
    main.answerAsUsual();
    await main.expectPaidOnce(transfer);
  });

  test('a key that Wave knows with another body goes to a person, and is never sent again', async () => {
    const caught = main.answerWith(PAYOUT, 409, { code: 'idempotency-mismatch' });
    await rig.until((await main.begin(payout)).id, { status: 'pending', failure: null, needs_review: true });
    expect(caught).toHaveLength(1);
  });

  test('low float fails it with that code', async () => {
    ivorian.answerWith(PAYOUT, 400, { error_code: 'insufficient-funds' });
    await ivorian.expectFailed(await ivorian.begin(payout), { code: 'provider_float_low' });
  });
});

describe('checkout', () => {
  test("keeps the zero of a number in Côte d'Ivoire", async () => {
    const transfer = await ivorian.paid(checkout, { phone: '05 44 00 01 27' });
    expect([transfer.phone, ivorian.lastBody(CREATE).restrict_payer_mobile]).toEqual(Array(2).fill('+2250544000127'));
    await ivorian.expectPaidOnce(transfer);
  });

  test('a declined try leaves the session open for the next', async () => {
    const transfer = await main.begin(checkout);
    const [session] = main.payments(transfer);
    main.sim.decline(session);
    await main.expectStillOpen(transfer);
    main.sim.pay(session);
    expect((await main.expectPaidOnce(transfer)).receipt).toBe(`T${session.receipt}`);
  });

  test('is closed at Wave at its deadline, with the last decline as the reason', async () => {
    const transfer = await main.begin(checkout);
    main.sim.decline(main.payments(transfer)[0]);
    await rig.sql(
      `update transfers set expires_at = now() - interval '1 minute', version = version + 1 where id = $1`,
      [transfer.id],
    );
    await main.expectFailed(transfer, { code: 'insufficient_funds', certainty: 'confirmed' }, 'expired');
    expect(main.payments(transfer)[0].state).toBe('expired');
  });

  test('after a lost reply, the session that exists is used', async () => {
    const transfer = await main.play(checkout, { reply: 'lost' });
    await main.expectPaidOnce(transfer);
    expect(main.payments(transfer)).toHaveLength(1);
  });

  test('a cancel that loses to the payer books the payment', async () => {
    const transfer = await main.begin(checkout, { loseCallbacks: true });
    main.sim.interfere = (ctx) => {
      if (ctx.path.endsWith('/expire')) main.sim.pay(main.payments(transfer)[0]);
    };
    await rig.post(`/v1/transfers/${transfer.id}/cancel`);
    await main.expectPaidOnce(transfer);
    main.sim.interfere = () => undefined;
  });

  test('is settled by its id where the search is missing', async () => {
    main.answerWith(/sessions\/search/, 404, {});
    await main.expectPaidOnce(await main.play(checkout, { loseCallbacks: true }));
  });

  test('under a shared secret, an event that claims success credits nothing', async () => {
    const transfer = await bearer.begin(checkout);
    const [session] = bearer.payments(transfer);
    const [claim] = bearer.sim.parcels({ ...session, state: 'succeeded' }, 'succeeded');
    expect((await bearer.sim.courier.deliver(claim)).status).toBe(200);
    await bearer.expectStillOpen(transfer);
    bearer.sim.pay(session);
    await bearer.expectPaidOnce(transfer);
  });

  test('an account that expects signatures refuses the right secret as a bearer token', async () => {
    const authorization = `Bearer ${waveProtocol().settings.webhook_secrets[0]}`;
    const body = { id: 'EV_1', type: 'test.test_event', data: {} };
    expect((await rig.http('POST', '/callbacks/main', { body, headers: { authorization } })).status).toBe(401);
  });
});

describe('refunds', () => {
  test('a part is refused', async () => {
    const transfer = await main.paid(checkout);
    const { status, body } = await rig.post(`/v1/transfers/${transfer.id}/refunds`, { amount: '500' });
    expect([status, body.detail]).toEqual([422, expect.stringContaining('only the whole payment')]);
    expect(main.payments(transfer)[0].refunds).toEqual([]);
  });

  test("a proxy's page with HTTP 200 is not a refund", async () => {
    const transfer = await main.paid(checkout);
    main.answerWith(/refund$/, 200, '<html>Please sign in</html>');
    const refund = await rig.refund(transfer.id);
    expect(refund.status).toBe('pending');
    main.answerAsUsual();
    await main.expectPaidOnce(refund);
  });

  test('our own refund is not booked again when the list of transactions shows it', async () => {
    const refund = await main.expectPaidOnce(await main.playRefund(checkout));
    const sessionReads = new RegExp(`GET .*/${main.payments(refund)[0].parent.id}$`);
    await eventually(() => expect(main.sent(sessionReads).length).toBeGreaterThanOrEqual(3));
    expect((await rig.get(`/v1/transfers?parent_id=${refund.parent_id}`)).body.data).toHaveLength(1);
    await rig.until(refund.parent_id, { status: 'refunded', amount_refunded: refund.amount, needs_review: false });
  });
});

describe('direct payments', () => {
  async function receive(player, behaviour) {
    const [amount, id] = [player.newAmount(), `T_${randomUUID()}`];
    player.behave('collection', amount, behaviour);
    const details = { kind: 'collection', id, key: '', currency: 'XOF', phone: '+221760000456' };
    player.sim.accept(undefined, { ...details, amount: BigInt(amount) * 1000n });
    return eventually(async () => {
      const found = (await rig.get('/v1/transfers?limit=100')).body.data.filter(({ receipt }) => receipt === id);
      expect(found).toMatchObject([{ amount, phone: '+221760000456', provider: player.account }]);
      return found[0];
    });
  }

  test.each([
    ['reported three times', main, { copies: 3 }],
    ['with no event', main, { loseCallbacks: true }],
    ['under a shared secret', bearer, {}],
  ])('one %s is credited once, and can be refunded', async (_, player, behaviour) => {
    const transfer = await player.expectPaidOnce(await receive(player, behaviour));
    await player.expectPaidOnce(await rig.refund(transfer.id));
  });

  test.each([
    ['reported three times', main, { copies: 3 }],
    ['with no event', main, { loseCallbacks: true }],
    ['under a shared secret', bearer, {}],
  ])('one from another business, %s, is credited once', async (_, player, behaviour) => {
    const [amount, id] = [player.newAmount(), `b2b-${randomUUID()}`];
    player.behave('collection', amount, behaviour);
    const details = { kind: 'collection', id, key: 'INV-7', currency: 'XOF', data: { business: 'M_1' } };
    player.sim.accept(undefined, { ...details, amount: BigInt(amount) * 1000n });
    const credited = async () =>
      (await rig.get('/v1/transfers?limit=100')).body.data.filter(({ receipt }) => receipt === id);
    await eventually(async () => expect(await credited()).toMatchObject([{ amount, reference: 'INV-7' }]));
    await player.expectPaidOnce((await credited())[0]);
  });

  test('an event under a shared secret that gives the amount after the fee is borne out too', async () => {
    const details = { kind: 'collection', id: `T_${randomUUID()}`, key: '', currency: 'XOF', amount: 77_700_000n };
    bearer.behave('collection', '77700', { loseCallbacks: true });
    const payment = bearer.sim.accept(undefined, { ...details, instant: true });
    const query = rig.gateway.account(bearer.account).open().provider.operations.incoming.query;
    for (const [claimed, confirmed] of [
      ['76923', '76923'],
      ['77700', '77700'],
      ['99000', '77700'],
    ]) {
      const request = { amount: { amount: claimed, currency: 'XOF' } };
      const { observations } = await query({ key: payment.id, startedAt: new Date(), request });
      expect(observations).toMatchObject([{ kind: 'succeeded', amount: { amount: confirmed } }]);
    }
  });

  test('a checkout that is also reported as a direct payment is credited once', async () => {
    const transfer = await main.paid(checkout);
    const twin = { ...main.payments(transfer)[0], id: transfer.receipt, receipt: 'TWIN', waitsFor: undefined };
    expect((await main.sim.courier.deliver(main.sim.parcels(twin, 'succeeded')[0])).status).toBe(200);
    expect(await rig.sql('select id from transfers where receipt = $1', [transfer.receipt])).toEqual([
      { id: transfer.id },
    ]);
    await main.expectPaidOnce(transfer);
  });
});

test('balance, name check and credentials', async () => {
  rig.sims.main.setBalance('XOF', 25_000_000_000n);
  expect((await rig.get('/v1/providers/main/balance')).body.balances).toEqual([
    { amount: '25000000', currency: 'XOF' },
  ]);
  const check = async (name) => (await rig.get(`/v1/providers/main/recipient?phone=770000123&name=${name}`)).body;
  expect(await check('Awa%20Diop')).toMatchObject({ phone: '+221770000123', active: null, name_matches: true });
  expect(await check('Someone')).toMatchObject({ name: null, name_matches: false });
  const credentials = () => rig.gateway.account('main').open().provider.checkCredentials();
  main.answerWith(/payouts\/search/, 403, { code: 'invalid-wallet' });
  await credentials();
  main.answerWith(/search/, 401, { code: 'api-key-revoked' });
  await expect(credentials()).rejects.toThrow('401');
});

test('test mode never defaults to the live host', () => {
  expect(() => wave.baseUrl('test', {})).toThrow('base_url');
});

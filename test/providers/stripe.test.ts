import { describe, expect, test } from '@jest/globals';
import Stripe from 'stripe';
import { stripe } from '../../providers/stripe/adapter.js';
import { readRefusal } from '../../providers/stripe/errors.js';
import { readRefund } from '../../providers/stripe/statuses.js';
import { moved } from '../../src/simulator/bank.js';
import { testOnServer, withRig } from '../support/rig.js';
import { eventually, latch } from '../support/waiting.js';
import { card, event, OLD_SECRET, SECRET, SILENT, sign, useStripe } from './stripe-rig.js';

const STUCK = { outcome: 'hang', loseCallbacks: true };
const PAGE = { payment_token: undefined };

const { rig, sim, collect, deliver, send, postsOf, failQueries } = useStripe({
  revoked: { adapter: 'stripe', settings: { secret_key: 'sk_test_revoked_key' } },
});

const paid = ({ id }, more = {}) => ({ id, status: 'succeeded', amount_received: 6400, currency: 'gbp', ...more });
const declined = ({ id }) => ({ id, status: 'requires_payment_method', last_payment_error: { code: 'expired_card' } });
const sentFor = (payment) => Object.fromEntries(new URLSearchParams(postsOf(payment)[0].body));

async function expectCredited({ id, payment }) {
  await rig.until(id, { status: 'succeeded', provider_reference: payment.id, needs_review: false });
  expect(await rig.story(id)).toEqual(['succeeded 64.00']);
  expect(
    sim()
      .payments.filter(({ key }) => key === payment.key)
      .map(moved),
  ).toEqual([64_000n]);
}

/** Paid at the provider, with no word of it to the gateway. */
async function paidInSilence(fields) {
  const transfer = await collect(STUCK, fields);
  failQueries();
  sim().pay(transfer.payment);
  return transfer;
}

describe("signatures, against Stripe's own library", () => {
  const body = JSON.stringify(event('customer.created', { name: 'Aïssatou N’Diaye, 5 000 ₣' }), null, 4);
  const now = () => Math.floor(Date.now() / 1000);
  const accepts = (payload, header) => {
    try {
      return Boolean(Stripe.webhooks.constructEvent(payload, header, SECRET));
    } catch {
      return false;
    }
  };

  test.each([
    ['an indented body that is not ASCII', 200, () => [body, sign(body)]],
    ['one byte changed', 401, () => [body.replace('5 000', '6 000'), sign(body)]],
    ['the same JSON in other bytes', 401, () => [JSON.stringify(JSON.parse(body)), sign(body)]],
    ['another secret', 401, () => [body, sign(body, { secret: 'whsec_stranger' })]],
    ['an hour old', 401, () => [body, sign(body, { timestamp: now() - 3600 })]],
    ['only a v0 signature', 401, () => [body, sign(body, { scheme: 'v0' })]],
    ['a good signature after a bad one', 200, () => [body, sign(body).replace(',', `,v1=${'0'.repeat(64)},`)]],
    ['no signature', 401, () => [body, '']],
  ])('%s gives %i', async (_name, status, make) => {
    const [payload, header] = make();
    expect([await deliver(payload, header), accepts(payload, header)]).toEqual([status, status === 200]);
  });

  test.each([
    ['a right signature that is six minutes old', SECRET, /clock/],
    ['a wrong one of the same age', 'whsec_stranger', /secret/],
  ])('%s is blamed on its cause, in the answer and the log', async (_name, secret, cause) => {
    const headers = { 'stripe-signature': sign(body, { secret, timestamp: now() - 360 }) };
    const answer = await rig.http('POST', '/callbacks/stripe', { body, headers });
    expect([answer.status, answer.body.detail]).toEqual([401, expect.stringMatching(cause)]);
    expect(rig.logs.join()).toContain(answer.body.detail);
  });

  test('the previous secret still works', async () => {
    expect(await deliver(body, sign(body, { secret: OLD_SECRET }))).toBe(200);
  });

  test("the library accepts the simulator's events, and refuses its forgeries", async () => {
    const { payment } = await collect();
    const verdicts = [false, true].map((forged) =>
      sim()
        .parcels(payment, 'succeeded', forged)
        .map((parcel) => accepts(parcel.body, parcel.headers()['stripe-signature'])),
    );
    expect(verdicts).toEqual([[true], [false]]);
  });
});

describe('events', () => {
  test.each([
    ['only the id', () => ({})],
    ['our metadata', ({ key }) => ({ metadata: { momogate_ref: key } })],
  ])('one that names %s, and beats the reply, is kept and applied', async (_name, naming) => {
    const reply = latch();
    const [original, before] = [sim().announced, sim().payments.length];
    sim().announced = () => reply.opened;
    failQueries();
    const starting = collect({ ...STUCK, reply: 'late' });
    await eventually(() => expect(sim().payments).toHaveLength(before + 1));
    const payment = sim().payments.at(-1);
    sim().pay(payment);
    await send('payment_intent.succeeded', paid(payment, naming(payment)));
    reply.open();
    sim().announced = original;
    await expectCredited(await starting);
  });

  test.each([
    ['a decline and then a success', ['payment_failed', 'succeeded']],
    ['a success and then an old decline', ['succeeded', 'payment_failed']],
  ])('%s on one page end paid', async (_name, types) => {
    const transfer = await paidInSilence(PAGE);
    const metadata = { momogate_ref: transfer.payment.key };
    for (const type of types) {
      await send(`payment_intent.${type}`, { ...(type === 'succeeded' ? paid : declined)(transfer.payment), metadata });
    }
    await expectCredited(transfer);
    const heard = (await rig.timeline(transfer.id)).filter(({ kind }) => kind === 'callback');
    expect(heard).toHaveLength(2);
  });

  test("the charge's id is kept for statements, and one that is taken stops no credit", async () => {
    const transfers = [await collect(STUCK), await collect(STUCK)];
    for (const transfer of transfers) {
      transfer.payment.state = 'succeeded';
      await send('payment_intent.succeeded', paid(transfer.payment, { latest_charge: 'ch_shared' }));
      await expectCredited(transfer);
    }
    expect(await rig.sql(`select transfer_id from refs where value = 'ch_shared'`)).toEqual([
      { transfer_id: transfers[0].id },
    ]);
  });

  test('three copies at once credit once', async () => {
    const transfer = await paidInSilence();
    const body = JSON.stringify(event('payment_intent.succeeded', paid(transfer.payment)));
    expect(await Promise.all([deliver(body), deliver(body), deliver(body)])).toEqual([200, 200, 200]);
    await expectCredited(transfer);
  });

  test('a page that is paid before it names its PaymentIntent is one payment', async () => {
    const transfer = await paidInSilence(PAGE);
    const { payment, provider_reference: id } = transfer;
    const page = { id, status: 'complete', payment_status: 'paid', amount_total: 6400, currency: 'gbp' };
    await send('checkout.session.completed', page);
    await rig.until(transfer.id, 'succeeded');
    await send('payment_intent.succeeded', paid(payment, { metadata: { momogate_ref: payment.key } }));
    await expectCredited(transfer);
  });

  test('a manual-capture page that says "paid" is only authorised', async () => {
    const { id, payment } = await collect(STUCK, { ...PAGE, capture: 'manual' });
    sim().pay(payment);
    const page = JSON.parse(sim().parcels(payment, 'authorised').at(-1).body).data.object;
    await send('checkout.session.completed', { ...page, payment_status: 'paid' });
    await rig.until(id, 'authorised');
    expect([await rig.story(id), moved(payment)]).toEqual([['authorised'], 0n]);
  });

  testOnServer('a test event about a live payment is recorded and changes nothing', async () => {
    const options = {
      accounts: { stripe: { mode: 'live' } },
      gateway: { public_url: 'https://127.0.0.1' },
    };
    await withRig(options, async (live) => {
      live.sims.stripe.script = () => STUCK;
      const { id } = await live.start(card);
      const [payment] = live.sims.stripe.payments;
      const post = async (livemode) => {
        const success = paid(payment, { metadata: { momogate_ref: payment.key } });
        const body = JSON.stringify(event('payment_intent.succeeded', success, { livemode }));
        return live.http('POST', '/callbacks/stripe', { body, headers: { 'stripe-signature': sign(body) } });
      };
      expect((await post(false)).status).toBe(200);
      expect(await live.sql('select outcome from callbacks')).toEqual([{ outcome: 'wrong_mode' }]);
      expect([(await live.transfer(id)).status, await live.story(id), moved(payment)]).toEqual(['pending', [], 0n]);
      live.sims.stripe.pay(payment);
      await post(true);
      expect(await live.story(id)).toEqual(['succeeded 64.00']);
    });
  });

  test('the query that an event calls for survives three 429s and a restart', async () => {
    const transfer = await paidInSilence(PAGE);
    const page = transfer.provider_reference;
    await send('checkout.session.completed', { id: page, status: 'complete', payment_status: 'unpaid' });
    await rig.stopInstance();
    let refused = 0;
    sim().interfere = ({ path }) => (path.includes(page) && refused < 3 && ++refused ? 'throttle' : undefined);
    await rig.startInstance();
    await expectCredited(transfer);
    expect(refused).toBe(3);
  });
});

describe('declines and deadlines', () => {
  test.each([{}, SILENT, { reply: 'late' }])(
    'a declined token is closed, and its call ends failed (%j)',
    async (also) => {
      const { id, status, failure, payment } = await collect({ outcome: 'decline', ...also });
      expect([status, payment.state]).toEqual(['failed', 'cancelled']);
      expect(failure).toMatchObject({ code: 'insufficient_funds', certainty: 'confirmed' });
      expect(await rig.story(id)).toEqual(['failed']);
    },
  );

  test('a declined token stays pending for as long as it cannot be closed', async () => {
    sim().failNext('error', Infinity, ({ path }) => path.endsWith('/cancel'));
    const { id, payment } = await collect({ outcome: 'decline' });
    await rig.queried(id);
    expect(await rig.transfer(id)).toMatchObject({ status: 'pending' });
    sim().interfere = () => undefined;
    await rig.until(id, { status: 'failed', failure: { code: 'insufficient_funds' } });
    expect(payment.state).toBe('cancelled');
  });

  test('3-D Secure sends the payer to the bank, and a failed check is closed', async () => {
    const { id, next_action, payment } = await collect({}, { payment_token: 'pm_sim_3ds' });
    expect(next_action).toEqual({ type: 'redirect', url: sim().pageUrl(payment) });
    sim().decline(payment);
    await rig.until(id, 'failed');
    expect(payment.state).toBe('cancelled');
  });

  test.each([PAGE, { payment_token: 'pm_sim_3ds' }])('%j is closed at Stripe after its deadline', async (fields) => {
    const { id, payment } = await collect({}, fields);
    await rig.sql(
      "update transfers set expires_at = now() - interval '1 minute', version = version + 1 where id = $1",
      [id],
    );
    await rig.until(id, { status: 'expired', failure: { code: 'deadline_passed', certainty: 'confirmed' } });
    expect([await rig.story(id), payment.state]).toEqual([['expired'], 'cancelled']);
  });

  test.each([
    [402, { code: 'card_declined', decline_code: 'insufficient_funds' }, 'insufficient_funds'],
    [402, { code: 'card_declined', decline_code: 'a_new_reason' }, 'card_declined'],
    [402, { code: 'incorrect_cvc' }, 'invalid_card'],
    [402, { code: 'authentication_required' }, 'authentication_failed'],
    [400, { code: 'amount_too_small' }, 'amount_too_small'],
    [400, { code: 'charge_disputed' }, 'not_refundable'],
    [400, { code: 'resource_missing' }, 'invalid_request'],
    [403, { type: 'invalid_request_error' }, 'configuration_error'],
  ])('HTTP %i with %j is %s', (status, error, code) => {
    const { refused, passing = false } = readRefusal({ status, headers: {}, json: { error } });
    expect([refused.code, passing]).toEqual([code, false]);
  });

  test.each([
    [400, undefined],
    [400, { code: 'rate_limit' }],
    [400, { code: 'lock_timeout' }],
    [404, { code: 'resource_missing' }],
    [409, { code: 'idempotency_key_in_use' }],
    [424, { type: 'invalid_request_error' }],
    [500, { type: 'api_error' }],
  ])('HTTP %i with %j is no verdict', (status, error) => {
    expect(() => readRefusal({ status, headers: {}, json: { error } })).toThrow(`HTTP ${status}`);
  });

  test('an error that Stripe says to retry is no verdict', () => {
    const reply = { status: 400, headers: { 'stripe-should-retry': 'true' }, json: { error: { code: 'new_code' } } };
    expect(() => readRefusal(reply)).toThrow('HTTP 400');
  });

  test("a refund's lack of funds is ours, not the payer's", () => {
    const refund = { id: 're_1', status: 'failed', failure_reason: 'insufficient_funds', amount: '5', currency: 'eur' };
    expect(readRefund(refund).failure.code).toBe('provider_float_low');
  });
});

describe('on the wire', () => {
  test.each([
    ['UGX', '37000', '3700000'],
    ['ISK', '900', '90000'],
    ['XAF', '37000', '37000'],
    ['MGA', '37000.00', '37000'],
    ['KWD', '12.340', '12340'],
    ['EUR', '1140.35', '114035'],
  ])('%s %s goes as %s, and reads back whole', async (currency, amount, units) => {
    const { id, payment } = await collect({}, { currency, amount });
    expect(sentFor(payment)).toMatchObject({ amount: units, currency: currency.toLowerCase() });
    expect(await rig.story(id)).toEqual([`succeeded ${amount}`]);
  });

  test.each([
    [{ currency: 'MGA', amount: '10.20' }, 'whole amount'],
    [{ currency: 'KWD', amount: '1.005' }, '2 decimals'],
    [{ currency: 'UGX', amount: '1000000' }, 'at most 999999'],
  ])('%j is refused before any call', async (fields, why) => {
    const before = sim().payments.length;
    const { body } = await rig.post('/v1/transfers', { ...card, ...fields });
    expect(body.detail).toContain(why);
    expect(sim().payments).toHaveLength(before);
  });

  test.each([{}, PAGE])('the fee is recorded, and the client secret is not (%j)', async (fields) => {
    const { id, payment } = await collect({}, fields);
    sim().resolve(payment);
    await rig.until(id, { status: 'succeeded', fee: { amount: '0.96', currency: 'GBP' } });
    expect(await rig.everythingKept()).not.toContain(`${payment.id}_secret_`);
  });

  test("a token payment can return to an app's own scheme", async () => {
    const transfer = await collect({}, { return_url: 'remitapp://done' });
    expect(sentFor(transfer.payment).return_url).toBe('remitapp://done');
    await expectCredited(transfer);
  });

  test('the balance, and a key that Stripe refuses', async () => {
    rig.sims.stripe.setBalance('GBP', 1_000_000_000n);
    expect((await rig.get('/v1/providers/stripe/balance')).text).toContain('{"amount":"1000000.00","currency":"GBP"}');
    await rig.gateway.account('stripe').open().provider.checkCredentials();
    await expect(rig.gateway.account('revoked').open().provider.checkCredentials()).rejects.toThrow('HTTP 401');
    const { failure } = await rig.start({ ...card, provider: 'revoked' });
    expect([failure.code, rig.sims.revoked.payments]).toEqual(['configuration_error', []]);
  });

  test('a publishable key, or one of the other mode, is refused as a setting', () => {
    expect(() => stripe.settings.parse({ secret_key: 'pk_test_1', webhook_secrets: [SECRET] })).toThrow('publishable');
    expect(() => stripe.checkMode('test', { secret_key: 'rk_live_1' })).toThrow('is a live key');
    expect(() => stripe.checkMode('live', { secret_key: 'sk_test_1' })).toThrow('is a test key');
  });
});

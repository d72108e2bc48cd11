import { createHmac, randomUUID } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { checkoutCom } from '../../providers/checkout-com/adapter.js';
import { readRefusal } from '../../providers/checkout-com/errors.js';
import { readDispute, readPayment } from '../../providers/checkout-com/statuses.js';
import { moved } from '../../src/simulator/bank.js';
import { keepTestsApart } from '../support/independent-tests.js';
import { useRig } from '../support/rig.js';
import { STUCK } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { startWith } from './payments.js';

const SILENT = { loseCallbacks: true };
const PAGE = { payment_token: undefined };

const rig = useRig({
  accounts: {
    cko: { adapter: 'checkout-com' },
    bare: { adapter: 'checkout-com', settings: { billing_country: undefined, secret_key: 'sk_sbox_revoked' } },
  },
});
const sim = () => rig.sims.cko;
keepTestsApart(rig);

const card = { type: 'collection', provider: 'cko', amount: '48.00', currency: 'EUR', payment_token: 'tok_card' };

const collect = (behaviour = {}, fields = {}) => startWith(rig, behaviour, { ...card, ...fields });

async function post(body, secret = sim().protocol.settings.webhook_secrets[0]) {
  const headers = secret ? { 'cko-signature': createHmac('sha256', secret).update(body).digest('hex') } : {};
  return (await rig.http('POST', '/callbacks/cko', { body, headers })).status;
}

const eventBody = (type, data) =>
  JSON.stringify({ id: randomUUID(), type, data: { amount: 4800, currency: 'EUR', ...data } });
const send = async (type, data) => expect(await post(eventBody(type, data))).toBe(200);
const blockQueries = () => sim().failNext('error', Infinity, ({ method }) => method === 'GET');
const act = (id, action, body) => rig.post(`/v1/transfers/${id}/${action}`, body);
const moneyOf = async (id) => (await rig.story(id)).filter((told) => told !== 'authorised');

describe('events', () => {
  test('a capture before its approval succeeds at once, and the approval changes nothing', async () => {
    const { id, payment } = await collect(STUCK);
    blockQueries();
    sim().pay(payment);
    await send('payment_captured', { id: payment.id });
    const settled = await rig.transfer(id);
    await send('payment_approved', { id: payment.id });
    expect(await rig.transfer(id)).toMatchObject({ status: 'succeeded', settled_at: settled.settled_at });
    expect([settled.status, await rig.story(id), moved(payment)]).toEqual(['succeeded', ['succeeded 48.00'], 48_000n]);
  });

  test('an unsigned event, a card check and a part approval credit nothing', async () => {
    const { id, payment } = await collect(STUCK);
    expect(await post(eventBody('payment_captured', { id: payment.id }), '')).toBe(401);
    await send('card_verified', { id: payment.id });
    await send('payment_approved', { id: payment.id, response_code: '10010', balances: { total_authorized: 1200 } });
    await rig.until(id, { status: 'pending', amount_settled: '0.00' });
    expect([await rig.openCases(id), moved(payment)]).toEqual([['amount_mismatch'], 0n]);
  });

  test('a void of what a partial capture left does not cancel the payment', async () => {
    const { id, payment } = await collect(SILENT, { capture: 'manual' });
    blockQueries();
    await act(id, 'capture', { amount: '30.00' });
    await send('payment_voided', { id: payment.id, amount: 1800, balances: { total_captured: 3000 } });
    expect([await rig.story(id), moved(payment)]).toEqual([['authorised', 'succeeded 30.00'], 30_000n]);
  });

  test('a returned payment is reversed', async () => {
    const { id, payment } = await collect();
    await rig.until(id, 'succeeded');
    sim().move(payment, 'reversed');
    await rig.until(id, 'reversed');
    expect(await moneyOf(id)).toEqual(['succeeded 48.00', 'reversed -48.00']);
  });
});

describe('a page with several payments', () => {
  test.each([{}, SILENT])(
    'two declines and a success are one credit, refunded on the right id (%j)',
    async (behaviour) => {
      const { id, payment } = await collect(behaviour, PAGE);
      sim().decline(payment);
      sim().decline(payment);
      await rig.queried(id, 2);
      expect(await rig.transfer(id)).toMatchObject({ status: 'pending', next_action: { url: sim().pageUrl(payment) } });
      sim().pay(payment);
      await rig.until(id, { status: 'succeeded', provider_reference: payment.id });
      await send('payment_declined', { id: `pay_${randomUUID()}`, reference: payment.key, response_code: '20005' });

      await rig.until((await rig.refund(id, { amount: '8.00' })).id, 'succeeded');
      await rig.until(id, { status: 'succeeded', provider_reference: payment.id, needs_review: false });
      expect([await moneyOf(id), payment.refunds.map(moved)]).toEqual([['succeeded 48.00', 'updated'], [8000n]]);
    },
  );

  test.each(['payment_declined', 'payment_authentication_failed', 'payment_expired', 'payment_canceled'])(
    '%s ends one try, and not the page',
    async (type) => {
      const { id, payment } = await collect({}, PAGE);
      await send(type, { id: `pay_${randomUUID()}`, reference: payment.key });
      expect(await rig.transfer(id)).toMatchObject({ status: 'pending', failure: null });
      sim().pay(payment);
      await rig.until(id, { status: 'succeeded', needs_review: false });
      expect(await moneyOf(id)).toEqual(['succeeded 48.00']);
    },
  );

  test('a second success opens a case and is not credited', async () => {
    const { id, payment } = await collect({}, PAGE);
    sim().pay(payment);
    await rig.until(id, 'succeeded');
    await send('payment_captured', { id: `pay_${randomUUID()}`, reference: payment.key });
    await rig.until(id, { amount_settled: '48.00', provider_reference: payment.id });
    expect(await rig.openCases(id)).toEqual(['paid_twice']);
  });

  test('it expires only once the list of its payments can be read, and cannot be cancelled', async () => {
    const { id, payment } = await collect({}, PAGE);
    expect((await act(id, 'cancel')).status).toBe(409);
    sim().failNext('error', Infinity, ({ path }) => path === '/payments');
    await rig.queried(id);
    sim().move(payment, 'expired');
    await rig.queried(id, 2);
    expect(await rig.transfer(id)).toMatchObject({ status: 'pending' });
    sim().interfere = () => undefined;
    await rig.until(id, 'expired');
    expect(await rig.story(id)).toEqual(['expired']);
  });
});

describe('actions', () => {
  describe.each([{}, SILENT])('with %j', (behaviour) => {
    test.each([
      ['capture', 'succeeded', 48_000n],
      ['cancel', 'cancelled', 0n],
    ])('a %s that is accepted and then declined can be tried again', async (action, status, mills) => {
      const { id, payment } = await collect(behaviour, { payment_token: 'tok_sim_refuse_action', capture: 'manual' });
      await act(id, action);
      await eventually(async () => expect(JSON.stringify(await rig.timeline(id))).toContain(`declined the ${action}`));
      expect([(await rig.transfer(id)).status, payment.state]).toEqual(['authorised', 'authorised']);
      expect((await act(id, action)).status).toBe(200);
      await rig.until(id, { status, needs_review: false });
      expect([(await rig.story(id)).length, moved(payment)]).toEqual([2, mills]);
    });

    test('a refund that is declined after succeeding is reversed', async () => {
      const { id, payment } = await collect(behaviour);
      await rig.until(id, 'succeeded');
      const refund = await rig.refund(id);
      await rig.until(id, 'refunded');
      sim().move(payment.refunds[0], 'failed');
      await rig.until(id, { status: 'succeeded', amount_refunded: '0.00' });
      expect(await rig.story(refund.id)).toEqual(['succeeded 48.00', 'reversed -48.00']);
    });
  });

  test("our refund, announced under the payment's reference before its id is known, is booked once", async () => {
    const { id, payment } = await collect(SILENT);
    await rig.until(id, 'succeeded');
    blockQueries();
    sim().spoilReply = ({ path }) => (path.endsWith('/refunds') ? 'lost' : undefined);
    const refund = await rig.refund(id, { amount: '11.00' });
    await send('payment_refunded', {
      id: payment.id,
      action_id: payment.refunds[0].id,
      reference: payment.key,
      amount: 1100,
    });
    sim().spoilReply = () => undefined;
    await rig.until(refund.id, 'succeeded');
    expect((await rig.get(`/v1/transfers?parent_id=${id}`)).body.data).toHaveLength(1);
    expect([(await rig.transfer(id)).amount_refunded, payment.refunds.length]).toEqual(['11.00', 1]);
  });

  test('a partial capture and a dashboard refund are found without callbacks', async () => {
    const { id, payment } = await collect(SILENT, { capture: 'manual' });
    await act(id, 'capture', { amount: '30.00' });
    sim().refundOutside(payment, 7000n);
    await rig.until(id, { status: 'succeeded', amount_settled: '30.00', amount_refunded: '7.00', needs_review: false });
    expect(sim().refundable(payment)).toBe(23_000n);
  });
});

describe('tables', () => {
  test.each([{}, { ...SILENT, reply: 'lost' }])('a declined token fails with its reason (%j)', async (also) => {
    const { id, payment } = await collect({ outcome: 'decline', ...also });
    await rig.until(id, { status: 'failed', failure: { code: 'insufficient_funds', provider_code: '20051' } });
    expect([await rig.story(id), moved(payment)]).toEqual([['failed'], 0n]);
  });

  test('a spent token fails', async () => {
    const { failure } = await rig.start({ ...card, payment_token: 'tok_sim_used' });
    expect(failure).toMatchObject({ code: 'invalid_request', provider_code: 'token_used' });
  });

  test.each([
    ['20005', 'card_declined'],
    ['20054', 'invalid_card'],
    ['20059', 'suspected_fraud'],
    ['20061', 'limit_exceeded'],
    ['20062', 'account_blocked'],
    ['30041', 'card_declined'],
    ['40101', 'suspected_fraud'],
  ])('a decline with %s is %s', (response_code, code) => {
    expect(readPayment({ id: 'pay_1', status: 'Declined', response_code }, false).failure.code).toBe(code);
  });

  test.each(['Card Verified', 'Active', 'Partially Captured'])('%s with only an amount settles nothing', (status) => {
    const payment = { id: 'pay_1', status, approved: true, amount: '900', currency: 'EUR' };
    expect(readPayment(payment, false).kind).toBe('unknown');
  });

  test.each([
    [{ status: 'evidence_required' }, []],
    [{ status: 'expired' }, ['reversed']],
    [{ status: 'accepted' }, ['reversed']],
    [{ status: 'canceled' }, ['reinstated']],
    [{ status: 'resolved', resolved_reason: 'already_refunded' }, []],
    [{ status: 'resolved', resolved_reason: 'rapid_dispute_resolution' }, ['needs_person']],
  ])('the dispute %j flags, and adds %j', (fields, kinds) => {
    const dispute = { id: 'dsp_1', payment_id: 'pay_1', amount: '900', currency: 'EUR', ...fields };
    expect(readDispute(dispute).map(({ kind }) => kind)).toEqual(['dispute', ...kinds]);
  });

  test.each([[403, 'text/html'], [404], [409], [422], [429], [502]])(
    'a bare HTTP %i is no verdict',
    (status, type = '') => {
      const reply = { status, headers: { 'content-type': type }, json: undefined };
      expect(() => readRefusal(reply, 'not_refundable')).toThrow(`HTTP ${status}`);
    },
  );
});

describe('on the wire', () => {
  test.each([
    ['UGX', '37000', 37_000],
    ['CLP', '37000', 3_700_000],
    ['TND', '12.340', 12_340],
    ['EUR', '1140.35', 114_035],
  ])('%s %s goes as %i, and reads back whole', async (currency, amount, units) => {
    const { id, payment } = await collect({}, { currency, amount });
    const sent = JSON.parse(sim().requests.find(({ body }) => body.includes(payment.key)).body);
    expect(sent).toMatchObject({
      amount: units,
      currency,
      '3ds': { enabled: true },
      reference: expect.stringMatching(/^\w{30}$/),
    });
    await rig.until(id, 'succeeded');
    expect(await moneyOf(id)).toEqual([`succeeded ${amount}`]);
  });

  test.each([
    [{ currency: 'TND', amount: '1.005' }, '2 decimals'],
    [{ amount: '10000000' }, 'at most 9999999.99'],
    [{ ...PAGE, return_url: `http://127.0.0.1/${'a'.repeat(250)}` }, '255 characters'],
    [PAGE, 'billing_country'],
  ])('unfit request %# is refused before any call', async (fields, why) => {
    const { body } = await rig.post('/v1/transfers', { ...card, provider: 'bare', ...fields });
    expect([body.detail, rig.sims.bare.requests]).toEqual([expect.stringContaining(why), []]);
  });

  test('the balance, and a key that is refused', async () => {
    rig.sims.cko.setBalance('GBP', 1_000_000_000n);
    expect((await rig.get('/v1/providers/cko/balance')).text).toContain('{"amount":"1000000.00","currency":"GBP"}');
    await rig.gateway.account('cko').open().provider.checkCredentials();
    await expect(rig.gateway.account('bare').open().provider.checkCredentials()).rejects.toThrow('HTTP 401');
    expect((await rig.start({ ...card, provider: 'bare' })).failure.code).toBe('configuration_error');
  });

  test('by default a resend waits 30 seconds, and stops before the key is forgotten', () => {
    const account = checkoutCom.settings.parse({ secret_key: 'sk', webhook_secrets: ['w'], prefix: 'abcd1234' });
    const { resend } = checkoutCom.open(account, {}).operations.refund.steps.send;
    expect([resend.notBeforeMs, resend.sameKeyForMs < 86_400_000]).toEqual([30_000, true]);
    expect(checkoutCom.baseUrl('test', account)).toBe('https://abcd1234.api.sandbox.checkout.com');
  });
});

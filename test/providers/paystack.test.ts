import { createHmac } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { paystack } from '../../providers/paystack/adapter.js';
import { paystackProtocol } from '../../providers/paystack/simulator.js';
import { moved } from '../../src/simulator/bank.js';
import { CASE_SUMMARY } from '../../src/store/sealed-columns.js';
import { useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { sentTo, withCannedReplies } from './canned-replies.js';
import { usePayments } from './payments.js';

const SECRET = paystackProtocol().settings.secret_key;
const PAGE = { provider: 'paystack', type: 'collection', amount: '8000.00', currency: 'NGN' };
const WALLET = { ...PAGE, amount: '90.00', currency: 'GHS', phone: '+233550000011', network: 'mtn' };
const PAYOUT = { ...WALLET, type: 'payout' };

const protocol = withCannedReplies(paystackProtocol());
const rig = useRig({
  accounts: {
    paystack: { protocol, settings: { previous_secret_keys: ['the-key-before'] } },
    timestamped: { adapter: 'paystack', protocol: paystackProtocol({ timestamped: true }) },
    'fee-on-top': { adapter: 'paystack', protocol: paystackProtocol({ payerBearsFee: true }) },
  },
});
const { backdate, begin, paid, paidLongAgo, refundsOf, expectRefunds, expectTwinRefundsApart } = usePayments(rig);

const sim = () => rig.sims.paystack;
const sent = (path) => sentTo(sim(), new RegExp(`^POST ${path}$`));
const lastSent = (path) => sent(path).at(-1).json;
const answerPost = (path, status, body) =>
  protocol.can(new RegExp(`^POST ${path}$`), status, { status: false, ...body });

function postEvent(body, key = SECRET) {
  const headers = { 'x-paystack-signature': createHmac('sha512', key).update(body).digest('hex') };
  return rig.http('POST', '/callbacks/paystack', { body, headers });
}

const successEvent = ({ key, id }, more = '"amount":800000,"domain":"test"') =>
  `{"event":"charge.success","data":{"id":${id},"status":"success","reference":"${key}","currency":"NGN",${more}}}`;

describe('requests', () => {
  test.each([
    ['2048.45', 'NGN', 204_845],
    ['7500', 'XOF', 750_000],
  ])('%s %s goes out as %d and comes back whole', async (amount, currency, wire) => {
    const { id, payment } = await paid({ ...PAGE, amount, currency });
    expect(lastSent('/transaction/initialize')).toMatchObject({ amount: wire, currency });
    expect(await rig.story(id)).toEqual([`succeeded ${amount}`]);
    expect(moved(payment)).toBe(BigInt(wire) * 10n);
  });

  test.each([
    [{ currency: 'KES', phone: '+254700000011', network: undefined }, '+254700000011', 'mpesa'],
    [{ network: 'airteltigo' }, '0550000011', 'atl'],
    [{ currency: 'XOF', amount: '900', phone: '+2250700000011', network: 'orange' }, '0700000011', 'orange'],
  ])('a charge with %j', async (fields, phone, provider) => {
    const { id, next_action } = await begin({ ...WALLET, ...fields }, { outcome: 'hang' });
    expect(lastSent('/charge')).toMatchObject({
      mobile_money: { phone, provider },
      email: expect.stringMatching(/^\d+@/),
    });
    expect([next_action.type, await rig.story(id)]).toEqual(['instruction', []]);
  });

  test('a KES payout needs only the number', async () => {
    const { id } = await begin({ ...PAYOUT, currency: 'KES', phone: '+254700000011', network: undefined });
    await rig.until(id, { status: 'succeeded', fee: { amount: '1.00', currency: 'KES' } });
    expect(lastSent('/transferrecipient')).toMatchObject({
      name: '0700000011',
      account_number: '0700000011',
      bank_code: 'MPESA',
    });
  });

  test.each([
    [{ ...PAYOUT, phone: '+233280000011', network: undefined }, /^network: .*mtn, telecel, airteltigo/],
    [{ ...WALLET, network: 'constructor' }, /^network: /],
    [{ ...PAYOUT, phone: '+254700000011', network: undefined }, /^phone: .*\+233/],
    [{ ...PAGE, amount: '49.99' }, /^amount: .*at least 50/],
  ])('%j is refused before anything is sent', async (request, detail) => {
    const before = sim().payments.length;
    const { status, body } = await rig.post('/v1/transfers', { ...request, reference: 'unfit' });
    expect([status, body.detail, sim().payments.length]).toEqual([422, expect.stringMatching(detail), before]);
  });

  test('a wrong code is asked for again, also when the first request for it was lost', async () => {
    const { id, payment } = await begin({ ...WALLET, network: 'telecel' }, { reply: 'lost' });
    payment.behaviour = {};
    await rig.until(id, { next_action: { type: 'input' } });
    const { body } = await rig.post(`/v1/transfers/${id}/input`, { code: '000000' });
    expect(body).toMatchObject({ status: 'pending', next_action: { message: expect.stringMatching(/not accepted/) } });
    await rig.post(`/v1/transfers/${id}/input`, { code: '246810' });
    await rig.until(id, 'succeeded');
    expect([await rig.story(id), moved(payment)]).toEqual([['succeeded 90.00'], 90_000n]);
  });

  test('balance and recipient', async () => {
    rig.sims.paystack.setBalance('GHS', 5_000_000_000n);
    const get = async (path) => (await rig.get(`/v1/providers/paystack/${path}`)).body;
    expect((await get('balance')).balances).toContainEqual({ amount: '5000000.00', currency: 'GHS' });
    const recipient = 'recipient?phone=%2B233550000011';
    expect(await get(`${recipient}&network=mtn`)).toMatchObject({ active: true, name: 'SIMULATED HOLDER' });
    expect(await get('recipient?phone=%2B254700000011')).toMatchObject({ active: null, name: null });
    expect(await get(recipient)).toMatchObject({ network: 'mtn', name: 'SIMULATED HOLDER' });
  });

  test('a public key, or a key of the other mode, is refused', () => {
    expect(() => paystack.settings.parse({ secret_key: 'pk_live_1' })).toThrow(/public key/);
    expect(() => paystack.checkMode('test', { secret_key: 'sk_live_1' })).toThrow(/live key/);
    expect(() => paystack.checkMode('live', { secret_key: 'sk_live_1' })).not.toThrow();
    expect(paystack.baseUrl('live')).toBe('https://api.paystack.co');
  });
});

describe('errors in reply', () => {
  const declined = { message: 'Charge attempted', data: { status: 'failed', message: 'Insufficient funds' } };
  test.each([
    ['configuration_error', PAGE, '/transaction/initialize', 401, { message: 'Invalid key' }],
    ['insufficient_funds', WALLET, '/charge', 400, declined],
    ['invalid_account', PAYOUT, '/transferrecipient', 400, { message: 'Account number is invalid' }],
    ['invalid_account', PAYOUT, '/transferrecipient', 400, { message: 'Cannot resolve account', type: 'api_error' }],
    [
      'insufficient_funds',
      WALLET,
      '/charge',
      400,
      { message: 'No', code: 'insufficient_balance', data: { message: 'Insufficient funds' } },
    ],
    ['suspected_fraud', PAYOUT, '/transfer', 400, { message: 'The recipient is blacklisted' }],
    [
      'configuration_error',
      PAYOUT,
      '/transfer',
      400,
      { message: 'No third party payouts', type: 'api_error', code: 'transfer_unavailable' },
    ],
  ])('%s', async (code, request, path, status, body) => {
    answerPost(path, status, body);
    const { id } = await rig.start(request);
    await rig.until(id, { status: 'failed', failure: { code } });
    expect(await rig.story(id)).toEqual(['failed']);
  });

  test.each([
    [PAYOUT, '/transfer', { message: 'Oops', type: 'api_error' }],
    [PAYOUT, '/transfer', { message: 'The request timed out' }],
  ])('a 400 that settles nothing (%#) leaves it open', async (request, path, body) => {
    answerPost(path, 400, body);
    const { id } = await rig.start(request);
    await rig.queried(id, 2);
    expect(await rig.transfer(id)).toMatchObject({ status: 'pending', failure: null });
  });

  test.each([
    [PAYOUT, '/transfer', { message: 'No', code: 'duplicate_transfer_reference' }],
    [WALLET, '/charge', { message: 'Charge attempted', data: { status: 'failed', message: 'Duplicate reference' } }],
  ])('a duplicate of a key that we never sent (%#) goes to a person', async (request, path, body) => {
    answerPost(path, 400, body);
    const { id } = await rig.start(request);
    await rig.until(id, { status: 'pending', failure: null, needs_review: true });
  });

  test.each(['Insufficient balance', 'Your balance is too low'])('"%s" on a payout means our own', async (message) => {
    const restore = answerPost('/transfer', 400, { message });
    const { id, status } = await rig.start(PAYOUT);
    restore();
    expect(status).toBe('initiated');
    await rig.until(id, 'succeeded');
  });

  test('a payout waits out a low balance, and is paid once', async () => {
    sim().floatLow = true;
    const { id, status } = await rig.start({ ...PAYOUT, amount: '77.00' });
    expect(status).toBe('initiated');
    sim().floatLow = false;
    await rig.until(id, 'succeeded');
    expect(sim().payments.filter(({ amount }) => amount === 77_000n)).toHaveLength(1);
  });

  test.each([
    ['otp', { status: 'pending', needs_review: true }],
    ['received', { status: 'pending', needs_review: false }],
    ['abandoned', { status: 'expired' }],
    ['blocked', { status: 'failed' }],
    ['rejected', { status: 'failed' }],
  ])('a transfer that is %s', async (status, expected) => {
    answerPost('/transfer', 200, { status: true, data: { status } });
    const { id } = await rig.start(PAYOUT);
    await rig.until(id, { ...expected, amount_settled: '0.00' });
  });
});

describe('amounts and events', () => {
  test('a fee that the payer bears is recorded and not credited, nor refunded', async () => {
    const { id, payment } = await paid({ ...PAGE, provider: 'fee-on-top' });
    expect(await rig.transfer(id)).toMatchObject({ amount_settled: '8000.00', fee: { amount: '120.00' } });
    expect(await rig.story(id)).toEqual(['succeeded 8000.00']);
    await rig.refund(id);
    await rig.until(id, { status: 'refunded', needs_review: false });
    expect(payment.refunds.map(moved)).toEqual([8_000_000n]);
  });

  test.each([
    ['too little', 80_000, 'NGN 800.00'],
    ['more than the fee explains', 1_600_000, 'NGN 16000.00'],
  ])('a signed success for %s credits nothing, and the case has both figures', async (_, amount, figure) => {
    const { id, payment } = await begin(PAGE);
    await postEvent(successEvent(payment, `"amount":${amount},"requested_amount":800000,"fees":1200`));
    await rig.until(id, { status: 'pending', needs_review: true, amount_settled: '0.00' });
    const [summary] = await rig.opened(CASE_SUMMARY, 'transfer_id = $1', [id]);
    expect(summary).toMatch(new RegExp(`${figure}.*NGN 8000.00`));
    expect(await rig.story(id)).toEqual(['needs_review']);
  });

  test('ids that differ only beyond 2^53 are two payments', async () => {
    for (const theirs of ['9007199254740997', '9007199254740996']) {
      const { id, payment } = await begin(PAGE, { loseCallbacks: true });
      payment.id = theirs;
      await postEvent(successEvent(payment));
      sim().pay(payment);
      await rig.until(id, { status: 'succeeded', provider_reference: theirs, needs_review: false });
      expect(await rig.story(id)).toEqual(['succeeded 8000.00']);
    }
  });

  test('an event counts under the previous key, but not under another key or from the other mode', async () => {
    const { id, payment } = await begin(PAGE);
    expect((await postEvent(successEvent(payment), 'another-key')).status).toBe(401);
    expect((await postEvent(successEvent(payment, '"amount":800000,"domain":"live"'))).status).toBe(200);
    expect(await rig.story(id)).toEqual([]);
    await postEvent(successEvent(payment, '"amount":800000,"fees":12.5'), 'the-key-before');
    await rig.until(id, { status: 'succeeded', fee: null });
  });
});

test('the timestamped signature is checked, with its time', async () => {
  const { id, payment } = await begin({ ...PAGE, provider: 'timestamped' });
  const post = (secret, ageSeconds) => {
    const [body, time] = [successEvent(payment), Math.floor(Date.now() / 1000) - ageSeconds];
    const hex = createHmac('sha512', secret).update(`${time}.${body}`).digest('hex');
    const headers = { 'paystack-signature': `t=${time},v1=whk_old:00,v1=whk_new:${hex}` };
    return rig.http('POST', '/callbacks/timestamped', { body, headers });
  };
  const [secret] = rig.sims.timestamped.protocol.settings.webhook_secrets;
  expect(await post('a-guess', 0)).toMatchObject({ status: 401, body: { detail: expect.stringMatching(/secret/) } });
  expect(await post(secret, 360)).toMatchObject({ status: 401, body: { detail: expect.stringMatching(/clock/) } });
  const [own] = rig.sims.timestamped.parcels({ ...payment, state: 'succeeded' }, 'succeeded');
  expect(await rig.story(id)).toEqual([]);
  expect([(await post(secret, 0)).status, (await rig.sims.timestamped.courier.deliver(own)).status]).toEqual([
    200, 200,
  ]);
  expect(await rig.story(id)).toEqual(['succeeded 8000.00']);
});

describe('refunds and disputes', () => {
  test('a payment that is first seen as "reversal-pending" is paid, and its refund is listed', async () => {
    const transfer = await begin(PAGE, { loseCallbacks: true });
    sim().script = () => ({ outcome: 'hang', loseCallbacks: true });
    sim().pay(transfer.payment);
    sim().refundOutside(transfer.payment, 60_000n);
    await rig.until(transfer.id, { status: 'succeeded', needs_review: false });
    expect(await refundsOf(transfer)).toMatchObject([{ amount: '60.00', status: 'pending' }]);
    expect((await rig.timeline(transfer.id)).map(({ summary }) => summary).join()).toContain('reversal-pending');
  });

  test('"reversed" after a refund of a part opens no case', async () => {
    const transfer = await paid({ ...PAGE, amount: '200.00' });
    sim().refundOutside(transfer.payment, 60_000n);
    await expectRefunds(transfer, ['60.00']);
    await rig.queried(transfer.id);
    await rig.until(transfer.id, { status: 'succeeded', amount_reversed: '0.00', needs_review: false });
  });

  test('two equal dashboard refunds, whose events are the same bytes, are each booked once', async () => {
    const transfer = await paidLongAgo(PAGE);
    for (const amounts of [['400.00'], ['400.00', '400.00']]) {
      sim().refundOutside(transfer.payment, 400_000n);
      await expectRefunds(transfer, amounts);
    }
    const [first, second] = transfer.payment.refunds.map((refund) => sim().parcels(refund, 'succeeded')[0].body);
    expect(first).toBe(second);
    const asked = () => sentTo(sim(), new RegExp(`^GET /refund.*${transfer.payment.id}`)).length;
    const before = asked();
    await postEvent(first);
    await eventually(() => expect(asked()).toBeGreaterThan(before));
    await expectRefunds(transfer, ['400.00', '400.00']);
    await rig.until(transfer.id, { status: 'succeeded', amount_refunded: '800.00' });
  });

  test('while the list of refunds is down, "reversed" books nothing, and the refund is found afterwards', async () => {
    const transfer = await paidLongAgo(PAGE);
    sim().failNext('error', 2, (ctx) => ctx.path === '/refund');
    sim().refundOutside(transfer.payment, 8_000_000n);
    await rig.until(transfer.id, { status: 'refunded', amount_reversed: '0.00' });
    expect(await rig.story(transfer.id)).toEqual(['succeeded 8000.00', 'refunded']);
  });

  test('a dashboard refund of the same amount is not taken for ours, whose reply was lost', async () => {
    await expectTwinRefundsApart(await paidLongAgo(PAGE));
  });

  test('a refund that got no answer is not sent again, and the next one waits for it', async () => {
    const { id, payment } = await paid(PAGE);
    const before = sent('/refund').length;
    sim().failNext('lost', 1, (ctx) => ctx.method === 'POST' && ctx.path === '/refund');
    const [first, second] = [await rig.refund(id, { amount: '100' }), await rig.refund(id, { amount: '200' })];
    await rig.queried(first.id, 3);
    expect([(await rig.transfer(first.id)).status, (await rig.transfer(second.id)).status]).toEqual([
      'pending',
      'initiated',
    ]);
    expect([sent('/refund').length - before, payment.refunds]).toEqual([1, []]);
  });

  test('a lost dispute, which is also listed as a refund, is taken back once, and returns if that refund fails', async () => {
    const transfer = await paid(PAGE);
    sim().openDispute(transfer.payment, 3_000_000n);
    sim().closeDispute(transfer.payment, 'lost');
    await rig.until(transfer.id, { amount_reversed: '3000.00', needs_review: false });
    await sim().courier.idle();
    await rig.queried(transfer.id);
    expect([await refundsOf(transfer), moved(transfer.payment)]).toEqual([[], 5_000_000n]);
    sim().closeDispute(transfer.payment, 'won');
    await rig.until(transfer.id, { amount_settled: '8000.00' });
    const booked = (await rig.story(transfer.id)).filter((told) => told.includes(' '));
    expect(booked).toEqual(['succeeded 8000.00', 'updated -3000.00', 'updated 3000.00']);
  });
});

test('an abandoned page is not paid, expires unconfirmed after its deadline, and can still be paid', async () => {
  const { id, payment } = await begin(PAGE);
  await rig.queried(id);
  expect((await rig.timeline(id)).map(({ summary }) => summary).join()).toMatch(/pending \(abandoned\)/);
  await backdate(id, 'expires_at');
  await rig.until(id, { status: 'expired', failure: { code: 'deadline_passed', certainty: 'unconfirmed' } });
  sim().pay(payment);
  await rig.until(id, 'succeeded');
  expect(await rig.story(id)).toEqual(expect.arrayContaining(['expired', 'succeeded 8000.00']));
  expect(await rig.openCases(id)).toEqual(['late_success']);
});

import { describe, expect, test } from '@jest/globals';
import { flutterwave } from '../../providers/flutterwave/adapter.js';
import { flutterwaveProtocol } from '../../providers/flutterwave/simulator.js';
import { moved } from '../../src/simulator/bank.js';
import { useRig } from '../support/rig.js';
import { sentTo, withCannedReplies } from './canned-replies.js';
import { usePayments } from './payments.js';

const PAGE = { provider: 'flutterwave', type: 'collection', amount: '8000.00', currency: 'NGN' };
const MPESA = { ...PAGE, amount: '640.00', currency: 'KES', phone: '+254700000021' };
const PAYOUT = { ...MPESA, type: 'payout' };
const SENDER = { first_name: 'Ada', last_name: 'Obi', country: 'GB', phone: '+447700900456' };

const protocol = withCannedReplies(flutterwaveProtocol());
const rig = useRig({
  accounts: {
    flutterwave: { protocol, settings: { secret_hashes: ['the-next-hash', ...protocol.settings.secret_hashes] } },
    dry: { adapter: 'flutterwave' },
    legacy: {
      adapter: 'flutterwave',
      protocol: flutterwaveProtocol({ legacyCallbacks: true }),
      settings: { default_sender: undefined },
    },
  },
});
const { backdate, begin, paid, paidLongAgo, expectRefunds, expectTwinRefundsApart } = usePayments(rig);

const sim = () => rig.sims.flutterwave;
const lastPost = () => sentTo(sim(), /^POST/).at(-1);
const error = (message) => ({ status: 'error', message, data: null });
const found = (data) => ({ status: 'success', message: 'Fetched', data });
const timelineText = async (id) => (await rig.timeline(id)).map(({ summary }) => summary).join('\n');

const postCallback = (body, hash = 'the-next-hash') =>
  rig.http('POST', '/callbacks/flutterwave', { body, headers: hash ? { 'verif-hash': hash } : {} });

describe('requests', () => {
  test.each([
    ['KES', '+254700000021', undefined, 'mpesa', {}, undefined],
    ['TZS', '+255750000021', 'vodacom', 'mobile_money_tanzania', { network: 'VODACOM' }, undefined],
    ['XAF', '+237690000021', 'orange', 'mobile_money_franco', { network: 'ORANGEMONEY', country: 'CM' }, undefined],
    ['XOF', '+2250700000021', 'wave', 'mobile_money_franco', { network: 'WAVE', country: 'CI' }, undefined],
    ['GHS', '+233200000021', 'telecel', 'mobile_money_ghana', { network: 'VODAFONE', country: 'GH' }, 'redirect'],
    ['RWF', '+250780000021', undefined, 'mobile_money_rwanda', { order_id: expect.any(String) }, 'redirect'],
    ['ZMW', '+260950000021', 'zamtel', 'mobile_money_zambia', { network: 'ZAMTEL' }, 'redirect'],
  ])('a charge in %s', async (currency, phone, network, type, fields, action) => {
    const { next_action, payment } = await paid({ ...MPESA, amount: '640', currency, phone, network });
    expect(lastPost()).toMatchObject({
      url: `/charges?type=${type}`,
      json: { amount: 640, currency, phone_number: phone.slice(1), ...fields },
    });
    expect([next_action?.type, moved(payment)]).toEqual([action, 640_000n]);
  });

  test('a description is not cut in the middle of an emoji', async () => {
    await paid({ ...PAYOUT, description: `${'a'.repeat(99)}🎁` });
    expect(lastPost().json.narration).toBe('a'.repeat(99));
  });

  test('a page is for the exact amount, and a fee keeps its third decimal', async () => {
    const { id, payment } = await paid({ ...PAGE, amount: '2048.45' });
    expect(lastPost().body).toMatch(/"amount":2048.45,.*"session_duration":60/);
    expect(await rig.transfer(id)).toMatchObject({ fee: { amount: '59.405' }, provider_reference: payment.id });
    expect(await rig.story(id)).toEqual(['succeeded 2048.45']);
  });

  test.each([
    [{}, { account_bank: 'MPS', beneficiary_name: '254700000021', meta: [{ sender: 'Simulated Remittances' }] }],
    [{ sender: SENDER }, { meta: [{ sender: 'Ada Obi', sender_country: 'GB', mobile_number: '447700900456' }] }],
    [
      { currency: 'UGX', phone: '+256770000021', network: 'mtn' },
      { account_bank: 'MTN', debit_currency: 'UGX' },
    ],
    [{ currency: 'UGX', phone: '+256750000021' }, { account_bank: 'AIRTEL' }],
    [
      { currency: 'XAF', phone: '+237670000021', network: 'mtn', name: 'Éto' },
      { account_bank: 'MTN', beneficiary_name: 'Éto' },
    ],
  ])('a payout with %j', async (fields, wire) => {
    const { id, payment } = await begin({ ...PAYOUT, amount: '640', ...fields });
    expect(lastPost().json).toMatchObject({ amount: 640, ...wire });
    await rig.until(id, { status: 'succeeded', fee: { amount: '26.875' } });
    expect(moved(payment)).toBe(640_000n);
  });

  test.each([
    [{ amount: '640.50' }, /^amount: .*whole amount/],
    [{ currency: 'GHS', phone: '+233280000021' }, /^network: .*mtn, telecel, airteltigo/],
    [{ currency: 'XOF', amount: '640' }, /^phone: .*\+221 or \+225/],
    [{ sender: { first_name: 'Ada' } }, /^sender: .*sender\.last_name, sender\.country and sender\.phone/],
    [{ currency: 'UGX', amount: '640', phone: '+256710000021' }, /^network: .*mtn, airtel/],
    [{ type: 'collection', currency: 'XAF', amount: '640', phone: '+237660000021' }, /^network: .*mtn, orange/],
    [{ type: 'collection', currency: 'XOF', amount: '640', phone: '+221750000021' }, /^network: .*orange, wave/],
    [{ type: 'collection', currency: 'ZMW', phone: '+260980000021' }, /^network: .*zamtel/],
    [{ provider: 'legacy' }, /^sender: .*default_sender/],
  ])('a payout or charge with %j is refused before anything is sent', async (fields, detail) => {
    const before = sim().payments.length;
    const { status, body } = await rig.post('/v1/transfers', { ...PAYOUT, reference: 'unfit', ...fields });
    expect([status, body.detail, sim().payments.length]).toEqual([422, expect.stringMatching(detail), before]);
  });

  test('the balance is read past float noise, and may be below zero', async () => {
    rig.sims.flutterwave.setBalance('KES', 5_000_000_500n);
    const balances = async () => (await rig.get('/v1/providers/flutterwave/balance')).body.balances;
    expect(await balances()).toContainEqual({ amount: '5000000.50', currency: 'KES' });
    const rows = [
      { currency: 'USD', available_balance: -4 },
      { currency: 'KES', available_balance: 0.1 + 0.2 },
    ];
    protocol.can(/balances/, 200, found(rows));
    expect(await balances()).toEqual([
      { amount: '-4.00', currency: 'USD' },
      { amount: '0.30', currency: 'KES' },
    ]);
  });

  test('a list that the account does not have is not asked for again and again', async () => {
    protocol.can(/chargebacks/, 404, {});
    const { id } = await paidLongAgo(MPESA);
    expect([await timelineText(id), await rig.story(id)]).toEqual([
      expect.not.stringContaining('unknown'),
      ['succeeded 640.00'],
    ]);
  });

  test('a key of the other mode is refused', () => {
    expect(() => flutterwave.checkMode('live', { secret_key: 'FLWSECK_TEST-1-X' })).toThrow(/not a live key/);
    expect(() => flutterwave.checkMode('test', { secret_key: 'FLWSECK-1-X' })).toThrow(/not a test key/);
    expect(() => flutterwave.checkMode('live', { secret_key: 'FLWSECK-1-X' })).not.toThrow();
    expect(flutterwave.baseUrl('live')).toBe('https://api.flutterwave.com/v3');
  });
});

describe('failures', () => {
  test.each([
    ['You can only spend KES 150000 at once', 'limit_exceeded'],
    ['Beneficiary not found', 'invalid_account'],
    ['This is a blacklisted account number', 'account_blocked'],
    ['Something new', 'declined_by_provider'],
  ])('a payout that fails with "%s" is %s', async (complete_message, code) => {
    protocol.can(/POST \/transfers/, 200, found({ status: 'FAILED', complete_message }));
    const { id } = await rig.start(PAYOUT);
    await rig.until(id, { status: 'failed', failure: { code, certainty: 'confirmed' } });
    expect(await rig.story(id)).toEqual(['failed']);
  });

  test.each([
    [400, 'Please enable IP whitelisting', { status: 'failed', failure: { code: 'configuration_error' } }],
    [400, 'Payout with this ref already exists', { status: 'pending' }],
    [400, 'An error occurred. Please contact support', { status: 'pending' }],
    [503, 'Service unavailable', { status: 'pending' }],
  ])('a payout answered %d "%s"', async (status, message, expected) => {
    protocol.can(/POST \/transfers/, status, error(message));
    expect(await rig.start(PAYOUT)).toMatchObject(expected);
  });

  test('"insufficient funds in customer wallet" means our own balance', async () => {
    // A low balance holds up an account's later payouts, so this one has an account to itself.
    rig.sims.dry.floatLow = true;
    const { id, payment } = await begin({ ...PAYOUT, provider: 'dry' });
    await rig.until(id, { status: 'failed', failure: { code: 'provider_float_low' } });
    expect([await rig.story(id), moved(payment)]).toEqual([['failed'], 0n]);
  });

  test('a payout that was paid and then shows as failed has been returned', async () => {
    const { id, payment } = await paidLongAgo(PAYOUT);
    sim().move(payment, 'reversed');
    await rig.until(id, 'reversed');
    expect([await rig.story(id), moved(payment)]).toEqual([['succeeded 640.00', 'reversed -640.00'], 0n]);
  });

  test('a charge that got no answer is never sent again, but a throttled one is', async () => {
    const charges = (amount) => sentTo(sim(), /charges/).filter(({ json }) => json.amount === amount);
    sim().failNext('lost', 1, (ctx) => ctx.method === 'POST' && ctx.path === '/charges');
    const lost = await rig.start({ ...MPESA, amount: '611' });
    await rig.queried(lost.id, 3);
    expect([(await rig.transfer(lost.id)).status, charges(611).length]).toEqual(['pending', 1]);
    sim().failNext('throttle', 1, (ctx) => ctx.path === '/charges');
    await rig.until((await rig.start({ ...MPESA, amount: '612' })).id, 'succeeded');
    expect(sim().payments.filter(({ amount }) => amount === 612_000n)).toHaveLength(1);
  });
});

describe('status answers', () => {
  test('"no transaction" just after a charge starts leaves it pending, and it is then paid', async () => {
    const restore = protocol.can(/verify_by_reference/, 400, error('No transaction was found for this id'));
    const { id, payment } = await begin(MPESA, { outcome: 'hang' });
    await rig.queried(id, 2);
    expect(await rig.transfer(id)).toMatchObject({ status: 'pending', failure: null });
    restore();
    sim().pay(payment);
    await rig.until(id, 'succeeded');
    expect([await rig.story(id), moved(payment)]).toEqual([['succeeded 640.00'], 640_000n]);
  });

  test('a declined try does not hide the one that was paid, which a refund then names', async () => {
    const transfer = await begin(PAGE);
    sim().decline(transfer.payment);
    await rig.queried(transfer.id, 2);
    sim().pay(transfer.payment);
    await rig.until(transfer.id, { status: 'succeeded', provider_reference: transfer.payment.id });
    await rig.refund(transfer.id, { amount: '150.50' });
    await expectRefunds(transfer, ['150.50']);
    expect(await rig.story(transfer.id)).toEqual(['succeeded 8000.00', 'updated']);
  });

  test('a page that is paid twice is credited once, with a case', async () => {
    const { id, payment } = await paid(PAGE);
    const { kind, key, amount, currency } = payment;
    sim().accept(undefined, { kind, key, amount, currency, id: '42', instant: true, data: { earlier: payment.id } });
    await rig.until(id, { needs_review: true, amount_settled: '8000.00', provider_reference: payment.id });
    expect(await rig.openCases(id)).toEqual(['paid_twice']);
  });

  test('a page that nobody opened expires, unconfirmed', async () => {
    const { id } = await begin(PAGE);
    await backdate(id, 'expires_at');
    await rig.until(id, { status: 'expired', failure: { code: 'deadline_passed', certainty: 'unconfirmed' } });
  });

  test('lists that fail do not hold up a success', async () => {
    protocol.can(/GET \/(transactions|refunds|chargebacks)$/, 500, error('Down'));
    expect(await rig.story((await paid(PAGE)).id)).toEqual(['succeeded 8000.00']);
  });
});

describe('callbacks', () => {
  test.each([
    ['flutterwave', MPESA],
    ['legacy', MPESA],
    ['legacy', { ...PAYOUT, sender: SENDER }],
  ])('the shapes that %s gets are read (%#)', async (provider, request) => {
    const { id, payment } = await paid({ ...request, provider });
    await rig.sims[provider].courier.idle();
    expect(await timelineText(id)).toMatch(/Callback.*cue/);
    expect([await rig.story(id), moved(payment)]).toEqual([['succeeded 640.00'], 640_000n]);
  });

  test('a success with the right hash is only a cue, and one without it is refused', async () => {
    const { id, payment } = await begin(MPESA, { outcome: 'hang' });
    const claim = {
      event: 'charge.completed',
      data: { tx_ref: payment.key, status: 'successful', amount: 640, currency: 'KES' },
    };
    expect([(await postCallback(claim, null)).status, (await postCallback(claim)).status]).toEqual([401, 200]);
    await rig.queried(id, 2);
    expect([(await rig.transfer(id)).status, await rig.story(id)]).toEqual(['pending', []]);
  });

  test('a strange shape is kept, and prompts a query if it has our reference', async () => {
    const transfer = await paidLongAgo(PAGE);
    sim().script = () => ({ loseCallbacks: true });
    sim().refundOutside(transfer.payment, 100_000n);
    expect((await postCallback({ surprise: 'a shape of tomorrow' })).status).toBe(200);
    expect(await rig.everythingKept()).toContain('a shape of tomorrow');
    await postCallback({ txRef: transfer.payment.key, status: 'successful', amount: 'lots', currency: 'NGN' });
    await expectRefunds(transfer, ['100.00']);
  });
});

describe('refunds and chargebacks', () => {
  test('a refund that is "completed" has only begun', async () => {
    const transfer = await paid(MPESA);
    sim().script = () => ({ outcome: 'hang' });
    const { id } = await rig.refund(transfer.id, { amount: '40' });
    await rig.queried(id);
    expect([await timelineText(id), await rig.story(id)]).toEqual([expect.stringMatching(/pending \(completed\)/), []]);
    sim().pay(transfer.payment.refunds[0]);
    await expectRefunds(transfer, ['40.00']);
  });

  test('the flat refund callback finds a dashboard refund', async () => {
    const transfer = await paidLongAgo(PAGE);
    sim().refundOutside(transfer.payment, 250_000n);
    await expectRefunds(transfer, ['250.00']);
  });

  test('a dashboard refund of the same amount is not taken for ours, whose reply was lost', async () => {
    await expectTwinRefundsApart(await paidLongAgo(PAGE));
  });

  test('part is charged back, and later restored', async () => {
    const { id, payment } = await paidLongAgo(PAGE);
    sim().openDispute(payment, 3_000_000n);
    sim().closeDispute(payment, 'lost');
    await rig.until(id, { amount_settled: '5000.00', needs_review: false });
    sim().closeDispute(payment, 'won');
    await rig.until(id, { amount_settled: '8000.00' });
    const booked = (await rig.story(id)).filter((told) => told.includes(' '));
    expect([booked, moved(payment)]).toEqual([
      ['succeeded 8000.00', 'updated -3000.00', 'updated 3000.00'],
      8_000_000n,
    ]);
  });
});

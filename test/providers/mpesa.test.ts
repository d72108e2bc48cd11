import { describe, expect, test } from '@jest/globals';
import { mpesaProtocol } from '../../providers/mpesa/simulator.js';
import { CALL } from '../../src/store/sealed-columns.js';
import { Player } from '../conformance/player.js';
import { keepTestsApart } from '../support/independent-tests.js';
import { mills, useRig } from '../support/rig.js';
import { STUCK } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { sentTo, withCannedReplies } from './canned-replies.js';
import { answerStatusQueries, paidPushBody, resultBody, timesStored } from './mpesa-results.js';

const protocol = withCannedReplies(mpesaProtocol());
const [push, payout] = protocol.flows;
const rig = useRig({ accounts: { mpesa: { protocol } } });
keepTestsApart(rig);
const player = new Player(rig, 'mpesa');

const PUSH = /processrequest/;
const PUSH_QUERY = /stkpushquery/;
const B2C = /paymentrequest/;

const paymentOf = (transfer) => player.payments(transfer).at(-1);
const callBack = (transfer, body, suffix = '') => rig.http('POST', paymentOf(transfer).callbackUrl + suffix, { body });
const sendsOf = (request, { amount }) =>
  sentTo(player.sim, request).filter(({ json }) => mills(json.Amount) === mills(amount));

async function expectStillPending(transfer) {
  await rig.queried(transfer.id);
  expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending', failure: null, receipt: null });
  expect(await rig.story(transfer.id)).toEqual([]);
}

async function payAndExpectOnce(transfer) {
  player.sim.pay(paymentOf(transfer));
  return player.expectPaidOnce(transfer);
}

describe('requests', () => {
  test('a push carries whole shillings, a bare phone number and Nairobi time', async () => {
    const transfer = await player.paid(push, { phone: '0712 000 345', description: 'Frais de scolarité' });
    const [{ json }] = sendsOf(PUSH, transfer);
    expect(json).toMatchObject({
      Amount: transfer.amount.replace('.00', ''),
      PartyA: '254712000345',
      PhoneNumber: '254712000345',
      PartyB: protocol.settings.shortcode,
      TransactionType: 'CustomerPayBillOnline',
      TransactionDesc: 'Frais de scol',
      AccountReference: expect.stringMatching(/^[0-9A-Z]{12}$/),
    });
    const stamped = Date.parse(json.Timestamp.replace(/(....)(..)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:$6+03:00'));
    expect(Math.abs(stamped - Date.parse(transfer.created_at))).toBeLessThan(600_000);
    await rig.until(transfer.id, { receipt: paymentOf(transfer).receipt, provider_reference: paymentOf(transfer).id });
  });

  test.each([
    [push, { amount: '820.25' }, /whole amount/],
    [push, { amount: '250001' }, /at most 250000/],
    [payout, { amount: '9' }, /at least 10/],
    [payout, { phone: '+256772000345' }, /\+254/],
    [payout, { currency: 'UGX' }, /KES/],
  ])('what M-Pesa cannot carry is refused unsent (%#)', async (flow, fields, reason) => {
    const before = sentTo(player.sim, /processrequest|paymentrequest/).length;
    const request = { ...flow.request, provider: 'mpesa', reference: 'unfit', ...fields };
    expect(await rig.post('/v1/transfers', request)).toMatchObject({
      status: 422,
      body: { detail: expect.stringMatching(reason) },
    });
    expect((await rig.get('/v1/transfers?reference=unfit')).body.data).toEqual([]);
    expect(sentTo(player.sim, /processrequest|paymentrequest/)).toHaveLength(before);
  });

  test.each([
    [push, 400, '400.002.02', 'Bad Request - Invalid PhoneNumber', 'invalid_request'],
    [push, 500, '500.001.1001', 'Unable to lock subscriber, try later', 'customer_busy'],
    [push, 500, '500.001.1001', 'Wrong credentials', 'configuration_error'],
    [push, 400, '400.002.02', 'Bad Request - Invalid CallBackURL', 'configuration_error'],
    [payout, 404, '404.001.01', 'Resource not found', 'configuration_error'],
  ])('a refusal fails the transfer (%#)', async (flow, status, errorCode, errorMessage, code) => {
    protocol.can(flow === push ? PUSH : B2C, status, { errorCode, errorMessage });
    const { id } = await player.begin(flow);
    await rig.until(id, { status: 'failed', failure: { code, provider_code: errorCode, certainty: 'confirmed' } });
    expect(await rig.story(id)).toEqual(['failed']);
  });

  test.each(['500.001.1001', '500.003.1001'])('a push answered %s is left open', async (errorCode) => {
    const restore = protocol.can(PUSH, 500, { errorCode, errorMessage: '' });
    const transfer = await player.begin(push);
    restore();
    await expectStillPending(transfer);
    expect(sendsOf(PUSH, transfer)).toHaveLength(1);
  });

  test('a push that M-Pesa is too busy for goes out later, once', async () => {
    const restore = protocol.can(PUSH, 500, { errorCode: '500.003.02', errorMessage: 'System is busy.' });
    const transfer = await player.begin(push);
    restore();
    expect(transfer.status).toBe('initiated');
    await player.expectPaidOnce(transfer);
    expect(player.payments(transfer)).toHaveLength(1);
  });

  test('an internal error under the code for a duplicate is resent under the same id', async () => {
    const restore = protocol.can(B2C, 500, { errorCode: '500.002.1001', errorMessage: 'System internal error.' });
    const transfer = await player.begin(payout);
    restore();
    await player.expectPaidOnce(transfer);
    const ids = sendsOf(B2C, transfer).map(({ json }) => json.OriginatorConversationID);
    expect([ids.length > 1, new Set(ids)]).toEqual([true, new Set([paymentOf(transfer).key])]);
  });

  test('an app that lacks the product fails a payout after one send and no new log-in', async () => {
    await player.paid(payout);
    const logIns = sentTo(player.sim, /oauth/).length;
    protocol.can(B2C, 401, {
      errorCode: '401.003.01',
      errorMessage: 'Invalid Access Token - no apiproduct match found',
    });
    const transfer = await player.begin(payout);
    const failure = { code: 'configuration_error', message: expect.stringContaining('lacks the product') };
    await rig.until(transfer.id, { status: 'failed', failure });
    expect([sendsOf(B2C, transfer).length, sentTo(player.sim, /oauth/).length]).toEqual([1, logIns]);
  });

  test('a dead token, reported as 404, costs one log-in and one repeat of the same request', async () => {
    await player.paid(payout);
    const logIns = sentTo(player.sim, /oauth/).length;
    player.sim.interfere = (ctx) => {
      if (!B2C.test(ctx.path)) return;
      player.sim.killTokens();
      player.sim.interfere = () => undefined;
    };
    const transfer = await player.expectPaidOnce(await player.begin(payout));
    const [first, ...repeats] = sendsOf(B2C, transfer).map(({ body }) => body);
    expect(repeats).toEqual([first]);
    expect(sentTo(player.sim, /oauth/)).toHaveLength(logIns + 1);
  });

  test('the balance is what the utility account has available, and there is no recipient check', async () => {
    rig.sims.mpesa.setBalance('KES', 748_500_000n);
    expect((await rig.get('/v1/providers/mpesa/balance')).body.balances).toEqual([
      { amount: '748500.00', currency: 'KES' },
    ]);
    expect((await rig.get('/v1/providers/mpesa/recipient?phone=0712000345')).body.code).toBe('not_supported');
  });

  test('an old balance that is delivered again does not replace a newer one', async () => {
    const { mpesa } = rig.sims;
    const answers = () => mpesa.courier.deliveries.filter(({ parcel }) => parcel.url.endsWith('/balance'));
    const first = answers().length;
    for (const [count, balance] of [800_000_000n, 900_000_000n].entries()) {
      mpesa.setBalance('KES', balance);
      await rig.get('/v1/providers/mpesa/balance');
      await eventually(() => expect(answers().length).toBeGreaterThan(first + count));
    }
    const old = answers().at(-2);
    expect((await mpesa.courier.deliver(old.parcel)).status).toBe(200);
    expect(await rig.sql('select balances from accounts')).toMatchObject([{ balances: [{ amount: '900000' }] }]);
  });
});

describe('STK push', () => {
  const answerQueries = (transfer, fields) =>
    protocol.can(PUSH_QUERY, 200, ({ CheckoutRequestID }) =>
      CheckoutRequestID === paymentOf(transfer).id ? { ResponseCode: '0', CheckoutRequestID, ...fields } : {},
    );

  test.each([
    ['1', 'failed', 'insufficient_funds'],
    ['2', 'failed', 'amount_too_small'],
    ['4', 'failed', 'limit_exceeded'],
    ['17', 'failed', 'duplicate_suspected'],
    ['1001', 'failed', 'customer_busy'],
    ['1019', 'expired', 'customer_timeout'],
    ['1025', 'failed', 'provider_error'],
    ['1032', 'failed', 'declined_by_customer'],
    ['1037', 'expired', 'customer_timeout'],
    ['2001', 'failed', 'wrong_pin'],
    ['2029', 'failed', 'configuration_error'],
    ['5150', 'failed', 'declined_by_provider'],
    ['8006', 'failed', 'account_blocked'],
    ['SFC_IC0003', 'failed', 'configuration_error'],
  ])('result %s is %s with %s', async (ResultCode, status, code) => {
    const transfer = await player.begin(push, STUCK);
    answerQueries(transfer, { ResultCode });
    await rig.until(transfer.id, { status, failure: { code, provider_code: ResultCode } });
    expect(await rig.story(transfer.id)).toEqual([status]);
  });

  test.each([
    ['an error that says it is being processed', undefined],
    ['result 4999', { ResultCode: '4999' }],
    ['a new code that says so', { ResultCode: '5151', ResultDesc: 'The transaction is still under processing' }],
    ['a null result', { ResultCode: null }],
    ["another push's success", { ResultCode: '0', CheckoutRequestID: 'ws_CO_another' }],
  ])('stays pending on %s, and is paid later', async (_, fields) => {
    const transfer = await player.begin(push, { outcome: 'hang' });
    const restore = fields && answerQueries(transfer, fields);
    await expectStillPending(transfer);
    restore?.();
    await payAndExpectOnce(transfer);
  });

  test('a payment made after the deadline, and after M-Pesa said that it had expired, is credited', async () => {
    const transfer = await player.begin(push, { outcome: 'hang' });
    await rig.sql(`update transfers set expires_at = now() - interval '2 hours', version = version + 1 where id = $1`, [
      transfer.id,
    ]);
    await expectStillPending(transfer);
    player.sim.move(paymentOf(transfer), 'expired');
    await rig.until(transfer.id, 'expired');
    player.sim.pay(paymentOf(transfer));
    await rig.until(transfer.id, { status: 'succeeded', receipt: paymentOf(transfer).receipt });
    expect(await rig.story(transfer.id)).toEqual(expect.arrayContaining(['expired', `succeeded ${transfer.amount}`]));
    expect(await rig.openCases(transfer.id)).toEqual(['late_success']);
    expect(player.movedFor(transfer)).toBe(mills(transfer.amount));
  });

  test("another payment's id, posted to the URL of a push whose reply was lost, credits nothing", async () => {
    const other = paymentOf(await player.paid(push));
    const transfer = await player.begin(push, { outcome: 'hang', reply: 'lost' });
    const items = { Amount: transfer.amount, MpesaReceiptNumber: 'SFAKE12345', PhoneNumber: other.phone };
    expect((await callBack(transfer, paidPushBody(other.id, items))).status).toBe(200);
    await rig.queried(transfer.id);
    await expectStillPending(transfer);
    expect(await payAndExpectOnce(transfer)).toMatchObject({ receipt: paymentOf(transfer).receipt });
  });
});

describe.each([push, payout])('$name', (flow) => {
  test('a callback that says nothing changes nothing', async () => {
    const transfer = await player.begin(flow, { outcome: 'hang' });
    const nulls = { Body: { stkCallback: { ResultCode: null } }, Result: { ResultCode: null } };
    for (const body of ['', {}, nulls]) expect((await callBack(transfer, body)).status).toBe(200);
    await expectStillPending(transfer);
    await payAndExpectOnce(transfer);
  });
});

describe('B2C payout', () => {
  test.each([
    [2, 'amount_too_small'],
    [8, 'limit_exceeded'],
    [2001, 'configuration_error'],
    [2040, 'invalid_account'],
    ['SFC_IC0003', 'invalid_account'],
  ])('result %s fails it with %s, and its filler is no receipt', async (ResultCode, code) => {
    const transfer = await player.begin(payout, STUCK);
    await callBack(transfer, resultBody(ResultCode, {}, { TransactionID: 'SAA0000000' }));
    await rig.until(transfer.id, { status: 'failed', failure: { code }, receipt: null, needs_review: false });
    expect(await rig.story(transfer.id)).toEqual(['failed']);
    if (code !== 'configuration_error') return;
    const { holds } = rig.gateway.gate;
    await eventually(async () =>
      expect((await holds.of('mpesa')).holds).toMatchObject([{ cause: 'configuration_error' }]),
    );
    await holds.resume('mpesa');
  });

  test.each([
    ['result 15', resultBody(15), ''],
    ['result 17', resultBody(17), ''],
    ['an interim result', resultBody(0, {}, { ResultType: 1 }), ''],
    ["another payout's success", resultBody(0, {}, { OriginatorConversationID: 'ANOTHER' }), ''],
    ['a queue timeout in the shape of a failure', resultBody(1), '/timeout'],
  ])('%s leaves it open', async (_, body, suffix) => {
    const transfer = await player.begin(payout, STUCK);
    await callBack(transfer, body, suffix);
    await expectStillPending(transfer);
    await payAndExpectOnce(transfer);
  });

  test('a queue timeout that echoes the request is stored without its secrets', async () => {
    const transfer = await player.begin(payout, STUCK);
    const [{ json }] = sendsOf(B2C, transfer);
    await callBack(transfer, { ...json, SecurityCredential: 'encrypted-again' }, '/timeout');
    const stored = (await rig.opened(CALL, 'transfer_id = $1', [transfer.id])).find((call) => JSON.parse(call).suffix);
    expect(stored).toContain(json.OriginatorConversationID);
    expect(stored).not.toMatch(/encrypted-again|cb\/[0-9a-f]/);
    await payAndExpectOnce(transfer);
  });

  test('a result that beats the reply stands', async () => {
    const transfer = await player.begin(payout, { reply: 'late' });
    expect(transfer).toMatchObject({ status: 'succeeded', receipt: paymentOf(transfer).receipt });
    await player.expectPaidOnce(transfer);
  });

  test('with reply and result lost, Transaction Status settles it and gives the receipt', async () => {
    const transfer = await player.begin(payout, { reply: 'lost', loseCallbacks: true });
    const { receipt, id } = paymentOf(transfer);
    expect(await player.expectPaidOnce(transfer)).toMatchObject({ receipt, provider_reference: id });
    expect(new Set(sendsOf(B2C, transfer).map(({ body }) => body)).size).toBe(1);
  });

  async function answerStatus(transfer, body) {
    const isItsQuery = (query) => query.OriginalConversationID === paymentOf(transfer).key;
    const restore = answerStatusQueries(protocol, player.sim, isItsQuery, body);
    await eventually(() => expect(timesStored(player.sim, body)).toBeGreaterThan(0));
    restore();
  }

  test('a status under another conversation id, and then the result, are one payment', async () => {
    const transfer = await player.begin(payout, STUCK);
    await answerStatus(transfer, resultBody(0, { TransactionStatus: 'Completed', ConversationID: 'AG_OF_THE_QUERY' }));
    await rig.until(transfer.id, 'succeeded');
    await callBack(transfer, resultBody(0, {}, { ConversationID: paymentOf(transfer).id }));
    expect(await payAndExpectOnce(transfer)).toMatchObject({
      provider_reference: paymentOf(transfer).id,
      needs_review: false,
    });
  });

  test.each([
    ['knows no such payout', resultBody(2033)],
    ['refuses the initiator', resultBody(2001)],
    ['has no status', resultBody(0, { ReceiptNo: 'SNOSTATUS1' })],
    ['shows another paid', resultBody(0, { 'Originator Conversation ID': 'ANOTHER', TransactionStatus: 'Completed' })],
    ['shows another declined', resultBody(0, { OriginatorConversationID: 'ANOTHER', TransactionStatus: 'Declined' })],
  ])('a status result that %s is no verdict', async (_, body) => {
    const transfer = await player.begin(payout, STUCK);
    await answerStatus(transfer, body);
    await expectStillPending(transfer);
    await payAndExpectOnce(transfer);
  });

  test('a status result gives the fee', async () => {
    const transfer = await player.begin(payout, STUCK);
    const DebitPartyCharges = 'Fee For B2C Payment|KES|11.50';
    await answerStatus(transfer, resultBody(0, { TransactionStatus: 'Completed', DebitPartyCharges }));
    await rig.until(transfer.id, { status: 'succeeded', fee: { amount: '11.50', currency: 'KES' } });
  });
});

describe('reversal', () => {
  const paidWithReceipt = async () => rig.until((await player.paid(push)).id, { receipt: expect.any(String) });

  test('returns the whole payment under a receipt of its own, and never a part', async () => {
    const collection = await paidWithReceipt();
    const part = await rig.post(`/v1/transfers/${collection.id}/refunds`, { amount: '100' });
    expect(part).toMatchObject({ status: 422, body: { detail: expect.stringMatching(/only a whole payment/) } });
    const refund = await player.expectPaidOnce(await rig.refund(collection.id));
    expect(paymentOf(collection).refunds.map(({ receipt }) => receipt)).toEqual([refund.receipt]);
    await rig.until(collection.id, { status: 'refunded', amount_settled: collection.amount });
  });

  test('that the account may not make holds no payout back', async () => {
    const collection = await paidWithReceipt();
    const { script } = player.sim;
    player.sim.script = () => ({ outcome: 'decline' });
    const { id } = await rig.refund(collection.id);
    await rig.until(id, { status: 'failed', failure: { code: 'configuration_error' } });
    player.sim.script = script;
    expect((await player.begin(payout)).status).not.toBe('initiated');
    expect(await rig.sql('select from holds')).toEqual([]);
  });

  test('that is throttled goes out later, once', async () => {
    const collection = await paidWithReceipt();
    player.sim.failNext('throttle', 1, (ctx) => ctx.path.includes('reversal'));
    await player.expectPaidOnce(await rig.refund(collection.id));
    expect(paymentOf(collection).refunds).toHaveLength(1);
  });

  test('is refused while the receipt is unknown', async () => {
    const collection = await player.expectPaidOnce(await player.begin(push, { loseCallbacks: true }));
    const refused = await rig.post(`/v1/transfers/${collection.id}/refunds`, {});
    expect(refused).toMatchObject({ status: 422, body: { detail: expect.stringMatching(/receipt/) } });
    expect(paymentOf(collection).refunds).toEqual([]);
  });

  test('of a payment that was reversed in the portal fails, and takes the credit back', async () => {
    const collection = await paidWithReceipt();
    player.sim.move(paymentOf(collection), 'reversed');
    const refund = await rig.refund(collection.id);
    await rig.until(refund.id, { status: 'failed', failure: { code: 'not_refundable', provider_code: 'R000001' } });
    await rig.until(collection.id, { status: 'reversed', amount_refunded: '0.00' });
    expect(await rig.story(collection.id)).toEqual([
      `succeeded ${collection.amount}`,
      `reversed -${collection.amount}`,
    ]);
    expect(paymentOf(collection).refunds).toEqual([]);
  });
});

// Last, because it holds the account's payouts back.
test('a payout from an empty utility account fails for low float', async () => {
  player.sim.floatLow = true;
  const transfer = await player.begin(payout);
  await rig.until(transfer.id, { status: 'failed', failure: { code: 'provider_float_low', provider_code: '1' } });
  expect([await rig.story(transfer.id), player.movedFor(transfer)]).toEqual([['failed'], 0n]);
});

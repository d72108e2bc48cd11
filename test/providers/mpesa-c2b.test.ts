import { createHash, randomBytes } from 'node:crypto';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { mpesaProtocol } from '../../providers/mpesa/simulator.js';
import { CALL } from '../../src/store/sealed-columns.js';
import { Player } from '../conformance/player.js';
import { mills, useRig } from '../support/rig.js';
import { STUCK } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { sentTo, withCannedReplies } from './canned-replies.js';
import { answerStatusQueries, paidPushBody, resultBody } from './mpesa-results.js';
import { operationOf } from './wallet-adapter.js';

const PHONE = '254722000456';
const BANK = '300777';
const BETWEEN_ORGANISATIONS = 'Organization To Organization Transfer';

/** A gateway whose account has been registered for C2B. */
function usePayBill({ settings, gateway, c2b } = {}) {
  const protocol = withCannedReplies(mpesaProtocol({ c2b }));
  const rig = useRig({ accounts: { mpesa: { protocol, settings, incoming_app: 'remit' } }, gateway });
  const player = new Player(rig, 'mpesa');
  const provider = () => rig.gateway.account('mpesa').open().provider;
  beforeAll(() => provider().register());

  /** The collections that the app can see for an amount. */
  const seen = async (amount) =>
    (await rig.get('/v1/transfers?type=collection&limit=100')).body.data.filter(
      (transfer) => mills(transfer.amount) === mills(amount),
    );

  return {
    rig,
    player,
    protocol,
    provider,
    seen,
    push: protocol.flows[0],
    payBill: async (behaviour = {}, phone = PHONE) => {
      const amount = player.newAmount();
      player.behave('collection', amount, behaviour);
      const body = JSON.stringify({ amount, phone, account: 'Plot 14' });
      const headers = { 'content-type': 'application/json' };
      await fetch(`${player.sim.url}/simulator/paybill`, { method: 'POST', headers, body });
      return player.payments({ type: 'collection', amount })[0];
    },
    /** The payment is one collection with one credit, and no other record of it is still waiting. */
    expectCreditedOnce: async ({ requested, receipt }) => {
      const amount = `${requested / 1000n}`;
      await eventually(async () => {
        expect(await seen(amount)).toMatchObject([{ status: 'succeeded', receipt }]);
        const open = `select id from transfers where receipt = $1 and status = 'pending'`;
        expect(await rig.sql(open, [receipt])).toEqual([]);
      });
      return player.expectPaidOnce((await seen(amount))[0]);
    },
  };
}

describe('confirmations', () => {
  const { rig, player, protocol, provider, push, seen, payBill, expectCreditedOnce } = usePayBill();
  const { shortcode } = protocol.settings;
  const confirm = (body) => rig.http('POST', `${player.sim.callbackUrl}/confirmation`, { body });
  const confirmationOf = (payment) => JSON.parse(player.sim.parcels(payment, 'succeeded').at(-1).body);
  const recordOf = async (receipt) => (await rig.sql('select id from transfers where receipt = $1', [receipt]))[0].id;
  const newReceipt = () => `T${randomBytes(4).toString('hex').toUpperCase()}7`;

  test('a pay bill payment becomes a collection once its receipt is borne out, and can be refunded', async () => {
    const payment = await payBill({ copies: 3 });
    const collection = await expectCreditedOnce(payment);
    expect(collection).toMatchObject({ reference: 'Plot 14', currency: 'KES', phone: null });
    expect(sentTo(player.sim, /transactionstatus/).map(({ json }) => json.TransactionID)).toContain(payment.receipt);
    await player.expectPaidOnce(await rig.refund(collection.id));
  });

  test('a payment from a bank is credited', async () => {
    expect(await expectCreditedOnce(await payBill({}, BANK))).toMatchObject({ reference: 'Plot 14', phone: null });
  });

  test('a hashed phone number is accepted, and is not shown as one', async () => {
    const payment = await payBill({ loseCallbacks: true });
    await confirm({ ...confirmationOf(payment), MSISDN: createHash('sha256').update(PHONE).digest('hex') });
    expect(await expectCreditedOnce(payment)).toMatchObject({ phone: null });
  });

  test('a second registration says that the first one stands', async () => {
    expect(await provider().register()).toMatch(/keeps the C2B URLs/);
  });

  test('validation is accepted, and credits nothing', async () => {
    const body = { TransID: newReceipt(), TransAmount: '31.00' };
    const reply = await rig.http('POST', `${player.sim.callbackUrl}/validation`, { body });
    expect(reply.body).toEqual({ ResultCode: '0', ResultDesc: 'Accepted' });
    expect(await rig.sql('select id from transfers where receipt = $1', [body.TransID])).toEqual([]);
  });

  test('a disabled account turns the customer away', async () => {
    const enable = (enabled) => Object.assign(rig.accountFiles.mpesa, { enabled }) && rig.reload();
    expect(await enable(false)).toBe(true);
    const payment = await payBill().finally(() => enable(true));
    expect(payment.state).toBe('cancelled');
  });

  test('a forged confirmation is never credited', async () => {
    const TransID = newReceipt();
    expect((await confirm({ TransID, TransAmount: '32.00', BusinessShortCode: shortcode })).status).toBe(200);
    const bodies = async () =>
      (await rig.opened(CALL, 'transfer_id = $1', [await recordOf(TransID)])).map((call) => JSON.parse(call).body);
    await eventually(async () => expect(await bodies()).toContainEqual(expect.stringContaining('2032')));
    expect(await seen('32')).toEqual([]);
    expect(rig.app.eventsOf(await recordOf(TransID))).toEqual([]);
  });

  test('a confirmation that overstates a real payment is not credited', async () => {
    const payment = await payBill({ loseCallbacks: true });
    await confirm({ ...confirmationOf(payment), TransAmount: '99000.00' });
    const id = await recordOf(payment.receipt);
    await eventually(async () => expect(await rig.openCases(id)).toEqual(['amount_mismatch']));
    expect([await seen('99000'), rig.app.eventsOf(id)]).toEqual([[], []]);
  });

  async function confirmWithStatus(parameters) {
    const [TransID, amount] = [newReceipt(), player.newAmount()];
    const status = resultBody(0, [{ TransactionStatus: 'Completed' }, ...parameters(amount)]);
    answerStatusQueries(protocol, player.sim, (query) => query.TransactionID === TransID, status);
    await confirm({ TransID, TransAmount: amount });
    return { id: await recordOf(TransID), amount };
  }

  const [us, customer] = [`${shortcode} - US`, `${PHONE} - A CUSTOMER`];
  const fromOrganisation = (payer) => (Amount) => [
    { Amount, CreditPartyName: us, ReasonType: BETWEEN_ORGANISATIONS, ...payer },
  ];
  test.each([
    ['our own till settles', fromOrganisation({ DebitPartyName: `${shortcode} - TILL` })],
    ['a till settles', fromOrganisation({ DebitPartyName: '7000111 - KIOSK', DebitAccountType: 'Merchant Account' })],
    ['a store in our name settles', fromOrganisation({ DebitPartyName: '7000111 - US-BRANCH 2' })],
    ['the organisation is not named', fromOrganisation({})],
    ['it left our short code', (Amount) => [{ Amount, DebitPartyName: us }]],
    ['it went to another', (Amount) => [{ Amount, DebitPartyName: customer, CreditPartyName: '600999 - THEM' }]],
    [
      'a second debit party is another',
      (Amount) => [{ Amount, DebitPartyName: customer }, { DebitPartyName: '7 - X' }],
    ],
    ['it is a reversal', (Amount) => [{ Amount, CreditPartyName: us, ReasonType: 'Pay Bill Reversal' }]],
    ['the status has no amount', () => [{ CreditPartyName: us }]],
  ])('a completed receipt is not credited when %s', async (_, parameters) => {
    const { id, amount } = await confirmWithStatus(parameters);
    await eventually(async () => expect(await rig.openCases(id)).toEqual(['provider_notice']));
    expect([await seen(amount), rig.app.eventsOf(id)]).toEqual([[], []]);
  });

  test.each([us, customer])('a status whose second debit party is %s bears the payment out', async (second) => {
    const { id, amount } = await confirmWithStatus((Amount) => [
      { Amount, DebitPartyName: customer },
      { DebitPartyName: second },
    ]);
    await rig.until(id, 'succeeded');
    expect(await rig.story(id)).toEqual([`succeeded ${amount}.00`]);
  });

  test.each([
    ['the push result first', [0, 1]],
    ['the confirmation first', [1, 0]],
    ['the push result lost', [1]],
  ])('a push that is also confirmed is one payment, with %s', async (_, order) => {
    const transfer = await player.begin(push, STUCK);
    const [payment] = player.payments(transfer);
    player.sim.pay(payment);
    const parcels = player.sim.parcels(payment, 'succeeded');
    for (const index of order) {
      expect((await player.sim.courier.deliver(parcels[index])).status).toBe(200);
      await rig.until(transfer.id, { receipt: payment.receipt });
    }
    expect(await expectCreditedOnce(payment)).toMatchObject({ id: transfer.id });
  });

  test('a push whose two reports race is one payment', async () => {
    const transfer = await player.begin(push, { copies: 3 });
    expect(await expectCreditedOnce(player.payments(transfer)[0])).toMatchObject({ id: transfer.id });
  });
});

describe('the Pull API', () => {
  const { rig, player, protocol, provider, push, payBill, expectCreditedOnce } = usePayBill({
    settings: { pull_number: '0722000111' },
    c2b: 'v1',
  });

  test('an app that has only version 1 of C2B is registered with it', async () => {
    expect(sentTo(player.sim, /registerurl/).map(({ url }) => url.split('/')[3])).toEqual(['v2', 'v1']);
    await expectCreditedOnce(await payBill());
  });

  test("finds a bank's payment, and passes over the merchant's own money", async () => {
    await expectCreditedOnce(await payBill({ loseCallbacks: true }, BANK));
    const row = {
      amount: '90',
      transactiontype: BETWEEN_ORGANISATIONS,
      organizationname: 'Duka Ltd',
      billreference: 'A1',
    };
    const rows = [
      { ...row, transactionId: 'TOWN1', msisdn: protocol.settings.shortcode },
      { ...row, transactionId: 'TSTORE1', msisdn: '7000111', sender: 'DUKA - BRANCH 2' },
      { ...row, transactionId: 'TBARE1', msisdn: '7000111', billreference: '' },
      { ...row, transactionId: 'TBANK1', msisdn: BANK, sender: 'A BANK' },
    ];
    const payBillAlone = operationOf('mpesa', 'collection', { pull_number: '0722000111' });
    const page = await payBillAlone
      .open([[200, { ResponseCode: '1000', Response: [rows] }]])
      .sweep(new Date(0), new Date());
    expect(page.observations.map(({ receipt }) => receipt)).toEqual(['TBANK1']);
  });

  test('finds a payment whose confirmation was lost', async () => {
    expect(await expectCreditedOnce(await payBill({ loseCallbacks: true }))).toMatchObject({ reference: 'Plot 14' });
  });

  test('settles a push that lost both its reply and its callback', async () => {
    const transfer = await player.begin(push, { reply: 'lost', loseCallbacks: true });
    expect(await expectCreditedOnce(player.payments(transfer)[0])).toMatchObject({ id: transfer.id });
  });

  test('does not credit again what the callbacks have reported', async () => {
    const transfer = await player.paid(push);
    const pulls = sentTo(player.sim, /pulltransactions.*query/).length;
    await eventually(() => expect(sentTo(player.sim, /pulltransactions.*query/).length).toBeGreaterThan(pulls + 4));
    await expectCreditedOnce(player.payments(transfer)[0]);
  });

  test('takes the error for an empty period as no rows, and no other', async () => {
    const sweep = () => provider().sweep(new Date(0), new Date());
    protocol.can(/pulltransactions/, 500, { errorMessage: 'The short code does not have any available transactions' });
    expect(await sweep()).toEqual({ observations: [] });
    const { StartDate, EndDate } = sentTo(player.sim, /pulltransactions/).findLast(
      ({ json }) => json.StartDate.slice(0, 10) < json.EndDate?.slice(0, 10),
    ).json;
    expect(Date.parse(`${EndDate}Z`) - Date.parse(`${StartDate}Z`)).toBeLessThanOrEqual(48 * 3_600_000);
    protocol.can(/pulltransactions/, 500, { errorMessage: 'Out of order' });
    await expect(sweep()).rejects.toThrow(/Out of order/);
  });

  test('reads every page', async () => {
    player.sim.script = () => ({ loseCallbacks: true });
    for (let count = 0; count < 130; count++) {
      const payment = { kind: 'collection', id: `bulk${count}`, key: '', amount: 5000n, currency: 'KES' };
      player.sim.accept(undefined, { ...payment, phone: PHONE, instant: true });
    }
    const booked = `select count(*)::int as count from transfers where amount = 500 and status = 'succeeded'`;
    await eventually(async () => expect(await rig.sql(booked)).toEqual([{ count: 130 }]));
  });
});

describe('what only a person can settle', () => {
  const { rig, player, push } = usePayBill({ gateway: { reconcile: { review_after: '1s' } } });

  async function expectCase(transfer, kind) {
    await eventually(async () => expect(await rig.openCases(transfer.id)).toContain(kind));
    expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending', needs_review: true });
    await player.expectNothingCredited(transfer);
    expect(player.payments(transfer)).toHaveLength(1);
  }

  test('a push that lost its reply and every callback', async () =>
    expectCase(await player.begin(push, { reply: 'lost', loseCallbacks: true }), 'no_answer'));

  test("a query that denies a callback's receipt", async () => {
    const transfer = await player.begin(push, STUCK);
    const [payment] = player.payments(transfer);
    const body = paidPushBody(payment.id, { Amount: transfer.amount, MpesaReceiptNumber: 'SDENIED123' });
    await rig.http('POST', payment.callbackUrl, { body });
    player.sim.move(payment, 'failed');
    await expectCase(transfer, 'disagreement');
  });
});

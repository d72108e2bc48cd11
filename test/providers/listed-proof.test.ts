/** A request with no guard against repeats has lost its answer. A list settles it only by an entry that has our key. */
import { randomUUID } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { mpesaProtocol } from '../../providers/mpesa/simulator.js';
import { simulators } from '../../providers/simulators.js';
import { applyRuling } from '../../src/cases/rulings.js';
import { queryNow } from '../../src/reconcile/query.js';
import { moved } from '../../src/simulator/bank.js';
import { Player } from '../conformance/player.js';
import { mills, useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { paidPushBody } from './mpesa-results.js';

const UNHEARD = { reply: 'lost', loseCallbacks: true };

const rig = useRig({
  accounts: {
    mpesa: { protocol: mpesaProtocol({ pull: true }), incoming_app: 'remit' },
    'push-only': {
      adapter: 'mpesa',
      settings: { pull_number: '0722000111', initiator_name: undefined, security_credential: undefined },
    },
    paystack: {},
    flutterwave: {},
  },
  gateway: { reconcile: { review_after: '2s' } },
});

const expectCases = (id, kinds) => eventually(async () => expect(await rig.openCases(id)).toEqual(kinds));

/** A case may have opened while it waited for the list, and must have closed. */
async function expectPaidOnce(player, { id, amount }) {
  const settled = await rig.until(id, { status: 'succeeded', amount_settled: amount, needs_review: false });
  expect((await rig.story(id)).filter((told) => told !== 'needs_review')).toEqual([`succeeded ${amount}`]);
  expect(player.movedFor(settled)).toBe(mills(amount));
  return settled;
}

const loseNext = (sim, path) => sim.failNext('lost', 1, (ctx) => ctx.method === 'POST' && path.test(ctx.path));

describe('an STK push', () => {
  const player = new Player(rig, 'mpesa');
  const [push] = mpesaProtocol().flows;

  /** The push's payer pays the bill from the phone's menu, and only the Pull API tells of it. */
  function payBill(amount, account) {
    player.behave('collection', amount, { loseCallbacks: true });
    const payment = { id: randomUUID(), key: '', amount: mills(amount), currency: 'KES', data: { account } };
    const phone = push.request.phone.slice(1);
    return player.sim.accept(undefined, { kind: 'collection', ...payment, phone, instant: true });
  }

  const recordOf = ({ receipt }) =>
    eventually(async () => {
      const rows = await rig.sql(`select id from transfers where receipt = $1 and origin = 'provider'`, [receipt]);
      expect(rows).toHaveLength(1);
      return rows[0].id;
    });

  async function expectUnbooked(payment) {
    const id = await recordOf(payment);
    await expectCases(id, ['unclaimed_payment']);
    expect(rig.app.eventsOf(id)).toEqual([]);
  }

  test('is settled by the Pull API on an account that has no initiator', async () => {
    const alone = new Player(rig, 'push-only');
    expect(await rig.gateway.account('push-only').open().provider.register()).toBe('The Pull API is on.');
    const transfer = await alone.begin(push, UNHEARD);
    const [payment] = alone.payments(transfer);
    await rig.until(transfer.id, { receipt: payment.receipt });
    await expectPaidOnce(alone, transfer);
  });

  test('takes only the row with its own key, among equal pushes to one payer', async () => {
    const paid = await player.begin(push, { ...UNHEARD, outcome: 'hang' });
    player.behave('collection', paid.amount, { ...UNHEARD, outcome: 'decline' });
    const declined = await rig.start({ ...push.request, provider: 'mpesa', amount: paid.amount });
    const [payment] = player.payments(paid);
    await expectCases(paid.id, ['no_answer']);
    player.sim.pay(payment);
    expect(await expectPaidOnce(player, paid)).toMatchObject({ receipt: payment.receipt });
    await expectCases(declined.id, ['no_answer']);
    expect(await rig.transfer(declined.id)).toMatchObject({ status: 'pending', receipt: null, failure: null });
    expect(player.payments(paid).map(({ state }) => state)).toEqual(['succeeded', 'failed']);
  });

  test('that never arrived does not take a payment of its amount, payer and time, and is not sent again', async () => {
    loseNext(player.sim, /stkpush/);
    const transfer = await player.begin(push);
    const lookAlike = payBill(transfer.amount, 'RENT');
    await expectUnbooked(lookAlike);
    await expectCases(transfer.id, ['no_answer']);
    expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending', receipt: null, failure: null });
    expect(player.payments(transfer)).toEqual([lookAlike]);
  });

  test('does not take a row that has its key and another amount', async () => {
    const transfer = await player.begin(push, { ...UNHEARD, outcome: 'hang' });
    const other = await recordOf(payBill('77', player.payments(transfer)[0].key));
    await rig.until(other, { status: 'succeeded', amount_settled: '77.00' });
    expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending', receipt: null });
  });

  test('that has a forged receipt is not credited again when the true one is listed', async () => {
    const transfer = await player.begin(push, { outcome: 'hang', loseCallbacks: true });
    const [payment] = player.payments(transfer);
    const body = paidPushBody(payment.id, { Amount: transfer.amount, MpesaReceiptNumber: 'SFORGED777' });
    await rig.http('POST', payment.callbackUrl, { body });
    player.sim.interfere = (ctx) => (ctx.path.startsWith('/pulltransactions') ? 'error' : undefined);
    player.sim.pay(payment);
    await rig.until(transfer.id, { status: 'succeeded', receipt: 'SFORGED777' });
    player.sim.interfere = () => undefined;
    await expectUnbooked(payment);
    await expectPaidOnce(player, transfer);
  });

  test('that has a forged amount is not credited as a new payment when the true one is listed', async () => {
    const transfer = await player.begin(push, { outcome: 'hang', loseCallbacks: true });
    const [payment] = player.payments(transfer);
    const body = paidPushBody(payment.id, { Amount: '5', MpesaReceiptNumber: 'SFORGED888' });
    await rig.http('POST', payment.callbackUrl, { body });
    player.sim.interfere = (ctx) => (ctx.path.startsWith('/pulltransactions') ? 'error' : undefined);
    player.sim.pay(payment);
    await expectCases(transfer.id, ['amount_mismatch']);
    player.sim.interfere = () => undefined;
    await expectUnbooked(payment);
    await player.expectNothingCredited(transfer);
  });
});

test('a Flutterwave charge whose link was in the lost reply is found by its reference once it is paid', async () => {
  const player = new Player(rig, 'flutterwave');
  const byLink = simulators.flutterwave().flows.find(({ listedOncePaid }) => listedOncePaid);
  const transfer = await player.begin(byLink, UNHEARD);
  await rig.queried(transfer.id);
  player.sim.resolve(player.payments(transfer)[0]);
  await expectPaidOnce(player, transfer);
});

describe.each(['paystack', 'flutterwave'])('a refund at %s', (account) => {
  const player = new Player(rig, account);
  const [page] = simulators[account]().flows;
  const refundsOf = async ({ id }) => (await rig.get(`/v1/transfers?parent_id=${id}`)).body.data;

  const rule = (id, ruling) =>
    rig.gateway.writer.submit({
      ids: [id],
      decide: (draft) => applyRuling(draft, draft.edit(id), randomUUID(), ruling, rig.gateway.account(account).facts),
    });

  /** Our refund never arrives, and the provider lists an equal one that does not have our key. */
  async function withLookAlike() {
    const collection = await player.paid(page);
    const [payment] = player.payments(collection);
    loseNext(player.sim, /refund$/);
    const ours = await rig.refund(collection.id, { amount: '300' });
    const listed = player.sim.refundOutside(payment, 300_000n);
    await rig.queried(ours.id, 2);
    await expectCases(ours.id, ['no_answer']);
    expect(await refundsOf(collection)).toMatchObject([{ id: ours.id, status: 'pending', provider_reference: null }]);
    expect(payment.refunds).toEqual([listed]);
    return { collection, payment, ours, listed };
  }

  test('is settled by the entry that has its key', async () => {
    const refund = await player.playRefund(page, UNHEARD);
    const settled = await expectPaidOnce(player, refund);
    expect(player.payments(refund).map(({ id }) => id)).toEqual([settled.provider_reference]);
  });

  test('does not take an equal dashboard refund, which is booked once operators have failed ours', async () => {
    const { collection, ours, listed } = await withLookAlike();
    await rule(ours.id, { action: 'failed', confirmed: true });
    await queryNow(rig.gateway, collection.id, 'An operator');
    await rig.until(collection.id, { amount_refunded: '300.00' });
    const paid = (await refundsOf(collection)).filter(({ status }) => status === 'succeeded');
    expect(paid).toMatchObject([{ provider_reference: listed.id }]);
    expect([(await rig.transfer(ours.id)).status, moved(listed)]).toEqual(['failed', 300_000n]);
  });

  test('that operators found paid takes one equal entry, and no second', async () => {
    const { collection, payment, ours, listed } = await withLookAlike();
    await rule(ours.id, { action: 'paid', amount: 30_000n, receipt: undefined });
    await queryNow(rig.gateway, collection.id, 'An operator');
    await rig.until(ours.id, { status: 'succeeded', provider_reference: listed.id });
    expect(await refundsOf(collection)).toHaveLength(1);
    expect(await rig.story(ours.id)).toEqual(['needs_review', 'succeeded 300.00']);
    player.sim.refundOutside(payment, 300_000n);
    await rig.until(collection.id, { amount_refunded: '600.00' });
    expect([(await refundsOf(collection)).length, payment.refunds.length]).toEqual([2, 2]);
  });
});

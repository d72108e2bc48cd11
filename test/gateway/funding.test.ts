/** A remittance as two calls: a collection, and a payout that it funds. */
import { randomUUID } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { INSTANCES, pageOf, useConsole } from '../console/visitor.js';
import { API_KEY } from '../support/rig.js';
import { behaveNext, cardPayment, MTN, mtnPayout, times } from '../support/samples.js';
import { eventually, latch } from '../support/waiting.js';

const desk = useConsole({
  accounts: { ...MTN, stripe: {}, page: { adapter: 'orange-webpay' } },
  instances: INSTANCES,
  gateway: { reconcile: { refund_after: '300ms' } },
});
const { rig } = desk;
const AUTO = { refund_on_failure: true };

/** A card payment, with the provider's record of it. */
async function collect(behaviour) {
  behaveNext(rig.sims.stripe, behaviour);
  const collection = await rig.start(cardPayment);
  return { ...collection, payment: rig.sims.stripe.payments.at(-1) };
}

async function paidCollection() {
  const collection = await collect();
  await rig.until(collection.id, 'succeeded');
  return collection;
}

const payOut = ({ id }, behaviour, fields) => desk.begin('mtn', 'payout', behaviour, { funded_by: id, ...fields });
const refundOf = ({ id }, body = {}, options) => rig.post(`/v1/transfers/${id}/refunds`, body, options);
const tryPayout = (fields, options) =>
  rig.post('/v1/transfers', { ...mtnPayout, reference: randomUUID(), ...fields }, options);

async function decide(transfer, action, typed) {
  await desk.ama.complete(pageOf(transfer), `/propose/${action}`, { reason: 'Checked in the portal', ...typed });
  await desk.kofi.complete(pageOf(transfer), '/approve');
}

describe('a funded payout', () => {
  test('waits in no queue until its collection has succeeded', async () => {
    const collection = await collect({ outcome: 'hang' });
    const payout = await payOut(collection);
    expect(payout).toMatchObject({ status: 'initiated', waiting_reason: 'awaiting_funds', funded_by: collection.id });
    await rig.queried(collection.id, 2);
    expect(await rig.sql('select purpose from work where transfer_id = $1', [payout.id])).toEqual([
      { purpose: 'timer' },
    ]);
    expect(desk.paymentsOf(payout)).toEqual([]);
    rig.sims.stripe.pay(collection.payment);
    await desk.playerAt('mtn').expectPaidOnce(payout);
  });

  test.each(['before', 'after'])('is cancelled when its card is declined %s it starts', async (when) => {
    const collection = await collect({ outcome: when === 'before' ? 'decline' : 'hang' });
    if (when === 'before') await rig.until(collection.id, 'failed');
    const payout = await payOut(collection, {}, AUTO);
    if (when === 'after') rig.sims.stripe.decline(collection.payment);
    await rig.until(payout.id, { status: 'cancelled', failure: { certainty: 'not_sent' }, needs_review: false });
    expect(desk.paymentsOf(payout)).toEqual([]);
  });

  test.each([
    ['a chargeback', (sim, payment) => sim.takeBack(payment)],
    ["a refund in the provider's dashboard", (sim, payment) => sim.refundOutside(payment, 80_000n)],
  ])('is cancelled by %s that comes first, and one that comes later tells a person', async (_, takeBack) => {
    const [early, late] = [await paidCollection(), await paidCollection()];
    await rig.until((await payOut(late)).id, 'succeeded');
    await rig.gateway.gate.holds.pause('mtn');
    const waiting = await payOut(early);
    for (const { payment } of [early, late]) takeBack(rig.sims.stripe, payment);
    await rig.until(waiting.id, { status: 'cancelled', failure: { certainty: 'not_sent' } });
    await rig.gateway.gate.holds.resume('mtn');
    await eventually(async () => expect(await rig.openCases(late.id)).toEqual(['unfunded_payout']));
    expect(desk.paymentsOf(waiting)).toEqual([]);
  });

  test('is withheld when operators accept its collection for less', async () => {
    const collection = await collect({ outcome: 'hang' });
    const payout = await payOut(collection);
    await decide(collection, 'paid', { amount: '8.00' });
    await rig.until(payout.id, { status: 'initiated', waiting_reason: 'held_for_review' });
    expect(desk.paymentsOf(payout)).toEqual([]);
  });

  test('is refused, with nothing stored, where its funding makes no sense', async () => {
    rig.gatewayFile.apps.push({ id: 'other', api_keys: [`other-${API_KEY}`], providers: ['stripe'] });
    await rig.reload();
    const others = await rig.start(cardPayment, { apiKey: `other-${API_KEY}` });
    const noRefunds = await desk.begin('page', 'collection');
    const payout = await rig.start(mtnPayout);
    const count = async () => (await rig.sql('select from transfers')).length;
    const before = await count();
    for (const [fields, field] of [
      [{ funded_by: others.id }, 'funded_by'],
      [{ funded_by: payout.id }, 'funded_by'],
      [{ funded_by: 'order-7' }, 'funded_by'],
      [{ funded_by: noRefunds.id, type: 'collection' }, 'funded_by'],
      [{ funded_by: noRefunds.id, ...AUTO }, 'refund_on_failure'],
      [AUTO, 'refund_on_failure'],
    ]) {
      expect(await tryPayout(fields)).toMatchObject({ status: 422, body: { errors: [{ field }] } });
    }
    expect(await count()).toBe(before);
  });
});

describe("a collection's money", () => {
  test('is committed while its payout is open, paid or failed as unconfirmed', async () => {
    const collection = await paidCollection();
    const payout = await payOut(collection, { outcome: 'hang', loseCallbacks: true });
    const isCommitted = async () => {
      for (const answer of [await refundOf(collection), await tryPayout({ funded_by: collection.id })])
        expect(answer).toMatchObject({ status: 409, body: { code: 'funds_committed', transfer_id: payout.id } });
    };
    await isCommitted();
    await decide(payout, 'failed');
    await isCommitted();
    rig.sims.mtn.pay(desk.paymentsOf(payout)[0]);
    await rig.until(payout.id, 'succeeded');
    await isCommitted();
    await rig.until((await rig.refund(collection.id, { amount: '5', despite_payout: true })).id, 'succeeded');
    expect([await rig.openCases(collection.id), collection.payment.refunds.length]).toEqual([[], 1]);
  });

  test('goes to one of the payouts and refunds that race for it', async () => {
    for (let round = 0; round < 8; round++) {
      const collection = await paidCollection();
      const paidOut = rig.sims.mtn.payments.length;
      const answers = await times(6, (n) => {
        const options = { instance: (n >> 1) % INSTANCES };
        return (n + round) % 2 ? refundOf(collection, {}, options) : tryPayout({ funded_by: collection.id }, options);
      });
      const winners = answers.filter(({ status }) => status === 201);
      expect(winners).toHaveLength(1);
      await rig.until(winners[0].body.id, 'succeeded');
      expect(rig.sims.mtn.payments.length - paidOut + collection.payment.refunds.length).toBe(1);
    }
  });

  test('is not refunded from the queue once its failed payout has been paid after all', async () => {
    const collection = await paidCollection();
    const payout = await rig.until((await payOut(collection, { outcome: 'decline' })).id, 'failed');
    await rig.gateway.gate.holds.pause('stripe');
    const refund = await rig.refund(collection.id);
    rig.sims.mtn.pay(desk.paymentsOf(payout)[0]);
    await rig.until(refund.id, { waiting_reason: 'held_for_review' });
    await rig.gateway.gate.holds.resume('stripe');
    expect(await rig.sql(`select from work where transfer_id = $1 and kind = 'send'`, [refund.id])).toEqual([]);
    expect(collection.payment.refunds).toEqual([]);
  });
});

describe('refund_on_failure', () => {
  async function expectRefunded(collection) {
    await rig.until(collection.id, { status: 'refunded', amount_refunded: '80.00' });
    expect(collection.payment.refunds).toMatchObject([{ state: 'succeeded', amount: 80_000n }]);
  }

  test('refunds once a query after the grace period agrees, and tells a person if the payout is then paid', async () => {
    const collection = await paidCollection();
    const payout = await payOut(collection, { outcome: 'decline' }, AUTO);
    await expectRefunded(collection);
    const timeline = await rig.timeline(payout.id);
    const at = (pattern) => Date.parse(timeline.find(({ summary }) => pattern.test(summary)).at);
    const queries = timeline.filter(
      ({ kind, at: time }) => kind === 'query' && Date.parse(time) <= at(/being refunded/),
    );
    expect(Date.parse(queries.at(-1).at) - at(/→ failed/)).toBeGreaterThanOrEqual(300);
    expect(await rig.openCases(payout.id)).toEqual([]);

    rig.sims.mtn.pay(desk.paymentsOf(payout)[0]);
    await eventually(async () => expect(await rig.openCases(collection.id)).toEqual(['unfunded_payout']));
  });

  /** Fails the payout. Later queries about it get no reply until `answer` is opened. */
  async function declineAndStallQueries(payout) {
    const { mtn } = rig.sims;
    const [payment] = desk.paymentsOf(payout);
    const answer = latch();
    mtn.interfere = async (ctx) => {
      if (ctx.path.includes(payment.key) && (await rig.transfer(payout.id)).status === 'failed') await answer.opened;
    };
    mtn.decline(payment);
    await rig.until(payout.id, 'failed');
    return { answer, payment };
  }

  test('does not refund when that query finds the payout paid', async () => {
    const { mtn } = rig.sims;
    const collection = await paidCollection();
    const payout = await payOut(collection, { outcome: 'hang', loseCallbacks: true }, AUTO);
    const { answer, payment } = await declineAndStallQueries(payout);
    // These queries take longer than the grace period.
    await rig.queried((await collect({ outcome: 'hang' })).id, 3);
    mtn.pay(payment);
    answer.open();
    await rig.until(payout.id, 'succeeded');
    mtn.interfere = () => undefined;
    expect((await rig.get(`/v1/transfers?parent_id=${collection.id}`)).body.data).toEqual([]);
  });

  test('leaves an unconfirmed failure to operators, and refunds once they confirm it', async () => {
    const collection = await paidCollection();
    const payout = await payOut(collection, { outcome: 'hang', loseCallbacks: true }, AUTO);
    await decide(payout, 'failed');
    expect([await rig.openCases(payout.id), collection.payment.refunds]).toEqual([['refund_owed'], []]);
    await decide(payout, 'failed', { confirmed: 'yes' });
    await rig.until(payout.id, { failure: { certainty: 'confirmed' }, needs_review: false });
    rig.sims.mtn.decline(desk.paymentsOf(payout)[0]);
    await expectRefunded(collection);
    expect(await rig.story(payout.id)).toEqual(['failed', 'needs_review', 'updated']);
  });

  test('refunds a card that is paid after its payout was cancelled for want of it', async () => {
    const collection = await collect({ outcome: 'decline' });
    await rig.until((await payOut(collection, {}, AUTO)).id, 'cancelled');
    rig.sims.stripe.pay(collection.payment);
    await expectRefunded(collection);
  });

  test('refunds a payout that a wrong name stops, as the dry run foretold', async () => {
    const collection = await collect({ outcome: 'hang' });
    const funding = { funded_by: collection.id, ...AUTO };
    const request = { ...mtnPayout, ...funding, reference: randomUUID(), name: 'Someone Else', verify_name: true };
    const dryRun = () => rig.post('/v1/transfers/check', request);
    expect((await dryRun()).body).toMatchObject({ name_match: 'no_match', waiting_reason: 'awaiting_funds' });

    const paidOut = rig.sims.mtn.payments.length;
    const payout = await rig.start(request);
    expect(payout).toMatchObject({ status: 'initiated', waiting_reason: 'awaiting_funds', name_match: null });
    rig.sims.stripe.pay(collection.payment);
    const failure = { code: 'name_mismatch', certainty: 'not_sent' };
    await rig.until(payout.id, { status: 'failed', name_match: 'no_match', failure });
    await expectRefunded(collection);
    expect(rig.sims.mtn.payments).toHaveLength(paidOut);
    expect(await dryRun()).toMatchObject({ status: 409, body: { code: 'funds_committed' } });
  });

  test('leaves it to a person where the app pays again under the reference, and names no collection', async () => {
    const collection = await paidCollection();
    const { mtn } = rig.sims;
    const first = await payOut(collection, { outcome: 'hang' }, AUTO);
    // The refund needs a query after the grace period, and that gets no answer until the app has paid again.
    const { answer } = await declineAndStallQueries(first);
    const second = await rig.start({ ...mtnPayout, reference: first.reference });
    answer.open();
    mtn.interfere = () => undefined;
    await rig.until(second.id, 'succeeded');
    await eventually(async () => expect(await rig.openCases(first.id)).toEqual(['refund_owed']));
    expect(collection.payment.refunds).toEqual([]);
  });

  test('gives way to another payout that the app funds within the grace period', async () => {
    rig.gatewayFile.reconcile.refund_after = '1h';
    await rig.reload();
    const collection = await paidCollection();
    const first = await rig.until((await payOut(collection, { outcome: 'decline' }, AUTO)).id, 'failed');
    await desk.playerAt('mtn').expectPaidOnce(await payOut(collection, {}, AUTO));
    const { funding } = await rig.stored(first.id);
    expect([funding.wakeAt, collection.payment.refunds]).toEqual([undefined, []]);
  });
});

test('the stored invariants hold', async () => {
  expect(await rig.brokenRules()).toEqual([]);
});

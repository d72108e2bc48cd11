/** Ways in which one remittance could be paid twice, or be reported as paid when it was not. */
import { describe, expect, test } from '@jest/globals';
import { pageOf, useConsole } from '../console/visitor.js';
import { runSql } from '../support/postgres.js';
import { describeRaces, useRig, withRig } from '../support/rig.js';
import {
  behaveNext,
  cardPayment,
  isCreate,
  LATER,
  mpesaPayout,
  mpesaPush,
  MTN,
  mtnPayout,
  STUCK,
  times,
} from '../support/samples.js';
import { eventually } from '../support/waiting.js';

describeRaces('after the database is wiped', () => {
  const rig = useRig({ accounts: { ...MTN, mpesa: {} } });
  const PAYOUTS = [
    [mtnPayout, '+237670000002'],
    [mpesaPayout, '+254700000002'],
  ];

  /** A gateway that is set up again at the same public address derives the same keys. */
  async function wipe({ sameKeys }) {
    const [{ key_namespace }] = await rig.sql('select * from installation');
    await rig.stopInstance();
    await runSql(rig.database.url, 'drop schema public cascade; create schema public');
    await rig.startInstance();
    if (!sameKeys) return;
    await rig.sql('update installation set key_namespace = $1', [key_namespace]);
    await rig.restart();
  }

  async function payAgainAfterWipe(key, options, before = () => undefined) {
    const start = (request, n) => rig.start({ ...request, reference: `${key} ${n}` }, { key: `${key} ${n}` });
    for (const [n, [request]] of PAYOUTS.entries()) await rig.until((await start(request, n)).id, 'succeeded');
    await Promise.all(Object.values(rig.sims).map((sim) => sim.courier.idle()));
    await wipe(options);
    before();
    return Promise.all(PAYOUTS.map(([request, phone], n) => start({ ...request, phone }, n)));
  }

  const paymentsTo = ({ provider, phone }) => rig.sims[provider].payments.filter((one) => phone.endsWith(one.phone));

  test('a duplicate on the first send needs a person, and no query adopts the old payment', async () => {
    for (const transfer of await payAgainAfterWipe('duplicate', { sameKeys: true })) {
      await rig.until(transfer.id, { status: 'pending', needs_review: true });
      expect(await rig.openCases(transfer.id)).toEqual(['foreign_payment']);
      expect(await rig.sql('select from work where transfer_id = $1', [transfer.id])).toEqual([]);
      expect(paymentsTo(transfer)).toEqual([]);
    }
  });

  test('so does an answer that names another payee, when the first send was lost', async () => {
    const loseEverySend = () => {
      for (const sim of Object.values(rig.sims))
        sim.interfere = (ctx) => (isCreate(ctx) && !/status/.test(ctx.path) ? 'error' : undefined);
    };
    for (const transfer of await payAgainAfterWipe('lost', { sameKeys: true }, loseEverySend)) {
      await rig.until(transfer.id, { status: 'pending', needs_review: true });
      expect(await rig.openCases(transfer.id)).toEqual(['foreign_payment']);
      expect(paymentsTo(transfer)).toEqual([]);
    }
    for (const sim of Object.values(rig.sims)) sim.interfere = () => undefined;
  });

  test('another installation has keys of its own, so its payee is paid', async () => {
    for (const transfer of await payAgainAfterWipe('fresh', { sameKeys: false })) {
      await rig.until(transfer.id, { status: 'succeeded', needs_review: false });
      expect(paymentsTo(transfer)).toMatchObject([{ state: 'succeeded' }]);
    }
  });
});

describe('a replacement', () => {
  const desk = useConsole({ accounts: { ...MTN, stripe: {}, mpesa: {} } });
  const { rig } = desk;

  async function decide(transfer, action, typed) {
    await desk.ama.complete(pageOf(transfer), `/propose/${action}`, { reason: 'Checked in the portal', ...typed });
    await desk.kofi.complete(pageOf(transfer), '/approve');
  }

  test('for a payout that failed as unconfirmed is withheld until operators release it', async () => {
    const first = await desk.begin('mtn', 'payout', STUCK, { reference: 'unconfirmed' });
    await decide(first, 'failed');
    await rig.until(first.id, { status: 'failed', failure: { certainty: 'unconfirmed' } });
    const second = await desk.begin('mtn', 'payout', {}, { reference: 'unconfirmed' });
    expect(second).toMatchObject({ status: 'initiated', waiting_reason: 'held_for_review', needs_review: true });
    expect(desk.paymentsOf(second)).toEqual([]);
    await decide(second, 'release');
    await rig.until(second.id, { status: 'succeeded', needs_review: false });
    expect(desk.paymentsOf(second)).toHaveLength(1);
  });

  test('that timed out is not sent again once the first payout has been paid', async () => {
    const { mtn } = rig.sims;
    const first = await desk.begin('mtn', 'payout', { outcome: 'decline' }, { reference: 'late' });
    await rig.until(first.id, { status: 'failed', failure: { certainty: 'confirmed' } });
    mtn.interfere = (ctx) => (isCreate(ctx) ? 'error' : undefined);
    const second = await desk.begin('mtn', 'payout', {}, { reference: 'late' });
    expect(second.status).toBe('pending');
    mtn.pay(desk.paymentsOf(first)[0]);
    await rig.until(first.id, 'succeeded');
    await rig.until(second.id, { needs_review: true });
    mtn.interfere = () => undefined;
    await rig.queried(second.id, 3);
    expect([await rig.openCases(second.id), desk.paymentsOf(second)]).toEqual([['held'], []]);
  });

  test.each(['80.00', '30.00'])(
    'for a refund of %s that operators failed is withheld when that proves paid',
    async (amount) => {
      const { stripe } = rig.sims;
      const { id } = await rig.until((await rig.start(cardPayment)).id, 'succeeded');
      const payment = stripe.payments.at(-1);
      behaveNext(stripe, { outcome: 'hang' });
      const first = await rig.refund(id, { amount });
      await decide(first, 'failed');
      await rig.gateway.gate.holds.pause('stripe');
      const second = await rig.refund(id, { amount });
      stripe.pay(payment.refunds[0]);
      await rig.until(first.id, { status: 'succeeded', amount_settled: amount });
      await rig.gateway.gate.holds.resume('stripe');
      await rig.until(second.id, { waiting_reason: 'held_for_review' });
      expect([await rig.openCases(first.id), await rig.story(first.id)]).toEqual([
        ['late_success'],
        ['failed', `succeeded ${amount}`, 'needs_review'],
      ]);
      expect(payment.refunds).toHaveLength(1);
    },
  );

  test('an STK receipt for a tenth is not booked in full when the query says only "paid"', async () => {
    const { id } = await rig.start({ ...mpesaPush, amount: '15000', phone: '+254700009910' });
    await rig.until(id, { status: 'pending', needs_review: true, amount_settled: '0.00' });
    expect(await rig.openCases(id)).toEqual(['amount_mismatch']);
    await decide({ id }, 'paid', { amount: '1500' });
    // Only one query follows the decision, and it may be over before the console has answered.
    await eventually(async () => {
      const kinds = (await rig.timeline(id)).map(({ kind }) => kind);
      expect(kinds.slice(kinds.lastIndexOf('status'))).toContain('query');
    });
    expect(await rig.story(id)).toEqual(['needs_review', 'succeeded 1500.00']);
    expect([await rig.openCases(id), rig.sims.mpesa.payments.at(-1).amount]).toEqual([[], 1_500_000n]);
  });
});

const MANY_PUSHES = {
  accounts: { mpesa: { incoming_app: 'remit' } },
  app: { webhook: undefined },
  // At a rig's usual pace, each paid push would be polled several more times.
  gateway: { reconcile: { first_after: '2s', max_interval: '3s' } },
};

test(
  'a pay bill confirmation is credited once, though 510 pushes for its amount have no receipt',
  () =>
    withRig(MANY_PUSHES, async (rig) => {
      const { mpesa } = rig.sims;
      rig.gateway.log.level = 'error';
      await rig.gateway.account('mpesa').open().provider.register();
      mpesa.script = () => ({ loseCallbacks: true });
      const push = (n) => rig.start({ ...mpesaPush, phone: `+2547110${10_000 + n}` }, LATER);
      // The oldest and the newest, so that neither end of a list that is cut short would have both.
      const oldest = await rig.until((await push(777)).id, 'succeeded');
      await times(10, async (lane) => {
        for (let n = lane + 1; n < 509; n += 10) await push(n);
      });
      await eventually(async () => expect(await rig.count('succeeded')).toBe(509), 90_000);
      const newest = await rig.until((await push(888)).id, 'succeeded');

      rig.gatewayFile.reconcile.review_after = '1s';
      await rig.reload();
      for (const { phone } of [oldest, newest]) {
        const payment = mpesa.payments.find((one) => phone.endsWith(one.phone));
        const confirmation = JSON.parse(mpesa.parcels(payment, 'succeeded').at(-1).body);
        await rig.http('POST', `${mpesa.callbackUrl}/confirmation`, {
          body: { ...confirmation, BillRefNumber: 'rent' },
        });
      }
      await eventually(async () => expect(await rig.openCases()).toEqual(['unclaimed_payment', 'unclaimed_payment']));
      expect(await rig.count('succeeded')).toBe(510);
    }),
  180_000,
);

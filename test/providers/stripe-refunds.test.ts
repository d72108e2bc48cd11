import { describe, expect, test } from '@jest/globals';
import { moved } from '../../src/simulator/bank.js';
import { eventually } from '../support/waiting.js';
import { SILENT, useStripe } from './stripe-rig.js';

const { rig, sim, collect, send, postsOf, failQueries } = useStripe();
const refundsOf = async (id) => (await rig.get(`/v1/transfers?parent_id=${id}`)).body.data;

describe('refunds and disputes', () => {
  test.each([{}, SILENT])('a refund that succeeds and then fails is undone (%j)', async (behaviour) => {
    const { id, payment } = await collect(behaviour);
    const refund = await rig.refund(id, { amount: '21.00' });
    await rig.until(id, { amount_refunded: '21.00' });
    sim().move(payment.refunds[0], 'failed');
    await rig.until(refund.id, 'reversed');
    expect(await rig.story(refund.id)).toEqual(['succeeded 21.00', 'reversed -21.00']);
    expect([(await rig.transfer(id)).amount_refunded, sim().refundable(payment)]).toEqual(['0.00', 64_000n]);
  });

  test('an event with only the id and status of a refund undoes it', async () => {
    const { id, payment } = await collect(SILENT);
    const refund = await rig.refund(id, { amount: '21.00' });
    failQueries();
    sim().move(payment.refunds[0], 'failed');
    await send('refund.failed', { id: refund.provider_reference, status: 'failed' });
    expect(await rig.story(refund.id)).toEqual(['succeeded 21.00', 'reversed -21.00']);
  });

  test('a refund that is under way cannot be cancelled', async () => {
    const { id } = await collect();
    sim().script = () => ({ outcome: 'hang' });
    const refund = await rig.refund(id, { amount: '21.00' });
    expect([refund.status, (await rig.post(`/v1/transfers/${refund.id}/cancel`, {})).status]).toEqual(['pending', 409]);
  });

  test('a refund that was lost on its way, and that an unseen dashboard refund crowds out, fails by itself', async () => {
    const { id, payment } = await collect(SILENT);
    sim().interfere = ({ path }) => (path === '/v1/refunds' ? 'error' : undefined);
    const refund = await rig.refund(id, { amount: '40.00' });
    expect(refund.status).toBe('pending');
    sim().refundOutside(payment, 30_000n);
    sim().interfere = ({ method }) => (method === 'GET' ? 'error' : undefined);
    await rig.until(refund.id, { status: 'failed', failure: { certainty: 'confirmed' }, needs_review: false });
    sim().interfere = () => undefined;
    await rig.until(id, { amount_refunded: '30.00' });
    expect([await rig.story(refund.id), payment.refunds.map(moved)]).toEqual([['failed'], [30_000n]]);
  });

  test('one that a known dashboard refund crowds out is not sent again, and goes to a person', async () => {
    const { id, payment } = await collect();
    sim().interfere = ({ method, path }) => (method === 'POST' && path === '/v1/refunds' ? 'error' : undefined);
    const refund = await rig.refund(id, { amount: '40.00' });
    sim().refundOutside(payment, 30_000n);
    await rig.until(refund.id, { status: 'pending', needs_review: true });
    expect([await rig.openCases(refund.id), payment.refunds.map(moved)]).toEqual([['held'], [30_000n]]);
  });

  test('a refund whose reply is lost stays reserved, and is made once', async () => {
    const { id, payment } = await collect(SILENT);
    failQueries();
    sim().spoilReply = ({ path }) => (path === '/v1/refunds' ? 'lost' : undefined);
    const request = () => rig.post(`/v1/transfers/${id}/refunds`, { amount: '40.00' }, { key: `refund of ${id}` });
    const { body: refund } = await request();
    expect(await request()).toMatchObject({ status: 200, body: { id: refund.id, status: 'pending' } });
    expect((await rig.post(`/v1/transfers/${id}/refunds`, { amount: '40.00' })).status).toBeGreaterThanOrEqual(400);
    await eventually(() => expect(postsOf(payment.refunds[0]).length).toBeGreaterThan(1));
    sim().spoilReply = () => undefined;
    await rig.until(refund.id, 'succeeded');
    expect(new Set(postsOf(payment.refunds[0]).map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
    expect([await rig.story(refund.id), payment.refunds.map(moved)]).toEqual([['succeeded 40.00'], [40_000n]]);
  });

  describe.each(['listed', 'embedded', 'not listed'])('a running total, with the refunds %s', (list) => {
    test.each([[[900, 2200]], [[2200, 900]]])('in the order %j', async (totals) => {
      const { id, payment } = await collect(SILENT);
      if (list !== 'listed') sim().failNext('error', Infinity, ({ path }) => path.startsWith('/v1/refunds'));
      const made = [9000n, 13_000n].map((amount) => sim().refundOutside(payment, amount));
      const objects = made.map((refund) => JSON.parse(sim().parcels(refund, 'succeeded')[0].body).data.object);
      for (const total of totals) {
        const refunds = list === 'embedded' ? { data: objects.slice(0, total === 900 ? 1 : 2) } : undefined;
        const charge = { payment_intent: payment.id, currency: 'gbp', amount_refunded: total, refunds };
        await rig.queried(id, 1, () => send('charge.refunded', charge));
      }
      await rig.until(id, { amount_refunded: '22.00', amount_settled: '64.00' });

      // Once the list can be read, the same money must not be booked again under the refunds' own ids.
      sim().interfere = () => undefined;
      await eventually(async () => {
        const standing = (await refundsOf(id)).filter(({ status }) => status === 'succeeded');
        expect(standing.map(({ provider_reference }) => provider_reference).toSorted()).toEqual(
          objects.map(({ id }) => id),
        );
      });
      for (const refund of await refundsOf(id)) await rig.events(refund.id);
      expect(await rig.refund(id)).toMatchObject({ amount: '42.00', status: 'succeeded' });
      expect([(await rig.until(id, 'refunded')).amount_refunded, sim().refundable(payment)]).toEqual(['64.00', 0n]);
    });
  });

  test('a part that is lost in a dispute, and won on appeal, comes back', async () => {
    const transfer = await collect();
    sim().openDispute(transfer.payment, 15_000n);
    sim().closeDispute(transfer.payment, 'lost');
    await rig.until(transfer.id, { status: 'succeeded', amount_settled: '49.00', amount_reversed: '15.00' });
    sim().closeDispute(transfer.payment, 'won');
    await rig.until(transfer.id, { amount_settled: '64.00', needs_review: false });
    const money = (await rig.story(transfer.id)).filter((told) => told !== 'needs_review');
    expect([money, moved(transfer.payment)]).toEqual([['succeeded 64.00', 'updated -15.00', 'updated 15.00'], 64_000n]);
  });

  test.each([{ api_version: '2024-06-20' }, {}])('the released part of a hold is no refund (%j)', async (version) => {
    const { id, payment } = await collect(SILENT, { amount: '100.00', capture: 'manual' });
    await rig.until(id, 'authorised');
    sim().capture(payment, 60_000n);
    const release = {
      id: 're_release',
      status: 'succeeded',
      amount: 4000,
      currency: 'gbp',
      payment_intent: payment.id,
    };
    const charge = {
      payment_intent: payment.id,
      currency: 'gbp',
      captured: true,
      amount: 10_000,
      amount_captured: 6000,
    };
    await send('charge.refunded', { ...charge, amount_refunded: 4000, refunds: { data: [release] } }, version);
    if (version.api_version) await send('refund.created', release, version);
    // The app did not ask for this capture, so a person decides whether 60.00 will do.
    await rig.until(id, { needs_review: true, amount_settled: '0.00', amount_refunded: '0.00' });
    expect(await refundsOf(id)).toEqual([]);
  });

  test('an event of another release only brings a query, and one of the same release is believed', async () => {
    const { id, payment } = await collect({ outcome: 'hang', ...SILENT });
    const paid = { id: payment.id, status: 'succeeded', amount_received: 6400, currency: 'gbp' };
    await send('payment_intent.succeeded', paid, { api_version: '2025-03-31.basil' });
    await rig.queried(id);
    expect(await rig.story(id)).toEqual([]);
    failQueries();
    sim().pay(payment);
    await send('payment_intent.succeeded', paid, { api_version: '2026-09-30.endive' });
    expect(await rig.story(id)).toEqual(['succeeded 64.00']);
  });

  test('a prevented dispute goes to a person', async () => {
    const { id, payment } = await collect();
    await send('charge.dispute.closed', { id: 'dp_1', status: 'prevented', payment_intent: payment.id });
    await rig.until(id, { amount_settled: '64.00', needs_review: true });
    expect(await rig.openCases(id)).toEqual(['provider_notice']);
  });
});

import { afterEach, expect, test } from '@jest/globals';
import pg from 'pg';
import { answer } from '../../src/simulator/wire.js';
import { describeRaces, useRig, withRig } from '../support/rig.js';
import {
  behaveNext,
  cardPage,
  cardPayment,
  isCreate,
  LATER,
  MTN,
  movedSince,
  mpesaPayout,
  mtnPayout,
  times,
} from '../support/samples.js';
import { eventually, latch } from '../support/waiting.js';

describeRaces('across two instances', () => {
  const rig = useRig({
    instances: 2,
    accounts: { ...MTN, mpesa: {}, stripe: {}, 'stripe-two': { adapter: 'stripe' } },
  });
  afterEach(() =>
    Object.values(rig.sims).forEach((sim) =>
      Object.assign(sim, { interfere: () => undefined, script: () => undefined }),
    ),
  );

  const startQuietly = async (request, sim) => {
    behaveNext(sim, { outcome: 'hang', loseCallbacks: true });
    return [await rig.start(request), sim.payments.at(-1)];
  };
  const callbacksFor = (sim, payment, state) => sim.parcels({ ...payment, state }, state);

  async function withConnection(run) {
    const client = new pg.Client(rig.database.url);
    await client.connect();
    await run(client).finally(() => client.end());
  }

  test('racing requests under one idempotency key make one transfer, and one payment', async () => {
    const before = rig.sims.mtn.payments.length;
    const replies = await times(20, (n) =>
      rig.post('/v1/transfers', { ...mtnPayout, reference: 'one-key' }, { key: 'one-key', instance: n % 2 }),
    );
    expect(replies.map(({ status }) => status).toSorted()).toEqual([...Array(19).fill(200), 201]);
    expect(new Set(replies.map(({ body }) => body.id)).size).toBe(1);
    await rig.until(replies[0].body.id, 'succeeded');
    expect(await rig.story(replies[0].body.id)).toEqual(['succeeded 5000']);
    expect(movedSince(rig.sims.mtn, before)).toBe(5_000_000n);
  });

  test('racing payouts under one reference pay once', async () => {
    const before = rig.sims.mtn.payments.length;
    const replies = await times(20, (n) =>
      rig.post('/v1/transfers', { ...mtnPayout, reference: 'one-reference' }, { instance: n % 2 }),
    );
    const [winner, ...others] = replies.toSorted((a, b) => a.status - b.status);
    expect(winner.status).toBe(201);
    expect(others.map(({ status, body }) => [status, body.transfer_id])).toEqual(Array(19).fill([409, winner.body.id]));
    await rig.until(winner.body.id, 'succeeded');
    expect(await rig.story(winner.body.id)).toEqual(['succeeded 5000']);
    expect(movedSince(rig.sims.mtn, before)).toBe(5_000_000n);
  });

  test('racing refunds hold the cap', async () => {
    const { id } = await rig.start(cardPayment);
    const payment = rig.sims.stripe.payments.at(-1);
    const replies = await times(16, (n) =>
      rig.post(`/v1/transfers/${id}/refunds`, { amount: '30' }, { instance: n % 2 }),
    );
    expect(replies.map(({ body }) => body.code).filter(Boolean)).toEqual(Array(14).fill('refund_exceeds_balance'));
    await rig.until(id, { amount_refunded: '60.00', amount_settled: '80.00' });
    expect(await rig.story(id)).toEqual(['succeeded 80.00', 'updated', 'updated']);
    expect(payment.refunds.map(({ amount }) => amount)).toEqual([30_000n, 30_000n]);
  });

  test('the first send pays and gets no answer, and the resend is refused: the refusal is not believed', async () => {
    const { mtn } = rig.sims;
    const before = mtn.payments.length;
    const resent = latch();
    let [sends, asks] = [0, 'fail'];
    behaveNext(mtn, { reply: 'lost', loseCallbacks: true });
    mtn.interfere = (ctx) => (ctx.method === 'GET' && asks === 'fail' ? 'error' : undefined);
    mtn.spoilReply = (ctx) => {
      if (!isCreate(ctx) || ++sends === 1) return undefined;
      answer(ctx, 500, { code: 'NOT_ENOUGH_FUNDS', message: 'The first send took the last of it' });
      return resent.open();
    };
    const { id } = await rig.start(mtnPayout);
    await resent.opened;
    await eventually(async () => expect(JSON.stringify(await rig.timeline(id))).toContain('The provider refused'));
    expect(await rig.transfer(id)).toMatchObject({ status: 'pending', failure: null });
    asks = 'answer';
    await rig.until(id, 'succeeded');
    mtn.spoilReply = () => undefined;
    expect(await rig.story(id)).toEqual(['succeeded 5000']);
    expect(movedSince(mtn, before)).toBe(5_000_000n);
  });

  test('a cancel races the send: only the winner acts', async () => {
    const before = rig.sims.mtn.payments.length;
    const outcomes = await times(40, async (n) => {
      const { id } = await rig.start(mtnPayout, { ...LATER, instance: 0 });
      await new Promise((resolve) => setTimeout(resolve, n % 4 === 0 ? 300 : 0));
      return {
        id,
        cancelled: (await rig.post(`/v1/transfers/${id}/cancel`, undefined, { instance: 1 })).status === 200,
      };
    });
    for (const { id, cancelled } of outcomes) {
      await rig.until(id, cancelled ? { status: 'cancelled', failure: { certainty: 'not_sent' } } : 'succeeded');
      expect(await rig.story(id)).toEqual([cancelled ? 'cancelled' : 'succeeded 5000']);
    }
    expect(rig.sims.mtn.payments.length - before).toBe(outcomes.filter(({ cancelled }) => !cancelled).length);
  });

  test('an early cue does not use up the real one, though the two are alike', async () => {
    const { mtn } = rig.sims;
    const [{ id }, payment] = await startQuietly(mtnPayout, mtn);
    const [cue] = callbacksFor(mtn, payment, 'succeeded');
    expect((await mtn.courier.deliver(cue)).status).toBe(200);
    await rig.queried(id, 4);
    expect(await rig.transfer(id)).toMatchObject({ status: 'pending', amount_settled: '0' });
    // No query is planned now, so only the repeated cue can bring one.
    await eventually(async () => {
      await rig.gateway.writer.submit({
        ids: [id],
        decide: (draft) => Object.assign(draft.edit(id).attempts[0].queries, { dueAt: undefined }),
      });
      expect(
        await rig.sql(`select from work where transfer_id = $1 and leased_until is null and purpose = 'timer'`, [id]),
      ).toHaveLength(1);
    });
    mtn.pay(payment);
    expect((await mtn.courier.deliver(cue)).status).toBe(200);
    await rig.until(id, 'succeeded');
    expect(await rig.sql('select repeats from callbacks where transfer_id = $1', [id])).toEqual([{ repeats: 1 }]);
    expect((await rig.story(id)).filter((told) => told !== 'needs_review')).toEqual(['succeeded 5000']);
    expect(payment.state).toBe('succeeded');
  });

  test("a signed callback on one account cannot settle another account's transfer", async () => {
    const { stripe, 'stripe-two': other } = rig.sims;
    const [{ id }, payment] = await startQuietly(cardPage, stripe);
    for (const parcel of callbacksFor(stripe, payment, 'succeeded')) {
      expect((await other.courier.deliver({ ...parcel, url: other.callbackUrl })).status).toBe(200);
    }
    // The callback is stored, matches no transfer of that account, and opens a case for an operator.
    await rig.sql(`update callbacks set received_at = received_at - interval '1 hour' where account_id = 'stripe-two'`);
    await eventually(async () =>
      expect(
        await rig.sql(`select from cases where kind = 'unmatched_callback' and account_id = 'stripe-two'`),
      ).not.toEqual([]),
    );
    expect(await rig.transfer(id)).toMatchObject({ status: 'pending', amount_settled: '0.00' });
    expect(await rig.story(id)).toEqual([]);
    expect(payment.state).toBe('pending');
  });

  test('a callback and the reply each miss the other: a worker matches them', async () => {
    const { stripe } = rig.sims;
    const [{ id }, payment] = await startQuietly(cardPayment, stripe);
    stripe.interfere = () => 'error';
    // The callback's only name for the payment is one that the gateway has not stored yet.
    const refs = await rig.sql('delete from refs where transfer_id = $1 returning *', [id]);
    payment.state = 'succeeded';
    for (const parcel of stripe.parcels(payment, 'succeeded'))
      expect((await stripe.courier.deliver(parcel)).status).toBe(200);
    expect((await rig.transfer(id)).status).toBe('pending');
    await rig.sql('insert into refs select * from json_populate_recordset(null::refs, $1)', [JSON.stringify(refs)]);
    await rig.until(id, 'succeeded');
    expect(await rig.story(id)).toEqual(['succeeded 80.00']);
    await eventually(async () =>
      expect(await rig.sql(`select from callbacks where account_id = 'stripe' and outcome = 'unmatched'`)).toEqual([]),
    );
  });

  test('a late success is booked with a case, and its unsent replacement is held', async () => {
    const { mtn } = rig.sims;
    behaveNext(mtn, { outcome: 'decline' });
    const first = await rig.until((await rig.start({ ...mtnPayout, reference: 'late' })).id, 'failed');
    const [payment, sent] = [mtn.payments.at(-1), mtn.payments.length];
    await rig.gateway.gate.holds.pause('mtn');
    const second = await rig.start({ ...mtnPayout, reference: 'late' }, { instance: 1 });
    mtn.pay(payment);
    await rig.until(first.id, { status: 'succeeded', needs_review: true, failure: null });
    await rig.gateway.gate.holds.resume('mtn');
    await rig.until(second.id, { status: 'initiated', waiting_reason: 'held_for_review', needs_review: true });
    expect(await rig.story(first.id)).toEqual(['failed', 'succeeded 5000', 'needs_review']);
    expect([await rig.openCases(first.id), await rig.openCases(second.id)]).toEqual([['late_success'], ['held']]);
    expect((await rig.post(`/v1/transfers/${second.id}/cancel`)).body).toMatchObject({
      status: 'cancelled',
      needs_review: false,
    });
    expect(mtn.payments).toHaveLength(sent);
  });

  test("a refund's late success is booked past the cap, and the unsent refund that took its place is held", async () => {
    const { mtn } = rig.sims;
    const collection = await rig.until((await rig.start({ ...mtnPayout, type: 'collection' })).id, 'succeeded');
    const payment = mtn.payments.at(-1);
    behaveNext(mtn, { outcome: 'decline' });
    const first = await rig.until((await rig.refund(collection.id)).id, 'failed');
    await rig.gateway.gate.holds.pause('mtn');
    const second = await rig.refund(collection.id, {}, { instance: 1 });
    mtn.pay(payment.refunds[0]);
    await rig.until(first.id, { status: 'succeeded', needs_review: true });
    await rig.gateway.gate.holds.resume('mtn');
    await rig.until(second.id, { status: 'initiated', waiting_reason: 'held_for_review' });
    expect(await rig.story(collection.id)).toEqual(['succeeded 5000', 'refunded']);
    expect(payment.refunds).toHaveLength(1);
  });

  test("the feed's reader does not pass an event that commits late", async () => {
    const read = async (after) => (await rig.get(`/v1/events?limit=500&after=${after}`, { instance: 1 })).body;
    const { id } = await rig.start(mtnPayout, LATER);
    await rig.until(id, 'succeeded');
    const [inside, mayCommit] = [latch(), latch()];
    const slow = rig.gateway.writer.submitWith(
      { ids: [id], decide: (draft) => draft.openCase(draft.edit(id), 'provider_notice', 'Slow') },
      async () => {
        inside.open();
        await mayCommit.opened;
      },
    );
    await inside.opened;
    const quick = await rig.start(cardPayment, { instance: 1 });
    const page = await read('');
    mayCommit.open();
    await slow;
    const told = ({ data }) =>
      data.filter((event) => [id, quick.id].includes(event.data.id)).map((event) => [event.data.id, event.type]);
    expect(told(page)).toEqual([
      [id, 'transfer.succeeded'],
      [quick.id, 'transfer.succeeded'],
    ]);
    expect(told(await read(page.next))).toEqual([[id, 'transfer.needs_review']]);
  });

  test('batches that cross on two instances all commit, for a provider that never sends a callback twice', async () => {
    const { mpesa } = rig.sims;
    const before = mpesa.payments.length;
    mpesa.script = () => ({ outcome: 'hang', loseCallbacks: true });
    const transfers = await times(60, () => rig.start(mpesaPayout));
    mpesa.interfere = () => 'error';
    const payments = mpesa.payments.slice(before);
    for (const payment of payments) payment.state = 'succeeded';
    const parcels = payments.flatMap((payment) => mpesa.parcels(payment, 'succeeded'));
    const post = (instance) => (parcel) => rig.http('POST', parcel.url, { body: parcel.body, instance });
    const replies = await Promise.all([...parcels.map(post(0)), ...parcels.toReversed().map(post(1))]);
    expect(replies.map(({ status }) => status)).toEqual(Array(120).fill(200));
    for (const { id } of transfers)
      expect((await rig.story(id)).filter((told) => told !== 'needs_review')).toEqual(['succeeded 1500.00']);
    expect(movedSince(mpesa, before)).toBe(60n * 1_500_000n);
  });

  test('a commit that loses a deadlock is tried again before the callback is answered', async () => {
    const { mpesa } = rig.sims;
    const [{ id }, payment] = await startQuietly(mpesaPayout, mpesa);
    mpesa.interfere = () => 'error';
    payment.state = 'succeeded';
    await withConnection(async (rival) => {
      await rival.query(`begin; set local deadlock_timeout = '20s'; lock table events in share mode`);
      await rival.query('savepoint mine');
      const delivery = mpesa.courier.deliver(mpesa.parcels(payment, 'succeeded')[0]);
      await eventually(async () =>
        expect((await rival.query(`select from pg_locks where not granted`)).rowCount).toBeGreaterThan(0),
      );
      await rival.query('lock table transfers in share mode');
      await rival.query('commit');
      expect((await delivery).status).toBe(200);
    });
    expect(await rig.story(id)).toEqual(['succeeded 1500.00']);
  });

  test('the database itself refuses to move a transfer backwards', async () => {
    const { id } = await rig.start(cardPayment);
    await expect(rig.sql(`update transfers set status = 'pending', settled = 0 where id = $1`, [id])).rejects.toThrow(
      'cannot go from succeeded to pending',
    );
  });
});

describeRaces('an instance that stalls', () => {
  test('is overtaken under the same key, and its own late send pays nothing more', () =>
    withRig({ instances: 2, accounts: MTN, gateway: { provider_timeout: '3s' } }, async (rig) => {
      const { mtn } = rig.sims;
      const overtaken = latch();
      let sends = 0;
      mtn.interfere = async (ctx) => (isCreate(ctx) && ++sends === 1 ? overtaken.opened : undefined);
      const { id, status } = await rig.start(mtnPayout);
      expect(status).toBe('pending');
      await rig.until(id, 'succeeded');
      overtaken.open();
      await rig.queried(id, 0);
      const keys = mtn.requests
        .filter(({ method, url }) => method === 'POST' && url.endsWith('/transfer'))
        .map(({ headers }) => headers['x-reference-id']);
      expect(keys).toEqual([keys[0], keys[0]]);
      expect(await rig.story(id)).toEqual(['succeeded 5000']);
      expect(movedSince(mtn)).toBe(5_000_000n);
    }));

  test('sends nothing once the time of its mark is up', () => {
    let offset = 0;
    return withRig({ instances: 2, accounts: MTN, surroundings: { clock: () => Date.now() + offset } }, async (rig) => {
      await rig.until((await rig.start(mtnPayout)).id, 'succeeded');
      // The clock jumps between the commit of the mark and the send, as it does for a process that was frozen.
      rig.gateway.signals.on('commit', ({ notes }) => notes.some(({ kind }) => kind === 'created') && (offset += 6000));
      const { id } = await rig.start(mtnPayout);
      await rig.until(id, 'succeeded');
      expect(JSON.stringify(await rig.timeline(id))).toContain('Not sent.');
      expect(rig.sims.mtn.requests.filter(({ url }) => url.endsWith('/transfer'))).toHaveLength(2);
      expect(await rig.story(id)).toEqual(['succeeded 5000']);
    });
  });
});

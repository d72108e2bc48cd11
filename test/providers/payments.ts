import { afterEach, expect } from '@jest/globals';
import { keepTestsApart } from '../support/independent-tests.js';
import { eventually } from '../support/waiting.js';

/** Starts a transfer at a simulator that behaves like this. It comes with `payment`, the simulator's record of it. */
export async function startWith(rig, behaviour, request) {
  const sim = rig.sims[request.provider];
  sim.script = () => behaviour;
  const before = sim.payments.length;
  const transfer = await rig.start(request);
  await eventually(() => expect(sim.payments.length).toBeGreaterThan(before));
  return { ...transfer, payment: sim.payments[before] };
}

/** Plays payments whose refunds are found in a list. Each transfer comes with `payment`, the simulator's record of it. */
export function usePayments(rig) {
  keepTestsApart(rig);
  afterEach(() => {
    for (const sim of Object.values(rig.sims)) Object.assign(sim, { script: () => undefined, floatLow: false });
  });

  const refundsOf = async ({ id }) => (await rig.get(`/v1/transfers?parent_id=${id}`)).body.data;

  const backdate = (id, column) =>
    rig.sql(`update transfers set ${column} = now() - interval '10 days', version = version + 1 where id = $1`, [id]);

  async function begin(request, behaviour) {
    const sim = rig.sims[request.provider];
    sim.script = ({ kind }) => (kind === request.type ? behaviour : undefined);
    const transfer = await rig.start(request);
    const [{ key }] = (await rig.stored(transfer.id)).attempts;
    await eventually(() => expect(sim.byKey(key)).toBeDefined());
    return { ...transfer, payment: sim.byKey(key) };
  }

  async function paid(request) {
    const transfer = await begin(request);
    rig.sims[request.provider].resolve(transfer.payment);
    await rig.until(transfer.id, 'succeeded');
    return transfer;
  }

  /** Its next query is days away, so only a callback can bring news. */
  async function paidLongAgo(request) {
    const transfer = await paid(request);
    await rig.sims[request.provider].courier.idle();
    await eventually(async () => {
      await backdate(transfer.id, 'closed_at');
      const far = `select 1 from work where transfer_id = $1 and due_at > now() + interval '1 day'`;
      expect(await rig.sql(far, [transfer.id])).toHaveLength(1);
    });
    return transfer;
  }

  async function expectRefunds(transfer, amounts) {
    await eventually(async () => {
      const stories = await Promise.all((await refundsOf(transfer)).map(({ id }) => rig.story(id)));
      expect(stories).toEqual(amounts.map((amount) => [`succeeded ${amount}`]));
    });
    expect(transfer.payment.refunds).toHaveLength(amounts.length);
    expect(await rig.openCases(transfer.id)).toEqual([]);
  }

  /** Our refund loses its reply, and an equal one is made in the dashboard before the gateway can list either. */
  async function expectTwinRefundsApart(transfer) {
    const sim = rig.sims[transfer.provider];
    sim.script = () => ({ loseCallbacks: true, reply: 'lost' });
    sim.interfere = (ctx) => (ctx.method === 'GET' && transfer.payment.refunds.length < 2 ? 'error' : undefined);
    const ours = await rig.refund(transfer.id, { amount: '400' });
    sim.refundOutside(transfer.payment, 400_000n);
    await expectRefunds(transfer, ['400.00', '400.00']);
    await rig.until(ours.id, { provider_reference: transfer.payment.refunds[0].id, needs_review: false });
  }

  return { backdate, begin, paid, paidLongAgo, refundsOf, expectRefunds, expectTwinRefundsApart };
}

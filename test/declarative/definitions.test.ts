/** What is particular to each shipped definition, through a running gateway. The conformance suite has the rest. */
import { describe, expect, test } from '@jest/globals';
import { Player } from '../conformance/player.js';
import { useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { campay } from './fakes/campay.js';
import { FAKES } from './fakes/index.js';
import { sha512 } from './fakes/paydunya.js';

const protocols = {
  ...Object.fromEntries(Object.entries(FAKES).map(([name, fake]) => [name, fake()])),
  'campay-post': campay({ callbacksBy: 'POST' }),
};
const accounts = Object.fromEntries(
  Object.entries(protocols).map(([id, protocol]) => [id, { adapter: 'declarative', protocol }]),
);

// No status call is due in these tests, so whatever settles a payment is a callback or was brought by one.
const rig = useRig({ accounts, gateway: { reconcile: { first_after: '1h', max_interval: '1h' } } });
const players = Object.fromEntries(Object.keys(protocols).map((id) => [id, new Player(rig, id)]));
const flowOf = (id) => protocols[id].flows[0];
const proofsFor = async ({ id }) =>
  (await rig.sql('select distinct proof from callbacks where transfer_id = $1', [id])).map(({ proof }) => proof);

describe.each([
  ['chapa', 'content'],
  ['notchpay', 'content'],
  ['razorpay', 'content'],
  ['cinetpay', 'sender'],
  ['paydunya', 'sender'],
  ['campay', 'sender'],
  ['campay-post', 'sender'],
  ['paymob', 'sender'],
  ['hubtel', 'unsigned'],
])('%s', (id, proof) => {
  const player = players[id];

  test(`a payment of its flow's own amount is settled by a callback whose proof is "${proof}"`, async () => {
    const transfer = await rig.start({ ...flowOf(id).request, provider: id, description: 'Dépôt & "frais"' });
    const page = transfer.next_action.url;
    if (page) {
      expect(page.startsWith(player.sim.url)).toBe(true);
      // Paymob's page moves once before it shows.
      const { url } = await fetch(page);
      await fetch(url, { method: 'POST', body: new URLSearchParams({ choice: 'pay' }), redirect: 'manual' });
    } else expect(transfer.next_action).toEqual({ type: 'instruction', message: expect.stringContaining('*126#') });
    await player.expectPaidOnce(transfer);
    expect(await proofsFor(transfer)).toEqual([proof]);
  });

  if (proof !== 'content') {
    test('a genuine proof on a false claim credits nothing', async () => {
      const transfer = await player.begin(flowOf(id), { outcome: 'hang' });
      const [parcel] = player.sim.parcels({ ...player.payments(transfer)[0], state: 'succeeded' }, 'succeeded');
      expect((await player.sim.courier.deliver(parcel)).status).toBe(200);
      await eventually(async () =>
        expect((await rig.timeline(transfer.id)).map(({ kind }) => kind)).toContain('query'),
      );
      expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending' });
      await player.expectNothingCredited(transfer);
    });
  }

  if (proof !== 'unsigned') {
    test('a wrong proof gets 401', async () => {
      const transfer = await player.begin(flowOf(id), { outcome: 'hang' });
      const [parcel] = player.sim.parcels({ ...player.payments(transfer)[0], state: 'succeeded' }, 'succeeded', true);
      expect((await player.sim.courier.deliver(parcel)).status).toBe(401);
      await player.expectNothingCredited(transfer);
    });
  }
});

test('proofs that travel in a body or a query are not kept, nor is a credential with a harmless name', async () => {
  for (const id of ['paydunya', 'campay', 'campay-post', 'paymob']) await players[id].paid(flowOf(id));
  const kept = await rig.everythingKept();
  expect(kept).not.toContain(sha512(protocols.paydunya.settings.master_key));
  expect(kept).not.toContain(protocols.campay.settings.username);
  expect(kept).not.toMatch(/eyJhbGci|hmac=[0-9a-f]/);
});

test("CinetPay's empty GET gets 200 and changes nothing", async () => {
  const transfer = await players.cinetpay.begin(flowOf('cinetpay'), { outcome: 'hang' });
  expect((await rig.http('GET', players.cinetpay.payments(transfer)[0].callbackUrl)).status).toBe(200);
  expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending', needs_review: false });
});

test('a Paymob refund, which may be a part, goes to a person and books nothing', async () => {
  const transfer = await players.paymob.paid(flowOf('paymob'));
  rig.sims.paymob.move(players.paymob.payments(transfer)[0], 'reversed');
  await rig.until(transfer.id, { status: 'succeeded', amount_settled: transfer.amount, needs_review: true });
});

describe('Paymob, whose inquiry shows only the latest transaction', () => {
  const player = players.paymob;

  test('a voided payment is cancelled', async () => {
    const transfer = await player.begin(flowOf('paymob'), { outcome: 'hang' });
    player.sim.move(player.payments(transfer)[0], 'cancelled');
    await rig.until(transfer.id, 'cancelled');
    expect(await rig.story(transfer.id)).toEqual(['cancelled']);
  });

  test('a payment that is voided after it was credited contradicts our books', async () => {
    const transfer = await player.paid(flowOf('paymob'));
    player.sim.move(player.payments(transfer)[0], 'cancelled');
    await eventually(async () =>
      expect((await rig.timeline(transfer.id)).map(({ summary }) => summary).join()).toMatch(
        /After a success.*cancelled/,
      ),
    );
  });

  test.each([
    [100_500n, { status: 'refunded', amount_refunded: '100.50', needs_review: false }],
    [30_000n, { status: 'succeeded', amount_refunded: '30.00', needs_review: true }],
  ])('a refund of %s thousandths is booked once', async (mills, expected) => {
    const transfer = await rig.start({ ...flowOf('paymob').request, provider: 'paymob' });
    const payment = player.sim.payments.at(-1);
    player.sim.pay(payment);
    const { receipt } = await rig.until(transfer.id, 'succeeded');
    const refund = player.sim.refundOutside(payment, mills);
    await rig.until(transfer.id, expected);
    await Promise.all([
      rig.queried(transfer.id),
      player.sim.courier.deliver(player.sim.parcels(refund, 'succeeded')[0]),
    ]);
    expect(await rig.transfer(transfer.id)).toMatchObject({ ...expected, amount_settled: '100.50', receipt });
  });

  test('a request has an address, names that fit, and a deadline', async () => {
    await rig.start({ ...flowOf('paymob').request, provider: 'paymob', name: `منى ${'ع'.repeat(70)}` });
    const sent = JSON.parse(player.sim.requests.findLast(({ url }) => url === '/v1/intention/').body);
    expect(sent.billing_data).toMatchObject({
      email: '201000000123@example.com',
      first_name: 'منى',
      last_name: 'ع'.repeat(50),
    });
    expect(Math.round(sent.expiration / 60)).toBe(60);
  });
});

test.each([
  ['campay', { phone: '+254700000123' }, /\+237/],
  ['cinetpay', { amount: '95' }, /at least 100/],
  ['notchpay', { phone: undefined }, /email or phone/],
  ['chapa', { email: undefined }, /email/],
  ['hubtel', { currency: 'USD' }, /GHS/],
])('%s refuses %j before anything is sent', async (id, change, detail) => {
  const before = rig.sims[id].payments.length;
  const { status, body } = await rig.post('/v1/transfers', { ...flowOf(id).request, provider: id, ...change });
  expect({ status, detail: body.detail }).toEqual({ status: 422, detail: expect.stringMatching(detail) });
  expect(rig.sims[id].payments).toHaveLength(before);
});

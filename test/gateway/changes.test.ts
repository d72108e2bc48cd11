import { expect, test } from '@jest/globals';
import { Player } from '../conformance/player.js';
import { mills, useRig } from '../support/rig.js';
import { times } from '../support/samples.js';
import { eventually } from '../support/waiting.js';

const swept = (adapter) => ({ adapter, fetch: { statements: false, changes: true } });
const rig = useRig({
  accounts: {
    paystack: swept('paystack'),
    stripe: swept('stripe'),
    flutterwave: swept('flutterwave'),
    wave: swept('wave'),
    counted: swept('paystack'),
    barred: swept('paystack'),
    'checkout-com': {},
  },
});

const players = {};
const playerOf = (account) => (players[account] ??= new Player(rig, account));
const flowOf = ({ sim }, wanted) =>
  sim.protocol.flows.find(({ can, request }) => can?.includes(wanted) || request.type === wanted);

const sweeping = (account) =>
  eventually(async () => {
    const text = 'select from accounts where id = $1 and swept_since is not null and sweep_failures = 0';
    expect(await rig.sql(text, [account])).toHaveLength(1);
  });

/** A paid transfer whose next query is a day away, so that only a list can bring news of it. No callback comes. */
async function resting(account, wanted) {
  const player = playerOf(account);
  const transfer = await player.paid(flowOf(player, wanted));
  await player.sim.courier.idle();
  await sweeping(account);
  await eventually(async () => {
    const text = `update work set due_at = now() + interval '1 day' where transfer_id = $1 and class = 'watch' and leased_until is null returning 1`;
    expect(await rig.sql(text, [transfer.id])).toHaveLength(1);
  });
  const [payment] = player.payments(transfer);
  payment.behaviour = { loseCallbacks: true };
  player.sim.script = () => payment.behaviour;
  return { transfer, payment, sim: player.sim };
}

test.each(['paystack', 'stripe', 'flutterwave'])(
  '%s: lists find a refund and a dispute whose callbacks were lost',
  async (account) => {
    const { transfer, payment, sim } = await resting(account, 'dispute');
    sim.refundOutside(payment, mills('100'));
    await rig.until(transfer.id, { amount_refunded: '100.00' });

    const disputed = await resting(account, 'dispute');
    sim.openDispute(disputed.payment);
    await rig.until(disputed.transfer.id, { status: 'succeeded', needs_review: true });
    sim.closeDispute(disputed.payment, 'lost');
    await rig.until(disputed.transfer.id, { status: 'reversed', amount_settled: '0.00' });
  },
);

test.each(['paystack', 'wave'])('%s: a list finds a payout that came back', async (account) => {
  const { transfer, payment, sim } = await resting(account, 'payout');
  sim.takeBack(payment);
  await rig.until(transfer.id, 'reversed');
});

test.each(['/v1/payment_intents/', '/v1/checkout/sessions/'])(
  'a fee that the callback left out is queried until %s answers',
  async (path) => {
    const player = playerOf('stripe');
    const { sim } = player;
    await player.paid(flowOf(player, 'dispute'));
    await sweeping('stripe');
    sim.interfere = (ctx) => (ctx.method === 'GET' && ctx.path.startsWith(path) ? 'error' : undefined);
    const { id } = await player.paid(flowOf(player, 'dispute'));
    await rig.queried(id);
    expect((await rig.transfer(id)).fee).toBeNull();
    sim.interfere = () => undefined;
    await rig.until(id, { fee: { amount: expect.any(String) } });
  },
);

test('a paid Paystack collection costs under one call, the lists included', async () => {
  const { sim } = playerOf('counted');
  const start = () => rig.start({ ...sim.protocol.flows[1].request, provider: 'counted' });
  await rig.until((await start()).id, 'succeeded');
  await sweeping('counted');
  const transfers = await times(40, start);
  for (const { id } of transfers) await rig.until(id, 'succeeded');
  await eventually(async () =>
    expect(await rig.sql(`select from work where account_id = 'counted' and class <> 'watch'`)).toEqual([]),
  );

  const before = sim.requests.length;
  // Once a transfer's next query is due 5 seconds after its close, several earlier ones have come due.
  await eventually(async () => {
    const text = `select from work w join transfers t on t.id = w.transfer_id
      where w.account_id = 'counted' and w.due_at < t.closed_at + interval '5 s'`;
    expect(await rig.sql(text)).toEqual([]);
  });
  const calls = sim.requests.slice(before).map(({ url }) => url);
  expect(calls.filter((url) => !url.includes('from='))).toEqual([]);
  expect(calls.length).toBeLessThan(transfers.length);
});

test('with a key that may not read a list, queries go on and find the refund', async () => {
  const player = playerOf('barred');
  const { sim } = player;
  await player.paid(flowOf(player, 'refund'));
  await sweeping('barred');
  sim.failNext({ status: 403, body: { status: false, message: 'Not allowed' } }, Infinity, ({ query }) => query.from);
  await eventually(() => expect(rig.logs.join()).toMatch(/"barred".*HTTP 403: Not allowed.*could not be listed/));
  const transfer = await player.paid(flowOf(player, 'refund'));
  sim.script = () => ({ loseCallbacks: true });
  sim.refundOutside(player.payments(transfer)[0], mills('100'));
  await rig.until(transfer.id, { amount_refunded: '100.00' });
});

test.each(['stripe', 'checkout-com'])('%s: a query reads disputes beyond the first page', async (account) => {
  const player = playerOf(account);
  const transfer = await player.paid(flowOf(player, 'dispute'));
  const [payment] = player.payments(transfer);
  const dispute = (id, state) => ({ id, state, amount: mills('1'), openedAt: 0, changedAt: 0 });
  const others = Array.from({ length: 100 }, (_, n) => dispute(`won${n}`, 'won'));
  payment.disputes = [dispute('first', 'lost'), ...others, dispute('last', 'lost')];
  const { provider } = rig.gateway.account(account).open();
  const kind = account === 'stripe' ? 'intent' : 'payment';
  const attempt = { key: payment.key, refs: [{ kind, value: payment.id }], request: { payment_token: 'any' } };
  const { observations } = await provider.operations.collection.query(attempt);
  expect(observations.filter((news) => news.kind === 'reversed')).toHaveLength(2);
  payment.disputes = [];
});

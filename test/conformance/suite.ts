import { describe, expect, test } from '@jest/globals';
import { secretsIn } from '../../src/accounts/redactor.js';
import { keepTestsApart } from '../support/independent-tests.js';
import { mills, useRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { Player } from './player.js';

const UNPAID = { status: expect.stringMatching(/^(failed|expired|cancelled)$/) };
const isLogIn = (ctx) => /token|oauth/i.test(ctx.path);

/** What must hold for each way of moving money. `play(behaviour, before)` starts one and does the payer's part. */
function outcomes(player, traits, play) {
  const { rig } = player;

  const answers = async ({ id }) => (await rig.timeline(id)).map(({ summary }) => summary).join();

  /** Where the provider offers no way to learn the outcome, the transfer stays open, and is never sent again. */
  async function expectLeftOpen(transfer) {
    await player.sim.courier.idle();
    await eventually(async () => expect(await answers(transfer)).toMatch(/unknown/));
    expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending' });
    expect(player.payments(transfer)).toHaveLength(1);
  }
  const expectAfterLostReply = (transfer) =>
    (traits.afterLostReply === 'nothing' ? expectLeftOpen : (t) => player.expectPaidOnce(t))(transfer);

  async function expectDeclined(transfer) {
    await eventually(() => expect(player.payments(transfer).at(-1).state).not.toBe('pending'));
    await player.sim.courier.idle();
    await player.expectNothingCredited(transfer);
    expect(player.movedFor(transfer)).toBe(0n);
  }

  const hasOnlyCallbacks = traits.unqueryable && traits.afterLostReply === 'callback';
  if (hasOnlyCallbacks) {
    test('reply and callbacks lost', async () => expectLeftOpen(await play({ reply: 'lost', loseCallbacks: true })));
  }

  const paidOnce = {
    success: {},
    'duplicate callbacks': { copies: 3 },
    'reordered callbacks': { reorder: true, copies: 2 },
    ...(!hasOnlyCallbacks && { 'lost callbacks': { loseCallbacks: true } }),
    'callback before the reply': { reply: 'late' },
    'forged failure': { forge: true },
  };
  for (const [name, behaviour] of Object.entries(paidOnce)) {
    test(name, async () => player.expectPaidOnce(await play(behaviour)));
  }

  test('decline', async () => {
    const transfer = await play({ outcome: 'decline' });
    await expectDeclined(transfer);
    // Some providers never close a page, and leave that to our deadline.
    if (player.payments(transfer).at(-1).waitsFor === 'page') {
      await rig.sql(
        `update transfers set expires_at = now() - interval '2 hours', version = version + 1 where id = $1`,
        [transfer.id],
      );
    }
    const { failure } = await rig.until(transfer.id, UNPAID);
    expect(failure).toMatchObject({ code: expect.any(String), certainty: expect.stringMatching(/confirmed$/) });
  });

  test('forged success', async () =>
    expectDeclined(await play({ outcome: 'decline', forge: true, settleAfterMs: 100 })));

  test('reply lost after paying', async () => expectAfterLostReply(await play({ reply: 'lost' })));

  test('an HTML error page for a reply', async () => expectAfterLostReply(await play({ reply: 'html' })));

  if (!traits.afterLostReply) {
    test('reply and callbacks lost', async () =>
      player.expectPaidOnce(await play({ reply: 'lost', loseCallbacks: true })));
  }

  test('dead token', async () => player.expectPaidOnce(await play({}, () => player.sim.killTokens())));

  if (!traits.unqueryable)
    test('429 on status queries', async () => {
      const transfer = await play({ outcome: 'hang', loseCallbacks: true });
      player.sim.failNext('throttle', 2);
      player.sim.pay(player.payments(transfer).at(-1));
      await player.expectPaidOnce(transfer);
    });

  if (!traits.unguarded) {
    const once = (fault) => () => player.sim.failNext(fault, 1, (ctx) => ctx.method === 'POST' && !isLogIn(ctx));
    test('429 on the request', async () => player.expectPaidOnce(await play({}, once('throttle'))));
    test('request lost on the way', async () => player.expectPaidOnce(await play({}, once('lost'))));
  }

  test('unknown status', async () => {
    const transfer = await play({ outcome: 'unlisted' });
    await eventually(() => expect(player.payments(transfer).at(-1).state).toBe('unlisted'));
    if (traits.unqueryable) await eventually(async () => expect(await answers(transfer)).toMatch(/answered|unknown/));
    else await rig.queried(transfer.id, 2);
    expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending', failure: null });
    if (traits.unqueryable && traits.unguarded) return;
    player.sim.pay(player.payments(transfer).at(-1));
    await player.expectPaidOnce(transfer);
  });

  if (!traits.amountNotReported) {
    test('wrong amount', async () => {
      const transfer = await play({ outcome: 'wrong_amount' });
      await rig.until(transfer.id, { status: 'pending', needs_review: true });
      expect(await rig.openCases(transfer.id)).toEqual(['amount_mismatch']);
      await player.expectNothingCredited(transfer);
    });
  }
}

function afterwards(player, flow) {
  const { rig } = player;
  const when = (ability, name, run) => flow.can?.includes(ability) && test(name, run);
  const act = (transfer, action, body) => rig.post(`/v1/transfers/${transfer.id}/${action}`, body);
  const held = async () => rig.until((await player.play(flow, {}, { capture: 'manual' })).id, 'authorised');

  when('late_success', 'late success', async () => {
    const transfer = await player.play(flow, { outcome: 'late_success' });
    await rig.until(transfer.id, { status: 'succeeded', amount_settled: transfer.amount });
    expect((await rig.story(transfer.id)).filter((told) => told.startsWith('succeeded'))).toHaveLength(1);
    expect(player.movedFor(transfer)).toBe(mills(transfer.amount));
  });

  for (const loseCallbacks of [false, true]) {
    when(
      flow.can?.includes('dispute') ? 'dispute' : 'reverse',
      `taken back${loseCallbacks ? ', with callbacks lost' : ''}`,
      async () => {
        const transfer = await player.play(flow, { loseCallbacks });
        await rig.until(transfer.id, 'succeeded');
        player.sim.takeBack(player.payments(transfer).at(-1));
        await rig.until(transfer.id, { status: 'reversed', amount_reversed: transfer.amount });
        const money = (await rig.story(transfer.id)).filter((told) => /\d/.test(told));
        expect(money).toEqual([`succeeded ${transfer.amount}`, `reversed -${transfer.amount}`]);
        expect(player.movedFor(transfer)).toBe(0n);
      },
    );
  }

  when('dispute', 'a dispute that is won', async () => {
    const transfer = await player.paid(flow);
    const payment = player.payments(transfer).at(-1);
    player.sim.openDispute(payment);
    await rig.until(transfer.id, { status: 'succeeded', needs_review: true });
    player.sim.closeDispute(payment, 'won');
    await rig.until(transfer.id, { status: 'succeeded', needs_review: false, amount_settled: transfer.amount });
    await rig.events(transfer.id);
  });

  when('partial_refund', 'two equal partial refunds', async () => {
    const transfer = await player.paid(flow);
    const refunds = [
      await rig.refund(transfer.id, { amount: '300' }),
      await rig.refund(transfer.id, { amount: '300' }),
    ];
    for (const { id, amount } of refunds)
      await eventually(async () => expect(await rig.story(id)).toEqual([`succeeded ${amount}`]));
    await player.sim.courier.idle();
    expect(mills((await rig.until(transfer.id, 'succeeded')).amount_refunded)).toBe(600_000n);
    expect(player.payments(transfer).at(-1).refunds).toHaveLength(2);
  });

  when('outside_refund', "a refund in the provider's dashboard", async () => {
    const transfer = await player.paid(flow);
    player.behave('refund', transfer.amount, { copies: 2 });
    player.sim.refundOutside(player.payments(transfer).at(-1), mills(transfer.amount));
    await rig.until(transfer.id, {
      status: 'refunded',
      amount_refunded: transfer.amount,
      amount_settled: transfer.amount,
    });
    await player.sim.courier.idle();
    const { data } = (await rig.get(`/v1/transfers?parent_id=${transfer.id}`)).body;
    expect(await Promise.all(data.map(({ id }) => rig.story(id)))).toEqual([[`succeeded ${transfer.amount}`]]);
  });

  for (const fault of [undefined, 'lost', 'html']) {
    const spoil = (path) => {
      let left = 1;
      player.sim.spoilReply = (ctx) => (ctx.method === 'POST' && path.test(ctx.path) && left-- > 0 ? fault : undefined);
    };
    when('manual_capture', `partial capture${fault ? `, with its reply ${fault}` : ''}`, async () => {
      const transfer = await held();
      spoil(/capture/);
      expect((await act(transfer, 'capture', { amount: '1500' })).status).toBe(200);
      const { amount_settled } = await rig.until(transfer.id, { status: 'succeeded', needs_review: false });
      expect([mills(amount_settled), player.movedFor(transfer)]).toEqual([1_500_000n, 1_500_000n]);
      expect(await rig.story(transfer.id)).toEqual(['authorised', `succeeded ${amount_settled}`]);
    });
    when('manual_capture', `cancel of a hold${fault ? `, with its reply ${fault}` : ''}`, async () => {
      const transfer = await held();
      spoil(/cancel|void/);
      expect((await act(transfer, 'cancel')).status).toBe(200);
      await rig.until(transfer.id, 'cancelled');
      expect(await rig.story(transfer.id)).toEqual(['authorised', 'cancelled']);
      expect(player.payments(transfer).at(-1).state).toBe('cancelled');
    });
  }

  when('cancel', 'cancel while pending', async () => {
    const transfer = await player.begin(flow, { outcome: 'hang' });
    expect((await act(transfer, 'cancel')).status).toBe(200);
    await rig.until(transfer.id, 'cancelled');
    expect(player.payments(transfer).at(-1).state).toMatch(/cancelled|expired|failed/);
    await player.expectNothingCredited(transfer);
  });
}

/** The suite that every adapter passes. `account` is as for a rig, with its simulator's `protocol`. */
export function conformance(name, account) {
  const { flows, refunds = {}, settings } = account.protocol;

  describe(`${name}`, () => {
    const rig = useRig({ accounts: { [name]: account } });
    const player = new Player(rig, name);
    keepTestsApart(rig);

    test('its flows cover every operation that it declares', () => {
      const abilities = { refund: 'refund', manual_capture: 'capture', cancel: 'cancel' };
      const covered = flows.flatMap(({ request, can = [] }) => [
        request.type,
        ...can.map((ability) => abilities[ability]),
      ]);
      if (covered.includes('capture')) covered.push('cancel');
      const declared = Object.entries(rig.setup.accounts.get(name).provider.operations).filter(
        ([key, value]) => value && key !== 'incoming',
      );
      expect(covered).toEqual(expect.arrayContaining(declared.map(([operation]) => operation)));
    });

    for (const flow of flows) {
      describe(`${flow.name}`, () => {
        outcomes(player, flow, (behaviour, before) => {
          before?.();
          return player.play(flow, behaviour);
        });
        afterwards(player, flow);
      });
    }

    const refundable = flows.find(({ can }) => can?.includes('refund'));
    if (refundable)
      describe('refund', () =>
        outcomes(player, refunds, (behaviour, before) => player.playRefund(refundable, behaviour, before)));

    test('no secret in logs or stored payloads', async () => {
      for (const flow of flows) await player.paid(flow);
      const kept = await rig.everythingKept();
      const secrets = (
        rig.setup.accounts.get(name).provider.secrets ?? secretsIn({ ...settings, ...account.settings })
      ).filter((secret) => secret.length > 5);
      const codes = flows.flatMap(({ code }) => (code ? `"${code}\\"` : []));
      expect([...secrets, ...codes, 'simtoken'].filter((secret) => kept.includes(secret))).toEqual([]);
      expect(kept).not.toMatch(/cb(\\*\/|%2F)[0-9a-f]{16}/i);
      expect(rig.errorsLogged()).toEqual([]);
    });
  });
}

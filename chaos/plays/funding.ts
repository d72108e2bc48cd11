/** Remittances: a card pays for a bank payout, and everything that can part the two happens. */
import type { Behaviour } from '../../src/simulator/behaviour.js';
import { BANK_PAYOUT } from '../../src/simulator/holders.js';
import type { Flow } from '../../src/simulator/index.js';
import type { Actor } from '../actor.js';
import type { Intent, Order } from '../orders.js';
import type { Interceptor } from '../provider.js';
import { outcomeFaults, type Script, scripted, writeScript } from '../scripts.js';
import { coded, flowOf, withRequest } from './accounts.js';
import { decide } from './decisions.js';
import { fundingRules, type Remittance } from './funding-rules.js';
import type { Play, Scene } from './play.js';

const [CARD, BANK, WALLET] = ['funding-card', 'funding-bank', 'funding-wallet'];

/** `refund` is the script of the gateway's own refund. Without one, the payouts have no `refund_on_failure`. */
type Terms = { script?: Script; refund?: Script; from?: { account: string; flow: Flow } };

const played = (outcome: Behaviour['outcome']): Script => scripted(outcome && { outcome });
const AUTOMATIC = { refund: scripted() };

export function funding(): Play {
  // The scenes wait for outcomes, which an outage would only delay.
  const steered = { steered: true };
  const [card, bank, wallet] = [coded('stripe', steered), coded('paystack', steered), coded('mtn-momo', steered)];
  const refundTraits = card.protocol.refunds ?? {};
  const hostedPage = { account: CARD, flow: flowOf(card, 'collection') };
  const savedCard = { account: CARD, flow: withRequest(hostedPage.flow, { payment_token: 'pm_card_visa' }) };
  const fromWallet = { account: WALLET, flow: flowOf(wallet, 'collection') };
  const toWallet = { account: WALLET, flow: flowOf(wallet, 'payout') };
  const remittances: Remittance[] = [];

  async function collect(actor: Actor, { script = scripted(), refund, from = savedCard }: Terms = {}) {
    const { app } = actor.stage;
    const order = actor.order(from.account, from.flow, { script, thinkMs: actor.random.between(0, 2000) });
    const whole = (key: string, its: Script): Intent => ({
      key,
      amount: order.amount,
      traits: refundTraits,
      script: its,
    });
    if (refund) order.automaticRefund = whole(`${order.key}-automatic`, refund);
    const payouts: Order[] = [];
    remittances.push({ collection: order, payouts });
    const told = await actor.start(order);
    const link = { funded_by: told.id, ...(refund && { refund_on_failure: true }) };
    return {
      told,
      paid: () => actor.outcome(told, 'succeeded'),
      payment: () => actor.payment(order, told),
      refund: () => app.refund(order, told, whole(`${order.key}-refund-${order.refunds.length + 1}`, scripted())),
      payout: (its = scripted(), to = { account: BANK, flow: BANK_PAYOUT }): Order => {
        const payout = actor.order(to.account, withRequest(to.flow, link), { script: its });
        payouts.push(payout);
        return payout;
      },
    };
  }

  /** A remittance whose payout the provider has failed. */
  async function failed(actor: Actor, terms: Terms) {
    const remittance = await collect(actor, terms);
    const order = remittance.payout(played('decline'));
    const told = await actor.outcome(await actor.start(order), 'failed');
    const payment = await actor.payment(order, told);
    async function payLate(): Promise<void> {
      actor.provider(BANK).pay(payment);
      await actor.outcome(told, 'succeeded');
    }
    return { ...remittance, payLate };
  }

  const pair = (terms: Terms, outcome?: Behaviour['outcome']) => async (actor: Actor) =>
    actor.start((await collect(actor, terms)).payout(played(outcome)));

  const underFaults = (refunds: boolean) => async (actor: Actor) => {
    const { random } = actor;
    const from = random.pick([savedCard, hostedPage]);
    const script = writeScript(random, from.flow, { ...outcomeFaults(random, from.flow), 'late success': false });
    const remittance = await collect(actor, {
      from,
      script,
      ...(refunds && { refund: writeScript(random, refundTraits) }),
    });
    const payout = remittance.payout(writeScript(random, BANK_PAYOUT, outcomeFaults(random, BANK_PAYOUT)));
    actor.stage.app.place(Object.assign(payout, { doubled: true }));
  };

  async function raceForNewMoney(actor: Actor): Promise<void> {
    const { paid, payout, refund } = await collect(actor);
    await paid();
    const start = () => actor.stage.app.start(payout());
    await Promise.all(actor.random.shuffle([start, start, refund]).map((ask) => ask()));
  }

  /** The race is run at some time in the grace period, or just after it. */
  const raceAfterFailure = (terms: Terms) => async (actor: Actor) => {
    const { payout, refund } = await failed(actor, terms);
    await actor.pause(actor.random.between(0, actor.stage.timing.longestQueryGap * 1.2));
    await Promise.all(actor.random.shuffle([() => actor.stage.app.start(payout()), refund]).map((ask) => ask()));
  };

  const chargeback = (when: 'before' | 'during' | 'after') => async (actor: Actor) => {
    const { told, paid, payment, payout } = await collect(actor, AUTOMATIC);
    await paid();
    if (when === 'after') await actor.outcome(await actor.start(payout()), 'succeeded');
    actor.provider(CARD).takeBack(await payment());
    if (when === 'before') await actor.outcome(told, 'reversed');
    if (when !== 'after') await actor.start(payout());
  };

  async function paidInTheGrace(actor: Actor): Promise<void> {
    const { payLate } = await failed(actor, AUTOMATIC);
    await actor.pause(actor.random.between(0, actor.stage.timing.longestQueryGap));
    await payLate();
  }

  async function paidAfterTheRefund(actor: Actor): Promise<void> {
    const { told, payment, payLate } = await failed(actor, AUTOMATIC);
    const { refunds } = await payment();
    await actor.until('the refund', () => refunds.length > 0, told);
    await payLate();
  }

  async function paidWhileTheRefundIsLost(actor: Actor): Promise<void> {
    const { told, payment, payLate } = await failed(actor, AUTOMATIC);
    const [{ id, refunds }, { interceptors }] = [await payment(), actor.provider(CARD)];
    let lost = 0;
    const lose: Interceptor = (ctx) =>
      ctx.path === '/v1/refunds' && ctx.state.raw.includes(id) && ++lost ? 'lost' : undefined;
    interceptors.add(lose);
    await actor.until('the refund to be sent', () => lost > 0 || refunds.length > 0, told);
    await payLate();
    // A send that was decided before the news may still be on its way.
    await actor.pause(actor.stage.timing.providerTimeout);
    interceptors.delete(lose);
  }

  async function paidAfterASecond(actor: Actor): Promise<void> {
    const { payout, payLate } = await failed(actor, {});
    await actor.outcome(await actor.start(payout()));
    await payLate();
  }

  async function unconfirmed(actor: Actor): Promise<void> {
    const { payout, refund } = await collect(actor, AUTOMATIC);
    const order = payout(played('hang'), toWallet);
    const told = await actor.start(order);
    const payment = await actor.payment(order, told);
    await decide(actor, told, { action: 'failed' });
    await actor.pause(actor.stage.timing.longestQueryGap * 1.5);
    await Promise.all([refund(), actor.stage.app.start(payout())]);
    actor.provider(WALLET).pay(payment);
  }

  const scenes: Record<string, Scene['act']> = {
    'the card is declined': pair({ ...AUTOMATIC, script: played('decline') }),
    'the collection fails, and is then paid': pair({ ...AUTOMATIC, from: fromWallet, script: played('late_success') }),
    'the payout fails, and nothing is refunded unasked': pair({}, 'decline'),
    'the payout fails, and is refunded': pair(AUTOMATIC, 'decline'),
    'the payout is returned, and is refunded': pair(AUTOMATIC, 'reverse'),
    'the payout fails, and so does its refund': pair({ refund: played('decline') }, 'decline'),
    'two payouts and a refund race for one collection': raceForNewMoney,
    'a second payout and a refund race after a failure': raceAfterFailure({}),
    "a second payout and a refund race the gateway's own refund": raceAfterFailure(AUTOMATIC),
    'a chargeback comes before the payout': chargeback('before'),
    'a chargeback races the payout': chargeback('during'),
    'a chargeback comes after the payout': chargeback('after'),
    'a failed payout is paid in the grace period': paidInTheGrace,
    'a failed payout is paid after its refund': paidAfterTheRefund,
    'a failed payout is paid while its refund is lost': paidWhileTheRefundIsLost,
    'a failed payout is paid after a second one': paidAfterASecond,
    'an unconfirmed failure frees no money, and is then paid': unconfirmed,
  };

  return {
    accounts: { [CARD]: card, [BANK]: bank, [WALLET]: wallet },
    prepare: ({ stage }) => stage.operators.signIn(),
    scenes: [
      { name: 'a pair meets faults', times: 2, act: underFaults(false) },
      { name: 'a pair with refund_on_failure meets faults', times: 3, act: underFaults(true) },
      ...Object.entries(scenes).map(([name, act]) => ({ name, times: 1, act })),
    ],
    rules: fundingRules(remittances),
  };
}

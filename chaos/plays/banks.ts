/** Payouts to Nigerian bank accounts, on a route of two providers that have different codes for some banks. */
import { BANK_PAYOUT } from '../../src/simulator/holders.js';
import type { Exchange } from '../../src/simulator/index.js';
import type { Actor } from '../actor.js';
import type { Books } from '../audit/dossiers.js';
import { isOpen } from '../audit/evidence.js';
import { breach, judged } from '../audit/findings.js';
import type { Order } from '../orders.js';
import type { Interceptor } from '../provider.js';
import { outcomeFaults, writeScript } from '../scripts.js';
import { coded, withRequest } from './accounts.js';
import type { Planning, Play } from './play.js';

const [FIRST, FALLBACK] = ['bank-first', 'bank-fallback'];

/** From a bank's national code to its code at the first account. The fallback uses the national codes. */
const CODES_AT_FIRST: Record<string, string> = { '058': '058', '090267': '50211', 100004: '999992', 100033: '999991' };

/** The end of an account number tells the simulators who holds it. */
const HOLDERS = { payee: '0001', stranger: '9920', nobody: '9921' };

type Payee = { code: string; number: string; holder: keyof typeof HOLDERS };

const lookedUpNumber = (ctx: Exchange): string | undefined =>
  ctx.path.endsWith('/resolve') ? (ctx.query.account_number ?? ctx.state.json.account_number) : undefined;

export function banks({ name }: Planning): Play {
  const accounts = {
    [FIRST]: coded('paystack', { steered: true }),
    [FALLBACK]: coded('flutterwave', { steered: true }),
  };
  const payees = new Map<Order, Payee>();
  // A look-up is named by the provider account's id and the bank account's number.
  const unanswerable = new Set<string>();
  const refusals = new Set<string>();
  const lookedUpAt = new Map<string, number>();

  const watchLookUps =
    (account: string): Interceptor =>
    (ctx) => {
      const lookUp = `${account} ${lookedUpNumber(ctx)}`;
      if (unanswerable.has(lookUp)) return refusals.add(lookUp) && 'error';
      if (!lookedUpAt.has(lookUp)) lookedUpAt.set(lookUp, Date.now());
      return undefined;
    };

  function order(actor: Actor, code: string, holder: Payee['holder'], terms: Partial<Order> = {}) {
    const number = `${100_000 + payees.size}${HOLDERS[holder]}`;
    const made = actor.order(undefined, withRequest(BANK_PAYOUT, { bank: { code, account_number: number } }), terms);
    payees.set(made, { code, number, holder });
    return { order: made, number };
  }

  async function underFaults(actor: Actor): Promise<void> {
    const { random, stage } = actor;
    const script = writeScript(random, BANK_PAYOUT, outcomeFaults(random, BANK_PAYOUT));
    stage.app.place(order(actor, random.pick(['058', '090267']), 'payee', { script, doubled: true }).order);
  }

  const toAnother = (holder: Payee['holder']) => async (actor: Actor) =>
    actor.outcome(await actor.start(order(actor, '058', holder).order), 'failed');

  const downAtFirst = (holder: Payee['holder']) => async (actor: Actor) => {
    const payout = order(actor, '100004', holder);
    unanswerable.add(`${FIRST} ${payout.number}`);
    await actor.outcome(await actor.start(payout.order));
  };

  async function downAtBoth(actor: Actor): Promise<void> {
    const payout = order(actor, '100033', 'payee');
    const lookUps = [FIRST, FALLBACK].map((account) => `${account} ${payout.number}`);
    for (const lookUp of lookUps) unanswerable.add(lookUp);
    const told = await actor.start(payout.order);
    await actor.until('a look-up to fail', () => lookUps.some((lookUp) => refusals.has(lookUp)), told);
    await actor.pause(actor.stage.timing.providerTimeout);
    for (const lookUp of lookUps) unanswerable.delete(lookUp);
    await actor.outcome(told, 'succeeded');
  }

  const returned = (account: string) => async (actor: Actor) => {
    const payout = order(actor, '090267', 'payee', { account });
    const told = await actor.outcome(await actor.start(payout.order), 'succeeded');
    actor.provider(account).takeBack(await actor.payment(payout.order, told));
    await actor.outcome(told, 'reversed');
  };

  function* check({ dossierOf, providers }: Books) {
    for (const [made, { code, number, holder }] of payees) {
      const dossier = dossierOf(made);
      if (!dossier) continue;
      const { transfer, payments, told } = dossier;
      yield judged('sent despite its name check', holder !== 'payee');
      yield judged('right name stopped', holder === 'payee' && !isOpen(transfer));
      for (const payment of payments) {
        yield* [judged('another bank account paid'), judged('sent without a name check')];
        const at = providers.get(FIRST)?.payments.includes(payment) ? FIRST : FALLBACK;
        const [paid, asked] = [
          `${payment.data.bank} ${payment.account}`,
          `${at === FIRST ? CODES_AT_FIRST[code] : code} ${number}`,
        ];
        if (paid !== asked) yield breach('another bank account paid', `${at} got ${paid} for ${asked}.`, transfer.id);
        if (holder !== 'payee') yield breach('sent despite its name check', `The holder is ${holder}.`, transfer.id);
        if ((lookedUpAt.get(`${at} ${number}`) ?? Infinity) > +payment.createdAt)
          yield breach('sent without a name check', `${at} had answered no look-up.`, transfer.id);
      }
      if (holder === 'payee' && !isOpen(transfer) && told.some(({ failure }) => failure?.code === 'name_mismatch'))
        yield breach('right name stopped', 'The account is in the name that the app gave.', transfer.id);
    }
  }

  return {
    accounts,
    routes: [{ type: 'payout', country: 'NG', to: 'bank', provider: FIRST, fallbacks: [FALLBACK] }],
    async prepare(actor) {
      for (const account of [FIRST, FALLBACK]) actor.provider(account).interceptors.add(watchLookUps(account));
    },
    scenes: [
      { name: 'a payout meets faults', times: 4, act: underFaults },
      { name: "the account is someone else's", times: 1, act: toAnother('stranger') },
      { name: 'the account does not exist', times: 1, act: toAnother('nobody') },
      { name: 'the look-up is down, and the fallback pays', times: 2, act: downAtFirst('payee') },
      { name: 'the look-up is down, and the fallback finds another name', times: 1, act: downAtFirst('stranger') },
      { name: 'the look-up is down at both accounts, and comes back', times: 1, act: downAtBoth },
      { name: 'the bank returns a payout of the first account', times: 1, act: returned(FIRST) },
      { name: 'the bank returns a payout of the fallback', times: 1, act: returned(FALLBACK) },
    ],
    rules: {
      check,
      count: ({ dossiersOf }) => ({
        'payouts that the route gave to the fallback': dossiersOf(name).filter(
          ({ transfer, intent }) => transfer.account_id === FALLBACK && !(intent as Order).account,
        ),
      }),
    },
  };
}

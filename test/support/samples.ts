import { fromMajor } from '../../src/simulator/amounts.js';
import { moved } from '../../src/simulator/bank.js';

export const MTN = { mtn: { adapter: 'mtn-momo' } };

export const mtnPayout = { type: 'payout', provider: 'mtn', amount: '5000', currency: 'XAF', phone: '+237670000001' };
export const mpesaPayout = {
  type: 'payout',
  provider: 'mpesa',
  amount: '1500',
  currency: 'KES',
  phone: '+254700000001',
};
export const mpesaPush = { ...mpesaPayout, type: 'collection' };
export const cardPayment = {
  type: 'collection',
  provider: 'stripe',
  amount: '80.00',
  currency: 'GBP',
  payment_token: 'pm_card_visa',
};
export const cardPage = { ...cardPayment, payment_token: undefined };

export const LATER = { headers: { prefer: 'respond-async' } };

/** A simulator's behaviour: the payment stays open, and no callback about it arrives. */
export const STUCK = { outcome: 'hang', loseCallbacks: true };

/** A simulator's first flow for transfers of this type. */
export const flowOf = (sim, type) => sim.protocol.flows.find(({ request }) => request.type === type);

/** A simulator's first flow in which the payer gives a code. */
export const flowWithCode = (sim) => sim.protocol.flows.find(({ code }) => code);

/** A request that creates something, as against a log-in or a status query. */
export const isCreate = (ctx) => ctx.method === 'POST' && !/token|query/.test(ctx.path);

/** Gives the simulator's next payment a behaviour, and resolves the rest as usual. */
export function behaveNext(sim, behaviour) {
  const waiting = [behaviour];
  sim.script = () => waiting.shift();
}

/** What a simulator has moved, from its `since`th payment on, in thousandths. */
export const movedSince = (sim, since = 0) =>
  sim.payments.slice(since).reduce((total, payment) => total + moved(payment), 0n);

export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

/** A signed decimal in thousandths, by the simulators' arithmetic and not the gateway's. */
export const mills = (decimal) => (decimal.startsWith('-') ? -fromMajor(decimal.slice(1)) : fromMajor(decimal));

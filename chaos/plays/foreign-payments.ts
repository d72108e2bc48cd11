/** The provider already has a payment under our key, as after a database was wiped or copied. */
import type { Exchange } from '../../src/simulator/index.js';
import type { MadeUpReply } from '../../src/simulator/simulator.js';
import type { Actor } from '../actor.js';
import type { Dossier } from '../audit/dossiers.js';
import { wasStruck } from '../audit/blows.js';
import type { Intent, Order } from '../orders.js';
import type { Provider } from '../provider.js';
import { scripted } from '../scripts.js';
import { coded, digitsOf, flowOf, namesPhoneOf, withOwnPhone } from './accounts.js';
import type { Play, Scene } from './play.js';

/** Marks the other installation's request. */
const SOMEONE_ELSE = 'x-someone-else';

type Twist = { samePayee?: boolean; loseRequest?: boolean };

/** Sends the simulator a copy of the gateway's request, ahead of it. Gives the reply if that made no payment. */
async function payFirst(
  provider: Provider,
  ctx: Exchange,
  order: Order,
  payee: string,
): Promise<MadeUpReply | undefined> {
  const { host: _host, connection: _connection, 'content-length': _length, ...headers } = ctx.headers;
  const reply = await fetch(provider.url + ctx.url, {
    method: ctx.method,
    headers: { ...(headers as Record<string, string>), [SOMEONE_ELSE]: 'yes' },
    body: ctx.state.raw.toString().replace(digitsOf(order.flow), payee),
  });
  const body = await reply.text();
  const payment = provider.paymentFor(order);
  if (!payment) return { status: reply.status, body };
  payment.outside = true;
  provider.resolve(payment);
  return undefined;
}

/** Whether one of its sends had no answer on record by the next send, or by the close. */
function missedAnAnswer({ transfer: { sends, answers, closed_at } }: Dossier): boolean {
  const answeredBy = (time: Date | null) => answers.filter((at) => !time || at <= time).length;
  return sends.some((_, index) => answeredBy(sends[index + 1] ?? closed_at) <= index);
}

export function foreignPayments(): Play {
  const accounts = { 'mtn-momo': coded('mtn-momo'), mpesa: coded('mpesa'), pawapay: coded('pawapay') };
  const twists = new Map<Intent | undefined, Twist>();

  async function meetForeignPayment(actor: Actor, id: keyof typeof accounts, twist: Twist): Promise<void> {
    const provider = actor.provider(id);
    const flow = withOwnPhone(flowOf(accounts[id], 'payout'));
    // The other installation has its own callback URL.
    const order = actor.order(id, flow, { script: scripted({ loseCallbacks: true }) });
    const payee = digitsOf(twist.samePayee ? flow : withOwnPhone(flow));
    twists.set(order, twist);
    provider.interceptors.add(async (ctx) => {
      if (ctx.get(SOMEONE_ELSE) || !namesPhoneOf(ctx, flow)) return undefined;
      const earlier = provider.paymentFor(order);
      if (earlier) return void (earlier.outside = true);
      const refusal = await payFirst(provider, ctx, order, payee).catch(() => 'lost' as const);
      return refusal ?? (twist.loseRequest ? 'lost' : undefined);
    });
    await actor.start(order);
  }

  const scene = (name: string, twist: Twist): Scene => ({
    name,
    times: 1,
    act: (actor) =>
      Promise.all((['mtn-momo', 'mpesa', 'pawapay'] as const).map((id) => meetForeignPayment(actor, id, twist))),
  });

  return {
    accounts,
    scenes: [
      scene('our key was used for the same payee', { samePayee: true }),
      scene('our key was used for another payee', {}),
      scene('our key was used for another payee, and our request is lost', { loseRequest: true }),
    ],
    rules: {
      excuses: [
        {
          why: "the provider has someone else's payment under our key",
          kind: 'foreign_payment',
          applies: ({ intent, transfer }) => twists.has(intent) && transfer.status === 'pending',
        },
      ],
      waivers: [
        {
          // Once the answer to the first send is lost, nothing shows that the payment is not our own.
          why: 'a payment with our key, payee and amount was adopted after a disruption hit our send',
          rules: ['credited without money', 'books differ from the provider'],
          applies: (_, dossier, books) =>
            twists.get(dossier?.intent)?.samePayee === true &&
            !!dossier &&
            wasStruck(dossier, books) &&
            missedAnAnswer(dossier),
        },
      ],
    },
  };
}

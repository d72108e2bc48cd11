/** Payments that customers start at M-Pesa, and STK pushes that look like them. */
import { randomUUID } from 'node:crypto';
import { toMajor } from '../../src/simulator/amounts.js';
import { moved } from '../../src/simulator/float.js';
import type { Behaviour } from '../../src/simulator/behaviour.js';
import type { Actor } from '../actor.js';
import type { Books, Dossier } from '../audit/dossiers.js';
import { isOpen, total } from '../audit/evidence.js';
import { breach, judged, lag } from '../audit/findings.js';
import type { Rules } from '../audit/rules.js';
import { APP_ID } from '../client.js';
import type { Order } from '../orders.js';
import { scripted } from '../scripts.js';
import { coded, digitsOf, flowOf, withOwnPhone } from './accounts.js';
import type { Play, Scene } from './play.js';

const ACCOUNT = 'pay-bill';
const EQUAL_PUSHES = 12;

const isIncoming = ({ transfer, intent }: Dossier) => transfer.account_id === ACCOUNT && !intent;
const isOfPush = ({ payments }: Dossier) => payments.some(({ outside }) => !outside);
const paidByCustomers = ({ providers }: Books) =>
  providers.get(ACCOUNT)?.payments.filter((payment) => payment.outside && moved(payment) > 0n) ?? [];

/** `confirmedPushes` counts the confirmations without our reference that the gateway took. */
function* check(books: Books, confirmedPushes: number) {
  const incoming = books.unordered.filter(isIncoming);
  yield judged('push credited twice', confirmedPushes);
  for (const dossier of incoming.filter(({ transfer }) => transfer.settled > 0n)) {
    const { transfer, payments } = dossier;
    yield judged('pay bill credit without money');
    const booked = `${toMajor(transfer.settled)} is booked under ${transfer.receipt}`;
    if (isOfPush(dossier)) {
      yield breach('push credited twice', `${booked}, which is the money of an STK push.`, transfer.id);
    } else if (transfer.settled !== total(payments.map(moved))) {
      yield breach('pay bill credit without money', `${booked}, which the provider does not bear out.`, transfer.id);
    }
  }
  for (const { receipt } of paidByCustomers(books)) {
    const own = incoming.filter(({ transfer }) => transfer.receipt === receipt);
    const booked = own.filter(({ transfer }) => transfer.settled > 0n);
    const about = [`The receipt is ${receipt}.`, own[0]?.transfer.id, receipt] as const;
    yield* [judged('pay bill payment credited twice'), judged('pay bill payment not booked')];
    if (booked.length > 1) yield breach('pay bill payment credited twice', ...about);
    if (booked.length === 0) yield lag('pay bill payment not booked', ...about);
  }
}

const rules: Rules = {
  expects: isIncoming,
  excuses: [
    {
      why: 'a pay bill confirmation without our reference may be the money of an STK push',
      kind: 'unclaimed_payment',
      applies: (one) => isIncoming(one) && isOpen(one.transfer) && isOfPush(one),
    },
    {
      why: 'a forged pay bill confirmation names a receipt that the provider denies',
      kind: 'no_answer',
      applies: (one) => isIncoming(one) && isOpen(one.transfer) && one.payments.length === 0,
    },
  ],
  waivers: [
    {
      why: 'a pay bill payment is unknown, as its only confirmation was lost',
      rules: ['pay bill payment not booked'],
      applies: ({ subject, transferId }, _, books) =>
        !transferId &&
        paidByCustomers(books).some(
          (payment) => payment.receipt === subject && !books.providers.get(ACCOUNT)?.lastCallbackArrived(payment),
        ),
    },
  ],
  unknowables: [
    {
      why: 'a pay bill payment whose only confirmation was lost',
      applies: (payment, books) =>
        payment.outside === true &&
        paidByCustomers(books).includes(payment) &&
        !books.providers.get(ACCOUNT)?.lastCallbackArrived(payment) &&
        books.unordered.every(({ transfer }) => transfer.receipt !== payment.receipt),
    },
  ],
  count: ({ unordered }) => ({
    'payments that were booked': unordered.filter((one) => isIncoming(one) && one.transfer.settled > 0n),
  }),
};

export function payBill(): Play {
  const account = coded('mpesa', { file: { incoming_app: APP_ID } });
  const push = flowOf(account, 'collection');
  let confirmedPushes = 0;

  const customer = (name: string, times: number, behaviour: Behaviour): Scene => ({
    name,
    times,
    async act(actor) {
      // The order is never placed. It gives the payment its amount and its script.
      const { amount, flow } = actor.order(ACCOUNT, withOwnPhone(push), { script: scripted(behaviour) });
      const payment = { id: randomUUID(), key: '', amount, currency: 'KES', phone: digitsOf(flow) };
      actor.provider(ACCOUNT).accept(undefined, { kind: 'collection', ...payment, data: { account: 'INV7' } });
    },
  });

  /** Posts the push's pay bill confirmation as if the payer had typed an account number. Tries until it is taken. */
  async function confirmWithoutReference(actor: Actor, order: Order): Promise<void> {
    const provider = actor.provider(ACCOUNT);
    const payment = provider.paymentFor(order);
    // Its request was lost in a disruption.
    if (!payment) return;
    await actor.until('the payer to pay', () => payment.state === 'succeeded');
    const [confirmation] = provider.parcels({ ...payment, outside: true, data: { account: 'RENT' } }, 'succeeded');
    if (!confirmation) throw new Error('The pay bill URLs are not registered');
    await actor.poll(
      'a confirmation to be taken',
      async () => (await provider.courier.deliver(confirmation)).status === 200,
    );
    confirmedPushes += 1;
  }

  async function equalPushes(actor: Actor): Promise<void> {
    const orders: Order[] = [];
    while (orders.length < EQUAL_PUSHES) {
      const flow = withOwnPhone(push);
      const terms = { payer: digitsOf(flow), script: scripted({ loseCallbacks: true }) };
      orders.push(actor.order(ACCOUNT, flow, { ...terms, ...(orders[0] && { amount: orders[0].amount }) }));
    }
    for (const order of orders) await actor.start(order);
    const oldestMiddleNewest = [0, EQUAL_PUSHES / 2, EQUAL_PUSHES - 1].flatMap((place) => orders[place] ?? []);
    await Promise.all(oldestMiddleNewest.map((order) => confirmWithoutReference(actor, order)));
  }

  return {
    accounts: { [ACCOUNT]: account },
    prepare: ({ stage }) => stage.cluster.command(['providers', 'register', ACCOUNT]),
    scenes: [
      customer('a customer pays', 3, {}),
      customer('a customer pays, and the confirmation is repeated', 3, { copies: 3 }),
      customer('a customer pays, and the confirmation is lost', 1, { loseCallbacks: true }),
      customer('a confirmation is forged', 1, { outcome: 'decline', forge: true }),
      {
        name: 'a push is reported by its callback and by a confirmation',
        times: 3,
        act: (actor) => actor.start(actor.order(ACCOUNT, push, { script: scripted({ copies: 2 }) })),
      },
      {
        name: 'equal pushes lose their callbacks, and are confirmed without our reference',
        times: 1,
        act: equalPushes,
      },
    ],
    rules: { ...rules, check: (books) => check(books, confirmedPushes) },
  };
}

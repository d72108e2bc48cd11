/** Puts the three records of each transfer side by side. Payments are found by amount, not by the gateway's ids. */
import type { Payment } from '../../src/simulator/index.js';
import type { Told } from '../client.js';
import type { Heard } from '../inbox.js';
import type { Intent, Order } from '../plan.js';
import type { Provider } from '../provider.js';
import { groupBy } from '../tally.js';
import { type Evidence, isOpen, isUnpaid, type Stored, type StoredTransfer } from './evidence.js';

export type Dossier = {
  transfer: StoredTransfer;
  /** Undefined for a refund that the app did not ask for. */
  intent: Intent | undefined;
  provider: Provider;
  payments: Payment[];
  /** As the app received them, and the ids of those that the database has. */
  events: Heard[];
  storedEvents: string[];
  /** Every view of it that the app was given, in replies and events. */
  told: Told[];
  /** The kinds of its open cases. */
  cases: string[];
};

/** An order with all that came of it. `payments` has the provider's refunds too. */
export type Family = {
  order: Order;
  provider: Provider;
  payments: Payment[];
  root: Dossier | undefined;
  refunds: Dossier[];
};

export const membersOf = ({ root, refunds }: Family): Dossier[] => (root ? [root, ...refunds] : refunds);

/** Racing refunds can be for one amount. They are paired off, paid with paid, and any surplus goes to the first. */
function shareOut(refunds: Dossier[], payments: Payment[]): void {
  const transferRank = ({ transfer }: Dossier) => (isUnpaid(transfer) ? 2 : isOpen(transfer) ? 1 : 0);
  const paymentRank = ({ state }: Payment) => (state === 'succeeded' ? 0 : state === 'failed' ? 2 : 1);
  for (const [amount, group] of groupBy(payments, ({ requested }) => requested)) {
    const owners = refunds
      .filter(({ intent }) => intent?.amount === amount)
      .toSorted((a, b) => transferRank(a) - transferRank(b));
    for (const [index, payment] of group.toSorted((a, b) => paymentRank(a) - paymentRank(b)).entries()) {
      (owners[index] ?? owners[0])?.payments.push(payment);
    }
  }
}

export function compileFamilies({ orders, providers, app, inbox }: Evidence, stored: Stored): Family[] {
  const byReference = groupBy(stored.transfers, ({ reference }) => reference);
  const byParent = groupBy(stored.transfers, ({ parent_id }) => parent_id);
  const received = groupBy(inbox.events.values(), ({ data }) => data.id);
  const storedEvents = groupBy(stored.events, ({ transfer_id }) => transfer_id);
  const cases = groupBy(stored.openCases, ({ transfer_id }) => transfer_id);
  const startReplies = [...app.answers.values()].flat().flatMap((answer) => (answer.ok ? answer.body : []));
  const replies = groupBy([...startReplies, ...app.actionReplies], ({ id }) => id);
  const everyPayment = [...providers.values()].flatMap(({ payments }) => payments);
  const byAmount = groupBy(everyPayment, (payment) => (payment.parent ?? payment).requested);

  return orders.flatMap((order): Family | [] => {
    const provider = providers.get(order.account);
    if (!provider) return [];
    const open = (transfer: StoredTransfer, intent: Intent | undefined, payments: Payment[] = []): Dossier => {
      const events = received.get(transfer.id) ?? [];
      return {
        transfer,
        intent,
        provider,
        payments,
        events,
        storedEvents: storedEvents.get(transfer.id)?.map(({ id }) => id) ?? [],
        told: [...(replies.get(transfer.id) ?? []), ...events.map(({ data }) => data)],
        cases: cases.get(transfer.id)?.map(({ kind }) => kind) ?? [],
      };
    };
    const payments = byAmount.get(order.amount) ?? [];
    const [transfer] = byReference.get(order.key) ?? [];
    const ownPayments = payments.filter(({ parent }) => !parent);
    const intentOf = ({ reference }: StoredTransfer) => order.refunds.find(({ key }) => key === reference);
    const refunds = (byParent.get(transfer?.id ?? '') ?? []).map((refund) => open(refund, intentOf(refund)));
    const askedFor = payments.filter(({ parent, outside }) => parent && !outside);
    shareOut(refunds, askedFor);
    return { order, provider, payments, root: transfer && open(transfer, order, ownPayments), refunds };
  });
}

/**
 * Puts three records of each transfer side by side: the provider's, the database's and the app's. Payments are found
 * by their amounts, so that no id of the gateway's is trusted.
 */
import type { Payment } from '../../src/simulator/index.js';
import type { Told } from '../client.js';
import type { Heard } from '../inbox.js';
import type { Intent, Order, OrderBook } from '../orders.js';
import type { Provider } from '../provider.js';
import type { Stage } from '../stage.js';
import { groupBy } from '../tally.js';
import { isOpen, isUnpaid, type Stored, type StoredDecision, type StoredTransfer } from './evidence.js';

export type Dossier = {
  transfer: StoredTransfer;
  /** Undefined where the app did not ask for it. */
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
  decisions: StoredDecision[];
};

/** An order with all that came of it. `payments` has the provider's refunds too. */
export type Family = {
  order: Order;
  payments: Payment[];
  root: Dossier | undefined;
  /** For a row of a batch: the transfers before `root` that a retry replaced. */
  earlierTries: Dossier[];
  refunds: Dossier[];
};

/** The three records, matched up. */
export type Books = Stage & {
  stored: Stored;
  families: Family[];
  /** Transfers that no order explains. Their payments are found by receipt. */
  unordered: Dossier[];
  familyOf: (order: Order) => Family | undefined;
  dossierOf: (order: Order) => Dossier | undefined;
  /** Those of a play's orders, and of their refunds. */
  dossiersOf: (play: string) => Dossier[];
};

export const metFault = ({ intent, provider }: Dossier): boolean =>
  intent !== undefined && provider.played.has(intent) && intent.script.faults.length > 0;

/** The idempotency key that made a transfer. That is its reference, unless it is a replacement. */
export function keyOf(book: OrderBook, { amount, reference }: StoredTransfer): string | null {
  const order = book.behind({ amount });
  return order?.replaces === reference ? order.key : reference;
}

export const membersOf = ({ root, earlierTries, refunds }: Family): Dossier[] =>
  root ? [...earlierTries, root, ...refunds] : refunds;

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

type Opener = (transfer: StoredTransfer, intent?: Intent, payments?: Payment[]) => Dossier;

function opener({ providers, app, inbox }: Stage, stored: Stored): Opener {
  const received = groupBy(inbox.events.values(), ({ data }) => data.id);
  const storedEvents = groupBy(stored.events, ({ transfer_id }) => transfer_id);
  const cases = groupBy(stored.openCases, ({ transfer_id }) => transfer_id);
  const decisions = groupBy(stored.decisions, ({ transfer_id }) => transfer_id);
  const startReplies = [...app.answers.values()].flat().flatMap((answer) => (answer.ok ? answer.body : []));
  const replies = groupBy([...startReplies, ...app.actionReplies], ({ id }) => id);
  return (transfer, intent, payments = []) => {
    const provider = providers.get(transfer.account_id);
    if (!provider) throw new Error(`${transfer.id} is at ${transfer.account_id}, which is no account of the run`);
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
      decisions: decisions.get(transfer.id) ?? [],
    };
  };
}

/** A payment belongs to the last try that had been sent by then, or else to the first. */
function triesOf(order: Order, transfers: StoredTransfer[], payments: Payment[], open: Opener): Dossier[] {
  const tries = order.inBatch ? transfers : transfers.slice(0, 1);
  const ownerOf = ({ createdAt }: Payment) =>
    tries.findLast(({ sends }) => sends.some((at) => at <= createdAt)) ?? tries[0];
  return tries.map((transfer) =>
    open(
      transfer,
      order,
      payments.filter((payment) => ownerOf(payment) === transfer),
    ),
  );
}

function compileFamilies({ book, providers }: Stage, stored: Stored, open: Opener): Family[] {
  const byKey = groupBy(stored.transfers, (transfer) => keyOf(book, transfer));
  const byParent = groupBy(stored.transfers, ({ parent_id }) => parent_id);
  const everyPayment = [...providers.values()].flatMap(({ payments }) => payments);
  const byOrder = groupBy(everyPayment, (payment) => book.behind(payment));
  return [...book.placed].map((order) => {
    const payments = byOrder.get(order) ?? [];
    const ours = payments.filter(({ outside }) => !outside);
    const [ownPayments, askedBack] = [ours.filter(({ parent }) => !parent), ours.filter(({ parent }) => parent)];
    const earlierTries = triesOf(order, byKey.get(order.key) ?? [], ownPayments, open);
    const root = earlierTries.pop();
    const intentOf = ({ reference, origin }: StoredTransfer) =>
      origin === 'app' && reference === null
        ? order.automaticRefund
        : order.refunds.find(({ key }) => key === reference);
    const refunds = (byParent.get(root?.transfer.id ?? '') ?? []).map((refund) => open(refund, intentOf(refund)));
    shareOut(refunds, askedBack);
    return { order, payments, root, earlierTries, refunds };
  });
}

export function compileBooks(stage: Stage, stored: Stored): Books {
  const open = opener(stage, stored);
  const families = compileFamilies(stage, stored, open);
  const ordered = new Set(families.flatMap(membersOf).map(({ transfer }) => transfer));
  const byReceipt = new Map(
    [...stage.providers].map(([account, { payments }]) => [account, groupBy(payments, ({ receipt }) => receipt)]),
  );
  const paymentsOf = ({ account_id, receipt }: StoredTransfer) => byReceipt.get(account_id)?.get(receipt ?? '');
  const unordered = stored.transfers.flatMap((one) => (ordered.has(one) ? [] : open(one, undefined, paymentsOf(one))));
  const byOrder = new Map(families.map((family) => [family.order, family]));
  const byPlay = groupBy(families, ({ order }) => order.play);
  return {
    ...stage,
    stored,
    families,
    unordered,
    familyOf: (order) => byOrder.get(order),
    dossierOf: (order) => byOrder.get(order)?.root,
    dossiersOf: (play) => byPlay.get(play)?.flatMap(membersOf) ?? [],
  };
}

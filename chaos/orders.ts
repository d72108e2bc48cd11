/** What the app asks for, and how each payment at a provider is traced back to it. */
import type { Flow, Mills, NewPayment, Traits } from '../src/simulator/index.js';
import type { Script } from './scripts.js';

/** `key` is the idempotency key and, as a rule, the reference. */
export type Intent = { key: string; amount: Mills; traits: Traits; script: Script };

export type Order = Intent & {
  play: string;
  /** Undefined: a route chooses. */
  account: string | undefined;
  /** For a replacement: the key of the order whose reference it takes. */
  replaces?: string;
  /** For an order whose amount is not its own: the digits of the payer's number, which is. */
  payer?: string;
  flow: Flow;
  /** The app sends the request twice at once. */
  doubled: boolean;
  respondAsync: boolean;
  /** How long the payer, the app and the merchant each take over their next step. */
  thinkMs: number;
  /** What the app does with a hold on a card. With both, they race. */
  hold?: { capture?: Mills; cancel?: boolean };
  cancelAfterMs?: number;
  /** Asked for all at once. They may add up to more than was paid. */
  refunds: Intent[];
  dashboardRefund?: Intent;
  /** The refund that the gateway may make by itself, for a payout with `refund_on_failure`. */
  automaticRefund?: Intent;
  /** It is a row of a batch, and no request of its own. */
  inBatch?: boolean;
  dispute?: 'won' | 'lost' | 'open';
};

export type Draft = Pick<Order, 'play' | 'account' | 'flow' | 'script'> & Partial<Order>;

const LEAST_AMOUNT = 2000;

/** Gives each order an amount of its own, by which its payments are found without any id of the gateway's. */
export class OrderBook {
  /** Those that the app has asked for. */
  readonly placed = new Set<Order>();
  private readonly byKey = new Map<string | null, Order>();
  private readonly byMark = new Map<string, Order>();

  constructor(private readonly seed: number) {}

  add(draft: Draft): Order {
    const serial = this.byKey.size + 1;
    const order: Order = {
      key: `order-${this.seed}-${serial}`,
      amount: BigInt(LEAST_AMOUNT + serial) * 1000n,
      traits: draft.flow,
      doubled: false,
      respondAsync: false,
      thinkMs: 0,
      refunds: [],
      ...draft,
    };
    this.byKey.set(order.key, order);
    this.byMark.set(order.payer ? `${order.amount} ${order.payer}` : `${order.amount}`, order);
    return order;
  }

  withKey(key: string | null): Order | undefined {
    return this.byKey.get(key);
  }

  /** The order behind a payment or, for a refund, behind its collection. */
  behind(payment: Pick<NewPayment, 'amount' | 'phone' | 'parent'> & { requested?: Mills }): Order | undefined {
    const { amount, requested = amount, phone } = payment.parent ?? payment;
    return this.byMark.get(`${requested} ${phone}`) ?? this.byMark.get(`${requested}`);
  }
}

/** What one provider's simulator supplies: its wire protocol. The kit supplies the ledger and the misbehaviour. */
import type { Router } from '@koa/router';
import type { ParameterizedContext } from 'koa';
import type { Mills } from './amounts.js';
import type { Behaviour } from './behaviour.js';

export type PaymentState =
  | 'pending'
  | 'authorised'
  | 'succeeded'
  | 'failed'
  | 'expired'
  | 'cancelled'
  /** Paid, and then returned whole. A card payment is disputed instead. */
  | 'reversed'
  /** Still pending, but shown under a status that no document lists. */
  | 'unlisted';

/** Its times are epoch milliseconds. */
export type Dispute = {
  id: string;
  amount: Mills;
  state: 'open' | 'lost' | 'won';
  openedAt: number;
  changedAt: number;
};

export type NewPayment = {
  kind: 'collection' | 'payout' | 'refund';
  /** The provider's id, in its own shape. */
  id: string;
  /** The merchant's reference; empty where the protocol carries none. */
  key: string;
  amount: Mills;
  currency: string;
  phone?: string | undefined;
  /** The bank account or short number that is paid, which chooses a scenario as a phone number does. */
  account?: string | undefined;
  /** A card token or e-mail address, which can choose a scenario. */
  hint?: string | undefined;
  /** The collection that a refund returns. */
  parent?: Payment | undefined;
  /** Nothing happens until the payer uses the hosted page, or the protocol calls `resolve` for a code. */
  waitsFor?: 'page' | 'code' | undefined;
  /** Its outcome is known within the request. */
  instant?: boolean;
  manualCapture?: boolean;
  /** Where its callbacks go, if not to the account's URL. */
  callbackUrl?: string | undefined;
  returnUrl?: string | undefined;
  /** Whatever else the protocol has to remember. */
  data?: Record<string, string | undefined>;
};

export type Payment = NewPayment & {
  /** Counts from 1, for making further ids. */
  serial: number;
  state: PaymentState;
  /** What the merchant asked for. `amount` is what moved, or would. */
  requested: Mills;
  /** Why it failed. */
  cause?: 'declined' | 'no_float';
  /** Ten upper-case letters and digits. */
  receipt: string;
  /** Declined tries on a page that stays open. */
  declines: number;
  refunds: Payment[];
  disputes: Dispute[];
  /** Made in the provider's dashboard or by the payer, not through the API. */
  outside?: boolean;
  createdAt: Date;
  /** When its state last changed, in epoch milliseconds. */
  changedAt?: number;
  behaviour: Behaviour;
  data: Record<string, string | undefined>;
};

/** What a fee can depend on. */
export type Chargeable = Pick<Payment, 'kind' | 'amount' | 'currency' | 'data'>;

/** `declined`: one try on an open page. `dispute`: the last of `payment.disputes` changed. */
export type Change = PaymentState | 'declined' | 'dispute';

export type Callback = {
  /** Default: the payment's `callbackUrl`, or else the account's. */
  url?: string | undefined;
  method?: 'GET' | 'POST' | 'PUT';
  body: string;
  /** Called at each delivery, so that a signature with a time in it is fresh. `content-type` defaults to JSON. */
  headers?(url: URL): Record<string, string>;
};

/** `ctx.state.json` and `ctx.state.form` hold the parsed request, with JSON numbers as numbers. */
export type Exchange = ParameterizedContext<ExchangeState>;
export type ExchangeState = { raw: Buffer; json: Wire; form: Wire; payment?: Payment };
/** A request body, which a simulator reads as loosely as the wire allows and checks by hand. */
// oxlint-disable-next-line typescript/no-explicit-any
export type Wire = any;

/**
 * One way of moving money through the provider. The conformance suite, the sandbox and the fault run play every flow.
 */
export type Flow = {
  name: string;
  /**
   * A body for `POST /v1/transfers`, without `provider` and `reference`. Callers change the amount, so any whole amount
   * up to 200,000 must work.
   */
  request: { type: 'collection' | 'payout'; amount: string; currency: string; [field: string]: unknown };
  /** The one-time code that the payer has to give. */
  code?: string;
  /** What the provider can do to such a payment, or let us do. */
  can?: (
    | 'late_success'
    | 'reverse'
    | 'dispute'
    | 'refund'
    | 'partial_refund'
    | 'outside_refund'
    | 'manual_capture'
    | 'cancel'
  )[];
} & Traits;

export type Traits = {
  /** No callback is ever sent for it. */
  silent?: boolean;
  /** No message that the gateway can trust states the amount, so a wrong one cannot be seen or cannot happen. */
  amountNotReported?: boolean;
  /** Set if no query can find a payment whose reply was lost. Says what can: its `callback`, or `nothing`. */
  afterLostReply?: 'callback' | 'nothing';
  /** An exception to `afterLostReply`: once it is paid, the provider lists it under the merchant's key. */
  listedOncePaid?: boolean;
  /** The provider has no duplicate guard. A request is never resent, so one that was lost on the way needs a person. */
  unguarded?: boolean;
  /** No status call reports on it. */
  unqueryable?: boolean;
  /** A refusal is kept under the request's key, so a resend can prove that no earlier send was carried out. */
  keepsRefusals?: boolean;
};

/** What the simulator kit offers to a protocol. */
export type World = {
  readonly url: string;
  /** The account's callback URL, as set in the provider's dashboard. */
  callbackUrl: string | undefined;
  /** While true, every currency is in low float. */
  floatLow: boolean;
  /** The balance follows payments and their fees, and is zero in low float. A refund or dispute can overdraw it. */
  balanceOf(currency: string): Mills;
  /** Whether a payout and its fee can be paid. If not, the protocol refuses it, or the kit fails it with `no_float`. */
  covers(payout: Pick<Payment, 'currency' | 'amount'>): boolean;
  readonly payments: Payment[];
  /** Records a payment and starts it on its course. Guarding against repeats is the protocol's own business. */
  accept(ctx: Exchange | undefined, payment: NewPayment): Payment;
  byKey(key: string): Payment | undefined;
  byId(id: string): Payment | undefined;
  /** Gives a waiting payment the outcome that its behaviour calls for. */
  resolve(payment: Payment): void;
  move(payment: Payment, state: PaymentState): void;
  capture(payment: Payment, amount?: Mills): void;
  refundable(payment: Payment): Mills;
  pageUrl(payment: Payment): string;
  /** Sends an answer that belongs to no change of state, such as the result of a status query. */
  post(callback: Callback & { url: string }): void;
  /** A `sole` token cancels the one before it in its scope. */
  issueToken(scope: string, options?: { sole?: boolean }): string;
  /** Whether the request has a live `Authorization: Bearer` token. */
  hasToken(ctx: Exchange, scope: string): boolean;
};

export type Protocol = {
  /** The account's `settings`: fixed credentials that this simulator accepts. */
  settings: Record<string, unknown>;
  flows: Flow[];
  refunds?: Traits;
  /** Whether a callback that gets no 2xx is sent again. */
  retriesCallbacks: boolean;
  /** Whether a decline leaves the hosted page open for another try. */
  pageAllowsRetry?: boolean;
  /** `ctx.body` may hold bigints and `wireNumber`s, which go out as JSON numbers. */
  serve(router: Router<ExchangeState>, world: World): void;
  /**
   * What the provider posts for a change, if anything. A `forged` callback is one that a stranger could make. It has a
   * wrong signature if the provider signs. It goes to a guessed URL if the URL is the only proof of the outcome, and
   * otherwise to the real URL.
   */
  callbacks(payment: Payment, change: Change, context: { world: World; forged: boolean }): Callback[];
  /** What the provider takes from the balance for a payment that succeeds. Default: nothing. */
  fee?(payment: Chargeable): Mills;
  /** The provider's way of saying "too many requests". Default: a bare 429. */
  throttle?(ctx: Exchange): void;
};

/**
 * One of the user's accounts, with the simulator's credentials. `protocol` is undefined if its market is not simulated.
 */
export type Simulation = { settings: Record<string, unknown>; protocol: Protocol | undefined };

import { createHash } from 'node:crypto';
import type { Parcel } from '../src/simulator/courier.js';
import {
  type Callback,
  type Change,
  type Exchange,
  type Mills,
  type NewPayment,
  type Payment,
  type PaymentState,
  type Protocol,
  wireJson,
} from '../src/simulator/index.js';
import { type Fault, type MadeUpReply, Simulator } from '../src/simulator/simulator.js';
import type { Intent, Order, OrderBook } from './orders.js';
import type { Random } from './random.js';
import type { Script } from './scripts.js';
import type { Tally } from './tally.js';

/** What happened to a payment on its way, which its final state does not show. */
export type Course = {
  paidAt?: number;
  /** It really was failed, expired or cancelled before it was paid. */
  paidLate?: boolean;
  /** When it first failed, or came back. */
  failedAt?: number;
  replyLost?: boolean;
  /** A refund of it was refused, and that reply was spoilt. */
  refusalLost?: boolean;
  /** The label of the last callback that was made for it. */
  lastCallback?: string;
  /** By when the gateway had stored its last perfect forgery, if it met one. */
  forgedAt?: number;
};

const courses = new WeakMap<Payment, Course>();

export function courseOf(payment: Payment): Course {
  const course = courses.get(payment) ?? {};
  courses.set(payment, course);
  return course;
}

type Interference = Fault | MadeUpReply | undefined;
/** Sees each request before the provider does, and may name what takes the place of acting on it. */
export type Interceptor = (ctx: Exchange) => Interference | Promise<Interference>;

/** All deliveries of one content to one URL. */
export type Post = {
  payment: Payment | undefined;
  firstSentAt: number;
  deliveries: number;
  /** The statuses that the provider's own deliveries got, and those that a forger's got. */
  genuine: Set<number>;
  forged: Set<number>;
  /** A forgery that nothing could tell from the real thing: unsigned, and sent to the real secret URL. */
  perfectForgery: boolean;
};

const NOISE_PERCENT = 4;
/**
 * The requests that are spoilt at random. One that starts a payment is spoilt only by its script, so that each loss is
 * on record.
 */
const STARTS_NOTHING = /query|token$|status|captur|cancel|void|expire|fail-enqueued|init$|recipient|otp/i;

/** A simulator that plays each order's script, and keeps a record of all that it lost or spoilt. */
export class Provider extends Simulator {
  readonly posts = new Map<string, Post>();
  /** Intents whose scripts were played, and those of them whose first request was dropped. */
  readonly played = new Set<Intent>();
  readonly dropped = new Set<Intent>();
  noisy = false;
  lastTokenAt = 0;
  readonly interceptors = new Set<Interceptor>();
  private tidiedCalls = 0;
  private readonly replied = new Set<Intent>();

  constructor(
    protocol: Protocol,
    private readonly book: OrderBook,
    private readonly random: Random,
    private readonly faults: Tally,
  ) {
    super(protocol);
    this.script = (details) => this.behaviourOf(details);
    this.interfere = (ctx) => this.intercept(ctx);
    this.spoilReply = (ctx) => this.spoil(ctx);
  }

  /** How many requests have reached it. */
  get calls(): number {
    return this.tidiedCalls + this.requests.length;
  }

  paymentFor(order: Order): Payment | undefined {
    return this.payments.findLast((payment) => !payment.parent && this.book.behind(payment) === order);
  }

  /** Whether the gateway took the last callback that was made for the payment. */
  lastCallbackArrived(payment: Payment): boolean {
    return this.posts.get(courseOf(payment).lastCallback ?? '')?.genuine.has(200) ?? false;
  }

  /**
   * Whether the payment failed, and a forged receipt may be the last callback that the gateway stored for it. The true
   * one is certainly the later only if it was first sent after the forgery had been answered.
   */
  deniesForgedReceipt(payment: Payment): boolean {
    const { lastCallback = '', forgedAt } = courseOf(payment);
    if (payment.state !== 'failed' || forgedAt === undefined) return false;
    return !this.lastCallbackArrived(payment) || (this.posts.get(lastCallback)?.firstSentAt ?? 0) <= forgedAt;
  }

  override accept(ctx: Exchange | undefined, details: NewPayment): Payment {
    const intent = this.intentOf(details);
    if (ctx && intent && !this.played.has(intent)) {
      this.played.add(intent);
      for (const fault of intent.script.faults) this.faults.count(fault);
      if (intent.script.dropRequest) this.drop(ctx, intent, intent.script.dropRequest);
    }
    const payment = super.accept(ctx, details);
    const { reply = 'late' } = payment.behaviour;
    ctx?.res.once('close', () => (courseOf(payment).replyLost = reply !== 'late' || !ctx.res.writableFinished));
    return payment;
  }

  override resolve(payment: Payment): void {
    super.resolve(payment);
    const { outcome } = payment.behaviour;
    if (outcome !== 'hang' && outcome !== 'unlisted') return;
    // A payment that waits for its payer never hangs for good, since the gateway would rightly wait an hour for the payer.
    const stallMs = this.intentOf(payment)?.script.stallMs ?? (payment.waitsFor && 5000);
    if (!stallMs) return;
    void this.courier.later(stallMs, () => ['pending', 'unlisted'].includes(payment.state) && this.pay(payment));
  }

  override move(payment: Payment, state: PaymentState): void {
    const course = courseOf(payment);
    const isFirstSuccess = state === 'succeeded' && course.paidAt === undefined;
    if (isFirstSuccess) {
      course.paidAt = Date.now();
      course.paidLate = ['failed', 'expired', 'cancelled'].includes(payment.state);
    }
    if (['failed', 'expired', 'cancelled', 'reversed'].includes(state)) course.failedAt ??= Date.now();
    super.move(payment, state);
    const order = isFirstSuccess && payment.kind === 'collection' && this.book.behind(payment);
    if (order) this.afterPaying(payment, order);
  }

  override parcels(payment: Payment, change: Change, forged = false): Parcel[] {
    const parcels = super.parcels(payment, change, forged).map(labelled);
    const last = parcels.at(-1);
    if (last && !forged) courseOf(payment).lastCallback = labelOf(last.url);
    return parcels;
  }

  override issueToken(scope: string, options?: { sole?: boolean }): string {
    this.lastTokenAt = Date.now();
    return super.issueToken(scope, options);
  }

  override post(callback: Callback & { url: string }): void {
    super.post(labelled(callback));
  }

  /** Empties the simulator's lists of requests and deliveries, to save memory. `posts` keeps what the auditor needs. */
  tidy(): void {
    this.tidiedCalls += this.requests.splice(0).length;
    for (const { parcel, status, sentAt, endedAt } of this.courier.deliveries.splice(0)) {
      // A forgery is made from a copy of its payment.
      const payment = parcel.payment && this.payments[parcel.payment.serial - 1];
      const label = labelOf(parcel.url);
      const post = this.posts.get(label) ?? {
        payment,
        firstSentAt: sentAt,
        deliveries: 0,
        genuine: new Set(),
        forged: new Set(),
        perfectForgery: false,
      };
      this.posts.set(label, post);
      const statuses = post[parcel.forged ? 'forged' : 'genuine'];
      const wasTaken = statuses.has(200);
      post.firstSentAt = Math.min(post.firstSentAt, sentAt);
      post.deliveries += 1;
      statuses.add(status);
      if (!parcel.forged || !payment) continue;
      const realUrl = payment.callbackUrl ?? this.callbackUrl ?? '';
      post.perfectForgery = realUrl.includes('/cb/') && parcel.url.startsWith(realUrl);
      if (post.perfectForgery && !wasTaken) courseOf(payment).forgedAt = endedAt;
    }
  }

  private async intercept(ctx: Exchange): Promise<Interference> {
    for (const interceptor of this.interceptors) {
      const interference = await interceptor(ctx);
      if (interference) return interference;
    }
    return this.noise(ctx, 'request', ['throttle', 'error', 'html', 'lost']);
  }

  private spoil(ctx: Exchange): Fault | undefined {
    const { payment } = ctx.state;
    // A refused refund is no payment. Where the refusal is kept with the collection, it gets the collection's reply fault.
    if (payment && ctx.status >= 400 && ctx.path.includes('refund') && (payment.behaviour.reply ?? 'late') !== 'late')
      courseOf(payment).refusalLost = true;
    return ctx.method === 'GET' ? undefined : this.noise(ctx, 'reply', ['error', 'lost']);
  }

  private intentOf(payment: NewPayment & { requested?: Mills }): Intent | undefined {
    const order = this.book.behind(payment);
    if (!order || !payment.parent) return order;
    const asked = payment.requested ?? payment.amount;
    return [...order.refunds, order.dashboardRefund, order.automaticRefund].find((refund) => refund?.amount === asked);
  }

  /** Only an intent's first payment has its reply spoilt, so that a page made in place of a lost one can arrive. */
  private behaviourOf(details: NewPayment): Script['behaviour'] {
    const intent = this.intentOf(details);
    if (!intent) return {};
    const { behaviour } = intent.script;
    if (this.replied.has(intent)) return { ...behaviour, reply: undefined };
    this.replied.add(intent);
    return behaviour;
  }

  /** Answers at once, and throws to keep the protocol from going on to record a payment. */
  private drop(ctx: Exchange, intent: Intent, how: NonNullable<Script['dropRequest']>): never {
    this.dropped.add(intent);
    ctx.body = {};
    ctx.status = how === 'throttle' ? 429 : 500;
    if (how === 'throttle') this.protocol.throttle?.(ctx);
    if (how === 'lost') ctx.socket.destroy();
    else ctx.res.end(wireJson(ctx.body));
    throw new Error('The request was dropped');
  }

  private noise(ctx: Exchange, part: string, kinds: Fault[]): Fault | undefined {
    const spared = !this.noisy || (ctx.method !== 'GET' && !STARTS_NOTHING.test(ctx.path.replace(/\/$/, '')));
    if (spared || !this.random.percent(NOISE_PERCENT)) return undefined;
    this.faults.count(`${part} of a query, log-in, capture or cancel spoilt`);
    return this.random.pick(kinds);
  }

  private afterPaying(payment: Payment, { dispute, dashboardRefund, thinkMs }: Order): void {
    const later = (work: () => void) => void this.courier.later(thinkMs, work);
    if (dashboardRefund) {
      later(() => {
        if (this.refundable(payment) < dashboardRefund.amount) return;
        this.faults.count('refund in the dashboard');
        this.refundOutside(payment, dashboardRefund.amount);
      });
    }
    if (dispute) {
      later(() => {
        this.faults.count(`dispute, ${dispute}`);
        this.openDispute(payment);
        if (dispute !== 'open') later(() => this.closeDispute(payment, dispute));
      });
    }
  }
}

/**
 * The gateway keeps a callback's query string, so a label there finds it in the database. The label follows from the
 * content, and so makes no two callbacks differ that would otherwise be the same.
 */
function labelled<Sent extends Callback & { url: string }>(callback: Sent): Sent {
  const label = createHash('sha256').update(callback.url).update(callback.body).digest('hex').slice(0, 16);
  return { ...callback, url: `${callback.url}?label=${label}` };
}

const labelOf = (url: string): string => url.slice(url.lastIndexOf('=') + 1);

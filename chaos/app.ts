import { setTimeout as sleep } from 'node:timers/promises';
import { toMajor } from '../src/simulator/index.js';
import type { Answer, AppEvent, Call, Client, Told } from './client.js';
import type { Intent, Order, OrderBook } from './orders.js';
import type { Provider } from './provider.js';

const FEED_PAGE = 100;

/** Plays the app and its customers. They act only on what the gateway has told the app, by a reply or an event. */
export class App {
  /** The answers to each request for a transfer, by its key. */
  readonly answers = new Map<string, Answer<Told>[]>();
  /** What the gateway answered to captures, cancels and codes. */
  readonly actionReplies: Told[] = [];
  /** Event ids, as the feed gave them. */
  readonly feed: string[] = [];
  /** Each transfer as its last event showed it, by its id. */
  readonly lastHeard = new Map<string, Told>();
  private cursor = '';
  private readonly done = new Set<string>();
  private readonly tasks = new Set<Promise<unknown>>();

  constructor(
    private readonly book: OrderBook,
    private readonly client: Client,
    private readonly providers: Map<string, Provider>,
    private readonly ending: AbortSignal,
  ) {}

  get busy(): boolean {
    return this.tasks.size > 0;
  }

  place(order: Order): void {
    this.after(0, () => this.start(order));
    if (order.doubled) this.after(0, () => this.start(order));
  }

  async start(order: Order): Promise<Answer<Told>> {
    const { key, account, flow, amount, hold, replaces, respondAsync, cancelAfterMs } = order;
    this.book.placed.add(order);
    const terms = { provider: account, amount: toMajor(amount), reference: replaces ?? key };
    const answer = await this.ask(key, {
      path: '/v1/transfers',
      body: { ...flow.request, ...terms, ...(hold && { capture: 'manual' }) },
      headers: respondAsync ? { prefer: 'respond-async' } : undefined,
    });
    if (!answer.ok) return answer;
    if (cancelAfterMs !== undefined) this.after(cancelAfterMs, () => this.act(answer.body, 'cancel'));
    this.react(answer.body);
    return answer;
  }

  /** Asks for a refund that the order did not plan. */
  refund(order: Order, told: Told, refund: Intent): Promise<Answer<Told>> {
    order.refunds.push(refund);
    this.done.add(`${order.key} ${refund.key}`);
    return this.askForRefund(told, refund);
  }

  /** A refusal is in order here: the action may have come too late, or lost its race. */
  async act({ id }: Told, action: string, body: object = {}): Promise<boolean> {
    const answer = await this.client.call({ path: `/v1/transfers/${id}/${action}`, body });
    if (answer.ok) this.actionReplies.push(answer.body);
    return answer.ok;
  }

  onEvent({ type, data }: AppEvent): void {
    const order = this.book.withKey(data.reference);
    this.lastHeard.set(data.id, data);
    // Each such event asks anew, as when a code was lost on its way to the provider.
    if (order && type === 'transfer.action_required' && data.next_action?.type === 'input') {
      this.after(order.thinkMs, () => this.act(data, 'input', { code: order.flow.code }));
    }
    this.react(data);
  }

  /** Reads the feed up to its present end. */
  async readFeed(): Promise<void> {
    for (;;) {
      const path = `/v1/events?limit=${FEED_PAGE}${this.cursor && `&after=${this.cursor}`}`;
      const page = await this.client.call<{ data: AppEvent[]; next: string | null }>({ path });
      if (!page.ok) throw new Error(`The feed was refused: ${page.detail}`);
      this.feed.push(...page.body.data.map(({ id }) => id));
      this.cursor = page.body.next ?? this.cursor;
      if (page.body.data.length < FEED_PAGE) return;
    }
  }

  private react(told: Told): void {
    const order = this.book.withKey(told.reference);
    if (!order) return;
    const once = (step: string, work: () => unknown) => {
      if (this.done.has(`${order.key} ${step}`)) return;
      this.done.add(`${order.key} ${step}`);
      this.after(order.thinkMs, work);
    };
    const page = told.next_action?.url;
    if (page) once(page, () => this.usePage(told, page));
    const { capture, cancel } = told.status === 'authorised' ? (order.hold ?? {}) : {};
    if (capture) once('capture', () => this.act(told, 'capture', { amount: toMajor(capture) }));
    if (cancel) once('cancel', () => this.act(told, 'cancel'));
    for (const refund of told.status === 'succeeded' ? order.refunds : []) {
      once(refund.key, () => this.askForRefund(told, refund));
    }
  }

  private askForRefund({ id }: Told, { key, amount }: Intent): Promise<Answer<Told>> {
    return this.ask(key, { path: `/v1/transfers/${id}/refunds`, body: { amount: toMajor(amount) } });
  }

  private usePage({ provider: account }: Told, url: string): void {
    const provider = this.providers.get(account);
    const payment = provider?.byId(decodeURIComponent(url.slice(url.lastIndexOf('/') + 1)));
    if (payment) provider?.resolve(payment);
  }

  private async ask(key: string, { path, body, headers }: Call): Promise<Answer<Told>> {
    const call = { path, body: { reference: key, ...body }, headers: { ...headers, 'idempotency-key': key } };
    const answer = await this.client.call(call);
    this.answers.set(key, [...(this.answers.get(key) ?? []), answer]);
    return answer;
  }

  private after(delayMs: number, work: () => unknown): void {
    const task = sleep(delayMs, undefined, { signal: this.ending })
      .then(work)
      .catch((error: unknown) => {
        if (!this.ending.aborted) throw error;
      })
      .finally(() => this.tasks.delete(task));
    this.tasks.add(task);
  }
}

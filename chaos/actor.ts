/** What a scene acts through: it places orders as the app, and waits for what the app is told. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Flow, Payment } from '../src/simulator/index.js';
import { isOpen } from './audit/evidence.js';
import type { Told } from './client.js';
import type { Order } from './orders.js';
import type { Provider } from './provider.js';
import type { Random } from './random.js';
import { scripted } from './scripts.js';
import type { Stage } from './stage.js';

const CHECK_EVERY_MS = 100;
/** For a wait that calls the gateway. */
const POLL_EVERY_MS = 1000;
const MOST_PROBES = 3;

/** The gateway did not do what a scene was waiting for. */
export class Stall extends Error {
  constructor(
    message: string,
    readonly transferId?: string,
  ) {
    super(message);
  }
}

type Look<Value> = () => Value | false | undefined | Promise<Value | false | undefined>;

export class Actor {
  constructor(
    readonly stage: Stage,
    readonly play: string,
    readonly random: Random,
  ) {}

  provider(account: string): Provider {
    const provider = this.stage.providers.get(account);
    if (!provider) throw new Error(`No play has an account named ${account}`);
    return provider;
  }

  /** An order that meets no fault of its own, unless `terms` give it a script. */
  order(account: string | undefined, flow: Flow, terms: Partial<Order> = {}): Order {
    return this.stage.book.add({ play: this.play, account, flow, script: scripted(), ...terms });
  }

  pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.stage.ending });
  }

  async until<Value>(what: string, look: Look<Value>, about?: Told, everyMs = CHECK_EVERY_MS): Promise<Value> {
    for (const began = Date.now(); !this.stage.patience.hasRunOut(began); await this.pause(everyMs)) {
      const value = await look();
      if (value) return value;
    }
    throw new Stall(`It waited in vain for ${what}.`, about?.id);
  }

  poll<Value>(what: string, look: Look<Value>, about?: Told): Promise<Value> {
    return this.until(what, look, about, POLL_EVERY_MS);
  }

  async start(order: Order): Promise<Told> {
    const answer = await this.stage.app.start(order);
    if (!answer.ok) throw new Stall(`${order.key} was refused: ${answer.detail}`);
    return answer.body;
  }

  startAll(orders: Order[]): Promise<Told[]> {
    return Promise.all(orders.map((order) => this.start(order)));
  }

  /** Waits for an event that shows the transfer closed or, if one is given, with that status. */
  outcome(told: Told, status?: string): Promise<Told> {
    const heard = () => {
      const last = this.stage.app.lastHeard.get(told.id);
      return last && (status ? last.status === status : !isOpen(last)) && last;
    };
    return this.until(`an event that ${told.id} is ${status ?? 'closed'}`, heard, told);
  }

  outcomes(transfers: Told[]): Promise<Told[]> {
    return Promise.all(transfers.map((told) => this.outcome(told)));
  }

  /** Waits until the transfer has a case, or has closed. */
  review(told: Told): Promise<Told> {
    const look = async () => {
      const now = await this.stage.client.call({ path: `/v1/transfers/${told.id}` });
      return now.ok && (now.body.needs_review || !isOpen(now.body)) && now.body;
    };
    return this.poll(`a case or an outcome for ${told.id}`, look, told);
  }

  payment(order: Order, told: Told): Promise<Payment> {
    const provider = this.provider(told.provider);
    return this.until(`${told.id} to reach the provider`, () => provider.paymentFor(order), told);
  }

  /** A hold ends only when a payout gets through, so the app goes on paying while the account has a case. */
  async reopen(account: string, flow: Flow): Promise<void> {
    const CASES = 'select from cases where account_id = $1 and transfer_id is null and closed_at is null';
    for (let probes = 0; probes < MOST_PROBES; probes++) {
      await this.outcome(await this.start(this.order(account, flow)));
      await this.pause(POLL_EVERY_MS);
      const cases = await this.poll('the database', () =>
        this.stage.cluster.sql(CASES, [account]).catch(() => undefined),
      );
      if (cases.length === 0) return;
    }
  }
}

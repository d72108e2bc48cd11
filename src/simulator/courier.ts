import { setMaxListeners } from 'node:events';
import { Agent } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import axios from 'axios';
import type { Callback, Payment } from './protocol.js';

export type Parcel = Callback & { url: string; payment?: Payment; forged?: boolean };
/** `status` is 0 when no answer came. */
type Answer = { status: number; reply: string };
export type Delivery = Answer & { parcel: Parcel; sentAt: number; endedAt: number };

const RETRY_AFTER_MS = [200, 1000, 3000, 10_000];

/** Posts a simulator's callbacks, and remembers how each was answered. */
export class Courier {
  readonly deliveries: Delivery[] = [];
  /** Lets a test spread callbacks over several instances. */
  reroute = (url: string): string => url;
  private readonly stopping = new AbortController();
  private readonly agent = new Agent({ keepAlive: true, timeout: 2000 });
  private readonly underWay = new Set<Promise<unknown>>();

  constructor(private readonly retries: boolean) {
    setMaxListeners(0, this.stopping.signal);
  }

  /** Runs `work` after a pause, unless the simulator stops first. */
  later(delayMs: number, work: () => unknown): Promise<unknown> {
    const done = sleep(delayMs, undefined, { signal: this.stopping.signal })
      .then(work, () => undefined)
      .finally(() => this.underWay.delete(done));
    this.underWay.add(done);
    return done;
  }

  get isBusy(): boolean {
    return this.underWay.size > 0;
  }

  /** Resolves once nothing more is going to happen by itself. */
  async idle(): Promise<void> {
    while (this.underWay.size > 0) await Promise.all(this.underWay);
  }

  async deliver(parcel: Parcel, tries = 0): Promise<Delivery> {
    const sentAt = Date.now();
    const delivery = { ...(await this.postOnce(parcel)), parcel, sentAt, endedAt: Date.now() };
    this.deliveries.push(delivery);
    const pause = RETRY_AFTER_MS[tries];
    const refused = delivery.status < 200 || delivery.status > 299;
    if (refused && this.retries && !parcel.forged && pause)
      void this.later(pause, () => this.deliver(parcel, tries + 1));
    return delivery;
  }

  private async postOnce(parcel: Parcel): Promise<Answer> {
    try {
      const { status, data } = await axios.request<string>({
        url: this.reroute(parcel.url),
        method: parcel.method ?? 'POST',
        headers: { 'content-type': 'application/json', ...parcel.headers?.(new URL(parcel.url)) },
        data: Buffer.from(parcel.body),
        responseType: 'text',
        validateStatus: null,
        proxy: false,
        maxRedirects: 0,
        timeout: 10_000,
        httpAgent: this.agent,
        signal: this.stopping.signal,
      });
      return { status, reply: data };
    } catch {
      return { status: 0, reply: '' };
    }
  }

  stop(): void {
    this.stopping.abort();
    this.agent.destroy();
  }
}

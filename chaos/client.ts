import { once } from 'node:events';
import { Agent, type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export const APP_ID = 'remit';
export const API_KEY = 'the-key-of-the-fault-run';

/** The fields of the API's transfer and event that the run reads. */
export type Told = {
  id: string;
  status: string;
  provider: string;
  waiting_reason: string | null;
  needs_review: boolean;
  reference: string | null;
  amount_settled: string;
  next_action: { type: string; url?: string } | null;
  failure: { code: string; certainty: string } | null;
};
export type AppEvent = { id: string; type: string; timestamp: string; sequence: number; delta: string; data: Told };

export type Answer<Body> = { ok: true; body: Body } | { ok: false; status: number; detail: string };
export type Call = { path: string; body?: object; headers?: Record<string, string> };

const PATIENCE_MS = 20_000;
const RETRY_AFTER_MS = 400;

/** Calls the API as an app should: the same request, under the same key, until the answer is a 2xx or a 4xx. */
export class Client {
  /** Answers of 500, which no fault excuses: an outage is a 503. */
  readonly internalErrors: string[] = [];
  answers = 0;
  underWay = 0;
  // Taking connections in turn spreads the calls over the instances.
  private readonly agent = new Agent({ keepAlive: true, scheduling: 'fifo', timeout: PATIENCE_MS });

  constructor(
    private readonly url: string,
    private readonly ending: AbortSignal,
  ) {
    ending.addEventListener('abort', () => this.agent.destroy());
  }

  async call<Body = Told>(call: Call): Promise<Answer<Body>> {
    this.underWay += 1;
    try {
      for (;;) {
        const { status, body } = await this.tryOnce(call).catch(() => ({ status: 503, body: '' }));
        if (status < 300) return { ok: true, body: JSON.parse(body) };
        if (status < 500 && status !== 429) return { ok: false, status, detail: body };
        if (status === 500) this.internalErrors.push(`${call.path}: ${body}`);
        await sleep(RETRY_AFTER_MS, undefined, { signal: this.ending });
      }
    } finally {
      this.underWay -= 1;
    }
  }

  private async tryOnce({ path, body, headers }: Call): Promise<{ status: number; body: string }> {
    const sent = request(this.url + path, {
      method: body ? 'POST' : 'GET',
      agent: this.agent,
      headers: { authorization: `Bearer ${API_KEY}`, 'content-type': 'application/json', ...headers },
    });
    sent.on('timeout', () => sent.destroy()).on('error', () => undefined);
    const [response] = (await once(sent.end(body && JSON.stringify(body)), 'response')) as [IncomingMessage];
    this.answers += 1;
    return { status: response.statusCode ?? 503, body: await text(response) };
  }
}

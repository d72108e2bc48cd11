import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Webhook } from 'standardwebhooks';
import type { AppEvent } from './client.js';

export const WEBHOOK_SECRET = `whsec_${Buffer.from('the secret of the fault run').toString('base64')}`;

/** `heardAt` is its first arrival, by the run's own clock. */
export type Heard = AppEvent & { heardAt: number };

/** The app's webhook endpoint. Its books are the deltas of `events`. */
export class Inbox {
  url = '';
  /** Each event once, by its id, in order of first arrival. */
  readonly events = new Map<string, Heard>();
  /** How many deliveries it has read, repeats included. */
  deliveries = 0;
  /** Deliveries with a bad signature. */
  readonly unsigned: string[] = [];
  /** Deliveries with other content than the first under their id. */
  readonly changed: { first: AppEvent; again: AppEvent }[] = [];
  down = false;
  /** How long it takes to answer, after it has booked. */
  delayMs = 0;
  onEvent: (event: AppEvent) => void = () => undefined;
  private readonly verifier = new Webhook(WEBHOOK_SECRET);
  private readonly server = createServer((request, response) => {
    this.receive(request).then(
      (status) => response.writeHead(status).end(),
      () => response.destroy(),
    );
  });

  async listen(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/hooks`;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  private async receive(request: IncomingMessage): Promise<number> {
    const body = await text(request);
    if (this.down) return 503;
    this.deliveries += 1;
    let event: AppEvent;
    try {
      event = this.verifier.verify(body, request.headers as Record<string, string>) as AppEvent;
    } catch {
      this.unsigned.push(body);
      return 400;
    }
    const first = this.events.get(event.id);
    if (!first) {
      this.events.set(event.id, { ...event, heardAt: Date.now() });
      this.onEvent(event);
    } else if (!isDeepStrictEqual(first, { ...event, heardAt: first.heardAt })) {
      this.changed.push({ first, again: event });
    }
    if (this.delayMs > 0) await sleep(this.delayMs);
    return 204;
  }
}

import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Router } from '@koa/router';
import Koa from 'koa';
import qs from 'qs';
import rawBody from 'raw-body';
import { Bank, type BankOptions } from './bank.js';
import { serveHostedPage } from './hosted-page.js';
import type { Exchange, ExchangeState, Protocol } from './protocol.js';
import { answer, wireJson } from './wire.js';

/** What can go wrong with a request before the provider acts on it, or with its reply afterwards. */
export type Fault = 'throttle' | 'error' | 'html' | 'lost' | 'timeout';

/** A fault that lasts until it is switched off. In an outage the provider refuses connections. */
export const CONDITIONS = ['outage', 'throttling', 'low_float'] as const;
export type Condition = (typeof CONDITIONS)[number];

/** A reply in place of the provider's, such as an error with a made-up code. */
export type MadeUpReply = { status: number; body: unknown };

type Interference = Fault | MadeUpReply | undefined;

const RETRY_AFTER_SECONDS = 2;

type SeenRequest = { method: string; url: string; headers: Record<string, unknown>; body: string };

/** A provider on loopback: a real HTTP server that speaks `protocol` and misbehaves on request. */
export class Simulator extends Bank {
  readonly requests: SeenRequest[] = [];
  /**
   * Runs before each API request, and may delay it. If it returns a fault or a reply, the provider never acts on it.
   */
  interfere: (ctx: Exchange) => Interference | Promise<Interference> = () => undefined;
  /** Runs after the provider has acted on an API request, and may name a fault that takes the place of its reply. */
  spoilReply: (ctx: Exchange) => Fault | undefined = () => undefined;
  private throttling = false;
  private readonly server: Server;

  constructor(protocol: Protocol, options?: BankOptions) {
    super(protocol, options);
    const router = new Router<ExchangeState>({ strict: true, sensitive: true });
    serveHostedPage(router, this);
    protocol.serve(router, this);
    const app = new Koa<ExchangeState>();
    // A caller that hangs up is routine here.
    app.on('error', (error: Error & { headerSent?: boolean }) => error.headerSent || console.error(error));
    const handle = app
      .use((ctx, next) => this.exchange(ctx, next))
      .use(router.routes())
      .callback();
    this.server = createServer((request, response) => void handle(request, response));
  }

  /** After `goDown`, it comes back on the same port with its record intact. */
  async listen(port = this.url ? Number(new URL(this.url).port) : 0): Promise<this> {
    await once(this.server.listen(port, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  /** Refuses connections. Payments under way still settle. */
  async goDown(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  async stop(): Promise<void> {
    this.courier.stop();
    await this.goDown();
  }

  /** The conditions that are switched on. */
  get conditions(): Condition[] {
    const isOn = {
      outage: !this.server.listening,
      throttling: this.throttling,
      low_float: this.floatLow || this.lowCurrencies.size > 0,
    };
    return CONDITIONS.filter((condition) => isOn[condition]);
  }

  /** Switches a condition on or off. Low float is for every currency, unless one is given. */
  async setCondition(condition: Condition, on: boolean, currency?: string): Promise<void> {
    switch (condition) {
      case 'outage':
        if (on) await this.goDown();
        else if (!this.server.listening) await this.listen();
        return;
      case 'throttling':
        this.throttling = on;
        return;
      case 'low_float':
        if (currency) return void this.lowCurrencies[on ? 'add' : 'delete'](currency.toUpperCase());
        this.floatLow = on;
        this.lowCurrencies.clear();
    }
  }

  /** Gives the next `count` matching requests a fault, or a made-up reply. */
  failNext(fault: Fault | MadeUpReply, count = 1, matches: (ctx: Exchange) => boolean = () => true): void {
    let left = count;
    this.interfere = (ctx) => (left > 0 && matches(ctx) && left-- ? fault : undefined);
  }

  private async exchange(ctx: Exchange, next: () => Promise<void>): Promise<void> {
    const raw = await rawBody(ctx.req, { limit: '1mb' }).catch(() => undefined);
    if (!raw) return this.inflict(ctx, 'lost');
    const body = raw.toString();
    ctx.state.raw = raw;
    ctx.state.form = ctx.is('urlencoded') ? qs.parse(body) : {};
    try {
      ctx.state.json = body && ctx.is('json') ? JSON.parse(body) : {};
    } catch {
      return answer(ctx, 400, 'Malformed JSON');
    }
    if (ctx.path.startsWith('/pay/')) return next();

    this.requests.push({ method: ctx.method, url: ctx.url, headers: ctx.headers, body });
    if (this.throttling) ctx.set('retry-after', `${RETRY_AFTER_SECONDS}`);
    const before = this.throttling ? 'throttle' : await this.interfere(ctx);
    if (before) this.inflict(ctx, before);
    else await next();
    if (typeof ctx.body === 'object' && ctx.body !== null && !Buffer.isBuffer(ctx.body)) {
      ctx.body = this.reword(wireJson(ctx.body));
      ctx.type = 'json';
    }
    const { payment } = ctx.state;
    const after = before ? undefined : (this.spoilReply(ctx) ?? payment?.behaviour.reply);
    if (payment && after === 'late') await this.announced(payment);
    else if (after && after !== 'late') this.inflict(ctx, after);
  }

  private inflict(ctx: Exchange, fault: Fault | MadeUpReply): void {
    if (typeof fault === 'object') return answer(ctx, fault.status, fault.body);
    switch (fault) {
      case 'throttle':
        return this.protocol.throttle ? this.protocol.throttle(ctx) : answer(ctx, 429);
      case 'error':
        return answer(ctx, 500);
      case 'html':
        ctx.type = 'html';
        return answer(ctx, 502, '<html><body><h1>502 Bad Gateway</h1></body></html>');
      case 'lost':
        ctx.respond = false;
        return void ctx.socket.destroy();
      case 'timeout':
        ctx.respond = false;
    }
  }
}

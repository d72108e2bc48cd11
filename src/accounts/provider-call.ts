import { stringify } from 'lossless-json';
import pRetry from 'p-retry';
import qs from 'qs';
import { parseBody } from '../adapter/bodies.js';
import type { Cacheable, HttpReply, HttpRequest, Kit, TokenSource } from '../adapter/kit.js';
import { Throttled } from '../adapter/translate.js';
import type { AccountConfig } from '../config/load.js';
import { type Clock, MINUTE, SECOND } from '../domain/time.js';
import { type Redactor, without } from './redactor.js';
import { NotConnected, type Outgoing, type Transport } from './transport.js';
import type { Vault } from './vault.js';

export type Plumbing = { transport: Transport; vault: Pick<Vault, 'get'>; clock: Clock };

/** One request and its reply, redacted, for the transfer's history. */
export type Exchange = {
  request: string;
  sent?: string | undefined;
  status?: number;
  received?: string;
  error?: string;
};

const MOST_CHARACTERS_KEPT = 4000;

const LONGEST_RETRY_AFTER = 15 * MINUTE;

/** The header gives seconds or a date. */
function retryAfter(status: number, header: string | undefined, now: number): number | undefined {
  if (status !== 429 && !(status === 503 && header)) return undefined;
  const ms = /^\d+(\.\d+)?$/.test(header ?? '') ? Number(header) * SECOND : Date.parse(header ?? '') - now;
  return ms > 0 ? Math.min(ms, LONGEST_RETRY_AFTER) : 0;
}

const ACCEPTED = { json: 'application/json', xml: 'text/xml, application/xml', form: '*/*' };

function contentOf({ json, form }: HttpRequest): [type?: string, text?: string | undefined] {
  if (json !== undefined) return ['application/json', stringify(json)];
  return form ? ['application/x-www-form-urlencoded', qs.stringify(form)] : [];
}

function encode(request: HttpRequest, baseUrl: string): Outgoing {
  const { method, path } = request;
  const query = qs.stringify(request.query);
  const url = `${/^https?:\/\//.test(path) ? '' : baseUrl}${path}${query && (path.includes('?') ? '&' : '?')}${query}`;
  const [type, text] = contentOf(request);
  const given = Object.entries(request.headers ?? {}).flatMap(([name, value]) =>
    value === undefined ? [] : [[name.toLowerCase(), value]],
  );
  // Bytes, because the library would trim a string, and with it break a signature.
  const body = request.body ?? (text === undefined ? undefined : Buffer.from(text));
  const length = method === 'GET' ? {} : { 'content-length': `${body?.length ?? 0}` };
  const headers = {
    accept: ACCEPTED[request.replyFormat ?? 'json'],
    ...(type && { 'content-type': type }),
    ...length,
    ...Object.fromEntries(given),
  };
  return { method, url, headers, body, tls: request.tls };
}

/** The HTTP behind one use of an adapter. It tracks whether any request that moves money may have left this process. */
export class ProviderCall {
  readonly exchanges: Exchange[] = [];
  /** Requests that could change something at the provider, and may have arrived. */
  exposures = 0;
  /** Another request followed one that counts in `exposures`, so the last reply is not the answer to that one. */
  followedUp = false;
  /** Set once the provider has told us to slow down. Zero where it did not say for how long. */
  retryAfterMs: number | undefined;

  constructor(
    private readonly account: AccountConfig,
    private readonly plumbing: Plumbing,
    private readonly redactor: () => Redactor,
    private readonly deadline: () => number,
    private readonly keepsExchanges: boolean,
  ) {}

  kit(callbackUrl: string): Kit {
    return {
      mode: this.account.mode,
      baseUrl: this.account.base_url,
      callbackUrl,
      http: (request) => (request.token ? this.withToken(request, request.token) : this.send(request)),
      cached: (source, reload) => this.cached(source, reload),
      now: () => new Date(this.plumbing.clock()),
    };
  }

  /** Some providers throttle with a reply that only their adapter can tell from another error. */
  noteThrown(error: unknown): void {
    if (error instanceof Throttled) this.retryAfterMs ??= 0;
  }

  private cached(source: Cacheable, reload?: Parameters<Kit['cached']>[1]): Promise<string> {
    const { base_url, rawSettings } = this.account;
    return this.plumbing.vault.get({
      identity: `${base_url} ${source.name} ${source.identity ?? JSON.stringify(rawSettings)}`,
      load: () =>
        source.load((request) =>
          request.token ? this.withToken(request, request.token, true) : this.send(request, true),
        ),
      deadline: this.deadline(),
      ...reload,
    });
  }

  private async withToken(request: HttpRequest, source: TokenSource, loading = false): Promise<HttpReply> {
    let rejected: string | undefined;
    for (let tries = 1; ; tries++) {
      let loggedIn = false;
      const load: TokenSource['load'] = (http) => {
        loggedIn = true;
        return source.load(http);
      };
      const token = await this.cached(
        { ...source, load },
        rejected === undefined ? undefined : { rejected, minAgeMs: source.minAgeMs },
      );
      this.redactor().learn(token);
      const before = this.exposures;
      const authorization = `${source.scheme ?? 'Bearer'} ${token}`.trim();
      const { header = 'authorization' } = source;
      const made = { ...request, ...request.withToken?.(token) };
      const headers = { ...made.headers, ...(header && { [header]: authorization }) };
      const reply = await this.send({ ...made, headers }, loading);
      // The second token may be an old one that another instance stored. Its refusal does not show that the credentials
      // are wrong, so there is a third try.
      const mayTryAgain = tries === 1 || (tries === 2 && !loggedIn && token !== rejected);
      if (!mayTryAgain || !(source.isDead?.(reply) ?? reply.status === 401)) return reply;
      // The provider refused the token and did not act on the request, so trying again is not a resend.
      if (this.exposures === before + 1) this.exposures = before;
      rejected = token;
    }
  }

  /** `loading` marks a log-in, which moves no money and whose reply is itself a secret. */
  private async send(request: HttpRequest, loading = false): Promise<HttpReply> {
    const { transport, clock } = this.plumbing;
    const outgoing = encode(request, this.account.base_url);
    const changes = loading || (request.readOnly ?? request.method === 'GET') ? 0 : 1;
    const deadline = this.deadline();
    const exchange = loading ? undefined : this.begin(outgoing, request.secrets);
    this.followedUp ||= this.exposures > 0;
    this.exposures += changes;
    try {
      // Tried again only where no connection was made, which cannot move money twice.
      const { status, headers, body } = await pRetry(() => transport(outgoing, deadline - clock()), {
        retries: 1,
        minTimeout: 50,
        shouldRetry: ({ error }) => error instanceof NotConnected && clock() + 100 < deadline,
      });
      this.retryAfterMs = retryAfter(status, headers['retry-after'], clock()) ?? this.retryAfterMs;
      if (exchange) Object.assign(exchange, { status, received: this.excerpt(body, request.secrets) });
      return { status, headers, json: parseBody(body, request.replyFormat) };
    } catch (error) {
      if (error instanceof NotConnected) this.exposures -= changes;
      if (exchange) exchange.error = (error as Error).message;
      throw error;
    }
  }

  private begin({ method, url, body }: Outgoing, secrets?: string[]): Exchange | undefined {
    if (!this.keepsExchanges) return undefined;
    const exchange = { request: `${method} ${this.excerpt(url, secrets)}`, sent: body && this.excerpt(body, secrets) };
    this.exchanges.push(exchange);
    return exchange;
  }

  private excerpt(body: Buffer | string, secrets: string[] = []): string {
    return without(secrets, this.redactor().payload(body.toString())).slice(0, MOST_CHARACTERS_KEPT);
  }
}

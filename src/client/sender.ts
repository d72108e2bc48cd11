/** Sends one call, as often as is safe, and tells a refusal from an unknown outcome. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectionError, OutcomeUnknownError, ProblemError } from './errors.js';
import type { Problem } from './types.js';

export type ClientOptions = {
  /** Where the gateway is, such as `https://pay.example.com`. */
  url: string;
  apiKey: string;
  /** Further tries after the first. Default: 4. */
  retries?: number | undefined;
  /** For each try. Keep it above the gateway's `provider_timeout`. Default: 45 seconds. */
  timeoutMs?: number | undefined;
  /** The pause before the first retry, which then doubles. Default: 500. */
  firstPauseMs?: number | undefined;
  fetch?: typeof fetch | undefined;
};

export type Call = {
  method: string;
  /** With its query string. */
  path: string;
  body?: object | undefined;
  /** In place of `body`: the bytes of a CSV file or a workbook. */
  file?: Uint8Array | string | undefined;
  idempotencyKey?: string | undefined;
  respondAsync?: boolean | undefined;
  /** A repeat could do harm, so there is only one try. */
  once?: boolean | undefined;
  /** It changes nothing, though it is a POST. */
  readOnly?: boolean | undefined;
  signal?: AbortSignal | undefined;
};

type Failed = { error: ProblemError | ConnectionError; status?: number; retryAfter?: string | null };

const LONGEST_BACKOFF_MS = 8000;
/** Asked to wait longer than this, the client hands the matter back, rather than come back early. */
const LONGEST_WAIT_MS = 60_000;

const isPassing = ({ status }: Failed) => status === undefined || status === 408 || status === 429 || status >= 500;

/** A proxy's error page proves nothing, and neither does the gateway's own 5xx. */
const isRefusal = ({ error }: Failed) => error instanceof ProblemError && error.status < 500;

/** These are verdicts on the request itself, which an earlier copy of it would have met too. A 401 or a 429 is not. */
const speaksForEarlierTries = (failed: Failed) => isRefusal(failed) && (failed.status === 409 || failed.status === 422);

function askedWaitMs({ retryAfter }: Failed): number {
  if (!retryAfter) return 0;
  return /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now() || 0;
}

function adviceFor({ idempotencyKey, once }: Call): string {
  if (idempotencyKey) return `Repeat the call with the same content and the idempotency key "${idempotencyKey}".`;
  return once
    ? 'Read the transfer: its next_action asks again if it still needs a code.'
    : 'It is safe to repeat the call.';
}

async function read(response: Response): Promise<{ reply: unknown } | Failed> {
  const { ok, status, headers } = response;
  const type = headers.get('content-type') ?? '';
  if (ok && type.startsWith('application/json')) return { reply: await response.json() };
  if (ok && type.startsWith('text/csv')) return { reply: await response.text() };
  const retryAfter = headers.get('retry-after');
  if (!ok && type.startsWith('application/problem+json')) {
    const problem = (await response.json()) as Problem;
    if (problem.type?.startsWith('urn:momogate:')) return { error: new ProblemError(problem), status, retryAfter };
  } else await response.body?.cancel();
  const error = new ConnectionError(
    `HTTP ${status} came from something that is not the gateway. Check the url and any proxy.`,
  );
  return { error, status, retryAfter };
}

export class Sender {
  private readonly url: string;
  // A private field of the language's own, so that logging the client does not print the key.
  readonly #apiKey: string;
  private readonly settings: { retries: number; timeoutMs: number; firstPauseMs: number; fetch: typeof fetch };

  constructor({
    url,
    apiKey,
    retries = 4,
    timeoutMs = 45_000,
    firstPauseMs = 500,
    fetch = globalThis.fetch,
  }: ClientOptions) {
    if (!/^https?:\/\/[^?#@]+$/.test(url) || !URL.canParse(url))
      throw new TypeError("url must be the gateway's address, such as https://pay.example.com.");
    this.#apiKey = apiKey?.trim() ?? '';
    if (!/^[!-~]+$/.test(this.#apiKey)) throw new TypeError("apiKey must be one of the app's api_keys.");
    for (const [name, value] of Object.entries({ retries, timeoutMs, firstPauseMs }))
      if (!Number.isSafeInteger(value) || value < 0) throw new TypeError(`${name} must be a whole number.`);
    this.url = url.replace(/\/+$/, '');
    this.settings = { retries, timeoutMs, firstPauseMs, fetch };
  }

  async send(call: Call): Promise<unknown> {
    const { signal } = call;
    signal?.throwIfAborted();
    // Made once, so that every try is the same request.
    const request = this.requestFor(call);
    let inDoubt = false;
    for (let tries = 1; ; tries++) {
      const result = await this.tryOnce(call, request);
      if ('reply' in result) return result.reply;
      inDoubt =
        call.method !== 'GET' && !call.readOnly && (inDoubt ? !speaksForEarlierTries(result) : !isRefusal(result));
      const pause = this.pauseAfter(result, tries);
      if (pause !== undefined && !call.once && (await sleep(pause, true, { signal }).catch(() => false))) continue;
      if (inDoubt) throw new OutcomeUnknownError(adviceFor(call), call.idempotencyKey, result.error);
      signal?.throwIfAborted();
      throw result.error;
    }
  }

  private requestFor({ method, body, file, idempotencyKey, respondAsync }: Call): RequestInit {
    const headers = {
      authorization: `Bearer ${this.#apiKey}`,
      ...(body && { 'content-type': 'application/json' }),
      ...(file !== undefined && { 'content-type': 'application/octet-stream' }),
      ...(idempotencyKey && { 'idempotency-key': idempotencyKey }),
      ...(respondAsync && { prefer: 'respond-async' }),
    };
    return {
      method,
      headers,
      body: (file as RequestInit['body']) ?? (body && JSON.stringify(body)),
      redirect: 'manual',
    };
  }

  private async tryOnce({ path, signal }: Call, request: RequestInit): Promise<{ reply: unknown } | Failed> {
    const { fetch, timeoutMs } = this.settings;
    const ending = new AbortController();
    const end = () => ending.abort(signal?.reason);
    const timer = setTimeout(() => ending.abort(new Error(`nothing came in ${timeoutMs} ms`)), timeoutMs);
    signal?.addEventListener('abort', end);
    try {
      return await read(await fetch(this.url + path, { ...request, signal: ending.signal }));
    } catch (cause) {
      const { message, cause: inner } = Object(cause) as Error & { cause?: { code?: string } };
      return { error: new ConnectionError(`No answer from ${this.url} (${inner?.code ?? message}).`, { cause }) };
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
    }
  }

  /** Undefined where there is to be no further try. */
  private pauseAfter(failed: Failed, tries: number): number | undefined {
    const { retries, firstPauseMs } = this.settings;
    const asked = Math.max(0, askedWaitMs(failed));
    if (tries > retries || !isPassing(failed) || asked > LONGEST_WAIT_MS) return undefined;
    const backoff = Math.min(LONGEST_BACKOFF_MS, firstPauseMs * 2 ** (tries - 1));
    // On top of what was asked for, so that clients that were turned away together do not come back together.
    return asked + backoff * (0.5 + Math.random() / 2);
  }
}

/** Sends one call, retries it where that is safe, and reports a refusal differently from an unknown outcome. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectionError, OutcomeUnknownError, ProblemError } from './errors.js';
import type { Problem } from './types.js';

export type ClientOptions = {
  /** Where the gateway is, such as `https://pay.example.com`. */
  url: string;
  apiKey: string;
  /** How many tries may follow the first. Default: 4. */
  retries?: number | undefined;
  /** The time limit for each try. Keep it above the gateway's `provider_timeout`. Default: 45 seconds. */
  timeoutMs?: number | undefined;
  /** The pause before the first retry, which then doubles. Default: 500. */
  firstPauseMs?: number | undefined;
  fetch?: typeof fetch | undefined;
};

export type Call = {
  method: string;
  /** Includes the query string. */
  path: string;
  body?: object | undefined;
  /** In place of `body`: the bytes of a CSV file or a workbook. */
  file?: Uint8Array | string | undefined;
  idempotencyKey?: string | undefined;
  respondAsync?: boolean | undefined;
  /** For a call that could do harm if it were repeated. */
  neverRetry?: boolean | undefined;
  /** For a POST that changes nothing. */
  readOnly?: boolean | undefined;
  signal?: AbortSignal | undefined;
};

type Failed = { error: ProblemError | ConnectionError; status?: number; retryAfter?: string | null };

const LONGEST_BACKOFF_MS = 8000;
/** If `Retry-After` is longer than this, the client gives up, and leaves the retry to its caller. */
const LONGEST_WAIT_MS = 60_000;

const isRetryable = ({ status }: Failed) => status === undefined || status === 408 || status === 429 || status >= 500;

/** Only the gateway's own 4xx proves that a try did nothing. A 5xx, or an error page from a proxy, does not. */
const isRefusal = ({ error }: Failed) => error instanceof ProblemError && error.status < 500;

/** A 409 or a 422 rejects the content, so it would have rejected an earlier try too. A 401 or a 429 might not have. */
const rejectsContent = (failed: Failed) => isRefusal(failed) && (failed.status === 409 || failed.status === 422);

/** Whether this try of a write, or an earlier one, may have been carried out. */
const leavesDoubt = (failed: Failed, wasInDoubt: boolean) =>
  wasInDoubt ? !rejectsContent(failed) : !isRefusal(failed);

function retryAfterMs({ retryAfter }: Failed): number {
  if (!retryAfter) return 0;
  return /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now() || 0;
}

function adviceFor({ idempotencyKey, neverRetry }: Call): string {
  if (idempotencyKey) return `Repeat the call with the same content and the idempotency key "${idempotencyKey}".`;
  return neverRetry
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
  // A # field is hidden at run time too, so logging the client does not print the key.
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
    // Built once, so that every try sends the same bytes even if the caller changes the body.
    const request = this.requestFor(call);
    const isWrite = call.method !== 'GET' && !call.readOnly;
    let inDoubt = false;
    for (let tries = 1; ; tries++) {
      const result = await this.tryOnce(call, request);
      if ('reply' in result) return result.reply;
      inDoubt = isWrite && leavesDoubt(result, inDoubt);
      const pause = call.neverRetry ? undefined : this.pauseAfter(result, tries);
      if (pause !== undefined) {
        // An abort ends the pause early. It is reported below, as an unknown outcome if a write is in doubt.
        await sleep(pause, undefined, { signal }).catch(() => undefined);
        if (!signal?.aborted) continue;
      }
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

  /** The pause before the next try, or undefined to give up. */
  private pauseAfter(failed: Failed, tries: number): number | undefined {
    const { retries, firstPauseMs } = this.settings;
    const requested = Math.max(0, retryAfterMs(failed));
    if (tries > retries || !isRetryable(failed) || requested > LONGEST_WAIT_MS) return undefined;
    const backoff = Math.min(LONGEST_BACKOFF_MS, firstPauseMs * 2 ** (tries - 1));
    // The jitter is added to `Retry-After`, so that clients that were refused together do not all retry together.
    return requested + backoff * (0.5 + Math.random() / 2);
  }
}

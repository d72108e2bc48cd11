/** Plays one entry of a transcript through an adapter, with no network. */
import qs from 'qs';
import type { Adapter, Attempt, Operation, Provider, RawCall, Refusal, Reply } from '../adapter/contract.js';
import type { Json } from '../adapter/json.js';
import type { Kit } from '../adapter/kit.js';
import { describe } from '../domain/money.js';
import type { Mode, Observation, OperationName } from '../domain/observation.js';

/** `status` is absent where no answer came. Numbers are text, as an adapter gets them. */
export type Exchange = { request: string; sent?: Json; status?: number; headers?: Json; received?: Json };

/** A callback's body is under `json`, `form` or `text`. */
export type Call = {
  method: string;
  suffix: string;
  query: Json;
  type?: string;
  json?: Json;
  form?: Json;
  text?: Json;
};

export type Entry = {
  during: string;
  at: string;
  use: 'step' | 'query' | 'callback' | 'balance';
  operation?: OperationName;
  step?: string;
  /** For a callback to a request's own URL. */
  answers?: 'step' | 'query';
  attempt?: Json;
  cached?: Record<string, Json>;
  exchanges: Exchange[];
  call?: Call;
};

export type Player = { adapter: Adapter; settings: unknown; mode: Mode };

const NOWHERE = 'https://replay.invalid';

/** Free text can contain a person's name, so the value is quoted only if it looks like a code. */
const quoted = (unlisted: string | undefined) =>
  unlisted && (/^[\w.:/-]{1,60}$/.test(unlisted) ? `unlisted ${unlisted}` : 'unlisted wording');

const line = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(', ');

function meaningOf(news: Observation): string {
  const failure = 'failure' in news ? news.failure : news.kind === 'pending' ? news.lastDecline : undefined;
  const amount = 'amount' in news ? news.amount : undefined;
  return line(
    news.kind,
    news.operation,
    typeof amount === 'object' && describe(amount),
    'fee' in news && news.fee && `fee ${describe(news.fee)}`,
    failure && `${failure.code} ${failure.certainty}`,
    news.kind === 'pending' && news.nextAction?.type,
    quoted(news.unlisted),
  );
}

function meaningsOf(answer: Reply | Refusal | undefined): string[] {
  if (!answer) return ['not offered'];
  if ('refused' in answer) {
    const { refused, passing, unlisted } = answer;
    return [line('refused', `${refused.code} ${refused.certainty}`, passing && 'passing', quoted(unlisted))];
  }
  const rest = line(answer.duplicate && 'duplicate', answer.next && `next ${answer.next.step}`);
  return [...answer.observations.map(meaningOf), ...(rest ? [rest] : [])];
}

function attemptIn(json: Json | undefined): Attempt {
  const stored = json as unknown as Attempt;
  return {
    ...stored,
    request: { ...stored.request, return_url: NOWHERE, expiresAt: new Date(stored.request.expiresAt) },
    startedAt: new Date(stored.startedAt),
    parent: stored.parent && attemptIn(stored.parent as unknown as Json),
    callbackUrl: NOWHERE,
  };
}

function bodyOf({ json, form, text = '' }: Partial<Call>): string {
  if (json !== undefined) return JSON.stringify(json);
  return form === undefined ? (text as string) : qs.stringify(form);
}

function callIn({ call, attempt, operation, answers }: Entry): RawCall {
  const { method = 'POST', suffix = '', query, type } = call ?? {};
  return {
    method,
    suffix,
    url: new URL(`${NOWHERE}/?${qs.stringify(query)}`),
    headers: { 'content-type': type },
    body: Buffer.from(bodyOf(call ?? {})),
    own: operation && answers && { attempt: attemptIn(attempt), operation, answers },
  };
}

function kitFor({ exchanges, cached, at }: Entry, mode: Mode): Kit {
  const left = [...exchanges];
  return {
    mode,
    baseUrl: NOWHERE,
    callbackUrl: NOWHERE,
    now: () => new Date(at),
    cached: async ({ name }) => (cached?.[name] as string | undefined) ?? '',
    async http({ method }) {
      const { request, status, headers = {}, received } = left.shift() ?? {};
      if (status === undefined || !request?.startsWith(`${method} `)) throw new Error('No answer');
      return { status, headers: headers as Record<string, string>, json: received };
    },
  };
}

async function play(provider: Provider, entry: Entry): Promise<string[]> {
  if (entry.use === 'callback') return provider.read(callIn(entry)).observations.map(meaningOf);
  if (entry.use === 'balance') {
    const balances = await provider.balance?.();
    return Array.isArray(balances) ? balances.map(({ currency }) => `balance in ${currency}`) : [`${balances}`];
  }
  const operation: Partial<Operation> | undefined = entry.operation && provider.operations[entry.operation];
  const attempt = attemptIn(entry.attempt);
  const step = operation?.steps?.[entry.step ?? ''];
  return meaningsOf(await (entry.use === 'query' ? operation?.query?.(attempt) : step?.run(attempt, '000000')));
}

/** Describes how the adapter reads the entry, one line for each observation. The lines hold no personal data. */
export function replay({ adapter, settings, mode }: Player, entry: Entry): Promise<string[]> {
  return play(adapter.open(settings, kitFor(entry, mode)), entry).catch(() => ['no verdict']);
}

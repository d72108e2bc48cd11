/**
 * Makes the transcript of a run: what the provider said and how the adapter read it. Secrets and personal data are
 * removed, so that the user can share it.
 */
import { stringify } from 'lossless-json';
import qs from 'qs';
import type { Attempt, RawCall } from '../adapter/contract.js';
import { type Json, parseJson } from '../adapter/json.js';
import { isLoopback } from '../config/values.js';
import type { Mode } from '../domain/observation.js';
import { Mask, mapTexts } from './masking.js';
import { type Call, type Entry, type Exchange, type Player, replay } from './replay.js';
import type { Session } from './session.js';
import type { Recording } from './tape.js';
import type { Check } from './terms.js';

export type Transcript = {
  format: 1;
  adapter: string;
  mode: Mode;
  /** True where the provider was on this machine. */
  simulated: boolean;
  /** Only the settings that affect how the provider's messages are read. Credentials are left out. */
  settings: Record<string, unknown>;
  checks: Omit<Check, 'detail'>[];
  entries: (Entry & { read: string[] })[];
};

/** Whether a part of a path is one of the user's own values, and not a word of the provider's API. */
type IsOurs = (segment: string) => boolean;

const HIDDEN = 'redacted';
const PLAIN_SETTING = /^(currency|country|definition|target_environment)$/;
const PLAIN_SEGMENT = /^([a-z_-]{0,30}|v?[\d._]{1,5})$/;

const asJson = (value: unknown): Json => parseJson(stringify(value) ?? 'null') ?? null;

function attemptOf(attempt: Attempt): object {
  const request = { ...attempt.request, return_url: undefined };
  return { ...attempt, request, callbackUrl: undefined, parent: attempt.parent && attemptOf(attempt.parent) };
}

function callOf({ method, suffix, url, headers, body }: RawCall): Call {
  const type = headers['content-type'];
  const json = parseJson(body);
  const asText = () =>
    type?.includes('urlencoded') ? { form: qs.parse(body.toString()) as Json } : { text: body.toString() };
  return { method, suffix, query: qs.parse(url.search.slice(1)) as Json, type, ...(json ? { json } : asText()) };
}

function exchangeOf({ request, reply }: Recording['exchanges'][number], isOurs: IsOurs): Exchange {
  const segments = new URL(request.path, 'https://provider.invalid').pathname.split('/');
  const path = segments
    .map((segment) => (PLAIN_SEGMENT.test(segment) && !isOurs(segment) ? segment : '{id}'))
    .join('/');
  const { 'set-cookie': _, ...headers } = reply?.headers ?? {};
  const sent = request.json ?? request.form ?? (request.body && parseJson(request.body)) ?? request.query;
  return {
    request: `${request.method} ${path}`,
    sent: sent ? asJson(sent) : undefined,
    ...(reply && { status: reply.status, headers: asJson(headers), received: reply.json }),
  };
}

function entryOf({ during, at, use, exchanges, cached }: Recording, isOurs: IsOurs): Entry {
  const entry = {
    during,
    at: at.toISOString(),
    use: use.kind,
    cached,
    exchanges: exchanges.map((each) => exchangeOf(each, isOurs)),
  };
  if (use.kind === 'balance') return entry;
  if (use.kind !== 'callback') {
    const step = use.kind === 'step' ? use.step : undefined;
    return { ...entry, operation: use.operation, step, attempt: asJson(attemptOf(use.attempt)) };
  }
  const { own } = use.call;
  const about = own && { operation: own.operation, answers: own.answers, attempt: asJson(attemptOf(own.attempt)) };
  return { ...entry, ...about, call: callOf(use.call) };
}

/** The parts of an entry that came from the user or the provider. */
const payloadsOf = ({ attempt, cached, exchanges, call }: Entry): Json =>
  asJson({
    attempt,
    cached,
    exchanges: exchanges.map(({ sent, headers, received }) => ({ sent, headers, received })),
    call: call && { suffix: call.suffix, query: call.query, json: call.json, form: call.form, text: call.text },
  });

function withPayloads(entry: Entry, json: Json): Entry {
  const payloads = json as unknown as Entry;
  return {
    ...entry,
    ...payloads,
    exchanges: entry.exchanges.map((exchange, index) => ({ ...exchange, ...payloads.exchanges[index] })),
    call: entry.call && { ...entry.call, ...payloads.call },
  };
}

/** Removes values that are known to be secret or personal, even if the adapter then reads the payload differently. */
function scrubber({ account, terms, codes }: Session, mask: Mask): (json: Json) => Json {
  const parties = [terms.party, terms.declining ?? {}];
  const { sender, recipient } = terms.party;
  // A country's code is too short to tell from other text, and names nobody.
  const details = [sender, recipient]
    .flatMap((party) => Object.values(party ?? {}))
    .filter((value) => value.length > 3);
  const known = [
    ...codes,
    ...details,
    ...parties.flatMap(({ name, email, payment_token }) => [name, email, payment_token]),
  ];
  // The first two digits are kept, because they identify the network, which can decide how a payment is sent.
  const numbers = parties.flatMap(({ phone }) => phone?.significant.slice(2) ?? []);
  const scrub = (text: string) => {
    let clean = account.redactor.text(text);
    for (const number of numbers) clean = clean.replaceAll(number, mask.standIn(number));
    for (const value of known) clean = value ? clean.replaceAll(value, HIDDEN) : clean;
    return clean;
  };
  // A provider may use a number or an address as a field's name.
  const renamed = (_: string, value: unknown) =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).map(([name, inner]) => [scrub(name), inner]))
      : value;
  return (json) => JSON.parse(JSON.stringify(mapTexts(json, scrub), renamed));
}

export async function transcribe(session: Session): Promise<Transcript> {
  const { adapter, settings, rawSettings, mode, base_url } = session.account.config;
  const player: Player = { adapter, settings, mode };
  const mask = new Mask();
  const scrub = scrubber(session, mask);
  const values = new Set<string>();
  mapTexts(asJson(rawSettings), (value) => (values.add(value), value));
  const isOurs = (segment: string) => values.has(segment) || scrub(segment) !== segment;
  const entries: Transcript['entries'] = [];
  const kept = new Set<string>();
  for (const recording of session.tape.recordings) {
    const entry = entryOf(recording, isOurs);
    const payloads = scrub(payloadsOf(entry));
    const readingOf = (json: Json) => replay(player, withPayloads(entry, json));
    const read = await readingOf(payloads);
    // Polling gives the same answer many times, and only the first is kept.
    const likeness = JSON.stringify([entry.during, entry.use, entry.step, entry.exchanges.map(statusOf), read]);
    if (kept.has(likeness)) continue;
    kept.add(likeness);
    const masked = await mask.most(payloads, async (json) => (await readingOf(json)).join() === read.join());
    entries.push({ ...withPayloads(entry, masked), read });
  }
  const isPlain = ([name, value]: [string, unknown]) =>
    typeof value === 'boolean' || (typeof value === 'string' && PLAIN_SETTING.test(name));
  return {
    format: 1,
    adapter: adapter.name,
    mode,
    simulated: isLoopback(base_url),
    settings: Object.fromEntries(Object.entries(rawSettings).filter(isPlain)),
    checks: session.checks.map(({ id, result, guard }) => ({ id, result, guard })),
    entries,
  };
}

const statusOf = ({ status }: Exchange) => status;

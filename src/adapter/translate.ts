/** Small pieces that most translations need. */
import { z } from 'zod';
import { type Failure, failure } from '../domain/failure.js';
import type { Finding, NextAction, Observation, Ref } from '../domain/observation.js';
import { MINUTE } from '../domain/time.js';
import type { Attempt, Reply, TransferRequest, Unfit } from './contract.js';
import { type Json, text } from './json.js';
import type { HttpReply } from './kit.js';

/** A required setting. The configuration reader keeps numbers as they were typed, leading zeros included. */
export const setting = (description: string) => z.string().trim().min(1).describe(description);

export const countrySetting = (description: string) =>
  z
    .string()
    .trim()
    .toUpperCase()
    .regex(/^[A-Z]{2}$/, 'must be a two-letter country code, such as SN.')
    .describe(description);

export const currencySetting = (description: string) =>
  z
    .string()
    .trim()
    .toUpperCase()
    .regex(/^[A-Z]{3}$/, 'must be an ISO 4217 code, such as XOF.')
    .describe(description);

/** Cuts text to a provider's limit. Half of an emoji would not be valid text, so it goes too. */
export const cutTo = (length: number, words: string | undefined): string | undefined =>
  words?.slice(0, length).replace(/[\ud800-\udbff]$/, '');

/** `refs({ key, payment })` gives a ref for each value that is present. */
export const refs = (byKind: Record<string, string | undefined>): Ref[] =>
  Object.entries(byKind).flatMap(([kind, value]) => (value ? [{ kind, value }] : []));

/** The latest ref of a kind. */
export const refOf = (attempt: Attempt | undefined, kind: string): string | undefined =>
  attempt?.refs.findLast((ref) => ref.kind === kind)?.value;

/** A reply with one finding, about the attempt itself. */
export const only = (finding: Finding): Reply => ({ observations: [{ about: [], ...finding }] });

export const NOT_FOUND: Observation = { about: [], kind: 'not_found' };

/** An answer that settles nothing. */
export const UNKNOWN: Observation = { about: [], kind: 'unknown' };

/**
 * Gathers the news in several lists that one query reads. A list that fails counts as `unknown`, so the news in the
 * others is kept and the query is made again.
 */
export async function newsOfLists(...lists: Promise<Observation[]>[]): Promise<Observation[]> {
  return (await Promise.all(lists.map((list) => list.catch(() => [UNKNOWN])))).flat();
}

export const redirectTo = (url: string | undefined): NextAction | undefined =>
  url ? { type: 'redirect', url } : undefined;

/** A template tag that keeps each value inside its own path segment. */
export const path = (parts: TemplateStringsArray, ...values: string[]): string =>
  String.raw({ raw: parts }, ...values.map((value) => encodeURIComponent(value).replace(/^\.+$/, '_')));

/** The seed in the shape of a version 4 UUID. */
export const uuidFrom = (seed: string): string =>
  `${seed.slice(0, 8)}-${seed.slice(8, 12)}-4${seed.slice(13, 16)}-a${seed.slice(17, 20)}-${seed.slice(20, 32)}`;

/** Letters, digits and single spaces, for a provider that refuses anything else. `Dépôt` becomes `Depot`. */
export function plainText(value: string | undefined, maxLength: number, fallback: string, minLength = 2): string {
  const letters = (value ?? '').normalize('NFKD').replace(/\p{M}/gu, '');
  const plain = letters.replace(/[^A-Za-z0-9]+/g, ' ').trim();
  return (plain.length < minLength ? fallback : plain).slice(0, maxLength).trim();
}

/** Refuses a wallet in another country, which matters most where the provider is given only the national number. */
export function unfitPhone({ phone }: TransferRequest, callingCode: string): Unfit | undefined {
  if (phone?.callingCode === callingCode) return undefined;
  return { field: 'phone', unfit: `This account reaches only numbers that start with +${callingCode}.` };
}

/** For a payment that waits for its payer and that the provider never closes. It expires at our own deadline. */
export function awaitingPayer({ request, startedAt }: Attempt, now: Date, lastDecline?: Failure): Finding {
  const deadline = request.expiresAt.getTime();
  // A payer who began just in time may still finish, but the grace must not dwarf a short deadline.
  const grace = Math.min(5 * MINUTE, Math.max(0, deadline - startedAt.getTime()) / 10);
  if (now.getTime() <= deadline + grace) return { kind: 'pending', lastDecline };
  return { kind: 'expired', failure: { ...(lastDecline ?? failure('deadline_passed')), certainty: 'unconfirmed' } };
}

/** For a provider that insists on an address. Each payer gets their own, at a domain that takes no mail. */
export const emailOf = ({ key, request }: Attempt): string =>
  request.email ?? `${request.phone?.digits ?? key}@example.com`;

/** For a value that `needs` or `plan` has already made sure of. */
export function given<Value>(value: Value | undefined, name: string): Value {
  if (value === undefined) throw new Error(`The attempt has no ${name}`);
  return value;
}

/** The provider is slowing us down, in a reply that does not prove that the request went unheard. */
export class Throttled extends Error {}

/** What to throw for a reply that gives no verdict. The transfer stays open. */
export function noVerdict({ status, json }: HttpReply, ...messagePaths: string[]): Error {
  const said = text(json, ...messagePaths)?.slice(0, 200);
  const message = `The provider answered HTTP ${status}${said ? `: ${said}` : ' with no verdict'}`;
  return status === 429 ? new Throttled(message) : new Error(message);
}

/**
 * For a reply that gives no verdict: reports its `unlisted` code, so that an operator can give that a meaning.
 * Without such a code, or where we are being slowed down, it throws `error`.
 */
export function unlistedOrThrow(unlisted: string | undefined, error: Error): Reply {
  if (!unlisted || error instanceof Throttled) throw error;
  return { observations: [{ about: [], kind: 'unknown', providerStatus: unlisted, unlisted, unlistedIsError: true }] };
}

/** The provider already had our key, and does not say what became of that payment. */
export const alreadyHad = (): Reply => ({ ...only({ kind: 'ask' }), duplicate: true });

/** An earlier request under our key is still running at the provider, and may yet be refused. */
export const stillRunning = (): Reply => ({ observations: [UNKNOWN], duplicate: true });

/** A server fault, a timeout or throttling. Whatever the body says, the request may have been carried out. */
export const isInconclusive = ({ status }: Pick<HttpReply, 'status'>): boolean =>
  status >= 500 || status === 408 || status === 429;

/** The body of a 2xx reply. Anything else gives no verdict. */
export function bodyOf(reply: HttpReply, ...messagePaths: string[]): Json {
  if (reply.status >= 300 || !reply.json) throw noVerdict(reply, ...messagePaths);
  return reply.json;
}

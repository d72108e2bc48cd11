/** What expressions can see: each scope of names is followed by the function that gives them values. */
import { type Attempt, type HttpReply, type Json, type Kit, refOf } from '../../src/adapter/index.js';
import type { Amounts } from './amounts.js';
import type { Scope, Variables } from './expressions.js';
import type { SettingSpec } from './schema.js';

export type Declared = Record<string, SettingSpec>;

/** An account's settings. Each is a list, since a signing secret may be several. */
export type Values = Record<string, string[]>;

/** One use of an account. `guarded` names the operations whose guard against repeats a trial has shown. */
export type Session = { kit: Kit; baseUrl: string; values: Values; settings: Variables; guarded: string[] };

export function session(kit: Kit, declared: Declared, values: Values, guarded: string[] = []): Session {
  const valueOf = (name: string, { list }: SettingSpec) => (list ? (values[name] ?? []) : (values[name]?.[0] ?? ''));
  const settings = Object.entries(declared).map(([name, spec]) => [name, valueOf(name, spec)]);
  return { kit, baseUrl: kit.baseUrl.replace(/\/+$/, ''), values, guarded, settings: Object.fromEntries(settings) };
}

const strings = (names: readonly string[]) => Object.fromEntries(names.map((name) => [name, 'string']));

/** CEL has no "undefined", so what a request leaves out is empty text. */
const orEmpty = (names: readonly string[], values: object | undefined) =>
  Object.fromEntries(names.map((name) => [name, (values as Record<string, unknown> | undefined)?.[name] ?? '']));

function settingsSchema(declared: Declared, include: (spec: SettingSpec) => boolean) {
  const included = Object.entries(declared).filter(([, spec]) => include(spec));
  return Object.fromEntries(included.map(([name, { list }]) => [name, list ? 'list<string>' : 'string']));
}

const TIME = { unix: 'int', unix_ms: 'int', iso: 'string' };

const time = (date: Date) => ({
  unix: BigInt(date.getTime()) / 1000n,
  unix_ms: BigInt(date.getTime()),
  iso: date.toISOString().replace(/\.\d+Z$/, 'Z'),
});

export const accountScope = (declared: Declared): Scope => ({
  settings: settingsSchema(declared, () => true),
  mode: 'string',
  now: TIME,
});

export const accountVariables = ({ kit, settings }: Session): Variables => ({
  settings,
  mode: kit.mode,
  now: time(kit.now()),
});

const DETAILS = ['description', 'country', 'network', 'name', 'email', 'reference', 'return_url'];
const PHONE = ['e164', 'digits', 'significant', 'national', 'calling_code', 'country'];
const SENDER = [
  'first_name',
  'last_name',
  'country',
  'phone',
  'address',
  'id_type',
  'id_number',
  'amount',
  'currency',
  'purpose',
  'source_of_funds',
];
const PAYMENT = ['our_ref', 'their_ref', 'receipt', 'amount'];

/** The app's request. `paymentSaves` is given for a refund: the names that its collection saved. */
export const requestScope = (paymentSaves?: string[]): Scope => ({
  ...strings(['amount', 'currency', 'first_name', 'last_name', ...DETAILS]),
  phone: strings(PHONE),
  sender: strings(SENDER),
  expires_at: TIME,
  ...(paymentSaves && { payment: { ...strings(PAYMENT), saved: strings(paymentSaves) } }),
});

export function requestVariables(
  { request, parent }: Pick<Attempt, 'request' | 'parent'>,
  amounts: Amounts,
): Variables {
  const [first_name = '', ...otherNames] = request.name?.trim().split(/\s+/) ?? [];
  return {
    ...orEmpty(DETAILS, request),
    amount: amounts.write(request.amount),
    currency: request.amount.currency,
    first_name,
    last_name: otherNames.join(' '),
    phone: orEmpty(PHONE, { ...request.phone, calling_code: request.phone?.callingCode }),
    sender: orEmpty(SENDER, request.sender),
    expires_at: time(request.expiresAt),
    payment: parent && {
      our_ref: parent.key,
      their_ref: refOf(parent, 'collection') ?? '',
      receipt: parent.receipt ?? '',
      amount: amounts.write(parent.request.amount),
      saved: parent.saved,
    },
  };
}

export const attemptScope = (saves: string[]): Scope => ({
  ...strings(['our_ref', 'callback_url']),
  started_at: TIME,
  saved: strings(saves),
});

export const attemptVariables = (attempt: Attempt): Variables => ({
  our_ref: attempt.key,
  their_ref: refOf(attempt, attempt.request.type) ?? '',
  callback_url: attempt.callbackUrl,
  started_at: time(attempt.startedAt),
  saved: attempt.saved,
});

/** A reply or a callback. It has nothing of our request, which must never pass for the provider's word. */
export type Message = Variables & { body: Json | undefined; http_status?: bigint };

/** What is read is stored and shown to payers, so it cannot use secret settings. */
const messageScope = (declared: Declared): Scope => ({
  body: 'dyn',
  headers: 'map<string, string>',
  settings: settingsSchema(declared, ({ secret }) => secret === false),
});

export const callbackScope = (declared: Declared): Scope => ({ ...messageScope(declared), query: 'dyn' });

export const replyScope = (declared: Declared): Scope => ({
  ...messageScope(declared),
  http_status: 'int',
  base_url: 'string',
});

export const replyMessage = ({ json, headers, status }: HttpReply, { baseUrl, settings }: Session): Message => ({
  body: json,
  headers,
  settings,
  http_status: BigInt(status),
  base_url: baseUrl,
});

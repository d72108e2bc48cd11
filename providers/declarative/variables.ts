/** The variables of expressions. Each scope declares names and types, and the function after it gives their values. */
import { randomUUID } from 'node:crypto';
import {
  type Attempt,
  type HttpReply,
  type Json,
  type Kit,
  refOf,
  type TransferRequest,
} from '../../src/adapter/index.js';
import type { Amounts } from './amounts.js';
import type { Scope, Variables } from './expressions.js';
import { PARTY_FIELDS, type SettingSpec } from './schema.js';

export type Declared = Record<string, SettingSpec>;

/** An account's settings. Each is a list, since a signing secret may be several. */
export type Values = Record<string, string[]>;

/** The context of one use of an account. `guarded` lists the operations that have a stamp in `guard_shown`. */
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

export const TIME = { unix: 'int', unix_ms: 'int', iso: 'string' };

export const time = (date: Date) => ({
  unix: BigInt(date.getTime()) / 1000n,
  unix_ms: BigInt(date.getTime()),
  iso: date.toISOString().replace(/\.\d+Z$/, 'Z'),
});

export const accountScope = (declared: Declared): Scope => ({
  settings: settingsSchema(declared, () => true),
  mode: 'string',
  now: TIME,
  nonce: 'string',
});

export const accountVariables = ({ kit, settings }: Session): Variables => ({
  settings,
  mode: kit.mode,
  now: time(kit.now()),
  nonce: randomUUID(),
});

/**
 * The scope of `unwrap` and of a log-in's `token`. It includes the secret settings, since the results are not stored.
 */
export const openingScope = (declared: Declared): Scope => ({ ...messageScope(declared), ...accountScope(declared) });

const PAYEE = ['country', 'network', 'network_code', 'name', 'first_name', 'last_name'];
const PHONE = ['e164', 'digits', 'significant', 'national', 'calling_code', 'country'];
const BANK = ['code', 'name', 'account_number'];

export type Payee = Pick<TransferRequest, 'phone' | 'bank' | 'country' | 'network' | 'name'>;

/** The provider's own codes for a payee's network and bank. */
export type Codes = { network_code?: string | undefined; bank?: { code: string; name: string } | undefined };

export const PAYEE_SCOPE: Scope = { ...strings(PAYEE), phone: strings(PHONE), bank: strings(BANK) };

export function payeeVariables(payee: Payee, { network_code, bank }: Codes): Variables {
  const [first_name, ...otherNames] = payee.name?.trim().split(/\s+/) ?? [];
  return {
    ...orEmpty(PAYEE, { ...payee, network_code, first_name, last_name: otherNames.join(' ') }),
    phone: orEmpty(PHONE, { ...payee.phone, calling_code: payee.phone?.callingCode }),
    bank: orEmpty(BANK, { ...payee.bank, ...bank }),
  };
}

const DETAILS = ['description', 'email', 'reference', 'return_url'];
const MERCHANT = ['kind', 'number', 'account'];
const PAYMENT = ['our_ref', 'their_ref', 'receipt', 'amount'];

/** The app's request. `paymentSaves` is given for a refund: the names that its collection saved. */
export const requestScope = (providerFields: string[], paymentSaves?: string[]): Scope => ({
  ...strings(['amount', 'currency', ...DETAILS]),
  ...PAYEE_SCOPE,
  merchant: strings(MERCHANT),
  sender: strings(PARTY_FIELDS),
  recipient: strings(PARTY_FIELDS),
  provider_fields: strings(providerFields),
  expires_at: TIME,
  ...(paymentSaves && { payment: { ...strings(PAYMENT), saved: strings(paymentSaves) } }),
});

/** What is needed from an operation to turn a request into variables. */
export type Terms = { amounts: Amounts; providerFields: string[]; codesOf(payee: Payee): Codes };

export function requestVariables({ request, parent }: Pick<Attempt, 'request' | 'parent'>, terms: Terms): Variables {
  const { amounts } = terms;
  return {
    ...orEmpty(DETAILS, request),
    ...payeeVariables(request, terms.codesOf(request)),
    amount: amounts.write(request.amount),
    currency: request.amount.currency,
    merchant: orEmpty(MERCHANT, request.merchant),
    sender: orEmpty(PARTY_FIELDS, request.sender),
    recipient: orEmpty(PARTY_FIELDS, request.recipient),
    provider_fields: orEmpty(terms.providerFields, request.provider_fields),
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

/**
 * A reply or a callback. It holds nothing from our request, so that a definition cannot mistake our own values for the
 * provider's.
 */
export type Message = Variables & { body: Json | undefined; http_status?: bigint };

/** Values read from a message are stored and shown to payers, so this scope leaves out the secret settings. */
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

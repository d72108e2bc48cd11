/** The shape of a definition. What it means, and what its parts must agree on, is checked as it is compiled. */
import { z } from 'zod';
import { FAILURE_CODES, type FailureCode } from '../../src/domain/failure.js';
import { auth, call, create, holder, list, prepare, reading, statusQuery, unwrap } from './schema/calls.js';
import {
  baseUrl,
  byCountry,
  condition,
  country,
  currency,
  decimal,
  duration,
  format,
  named,
  oneOrMore,
  scalar,
  selector,
  templates,
  text,
  whole,
} from './schema/values.js';

export type * from './schema/calls.js';
export { FACTS } from './schema/calls.js';
export { oneOrMore, scalar } from './schema/values.js';

const amounts = z.strictObject({
  unit: z.enum(['major', 'minor']).describe('Whether 25.50 is written 25.50 (major) or 2550 (minor).'),
  decimals: z
    .union([whole, z.record(z.string(), whole)], 'Write a number, or a table such as { UGX: 2 }.')
    .optional()
    .describe("Default: the currency's ISO decimals."),
  padded: z.boolean().default(false).describe('Sends 25.50 rather than 25.5.'),
  min: decimal.optional(),
  max: decimal.optional(),
  multiple_of: decimal.refine((value) => /[1-9]/.test(value), 'Write an amount above zero.').optional(),
});

const currencies = z.array(currency).min(1);

const balance = call.extend({
  at: reading.shape.at,
  read: z.strictObject({ amount: selector, currency: selector.optional() }),
  amounts: amounts.optional(),
});

/** A table from our codes to the provider's. A plain list means that the provider uses our codes. */
const codes = <Value>(theirs: z.ZodType<Value>): z.ZodType<Record<string, Value | string>> =>
  z.union(
    [
      z.array(scalar).transform((all) => Object.fromEntries(all.map((code): [string, Value | string] => [code, code]))),
      z.record(z.string(), theirs),
    ],
    'Write a list of codes, or a table of our codes and theirs.',
  );

const OUTCOMES = [
  'pending',
  'declined',
  'authorised',
  'succeeded',
  'failed',
  'expired',
  'cancelled',
  'refunded',
  'reversed',
  'needs_person',
] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const ROLES = ['sender', 'recipient'] as const;
export const REQUEST_FIELDS = [
  'phone',
  'email',
  'name',
  'description',
  'country',
  'network',
  'bank',
  'merchant',
  ...ROLES,
] as const;
export const PARTY_FIELDS = [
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
  'date_of_birth',
  'nationality',
  'relationship',
] as const;
const NEEDS = [...REQUEST_FIELDS, ...ROLES.flatMap((role) => PARTY_FIELDS.map((field) => `${role}.${field}`))];

const operation = z.strictObject({
  needs: z.array(z.enum(NEEDS)).default([]).describe('Fields that a request must have.'),
  countries: byCountry(oneOrMore(currency, 'Write a currency, or a list of them.'))
    .optional()
    .describe('The countries that it reaches, each with its currencies.'),
  networks: z
    .union(
      [z.array(text).min(1), byCountry(codes(scalar))],
      'Write a list such as [mtn], or a table such as { GH: { mtn: MTN_GH } }.',
    )
    .optional()
    .describe('The mobile money networks that it reaches.'),
  provider_fields: named(z.strictObject({ about: text, required: z.boolean().optional() }))
    .default({})
    .describe('What the app can send in provider_fields.'),
  rules: z.array(z.strictObject({ field: text, must: text, message: text })).default([]),
  currencies: currencies.optional(),
  amounts: amounts.optional(),
  our_ref: z
    .strictObject({
      format: z.enum(['hex', 'uuid', 'digits']).default('hex'),
      length: whole.refine((length) => length >= 16 && length <= 32, 'Write a length from 16 to 32.').prefault('32'),
      prefix: z.string().default(''),
    })
    .prefault({}),
  prepare: oneOrMore(prepare, 'Write a call, or a list of calls.')
    .default([])
    .describe('Calls before create that cannot move money, such as a quotation.'),
  create,
  status: statusQuery.optional(),
  search: statusQuery.optional().describe('Used in place of status while their_ref is not known.'),
  list: list.optional().describe('Lists the payments of a period, to find those whose callbacks were lost.'),
  callback: reading
    .extend({
      when: condition.optional(),
      event_id: selector.optional(),
      trust_url: z.boolean().optional().describe('With no status call: believes a call to the secret URL.'),
    })
    .optional(),
  statuses: z.record(z.string(), oneOrMore(z.enum(OUTCOMES), `Write one of: ${OUTCOMES.join(', ')}.`)),
  failures: z.record(z.string(), z.enum(Object.keys(FAILURE_CODES) as FailureCode[])).default({}),
  insist: z
    .record(z.string(), text)
    .default({})
    .describe('Overrules a check: a status that sounds open, recipient or countries, each with your reason.'),
  watch_after_success: duration.optional().describe('How long a success can still be undone.'),
});

const collection = operation.extend({
  give_up_after: duration.optional().describe('Expires a payment that is still unpaid this long after its deadline.'),
});
const payout = operation.extend({
  banks: byCountry(
    codes(z.union([scalar, z.strictObject({ code: scalar, name: text })], 'Write their code, or { code, name }.')),
  )
    .optional()
    .describe('The banks that it reaches.'),
  wallet_holder: holder.optional().describe('Asks who holds a wallet.'),
  bank_holder: holder.optional().describe('Asks who holds a bank account.'),
});
const refund = operation.extend({ whole_only: z.boolean().optional(), one_at_a_time: z.boolean().optional() });

const location = z.strictObject({
  header: text.optional(),
  query: text.optional(),
  field: text.optional().describe('A path in the body.'),
  prefix: text.optional().describe('What comes just before the value, such as v1=.'),
});

const signature = location.extend({
  scheme: z.enum(['hmac', 'public_key', 'hash', 'secret', 'jwt']),
  secret: text.describe('The name of the setting that holds the secret, or their public key.'),
  secret_encoding: z.enum(['utf8', 'base64', 'hex']).default('utf8'),
  algorithm: z.enum(['md5', 'sha1', 'sha256', 'sha384', 'sha512']).default('sha256'),
  encoding: z.enum(['hex', 'base64', 'base64url']).default('hex'),
  message: text.optional().describe('What is signed. Default: the raw body for hmac, and the secret for hash.'),
  fields: z
    .union([text.transform((words) => words.trim().split(/[\s,]+/)), z.array(text).min(1)], 'Write a list of paths.')
    .optional()
    .describe('The paths of the values that are signed, in order: a list, or text with spaces between them.'),
  member: text.optional().describe('The one member of the JSON body that is signed, such as data.'),
  separator: z.string().default(''),
  timestamp: location.extend({ tolerance: duration.prefault('5m') }).optional(),
});

const settingDetails = z.strictObject({
  about: text,
  secret: z.boolean().optional().describe('Default: true.'),
  list: z.boolean().optional(),
  default: scalar.optional(),
  test_mark: text.optional().describe('Text that only a test credential has in it, such as _test_.'),
  live_mark: text.optional(),
});
const setting = z.union(
  [text.transform((about): SettingSpec => ({ about })), settingDetails],
  'Describe the setting in a line of text.',
);

export const definitionSchema = z.strictObject({
  title: text.optional(),
  country: country.optional(),
  base_url: baseUrl,
  settings: named(setting).optional().describe('What an account file must give.'),
  auth: auth.default({}),
  tls: z
    .strictObject({ cert: text, key: text, ca: text })
    .partial()
    .optional()
    .describe("The names of the settings that hold our client certificate, its key, and the provider's authority."),
  currencies,
  amounts,
  collection: collection.optional(),
  payout: payout.optional(),
  refund: refund.optional(),
  callbacks: z
    .strictObject({
      format: format.default('json').describe('The body of a GET is its query string.'),
      unwrap,
      signature: signature.optional(),
      acknowledge: z
        .union([text, templates], 'Write the body as a table, or as text.')
        .optional()
        .describe('The body of our 200.'),
    })
    .prefault({}),
  check: call.optional().describe('A call that tries the credentials and moves no money.'),
  balance: balance.optional(),
  redact: z.array(text).default([]).describe('Names of fields whose values are never stored.'),
  samples: z.unknown().optional().describe('For `momogate providers test`, in place of a NAME.samples.yaml.'),
});

export type Definition = z.output<typeof definitionSchema>;
export type SettingSpec = z.output<typeof settingDetails>;
export type OperationSpec = z.output<typeof collection> & z.output<typeof payout> & z.output<typeof refund>;
export type BalanceSpec = z.output<typeof balance>;
export type AmountsSpec = z.output<typeof amounts>;
export type LocationSpec = z.output<typeof location>;
export type SignatureSpec = z.output<typeof signature>;

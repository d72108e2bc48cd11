/** The shape of a definition. What it means, and what its parts must agree on, is checked as it is compiled. */
import { z } from 'zod';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/adapter/index.js';
import { FAILURE_CODES, type FailureCode } from '../../src/domain/failure.js';
import { isCurrency } from '../../src/domain/money.js';
import { isCountry } from '../../src/domain/phone.js';

/** The gateway reads YAML numbers as the text that was typed. An editor does not, so its JSON Schema allows both. */
export const scalar = z.union([z.string(), z.number(), z.boolean()], 'Write text or a number here.').transform(String);

const matching = (pattern: RegExp, fix: string) => scalar.refine((value) => pattern.test(value), fix);
const whole = matching(/^\d{1,3}$/, 'Write a whole number below 1000.').transform(Number);
const decimal = matching(/^\d{1,18}(\.\d{1,6})?$/, 'Write an amount in major units, such as 100 or 0.50.');
const text = z.string().min(1);
const name = z.string().regex(/^[a-z]\w*$/i);
const named = <Value extends z.ZodType>(value: Value) =>
  z.record(name, value, {
    error: ({ code }) => (code === 'invalid_key' ? 'Use only letters, digits and _ in this name.' : undefined),
  });

export const oneOrMore = <Item>(item: z.ZodType<Item>, fix: string) =>
  z.union([item.transform((one) => [one]), z.array(item).min(1)], fix);

const UNIT_MS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };
const duration = z
  .string()
  .regex(/^\d{1,6}(ms|s|m|h|d)$/, 'Write a duration such as 30s, 15m, 24h or 7d.')
  .transform((value) => Number.parseInt(value, 10) * (UNIT_MS[value.replace(/\d+/, '')] ?? 0));

const url = z
  .string()
  .regex(
    /^(https:\/\/[^\s/?#{}@]+|http:\/\/(localhost|127\.0\.0\.1)(:\d+)?)(\/[^\s?#{}]*)?$/,
    'Write an https URL with no query string. Plain http is for localhost and 127.0.0.1 only.',
  )
  .transform((value) => value.replace(/\/+$/, ''));
const baseUrl = z.union(
  [url.transform((both) => ({ test: both, live: both })), z.strictObject({ test: url.optional(), live: url })],
  'Write a URL, or { test: URL, live: URL }.',
);

const selector = oneOrMore(text, 'Write a path such as data.id, a list of paths, or an expression in quotes: "{{ }}".');
const condition = z.union(
  [text, z.record(z.string(), oneOrMore(scalar, 'Write a value, or a list of values.'))],
  'Write a table of paths and values, such as { code: 201 }, or an expression in quotes: "{{ }}".',
);
const templates = z.record(z.string(), z.unknown());

const requestKeys = {
  get: text.optional().describe('The path, after the base URL. Give one of get, post and put.'),
  post: text.optional(),
  put: text.optional(),
  base_url: baseUrl.optional().describe("For a call to a second host. An account's base_url replaces this too."),
  query: templates.optional(),
  headers: templates.optional(),
  json: z.union([templates, z.array(z.unknown())], 'Write the body as a table or a list.').optional(),
  form: templates.optional(),
};
const basic = z.strictObject({ user: scalar, password: scalar });

const login = z.strictObject({
  ...requestKeys,
  basic: basic.optional(),
  token: text.default('access_token').describe('The path of the token in the reply.'),
  expires_in: text.default('expires_in').describe("The path of the token's life, in seconds."),
  lasts: duration.prefault('5m').describe('How long to keep a token whose reply does not say.'),
  header: text.default('Authorization').describe('The header that carries the token.'),
  scheme: z.string().default('Bearer').describe('The word before the token.'),
  dead: condition.optional().describe('A reply that refuses the token and did nothing. Default: HTTP 401.'),
});

const auth = z.strictObject({
  headers: templates.optional(),
  basic: basic.optional(),
  query: templates.optional(),
  body: templates.optional().describe('Fields added to the body of each POST and PUT.'),
  login: login.optional(),
});

const call = z.strictObject({
  ...requestKeys,
  auth: auth.optional().describe("Replaces the definition's auth for this call."),
  accepted: condition.optional().describe('Default: HTTP 2xx.'),
});

export const FACTS = [
  'our_ref',
  'their_ref',
  'status',
  'amount',
  'currency',
  'fee',
  'fee_currency',
  'refund_ref',
  'refund_amount',
  'receipt',
  'payer',
  'payee',
  'mode',
  'code',
  'message',
  'page',
  'instruction',
] as const;
export type Fact = (typeof FACTS)[number];

const reading = z.strictObject({
  at: oneOrMore(text, 'Write a path, or a list of paths.')
    .optional()
    .describe('Where the payment sits in the message. The paths in read start here.'),
  read: z
    .strictObject(Object.fromEntries(FACTS.map((fact) => [fact, selector])) as Record<Fact, typeof selector>)
    .partial()
    .default({}),
});

const step = call.extend({
  ...reading.shape,
  refused: condition.optional().describe('A reply that proves that nothing was done. It fails the transfer.'),
  retry_later: condition.optional().describe('A reply that proves that nothing was done, for a passing cause.'),
  save: named(selector).default({}).describe('Values that later calls can use, as saved.NAME.'),
});

const resend = z.union(
  [
    z.enum(['never', 'new_page']),
    z.strictObject({ same_ref_for: duration, not_before: duration.optional(), query_first: z.boolean().optional() }),
  ],
  'Write never, new_page, or { same_ref_for: 24h }.',
);

const create = step.extend({
  duplicate: condition.optional().describe('A reply that says that the provider already has our reference.'),
  resend: resend.default('never').describe('Whether a request that may have arrived can be sent again.'),
});

const lookup = call.extend({ ...reading.shape, not_found: condition.optional() });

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

const currencies = z.array(z.string().refine(isCurrency, 'Write an upper-case ISO 4217 code, such as XOF.')).min(1);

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

export const REQUEST_FIELDS = ['phone', 'email', 'name', 'description', 'country', 'network', 'sender'] as const;

const operation = z.strictObject({
  needs: z.array(z.enum(REQUEST_FIELDS)).default([]).describe('Fields that a request must have.'),
  networks: z.array(text).min(1).optional().describe('The mobile money networks that it reaches, such as mtn.'),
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
  prepare: step.optional().describe('A call before create that cannot move money, such as adding a recipient.'),
  create,
  status: lookup.optional(),
  search: lookup.optional().describe('Used in place of status while their_ref is not known.'),
  callback: reading.extend({ when: condition.optional(), event_id: selector.optional() }).optional(),
  statuses: z.record(z.string(), oneOrMore(z.enum(OUTCOMES), `Write one of: ${OUTCOMES.join(', ')}.`)),
  failures: z.record(z.string(), z.enum(Object.keys(FAILURE_CODES) as FailureCode[])).default({}),
  insist: z
    .record(z.string(), text)
    .default({})
    .describe('Overrules a check: a status that sounds open, or the word recipient, each with your reason.'),
  watch_after_success: duration.optional().describe('How long a success can still be undone.'),
});

const collection = operation.extend({
  give_up_after: duration.optional().describe('Expires a payment that is still unpaid this long after its deadline.'),
});
const refund = operation.extend({ whole_only: z.boolean().optional(), one_at_a_time: z.boolean().optional() });

const location = z.strictObject({
  header: text.optional(),
  query: text.optional(),
  field: text.optional().describe('A path in the body.'),
  prefix: text.optional().describe('What comes just before the value, such as v1=.'),
});

const signature = location.extend({
  scheme: z.enum(['hmac', 'hash', 'secret', 'jwt']),
  secret: text.describe('The name of the setting that holds the secret.'),
  secret_encoding: z.enum(['utf8', 'base64', 'hex']).default('utf8'),
  algorithm: z.enum(['md5', 'sha1', 'sha256', 'sha384', 'sha512']).default('sha256'),
  encoding: z.enum(['hex', 'base64', 'base64url']).default('hex'),
  message: text.optional().describe('What is signed. Default: the raw body for hmac, and the secret for hash.'),
  fields: z
    .union([text.transform((words) => words.trim().split(/[\s,]+/)), z.array(text).min(1)], 'Write a list of paths.')
    .optional()
    .describe('The paths of the values that are signed, in order: a list, or text with spaces between them.'),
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
  country: z.string().refine(isCountry, 'Write an upper-case ISO country code, such as CM.').optional(),
  base_url: baseUrl,
  settings: named(setting).optional().describe('What an account file must give.'),
  auth: auth.default({}),
  currencies,
  amounts,
  collection: collection.optional(),
  payout: operation.optional(),
  refund: refund.optional(),
  callbacks: z
    .strictObject({
      format: z.enum(['json', 'form']).default('json').describe('The body of a GET is its query string.'),
      signature: signature.optional(),
      acknowledge: z
        .union([text, templates], 'Write the body as a table, or as text.')
        .optional()
        .describe('The body of our 200.'),
    })
    .prefault({}),
  check: call.optional().describe('A call that tries the credentials and moves no money.'),
  redact: z.array(text).default([]).describe('Names of fields whose values are never stored.'),
  samples: z.unknown().optional().describe('For `momogate providers test`, in place of a NAME.samples.yaml.'),
});

export type Definition = z.output<typeof definitionSchema>;
export type SettingSpec = z.output<typeof settingDetails>;
export type OperationSpec = z.output<typeof collection> & z.output<typeof refund>;
export type RequestSpec = Pick<z.output<typeof call>, keyof typeof requestKeys>;
export type CallSpec = z.output<typeof call>;
export type StepSpec = z.output<typeof step> & Partial<z.output<typeof create>>;
export type LookupSpec = z.output<typeof lookup>;
export type AuthSpec = z.output<typeof auth>;
export type ReadingSpec = z.output<typeof reading>;
export type ConditionSpec = z.output<typeof condition>;
export type AmountsSpec = z.output<typeof amounts>;
export type LocationSpec = z.output<typeof location>;
export type SignatureSpec = z.output<typeof signature>;

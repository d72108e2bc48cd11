/** The shape of each kind of call. */
import { z } from 'zod';
import { baseUrl, condition, duration, format, named, oneOrMore, scalar, selector, templates, text } from './values.js';

const body = z.strictObject({
  json: z.union([templates, z.array(z.unknown())], 'Write the body as a table or a list.').optional(),
  form: templates.optional(),
  xml: text.optional().describe('The document as text. What expressions give is escaped.'),
});

export const unwrap = z
  .strictObject({ text, format: format.default('json') })
  .optional()
  .describe('For a message inside the message: an expression that gives its text.');

const requestKeys = {
  get: text.optional().describe('The path, after the base URL. Give one of get, post and put.'),
  post: text.optional(),
  put: text.optional(),
  base_url: baseUrl.optional().describe("For a call to a second host. An account's base_url replaces this too."),
  query: templates.optional(),
  headers: templates.optional(),
  ...body.shape,
  envelope: body.optional().describe('What is sent in place of the body, which it can use as raw_body.'),
  reply: format.optional().describe("The reply's format. Default: xml for an xml body, and else json."),
};
const basic = z.strictObject({ user: scalar, password: scalar });

const login = z.strictObject({
  ...requestKeys,
  basic: basic.optional(),
  token: text.default('access_token').describe('The path of the token in the reply, or an expression.'),
  expires_in: text.default('expires_in').describe("The path of the token's life, in seconds."),
  lasts: duration.prefault('5m').describe('How long to keep a token whose reply does not say.'),
  renew_after: duration.optional().describe('A younger token is kept even if it is refused.'),
  header: z.string().default('Authorization').describe('The header that carries the token, or "" for none.'),
  scheme: z.string().default('Bearer').describe('The word before the token.'),
  dead: condition.optional().describe('A reply that refuses the token and did nothing. Default: HTTP 401.'),
});

export const auth = z.strictObject({
  headers: templates.optional(),
  basic: basic.optional(),
  query: templates.optional(),
  body: templates.optional().describe('Fields added to the body of each POST and PUT.'),
  login: login.optional(),
});

export const call = z.strictObject({
  ...requestKeys,
  auth: auth.optional().describe("Replaces the definition's auth for this call."),
  accepted: condition.optional().describe('Default: HTTP 2xx.'),
  unwrap,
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
  'paid_to',
  'mode',
  'code',
  'message',
  'page',
  'instruction',
] as const;
export type Fact = (typeof FACTS)[number];

export const reading = z.strictObject({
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

export const prepare = step.extend({
  duplicate: condition.optional().describe('A reply that says that this step was already done.'),
  recover: call.optional().describe('After a duplicate: fetches what save needs.'),
});

const resend = z.union(
  [
    z.enum(['never', 'new_page']),
    z.strictObject({ same_ref_for: duration, not_before: duration.optional(), query_first: z.boolean().optional() }),
  ],
  'Write never, new_page, or { same_ref_for: 24h }.',
);

export const create = step.extend({
  duplicate: condition.optional().describe('A reply that says that the provider already has our reference.'),
  resend: resend.default('never').describe('Whether a request that may have arrived can be sent again.'),
});

export const statusQuery = call.extend({
  ...reading.shape,
  not_found: condition.optional(),
  follow: selector
    .optional()
    .describe("A link in the reply, to fetch in its place. It must be on the provider's host."),
});

export const list = call.extend({
  ...reading.shape,
  next: selector.optional().describe('The cursor of the next page, from the top of the body.'),
});

export const holder = call.extend({
  read: z.strictObject({ name: selector }),
  not_found: condition.optional().describe('A reply that says that there is no such wallet or account.'),
  except: z.array(scalar).default([]).describe('Networks or banks that cannot be looked up.'),
});

export type RequestSpec = Pick<z.output<typeof call>, keyof typeof requestKeys>;
export type CallSpec = z.output<typeof call>;
export type StepSpec = z.output<typeof step> & Partial<z.output<typeof create> & z.output<typeof prepare>>;
export type BodySpec = z.output<typeof body>;
export type UnwrapSpec = z.output<typeof unwrap>;
export type ListSpec = z.output<typeof list>;
export type HolderSpec = z.output<typeof holder>;
export type QuerySpec = z.output<typeof statusQuery>;
export type AuthSpec = z.output<typeof auth>;
export type ReadingSpec = z.output<typeof reading>;
export type ConditionSpec = z.output<typeof condition>;

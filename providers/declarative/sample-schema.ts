/** The shape of the samples that are kept with a definition. */
import { z } from 'zod';
import { TRANSFER_TYPES } from '../../src/domain/observation.js';
import { scalar } from './schema.js';

export const EXPECTED = ['proof', 'outcome', 'amount', 'our_ref', 'their_ref', 'failure', 'page', 'fee'] as const;
export type Result = Partial<Record<(typeof EXPECTED)[number], string | undefined>>;

const table = z.record(z.string(), scalar);

const sampleSchema = z.strictObject({
  name: z.string().min(1),
  is: z
    .enum(['callback', 'prepare', 'create', 'status', 'search', 'balance'])
    .describe('A callback, or the reply to this call.'),
  of: z.enum(TRANSFER_TYPES).optional().describe('For a reply: its operation. Default: the first.'),
  step: z.coerce.number().int().min(1).default(1).describe('For one of several prepare calls: which, from 1.'),
  our_ref: scalar.default('sample-ref').describe('For a reply: the reference that we sent.'),
  their_ref: scalar.optional().describe('For a status reply: the id that we ask by.'),
  request: z
    .strictObject({
      phone: scalar,
      network: scalar,
      country: scalar,
      description: scalar,
      bank: z.strictObject({ code: scalar, account_number: scalar }),
      sender: table,
      recipient: table,
      provider_fields: table,
    })
    .partial()
    .default({})
    .describe("For a reply: fields of the app's request that the call depends on."),
  http_status: scalar
    .refine((status) => /^[1-5]\d\d$/.test(status), 'Write an HTTP status.')
    .transform(Number)
    .prefault('200'),
  method: z.enum(['GET', 'POST', 'PUT']).default('POST'),
  query: z.string().default('').describe("A callback's query string."),
  headers: table.default({}),
  body: z.string().default('').describe('The exact text, since a signature covers every byte.'),
  followed: z.array(z.string()).default([]).describe('The bodies that its links lead to, in order.'),
  received_at: z.iso.datetime('Write a time such as 2027-01-15T08:00:00Z.').optional(),
  expect: z
    .strictObject(Object.fromEntries(EXPECTED.map((key) => [key, scalar.optional()])))
    .refine((expected) => Object.keys(expected).length > 0, 'Say what should come of it, such as outcome: succeeded.'),
});

const amountSample = z.strictObject({
  wire: scalar.describe("An amount as the provider's own documentation or dashboard writes it."),
  means: z.string().regex(/^[A-Z]{3} \d+(\.\d+)?$/, 'Write a currency and an amount, such as KES 1500.50.'),
});

export const samplesSchema = z.strictObject({
  settings: z.record(z.string(), z.unknown()).optional().describe("Made-up credentials. Default: the account's own."),
  amounts: z.array(amountSample).default([]).describe('What amounts in payouts mean. A live account needs one.'),
  messages: z.array(sampleSchema).default([]),
});

export type AmountSample = z.output<typeof amountSample>;
export type Sample = z.output<typeof sampleSchema>;

/** `steps` lists what was done, in order. `faults` is empty if the sample gave the result that it expects. */
export type SampleRun = { name: string; steps: [label: string, detail: string][]; faults: string[] };

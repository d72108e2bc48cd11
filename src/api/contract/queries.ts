/** The query strings that the API takes. */
import { z } from 'zod';
import { STATUSES } from '../../domain/transfer/status.js';
import { country, network, text } from '../../transfers/requests.js';

const PAGE_LIMIT = 500;

const LIMIT_RULE = `must be a whole number from 1 to ${PAGE_LIMIT}.`;
const limit = z.coerce
  .number(LIMIT_RULE)
  .int(LIMIT_RULE)
  .min(1, LIMIT_RULE)
  .max(PAGE_LIMIT, LIMIT_RULE)
  .default(50)
  .describe(`The size of a page, up to ${PAGE_LIMIT}.`);

const time = z
  .union(
    [z.iso.datetime({ offset: true }), z.iso.date()],
    'must be a date or a time with its zone, such as 2027-01-15T10:00:00Z. Write + as %2B.',
  )
  .transform((value) => new Date(value));

export const transfersQuery = z.strictObject({
  reference: text(200).optional().describe('Only those with exactly this reference.'),
  status: z.enum(STATUSES).optional().describe('Only those in this status.'),
  type: z.enum(['collection', 'payout', 'refund']).optional().describe('Only those of this type.'),
  parent_id: text(40).optional().describe('Only the refunds of this collection.'),
  from: time.optional().describe('Only those created at or after this time, or this UTC date.'),
  to: time.optional().describe('Only those created before this time, or this UTC date.'),
  after: text(40).optional().describe('The `next` of the page before.'),
  limit,
});

export const eventsQuery = z.strictObject({
  after: text(60).optional().describe('The `next` of the page before, or an event id. Left out: from the start.'),
  limit,
});

export const recipientQuery = z.strictObject({
  // An unescaped + arrives as a space.
  phone: text(40)
    .transform((phone) => phone.replace(/^ /, '+'))
    .describe('The wallet.'),
  country: country.optional().describe("Reads a national phone spelling. By default the account's."),
  network: network.optional().describe('The mobile network, for an account that serves several.'),
  name: text(200).optional().describe('The name that you expect, for providers that compare it.'),
});

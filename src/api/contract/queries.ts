/** The query strings that the API takes. */
import { z } from 'zod';
import { TRANSFER_TYPES } from '../../domain/observation.js';
import { STATUSES } from '../../domain/transfer/status.js';
import { accountNumber, bankCode, country, currency, network, text } from '../../transfers/requests.js';

const PAGE_LIMIT = 500;

const LIMIT_RULE = `must be a whole number from 1 to ${PAGE_LIMIT}.`;
export const limit = z.coerce
  .number(LIMIT_RULE)
  .int(LIMIT_RULE)
  .min(1, LIMIT_RULE)
  .max(PAGE_LIMIT, LIMIT_RULE)
  .default(50)
  .describe(`The size of a page, up to ${PAGE_LIMIT}.`);

export const after = text(40).optional().describe('The `next` of the page before.');

const time = z
  .union(
    [z.iso.datetime({ offset: true }), z.iso.date()],
    'must be a date or a time with its zone, such as 2027-01-15T10:00:00Z. Write + as %2B.',
  )
  .transform((value) => new Date(value));

// An unescaped + arrives as a space.
const phone = text(40).transform((number) => number.replace(/^ /, '+'));

const expand = z.enum(['parties']).optional().describe('`parties` adds `sender`, `recipient` and `provider_fields`.');

/** Other parameters are passed over, since callers add their own to get past a cache. */
export const transferQuery = z.object({ expand });

export const countryQuery = z.strictObject({ country: country.describe('An ISO 3166 code.') });

export const transfersQuery = z.strictObject({
  reference: text(200).optional().describe('Only those with exactly this reference.'),
  status: z.enum(STATUSES).optional().describe('Only those in this status.'),
  type: z.enum(TRANSFER_TYPES).optional().describe('Only those of this type.'),
  parent_id: text(40).optional().describe('Only the refunds of this collection.'),
  provider: text(64).optional().describe('Only those that this account carries.'),
  phone: phone.optional().describe('Only those of this wallet, in international form.'),
  needs_review: z.enum(['true', 'false']).optional().describe('Only those with an open case, or only those without.'),
  batch_id: text(40).optional().describe('Only the rows of this batch.'),
  expand,
  from: time.optional().describe('Only those created at or after this time, or this UTC date.'),
  to: time.optional().describe('Only those created before this time, or this UTC date.'),
  after,
  limit,
});

export const eventsQuery = z.strictObject({
  after: text(60).optional().describe('The `next` of the page before, or an event id. Left out: from the start.'),
  limit,
});

export const recipientQuery = z.strictObject({
  phone: phone.optional().describe('The wallet.'),
  bank_code: bankCode.optional().describe('With `account_number` and `country`, in place of `phone`.'),
  account_number: accountNumber.optional().describe('The account at that bank.'),
  country: country.optional().describe("The bank's. It also reads a national phone spelling."),
  network: network.optional().describe('The mobile network. Left out, it is derived from the number.'),
  currency: currency.optional().describe("The payout's, where the route depends on it."),
  name: text(200).optional().describe("The name that you expect, to be compared with the holder's."),
});

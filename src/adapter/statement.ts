/** How to read a provider's statement file, as data. An adapter ships layouts, and an account's file can override them. */
import { IANAZone } from 'luxon';
import { z } from 'zod';
import { isCurrency } from '../domain/money.js';
import { TRANSFER_TYPES } from '../domain/observation.js';

const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(item));

const words = listOf(z.string().trim().min(1));
const flag = z.union([z.boolean(), z.stringbool()], 'must be true or false.');

/** What a row's status can mean. `reversed`: it was paid, and all of it has gone back since. */
export const ROW_STATES = ['paid', 'unpaid', 'pending', 'reversed'] as const;

/**
 * What a row can be, in the order in which their words are tried. `payment` leaves it to the amount's direction.
 * `withdrawal` and `top_up` are the business's own money going to its bank or coming from it, and `other` is any
 * further row that is no transfer, such as a reserve.
 */
export const ROW_TYPES = [
  'payment',
  'fee',
  'reversal',
  'refund',
  'withdrawal',
  'top_up',
  'other',
  'collection',
  'payout',
] as const;

export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const;
export const DECIMAL_SEPARATORS = ['.', ','] as const;

/** Each is a list of header names. Of those that a file has, the first with a value in the row counts. */
const columns = z
  .strictObject({
    id: words.describe("The provider's id for the row."),
    receipt: words.describe(
      'In place of id, where it is the receipt: a transfer with another receipt is not this row.',
    ),
    references: words.describe("Further names of the transfer, such as the gateway's key. All are tried."),
    time: words,
    amount: words,
    paid_in: words.describe('With paid_out, in place of amount.'),
    paid_out: words,
    currency: words,
    status: words.describe('Without it, every row counts as paid.'),
    type: words.describe('All are tried against types.'),
    refunded: words.describe('The running total of refunds on a payment.'),
    fee: words.describe("The row's fee, which leaves the wallet as well as the amount. A negative one comes back."),
    sender_fee: words.describe('In place of fee, where money goes out. Its sign is ignored.'),
    recipient_fee: words.describe('In place of fee, where money comes in. Its sign is ignored.'),
    balance: words.describe("The wallet's running balance after the row."),
    settled_amount: words.describe('With settled_currency: the amount in the currency of the wallet, before the fee.'),
    settled_currency: words,
    phone: words.describe("With receipt: the customer's number, in full or masked."),
  })
  .partial();

export const statementOverride = z
  .strictObject({
    columns,
    statuses: z.partialRecord(z.enum(ROW_STATES), words).describe("The provider's words. * stands for any text."),
    types: z.partialRecord(z.enum(ROW_TYPES), words).describe("The provider's words. * stands for any text."),
    covers: listOf(z.enum(TRANSFER_TYPES)).describe('The transfers that a file lists.'),
    currency: z
      .string()
      .trim()
      .toUpperCase()
      .refine(isCurrency, 'must be an ISO 4217 code, such as KES.')
      .describe('For files with no currency column.'),
    time_zone: z
      .string()
      .trim()
      .refine((zone) => IANAZone.isValidZone(zone), 'must be a time zone such as Africa/Nairobi or UTC.')
      .describe('For times with no offset.'),
    date_order: z.enum(DATE_ORDERS),
    decimal_separator: z.enum(DECIMAL_SEPARATORS),
    signed: flag.describe('An amount with no minus is money in.'),
    fees_share_id: flag.describe("A second withdrawal under a payment's id is its fee."),
    one_currency: flag.describe('A file lists one wallet, so transfers in other currencies are not missing from it.'),
  })
  .partial();

export type StatementOverride = z.output<typeof statementOverride>;
export type Column = keyof z.output<typeof columns>;
export type RowState = (typeof ROW_STATES)[number];
export type RowType = (typeof ROW_TYPES)[number];
export type DateOrder = (typeof DATE_ORDERS)[number];
export type DecimalSeparator = (typeof DECIMAL_SEPARATORS)[number];

export type Layout = StatementOverride & {
  name: string;
  /** Columns that a file must have, besides an id, a time and an amount. */
  needs?: Column[];
  /** Header names that only this provider's files have. They tell its file from one with the same common columns. */
  marks?: string[];
  /** The header name of free text that the provider writes without quotes, even where it has a separator in it. */
  unquoted?: string;
  /** This is another provider's layout. It reads no file, and only lets a refusal say what the file looks like. */
  foreign?: boolean;
  /**
   * How the provider itself writes dates and thousands. A spreadsheet may have rewritten them, so this is used only for
   * an ambiguous cell that still has the provider's spelling, when no other row shows the format.
   */
  usual?: { date?: { separators: string[]; order: DateOrder }; thousands?: DecimalSeparator };
};

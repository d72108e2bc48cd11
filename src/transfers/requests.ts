/** The bodies that apps send. */
import { z } from 'zod';
import { isStorable } from '../db/database.js';
import { isCurrency, isoDecimals, minorIn, money } from '../domain/money.js';
import { isCountry } from '../domain/phone.js';
import { invalidField } from '../domain/problem.js';
import { couldHoldCard, showsCard } from './card-numbers.js';

export const METADATA_LIMITS = { keys: 50, depth: 5, bytes: 8192 };

const NO_CARDS =
  "looks like a card number, which must never be sent here. Use the provider's hosted page or its token.";

const UNSTORABLE = 'has a NUL character or broken Unicode in it. Send plain UTF-8 text.';

export const text = (max: number) => z.string().min(1).max(max).refine(isStorable, UNSTORABLE);
const freeText = (max: number) => text(max).refine((value) => !showsCard(value), NO_CARDS);
const cardFree = (max: number) => text(max).refine((value) => !couldHoldCard(value), NO_CARDS);

const AMOUNT_RULE = 'must be a decimal string in major units, such as "1500.00". A JSON number could mean either unit.';
const amount = z
  .string(AMOUNT_RULE)
  .regex(
    /^\d{1,13}(\.\d{1,12})?$/,
    'must be digits with an optional decimal point, such as "1500.00", and under 10^13.',
  )
  .describe('A decimal string in major units.');
export const currency = z.string().toUpperCase().refine(isCurrency, 'must be an ISO 4217 code, such as "KES".');
export const country = z
  .string()
  .toUpperCase()
  .refine((code): boolean => isCountry(code), 'must be an ISO 3166 code, such as "KE".');
export const network = text(40).toLowerCase();

function flawIn(value: unknown, depth: number, keys = ''): string | undefined {
  if (typeof value === 'string')
    return isStorable(value) ? (showsCard(value, keys) ? NO_CARDS : undefined) : UNSTORABLE;
  if (typeof value === 'number') {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER
      ? 'has a number too large to keep exactly. Send it as a string.'
      : flawIn(`${value}`, depth, keys);
  }
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth > METADATA_LIMITS.depth) return `is nested more than ${METADATA_LIMITS.depth} levels deep.`;
  return Object.entries(value)
    .map(([key, part]) => flawIn(key, depth) ?? flawIn(part, depth + 1, `${keys} ${key}`))
    .find(Boolean);
}

const metadata = z.record(z.string(), z.unknown()).superRefine((value, context) => {
  const { keys, bytes } = METADATA_LIMITS;
  const message =
    flawIn(value, 1) ??
    (Object.keys(value).length > keys || Buffer.byteLength(JSON.stringify(value)) > bytes
      ? `may have at most ${keys} keys and ${bytes} bytes. Keep larger data in your app.`
      : undefined);
  if (message) context.addIssue({ code: 'custom', message });
});

export const party = z
  .strictObject({
    first_name: cardFree(100).describe('Given names.'),
    last_name: cardFree(100).describe('The surname.'),
    country: country.describe('Where they live, as an ISO 3166 code.'),
    phone: text(40).describe('Their own number.'),
    address: freeText(300).describe('On one line.'),
    id_type: text(40).describe('The kind of identity document.'),
    id_number: text(60).describe("That document's number."),
    amount: amount.describe('What they paid or get, as a decimal string in major units.'),
    currency: currency.describe('Of that amount.'),
    purpose: freeText(200).describe('What the money is for.'),
    source_of_funds: freeText(200).describe('Where the money comes from.'),
    date_of_birth: z.iso
      .date({ error: 'must be a date such as "1990-04-23".', abort: true })
      .refine((date) => date >= '1900' && Date.parse(date) < Date.now(), 'must be in the past, and after 1900.')
      .describe('As YYYY-MM-DD.'),
    nationality: country.describe('An ISO 3166 code.'),
    relationship: freeText(100).describe('To the other party.'),
  })
  .partial();

const digitsAsText = (example: string) =>
  z.string({
    error: ({ input }) =>
      input === undefined ? 'is required.' : `must be a string such as "${example}", so that leading zeros stay.`,
  });

export const bankCode = digitsAsText('058').regex(/^[\w-]{1,20}$/, 'must be a code from GET /v1/banks, such as "058".');
export const accountNumber = digitsAsText('0123456789')
  .overwrite((number) => number.replace(/[\s-]/g, '').toUpperCase())
  .regex(/^(?=.*\d)[A-Z\d]{4,34}$/, 'must be 4 to 34 digits or letters, such as "0123456789".');

export const bank = z.strictObject({
  code: bankCode.describe('From `GET /v1/banks`. It is the same whichever account pays.'),
  account_number: accountNumber.describe('Spaces and dashes are dropped.'),
});

export const merchant = z.strictObject({
  kind: z.enum(['pay_bill', 'till']).describe('A pay bill also takes an `account`.'),
  number: digitsAsText('400200')
    .regex(/^\d{4,10}$/, 'must be 4 to 10 digits.')
    .describe("The business's short number."),
  account: text(40).optional().describe('The account to credit at a pay bill, such as a pupil or meter number.'),
});

const providerFields = z
  .record(z.string().regex(/^[\w.-]{1,64}$/), freeText(500), {
    error: ({ code }) => (code === 'invalid_key' ? 'is not a name that GET /v1/providers lists.' : undefined),
  })
  .refine((fields) => Object.keys(fields).length <= 50, 'may have at most 50 fields.');

const reference = text(200).describe(
  "Yours. Among an app's payouts, and among its refunds, one open or paid transfer has it.",
);

const WEB_URL = /^https?:\/\//i;
/** Schemes that a browser or a phone acts on itself, by running code, opening a file or starting a call. */
const BUILT_IN_SCHEME =
  /^(\w*script|data|blob|file(system)?|about|view-source|jar|content|intent|android-app|chrome[\w-]*|ms-[\w-]+|[st]?ftps?|smb|wss?|mailto|tel|sms|https?):/i;

const returnUrl = text(2000).refine(
  (url) =>
    /^[a-z][a-z\d+.-]*:\/\S*$/i.test(url) && URL.canParse(url) && (WEB_URL.test(url) || !BUILT_IN_SCHEME.test(url)),
  { error: "must be a URL that starts with https://, http:// or your app's own scheme.", abort: true },
);

export const startRequest = z.strictObject({
  type: z.enum(['collection', 'payout']),
  provider: text(64).optional().describe("The account. Left out, the gateway's routes choose."),
  amount,
  currency,
  phone: text(40).optional(),
  bank: bank.optional(),
  merchant: merchant.optional(),
  reference: reference.optional(),
  description: freeText(500).optional(),
  metadata: metadata.optional(),
  country: country
    .optional()
    .describe(
      "Required with `bank` or `merchant`. It also reads a national phone spelling, by default as the account's does.",
    ),
  network: network.optional(),
  name: cardFree(200).optional(),
  verify_name: z.boolean().optional(),
  email: text(254)
    .regex(/^[^\s@]+@[^\s@]+$/, 'must be an e-mail address.')
    .optional(),
  return_url: returnUrl.optional(),
  payment_token: cardFree(500)
    .refine((token) => !/^[\d -]{12,}$/.test(token), NO_CARDS)
    .optional(),
  capture: z.enum(['automatic', 'manual']).optional(),
  expires_at: z.iso
    .datetime({ offset: true, error: 'must be a time with its zone, such as "2027-01-15T10:00:00Z".' })
    .optional(),
  sender: party.optional(),
  recipient: party.optional(),
  provider_fields: providerFields.optional(),
  funded_by: text(64)
    .optional()
    .describe('For a payout: your collection that pays for it. It waits until that has succeeded.'),
  refund_on_failure: z
    .boolean('must be true or false.')
    .optional()
    .describe('With `funded_by`: the gateway refunds the collection once the payout has certainly failed.'),
});

export const refundRequest = z.strictObject({
  amount: amount.optional().describe('By default, all that is left.'),
  reference: reference.optional(),
  description: freeText(500).optional(),
  metadata: metadata.optional(),
  despite_payout: z
    .boolean('must be true or false.')
    .optional()
    .describe('Refunds a collection although it pays for a payout that may be paid.'),
});

export const captureRequest = z.strictObject({
  amount: amount.optional().describe('By default, all that was authorised.'),
});
export const cancelRequest = z.strictObject({});
export const inputRequest = z.strictObject({
  code: text(64).describe("The payer's one-time code. It is never stored."),
});

export type StartRequest = z.output<typeof startRequest>;
export type RefundRequest = z.output<typeof refundRequest>;

/** A requested amount in minor units. Nothing is ever rounded. */
export function requestedMinor(decimal: string, code: string): bigint {
  const minor = minorIn(code, money(decimal, code));
  if (minor === undefined)
    throw invalidField('amount', `${code} has ${isoDecimals(code)} decimals, and "${decimal}" has more.`);
  if (minor === 0n) throw invalidField('amount', 'must be more than zero.');
  return minor;
}

/** The bodies that apps send. */
import { z } from 'zod';
import { isCurrency, isoDecimals, minorIn, money } from '../domain/money.js';
import { isCountry } from '../domain/phone.js';
import { invalidField } from '../domain/problem.js';
import { couldHoldCard, showsCard } from './card-numbers.js';

export const METADATA_LIMITS = { keys: 50, depth: 5, bytes: 8192 };

const NO_CARDS =
  "looks like a card number, which must never be sent here. Use the provider's hosted page or its token.";

const isStorable = (value: string) => value.isWellFormed() && !value.includes('\0');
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
const currency = z.string().toUpperCase().refine(isCurrency, 'must be an ISO 4217 code, such as "KES".');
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

const sender = z
  .strictObject({
    first_name: cardFree(100),
    last_name: cardFree(100),
    country,
    phone: text(40),
    address: freeText(300),
    id_type: text(40),
    id_number: text(60),
    amount,
    currency,
    purpose: freeText(200),
    source_of_funds: freeText(200),
  })
  .partial();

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
  reference: reference.optional(),
  description: freeText(500).optional(),
  metadata: metadata.optional(),
  country: country.optional().describe("Reads a national phone spelling. By default the account's."),
  network: network.optional(),
  name: cardFree(200).optional(),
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
  sender: sender.optional(),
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

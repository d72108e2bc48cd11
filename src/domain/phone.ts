import { createHash } from 'node:crypto';
import { type CountryCode, isSupportedCountry, parsePhoneNumberFromString } from 'libphonenumber-js';
import { parsePhoneNumberFromString as parseFully } from 'libphonenumber-js/max';
import { withoutInvisible } from './text.js';

export type Phone = {
  /** `+254700000001` */
  e164: string;
  /** `254700000001` */
  digits: string;
  /** The national significant number: `700000001`, but `0700000206` in Côte d'Ivoire. */
  significant: string;
  /** As dialled at home: `0700000001`. */
  national: string;
  callingCode: string;
  country: string | undefined;
};

/** Parsing is slow, and a transfer's stored number is read again at each send, callback and query. */
const recent = new Map<string, Phone>();
const MOST_REMEMBERED = 2000;

export const isCountry = (code: string): code is CountryCode => isSupportedCountry(code);

/**
 * Reads a number in international form, or in any spelling used in `country`. Only its length is judged:
 * operators open new ranges faster than the library learns them, and the provider has the last word.
 */
export function readPhone(text: string, country?: string): Readonly<Phone> | undefined {
  const key = `${country} ${text}`;
  const phone = recent.get(key) ?? parsePhone(text, country);
  if (recent.size >= MOST_REMEMBERED) recent.clear();
  if (phone) recent.set(key, phone);
  return phone;
}

function parsePhone(text: string, country: string | undefined): Phone | undefined {
  const defaultCountry = country !== undefined && isCountry(country) ? country : undefined;
  const typed = withoutInvisible(text).normalize('NFKC').trim();
  // People write 00 for +, also where it is not the prefix that they would dial.
  const spelled = typed.replace(defaultCountry ? /^00(?=[1-9](?:\D*\d){9})/ : /^(00|(?=[1-9]))/, '+');
  const number = parsePhoneNumberFromString(spelled, { defaultCountry, extract: false });
  if (!number?.isPossible() || number.ext) return undefined;
  return {
    e164: number.number,
    digits: number.number.slice(1),
    significant: number.nationalNumber,
    national: number.formatNational().replace(/\D/g, ''),
    callingCode: number.countryCallingCode,
    country: number.country,
  };
}

/** Only a range that is certainly not mobile counts, so that a new mobile range is never refused. */
export const isLandline = ({ e164 }: Phone): boolean => parseFully(e164)?.getType() === 'FIXED_LINE';

export const maskPhone = (e164: string): string => `${e164.slice(0, 4)}***${e164.slice(-3)}`;

/** Some providers show this in place of the payer's number. */
export const hashedNumber = (digits: string): string => createHash('sha256').update(digits).digest('hex');

/** Whether a payer as a provider shows one (in full, masked with `*`, or as a SHA-256 hash) could be this number. */
export function couldBe(e164: string, shown: string): boolean {
  const digits = e164.slice(1);
  if (/^[0-9a-f]{64}$/i.test(shown)) return hashedNumber(digits) === shown.toLowerCase();
  const parts = shown.replace(/[^\d*]/g, '').split(/\*+/);
  const [start = '', end = ''] = parts.length > 1 ? [parts[0], parts.at(-1)] : ['', parts[0]];
  return (digits.startsWith(start) || start.startsWith('0')) && digits.endsWith(end.replace(/^0/, ''));
}

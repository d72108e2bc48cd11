/**
 * Search terms for stored payloads. With them, erasure finds a person who is mentioned in another transfer's payload
 * without reading every payload.
 */
import { SEARCH_TERMS } from '../domain/transfer/personal-data.js';
import type { Row } from './sealed.js';

const NUMBERS = [/\d{7,20}(?![a-z\d])/g, /\d(?:[ .-]?\d){6,20}(?![a-z\d])/g];
const EMAIL = /(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+/g;
/** Such as a receipt, or the hash that a provider shows in place of a number. */
const ID = /(?<![a-z\d])[a-z\d]{6,64}(?![a-z\d])/g;
/**
 * A list inside a provider's body. The body is quoted in JSON, so its line breaks are escaped. A list at the very start
 * is not the provider's: it is our own list of requests and replies.
 */
const LIST_OF_RECORDS = /(?!^)\[(?:\s|\\[nrt])*\{/;

const found = (text: string, pattern: RegExp): string[] => text.match(pattern) ?? [];

function contactsIn(text: string): string[] {
  const plain = text.toLowerCase().replaceAll('%40', '@').replaceAll('%2b', '+');
  return [
    ...NUMBERS.flatMap((pattern) => found(plain, pattern)).map(SEARCH_TERMS.typedNumber),
    ...(plain.includes('@') ? found(plain, EMAIL).map(SEARCH_TERMS.email) : []),
  ];
}

export const termsIn = (text: string): string[] => [
  ...contactsIn(text),
  ...found(text.toLowerCase(), ID).flatMap((word) => (/\d/.test(word) ? `id ${word}` : [])),
];

/** A transfer's payload needs no terms unless it has a list, since erasure finds it through the transfer. */
export function mentionsIn(payload: string, { transfer_id }: Row): string[] {
  if (!transfer_id) return termsIn(payload);
  return LIST_OF_RECORDS.test(payload) ? contactsIn(payload) : [];
}

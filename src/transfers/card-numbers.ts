/** One long number in ten passes a card's checksum, so digits alone cannot tell a card from an app's own id. */
import { withoutInvisible } from '../domain/text.js';

const CARD_DIGITS = /(?<![\w.-])(?:(?:4\d|5[0-5]|2[2-7]|6[025])(?:[ -]?\d){14}|3[47](?:[ -]?\d){13})(?![\w-])/g;
const AS_PRINTED = /^\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{5})$/;
const CARD_LABEL = /\b(?:(?:credit|debit|master)?cards?|carte|pan|cc|visa|amex) ?(?:number|num|no|nr)?(?: is)?$/;

function passesLuhn(digits: string): boolean {
  const doubled = (digit: number) => (digit < 5 ? digit * 2 : digit * 2 - 9);
  const values = Array.from(digits, Number).toReversed();
  return values.reduce((total, digit, index) => total + (index % 2 ? doubled(digit) : digit), 0) % 10 === 0;
}

const cardLikeIn = (text: string) =>
  [...withoutInvisible(text).normalize('NFKC').matchAll(CARD_DIGITS)].filter(([digits]) =>
    passesLuhn(digits.replace(/\D/g, '')),
  );

const asWords = (label: string) =>
  label
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[^a-z]+/gi, ' ')
    .trim()
    .toLowerCase();

/** For text that has no reason to hold a long number, such as a person's name. */
export const couldHoldCard = (text: string): boolean => cardLikeIn(text).length > 0;

/** Whether a number is grouped as on a card, or is called one by the words before it or by the `keys` above it. */
export const showsCard = (text: string, keys = ''): boolean =>
  cardLikeIn(text).some(
    ({ 0: digits, index, input }) =>
      AS_PRINTED.test(digits) || CARD_LABEL.test(asWords(`${keys} ${input.slice(0, index)}`)),
  );

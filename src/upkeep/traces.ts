/** Patterns for a person's data inside free text. They suit both JavaScript and Postgres, and ignore letter case. */
import { type Phone, readPhone } from '../domain/phone.js';
import { escapeRegExp } from '../domain/text.js';
import type { Transfer } from '../domain/transfer/transfer.js';

/** What is left in a text in place of the person's data. */
export const ERASED = '[erased]';

const SHORTEST_WORD = 3;
const NEVER = '(?!x)x';

export const asWord = (text: string): string => `(?<![a-z0-9])${escapeRegExp(text)}(?![a-z0-9])`;

/** In any spelling, and also inside a URL-encoded form. */
export function phoneTrace({ callingCode, significant }: Phone): string {
  const digits = Array.from(significant).join('[ .-]?');
  return `(?:(?:\\+|00)?${callingCode}[ -]?|(?<![a-z0-9])0?)${digits}(?![0-9])`;
}

export const emailTrace = (email: string): string => `${asWord(email)}|${asWord(encodeURIComponent(email))}`;

export const anyOf = (traces: string[]): string => [...new Set(traces)].join('|') || NEVER;

/** All that a transfer knows of the people in it. */
export function tracesOf({ phone, details, incoming, paidTo }: Transfer): string[] {
  const { name, email, bank, merchant, sender = {}, recipient = {} } = details;
  const parties = [sender, recipient];
  const phones = [
    phone && readPhone(phone),
    ...parties.map((party) => party.phone && readPhone(party.phone, party.country)),
  ];
  const names = [name, paidTo, ...parties.flatMap((party) => [party.first_name, party.last_name])];
  const words = [
    ...parties.flatMap((party) => [party.address, party.id_number, party.phone, party.date_of_birth]),
    ...names.flatMap((full) => full?.split(/\s+/) ?? []),
    bank?.account_number,
    merchant?.account,
    incoming?.payer,
  ];
  return [
    ...(email ? [emailTrace(email)] : []),
    ...phones.flatMap((known) => (known ? phoneTrace(known) : [])),
    ...words.flatMap((word) => (word && word.length >= SHORTEST_WORD ? asWord(word) : [])),
  ];
}

/** Patterns for a person's data inside free text. They suit both JavaScript and Postgres, and ignore letter case. */
import { type Phone, readPhone } from '../domain/phone.js';
import type { Transfer } from '../domain/transfer/transfer.js';

const SHORTEST_WORD = 3;
const NEVER = '(?!x)x';

const escaped = (text: string) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');

export const asWord = (text: string): string => `(?<![a-z0-9])${escaped(text)}(?![a-z0-9])`;

/** In any spelling, and also inside a URL-encoded form. */
export function phoneTrace({ callingCode, significant }: Phone): string {
  const digits = Array.from(significant).join('[ .-]?');
  return `(?:(?:\\+|00)?${callingCode}[ -]?|(?<![a-z0-9])0?)${digits}(?![0-9])`;
}

export const emailTrace = (email: string): string => `${asWord(email)}|${asWord(encodeURIComponent(email))}`;

export const anyOf = (traces: string[]): string => [...new Set(traces)].join('|') || NEVER;

/** All that a transfer knows of the people in it. */
export function tracesOf({ phone, details, incoming }: Transfer): string[] {
  const { name, email, sender = {} } = details;
  const phones = [phone && readPhone(phone), sender.phone && readPhone(sender.phone, sender.country)];
  const names = [name, sender.first_name, sender.last_name].flatMap((full) => full?.split(/\s+/) ?? []);
  const words = [sender.address, sender.id_number, sender.phone, incoming?.payer, ...names];
  return [
    ...(email ? [emailTrace(email)] : []),
    ...phones.flatMap((known) => (known ? phoneTrace(known) : [])),
    ...words.flatMap((word) => (word && word.length >= SHORTEST_WORD ? asWord(word) : [])),
  ];
}

/** Providers quote names and account numbers in their replies. This keeps those out of timelines and failure messages. */
import type { Party } from '../request.js';
import { escapeRegExp } from '../text.js';
import type { Transfer } from './transfer.js';

const HIDDEN = '[personal]';
/** A shorter value would also match text that has nothing to do with the person. */
const SHORTEST = 4;

const identifying = (party: Party = {}) => [
  party.first_name,
  party.last_name,
  party.address,
  party.id_number,
  party.date_of_birth,
  party.phone?.replace(/^\+/, ''),
];

/** Returns a function that masks the transfer's people in every string of a JSON value, or undefined if none is needed. */
export function maskFor({ details, paidTo }: Transfer): (<Value>(value: Value) => Value) | undefined {
  const { bank, merchant, sender, recipient, name } = details;
  if (!bank && !merchant && !sender && !recipient && !paidTo) return undefined;
  const values = [bank?.account_number, merchant?.account, name, paidTo, ...[sender, recipient].flatMap(identifying)]
    .flatMap((value) => (value && value.length >= SHORTEST ? value : []))
    .toSorted((a, b) => b.length - a.length);
  if (values.length === 0) return undefined;
  const pattern = new RegExp(`(?<![a-z\\d])(?:${values.map(escapeRegExp).join('|')})(?![a-z\\d])`, 'gi');
  const mask = (_: string, part: unknown) => (typeof part === 'string' ? part.replace(pattern, HIDDEN) : part);
  return (value) => (value === undefined ? value : JSON.parse(JSON.stringify(value, mask)));
}

export const masked = (transfer: Transfer, text: string): string => maskFor(transfer)?.(text) ?? text;

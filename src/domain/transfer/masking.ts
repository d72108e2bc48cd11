/** Keeps a payee's account and the parties out of what is stored in the clear. Providers quote them in their replies. */
import type { Party } from '../request.js';
import type { Transfer } from './transfer.js';

const HIDDEN = '[personal]';
/** A shorter value could be part of anything. */
const SHORTEST = 4;

const identifying = (party: Party = {}) => [
  party.first_name,
  party.last_name,
  party.address,
  party.id_number,
  party.date_of_birth,
  party.phone?.replace(/^\+/, ''),
];

const escaped = (text: string) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');

/** A function that masks them in every text of a JSON value. Undefined for a transfer that has none of them. */
export function maskFor({ details, paidTo }: Transfer): (<Value>(value: Value) => Value) | undefined {
  const { bank, merchant, sender, recipient, name } = details;
  if (!bank && !merchant && !sender && !recipient && !paidTo) return undefined;
  const values = [bank?.account_number, merchant?.account, name, paidTo, ...[sender, recipient].flatMap(identifying)]
    .flatMap((value) => (value && value.length >= SHORTEST ? value : []))
    .toSorted((a, b) => b.length - a.length);
  if (values.length === 0) return undefined;
  const pattern = new RegExp(`(?<![a-z\\d])(?:${values.map(escaped).join('|')})(?![a-z\\d])`, 'gi');
  const mask = (_: string, part: unknown) => (typeof part === 'string' ? part.replace(pattern, HIDDEN) : part);
  return (value) => (value === undefined ? value : JSON.parse(JSON.stringify(value, mask)));
}

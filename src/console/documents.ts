/**
 * The numbers of identity documents are left out of a transfer's page. A separate page shows them, and audits each
 * view.
 */
import { Redactor } from '../accounts/redactor.js';
import type { Transfer } from '../domain/transfer/transfer.js';

export const documentsOf = ({ details }: Transfer) =>
  (['sender', 'recipient'] as const).flatMap((party) => {
    const { id_type: type, id_number: number } = details[party] ?? {};
    return number ? [{ party, type, number }] : [];
  });

/**
 * Copies `value` with the transfer's document numbers redacted. Providers receive them, and may quote them in any
 * field.
 */
export function withoutDocuments<Value>(transfer: Transfer, value: Value): Value {
  const numbers = documentsOf(transfer).map(({ number }) => number);
  if (numbers.length === 0) return value;
  const redactor = new Redactor(numbers, []);
  const clean = (part: unknown): unknown => {
    if (typeof part === 'string') return redactor.text(part);
    if (Array.isArray(part)) return part.map(clean);
    if (typeof part !== 'object' || part === null || Object.keys(part).length === 0) return part;
    return Object.fromEntries(Object.entries(part).map(([key, inner]) => [key, clean(inner)]));
  };
  return clean(value) as Value;
}

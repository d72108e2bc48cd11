/** The `personal_data` table: one row for each transfer that names a person, with hashes for exact search. */
import { createHash } from 'node:crypto';
import { storableJson } from '../db/database.js';
import type { PersonalData } from '../domain/transfer/personal-data.js';
import { personalDataOf, personalFields, searchTermsOf } from '../domain/transfer/personal-data.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { TransferView } from '../domain/transfer/view.js';

/** SQL for the stored personal data of the transfer whose id is in `column`. */
export const personalDataFor = (column: string): string =>
  `(select content from personal_data where transfer_id = ${column})`;

export const phoneFor = (column: string): string => `(${personalDataFor(column)}::json ->> 'phone')`;

export const openPersonalData = (content: string | null): PersonalData => (content === null ? {} : JSON.parse(content));

export const searchHash = (term: string): string => `${createHash('sha256').update(term).digest().readBigInt64BE()}`;

/** SQL for the ids of the transfers that have any of the search hashes in a parameter. */
export const idsWithHash = (parameter: string): string =>
  `select transfer_id from personal_data where hashes && ${parameter}::bigint[]`;

/** A `content` of null deletes the row. Undefined where nothing has changed. */
export function personalDataRow(before: Transfer | undefined, transfer: Transfer) {
  const isSame =
    before?.phone === transfer.phone &&
    before.details === transfer.details &&
    before.paidTo === transfer.paidTo &&
    before.reference === transfer.reference &&
    before.incoming?.payer === transfer.incoming?.payer;
  if (isSame) return undefined;
  const content = storableJson(personalDataOf(transfer));
  const hashes = searchTermsOf(transfer).map(searchHash);
  return { transfer_id: transfer.id, content: content === '{}' && hashes.length === 0 ? null : content, hashes };
}

/** An event's body, from its stored payload and its transfer's personal data. */
export function withPersonalData(payload: string, content: string | null): string {
  if (content === null) return payload;
  const event = JSON.parse(payload) as { data: TransferView };
  const { paidTo, ...personal } = openPersonalData(content);
  // An event stays as it was made: it gains neither a later release's fields, nor the name from a later payment.
  const fields = personalFields(event.data.settled_at === null ? personal : { ...personal, paidTo });
  Object.assign(event.data, Object.fromEntries(Object.entries(fields).filter(([name]) => name in event.data)));
  return JSON.stringify(event);
}

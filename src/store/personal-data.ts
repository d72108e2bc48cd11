/** The `personal_data` table: one sealed row for each transfer that names a person, with hashes for exact search. */
import { storableJson } from '../db/database.js';
import type { Keyring } from '../db/keyring.js';
import { type PersonalData, personalDataOf, searchTermsOf } from '../domain/transfer/personal-data.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import { seal, searchHash, unseal } from './sealed.js';
import { PERSONAL_DATA } from './sealed-columns.js';

/** SQL for the stored personal data of the transfer whose id is in `column`. */
export const personalDataFor = (column: string): string =>
  `(select content from personal_data where transfer_id = ${column})`;

export const openPersonalData = (keyring: Keyring, transfer_id: string, content: Buffer | null): PersonalData =>
  content === null ? {} : JSON.parse(unseal(keyring, PERSONAL_DATA, { transfer_id }, content));

/** SQL for the ids of the transfers that have any of the `searchHashes` in a parameter. */
export const idsWithHash = (parameter: string): string =>
  `select transfer_id from personal_data where hashes && ${parameter}::bigint[]`;

export const hasSamePersonalData = (before: Transfer | undefined, transfer: Transfer): boolean =>
  before?.phone === transfer.phone &&
  before.details === transfer.details &&
  before.paidTo === transfer.paidTo &&
  before.reference === transfer.reference &&
  before.incoming?.payer === transfer.incoming?.payer;

export function personalDataRow(keyring: Keyring, transfer: Transfer) {
  const row = { transfer_id: transfer.id };
  const text = storableJson(personalDataOf(transfer));
  const hashes = searchTermsOf(transfer).map((term) => searchHash(keyring, term));
  return { ...row, content: seal(keyring, PERSONAL_DATA, row, text), hashes, isEmpty: text === '{}' && !hashes[0] };
}

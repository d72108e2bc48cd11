/** Turns a row into the request that starts its transfer. */
import type { Sql } from '../db/database.js';
import { startedId } from '../domain/ids.js';
import { invalidField } from '../domain/problem.js';
import { checked } from '../transfers/checked.js';
import { type StartRequest, startRequest } from '../transfers/requests.js';
import type { Batch } from './batch.js';
import { type Entry, textAt } from './entry.js';

/** Where the file has no `reference` column, a row's reference is the batch's own and the row's line. */
export function referenceOf({ layout: { columns }, reference }: Batch, line: number, { payout }: Entry): string | null {
  return columns && columns.reference === undefined ? `${reference}:${line}` : textAt(payout, 'reference');
}

/** Throws what a start with this body would be refused with. */
export function requestOf(batch: Batch, line: number, entry: Entry): StartRequest {
  const reference = referenceOf(batch, line, entry) ?? entry.payout.reference;
  const request = checked(startRequest, { type: 'payout', ...entry.payout, reference });
  if (request.type !== 'payout') throw invalidField('type', 'must be "payout" in a batch. Leave it out.');
  if (request.funded_by !== undefined)
    throw invalidField('funded_by', 'is not for a batch. Start this payout by itself.');
  return request;
}

/**
 * The id of a row's next transfer. The provider's key follows from it, so a batch that a restore has lost must give the
 * same ids when it is uploaded again. They go by the row's reference, since its line can change when a file is saved.
 */
export async function nextTransferId(sql: Sql, batch: Batch, { reference }: StartRequest, earlierTries: number) {
  if (batch.has_key) return startedId(batch.id, `${earlierTries} ${reference}`);
  // This batch's id depends on how often its file was uploaded. So the app's payouts under the reference are numbered.
  for (let ordinal = 0; ; ordinal++) {
    const id = startedId(`rows of ${batch.app_id}`, `${ordinal} ${reference}`);
    if ((await sql.query('select from transfers where id = $1', [id])).length === 0) return id;
  }
}

/** Turns a row into the request that starts its transfer. */
import type { Sql } from '../db/database.js';
import { startedId } from '../domain/ids.js';
import { invalidField } from '../domain/problem.js';
import { checked } from '../transfers/checked.js';
import { type StartRequest, startRequest } from '../transfers/requests.js';
import type { Batch } from './batch.js';
import { type Entry, textAt } from './entry.js';
import type { Row } from './rows.js';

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

/** A row, and the id that its next transfer is to have. */
export type NextTry = Row & { id: string };

/**
 * The provider's key follows from a transfer's id, so a batch that a restore has lost must give the same ids when it is
 * uploaded again. They go by the row's reference, since its line can change when a file is saved.
 */
export async function nextTriesOf(sql: Sql, batch: Batch, rows: Row[]): Promise<NextTry[]> {
  const idOf = ({ line, entry }: Row, scope: string, ordinal: number) =>
    startedId(scope, `${ordinal} ${entry && referenceOf(batch, line, entry)}`);
  if (batch.has_key) return rows.map((row) => ({ ...row, id: idOf(row, batch.id, row.earlier_ids.length) }));

  // This batch's id depends on how often its file was uploaded, so the app's payouts under each reference are numbered
  // instead. Each row takes the first number that is free.
  const scope = `rows of ${batch.app_id}`;
  const tries = rows.map((row) => ({ ...row, id: idOf(row, scope, 0) }));
  let unsure = tries;
  for (let ordinal = 1; unsure.length > 0; ordinal++) {
    const ids = unsure.map(({ id }) => id);
    const taken = await sql.query<{ id: string }>('select id from transfers where id = any($1)', [ids]);
    unsure = unsure.filter((row) => taken.some(({ id }) => id === row.id));
    for (const row of unsure) row.id = idOf(row, scope, ordinal);
  }
  return tries;
}

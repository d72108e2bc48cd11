/** A row as the start of a transfer. */
import { startedId } from '../domain/ids.js';
import { invalidField } from '../domain/problem.js';
import { checked } from '../transfers/checked.js';
import { type StartRequest, startRequest } from '../transfers/requests.js';
import type { Batch } from './batch.js';
import { type Entry, textAt } from './entry.js';

/** A file with no such column has its references made from the batch's own. */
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

/** It goes by the row's reference and not its line, so it is the same if the file is saved anew after a restore. */
export const transferIdOf = ({ id }: Batch, { reference }: StartRequest, earlierTries: number): string =>
  startedId(id, `${earlierTries} ${reference}`);

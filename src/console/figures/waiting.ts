import type { Sql } from '../../db/database.js';

export type Waiting = { cases: number; decisions: number; floatEntries: number; batches: number };

/** Counts what waits for an operator. It is never cached, so that it reflects what they have just done. */
export async function countWaiting(sql: Sql): Promise<Waiting> {
  const [waiting] = await sql.query<Waiting>(
    `select (select count(*)::int from cases where closed_at is null) as cases,
       (select count(*)::int from float_entries where state = 'proposed') as "floatEntries",
       (select count(*)::int from decisions where state = 'proposed') as decisions,
       (select count(*)::int from batches where status = 'awaiting_approval') as batches`,
  );
  return waiting ?? { cases: 0, decisions: 0, floatEntries: 0, batches: 0 };
}

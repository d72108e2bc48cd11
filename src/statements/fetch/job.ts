/** The record of one day's fetch: its lease, its checkpoint and the pages so far. */
import { type Database, storableJson } from '../../db/database.js';
import { SECOND } from '../../domain/time.js';
import type { Entry } from '../entries.js';

export type Stage = 'fetch' | 'match' | 'rematch' | 'done';

export type Job = {
  id: number;
  account: string;
  from: Date;
  to: Date;
  stage: Stage;
  cursor: string | null;
  pages: number;
  failures: number;
  touchedAt: Date;
  /** When the schedule next runs the job. Null for a job that only `momogate statements fetch` requested. */
  dueAt: Date | null;
  lease: string;
};

const LEASE = 60 * SECOND;
const LEASE_END = `now() + interval '${LEASE} ms'`;

/** Leases the first job that is free and meets the condition. */
export const claimWhere = (condition: string): string => `
  update statement_fetches set lease = gen_random_uuid(), leased_until = ${LEASE_END}
  where id = (
    select id from statement_fetches where ${condition} and (leased_until is null or leased_until <= now())
    order by starts_at limit 1 for update skip locked)
  returning id, account_id as account, starts_at as "from", ends_at as "to", stage, cursor, pages, failures,
    touched_at as "touchedAt", due_at as "dueAt", lease`;

export class TakenOver extends Error {}

/** Stores the job as it now stands. */
export async function save(database: Database, now: number, job: Job): Promise<void> {
  const saved = await database.query(
    `update statement_fetches set stage = $3, cursor = $4, pages = $5, failures = $6, touched_at = $8,
       due_at = case when $3 <> 'done' then coalesce($7, due_at) end
     where id = $1 and lease = $2 returning 1`,
    [job.id, job.lease, job.stage, job.cursor, job.pages, job.failures, job.dueAt, new Date(now)],
  );
  if (saved.length === 0) throw new TakenOver('Another instance has taken over the fetch');
}

/** Keeps the lease for as long as the work takes, and then ends it. */
export async function withLease<Result>(database: Database, { id, lease }: Job, work: () => Promise<Result>) {
  const setEnd = (end: string) =>
    database.query(`update statement_fetches set leased_until = ${end} where id = $1 and lease = $2`, [id, lease]);
  // A failed renewal can be ignored: either the next one succeeds, or `save` finds that the lease was lost.
  const renewal = setInterval(() => void setEnd(LEASE_END).catch(() => undefined), LEASE / 4);
  try {
    return await work();
  } finally {
    clearInterval(renewal);
    await setEnd('null');
  }
}

/** Deletes the stored pages that come after the job's checkpoint, since they will be fetched again. */
export const dropUnsaved = (database: Database, { id, lease, pages }: Job): Promise<unknown> =>
  database.query(
    `delete from statement_pages where fetch_id = $1 and page >= $3
       and exists (select from statement_fetches where id = $1 and lease = $2)`,
    [id, lease, pages],
  );

export const keepEntries = (database: Database, job: Job, wallet: string, entries: Entry[]): Promise<unknown> =>
  database.query(
    `insert into statement_pages (fetch_id, page, wallet, entries)
     select id, $3, $4, $5 from statement_fetches where id = $1 and lease = $2`,
    [job.id, job.lease, job.pages, wallet, storableJson(entries)],
  );

export async function walletsOf(database: Database, { id }: Job): Promise<string[]> {
  const text = 'select distinct wallet from statement_pages where fetch_id = $1 order by 1';
  return (await database.query<{ wallet: string }>(text, [id])).map(({ wallet }) => wallet);
}

/** Yields the stored entries, numbered as if they were the rows of one file. */
export async function* entriesOf(database: Database, job: Job, wallet: string): AsyncGenerator<Entry> {
  let n = 0;
  for (let after = '0'; ; ) {
    const pages = await database.query<{ id: string; entries: Entry[] }>(
      'select id, entries from statement_pages where fetch_id = $1 and wallet = $2 and id > $3 order by id limit 10',
      [job.id, wallet, after],
    );
    if (pages.length === 0) return;
    for (const { id, entries } of pages) {
      for (const entry of entries) yield { ...entry, n: ++n };
      after = id;
    }
  }
}

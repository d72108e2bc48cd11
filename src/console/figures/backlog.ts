/**
 * Open transfers and undelivered events. Each statement reads a partial index, so its cost does not grow with history.
 */
import type { Sql } from '../../db/database.js';

type OpenTransfers = { account: string; count: number; oldest: Date; oldestId: string };
type Undelivered = { app: string; count: number; oldest: Date };
export type Backlog = { open: OpenTransfers[]; undelivered: Undelivered[] };

/** Each list has its oldest first. */
export async function readBacklog(sql: Sql): Promise<Backlog> {
  const [open, undelivered] = await Promise.all([
    sql.query<OpenTransfers>(
      `select account_id as account, count(*)::int as count, min(created_at) as oldest,
         (array_agg(id order by created_at))[1] as "oldestId"
       from transfers where status in ('initiated', 'pending', 'authorised') and not provisional
       group by account_id order by oldest`,
    ),
    sql.query<Undelivered>(
      `select app_id as app, count(*)::int as count, min(created_at) as oldest
       from events where due_at is not null group by app_id order by oldest`,
    ),
  ]);
  return { open, undelivered };
}

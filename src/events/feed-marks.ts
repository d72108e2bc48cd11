/** How far each app has read its feed, and how far the feed has been pruned. */
import type { Sql } from '../db/database.js';

type FeedMarks = { readTo: bigint; prunedTo: bigint; prunedUntil: number };

/** SQL for the highest position that the app `$1` has used. Pruned events count, so that no position is given twice. */
export const LAST_POSITION = `greatest(0,
  (select max(position) from events where app_id = $1 and position is not null),
  (select pruned_to from feeds where app_id = $1))`;

/** Whoever gives out positions in the app's feed must hold this lock. It lasts until the transaction ends. */
export const lockFeed = (sql: Sql, appId: string): Promise<unknown> =>
  sql.query(`select pg_advisory_xact_lock(hashtext('momogate feed'), hashtext($1))`, [appId]);

export async function marksOf(sql: Sql, appId: string): Promise<FeedMarks> {
  const [row] = await sql.query<{ read_to: string; pruned_to: string; pruned_until: Date | null }>(
    'select read_to, pruned_to, pruned_until from feeds where app_id = $1',
    [appId],
  );
  return {
    readTo: BigInt(row?.read_to ?? 0),
    prunedTo: BigInt(row?.pruned_to ?? 0),
    prunedUntil: row?.pruned_until?.getTime() ?? 0,
  };
}

export async function markRead(sql: Sql, appId: string, position: bigint): Promise<void> {
  await sql.query(
    `insert into feeds (app_id, read_to) values ($1, $2)
     on conflict (app_id) do update set read_to = greatest(feeds.read_to, excluded.read_to)`,
    [appId, `${position}`],
  );
}

/**
 * Call it under `lockFeed`, before the events are deleted. An event that has no position yet would have come after
 * every cursor, so a new position is used up to stand for it.
 */
export async function markPruned(sql: Sql, appId: string, eventIds: string[]): Promise<void> {
  await sql.query(
    `insert into feeds (app_id, pruned_to, pruned_until)
     select $1, max(coalesce(position, ${LAST_POSITION} + 1)), max(created_at) from events where id = any($2)
     on conflict (app_id) do update set
       pruned_to = greatest(feeds.pruned_to, excluded.pruned_to),
       pruned_until = greatest(feeds.pruned_until, excluded.pruned_until)`,
    [appId, eventIds],
  );
}

/**
 * Prunes the history of transfers that have been quiet for `retain_history`. No rule reads that history: all that
 * guards against paying twice, or books late news, is in the transfer's own row, its refs and its callbacks' keys.
 */
import type { Database, Sql } from '../db/database.js';
import { lockFeed, markPruned } from '../events/feed-marks.js';
import { findPrunable, type Wait } from './prunable.js';

/** The transfers of one step stay locked until it commits, so a step is kept short. */
const PAGE = 100;

type Candidate = { id: string; app_id: string };

/** False while another instance is taking a step. */
async function takeTurn(sql: Sql): Promise<boolean> {
  const [turn] = await sql.query<{ taken: boolean }>(
    `select pg_try_advisory_xact_lock(hashtext('momogate pruning')) as taken`,
  );
  return turn?.taken === true;
}

/** Moves the cursor over the next transfers that were created before the cutoff, so that each is visited only once. */
const NEXT_PAGE = `
  with page as (
    select id, app_id, created_at from transfers
    where (created_at, id) > ((select created_at from pruning), (select transfer_id from pruning)) and created_at < $1
    order by created_at, id limit ${PAGE}
  ), moved as (
    update pruning set created_at = last.created_at, transfer_id = last.id
    from (select * from page order by created_at desc, id desc limit 1) last
  )
  select id, app_id from page`;

const ENDED_WAITS = `
  delete from pruning_waits
  where transfer_id = any(array(select transfer_id from pruning_waits where since < $1 order by since limit ${PAGE}))
  returning transfer_id as id, (select app_id from transfers where id = transfer_id)`;

// A callback keeps its key, because a repeat of it must still be dropped. Read as fresh news, an old "refund failed"
// would take back a refund that has since succeeded. Its payload has already gone, under `retain_payloads`.
const PRUNE = `
  with timelines as (
    delete from history where transfer_id = any($1) and at < $3
  ), keys as (
    update callbacks set transfer_id = null where transfer_id = any($1) and received_at < $3
  ), deleted as (
    delete from events where transfer_id = any($1) returning created_at, delta, sequence, id, transfer_id, type
  ), summed_up as (
    insert into pruned_events (created_at, delta, sequence, id, transfer_id, type) select * from deleted
  )
  insert into pruned_transfers (pruned_at, transfer_id) select $2, unnest($1::text[]) on conflict do nothing`;

async function prune(sql: Sql, ids: string[], now: number, cutoff: number): Promise<void> {
  const feeds = await sql.query<{ app_id: string; ids: string[] }>(
    'select app_id, array_agg(id::text) as ids from events where transfer_id = any($1) group by app_id',
    [ids],
  );
  for (const feed of feeds) await markPruned(sql, feed.app_id, feed.ids);
  await sql.query(PRUNE, [ids, new Date(now), new Date(cutoff)]);
}

const postpone = (sql: Sql, waits: Wait[]) =>
  sql.query(
    `insert into pruning_waits select * from json_populate_recordset(null::pruning_waits, $1)
     on conflict (transfer_id) do update set since = excluded.since`,
    [JSON.stringify(waits)],
  );

/** Takes one bounded step, in one commit. Resolves with whether there may be more to do. */
export const pruneHistory = (database: Database, now: number, retainMs: number): Promise<boolean> =>
  database.transaction(async (sql) => {
    if (!(await takeTurn(sql))) return false;
    const cutoff = now - retainMs;
    const waited = await sql.query<Candidate>(ENDED_WAITS, [new Date(cutoff)]);
    const fresh = await sql.query<Candidate>(NEXT_PAGE, [new Date(cutoff)]);
    const candidates = [...waited, ...fresh];
    if (candidates.length === 0) return false;

    // The feed locks its events after it has taken this lock. Keeping to the same order rules out a deadlock.
    for (const appId of new Set(candidates.map(({ app_id }) => app_id))) await lockFeed(sql, appId);
    const ids = candidates.map(({ id }) => id);
    const { ready, waits } = await findPrunable(sql, ids, now, cutoff);
    await prune(sql, ready, now, cutoff);
    await postpone(sql, waits);
    return waited.length === PAGE || fresh.length === PAGE;
  });

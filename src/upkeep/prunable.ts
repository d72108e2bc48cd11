/** Decides which transfers have ended so completely, and so long ago, that their history can go. */
import type { Sql } from '../db/database.js';
import { linkedByFunding } from '../domain/funding/follow-funding.js';
import { DAY } from '../domain/time.js';
import { rootIdOf, type Snapshot } from '../domain/transfer/draft.js';
import { isOpen } from '../domain/transfer/status.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import { load } from '../store/load.js';

/** A transfer that cannot be pruned yet. It is tried again when `retain_history` has passed since this time. */
export type Wait = { transfer_id: string; since: Date };

type Activity = { id: string; last_at: Date; planned_at: Date | null; is_awaited: boolean };

// An event is delivered once the webhook has accepted it, or the app has read on past it in the feed. The event that
// the app's cursor names is kept in either case, because an app may use that event's id as its cursor.
const UNDELIVERED = `
  select from events e left join feeds using (app_id)
  where e.transfer_id = t.id and (
    e.due_at is not null or e.position = read_to or (e.delivered_at is null and (e.position < read_to) is not true))`;

const ACTIVITY = `
  select id,
    greatest(updated_at,
      (select max(at) from history where transfer_id = t.id),
      (select max(received_at) from callbacks where transfer_id = t.id)) as last_at,
    (select max(due_at) from work where transfer_id = t.id) as planned_at,
    exists (${UNDELIVERED} offset 0)
      or exists (select from decisions where transfer_id = t.id and state = 'proposed' offset 0) as is_awaited
  from transfers t where id = any($1)`;

/**
 * Takes the lock that every change to these transfers needs, and the locks that a redelivery of their events needs.
 * A transfer that is being changed right now is passed over. Resolves with the ids that it locked.
 */
async function lock(sql: Sql, ids: string[]): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `select t.id from transfers t,
     lateral (select from transfers where id = coalesce(t.parent_id, t.id) for no key update skip locked) root
     where t.id = any($1)`,
    [ids],
  );
  const locked = rows.map(({ id }) => id);
  await sql.query('select from events where transfer_id = any($1) order by n for update', [locked]);
  return locked;
}

/** The transfer with its collection, that collection's refunds, and the payouts that it funds. */
function relativesOf({ transfers, refundIds }: Snapshot, transfer: Transfer): Transfer[] {
  const root = transfers.get(transfer.funding?.collectionId ?? rootIdOf(transfer)) ?? transfer;
  const ids = [root.id, ...(refundIds.get(root.id) ?? []), ...linkedByFunding(root)];
  return [transfer, ...ids.flatMap((id) => transfers.get(id) ?? [])];
}

/** An operator who works on one transfer needs the history of its relatives too. */
const isUnfinished = ({ status, openCases }: Transfer): boolean => isOpen(status) || openCases.length > 0;

/** The pause grows with the wait, so that transfers which may never be ready cost less and less. */
const afterPause = (cutoff: number, lastAt: number): number => cutoff + Math.max(DAY, (cutoff - lastAt) / 4);

/** Call it in a transaction. Nothing has happened since `cutoff` to those that are `ready`, and they stay locked. */
export async function findPrunable(
  sql: Sql,
  ids: string[],
  now: number,
  cutoff: number,
): Promise<{ ready: string[]; waits: Wait[] }> {
  const locked = new Set(await lock(sql, ids));
  const snapshot = await load(sql, [{ ids }], now);
  const ready: string[] = [];
  const waits: Wait[] = [];
  for (const { id, last_at, planned_at, is_awaited } of await sql.query<Activity>(ACTIVITY, [ids])) {
    const transfer = snapshot.transfers.get(id) as Transfer;
    const busyUntil = Math.max(+last_at, +(planned_at ?? 0));
    const isNeeded = is_awaited || planned_at !== null || relativesOf(snapshot, transfer).some(isUnfinished);
    if (busyUntil >= cutoff) waits.push({ transfer_id: id, since: new Date(busyUntil) });
    else if (isNeeded || !locked.has(id))
      waits.push({ transfer_id: id, since: new Date(afterPause(cutoff, +last_at)) });
    else ready.push(id);
  }
  return { ready, waits };
}

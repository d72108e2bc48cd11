/** Removes raw payloads, statement rows and batch rows once they are older than `retain_payloads`, and drives pruning. */
import type { Sql } from '../db/database.js';
import { DAY, MINUTE } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { removeAbandonedScratch } from '../runtime/scratch.js';
import type { Worker } from '../worker/claim-loop.js';
import { whenDue } from '../worker/repeat.js';
import { pruneHistory } from './pruning.js';

const ROWS_AT_ONCE = 1000;
const USUAL_INTERVAL = 10 * MINUTE;
/** The pause between rounds while there is a backlog, so that it does not crowd out payments. */
const BREATHER_MS = 50;
/** Longer than any provider's outcomes are watched. */
const WATCHED_AFTER_ERASURE = 200 * DAY;

/** SQL that changes a bounded number of rows. It skips those that another instance has locked, so it needs no lease. */
const bounded = (change: string, table: string, where: string) => `
  ${change} where ctid = any(array(select ctid from ${table} where ${where} limit ${ROWS_AT_ONCE} for update skip locked))
  returning 1`;

const clearCalls = (where: string) =>
  bounded('update callbacks set call = null, mentions = null', 'callbacks', `call is not null and ${where}`);
const clearDetails = (where: string) =>
  bounded('update history set detail = null, mentions = null', 'history', `detail is not null and ${where}`);

/** The rows with payloads are indexed by their hour. */
const isExpired = (time: string) =>
  `${time} < $1 and date_trunc('hour', ${time} at time zone 'UTC') < $1::timestamptz at time zone 'UTC'`;

/** An import with no summary may still be running, so it gets an extra day. */
const OLD_IMPORT = `started_at < $1 and (summary is not null or started_at < $1 - interval '1 day')`;

const OLD_BATCHES = `batches where cleared_at is null and case status when 'invalid' then created_at else ended_at end < $1`;
const A_MONTH_OLD = `created_at < least($1, now() - interval '30 days')`;

const dropAbandonedUploads = bounded(
  'delete from batches',
  'batches',
  `status = 'uploading' and created_at < least($1, now() - interval '1 day')`,
);
const cancelUnstartedBatches = bounded(
  `update batches set status = 'cancelled', ended_at = now()`,
  'batches',
  `status in ('ready', 'awaiting_approval') and ${A_MONTH_OLD}`,
);
const clearBatchRows = bounded(
  'update batch_rows set content = null, hashes = null',
  'batch_rows',
  `content is not null and batch_id = any(array(select id from ${OLD_BATCHES}))`,
);
const markBatchesCleared = `
  update batches set cleared_at = now() where id in (select id from ${OLD_BATCHES})
  and not exists (select from batch_rows where batch_id = batches.id and content is not null)`;

/** In each of these, `$1` is the time before which payloads have expired. */
const EXPIRED = [
  dropAbandonedUploads,
  cancelUnstartedBatches,
  clearBatchRows,
  markBatchesCleared,
  // A callback that is still looking for its transfer needs its payload.
  clearCalls(`${isExpired('received_at')} and due_at is null`),
  clearDetails(isExpired('at')),
  bounded(
    'delete from statement_rows',
    'statement_rows',
    `import_id = any(array(select id from statement_imports where ${OLD_IMPORT}))`,
  ),
  bounded(
    'delete from statement_imports',
    'statement_imports',
    `${OLD_IMPORT} and not exists (select from statement_rows where import_id = statement_imports.id)`,
  ),
];

// Callbacks and queries about a transfer go on after its erasure, and their payloads name the person again.
const ERASED = 'transfer_id in (select transfer_id from erasures where erased_at > $1)';
const AFTER_ERASURE = [clearCalls(ERASED), clearDetails(ERASED)];

/** An import that was killed leaves its working tables. */
async function dropAbandonedWork(sql: Sql, now: number): Promise<void> {
  const tables = await sql.query<{ tablename: string }>(
    `select tablename from pg_tables where schemaname = current_schema() and tablename ~ '^statement_work_\\d+_[a-z]+$'
     and not exists (select from statement_imports where id::text = split_part(tablename, '_', 3) and started_at > $1)`,
    [new Date(now - DAY)],
  );
  for (const { tablename } of tables) await sql.query(`drop table if exists ${tablename}`);
}

/** Does one bounded round. Resolves with whether there may be more to do. */
export async function removeExpired(sql: Sql, now: number, retainMs: number): Promise<boolean> {
  const counts: number[] = [];
  for (const statement of EXPIRED) counts.push((await sql.query(statement, [new Date(now - retainMs)])).length);
  for (const statement of AFTER_ERASURE) {
    counts.push((await sql.query(statement, [new Date(now - WATCHED_AFTER_ERASURE)])).length);
  }
  await dropAbandonedWork(sql, now);
  return counts.includes(ROWS_AT_ONCE);
}

/** Pruning waits until no old payload is left, because erasure could not find the payload of a pruned callback. */
async function takeStep({ database, setup, clock }: Gateway): Promise<boolean> {
  const { retain_payloads, retain_history } = setup.config;
  if (await removeExpired(database, clock(), retain_payloads)) return true;
  if (retain_history !== undefined && (await pruneHistory(database, clock(), retain_history))) return true;
  await removeAbandonedScratch();
  return false;
}

export function retentionWorker(gateway: Gateway): Worker {
  let dueAt = 0;
  const loop: Worker = whenDue({
    isDue: () => gateway.clock() >= dueAt,
    async run() {
      dueAt = gateway.clock() + Math.min(USUAL_INTERVAL, gateway.setup.config.retain_payloads);
      if (!(await takeStep(gateway))) return;
      dueAt = gateway.clock() + BREATHER_MS;
      loop.wake(BREATHER_MS);
    },
    onError: (error) => gateway.report('Removing old data', error),
  });
  return loop;
}

/** A batch is many payouts that are checked, approved and followed as one. */
import type { Sql } from '../db/database.js';
import { invalidField, Problem } from '../domain/problem.js';
import { SECOND } from '../domain/time.js';
import type { WaitingReason } from '../domain/transfer/transfer.js';

export const MOST_ROWS = 100_000;
export const LARGEST_FILE_MB = 20;
/** How long an instance has a batch to itself before another may take it over. */
export const LEASE = 5 * SECOND;

export const BATCH_STATUSES = [
  'checking',
  'invalid',
  'ready',
  'awaiting_approval',
  'running',
  'paused',
  'completed',
  'cancelled',
] as const;

export type BatchStatus = (typeof BATCH_STATUSES)[number];

/** A problem or a warning. `field` is the payout's, as the API names it. */
export type Finding = { code: string; field: string | null; message: string };

/** How the file was read. A batch that came as JSON has no `columns`. */
export type Layout = {
  /** Each field's column, counted from 0. */
  columns: Record<string, number> | null;
  ignoredColumns: string[];
  /** The first few lines that hold totals or notes. */
  skippedLines: number[];
  warnings: Finding[];
};

export type Report = {
  /** By currency, in major units. */
  totals: Record<string, string>;
  problems: number;
  warnings: number;
  /** The warnings that belong to no one row. They are among `warnings`. */
  fileWarnings: Finding[];
};

export type BatchWait = WaitingReason | 'daily_cap' | 'needs_review';

export type Batch = {
  id: string;
  n: string;
  app_id: string;
  reference: string | null;
  status: BatchStatus;
  digest: string;
  fingerprint: string;
  /** Whether its id follows from an idempotency key. An upload in the console has none. */
  has_key: boolean;
  row_count: number;
  layout: Layout;
  report: Report | null;
  checked_to: number;
  uploaded_by: string;
  proposed_by: string | null;
  approved_by: string | null;
  /** Counts changes of status. `applied_revision` catches up once the open transfers follow the latest. */
  revision: number;
  applied_revision: number;
  waiting_reason: BatchWait | null;
  restored_to: Date | null;
  trusted_from: number | null;
  created_at: Date;
  started_at: Date | null;
  ended_at: Date | null;
};

/** Who acts on a batch. `operator` is set in the console, where nobody may pay alone. */
export type Actor = { name: string; operator?: string };

export const appActor = (appId: string): Actor => ({ name: `${appId} (app)` });
export const operatorActor = (operator: string): Actor => ({ name: operator, operator });

/** With `appId`, another app's batch is not found either. */
export async function readBatch(sql: Sql, id: string, appId?: string): Promise<Batch> {
  const [batch] = /^bat_[0-9a-f]{24}$/.test(id)
    ? await sql.query<Batch>(`select * from batches where id = $1 and status <> 'uploading'`, [id])
    : [];
  if (!batch || (appId !== undefined && batch.app_id !== appId))
    throw new Problem('not_found', 'There is no batch with that id.');
  return batch;
}

export type BatchFilter = {
  appId?: string | undefined;
  status?: BatchStatus | undefined;
  reference?: string | undefined;
  after?: string | undefined;
  limit: number;
};

/** Newest first. The cursor is the id of the last one seen. */
export async function listBatches(sql: Sql, { appId, status, reference, after, limit }: BatchFilter) {
  const query = sql.knex<Batch>('batches').whereRaw(`status <> 'uploading'`);
  if (appId !== undefined) query.where({ app_id: appId });
  if (status !== undefined) query.where({ status });
  if (reference !== undefined) query.where({ reference });
  if (after !== undefined) {
    const last = await sql.knex<Batch>('batches').where({ id: after }).first();
    if (!last || (appId !== undefined && last.app_id !== appId))
      throw invalidField('after', 'must be the "next" of an earlier page.');
    query.where('n', '<', last.n);
  }
  const found = await query.orderBy('n', 'desc').limit(limit + 1);
  const data = found.slice(0, limit);
  return { data, next: found.length > limit ? (data.at(-1)?.id ?? null) : null };
}

/** Whether a restore may have lost a send of this row. */
export const isInDoubt = ({ restored_to, trusted_from }: Batch, line: number): boolean =>
  restored_to !== null && line < (trusted_from ?? Infinity);

/** The batch has changed since it was read, so what was decided from that reading is dropped. */
export class Overtaken extends Error {}

/**
 * Locks the batch's status until the transaction ends, and throws if it has changed already. So once a pause has
 * committed, no work that was decided before the pause can commit.
 */
export async function holdStatus(sql: Sql, { id, revision }: Batch): Promise<void> {
  const held = await sql.query('select from batches where id = $1 and revision = $2 for share', [id, revision]);
  if (held.length === 0) throw new Overtaken();
}

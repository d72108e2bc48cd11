/** What apps and operators do to a batch. Each is in the audit log, and is safe to repeat. */
import { audit } from '../cases/audit.js';
import type { Sql } from '../db/database.js';
import { Problem } from '../domain/problem.js';
import { unitsOf } from '../float/figures.js';
import type { Gateway } from '../runtime/gateway.js';
import { certainlyFailedIn } from '../store/batch-transfers.js';
import { type Actor, type Batch, type BatchStatus, Overtaken, readBatch } from './batch.js';
import { applyStatus } from './open-transfers.js';

/** A change of status. `did` is the verb for the audit log, and `set` has further columns to change. */
type Step = { did: string; to: BatchStatus; set?: Partial<Batch> };

const refusal = ({ status }: Batch, why: string) => new Problem('invalid_state', `The batch is ${status}. ${why}`);

export const totalInWords = ({ report }: Batch): string =>
  Object.entries(report?.totals ?? {})
    .map((total) => total.join(' '))
    .join(', ');

/** Makes the open transfers follow the batch's status. If the status changes meanwhile, it starts again with the new one. */
async function applyLatest(gateway: Gateway, id: string): Promise<Batch> {
  for (;;) {
    const batch = await readBatch(gateway.database, id);
    try {
      if (batch.applied_revision !== batch.revision) await applyStatus(gateway, batch);
      return batch;
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
    }
  }
}

/** Changes the batch's status under its lock. `decide` returns undefined where there is nothing to do. */
async function act(
  gateway: Gateway,
  id: string,
  by: Actor,
  decide: (batch: Batch, sql: Sql) => Promise<Step | undefined> | Step | undefined,
) {
  const now = new Date(gateway.clock());
  await gateway.database.transaction(async (sql) => {
    await sql.query('select from batches where id = $1 for no key update', [id]);
    const batch = await readBatch(sql, id);
    const step = await decide(batch, sql);
    if (!step) return;
    const started_at = batch.started_at ?? (step.to === 'running' ? now : null);
    const ended_at = step.to === 'cancelled' && !started_at ? now : null;
    const changes = {
      ...step.set,
      status: step.to,
      started_at,
      ended_at,
      waiting_reason: null,
      due_at: started_at && now,
    };
    await sql
      .knex('batches')
      .where({ id })
      .update({ ...changes, revision: batch.revision + 1 });
    await audit(
      gateway,
      { actor: by.name, action: 'batch', summary: `${step.did} ${id} of ${batch.app_id}${termsOf(batch)}` },
      sql,
    );
  });
  gateway.signals.emit('reopened');
  return applyLatest(gateway, id);
}

const termsOf = (batch: Batch) =>
  batch.report
    ? `: ${batch.row_count} row(s), ${totalInWords(batch)}, ${batch.report.warnings} warning(s), digest ${batch.digest}.`
    : '.';

function checkDigest(batch: Batch, digest: string): void {
  if (digest !== batch.digest)
    throw refusal(batch, 'That is not the digest of its rows. Read the batch, and send its own.');
}

/** It goes by the batch's totals, and not by its rows. A currency that has no threshold always needs approval. */
function isOverThreshold({ setup }: Gateway, { app_id, report }: Batch): boolean {
  const app = setup.apps.get(app_id);
  const thresholds = app ? app.approve_batches_above : {};
  if (!thresholds) return false;
  return Object.entries(report?.totals ?? {}).some(
    ([currency, total]) => unitsOf(total) > unitsOf(thresholds[currency] ?? '0'),
  );
}

export type Start = { digest: string; accept_warnings?: boolean | undefined };

export const startBatch = (gateway: Gateway, id: string, { digest, accept_warnings }: Start, by: Actor) =>
  act(gateway, id, by, (batch) => {
    const { status, report } = batch;
    if (status === 'cancelled') throw refusal(batch, 'Upload it again.');
    if (!report) throw refusal(batch, 'Wait until it is ready.');
    if (status === 'invalid') throw refusal(batch, `Correct its ${report.problems} problem(s), and upload it again.`);
    checkDigest(batch, digest);
    if (status !== 'ready') return undefined;
    if (report.warnings > 0 && !accept_warnings)
      throw refusal(batch, `It has ${report.warnings} warning(s). Read them, and start it with "accept_warnings".`);
    const proposed_by = batch.proposed_by ?? by.operator ?? null;
    return proposed_by !== null || isOverThreshold(gateway, batch)
      ? { did: 'Asked for approval of', to: 'awaiting_approval', set: { proposed_by } }
      : { did: 'Started', to: 'running' };
  });

/** Throws unless there is something to approve. Call it before a one-time code is spent. */
export function checkApprovable(batch: Batch, digest: string): void {
  if (batch.status !== 'awaiting_approval') throw refusal(batch, 'There is nothing to approve.');
  checkDigest(batch, digest);
}

/** The caller has made sure that `by` is another person than `proposed_by`. */
export const approveBatch = (gateway: Gateway, id: string, digest: string, by: Actor) =>
  act(gateway, id, by, (batch) => {
    checkApprovable(batch, digest);
    return { did: 'Approved', to: 'running', set: { approved_by: by.name } };
  });

const pauseBatch = (gateway: Gateway, id: string, by: Actor) =>
  act(gateway, id, by, (batch) => {
    if (batch.status === 'paused') return undefined;
    if (batch.status !== 'running') throw refusal(batch, 'Only a running batch can be paused.');
    return { did: 'Paused', to: 'paused' };
  });

const resumeBatch = (gateway: Gateway, id: string, by: Actor) =>
  act(gateway, id, by, (batch) => {
    if (batch.status === 'running') return undefined;
    if (batch.status !== 'paused') throw refusal(batch, 'Only a paused batch can be resumed.');
    return { did: 'Resumed', to: 'running' };
  });

const cancelBatch = (gateway: Gateway, id: string, by: Actor) =>
  act(gateway, id, by, (batch) => {
    if (batch.status === 'cancelled') return undefined;
    if (batch.status === 'completed') throw refusal(batch, 'Nothing is left to cancel.');
    return { did: 'Cancelled', to: 'cancelled' };
  });

// The new try has the same reference, so it is refused or withheld if the old one turns out to be paid after all.
const RETRY = `
  with again as (
    update batch_rows set earlier_ids = array_remove(earlier_ids || transfer_id, null), transfer_id = null, refusal = null
    where batch_id = $1 and content is not null and (refusal is not null or transfer_id in (${certainlyFailedIn('$1')}))
    returning 1
  ) select count(*)::int from again`;

/** Puts the rows that have certainly failed back in line. A paused batch stays paused. */
const retryBatch = (gateway: Gateway, id: string, by: Actor) =>
  act(gateway, id, by, async (batch, sql) => {
    if (!batch.started_at || batch.status === 'cancelled')
      throw refusal(batch, 'Only a batch that is running, paused or completed can be retried.');
    const [again] = await sql.query<{ count: number }>(RETRY, [id]);
    if (!again?.count) return undefined;
    return { did: `Retried ${again.count} failed row(s) of`, to: batch.status === 'paused' ? 'paused' : 'running' };
  });

export const BATCH_ACTIONS = { pause: pauseBatch, resume: resumeBatch, cancel: cancelBatch, retry: retryBatch };

/** After a restore: an operator has found that no row from this line on was sent in the lost time. */
export const trustRows = (gateway: Gateway, id: string, line: number, by: Actor) =>
  gateway.database.transaction(async (sql) => {
    const batch = await readBatch(sql, id);
    if (!batch.restored_to) throw refusal(batch, 'No restore puts its rows in doubt.');
    await sql.query('update batches set trusted_from = $2, revision = revision + 1 where id = $1', [id, line]);
    const summary = `Vouched that no row of ${id} from ${line} on was sent in the time that a restore lost.`;
    await audit(gateway, { actor: by.name, action: 'batch', summary }, sql);
    return readBatch(sql, id);
  });

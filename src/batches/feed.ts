/**
 * Turns a running batch's rows into transfers, a few at a time. Few transfers wait at any moment, so a pause has
 * little to stop. It also means that each row is checked against the routes, caps and references of its own moment.
 */
import { setImmediate } from 'node:timers/promises';
import type { AppConfig } from '../config/schema.js';
import { type Sql, storableJson } from '../db/database.js';
import { Problem } from '../domain/problem.js';
import { treatAsMaybeSent } from '../domain/sending/after-restore.js';
import { isKeptBack } from '../domain/sending/parking.js';
import { showWaiting } from '../domain/sending/steps.js';
import { withholdIfRisky } from '../domain/sending/withholding.js';
import { DAY } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import type { Change } from '../store/group.js';
import { usedToday } from '../store/daily-usage.js';
import { guardsOf } from '../transfers/attempts.js';
import { planStart } from '../transfers/planning.js';
import { admit, needsOf } from '../transfers/start.js';
import { type Batch, holdStatus, isInDoubt, Overtaken } from './batch.js';
import { checkFitsInADay } from './check-row.js';
import { type NextTry, nextTriesOf, requestOf } from './payout.js';
import { type Refusal, type Row, rowsAfter, UNSTARTED } from './rows.js';

/** For a row with no `expires_at`. The worker moves this deadline on for as long as the row waits. */
export const ROW_DEADLINE = 30 * DAY;

const PLANNED_AT_ONCE = 4;

/** A row with neither a transfer nor a refusal is over the daily cap, and keeps its place. */
type Outcome = { transfer_id?: string; refusal?: Refusal };

const refusing = ({ code, message }: Problem): Change<Outcome> => ({ decide: () => ({ refusal: { code, message } }) });

async function plan(gateway: Gateway, app: AppConfig, batch: Batch, { id, line, entry }: NextTry) {
  if (!entry?.checked) throw new Problem('not_found', "The payee's personal data has been erased.");
  const { phone, mode } = entry.checked;
  const request = { ...requestOf(batch, line, entry), phone };
  const planned = await planStart(gateway, request, { app, id, mayCallProviders: true });
  checkFitsInADay(app, planned);
  if (planned.transfer.mode !== mode)
    throw new Problem(
      'invalid_state',
      `It was checked for a ${mode} account, and would now go through ${planned.transfer.account}.`,
    );
  const expiresAt = request.expires_at ? planned.transfer.expiresAt : gateway.clock() + ROW_DEADLINE;
  return { request, planned: { ...planned, transfer: { ...planned.transfer, batchId: batch.id, expiresAt } } };
}

async function changeFor(gateway: Gateway, app: AppConfig, batch: Batch, row: NextTry): Promise<Change<Outcome>> {
  const { request, planned } = await plan(gateway, app, batch, row);
  return {
    ...needsOf(app, request, planned),
    decide(draft) {
      if (draft.peek(planned.transfer.id)) throw new Overtaken();
      const transfer = admit(gateway, draft, app, planned, null);
      draft.note(transfer, 'note', `It is row ${row.line} of batch ${batch.id}.`);
      withholdIfRisky(draft, transfer);
      if (batch.restored_to && isInDoubt(batch, row.line))
        treatAsMaybeSent(draft, transfer, +batch.restored_to, (attempt) => guardsOf(gateway.setup, attempt));
      else if (!isKeptBack(transfer)) showWaiting(draft, transfer, 'queued');
      return { transfer_id: transfer.id };
    },
  };
}

function outcomeOf(settled: PromiseSettledResult<Outcome>): Outcome {
  if (settled.status === 'fulfilled') return settled.value;
  const problem: unknown = settled.reason;
  if (!(problem instanceof Problem)) throw problem;
  return problem.code === 'amount_cap_exceeded' ? {} : { refusal: { code: problem.code, message: problem.message } };
}

async function recordOutcomes(sql: Sql, batch: Batch, rows: Row[], outcomes: Outcome[]): Promise<void> {
  await holdStatus(sql, batch);
  const changes = rows.map(({ line, earlier_ids }, index) => ({ line, tries: earlier_ids.length, ...outcomes[index] }));
  const recorded = await sql.query(
    `update batch_rows r set transfer_id = c.transfer_id, refusal = c.refusal
     from json_to_recordset($2) c (line int, tries int, transfer_id text, refusal json)
     where batch_id = $1 and r.line = any($3) and r.line = c.line and cardinality(earlier_ids) = tries and r.transfer_id is null
     returning 1`,
    [batch.id, storableJson(changes), rows.map(({ line }) => line)],
  );
  // Another instance has started one of these rows. Undoing the commit leaves no transfer without its row.
  if (recorded.length < rows.length) throw new Overtaken();
}

/** A transfer and its row are written in one commit, which holds only while the batch is still running. */
export async function startRows(gateway: Gateway, app: AppConfig, batch: Batch, most: number) {
  const unstarted = await rowsAfter(gateway.database, batch.id, 0, most, UNSTARTED);
  if (unstarted.length === 0) return { started: 0, capped: 0 };
  const rows = await nextTriesOf(gateway.database, batch, unstarted);
  const changes: Change<Outcome>[] = [];
  const orRefusal = (error: unknown) => (error instanceof Problem ? refusing(error) : Promise.reject(error));
  for (let start = 0; start < rows.length; start += PLANNED_AT_ONCE) {
    const some = rows.slice(start, start + PLANNED_AT_ONCE);
    changes.push(...(await Promise.all(some.map((row) => changeFor(gateway, app, batch, row).catch(orRefusal)))));
    await setImmediate();
  }
  // Reading the day's total creates its row, which the commit needs in order to check a cap.
  const capped = new Map(changes.flatMap(({ usageOf }) => (usageOf ? [[usageOf.currency, usageOf]] : [])));
  for (const usage of capped.values()) await usedToday(gateway.database, usage, gateway.clock());
  const settled = await gateway.writer.submitAllWith(changes, (sql, results) =>
    recordOutcomes(sql, batch, rows, results.map(outcomeOf)),
  );
  const started = settled.map(outcomeOf).filter(({ transfer_id, refusal }) => transfer_id ?? refusal).length;
  return { started, capped: rows.length - started };
}

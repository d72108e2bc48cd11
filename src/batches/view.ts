/** A batch and its rows as apps and operators see them. */
import type { Sql } from '../db/database.js';
import { type Certainty, FAILURE_CODES } from '../domain/failure.js';
import { iso, MINUTE, SECOND } from '../domain/time.js';
import { STATUSES, type Status } from '../domain/transfer/status.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import { present } from '../domain/transfer/view.js';
import { transfersWhere } from '../store/read.js';
import { type Batch, type Finding, isInDoubt } from './batch.js';
import { columnLetters } from './columns.js';
import { findingsOf, textAt } from './entry.js';
import { referenceOf } from './payout.js';
import { type Row, rowsAfter } from './rows.js';

/** Rows with one status and, where they failed, one cause. A row that was refused when its turn came is `not_sent`. */
export type Group = { status: Status; code: string | null; certainty: Certainty | null; count: number };

// A row shows its latest try, unless an earlier one turned out to be paid.
// `offset 0` keeps each look-up on its index, whatever the statistics say of a new batch.
const GROUPS = `
  select coalesce(t.status, case when refusal is not null then 'failed' else $2 end) as status,
    case when t.id is null then refusal ->> 'code' when t.status in ('failed', 'expired') then t.failure_code end as code,
    case when t.status in ('failed', 'expired') then t.failure_certainty when t.id is null and refusal is not null then 'not_sent' end as certainty,
    count(*)::int
  from batch_rows r left join lateral (
    select * from transfers where id = case when earlier_ids = '{}' then transfer_id
      else coalesce((select id from transfers where id = any(earlier_ids) and settled > 0 limit 1), transfer_id) end
    offset 0
  ) t on true
  where r.batch_id = $1 group by 1, 2, 3 order by count desc, code`;

/** Counting takes time in proportion to the rows, so the counts of a batch with more rows than this are cached. */
const ALWAYS_COUNTED = 5000;
const kept = new WeakMap<Sql, Map<string, { until: number; groups: Promise<Group[]> }>>();

const unstartedStatus = ({ status }: Batch): Status => (status === 'cancelled' ? 'cancelled' : 'initiated');

async function groupsOf(sql: Sql, batch: Batch): Promise<Group[]> {
  if (!batch.started_at) return [];
  const count = () => sql.query<Group>(GROUPS, [batch.id, unstartedStatus(batch)]);
  if (batch.row_count <= ALWAYS_COUNTED) return count();
  const now = performance.now();
  const fresh = new Map([...(kept.get(sql) ?? [])].filter(([, { until }]) => until > now));
  const key = `${batch.id} ${batch.revision} ${batch.ended_at?.getTime()}`;
  const counted = fresh.get(key) ?? { until: now + (batch.ended_at ? MINUTE : 5 * SECOND), groups: count() };
  kept.set(sql, fresh.set(key, counted));
  return counted.groups.catch((error: unknown) => {
    // A failure is not kept, or the batch could not be read for a minute after the database came back.
    counted.until = 0;
    throw error;
  });
}

function countsIn(groups: Group[]): Record<Status, number> {
  const counts = Object.fromEntries(STATUSES.map((status) => [status, 0])) as Record<Status, number>;
  for (const { status, count } of groups) counts[status] += count;
  return counts;
}

function presentFinding({ layout }: Batch, line: number | null, { code, field, message }: Finding) {
  const places = Object.entries(layout.columns ?? {});
  const [, place] =
    places.find(([name]) => name === field) ?? places.find(([name]) => name.startsWith(`${field}.`)) ?? [];
  return { code, field, cell: place === undefined ? null : `${columnLetters(place)}${line}`, message };
}

function presentBatch(batch: Batch, groups: Group[]) {
  const { report, layout } = batch;
  const time = (date: Date | null) => date && iso(+date);
  return {
    id: batch.id,
    reference: batch.reference,
    status: batch.status,
    digest: batch.digest,
    rows: batch.row_count,
    totals: report?.totals ?? {},
    counts: countsIn(groups),
    problems: report?.problems ?? 0,
    warnings: report?.warnings ?? 0,
    file_warnings: (report?.fileWarnings ?? []).map((finding) => presentFinding(batch, null, finding)),
    ignored_columns: layout.ignoredColumns,
    skipped_rows: layout.skippedLines,
    failures: groups.flatMap(({ code, certainty, count }) => (code && certainty ? { code, certainty, count } : [])),
    waiting_reason: batch.waiting_reason,
    created_at: iso(+batch.created_at),
    started_at: time(batch.started_at),
    ended_at: time(batch.ended_at),
  };
}

export type BatchView = ReturnType<typeof presentBatch>;

export const viewOf = async (sql: Sql, batch: Batch): Promise<BatchView> =>
  presentBatch(batch, await groupsOf(sql, batch));

type Outcome = { status: Status | null; failure: { code: string; certainty: Certainty; message: string } | null };

function outcomeOf(batch: Batch, { line, refusal }: Row, transfer: Transfer | undefined): Outcome {
  if (transfer) {
    const { status, failure } = transfer;
    return {
      status,
      failure: failure ? { code: failure.code, certainty: failure.certainty, message: failure.message } : null,
    };
  }
  const certainty = isInDoubt(batch, line) ? 'unconfirmed' : 'not_sent';
  if (refusal) return { status: 'failed', failure: { ...refusal, certainty } };
  const status = batch.started_at && unstartedStatus(batch);
  return {
    status,
    failure: status === 'cancelled' ? { code: status, certainty, message: FAILURE_CODES.cancelled } : null,
  };
}

function presentRow(batch: Batch, row: Row, transfer: Transfer | undefined) {
  const { line, entry, refusal } = row;
  const { problems = [], warnings = [] } = entry ? findingsOf(entry) : {};
  // Once retention has removed the row, its transfer still knows the payee.
  const given = (...path: string[]) => textAt(entry?.payout ?? (transfer && present(transfer)), ...path);
  const account = given('bank', 'account_number') ?? given('merchant', 'number');
  return {
    row: line,
    reference: transfer?.reference ?? (entry ? referenceOf(batch, line, entry) : null),
    name: given('name'),
    payee:
      entry?.checked?.phone ??
      given('phone') ??
      (account && [given('bank', 'code'), account].filter(Boolean).join(' ')),
    amount: given('amount'),
    currency: given('currency'),
    problems: [...problems, ...(refusal ? [{ ...refusal, field: null }] : [])].map((one) =>
      presentFinding(batch, line, one),
    ),
    warnings: warnings.map((one) => presentFinding(batch, line, one)),
    transfer_id: transfer?.id ?? null,
    ...outcomeOf(batch, row, transfer),
    receipt: transfer?.receipt ?? null,
  };
}

export type RowView = ReturnType<typeof presentRow>;

export type RowFilter = {
  flagged?: boolean | undefined;
  unpaid?: boolean | undefined;
  after?: number | undefined;
  limit: number;
};

const FLAGGED = '(flagged or refusal is not null)';
const UNPAID = `(refusal is not null or transfer_id in (
  select id from transfers where batch_id = $1 and status in ('failed', 'expired', 'cancelled', 'reversed')))`;

/** A page of rows in the file's order, each with its transfer. `next` is the cursor for `after`. */
export async function listRows(sql: Sql, batch: Batch, { flagged, unpaid, after = 0, limit }: RowFilter) {
  const condition = [flagged === undefined ? 'true' : `${flagged ? '' : 'not '}${FLAGGED}`, unpaid ? UNPAID : 'true'];
  const found = await rowsAfter(sql, batch.id, after, limit + 1, condition.join(' and '));
  const rows = found.slice(0, limit);
  const ids = rows.flatMap(({ transfer_id, earlier_ids }) => [...earlier_ids, ...(transfer_id ? [transfer_id] : [])]);
  const transfers = new Map((await transfersWhere(sql, 'id = any($1)', [ids])).map((one) => [one.id, one]));
  const data = rows.map((row) => {
    const paidEarlier = row.earlier_ids.map((id) => transfers.get(id)).find((one) => one && one.settled > 0n);
    const transfer = paidEarlier ?? transfers.get(row.transfer_id ?? '');
    return { view: presentRow(batch, row, transfer), transfer, entry: row.entry };
  });
  return { data, next: found.length > limit ? rows.at(-1)?.line : undefined };
}

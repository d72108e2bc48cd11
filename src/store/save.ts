import { type Sql, type Statement, SYNC_THIS_COMMIT, storableJson, unseen } from '../db/database.js';
import type { Keyring } from '../db/keyring.js';
import { iso } from '../domain/time.js';
import type { CaseChange, Note } from '../domain/transfer/draft.js';
import { type Job, jobsOf } from '../domain/work/jobs.js';
import type { Batch, CallbackRecord } from './batch.js';
import { sealCase, sealResolution } from './cases.js';
import { eventColumns } from './events.js';
import { hasSamePersonalData, personalDataRow } from './personal-data.js';
import { toRow } from './rows.js';
import { seal, sealedJson } from './sealed.js';
import { CALL, NOTE_DETAIL, NOTE_SUMMARY } from './sealed-columns.js';
import { toWorkRow } from './work.js';

// One statement is one commit: a transfer is stored with its work, postings, history, cases and events, or not at all.
// Every part waits on `guard`, which locks the families in order and fails the statement if one has changed.
// Keys go in sorted, so that two instances cannot deadlock on them.
const SAVE: Statement = {
  name: 'save',
  text: `
    with locked as materialized (
      select 1 from unnest(${unseen(2, 'text[]')}, ${unseen(3, 'int[]')}) read (id, version),
      lateral (select 1 from transfers where id = read.id and version = read.version for no key update) held
    ), guard as materialized (
      select require_unchanged(count(*) = cardinality($2::text[])) from locked
    ), updated as (
      update transfers t set
        version = t.version + 1, app_id = c.app_id, status = c.status, account_id = c.account_id, amount = c.amount,
        settled = c.settled, refunded = c.refunded, reversed = c.reversed, reference = c.reference, origin = c.origin,
        provider_reference = c.provider_reference, receipt = c.receipt, provisional = c.provisional,
        waiting_reason = c.waiting_reason, outcome_source = c.outcome_source, updated_at = c.updated_at,
        closed_at = c.closed_at, settled_at = c.settled_at, state = c.state, wallet = c.wallet, moved = c.moved,
        fee_amount = c.fee_amount, fee_currency = c.fee_currency, sent_at = c.sent_at, paid_at = c.paid_at,
        disputed = c.disputed, awaits_payer = c.awaits_payer, expires_at = c.expires_at, sealed = c.sealed
      from guard, json_populate_recordset(null::transfers, $4) c
      where t.id = c.id and t.id = any(${unseen(5, 'text[]')})
    ), inserted as (
      insert into transfers select c.* from guard, json_populate_recordset(null::transfers, $7) c order by c.id
    ), jobs as materialized (
      select j.* from guard, json_populate_recordset(null::work, $16) j
    ), finished as (
      delete from work using guard
      where transfer_id = any(${unseen(5, 'text[]')}) and (transfer_id, kind) not in (select transfer_id, kind from jobs)
    ), planned as (
      insert into work select * from jobs on conflict (transfer_id, kind) do update set
        account_id = excluded.account_id, class = excluded.class, purpose = excluded.purpose,
        candidates = excluded.candidates, app_id = excluded.app_id, due_at = excluded.due_at,
        leased_until = case when work.transfer_id || ' ' || work.kind <> all($6::text[]) then work.leased_until end
    ), people as materialized (
      select p.* from guard, json_populate_recordset(null::personal_data, $17) p
    ), erased as (
      delete from personal_data where transfer_id = any(array(select transfer_id from people where content is null))
    ), described as (
      insert into personal_data select * from people where content is not null
      on conflict (transfer_id) do update set content = excluded.content, hashes = excluded.hashes
    ), posted as (
      insert into postings (id, account_id, wallet, currency, kind, contra, amount, transfer_id, occurred_at, recorded_at)
      select p.*, $1 from guard, json_to_recordset($18) p (
        id uuid, account text, wallet text, currency text, kind text, contra text, amount numeric, "transferId" text,
        "occurredAt" timestamptz)
    ), used as (
      -- Only an app with a daily cap has a row. It is locked for this one statement, however many transfers that holds.
      update daily_usage set total = total + u.change
      from guard, json_to_recordset($19) u (key text, change bigint, cap bigint)
      where daily_usage.key = u.key and daily_usage.key = any(array(
        select key from daily_usage where key = any(${unseen(20, 'text[]')}) order by key for no key update))
      returning require_unchanged(u.cap is null or total <= u.cap)
    ), named as (
      insert into refs (account_id, kind, value, transfer_id, refund_id)
      select r.* from guard, json_to_recordset($8) r (account text, kind text, value text, "rootId" text, "refundId" text)
      order by 3, 1, 2
    ), received as (
      insert into callbacks (id, account_id, proof, outcome, transfer_id, call, mentions, due_at, received_at, repeats)
      select c.*, $1, cardinality(array_positions($10::uuid[], c.id)) from guard, json_to_recordset($9)
        c (id uuid, account_id text, proof text, outcome text, transfer_id text, call json, mentions bigint[], due_at timestamptz)
      order by c.id
    ), repeated as (
      update callbacks set repeats = repeats + cardinality(array_positions($10::uuid[], id))
      from guard where id = any(array(select id from callbacks where id = any(${unseen(10, 'uuid[]')}) order by id for no key update))
    ), noted as (
      insert into history (transfer_id, kind, summary, detail, mentions, at)
      select h.*, $1 from guard, json_to_recordset($11) h (transfer_id text, kind text, summary text, detail json, mentions bigint[])
    ), closed as (
      update cases set closed_at = $1, resolution = ($14::text[])[array_position($13::text[], key)]
      from guard where key = any(${unseen(13, 'text[]')}) and closed_at is null
    ), opened as (
      insert into cases (key, kind, account_id, transfer_id, summary, resolution, opened_at, closed_at)
      select c.*, $1, case when c.resolution is not null then $1::timestamptz end from guard, json_to_recordset($15)
        c (key text, kind text, account text, "transferId" text, summary text, resolution text)
    ), announced as (
      insert into events (id, app_id, transfer_id, sequence, type, delta, payload, sealed, due_at, created_at)
      select e.*, $1 from guard, json_to_recordset($12)
        e (id text, "appId" text, "transferId" text, sequence int, type text, delta bigint, payload text, sealed text, due_at timestamptz)
    )
    select ${SYNC_THIS_COMMIT} from guard`,
};

/** A case that opens and closes within the batch is inserted closed. */
function netCases(changes: CaseChange[]) {
  const opened: (CaseChange & { opens: true; resolution?: string })[] = [];
  const closed: { key: string; resolution: string }[] = [];
  for (const change of changes) {
    const fresh = opened.findLast(({ key }) => key === change.key);
    if (change.opens) opened.push({ ...change });
    else if (fresh) fresh.resolution = change.resolution;
    else closed.push(change);
  }
  return { opened, closed };
}

function callbackRow(keyring: Keyring, { call, ...record }: CallbackRecord) {
  // The seal is bound to the id as the database spells it.
  const row = { ...record, id: record.id.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') };
  return { ...row, ...sealedJson(keyring, CALL, row, call) };
}

function noteRow(keyring: Keyring, { transferId, kind, summary, detail }: Note) {
  const row = { transfer_id: transferId, kind };
  const payload = detail === undefined || detail === null ? {} : sealedJson(keyring, NOTE_DETAIL, row, detail);
  return { ...row, summary: seal(keyring, NOTE_SUMMARY, row, summary), ...payload };
}

/** A `content` of null deletes the row. */
const changedPeople = (keyring: Keyring, { transfers, originals }: Batch) =>
  [...transfers.values()]
    .filter((transfer) => originals.has(transfer.id) && !hasSamePersonalData(originals.get(transfer.id), transfer))
    .map((transfer) => personalDataRow(keyring, transfer))
    .map(({ isEmpty, ...row }) => (isEmpty ? { ...row, content: null } : row));

/** Resolves with the jobs that the batch's transfers now have. */
export async function save(sql: Sql, batch: Batch, hasWebhook: (appId: string) => boolean): Promise<Job[]> {
  const { keyring } = sql;
  const { versions } = batch.loaded;
  const now = iso(batch.now);
  const transfers = [...batch.transfers.values()];
  const rows = transfers.map((transfer) => toRow(keyring, transfer));
  const jobs = transfers.flatMap((transfer) =>
    jobsOf(transfer, batch.now, batch.policy).map((job) => ({ id: transfer.id, job })),
  );
  const existing = rows.filter(({ id }) => versions.has(id));
  const roots = existing.flatMap(({ id, parent_id }) => (parent_id ? [] : id)).toSorted();
  const { opened, closed } = netCases(batch.cases);
  await sql.query(SAVE, [
    now,
    roots,
    roots.map((id) => versions.get(id)),
    storableJson(existing),
    existing.map(({ id }) => id),
    batch.endedLeases,
    storableJson(rows.flatMap((row) => (versions.has(row.id) ? [] : { ...row, version: 1 }))),
    storableJson(batch.refs),
    storableJson(batch.callbacks.map((callback) => callbackRow(keyring, callback))),
    batch.repeatedCallbacks,
    storableJson(batch.notes.map((note) => noteRow(keyring, note))),
    storableJson(
      batch.events.map((event) => ({
        ...event,
        ...eventColumns(
          keyring,
          event.id,
          JSON.parse(event.payload),
          !!batch.transfers.get(event.transferId)?.incoming,
        ),
        delta: `${event.delta}`,
        due_at: hasWebhook(event.appId) ? now : null,
      })),
    ),
    closed.map(({ key }) => key),
    closed.map(({ key, resolution }) => sealResolution(keyring, key, resolution)),
    storableJson(opened.map((one) => sealCase(keyring, one))),
    storableJson(jobs.map(({ id, job }) => toWorkRow(id, job))),
    storableJson(changedPeople(keyring, batch)),
    storableJson(batch.postings.map((posting) => ({ ...posting, occurredAt: iso(posting.occurredAt) }))),
    storableJson(
      [...batch.usage].map(([key, { change, cap }]) => ({ key, change: `${change}`, cap: cap?.toString() })),
    ),
    [...batch.usage.keys()],
  ]);
  return jobs.map(({ job }) => job);
}

/**
 * The parts of the statement that stores a group. Each is some SQL and the values for it, and numbers its parameters
 * from $1. Each reads from `guard`, so that it runs only once the transfers are locked and found unchanged.
 * Keys are inserted in sorted order, so that two instances cannot deadlock on them.
 */
import { storableJson, unseen } from '../db/database.js';
import type { Keyring } from '../db/keyring.js';
import { asUuid } from '../domain/ids.js';
import { iso } from '../domain/time.js';
import type { CaseChange, Note } from '../domain/transfer/draft.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { Job } from '../domain/work/jobs.js';
import type { Group, CallbackRecord } from './group.js';
import { sealCase, sealResolution } from './cases.js';
import { toEventRow } from './events.js';
import { hasSamePersonalData, personalDataRow } from './personal-data.js';
import { toRow } from './rows.js';
import { hashesOf, seal } from './sealed.js';
import { CALL, NOTE_DETAIL, NOTE_SUMMARY } from './sealed-columns.js';
import { toWorkRow } from './work.js';

export type Saving = {
  keyring: Keyring;
  group: Group;
  /** The group's transfers that are already stored, and those that are new. */
  stored: Transfer[];
  added: Transfer[];
  jobs: [transferId: string, job: Job][];
  hasWebhook(appId: string): boolean;
};

/** `values` is undefined where the group has nothing for the part. */
export type Part = { sql: string; values(saving: Saving): unknown[] | undefined };

const asJson = (rows: unknown[]): [string] | undefined => (rows.length > 0 ? [storableJson(rows)] : undefined);

const updatedTransfers: Part = {
  sql: `
    updated as (
      update transfers t set
        version = c.version, app_id = c.app_id, status = c.status, account_id = c.account_id, amount = c.amount,
        settled = c.settled, refunded = c.refunded, reversed = c.reversed, reference = c.reference, origin = c.origin,
        provider_reference = c.provider_reference, receipt = c.receipt, provisional = c.provisional,
        waiting_reason = c.waiting_reason, outcome_source = c.outcome_source, updated_at = c.updated_at,
        closed_at = c.closed_at, settled_at = c.settled_at, state = c.state, wallet = c.wallet, moved = c.moved,
        fee_amount = c.fee_amount, fee_currency = c.fee_currency, sent_at = c.sent_at, paid_at = c.paid_at,
        disputed = c.disputed, awaits_payer = c.awaits_payer, expires_at = c.expires_at, sealed = c.sealed,
        country = c.country, network = c.network, failure_code = c.failure_code, failure_certainty = c.failure_certainty
      from guard, json_populate_recordset(null::transfers, $1) c
      where t.id = c.id and t.id = any(${unseen(2, 'text[]')})
    ), finished as (
      delete from work using guard
      where transfer_id = any(${unseen(2, 'text[]')}) and (transfer_id, kind) not in (select transfer_id, kind from jobs)
    )`,
  values({ keyring, group, stored }) {
    const rows = stored.map((transfer) => toRow(keyring, transfer, (group.loaded.versions.get(transfer.id) ?? 0) + 1));
    return rows.length > 0 ? [storableJson(rows), stored.map(({ id }) => id)] : undefined;
  },
};

const newTransfers: Part = {
  sql: `inserted as (
    insert into transfers select c.* from guard, json_populate_recordset(null::transfers, $1) c order by c.id)`,
  values: ({ keyring, added }) => asJson(added.map((transfer) => toRow(keyring, transfer, 1))),
};

const work: Part = {
  sql: `
    jobs as materialized (
      select j.* from guard, json_populate_recordset(null::work, $1) j
    ), planned as (
      insert into work select * from jobs on conflict (transfer_id, kind) do update set
        account_id = excluded.account_id, class = excluded.class, purpose = excluded.purpose,
        candidates = excluded.candidates, app_id = excluded.app_id, due_at = excluded.due_at,
        leased_until = case when work.transfer_id || ' ' || work.kind <> all($2::text[]) then work.leased_until end
    )`,
  values: ({ group, jobs }) =>
    group.transfers.size > 0
      ? [storableJson(jobs.map(([id, job]) => toWorkRow(id, job))), group.endedLeases]
      : undefined,
};

/** A `content` of null deletes the row. */
const personalData: Part = {
  sql: `
    people as materialized (
      select p.* from guard, json_populate_recordset(null::personal_data, $1) p
    ), erased as (
      delete from personal_data where transfer_id = any(array(select transfer_id from people where content is null))
    ), described as (
      insert into personal_data select * from people where content is not null
      on conflict (transfer_id) do update set content = excluded.content, hashes = excluded.hashes
    )`,
  values: ({ keyring, group: { transfers, originals } }) =>
    asJson(
      [...transfers.values()]
        .filter((transfer) => originals.has(transfer.id) && !hasSamePersonalData(originals.get(transfer.id), transfer))
        .map((transfer) => personalDataRow(keyring, transfer))
        .map(({ isEmpty, transfer_id, content, hashes }) => ({
          transfer_id,
          content: isEmpty ? null : content,
          hashes,
        })),
    ),
};

const postings: Part = {
  sql: `posted as (
    insert into postings (id, account_id, wallet, currency, kind, contra, amount, transfer_id, occurred_at, recorded_at)
    select (p ->> 0)::uuid, p ->> 1, p ->> 2, p ->> 3, p ->> 4, p ->> 5, (p ->> 6)::numeric, p ->> 7,
      coalesce((p ->> 8)::timestamptz, guard.at), guard.at
    from guard, jsonb_array_elements($1) p)`,
  values: ({ group }) =>
    asJson(
      group.postings.map(({ id, account, wallet, currency, kind, contra, amount, transferId, occurredAt }) => {
        const at = occurredAt === group.now ? null : iso(occurredAt);
        return [id, account, wallet, currency, kind, contra, amount, transferId, at];
      }),
    ),
};

/** Only an app with a daily cap has a row. The row is locked once for the whole group, and not for each transfer. */
const dailyUsage: Part = {
  sql: `used as (
    update daily_usage set total = total + u.change
    from guard, json_to_recordset($1) u (key text, change bigint, cap bigint)
    where daily_usage.key = u.key and daily_usage.key = any(array(
      select key from daily_usage where key = any(${unseen(2, 'text[]')}) order by key for no key update))
    returning require_unchanged(u.cap is null or total <= u.cap))`,
  values({ group: { usage } }) {
    const rows = [...usage].map(([key, { change, cap }]) => ({ key, change: `${change}`, cap: cap?.toString() }));
    return rows.length > 0 ? [storableJson(rows), [...usage.keys()]] : undefined;
  },
};

const refs: Part = {
  sql: `named as (
    insert into refs (account_id, kind, value, transfer_id, refund_id)
    select r.* from guard, json_to_recordset($1) r (account text, kind text, value text, "rootId" text, "refundId" text)
    order by 3, 1, 2)`,
  values: ({ group }) => asJson(group.refs),
};

function callbackRow(keyring: Keyring, record: CallbackRecord, repeated: string[]) {
  const { account_id, proof, outcome, transfer_id, due_at } = record;
  // The seal is bound to the id as the database spells it.
  const id = asUuid(record.id);
  const text = storableJson(record.call);
  const call = seal(keyring, CALL, { id }, text);
  const mentions = hashesOf(keyring, CALL, record, text);
  const repeats = repeated.filter((one) => one === record.id).length;
  return { id, account_id, proof, outcome, transfer_id, call, mentions, due_at, repeats };
}

const newCallbacks: Part = {
  sql: `received as (
    insert into callbacks (id, account_id, proof, outcome, transfer_id, call, mentions, due_at, repeats, received_at)
    select c.*, guard.at from guard, json_to_recordset($1) c (
      id uuid, account_id text, proof text, outcome text, transfer_id text, call bytea, mentions bigint[],
      due_at timestamptz, repeats int)
    order by c.id)`,
  values: ({ keyring, group }) =>
    asJson(group.callbacks.map((record) => callbackRow(keyring, record, group.repeatedCallbacks))),
};

const repeatedCallbacks: Part = {
  sql: `repeated as (
    update callbacks set repeats = repeats + cardinality(array_positions($1::uuid[], id)) from guard
    where id = any(array(select id from callbacks where id = any(${unseen(1, 'uuid[]')}) order by id for no key update)))`,
  values: ({ group }) => (group.repeatedCallbacks.length > 0 ? [group.repeatedCallbacks] : undefined),
};

function noteRow(keyring: Keyring, { transferId: transfer_id, kind, summary, detail }: Note) {
  const row = { transfer_id };
  const text = detail === undefined || detail === null ? undefined : storableJson(detail);
  return {
    transfer_id,
    kind,
    summary: seal(keyring, NOTE_SUMMARY, row, summary),
    detail: text && seal(keyring, NOTE_DETAIL, row, text),
    mentions: text && hashesOf(keyring, NOTE_DETAIL, row, text),
  };
}

const history: Part = {
  sql: `noted as (
    insert into history (transfer_id, kind, summary, detail, mentions, at)
    select h.*, guard.at from guard, json_to_recordset($1)
      h (transfer_id text, kind text, summary bytea, detail bytea, mentions bigint[]))`,
  values: ({ keyring, group }) => asJson(group.notes.map((note) => noteRow(keyring, note))),
};

/** A case that opens and closes within the group is inserted closed. */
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

const cases: Part = {
  sql: `
    closed as (
      update cases set closed_at = guard.at, resolution = ($2::text[])[array_position($1::text[], key)]
      from guard where key = any(${unseen(1, 'text[]')}) and closed_at is null
    ), opened as (
      insert into cases (key, kind, account_id, transfer_id, summary, resolution, opened_at, closed_at)
      select c.*, guard.at, case when c.resolution is not null then guard.at end from guard, json_to_recordset($3)
        c (key text, kind text, account text, "transferId" text, summary text, resolution text)
    )`,
  values({ keyring, group }) {
    if (group.cases.length === 0) return undefined;
    const { opened, closed } = netCases(group.cases);
    return [
      closed.map(({ key }) => key),
      closed.map(({ key, resolution }) => sealResolution(keyring, key, resolution)),
      storableJson(opened.map((one) => sealCase(keyring, one))),
    ];
  },
};

const events: Part = {
  sql: `announced as (
    insert into events (id, app_id, transfer_id, sequence, type, delta, payload, sealed, due_at, created_at)
    select id, app_id, transfer_id, sequence, type, delta, payload, sealed, case when is_due then guard.at end, guard.at
    from guard, json_to_recordset($1) e (
      id text, app_id text, transfer_id text, sequence int, type text, delta bigint, payload bytea, sealed bytea, is_due bool))`,
  values: (saving) =>
    asJson(
      saving.group.events.map((event) => {
        const isIncoming = saving.group.transfers.get(event.transferId)?.incoming !== undefined;
        return toEventRow(saving.keyring, event, isIncoming, saving.hasWebhook(event.appId));
      }),
    ),
};

/** Only `updatedTransfers` reads from another part, which is `work`. */
export const PARTS: Part[] = [
  work,
  updatedTransfers,
  newTransfers,
  personalData,
  postings,
  dailyUsage,
  refs,
  newCallbacks,
  repeatedCallbacks,
  history,
  cases,
  events,
];

/**
 * Finds the paid transfers that have no row. Each is either missing, or "at the edge" if a neighbouring statement may
 * list it.
 * The SQL fragments form one statement, with these parameters:
 * - $1 the import, and $2 the account
 * - $3 and $4 the period's start and end, and $5 its `listsFrom`
 * - $6 and $11 the slack at the start and at the end
 * - $7, $8 and $12 the scope's types, currencies and wallet, and $9 the whole scope as JSON
 * - $10 `rememberedSince`, and $13 `isFetched`
 */
import type { TransferType } from '../domain/observation.js';
import { EARLIEST, LATEST, OUR_MINOR } from './link.js';
import type { Period } from './period.js';
import type { Workspace } from './staging.js';

/** The transfers that a file is expected to list. An unset `currencies` or `wallet` means all of them. */
export type Scope = { types: TransferType[]; currencies: string[] | undefined; wallet?: string | undefined };

const MOST_ROWS_IN_ORDER = 1000;
const MINUTE = `interval '1 minute'`;
const IS_PAYMENT = `their_state in ('paid', 'reversed') and not is_reversal and verdict <> 'fees'`;

// This period, joined to those of the neighbouring statements.
const COVERED = `
  select range_agg(period) as periods from (
    select tstzrange($5, $4) as period
    union all
    select period from statement_imports where account_id = $2 and scope = $9 and started_at > $10
  ) known`;

const LISTED = `
  select r.transfer_id, r.their_time, ${EARLIEST} as earliest, ${LATEST} as latest
  from statement_rows r join transfers t on t.id = r.transfer_id
  where r.import_id = $1 and ${IS_PAYMENT} and their_time >= $3 and their_time < $4 and t.settled_at is not null
  limit ${MOST_ROWS_IN_ORDER + 1}`;

// When, by our clock, the listed transfers were sent and settled. A transfer inside that range should be listed too.
// That holds only if the provider paid them in the order in which they were sent, so otherwise, as at a busy account,
// this gives no row.
const STRETCH = `
  select min(earliest) as first_sent, max(earliest) as last_sent, min(latest) as first_settled, max(latest) as last_settled
  from (select *, lag(their_time) over (order by earliest, their_time) as previous from listed) sent
  having count(*) <= ${MOST_ROWS_IN_ORDER} and bool_and(previous is null or previous <= their_time)`;

// An import that gives a different time for one of these transfers uses another clock, so its times are not comparable.
const OTHER_CLOCKS = `
  select seen.import_id from (select * from listed limit 1) sample join statement_rows seen using (transfer_id)
  where ${IS_PAYMENT} and seen.their_time <> sample.their_time`;

const UNLISTED = `
  select t.id, t.status, t.currency, t.created_at, ${OUR_MINOR} as minor, ${EARLIEST} as earliest, ${LATEST} as latest,
    (select their_time from statement_rows seen
     where seen.transfer_id = t.id and ${IS_PAYMENT} and import_id not in (select import_id from other_clocks)
     order by import_id desc limit 1) as listed_at
  from transfers t
  where t.account_id = $2 and t.settled > 0 and t.type = any($7) and ($8::text[] is null or t.currency = any($8))
    and t.wallet = coalesce($12, t.wallet)
    and t.created_at between $3::timestamptz - interval '90 days' and $4::timestamptz + interval '1 day'
    and t.settled_at >= least($3::timestamptz, (select first_settled from stretch)) - ${MINUTE}
    and not exists (
      select from statement_rows here
      where here.import_id = $1 and here.transfer_id = t.id and not is_reversal and verdict <> 'fees'
    )
    and not ($13 and exists (
      select from statement_rows begun
      where begun.transfer_id = t.id and their_state in ('pending', 'unpaid') and not is_reversal and their_time < $3
    ))`;

// The provider's time for a transfer lies between `since` and `until`.
const PLACED = `
  select *, least(earliest, latest) - $6::interval as since, latest + $11::interval as until from unlisted`;

const AMONG_LISTED = `exists (
  select from stretch
  where (since >= $3 or earliest > first_sent) and (until < $4 or earliest < last_sent)
    and earliest between first_sent - ${MINUTE} and last_sent + ${MINUTE}
    and latest between first_settled - ${MINUTE} and last_settled + ${MINUTE})`;

/**
 * A transfer is missing if the provider's time for it must lie in a period that has been imported, or if it was made in
 * between transfers that the file lists. If an earlier file has its row, that gives the provider's time exactly.
 */
const FIND = `
  with covered as (${COVERED}), listed as (${LISTED}), stretch as (${STRETCH}), other_clocks as (${OTHER_CLOCKS}),
  unlisted as materialized (${UNLISTED}), judged as (
    select *, listed_at is not null or is_among or tstzrange(since, until, '[]') <@ (select periods from covered) as is_missing
    from (${PLACED}) placed, lateral (select ${AMONG_LISTED} as is_among) among
    where coalesce(listed_at >= $3 and listed_at < $4, is_among or (earliest - $11::interval < $4 and latest + $6::interval >= $3))
  )
  insert into statement_rows (import_id, verdict, reason, n, transfer_id, our_status, our_amount, our_currency)
  select $1, case when is_missing then 'missing_in_statement' else 'at_edge' end,
    case when is_missing then 'not_listed' else 'at_edge' end,
    row_number() over (order by created_at, id), id, status, minor, currency
  from judged`;

/**
 * Imports from before `rememberedSince` are ignored, because retention may have removed their rows.
 * A fetched list shows a transfer on the day that it began. So with `isFetched`, a transfer that an earlier day listed
 * as unfinished is not missing from the day on which it was paid.
 */
export function findUnlisted(
  workspace: Workspace,
  period: Period,
  scope: Scope,
  rememberedSince: number,
  isFetched: boolean,
): Promise<unknown> {
  return workspace.sql.query(FIND, [
    workspace.importId,
    workspace.account,
    new Date(period.from),
    new Date(period.to),
    new Date(period.listsFrom),
    `${period.slack.from} milliseconds`,
    scope.types,
    scope.currencies,
    JSON.stringify(scope),
    new Date(rememberedSince),
    `${period.slack.to} milliseconds`,
    scope.wallet,
    isFetched,
  ]);
}

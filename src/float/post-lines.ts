/**
 * Posts what statements add to the ledger. For each line it computes what should have been posted, and posts only the
 * difference from what has been. It is therefore safe to run any number of times.
 */
import type { Sql } from '../db/database.js';

/** The lines of one import, or those with these ids. A line that has been deleted has its postings reversed. */
export type Lines = { importId?: number | undefined; ids?: string[] | undefined };

/**
 * SQL for a transfer's fee according to its statements. It gives `amount`, which is negative, and the line to post it
 * under. Two export layouts can list the same fee under different ids, so only one layout is counted.
 */
export const statementFee = (transferId: string): string => `
  select sum(amount) as amount, left(wallet, 3) as currency, min(id::text)::uuid as line_id
  from wallet_lines where transfer_id = ${transferId} and kind = 'fee'
  group by layout, wallet order by sum(amount), layout limit 1`;

const POST = `
  with named as (
    select id, transfer_id from wallet_lines
    where account_id = $1 and $2::int is not null and $2 = any(import_ids) and (kind <> 'principal' or face_wallet is not null)
    union all
    select named.id, l.transfer_id from unnest($3::uuid[]) named (id) left join wallet_lines l using (id)
  ), subjects as materialized (
    select id from named
    union
    select l.id from named join wallet_lines l using (transfer_id) where l.kind = 'fee'
  ), lines as materialized (
    select l.* from subjects join wallet_lines l using (id)
  ), wanted as (
    select l.id, l.wallet, l.kind, 'bank' as contra, l.transfer_id, l.at,
      l.amount - (select coalesce(sum(amount), 0) from postings where entry_id = l.entry_id) as amount
    from lines l where l.kind in ('top_up', 'withdrawal')
    union all
    select id, wallet, kind, 'fees', null, at, amount from lines where kind = 'fee' and transfer_id is null
    union all
    -- The transfer has already posted the fee in the provider's reply, so the statement posts only the difference.
    select l.id, l.wallet, l.kind, 'fees', l.transfer_id, l.at,
      fee.amount + case when t.moved is not null and t.fee_currency = fee.currency then t.fee_amount else 0 end
    from lines l join transfers t on t.id = l.transfer_id, lateral (${statementFee('l.transfer_id')}) fee
    where l.kind = 'fee' and fee.line_id = l.id
    union all
    select id, side.wallet, kind, 'exchange', transfer_id, at, side.amount
    from lines, lateral (values (wallet, amount), (face_wallet, -face_amount)) side (wallet, amount)
    where face_wallet is not null
  ), posted as materialized (
    select line_id as id, wallet, kind, contra, transfer_id, occurred_at as at, -amount as amount
    from subjects join postings p on p.line_id = subjects.id
  ), changes as (
    select id, wallet, kind, contra, transfer_id, min(at) as at, sum(amount) as amount
    from (table wanted union all table posted) parts group by 1, 2, 3, 4, 5 having sum(amount) <> 0
  )
  insert into postings (id, account_id, wallet, currency, kind, contra, amount, transfer_id, occurred_at, recorded_at, line_id, import_id)
  select md5(concat_ws(' ', c.id, (select count(*) from postings where line_id = c.id)
      + row_number() over (partition by c.id order by wallet, kind, transfer_id)))::uuid,
    $1, wallet, left(wallet, 3), kind, contra, amount, transfer_id, at, $4, c.id, $2
  from changes c`;

// If a statement listed an entry before it was recorded, that line has already posted it.
const POST_ENTRIES = `
  insert into postings (id, account_id, wallet, currency, kind, contra, amount, occurred_at, recorded_at, entry_id)
  select md5(concat_ws(' ', 'entry', account_id, lower(reference)))::uuid, account_id, wallet, left(wallet, 3), kind,
    case kind when 'adjustment' then 'adjustments' else 'bank' end, amount, at, $2, id
  from float_entries e
  where account_id = $1 and state = 'recorded' and kind <> 'opening'
    and not exists (select from wallet_lines where entry_id = e.id) and not exists (select from postings where entry_id = e.id)`;

/**
 * Posts the lines, and any entries recorded by hand that no line is paired with. The caller must hold the ledger's
 * lock.
 */
export async function postLines(sql: Sql, now: number, account: string, { importId, ids = [] }: Lines): Promise<void> {
  await sql.query(POST_ENTRIES, [account, new Date(now)]);
  await sql.query(POST, [account, importId, ids, new Date(now)]);
}

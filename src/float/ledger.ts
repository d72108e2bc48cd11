/** The ledger's lock, SQL that dates postings by the provider's clock, and the posting of opening balances. */
import type { Sql } from '../db/database.js';
import { DAY } from '../domain/time.js';

/**
 * Locks an account's ledger until the transaction ends. Everything that posts must take this lock, except transfers.
 * With `wait: false`, it resolves with false if the lock is taken.
 */
export async function lockLedger(sql: Sql, account: string, { wait = true } = {}): Promise<boolean> {
  const [lock] = await sql.query<{ held: unknown }>(
    `select ${wait ? 'pg_advisory_xact_lock' : 'pg_try_advisory_xact_lock'}(hashtext('ledger'), hashtext($1)) as held`,
    [account],
  );
  return lock?.held !== false;
}

/** The account's wallets that have any posting. */
export async function postedWallets(sql: Sql, account: string): Promise<string[]> {
  const rows = await sql.query<{ wallet: string }>('select wallet from wallet_balances where account_id = $1', [
    account,
  ]);
  return rows.map(({ wallet }) => wallet);
}

/** The most by which a statement's time for a movement can be later than the time at which we booked it. */
const LISTED_WITHIN = 7 * DAY;

/**
 * SQL for the postings of account $1 and wallet $2 that may have happened at time $3 or later. If a statement lists a
 * posting, `at` is the statement's time. So a payout that was paid before midnight and booked after it belongs to the
 * first day.
 */
export const DATED_POSTINGS = `
  select p.kind, p.amount, p.transfer_id, p.occurred_at, line.id as line_id, coalesce(line.at, p.occurred_at) as at
  from postings p left join lateral (
    select id, at from wallet_lines where id = p.line_id
    union all
    select id, at from wallet_lines where entry_id = p.entry_id
    union all (
      select id, at from wallet_lines l
      where l.transfer_id = p.transfer_id and p.line_id is null and p.wallet in (l.wallet, l.face_wallet) and case p.kind
        when 'fee' then l.kind in ('fee', 'principal')
        when 'reversal' then l.kind = 'reversal' and (
          coalesce(l.face_amount, l.amount) = p.amount or p.occurred_at between l.at and l.at + interval '1 day')
        else l.kind = p.kind end
      order by l.kind = p.kind desc, l.amount = p.amount desc, l.at
    ) limit 1
  ) line on true
  where p.account_id = $1 and p.wallet = $2 and p.occurred_at >= $3::timestamptz - interval '${LISTED_WITHIN} ms'`;

export const BALANCE_NOW = `coalesce((select amount from wallet_balances where account_id = $1 and wallet = $2), 0)`;

/** SQL for a wallet's opening balance: the one recorded by hand, or else that of its earliest statement. */
export const OPENING = `
  select at, amount from (
    select 1 as rank, at, amount from float_entries
    where account_id = $1 and wallet = $2 and kind = 'opening' and state = 'recorded'
    union all
    select 2, opens_at, opening from wallet_statements where account_id = $1 and wallet = $2
  ) known order by rank, at limit 1`;

const POSTED_OPENINGS = `select occurred_at as at, amount from postings where account_id = $1 and wallet = $2 and kind = 'opening'`;

const POST_OPENING = `
  with posted as (${POSTED_OPENINGS}), moved_before as (
    select ${BALANCE_NOW} - (select coalesce(sum(amount), 0) from posted) - coalesce(sum(amount), 0) as amount
    from (${DATED_POSTINGS}) dated where at >= $3 and kind <> 'opening'
  ), changes as (
    select at, sum(amount) as amount from (
      select $3 as at, $4::numeric - amount as amount from moved_before where $4 is not null
      union all
      select at, -amount from posted
    ) parts group by at having sum(amount) <> 0
  )
  insert into postings (id, account_id, wallet, currency, kind, contra, amount, occurred_at, recorded_at, import_id)
  select md5(concat_ws(' ', 'opening', $1, $2, (select count(*) from posted) + row_number() over (order by at)))::uuid,
    $1, $2, left($2, 3), 'opening', 'equity', amount, at, $5, $6
  from changes`;

/** `since` is the earliest time at which something has just been posted. */
type Change = { account: string; wallet: string; since: number; importId?: number };

/**
 * Posts or corrects a wallet's opening. An opening balance states the balance at one moment, so the posting is that
 * figure minus everything that moved before then.
 */
export async function postOpening(sql: Sql, now: number, { account, wallet, since, importId }: Change): Promise<void> {
  const [opening] = await sql.query<{ at: Date; amount: string }>(OPENING, [account, wallet]);
  const { at = new Date(now), amount = null } = opening ?? {};
  // A posting long after the opening cannot change it. Skipping it matters, since the query reads every later posting.
  if (since > +at + LISTED_WITHIN) return;
  await sql.query(POST_OPENING, [account, wallet, at, amount, new Date(now), importId]);
}

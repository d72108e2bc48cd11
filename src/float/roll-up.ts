/**
 * Adds new postings to their wallets' totals. Transfers do not update the totals themselves, because they would then
 * queue for the same row.
 */
import type { Database } from '../db/database.js';
import { lockLedger } from './ledger.js';
import { postLines } from './post-lines.js';

const BATCH = 20_000;

const ROLL_UP = `
  with taken as (
    delete from unrolled_postings
    where ctid = any(array(select ctid from unrolled_postings where account_id = $1 limit ${BATCH})) returning *
  ), hours as (
    select wallet, date_trunc('hour', occurred_at, 'UTC') as hour, sum(amount) as amount,
      coalesce(sum(amount) filter (where transfer_id is not null), 0) as turnover
    from taken group by 1, 2
  ), by_hour as (
    insert into wallet_hours as w select $1, * from hours on conflict (account_id, wallet, hour)
    do update set amount = w.amount + excluded.amount, turnover = w.turnover + excluded.turnover
  ), in_all as (
    insert into wallet_totals as w select $1, wallet, sum(amount), sum(turnover) from hours group by wallet
    on conflict (account_id, wallet) do update set amount = w.amount + excluded.amount, turnover = w.turnover + excluded.turnover
  )
  select (select count(*)::int from taken) as count, array(
    select l.id from taken, lateral (select id from wallet_lines where transfer_id = taken.transfer_id and kind = 'fee' offset 0) l
    where taken.kind = 'fee'
  )::text[] as "feeLines"`;

/** Resolves with whether there may be more. */
function rollUpBatch(database: Database, account: string, now: number): Promise<boolean> {
  return database.transaction(async (sql) => {
    if (!(await lockLedger(sql, account, { wait: false }))) return false;
    const [rolled] = await sql.query<{ count: number; feeLines: string[] }>(ROLL_UP, [account]);
    // A transfer has just posted a fee that a statement had already posted, so the statement's share must be corrected.
    if (rolled?.feeLines.length) await postLines(sql, now, account, { ids: rolled.feeLines });
    return rolled?.count === BATCH;
  });
}

/**
 * Skips any account whose ledger is locked. That is safe: balances include postings that are not rolled up, and are
 * only slower to read.
 */
export async function rollUp(database: Database, now: number): Promise<void> {
  const accounts = await database.query<{ account_id: string }>('select distinct account_id from unrolled_postings');
  for (const { account_id } of accounts) while (await rollUpBatch(database, account_id, now));
}

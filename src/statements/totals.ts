/** What moved each day. It adds up the deltas that apps were told, so a reversal counts on its own day, not the payment's. */
import { DateTime } from 'luxon';
import type { Sql } from '../db/database.js';
import { formatMinor, formatMoney, money } from '../domain/money.js';
import { type Asked, readBounds } from './period.js';

export type TotalsFilter = Asked & { account?: string | undefined; timeZone?: string | undefined };

const COUNTS = ['collections', 'payouts', 'refunds'] as const;
const SUMS = ['collected', 'paid_out', 'refunded', 'taken_back', 'returned', 'net'] as const;

/** `taken_back` is collections that were reversed, and `returned` payouts and refunds that were. */
export type DailyTotal = Record<'day' | 'account' | 'currency' | 'fees' | (typeof SUMS)[number], string> &
  Record<(typeof COUNTS)[number], number>;

export const TOTAL_COLUMNS = ['day', 'account', 'currency', ...COUNTS, ...SUMS, 'fees'] as const;

const USUAL_DAYS = 30;

const TOTALS = `
  select to_char(e.created_at at time zone $4, 'YYYY-MM-DD') as day, t.account_id as account, t.currency,
    count(*) filter (where is_first and t.type = 'collection')::int as collections,
    count(*) filter (where is_first and t.type = 'payout')::int as payouts,
    count(*) filter (where is_first and t.type = 'refund')::int as refunds,
    coalesce(sum(delta) filter (where delta > 0 and t.type = 'collection'), 0) as collected,
    coalesce(sum(delta) filter (where delta > 0 and t.type = 'payout'), 0) as paid_out,
    coalesce(sum(delta) filter (where delta > 0 and t.type = 'refund'), 0) as refunded,
    coalesce(-sum(delta) filter (where delta < 0 and t.type = 'collection'), 0) as taken_back,
    coalesce(-sum(delta) filter (where delta < 0 and t.type <> 'collection'), 0) as returned,
    sum(case when t.type = 'collection' then delta else -delta end) as net,
    coalesce(sum(t.fee_amount) filter (where is_first and t.fee_currency = t.currency), 0) as fees
  from events e join transfers t on t.id = e.transfer_id,
    lateral (select delta > 0 and e.type in ('transfer.succeeded', 'transfer.refunded') and e.created_at = t.settled_at as is_first) moment
  where delta <> 0 and e.created_at >= $1 and e.created_at < $2 and ($3::text is null or t.account_id = $3)
  group by 1, 2, 3 order by 1, 2, 3`;

/** By default for the 30 days up to `to` or today, in UTC. */
export async function dailyTotals(sql: Sql, filter: TotalsFilter, now: number): Promise<DailyTotal[]> {
  const { account, timeZone: zone = 'UTC' } = filter;
  const bounds = readBounds(filter, zone);
  const to = bounds.to ?? DateTime.fromMillis(now, { zone }).endOf('day').toMillis() + 1;
  const from = bounds.from ?? DateTime.fromMillis(to, { zone }).minus({ days: USUAL_DAYS }).toMillis();
  const rows = await sql.query<DailyTotal>(TOTALS, [new Date(from), new Date(to), account, zone]);
  return rows.map((row) => ({
    ...row,
    ...Object.fromEntries(SUMS.map((name) => [name, formatMinor(BigInt(row[name]), row.currency)])),
    fees: formatMoney(money(row.fees, row.currency)),
  }));
}

/**
 * Daily totals. They add up the events' deltas, as an app does, so a reversal counts on its own day and not on the
 * payment's.
 */
import { DateTime } from 'luxon';
import type { Sql } from '../db/database.js';
import { formatMinor } from '../domain/money.js';
import { figureOf } from '../float/figures.js';
import { statementFee } from '../float/post-lines.js';
import { ALL_EVENTS } from '../store/all-events.js';
import { readBounds, type TypedPeriod } from './period.js';

export type TotalsFilter = TypedPeriod & { account?: string | undefined; timeZone?: string | undefined };

const COUNTS = ['collections', 'payouts', 'refunds'] as const;
const SUMS = ['collected', 'paid_out', 'refunded', 'taken_back', 'returned', 'net'] as const;

/**
 * `taken_back` sums reversed collections, and `returned` sums reversed payouts and refunds. `fees` sums the known fees,
 * and is null if none is known. `fees_unknown` counts the transfers whose fee is unknown.
 */
export type DailyTotal = Record<'day' | 'account' | 'currency' | (typeof SUMS)[number], string> &
  Record<(typeof COUNTS)[number] | 'fees_unknown', number> & { fees: string | null };

export const TOTAL_COLUMNS = ['day', 'account', 'currency', ...COUNTS, ...SUMS, 'fees', 'fees_unknown'] as const;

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
    case when bool_or(is_first) then sum(fee) else 0 end as fees,
    count(*) filter (where is_first and fee is null)::int as fees_unknown
  from ${ALL_EVENTS} e join transfers t on t.id = e.transfer_id,
    lateral (select delta > 0 and e.type in ('transfer.succeeded', 'transfer.refunded') and e.created_at = t.settled_at as is_first) moment,
    lateral (select case when is_first then coalesce(
      (select -amount from (${statementFee('t.id')}) listed where currency = t.currency),
      case when t.fee_currency = t.currency then t.fee_amount end
    ) end as fee) known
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
    fees: row.fees && figureOf(row.fees, row.currency),
  }));
}

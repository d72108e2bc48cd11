import type { Sql } from '../db/database.js';
import { usageKey, type UsageOf } from '../domain/settlement/daily-usage.js';
import { DAY, iso } from '../domain/time.js';

/** Starts the day's total for an app with a daily cap. From then on the writer keeps it. */
export async function startDailyUsage(sql: Sql, of: UsageOf, now: number): Promise<void> {
  const dayBegan = new Date(now - (now % DAY));
  await sql.query(
    `with old as (delete from daily_usage where key < $6)
     insert into daily_usage
     select $1, coalesce(sum(amount), 0) from transfers
     where created_at >= $2 and created_at < $2::timestamptz + interval '24 hours' and app_id = $3 and type = $4 and currency = $5
       and origin = 'app' and status not in ('failed', 'expired', 'cancelled', 'reversed')
     on conflict do nothing`,
    [usageKey(of, now), dayBegan, of.appId, of.type, of.currency, iso(now - 2 * DAY).slice(0, 10)],
  );
}

/** The day's total. The first call of the day computes it from the transfers. */
export async function usedToday(sql: Sql, of: UsageOf, now: number): Promise<bigint> {
  const [kept] = await sql.query<{ total: string }>('select total from daily_usage where key = $1', [
    usageKey(of, now),
  ]);
  return kept ? BigInt(kept.total) : startDailyUsage(sql, of, now).then(() => usedToday(sql, of, now));
}

/**
 * Statistics on the transfers that were started in a recent period. Unsolicited payments that are not booked yet are
 * left out.
 */
import type { Sql } from '../../db/database.js';
import type { TransferType } from '../../domain/observation.js';
import { HOUR, MINUTE } from '../../domain/time.js';
import { type Cause, failureCauses } from '../../store/failure-causes.js';

export const PERIODS = {
  '1h': { label: 'Last hour', slots: 30, slotMs: 2 * MINUTE },
  '24h': { label: '24 hours', slots: 24, slotMs: HOUR },
  '7d': { label: '7 days', slots: 28, slotMs: 6 * HOUR },
};
export type Period = keyof typeof PERIODS;

const COUNTS = ['paid', 'unpaid', 'open', 'outcomes', 'byReconciler'] as const;

/** `settleMs` is the median time from start to payment. */
export type Tally = Record<(typeof COUNTS)[number], number> & { settleMs: number | undefined };
export type Slot = Tally & { start: number };
type Settled = { type: TransferType; currency: string; amount: bigint };
export type Activity = { total: Tally; slots: Slot[]; settled: Settled[]; causes: Cause[] };

type CountRow = Tally & { account: string; slot: number; type: TransferType; currency: string; settled: string };
type MedianRow = { account: string; slot: number | null; settleMs: number };

const SLOT = `floor(date_part('epoch', created_at - $1) * 1000 / $2)::int`;
const IN_PERIOD = `created_at >= $1 and created_at < $3 and not provisional`;

const COUNTED = `
  select account_id as account, ${SLOT} as slot, type, currency, sum(settled) as settled,
    count(*) filter (where status in ('succeeded', 'refunded'))::int as paid,
    count(*) filter (where status in ('failed', 'expired', 'cancelled', 'reversed'))::int as unpaid,
    count(*) filter (where status in ('initiated', 'pending', 'authorised'))::int as open,
    count(outcome_source)::int as outcomes,
    count(*) filter (where outcome_source = 'reconciler')::int as "byReconciler"
  from transfers where ${IN_PERIOD} group by 1, 2, 3, 4`;

const MEDIANS = `
  select account, slot, percentile_disc(0.5) within group (order by ms) as "settleMs"
  from (
    select account_id collate "C" as account, ${SLOT} as slot, date_part('epoch', settled_at - created_at) * 1000 as ms
    from transfers where ${IN_PERIOD} and settled_at is not null
  ) settled group by account, rollup (slot)`;

function tally(rows: CountRow[], median: MedianRow | undefined): Tally {
  const total = { paid: 0, unpaid: 0, open: 0, outcomes: 0, byReconciler: 0, settleMs: median?.settleMs };
  for (const row of rows) for (const name of COUNTS) total[name] += row[name];
  return total;
}

function settledIn(rows: CountRow[]): Settled[] {
  const sums = new Map<string, Settled>();
  for (const { type, currency, settled } of rows) {
    const key = `${type} ${currency}`;
    sums.set(key, { type, currency, amount: (sums.get(key)?.amount ?? 0n) + BigInt(settled) });
  }
  return [...sums.keys()]
    .toSorted()
    .flatMap((key) => sums.get(key) ?? [])
    .filter(({ amount }) => amount > 0n);
}

/** The activity of each account that had any transfer in the period. */
export async function readActivity(sql: Sql, now: number, period: Period): Promise<Map<string, Activity>> {
  const { slots, slotMs } = PERIODS[period];
  const end = now + 1;
  const start = end - slots * slotMs;
  const values = [new Date(start), slotMs, new Date(end)];
  const counts = await sql.query<CountRow>(COUNTED, values);
  const medians = await sql.query<MedianRow>(MEDIANS, values);
  const causes = await failureCauses(sql, new Date(start));

  function activityOf(account: string): Activity {
    const own = counts.filter((row) => row.account === account);
    const medianAt = (slot: number | null) => medians.find((row) => row.account === account && row.slot === slot);
    const slotAt = (slot: number): Slot => {
      const rows = own.filter((row) => row.slot === slot);
      return { start: start + slot * slotMs, ...tally(rows, medianAt(slot)) };
    };
    return {
      total: tally(own, medianAt(null)),
      slots: Array.from({ length: slots }, (_, slot) => slotAt(slot)),
      settled: settledIn(own),
      causes: causes.filter((cause) => cause.account === account),
    };
  }
  return new Map([...new Set(counts.map(({ account }) => account))].map((account) => [account, activityOf(account)]));
}

export const volumeOf = ({ paid, unpaid, open }: Tally): number => paid + unpaid + open;

/** The share of closed transfers that were paid. */
export const successRateOf = ({ paid, unpaid }: Tally): number | undefined =>
  paid + unpaid > 0 ? paid / (paid + unpaid) : undefined;

export const reconcilerShareOf = ({ byReconciler, outcomes }: Tally): number | undefined =>
  outcomes > 0 ? byReconciler / outcomes : undefined;

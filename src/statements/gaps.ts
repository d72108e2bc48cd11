/** Extends a file's period to meet the imports before and after it, so that no transfer falls between two imports. */
import { iso, MINUTE } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { closeAccountCase, openAccountCasesOnce } from '../store/account-cases.js';
import type { Period, TypedPeriod } from './period.js';
import { countPaid } from './refusals.js';
import type { Workspace } from './staging.js';
import type { Scope } from './unlisted.js';

/** A time between two imports in which so many transfers were paid that a whole statement must be missing. */
export type Gap = { from: string; to: string; paid: number };

/** Up to this many transfers between two imports are reported one by one as missing. More than that make a gap. */
const FEW_PAID = 10;

const NEIGHBOURS = `
  select max(upper(period)) filter (where lower(period) < $3) as before,
    min(lower(period)) filter (where upper(period) > $4) as after
  from statement_imports where account_id = $1 and scope = $2`;

/**
 * Returns the extended period, and the gaps that were too busy to cover. An end that the operator gave is never moved.
 */
export async function joinNeighbours(workspace: Workspace, asked: TypedPeriod, own: Period, scope: Scope) {
  const values = [workspace.account, JSON.stringify(scope), new Date(own.listsFrom), new Date(own.to)];
  const [near] = await workspace.sql.query<Record<'before' | 'after', Date | null>>(NEIGHBOURS, values);
  const period = { ...own, slack: { ...own.slack } };
  const gaps: Gap[] = [];
  const isQuiet = async (from: number, to: number) => {
    if (from >= to) return false;
    // The first minute is skipped, because the previous file's last transfer is booked just after its row's time.
    const paid = await countPaid(workspace, { from: new Date(from + MINUTE), to: new Date(to) }, scope);
    if (paid > FEW_PAID) gaps.push({ from: iso(from), to: iso(to), paid });
    return paid <= FEW_PAID;
  };
  if (!asked.from && near?.before && (await isQuiet(+near.before, own.listsFrom)))
    period.from = period.listsFrom = +near.before;
  if (!asked.to && near?.after && (await isQuiet(own.to, +near.after))) period.to = +near.after;
  return { period, gaps };
}

export const gapInWords = ({ from, to, paid }: Gap): string =>
  `No statement covers ${from} to ${to}, when ${paid} transfers were paid. Import the one that is missing.`;

const keyStart = (account: string, scope: string) => `gap ${account} ${scope} `;
export const gapKey = (account: string, scope: string, { from, to }: Gap): string =>
  `${keyStart(account, scope)}[${from},${to})`;

/** Resolves with how many it opened. */
export function openGapCases({ database, clock }: Gateway, account: string, scope: string, gaps: Gap[]) {
  const kind = 'statement_break' as const;
  const cases = gaps.map((gap) => ({ key: gapKey(account, scope, gap), kind, account, summary: gapInWords(gap) }));
  return openAccountCasesOnce(database, clock(), cases);
}

const GAP_CASES = `
  select key, substr(key, length($2) + 1)::tstzrange as gap from cases
  where kind = 'statement_break' and account_id = $1 and closed_at is null and starts_with(key, $2)`;

// The parts of each gap that no import covers, counting this one.
const LEFT = `
  with open as materialized (${GAP_CASES})
  select key, lower(rest) as "from", upper(rest) as "to" from open left join lateral unnest(
    multirange(gap) - multirange($4::tstzrange)
      - (select coalesce(range_agg(period), '{}') from statement_imports where account_id = $1 and scope = $3)
  ) rest on true
  where gap && $4::tstzrange`;

/**
 * Closes the case of each gap in which, with `range` imported, few transfers are still uncovered. Resolves with how
 * many.
 */
export async function closeGapCases(gateway: Gateway, account: string, scope: Scope, range: string, why: string) {
  const { database: sql, clock } = gateway;
  const scopeText = JSON.stringify(scope);
  const values = [account, keyStart(account, scopeText), scopeText, range];
  const paid = new Map<string, number>();
  for (const { key, from, to } of await sql.query<{ key: string; from: Date | null; to: Date | null }>(LEFT, values))
    paid.set(key, (paid.get(key) ?? 0) + (from && to ? await countPaid({ sql, account }, { from, to }, scope) : 0));
  const filled = [...paid].filter(([, count]) => count <= FEW_PAID);
  for (const [key] of filled) await closeAccountCase(sql, clock(), key, why);
  return filled.length;
}

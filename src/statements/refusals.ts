/** The wrong file, dates or time zone must not pass for a statement that ties, nor open a case for every transfer. */
import { DateTime } from 'luxon';
import { StatementError } from './errors.js';
import { type Bounds, NO_ROW_IN_PERIOD, type Period } from './period.js';
import { BREAKS } from './reasons.js';
import type { Workbench } from './staging.js';
import type { Scope } from './unlisted.js';

/** Up to this many rows that nobody here knows can be payments whose callbacks were lost. */
const FEW_UNKNOWN_ROWS = 10;

export async function refuseIfAllOutside({ sql, importId }: Workbench): Promise<void> {
  const [rows] = await sql.query<{ all_outside: boolean | null }>(
    `select bool_and(verdict = 'outside_period') as all_outside from statement_rows where import_id = $1 and verdict <> 'fees'`,
    [importId],
  );
  if (rows?.all_outside) throw new StatementError(NO_ROW_IN_PERIOD);
}

/** The period, with each end that was not asked for moved out to midnight. */
export const daysOf = (period: Period, asked: Bounds, zone: string): { from: Date; to: Date } => ({
  from: new Date(asked.from ?? DateTime.fromMillis(period.from, { zone }).startOf('day').toMillis()),
  to: new Date(
    asked.to ??
      DateTime.fromMillis(period.to - 1, { zone })
        .endOf('day')
        .toMillis(),
  ),
});

export async function paidOn(
  { sql, account }: Pick<Workbench, 'sql' | 'account'>,
  days: { from: Date; to: Date },
  scope: Scope,
): Promise<number> {
  const [paid] = await sql.query<{ count: number }>(
    `select count(*)::int from transfers
     where account_id = $1 and settled > 0 and type = any($4) and ($5::text[] is null or currency = any($5))
       and wallet = coalesce($6, wallet)
       and created_at between $2::timestamptz - interval '90 days' and $3 and settled_at >= $2 and settled_at < $3`,
    [account, days.from, days.to, scope.types, scope.currencies, scope.wallet],
  );
  return paid?.count ?? 0;
}

export async function refuseIfNothingMatches(bench: Workbench, days: { from: Date; to: Date }, scope: Scope) {
  const { sql, importId, links, account } = bench;
  if ((await sql.query(`select from ${links} limit 1`)).length > 0) return;
  const [{ breaks, unlisted } = { breaks: 0, unlisted: 0 }] = await sql.query<{ breaks: number; unlisted: number }>(
    `select count(*)::int as breaks, count(transfer_id)::int as unlisted
     from statement_rows where import_id = $1 and verdict = any($2)`,
    [importId, BREAKS],
  );
  if (unlisted === 0 && breaks > 0 && breaks <= FEW_UNKNOWN_ROWS) return;
  const paid = await paidOn(bench, days, scope);
  if (paid === 0) return;
  throw new StatementError(
    `No row of the file matches a transfer of ${account}, though ${paid} ${paid === 1 ? 'was' : 'were'} paid on its days. ` +
      'It may be the statement of another account or wallet. If it is the right one, export a longer period.',
  );
}

/** A list that has none of a busy day's transfers has not come yet. A quiet day's few are reported one by one. */
export async function refuseIfNotListed({ sql, importId, links }: Workbench): Promise<void> {
  if ((await sql.query(`select from ${links} limit 1`)).length > 0) return;
  const missing = await sql.query(
    `select from statement_rows where import_id = $1 and verdict = 'missing_in_statement' offset $2 limit 1`,
    [importId, FEW_UNKNOWN_ROWS],
  );
  if (missing.length === 0) return;
  throw new StatementError(
    "The provider lists none of the day's transfers. It may be behind, or the credentials may be another account's.",
  );
}

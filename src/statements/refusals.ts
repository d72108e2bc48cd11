/**
 * Refuses an import with the wrong file, dates or time zone, which would otherwise seem to tie, or open a case for
 * every transfer.
 */
import { DateTime } from 'luxon';
import { StatementError } from './errors.js';
import { type Bounds, NO_ROW_IN_PERIOD, type Period } from './period.js';
import { BREAKS } from './reasons.js';
import type { Workspace } from './staging.js';
import type { Scope } from './unlisted.js';

/** Up to this many unknown rows are plausible as payments whose callbacks were lost. */
const FEW_UNKNOWN_ROWS = 10;

export async function refuseIfAllOutside({ sql, importId }: Workspace): Promise<void> {
  const [rows] = await sql.query<{ all_outside: boolean | null }>(
    `select bool_and(verdict = 'outside_period') as all_outside from statement_rows where import_id = $1 and verdict <> 'fees'`,
    [importId],
  );
  if (rows?.all_outside) throw new StatementError(NO_ROW_IN_PERIOD);
}

/** The period, widened to midnight at each end that the operator did not give. */
export const daysOf = (period: Period, asked: Bounds, zone: string): { from: Date; to: Date } => ({
  from: new Date(asked.from ?? DateTime.fromMillis(period.from, { zone }).startOf('day').toMillis()),
  to: new Date(
    asked.to ??
      DateTime.fromMillis(period.to - 1, { zone })
        .endOf('day')
        .toMillis(),
  ),
});

export async function countPaid(
  { sql, account }: Pick<Workspace, 'sql' | 'account'>,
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

const hasLinks = async ({ sql, links }: Workspace) => (await sql.query(`select from ${links} limit 1`)).length > 0;

export async function refuseIfNothingMatches(workspace: Workspace, days: { from: Date; to: Date }, scope: Scope) {
  const { sql, importId, account } = workspace;
  if (await hasLinks(workspace)) return;
  const [{ breaks, unlisted } = { breaks: 0, unlisted: 0 }] = await sql.query<{ breaks: number; unlisted: number }>(
    `select count(*)::int as breaks, count(transfer_id)::int as unlisted
     from statement_rows where import_id = $1 and verdict = any($2)`,
    [importId, BREAKS],
  );
  const hasOnlyFewUnknownRows = unlisted === 0 && breaks > 0 && breaks <= FEW_UNKNOWN_ROWS;
  if (hasOnlyFewUnknownRows) return;
  const paid = await countPaid(workspace, days, scope);
  if (paid === 0) return;
  throw new StatementError(
    `No row of the file matches a transfer of ${account}, though ${paid} ${paid === 1 ? 'was' : 'were'} paid on its days. ` +
      'It may be the statement of another account or wallet. If it is the right one, export a longer period.',
  );
}

/**
 * If a fetched list has none of a busy day's transfers, it is probably not ready, so the import is refused. On a quiet
 * day the few missing transfers are reported one by one.
 */
export async function refuseIfNotListed(workspace: Workspace): Promise<void> {
  const { sql, importId } = workspace;
  if (await hasLinks(workspace)) return;
  const missing = await sql.query(
    `select from statement_rows where import_id = $1 and verdict = 'missing_in_statement' offset $2 limit 1`,
    [importId, FEW_UNKNOWN_ROWS],
  );
  if (missing.length === 0) return;
  throw new StatementError(
    "The provider lists none of the day's transfers. It may be behind, or the credentials may be another account's.",
  );
}

/**
 * Imports a provider's statement. The rows are loaded into working tables (staging.ts), linked to transfers (link.ts)
 * and given verdicts (judge.ts). Paid transfers without a row are found (unlisted.ts), fees and top-ups are posted
 * (posting.ts), and each break opens a case (cases.ts). An import never changes a transfer's money.
 */
import { setAlert } from '../alerts/conditions.js';
import type { Sql } from '../db/database.js';
import { TRANSFER_TYPES, type TransferType } from '../domain/observation.js';
import { iso } from '../domain/time.js';
import { proveWallet, type WalletProof } from '../float/proof.js';
import type { Gateway } from '../runtime/gateway.js';
import { closeCases, closedBy, openCases } from './cases.js';
import { StatementError } from './errors.js';
import { closeGapCases, type Gap, joinNeighbours, openGapCases } from './gaps.js';
import { judge } from './judge.js';
import { link } from './link.js';
import { type Bounds, type Period, periodOf, readBounds, type TypedPeriod } from './period.js';
import { type BalanceBreak, type Posted, postStatement } from './posting.js';
import { openStatement, type StatementFile } from './reader.js';
import { BREAKS, type Ignored, VERDICTS, type Verdict } from './reasons.js';
import { daysOf, refuseIfAllOutside, refuseIfNothingMatches, refuseIfNotListed } from './refusals.js';
import { dropWorkspace, openWorkspace, type Staged, stage, type Workspace } from './staging.js';
import { findUnlisted, type Scope } from './unlisted.js';

export type Progress = { step: 'reading' | 'matching' | 'opening cases'; fraction: number };

export type ImportRequest = TypedPeriod & {
  account: string;
  /** The file's path. */
  file: string;
  /** The types of transfer that this file lists, where the provider keeps them in separate wallets. */
  only?: TransferType[] | undefined;
  /** The wallet that the statement is for. It is needed only if none of the file's transfers shows that. */
  wallet?: string | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
};

export type Summary = Record<Verdict, number> & {
  import_id: number;
  account: string;
  layout: string;
  time_zone: string | null;
  /** The period excludes `to`. It is null in an empty import that an earlier release stored. */
  period: { from: string; to: string } | null;
  rows: number;
  ties: boolean;
  ignored: Record<keyof Staged['asides'] | Ignored, number>;
  /** These three are absent from imports that an earlier release stored. */
  balance_breaks?: BalanceBreak[];
  gaps?: Gap[];
  /** The proof of the period, for each wallet whose running balance the file has. */
  float?: WalletProof[];
  cases_opened: number;
  cases_closed: number;
};

/**
 * A file, or the rows that were fetched for a period. A fetched period may have no rows, and may be limited to one
 * wallet.
 */
export type Source = StatementFile & { fetched?: { period: Period; wallet: string | undefined } };

type Wanted = Omit<ImportRequest, 'file'>;

/** `own` is the period that the rows span. `period` is that, extended to meet the neighbouring imports. */
type Matched = { staged: Staged; scope: Scope; own: Period; period: Period; gaps: Gap[]; posted: Posted };

function periodOfFile(request: Wanted, bounds: Bounds, { extent }: Staged, savedAt: number): Period {
  if (extent) return periodOf(request, bounds, extent, savedAt);
  throw new StatementError(
    'The file has a header and no rows, so nothing was compared. Check the dates of the export.',
  );
}

async function match(
  gateway: Gateway,
  workspace: Workspace,
  source: Source,
  request: Wanted,
  bounds: Bounds,
): Promise<Matched> {
  const { layout, hasReceipts, listsReversals, fetched } = source;
  const { onProgress, wallet, only } = request;
  const staged = await stage(
    workspace,
    source.entries((fraction) => onProgress?.({ step: 'reading', fraction })),
  );
  const scope: Scope = {
    types: [...(only ?? layout.covers ?? TRANSFER_TYPES)].toSorted(),
    currencies: layout.one_currency ? staged.currencies : undefined,
    wallet: fetched?.wallet,
  };
  const own = fetched?.period ?? periodOfFile(request, bounds, staged, source.savedAt);
  const { period, gaps } = fetched ? { period: own, gaps: [] } : await joinNeighbours(workspace, request, own, scope);

  onProgress?.({ step: 'matching', fraction: 0 });
  await link(workspace, hasReceipts);
  onProgress?.({ step: 'matching', fraction: 0.5 });
  await judge(workspace, { from: own.from, to: own.to, hasReceipts, listsReversals }, layout.fees_share_id ?? false);
  await refuseIfAllOutside(workspace);
  // The planner has to know how many rows this import has just added.
  await workspace.sql.query('analyze (skip_locked) statement_rows');
  await findUnlisted(
    workspace,
    period,
    scope,
    gateway.clock() - gateway.setup.config.retain_payloads,
    Boolean(fetched),
  );
  if (fetched) await refuseIfNotListed(workspace);
  else await refuseIfNothingMatches(workspace, daysOf(own, bounds, source.timeZone ?? 'UTC'), scope);
  const posted = await postStatement(gateway, workspace, { period: own, layout: layout.name, wallet, only });
  onProgress?.({ step: 'matching', fraction: 1 });
  return { staged, scope, own, period, gaps, posted };
}

async function countsOf(sql: Sql, importId: number, { asides }: Staged) {
  const rows = await sql.query<{ verdict: Verdict | Ignored; count: number }>(
    'select verdict, count(*)::int from statement_rows where import_id = $1 group by verdict',
    [importId],
  );
  const count = (wanted: Verdict | Ignored) => rows.find(({ verdict }) => verdict === wanted)?.count ?? 0;
  return {
    verdicts: Object.fromEntries(VERDICTS.map((verdict) => [verdict, count(verdict)])) as Record<Verdict, number>,
    breaks: BREAKS.reduce((total, verdict) => total + count(verdict), 0),
    ignored: {
      ...asides,
      fees: asides.fees + count('fees'),
      unpaid: asides.unpaid + count('unpaid'),
      outside_period: count('outside_period'),
    },
  };
}

async function begin(gateway: Gateway, account: string): Promise<number> {
  const [started] = await gateway.database.query<{ id: number }>(
    'insert into statement_imports (account_id, started_at) values ($1, $2) returning id',
    [account, new Date(gateway.clock())],
  );
  if (!started) throw new Error('The import was not recorded');
  return started.id;
}

async function discard(sql: Sql, importId: number): Promise<void> {
  await sql.query('delete from statement_rows where import_id = $1', [importId]);
  await sql.query('delete from statement_imports where id = $1', [importId]);
}

/** Each scope has its own alert condition, so that a statement of one wallet cannot clear the alert of another. */
function alertOn(
  gateway: Gateway,
  { account, import_id, float = [], gaps = [] }: Summary,
  scope: Scope,
  breaks: number,
) {
  const untied = float.filter(({ ties }) => ties === false).map(({ wallet }) => wallet);
  const faults = [
    breaks > 0 && `has ${breaks} break(s)`,
    gaps.length > 0 && 'leaves a period that no statement covers',
    untied.length > 0 && `does not agree with the ledger of ${untied.join(', ')}`,
  ].filter(Boolean);
  const summary = `Statement import ${import_id} at ${account} ${faults.join(', and ') || 'ties'}.`;
  return setAlert(gateway, {
    kind: 'statement',
    subject: [account, ...scope.types, ...(scope.wallet ? [scope.wallet] : (scope.currencies ?? []))].join(':'),
    holds: faults.length > 0,
    data: { provider: account, import_id, breaks, summary },
  });
}

/** Throws a `StatementError`, having stored nothing, if it is the wrong file or any part of it cannot be read. */
export async function importStatement(gateway: Gateway, request: ImportRequest): Promise<Summary> {
  return importFrom(gateway, await openStatement(gateway.account(request.account), request.file), request);
}

export async function importFrom(gateway: Gateway, file: Source, request: Wanted): Promise<Summary> {
  const { database } = gateway;
  const { account, onProgress } = request;
  const bounds = readBounds(request, file.timeZone ?? 'UTC');
  const importId = await begin(gateway, account);
  const { staged, scope, own, period, gaps, posted } = await openWorkspace(database, importId, account)
    .then((workspace) => match(gateway, workspace, file, request, bounds))
    .catch(async (error: unknown) => {
      await discard(database, importId);
      throw error;
    })
    .finally(() => dropWorkspace(database, importId));

  const { verdicts, breaks, ignored } = await countsOf(database, importId, staged);
  const run = { gateway, importId, account };
  const float: WalletProof[] = [];
  for (const wallet of posted.wallets) float.push(await proveWallet(database, account, wallet, own.from, own.to));
  // Opened before others close, so that a transfer whose break changes needs review throughout.
  const opened = await openCases(run, (done) => onProgress?.({ step: 'opening cases', fraction: done / breaks }));
  const [scopeText, range] = [JSON.stringify(scope), `[${iso(period.listsFrom)},${iso(period.to)})`];
  const gapsClosed = await closeGapCases(gateway, account, scope, range, closedBy(importId));
  const gapsOpened = await openGapCases(gateway, account, scopeText, gaps);
  const summary: Summary = {
    import_id: importId,
    account,
    layout: file.layout.name,
    time_zone: file.timeZone ?? null,
    period: { from: iso(period.from), to: iso(period.to) },
    rows: staged.rows,
    ties: breaks === 0 && posted.balanceBreaks.length === 0,
    ...verdicts,
    ignored,
    balance_breaks: posted.balanceBreaks,
    gaps,
    float,
    cases_opened: opened + posted.casesOpened + gapsOpened,
    cases_closed: (await closeCases(run)) + gapsClosed,
  };
  await database.query('update statement_imports set scope = $2, period = $3, summary = $4 where id = $1', [
    importId,
    scopeText,
    range,
    JSON.stringify(summary),
  ]);
  await alertOn(gateway, summary, scope, breaks + posted.balanceBreaks.length);
  return summary;
}

export type Imported = Summary & { undone: boolean };

/** Undefined for an import that did not finish, or that retention has removed. */
export async function summaryOf(sql: Sql, importId: number): Promise<Imported | undefined> {
  const [found] = await sql.query<{ summary: Summary; undone: boolean }>(
    'select summary, undone_at is not null as undone from statement_imports where id = $1::bigint and summary is not null',
    [importId],
  );
  return found && { ...found.summary, undone: found.undone };
}

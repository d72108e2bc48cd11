/** Matches a provider's statement against an account's transfers. It posts what no transfer did, and never changes one. */
import { setAlert } from '../alerts/conditions.js';
import type { Sql } from '../db/database.js';
import type { TransferType } from '../domain/observation.js';
import { iso } from '../domain/time.js';
import { proveWallet, type WalletProof } from '../float/proof.js';
import type { Gateway } from '../runtime/gateway.js';
import { closeCases, openCases } from './cases.js';
import { StatementError } from './errors.js';
import { judge } from './judge.js';
import { link } from './link.js';
import { type Asked, type Bounds, type Period, periodOf, readBounds } from './period.js';
import { type BalanceBreak, type Posted, postStatement } from './posting.js';
import { openStatement, type StatementFile } from './reader.js';
import { BREAKS, type Ignored, VERDICTS, type Verdict } from './reasons.js';
import { daysOf, refuseIfAllOutside, refuseIfNothingMatches } from './refusals.js';
import { dropWorkbench, openWorkbench, type Staged, stage, type Workbench } from './staging.js';
import { findUnlisted, type Scope } from './unlisted.js';

export type Progress = { step: 'reading' | 'matching' | 'opening cases'; fraction: number };

export type ImportRequest = Asked & {
  account: string;
  /** A path. */
  file: string;
  /** The types of transfer that this file lists, where the provider keeps them in separate wallets. */
  only?: TransferType[] | undefined;
  /** The wallet that it is a statement of, where no transfer in it shows that. */
  wallet?: string | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
};

export type Summary = Record<Verdict, number> & {
  import_id: number;
  account: string;
  layout: string;
  time_zone: string | null;
  /** `to` is not part of it. Null in an import of no rows that an earlier release stored. */
  period: { from: string; to: string } | null;
  rows: number;
  ties: boolean;
  ignored: Record<keyof Staged['asides'] | Ignored, number>;
  /** These two are absent from imports that an earlier release stored. */
  balance_breaks?: BalanceBreak[];
  /** The proof of the period, for each wallet whose running balance the file has. */
  float?: WalletProof[];
  cases_opened: number;
  cases_closed: number;
};

type Matched = { staged: Staged; scope: Scope; period: Period; posted: Posted };

async function match(
  gateway: Gateway,
  bench: Workbench,
  file: StatementFile,
  request: ImportRequest,
  bounds: Bounds,
): Promise<Matched> {
  const { layout, hasReceipts } = file;
  const { onProgress } = request;
  const staged = await stage(
    bench,
    file.entries((fraction) => onProgress?.({ step: 'reading', fraction })),
  );
  if (!staged.extent) {
    throw new StatementError(
      'The file has a header and no rows, so nothing was compared. Check the dates of the export.',
    );
  }
  const scope: Scope = {
    types: (request.only ?? layout.covers ?? (['collection', 'payout', 'refund'] as const)).toSorted(),
    currencies: layout.one_currency ? staged.currencies : undefined,
  };
  const period = periodOf(request, bounds, staged.extent, file.savedAt);

  onProgress?.({ step: 'matching', fraction: 0 });
  await link(bench, hasReceipts);
  onProgress?.({ step: 'matching', fraction: 0.5 });
  await judge(bench, period, layout, hasReceipts);
  await refuseIfAllOutside(bench);
  // The planner has to know how many rows this import has just added.
  await bench.sql.query('analyze (skip_locked) statement_rows');
  await findUnlisted(bench, period, scope, gateway.clock() - gateway.setup.config.retain_payloads);
  await refuseIfNothingMatches(bench, daysOf(period, bounds, file.timeZone ?? 'UTC'), scope);
  const { wallet, only } = request;
  const posted = await postStatement(gateway, bench, { period, layout: layout.name, wallet, only });
  onProgress?.({ step: 'matching', fraction: 1 });
  return { staged, scope, period, posted };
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

/** Files of another scope, such as those of another wallet, neither begin nor end the same condition. */
function alertOn(gateway: Gateway, { account, import_id, float = [] }: Summary, scope: Scope, breaks: number) {
  const unproved = float.filter(({ ties }) => ties === false).map(({ wallet }) => wallet);
  const faults = [
    breaks > 0 && `has ${breaks} break(s)`,
    unproved.length > 0 && `does not agree with the ledger of ${unproved.join(', ')}`,
  ].filter(Boolean);
  const summary = `Statement import ${import_id} at ${account} ${faults.join(', and ') || 'ties'}.`;
  return setAlert(gateway, {
    kind: 'statement',
    subject: [account, ...scope.types, ...(scope.currencies ?? [])].join(':'),
    holds: faults.length > 0,
    data: { provider: account, import_id, breaks, summary },
  });
}

/** Throws a `StatementError`, having stored nothing, if it is the wrong file or any part of it cannot be read. */
export async function importStatement(gateway: Gateway, request: ImportRequest): Promise<Summary> {
  const { database } = gateway;
  const { account, onProgress } = request;
  const file = await openStatement(gateway.account(account), request.file);
  const bounds = readBounds(request, file.timeZone ?? 'UTC');
  const importId = await begin(gateway, account);
  const { staged, scope, period, posted } = await openWorkbench(database, importId, account)
    .then((bench) => match(gateway, bench, file, request, bounds))
    .catch(async (error: unknown) => {
      await discard(database, importId);
      throw error;
    })
    .finally(() => dropWorkbench(database, importId));

  const { verdicts, breaks, ignored } = await countsOf(database, importId, staged);
  const run = { gateway, importId, account };
  const float: WalletProof[] = [];
  for (const wallet of posted.wallets) float.push(await proveWallet(database, account, wallet, period.from, period.to));
  // Opened before others close, so that a transfer whose break changes needs review throughout.
  const opened = await openCases(run, (done) => onProgress?.({ step: 'opening cases', fraction: done / breaks }));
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
    float,
    cases_opened: opened + posted.casesOpened,
    cases_closed: await closeCases(run),
  };
  await database.query('update statement_imports set scope = $2, period = $3, summary = $4 where id = $1', [
    importId,
    JSON.stringify(scope),
    `[${iso(period.listsFrom)},${iso(period.to)})`,
    JSON.stringify(summary),
  ]);
  await alertOn(gateway, summary, scope, breaks + posted.balanceBreaks.length);
  return summary;
}

/** Undefined for an import that did not finish, or that retention has removed. */
export async function summaryOf(sql: Sql, importId: number): Promise<Summary | undefined> {
  const [found] = await sql.query<{ summary: Summary | null }>(
    'select summary from statement_imports where id = $1::bigint',
    [importId],
  );
  return found?.summary ?? undefined;
}

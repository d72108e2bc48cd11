import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Command, InvalidArgumentError } from 'commander';
import { audit } from '../cases/audit.js';
import { ConfigError } from '../config/load.js';
import { isUnavailable, type Sql, sqlState } from '../db/database.js';
import { FolderInUse } from '../db/embedded.js';
import type { TransferType } from '../domain/observation.js';
import { Problem } from '../domain/problem.js';
import { divergenceInWords } from '../float/proof.js';
import type { Gateway } from '../runtime/gateway.js';
import { StatementError } from '../statements/errors.js';
import { fetchStatements } from '../statements/fetch/period.js';
import { findingPages, findingsPage, inWords } from '../statements/findings.js';
import { gapInWords } from '../statements/gaps.js';
import { importStatement, type Progress, type Summary } from '../statements/import.js';
import { balanceBreakInWords } from '../statements/posting.js';
import { TO_LOOK_AT, VERDICTS } from '../statements/reasons.js';
import { undoImport, undoneInWords } from '../statements/undo.js';
import {
  auditCommand,
  COMMAND_LINE,
  CommandError,
  type ConfigOptions,
  printTable,
  withConfig,
  withGateway,
} from './shared.js';

type Options = ConfigOptions & {
  provider: string;
  from?: string;
  to?: string;
  only?: TransferType[];
  wallet?: string;
  json?: true;
};

export const TRANSFER_TYPES = ['collection', 'payout', 'refund'] as const;

/** 1 means that there are breaks, so nothing else may end with it. */
const NOT_IMPORTED = 2;
const BAR_WIDTH = 30;
const SHOWN_OF_EACH = 20;
/** Rows that are compared with no transfer, and go into the ledger. */
const POSTED = new Set(['fees', 'withdrawals', 'top_ups']);

function typesArgument(text: string): TransferType[] {
  const named = new Set(text.split(',').map((name) => name.trim()));
  const types = TRANSFER_TYPES.filter((type) => named.has(type));
  if (types.length < named.size) throw new InvalidArgumentError(`Choose from ${TRANSFER_TYPES.join(', ')}.`);
  return types;
}

/** Redrawn in place on a terminal. A log gets a line for each quarter. */
function progressBar(): { draw(progress: Progress): void; clear(): void } {
  const { stderr } = process;
  const steps = stderr.isTTY ? 100 : 4;
  const clear = () => stderr.isTTY && stderr.write('\r\x1b[K');
  let shown = '';
  return {
    clear,
    draw({ step, fraction }) {
      const part = Math.floor(fraction * steps) / steps;
      const bar = '#'.repeat(Math.round(part * BAR_WIDTH)).padEnd(BAR_WIDTH, '-');
      const line = `[${bar}] ${Math.round(part * 100)}% ${step}`;
      if (line === shown) return;
      shown = line;
      clear();
      stderr.write(stderr.isTTY ? line : `${line}\n`);
    },
  };
}

/** One object, written a page of rows at a time. */
async function* asJson(sql: Sql, head: object, imports: Summary[]): AsyncGenerator<string> {
  yield `${JSON.stringify(head).slice(0, -1)},"details":{`;
  for (const [index, verdict] of VERDICTS.entries()) {
    yield `${index > 0 ? ',' : ''}"${verdict}":[`;
    let comma = '';
    for (const { import_id } of imports) {
      for await (const page of findingPages(sql, import_id, verdict)) {
        yield comma + page.map((finding) => JSON.stringify({ ...finding, cursor: undefined })).join(',');
        comma = ',';
      }
    }
    yield ']';
  }
  yield '}}\n';
}

/** The counts of several imports, under the names that those of one have. */
function together(account: string, imports: Summary[]) {
  const totals = <Name extends string>(names: readonly Name[], parts: Record<NoInfer<Name>, number>[]) =>
    Object.fromEntries(names.map((name) => [name, parts.reduce((total, part) => total + part[name], 0)]));
  const ignored = imports.map((one) => one.ignored);
  return {
    account,
    period: { from: imports[0]?.period?.from, to: imports.at(-1)?.period?.to },
    ties: imports.every(({ ties }) => ties),
    ...totals(['rows', ...VERDICTS, 'cases_opened', 'cases_closed'], imports),
    ignored: totals(Object.keys(ignored[0] ?? {}), ignored),
    imports,
  };
}

async function printSummary(sql: Sql, summary: Summary): Promise<void> {
  const { period, ignored } = summary;
  console.log(
    `${summary.account}: ${summary.rows} rows, read as ${summary.layout}. This is import ${summary.import_id}.`,
  );
  if (period) console.log(`Period: ${period.from} to ${period.to}. Local times: ${summary.time_zone ?? 'none'}.`);
  const counts = [...VERDICTS.map((verdict) => [verdict, summary[verdict]] as const), ...Object.entries(ignored)];
  console.log();
  printTable(
    counts
      .filter(([name, count]) => count > 0 || !(name in ignored || name === 'at_edge'))
      .map(([name, count]) => ({
        result: name in ignored ? `${POSTED.has(name) ? 'ledger' : 'ignored'}: ${name}` : name,
        count: `${count}`,
      })),
  );
  for (const verdict of TO_LOOK_AT.filter((kind) => summary[kind] > 0)) {
    const findings = await findingsPage(sql, summary.import_id, verdict, { limit: SHOWN_OF_EACH });
    console.log();
    printTable(findings.map((finding) => ({ transfer: finding.transfer_id ?? '-', [verdict]: inWords(finding) })));
    if (summary[verdict] > findings.length) console.log(`${summary[verdict] - findings.length} more: use --json.`);
  }
  const notes = (summary.float ?? []).flatMap(({ wallet, closing, provider_closing, parts_at }) =>
    parts_at && parts_at.cause !== 'jump'
      ? `The ${wallet} ledger closes at ${closing}, and the statement at ${provider_closing}. ${divergenceInWords(wallet, parts_at)}`
      : [],
  );
  for (const note of [
    ...(summary.balance_breaks ?? []).map(balanceBreakInWords),
    ...(summary.gaps ?? []).map(gapInWords),
    ...notes,
  ]) {
    console.log(`\n${note.replace(/\p{Cc}/gu, ' ')}`);
  }
  const outcome = summary.ties ? 'The statement ties.' : 'The statement does not tie.';
  console.log(`\n${outcome} Cases opened: ${summary.cases_opened}, closed: ${summary.cases_closed}.`);
}

export function explainFailure(error: unknown): string {
  const { message, stack = message, code } = error as NodeJS.ErrnoException;
  if ([StatementError, CommandError, ConfigError, FolderInUse, Problem].some((known) => error instanceof known))
    return message;
  return sqlState(error) || isUnavailable(error) ? `Cannot use the database: ${message || code}.` : stack;
}

type Outcome = { head: object; imports: Summary[] };

async function report(options: Options, work: (gateway: Gateway) => Promise<Outcome>): Promise<void> {
  let printing = false;
  try {
    await withGateway(options, async (gateway) => {
      const { head, imports } = await work(gateway);
      printing = true;
      if (options.json) {
        const text = Readable.from(asJson(gateway.database, head, imports), { objectMode: false });
        await pipeline(text, process.stdout, { end: false });
      }
      process.exitCode = imports.every(({ ties }) => ties) ? 0 : 1;
    });
  } catch (error) {
    if (options.json && !printing) console.log(JSON.stringify({ error: explainFailure(error) }));
    throw new CommandError(explainFailure(error), NOT_IMPORTED);
  }
}

async function finish(gateway: Gateway, summary: Summary, { json }: Options): Promise<void> {
  const { import_id, account, rows } = summary;
  await auditCommand(gateway, 'imported_statement', `Import ${import_id} at ${account}: ${rows} row(s).`);
  if (!json) await printSummary(gateway.database, summary);
}

const runImport = (file: string, options: Options) =>
  report(options, async (gateway) => {
    const { provider: account, from, to, only, wallet } = options;
    const bar = progressBar();
    const request = { account, file, from, to, only, wallet, onProgress: (progress: Progress) => bar.draw(progress) };
    const summary = await importStatement(gateway, request).finally(() => bar.clear());
    await finish(gateway, summary, options);
    return { head: summary, imports: [summary] };
  });

const runFetch = (options: Options) =>
  report(options, async (gateway) => {
    const { provider: account, from, to, json } = options;
    async function onImport(summary: Summary) {
      await finish(gateway, summary, options);
      if (!json) console.log();
    }
    const imports = await fetchStatements(gateway, { account, from, to, onImport });
    return { head: together(account, imports), imports };
  });

function importArgument(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give the number of an import, as the console lists it.');
}

async function runUndo(importId: number, options: ConfigOptions & { reason: string; json?: true }): Promise<void> {
  const reason = options.reason.trim();
  if (!reason) throw new CommandError('Say why in --reason. It stays in the audit log.', NOT_IMPORTED);
  await withGateway(options, async (gateway) => {
    const undone = await undoImport(gateway, importId, (done, sql) =>
      audit(gateway, { actor: COMMAND_LINE, action: 'undid_import', summary: undoneInWords(done), reason }, sql),
    );
    console.log(options.json ? JSON.stringify(undone) : undoneInWords(undone));
  }).catch((error: unknown) => {
    throw new CommandError(explainFailure(error), NOT_IMPORTED);
  });
}

export function statementsCommands(program: Command): void {
  const statements = program.command('statements').description("check the books against a provider's");
  const command = (usage: string) =>
    withConfig(statements.command(usage)).exitOverride(({ exitCode }) =>
      process.exit(exitCode === 0 ? 0 : NOT_IMPORTED),
    );
  command('import <file>')
    .description('match a CSV or XLSX statement against the transfers; exit 0: it ties, 1: breaks, 2: not imported')
    .requiredOption('--provider <id>', 'the account that it is from')
    .option('--from <time>', "the period's first day or instant (default: where the import before it ends)")
    .option('--to <time>', 'its last day, or the instant at which it ends (default: the last row)')
    .option('--only <types>', 'the types of transfer that the file lists, such as payout,refund', typesArgument)
    .option('--wallet <name>', 'the wallet that it is from, where no transfer in it shows that')
    .option('--json', 'print one object with the counts and the rows behind them')
    .action(runImport);
  command('fetch')
    .description(
      "fetch each day's statement from the provider and match it; exit 0: all tie, 1: breaks, 2: not fetched",
    )
    .requiredOption('--provider <id>', 'the account')
    .requiredOption('--from <date>', 'the first day')
    .requiredOption('--to <date>', 'the last day')
    .option('--json', 'print one object with the counts and the rows behind them')
    .action(runFetch);
  command('undo')
    .description('take back an import that was made in error, with its cases and postings')
    .argument('<import>', "the import's number", importArgument)
    .requiredOption('--reason <text>', 'why, for the audit log')
    .option('--json', 'print one object')
    .action(runUndo);
}

import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Command, InvalidArgumentError } from 'commander';
import { ConfigError } from '../config/load.js';
import { isUnavailable, type Sql, sqlState } from '../db/database.js';
import { FolderInUse } from '../db/embedded.js';
import type { TransferType } from '../domain/observation.js';
import { Problem } from '../domain/problem.js';
import { partingInWords } from '../float/proof.js';
import { StatementError } from '../statements/errors.js';
import { findingPages, findingsPage, inWords } from '../statements/findings.js';
import { importStatement, type Progress, type Summary } from '../statements/import.js';
import { balanceBreakInWords } from '../statements/posting.js';
import { TO_LOOK_AT, VERDICTS } from '../statements/reasons.js';
import { auditCommand, CommandError, type ConfigOptions, printTable, withConfig, withGateway } from './shared.js';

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
async function* asJson(sql: Sql, summary: Summary): AsyncGenerator<string> {
  yield `${JSON.stringify(summary).slice(0, -1)},"details":{`;
  for (const [index, verdict] of VERDICTS.entries()) {
    yield `${index > 0 ? ',' : ''}"${verdict}":[`;
    let comma = '';
    for await (const page of findingPages(sql, summary.import_id, verdict)) {
      yield comma + page.map((finding) => JSON.stringify({ ...finding, cursor: undefined })).join(',');
      comma = ',';
    }
    yield ']';
  }
  yield '}}\n';
}

async function printSummary(sql: Sql, summary: Summary): Promise<void> {
  const { period, ignored } = summary;
  console.log(`${summary.account}: ${summary.rows} rows, read as ${summary.layout}.`);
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
      ? `The ${wallet} ledger closes at ${closing}, and the statement at ${provider_closing}. ${partingInWords(wallet, parts_at)}`
      : [],
  );
  for (const note of [...(summary.balance_breaks ?? []).map(balanceBreakInWords), ...notes]) {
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

async function run(file: string, options: Options): Promise<void> {
  const { provider: account, from, to, only, wallet, json } = options;
  const bar = progressBar();
  let printing = false;
  try {
    await withGateway(options, async (gateway) => {
      const request = { account, file, from, to, only, wallet, onProgress: (progress: Progress) => bar.draw(progress) };
      const summary = await importStatement(gateway, request).finally(() => bar.clear());
      await auditCommand(
        gateway,
        'imported_statement',
        `Import ${summary.import_id} at ${account}: ${summary.rows} row(s).`,
      );
      printing = true;
      const { database } = gateway;
      if (json)
        await pipeline(Readable.from(asJson(database, summary), { objectMode: false }), process.stdout, { end: false });
      else await printSummary(database, summary);
      process.exitCode = summary.ties ? 0 : 1;
    });
  } catch (error) {
    if (json && !printing) console.log(JSON.stringify({ error: explainFailure(error) }));
    throw new CommandError(explainFailure(error), NOT_IMPORTED);
  }
}

export function statementsCommands(program: Command): void {
  withConfig(program.command('statements').description("check the books against a provider's").command('import <file>'))
    .description('match a CSV or XLSX statement against the transfers; exit 0: it ties, 1: breaks, 2: not imported')
    .requiredOption('--provider <id>', 'the account that it is from')
    .option('--from <time>', "the period's first day or instant (default: the first row)")
    .option('--to <time>', 'its last day, or the instant at which it ends (default: the last row)')
    .option('--only <types>', 'the types of transfer that the file lists, such as payout,refund', typesArgument)
    .option('--wallet <name>', 'the wallet that it is from, where no transfer in it shows that')
    .option('--json', 'print one object with the counts and the rows behind them')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : NOT_IMPORTED))
    .action(run);
}

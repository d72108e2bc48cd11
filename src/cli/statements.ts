import { type Command, InvalidArgumentError } from 'commander';
import { undoImportBy } from '../cases/undo-import.js';
import { TRANSFER_TYPES, type TransferType } from '../domain/observation.js';
import type { Gateway } from '../runtime/gateway.js';
import { fetchStatements } from '../statements/fetch/period.js';
import { importStatement, type Progress, type Summary } from '../statements/import.js';
import { undoneInWords } from '../statements/undo.js';
import { CommandError } from './command-error.js';
import { errorsExitWith, explain } from './explain.js';
import { auditCommand, COMMAND_LINE, withGateway } from './gateway.js';
import { type JsonOptions, numberArgument, usageErrorsExitWith, withConfig } from './options.js';
import { printStream } from './output.js';
import { asJson, combinedSummary, printSummary, progressBar } from './statements-output.js';

type Options = JsonOptions & {
  provider: string;
  from?: string;
  to?: string;
  only?: TransferType[];
  wallet?: string;
};

/** Exit code 1 means that there are breaks, so every other failure uses this one. */
const NOT_IMPORTED = 2;

function typesArgument(text: string): TransferType[] {
  const named = new Set(text.split(',').map((name) => name.trim()));
  const types = TRANSFER_TYPES.filter((type) => named.has(type));
  if (types.length < named.size) throw new InvalidArgumentError(`Choose from ${TRANSFER_TYPES.join(', ')}.`);
  return types;
}

type Outcome = { head: object; imports: Summary[] };

async function report(options: Options, work: (gateway: Gateway) => Promise<Outcome>): Promise<void> {
  let printing = false;
  try {
    await withGateway(options, async (gateway) => {
      const { head, imports } = await work(gateway);
      printing = true;
      if (options.json) await printStream(asJson(gateway.database, head, imports));
      process.exitCode = imports.every(({ ties }) => ties) ? 0 : 1;
    });
  } catch (error) {
    if (options.json && !printing) console.log(JSON.stringify({ error: explain(error) }));
    throw new CommandError(explain(error), NOT_IMPORTED);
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
    return { head: combinedSummary(account, imports), imports };
  });

async function runUndo(importId: number, options: JsonOptions & { reason: string }): Promise<void> {
  const reason = options.reason.trim();
  if (!reason) throw new CommandError('Say why in --reason. It stays in the audit log.', NOT_IMPORTED);
  await withGateway(options, async (gateway) => {
    const undone = await undoImportBy(gateway, importId, COMMAND_LINE, reason);
    console.log(options.json ? JSON.stringify(undone) : undoneInWords(undone));
  }).catch(errorsExitWith(NOT_IMPORTED));
}

export function addCommands(program: Command): void {
  const statements = program.command('statements').description("check your books against a provider's statements");
  const command = (usage: string) =>
    withConfig(statements.command(usage)).exitOverride(usageErrorsExitWith(NOT_IMPORTED));
  command('import <file>')
    .description('match a CSV or XLSX statement against the transfers; exit 0: it ties, 1: breaks, 2: not imported')
    .requiredOption('--provider <id>', 'the account that it is from')
    .option('--from <time>', "the period's first day or instant (default: where the import before it ends)")
    .option('--to <time>', 'its last day, or the instant at which it ends (default: the last row)')
    .option('--only <types>', 'the types of transfer that the file lists, such as payout,refund', typesArgument)
    .option('--wallet <name>', 'the wallet that it is for; needed only if no transfer in it shows that')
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
    .description('undo an import that was made in error, with its cases and postings')
    .argument(
      '<import>',
      "the import's number",
      numberArgument('Give the number of an import, as the console lists it.'),
    )
    .requiredOption('--reason <text>', 'why, for the audit log')
    .option('--json', 'print one object')
    .action(runUndo);
}

import { type Command, Option } from 'commander';
import { STATUSES } from '../domain/transfer/status.js';
import type { Gateway } from '../runtime/gateway.js';
import { csvOf } from '../statements/csv.js';
import { StatementError } from '../statements/errors.js';
import { type ExportFilter, exportTransfers } from '../statements/export.js';
import { dailyTotals, TOTAL_COLUMNS } from '../statements/totals.js';
import { checkAccount, printJson, transfersGroup } from './looking-up.js';
import {
  auditCommand,
  CommandError,
  type ConfigOptions,
  printStream,
  printTable,
  withConfig,
  withGateway,
} from './shared.js';
import { TRANSFER_TYPES } from './statements.js';

type Options = ConfigOptions & Omit<ExportFilter, 'account'> & { provider?: string; json?: true; csv?: true };

export const withPeriod = (command: Command): Command =>
  withConfig(command)
    .option('--provider <id>', 'only this account')
    .option('--from <time>', 'the first day, or an instant')
    .option('--to <time>', 'the last day, or the instant at which to stop')
    .option('--time-zone <zone>', 'where days begin, such as Africa/Nairobi', 'UTC');

export const reporting =
  (work: (gateway: Gateway, filter: ExportFilter, options: Options) => Promise<void>) => (options: Options) =>
    withGateway(options, async (gateway) => {
      await checkAccount(gateway, options.provider);
      await work(gateway, { ...options, account: options.provider }, options);
    }).catch((error: unknown) => {
      throw error instanceof StatementError ? new CommandError(error.message) : error;
    });

async function daily(gateway: Gateway, filter: ExportFilter, { json, csv }: Options): Promise<void> {
  const totals = await dailyTotals(gateway.database, filter, gateway.clock());
  if (json) return printJson({ time_zone: filter.timeZone, data: totals });
  if (csv) return printStream(csvOf(TOTAL_COLUMNS, totals));
  if (totals.length === 0) return console.log('No money moved in that period.');
  printTable(
    totals.map((total) => Object.fromEntries(TOTAL_COLUMNS.map((column) => [column, `${total[column] ?? 'unknown'}`]))),
  );
}

async function printTransfers(gateway: Gateway, filter: ExportFilter): Promise<void> {
  const { account = 'every account', from = 'the first', to = 'now' } = filter;
  const csv = exportTransfers(gateway.database, filter);
  await auditCommand(gateway, 'exported', `The transfers of ${account}, from ${from} to ${to}.`);
  await printStream(csv);
}

export function reportsCommands(program: Command): void {
  withPeriod(program.command('report').description('totals for the books').command('daily'))
    .description('what moved each day, per account and currency (default: the last 30 days)')
    .option('--json', 'print one JSON object')
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .action(reporting(daily));

  withPeriod(transfersGroup(program).command('export'))
    .description('print transfers as CSV, oldest first, by the time at which they were created')
    .option('--app <id>', 'only this app')
    .addOption(new Option('--type <type>', 'only this type').choices(TRANSFER_TYPES))
    .addOption(new Option('--status <status>', 'only this status').choices(STATUSES))
    .action(reporting(printTransfers));
}

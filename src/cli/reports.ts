import { type Command, Option } from 'commander';
import type { Gateway } from '../runtime/gateway.js';
import { csvOf } from '../statements/csv.js';
import type { ExportFilter } from '../statements/export.js';
import { dailyTotals, TOTAL_COLUMNS } from '../statements/totals.js';
import { checkAccount, withGateway } from './gateway.js';
import { type ConfigOptions, withPeriod } from './options.js';
import { printJson, printStream, printTable } from './output.js';

type Options = ConfigOptions & Omit<ExportFilter, 'account'> & { provider?: string; json?: true; csv?: true };

export const reporting =
  (work: (gateway: Gateway, filter: ExportFilter, options: Options) => Promise<void>) => (options: Options) =>
    withGateway(options, async (gateway) => {
      await checkAccount(gateway, options.provider);
      await work(gateway, { ...options, account: options.provider }, options);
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

export function addCommands(program: Command): void {
  withPeriod(program.command('report').description('print totals for your books').command('daily'))
    .description('show what moved each day, per account and currency (default: the last 30 days)')
    .option('--json', 'print one JSON object')
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .action(reporting(daily));
}

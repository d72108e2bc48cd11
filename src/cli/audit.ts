import { type Command, Option } from 'commander';
import { type AuditFilter, auditCsv, exportAudit } from '../cases/audit-search.js';
import { DAY } from '../domain/time.js';
import { COMMAND_LINE, type ConfigOptions, printStream, timeArgument, withConfig, withGateway } from './shared.js';

type Options = ConfigOptions & Omit<AuditFilter, 'before'> & { to?: Date; format: 'csv' | 'jsonl' };

/** A date stands for the whole of that day. */
const endArgument = (text: string): Date => new Date(+timeArgument(text) + (text.includes('T') ? 0 : DAY));

async function* linesOf(entries: AsyncIterable<object>): AsyncGenerator<string> {
  for await (const entry of entries) yield `${JSON.stringify(entry)}\n`;
}

const print = (options: Options) =>
  withGateway(options, async (gateway) => {
    const entries = await exportAudit(gateway, { ...options, before: options.to }, COMMAND_LINE);
    await printStream(options.format === 'csv' ? auditCsv(entries) : linesOf(entries));
  });

export function auditCommands(program: Command): void {
  withConfig(program.command('audit').description('work with the audit log').command('export'))
    .description('print the entries, oldest first; `momogate verify` checks that none was altered')
    .option('--actor <text>', 'only by someone whose name has this in it')
    .option('--action <action>', 'only this action, such as approved or configured')
    .option('--transfer <id>', 'only about this transfer')
    .option('--text <text>', 'only with this in the detail')
    .option('--from <time>', 'the first day (UTC), or an instant', timeArgument)
    .option('--to <time>', 'the last day (UTC), or the instant at which to stop', endArgument)
    .addOption(
      new Option('--format <format>', 'jsonl is one JSON object a line').choices(['csv', 'jsonl']).default('csv'),
    )
    .action(print);
}

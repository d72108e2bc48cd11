import { type Command, Option } from 'commander';
import { type AuditFilter, auditCsv, exportAudit } from '../cases/audit-search.js';
import { DAY } from '../domain/time.js';
import { COMMAND_LINE, withGateway } from './gateway.js';
import { type ConfigOptions, timeArgument, withConfig } from './options.js';
import { printStream } from './output.js';

type Options = ConfigOptions & Omit<AuditFilter, 'before'> & { to?: Date; format: 'csv' | 'jsonl' };

/** A date without a time includes that whole day. */
const endArgument = (text: string): Date => new Date(+timeArgument(text) + (text.includes('T') ? 0 : DAY));

async function* linesOf(entries: AsyncIterable<object>): AsyncGenerator<string> {
  for await (const entry of entries) yield `${JSON.stringify(entry)}\n`;
}

const print = (options: Options) =>
  withGateway(options, async (gateway) => {
    const entries = await exportAudit(gateway, { ...options, before: options.to }, COMMAND_LINE);
    await printStream(options.format === 'csv' ? auditCsv(entries) : linesOf(entries));
  });

export function addCommands(program: Command): void {
  withConfig(program.command('audit').description('work with the audit log').command('export'))
    .description('print the entries, oldest first; `momogate verify` checks that none was altered')
    .option('--actor <text>', 'only entries whose actor contains this text')
    .option('--action <action>', 'only this action, such as approved or configured')
    .option('--transfer <id>', 'only about this transfer')
    .option('--text <text>', 'only entries whose detail contains this text')
    .option('--from <time>', 'the first day (UTC), or an instant', timeArgument)
    .option('--to <time>', 'the last day (UTC), or the instant at which to stop', endArgument)
    .addOption(
      new Option('--format <format>', 'jsonl is one JSON object a line').choices(['csv', 'jsonl']).default('csv'),
    )
    .action(print);
}

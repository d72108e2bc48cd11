import type { Command } from 'commander';
import { replayCallbacks } from '../callbacks/replay.js';
import { auditCommand, withGateway } from './gateway.js';
import { type ConfigOptions, timeArgument, withConfig } from './options.js';

type Options = ConfigOptions & { provider?: string; from?: Date; to?: Date; dryRun?: boolean };

const replay = ({ provider, from, to, dryRun = false, ...options }: Options) =>
  withGateway(options, async (gateway) => {
    const account = provider && gateway.account(provider).id;
    const period = `from ${from?.toISOString() ?? 'the first'} to ${to?.toISOString() ?? 'now'}`;
    if (!dryRun) await auditCommand(gateway, 'replayed', `The callbacks of ${account ?? 'every account'}, ${period}.`);
    const counts = new Map<string, number>();
    for await (const { row, outcome, events } of replayCallbacks(gateway, { account, from, to }, dryRun)) {
      counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
      for (const event of events)
        console.log(`${row.received_at.toISOString()}  ${dryRun ? 'would cause' : 'caused'} ${event}`);
    }
    const tally = [...counts].map(([outcome, count]) => `${count} ${outcome}`).join(', ');
    console.log(`${tally || 'No stored callbacks match'}.${dryRun ? ' This was a dry run, and nothing changed.' : ''}`);
  });

export function addCommands(program: Command): void {
  withConfig(program.command('callbacks').description('work with stored callbacks').command('replay'))
    .description('process stored callbacks again, such as after fixing a mapping; nothing is credited twice')
    .option('--provider <id>', 'only this account')
    .option('--from <time>', 'received at or after', timeArgument)
    .option('--to <time>', 'received before', timeArgument)
    .option('--dry-run', 'show what would change, and change nothing')
    .action(replay);
}

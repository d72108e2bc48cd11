import type { Command } from 'commander';
import { inWords, type Transfer } from '../domain/transfer/transfer.js';
import { prepareAfterRestore, releaseAfterRestore, withheldByRestore } from '../recovery/after-restore.js';
import { auditCommand, withGateway } from './gateway.js';
import { type ConfigOptions, timeArgument, withConfig } from './options.js';

const printLine = (one: Transfer) =>
  console.log(`  ${one.id}  ${one.account}  ${one.type}  ${inWords(one, one.amount)}`);

const recover = ({ backupTime, ...options }: ConfigOptions & { backupTime: Date }) =>
  withGateway(options, async (gateway) => {
    const { accounts, open, unsent, unguarded } = await prepareAfterRestore(gateway, backupTime.getTime());
    await auditCommand(gateway, 'recovered', `From a backup of ${backupTime.toISOString()}. Every account is paused.`);
    console.log(`Paused ${accounts.join(', ')}.`);
    console.log(
      `${open} open transfer(s) will be queried. ${unsent} had an unsent step, which now counts as "may have been sent".`,
    );
    console.log('None is sent again until you release it: `momogate release` lists those that wait.');
    console.log(
      'Each row of a batch is withheld in the same way when its turn comes: see `momogate batches trust --help`.',
    );
    if (unguarded.length === 0) return;
    console.log(
      "No duplicate guard covers these, so the gateway will not risk sending them again. Check each against the provider's statement:",
    );
    for (const one of unguarded) printLine(one);
  });

const release = (ids: string[], { all, ...options }: ConfigOptions & { all?: boolean }) =>
  withGateway(options, async (gateway) => {
    if (ids.length === 0) {
      for await (const transfer of withheldByRestore(gateway)) {
        if (all) ids.push(transfer.id);
        else printLine(transfer);
      }
      if (!all) return console.log('Ask each app which it still wants, and name those. It may have cancelled others.');
    }
    for (const id of ids) {
      if (await releaseAfterRestore(gateway, id)) {
        await auditCommand(gateway, 'recovered', `Released ${id}, which the restore had withheld.`);
        console.log(`Released ${id}.`);
      } else {
        console.error(`${id} is not withheld by a restore, so nothing was done to it.`);
        process.exitCode = 1;
      }
    }
  });

export function addCommands(program: Command): void {
  withConfig(program.command('recover'))
    .description('after a restore: pause every account, and treat all that looks unsent as possibly sent')
    .requiredOption('--backup-time <time>', 'the moment that the database was restored to', timeArgument)
    .action(recover);
  withConfig(program.command('release [ids...]'))
    .description('after a restore: send the transfers that apps still want; with no id, list those that wait')
    .option('--all', 'release them all; safe only if no app or operator cancelled any after the backup')
    .action(release);
}

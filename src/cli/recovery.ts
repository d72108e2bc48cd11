import type { Command } from 'commander';
import { connect } from '../db/database.js';
import { requireOwnFormat } from '../db/format.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import { inWords } from '../domain/transfer/transfer.js';
import { prepareAfterRestore, releaseAfterRestore, withheldByRestore } from '../recovery/after-restore.js';
import { openDatabase } from '../runtime/gateway.js';
import { checkInvariants } from '../store/invariants.js';
import {
  auditCommand,
  CommandError,
  type ConfigOptions,
  readConfig,
  timeArgument,
  withConfig,
  withGateway,
} from './shared.js';

type VerifyOptions = Partial<ConfigOptions> & { databaseUrl?: string; json?: boolean };

function databaseFor({ config, databaseUrl }: VerifyOptions) {
  if (config && !databaseUrl) return openDatabase(readConfig({ config }));
  const url = databaseUrl ?? process.env.DATABASE_URL;
  if (!url) throw new CommandError('Name the database: pass --config DIR or --database-url URL, or set DATABASE_URL.');
  return connect({ url, poolSize: 1, prepare: false });
}

async function verify(options: VerifyOptions): Promise<void> {
  const database = await databaseFor(options);
  const findings = await requireOwnFormat(database)
    .then(() => checkInvariants(database))
    .finally(() => database.close());
  const ok = findings.every(({ broken }) => broken === 0);
  process.exitCode = ok ? 0 : 1;
  if (options.json) return console.log(JSON.stringify({ ok, rules: findings }));
  for (const { rule, broken, examples } of findings) {
    console.log(broken === 0 ? `ok      ${rule}` : `BROKEN  ${rule}: ${broken}, such as ${examples.join(', ')}`);
  }
}

const printLine = (one: Transfer) =>
  console.log(`  ${one.id}  ${one.account}  ${one.type}  ${inWords(one, one.amount)}`);

const recover = ({ backupTime, ...options }: ConfigOptions & { backupTime: Date }) =>
  withGateway(options, async (gateway) => {
    const { accounts, open, unsent, unguarded } = await prepareAfterRestore(gateway, backupTime.getTime());
    await auditCommand(gateway, 'recovered', `From a backup of ${backupTime.toISOString()}. Every account is paused.`);
    console.log(`Paused ${accounts.join(', ')}.`);
    console.log(
      `${open} open transfer(s) will be asked about. ${unsent} had an unsent step, which now counts as "may have been sent".`,
    );
    console.log('None is sent again until you release it: `momogate release` lists those that wait.');
    if (unguarded.length === 0) return;
    console.log(
      "No guard covers these, so the gateway will not risk sending them again. Check each against the provider's statement:",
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

export function recoveryCommands(program: Command): void {
  program
    .command('verify')
    .description("check a database's stored invariants, changing nothing; exits 1 if one is broken")
    .option('--config <dir>', 'the folder with gateway.yaml', process.env.MOMOGATE_CONFIG)
    .option('--database-url <url>', 'any momogate database, such as a restored copy (default: $DATABASE_URL)')
    .option('--json', 'print one JSON object')
    .action(verify);
  withConfig(program.command('recover'))
    .description('after a restore: pause every account, and treat all that looks unsent as possibly sent')
    .requiredOption('--backup-time <time>', 'the moment that the database was restored to', timeArgument)
    .action(recover);
  withConfig(program.command('release [ids...]'))
    .description('after a restore: send the transfers that apps still want; with no id, list those that wait')
    .option('--all', 'release every one, where no app or operator cancelled any in the lost time')
    .action(release);
}

import type { Command } from 'commander';
import type { Account } from '../accounts/account.js';
import { hindrance, type Standing } from '../accounts/standing.js';
import { describeScope } from '../cases/pausing.js';
import { isUnavailable } from '../db/database.js';
import { FolderInUse } from '../db/embedded.js';
import { Setup } from '../runtime/setup.js';
import { CommandError } from './command-error.js';
import { auditCommand, readConfig, withGateway } from './gateway.js';
import { type ConfigOptions, withConfig } from './options.js';
import { printTable } from './output.js';
import { providersAddCommand } from './providers-add.js';
import { providersCertifyCommand } from './providers-certify.js';
import { providersCodesCommand } from './providers-codes.js';
import { providersTestCommand } from './providers-test.js';

/** The URL of an unsigned callback includes a secret from the database, and there is no `standing` without that. */
function callbackUrlOf({ provider, callbackUrl }: Account, standing: Standing | undefined): string {
  if (provider.callbacks === 'per_request') return '(sent with each request)';
  return standing || provider.callbacks === 'signed' ? callbackUrl : '(needs the database)';
}

function describe(account: Account, standing: Standing | undefined) {
  const { id, config } = account;
  return {
    id,
    adapter: config.adapter.name,
    mode: config.mode,
    state: config.enabled ? standing && (hindrance(standing, 'outgoing') ?? 'ready') : 'disabled',
    callback_url: callbackUrlOf(account, standing),
  };
}

async function list(options: ConfigOptions & { json?: boolean }): Promise<void> {
  const rows = await withGateway(options, ({ setup, gate }) =>
    Promise.all(
      [...setup.accounts.values()].map(async (account) => describe(account, await gate.holds.of(account.id))),
    ),
  ).catch((error: unknown) => {
    if (!(error instanceof FolderInUse) && !isUnavailable(error)) throw error;
    console.error('The database cannot be opened, so states and secret URLs are left out.');
    return [...Setup.offline(readConfig(options)).accounts.values()].map((account) => describe(account, undefined));
  });
  if (options.json) console.log(JSON.stringify({ data: rows }));
  else printTable(rows);
}

const setPaused = (paused: boolean) => (id: string, options: ConfigOptions) =>
  withGateway(options, async (gateway) => {
    await gateway.gate.holds[paused ? 'pause' : 'resume'](gateway.account(id).id);
    await auditCommand(gateway, paused ? 'paused' : 'resumed', `Account ${id}.`);
    console.log(paused ? `Paused ${id}: nothing is sent, while callbacks and status queries go on.` : `Resumed ${id}.`);
    const { pauses } = await gateway.gate.holds.of(id);
    for (const pause of pauses)
      console.log(`Still paused, until it is resumed in the console: ${describeScope(pause)}.`);
  });

const register = (id: string, options: ConfigOptions) =>
  withGateway(options, async (gateway) => {
    const account = gateway.account(id);
    const registering = account.open().provider.register?.();
    if (!registering)
      throw new CommandError(
        `${account.config.adapter.title} has nothing to register by API. See \`momogate providers list\`.`,
      );
    const said = await registering.catch((error: unknown) => {
      throw new CommandError(account.explain(error));
    });
    await auditCommand(gateway, 'registered', `The callback URLs of ${id}, at its provider.`);
    console.log(said);
  });

export function addCommands(program: Command): void {
  const providers = program.command('providers').description('add, try, list and pause provider accounts');
  providersAddCommand(providers);
  providersTestCommand(providers);
  providersCertifyCommand(providers);
  providersCodesCommand(providers);
  withConfig(providers.command('list'))
    .description("show each account's state and callback URL")
    .option('--json', 'print JSON')
    .action(list);
  withConfig(providers.command('register <id>'))
    .description("tell the provider the account's URLs (M-Pesa C2B and Pull)")
    .action(register);
  withConfig(providers.command('pause <id>')).description('stop sending; new transfers wait').action(setPaused(true));
  withConfig(providers.command('resume <id>')).description('send again, and lift any hold').action(setPaused(false));
}

import type { Command } from 'commander';
import { declarative } from '../../providers/declarative/adapter.js';
import type { SampleRun } from '../../providers/declarative/sample-schema.js';
import { runSamples } from '../../providers/declarative/samples.js';
import type { Settings } from '../../providers/declarative/settings.js';
import type { AccountConfig, Config } from '../config/load.js';
import { CommandError } from './command-error.js';
import { readConfig, withGateway } from './gateway.js';
import { type ConfigOptions, withConfig } from './options.js';
import { printable } from './output.js';

type Options = ConfigOptions & { credentials?: boolean };

function printRun({ name, steps, faults }: SampleRun): void {
  const lines = [...steps, ...faults.map((fault) => ['WRONG', fault] as const)];
  console.log(printable(`${faults.length > 0 ? 'FAIL' : 'ok'}: ${name}`));
  for (const [label, detail] of lines) console.log(printable(`  ${label.padEnd(7)}${detail}`));
  console.log();
}

/** Resolves with the number of samples that did not come out as they say. */
async function testSamples({ id, adapter, settings, mode }: AccountConfig): Promise<number> {
  if (adapter.name !== declarative.name) {
    console.log(`${id} uses the coded adapter ${adapter.name}, which has no samples.`);
    return 0;
  }
  const runs = await runSamples(settings as Settings, mode).catch((error: Error) => {
    throw new CommandError(error.message);
  });
  runs.forEach(printRun);
  const wrong = runs.filter(({ faults }) => faults.length > 0).length;
  console.log(`${runs.length - wrong} of ${runs.length} samples came out as expected.`);
  return wrong;
}

const tryCredentials = (id: string, options: Options) =>
  withGateway(options, async (gateway) => {
    const account = gateway.account(id);
    const checking = account.open().provider.checkCredentials?.();
    if (!checking) {
      const fix = account.config.adapter.name === declarative.name ? ' Add a check to its definition.' : '';
      throw new CommandError(`${id} has no call that tries its credentials without moving money.${fix}`);
    }
    await checking.catch((error: unknown) => {
      throw new CommandError(`Trying the credentials of ${id} failed. ${printable(account.explain(error))}`);
    });
    console.log(`${account.config.base_url} accepted the credentials of ${id}.`);
  });

export function accountIn({ accounts }: Config, id: string): AccountConfig {
  const account = accounts.find((candidate) => candidate.id === id);
  if (!account) {
    throw new CommandError(
      `There is no account "${id}". The accounts are: ${accounts.map((one) => one.id).join(', ')}.`,
    );
  }
  return account;
}

async function test(id: string, options: Options): Promise<void> {
  const wrong = await testSamples(accountIn(readConfig(options), id));
  if (options.credentials) await tryCredentials(id, options);
  else console.log('The provider was not called. Add --credentials to try the credentials.');
  if (wrong > 0) throw new CommandError('Correct the definition, or what each failed sample expects.');
}

export function providersTestCommand(providers: Command): void {
  withConfig(providers.command('test <id>'))
    .description("show step by step how a definition's sample callbacks and replies are verified and read")
    .option('--credentials', 'also try the credentials, with a call that moves no money')
    .action(test);
}

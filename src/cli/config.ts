import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { Setup } from '../runtime/setup.js';
import { CommandError } from './command-error.js';
import { readConfig } from './gateway.js';
import { type ConfigOptions, withConfig } from './options.js';
import { packageFile } from './package-file.js';

function check(options: ConfigOptions): void {
  const { accounts, apps } = Setup.offline(readConfig(options));
  console.log(`No mistakes: ${apps.size} app(s) and ${accounts.size} account(s).`);
}

function init(argument: string | undefined, options: Partial<ConfigOptions>): void {
  const directory = argument ?? options.config ?? 'config';
  const inside = (...path: string[]) => join(directory, ...path);
  if (existsSync(inside('gateway.yaml')))
    throw new CommandError(`${inside('gateway.yaml')} exists already. Choose another folder.`);
  mkdirSync(inside('providers'), { recursive: true });
  mkdirSync(inside('secrets'), { recursive: true, mode: 0o700 });
  const create = (file: string, content: string, mode?: number) =>
    existsSync(inside(file)) || writeFileSync(inside(file), content, { mode });
  create('secrets/remit.api_key', `${randomBytes(32).toString('hex')}\n`, 0o600);
  create('secrets/remit.webhook_secret', `whsec_${randomBytes(32).toString('base64')}\n`, 0o600);
  create('secrets/data_key', `${randomBytes(32).toString('hex')}\n`, 0o600);
  create('.gitignore', 'secrets/\ndata/\n');
  create('gateway.yaml', readFileSync(packageFile('config/starter.yaml'), 'utf8'));
  console.log(`Wrote ${inside('gateway.yaml')}, with an API key in ${inside('secrets/remit.api_key')}. Next:
  momogate providers add mpesa-ke --adapter mpesa --config ${directory}
  momogate config check --config ${directory}
  momogate serve --config ${directory}`);
}

export function addCommands(program: Command): void {
  program
    .command('init')
    .description('write a starter configuration')
    .argument('[dir]', 'the folder to write (default: config)')
    .option('--config <dir>', 'the same as [dir]')
    .action(init);
  withConfig(program.command('config').description('work with the configuration').command('check'))
    .description('report every mistake, with its file, line and fix; exits 1 if there is one')
    .action(check);
}

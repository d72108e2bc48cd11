#!/usr/bin/env node
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { CommandError } from './command-error.js';

type CommandModule = { addCommands(program: Command): void };

/** Each module with the commands that it adds, in the order of the help text. */
const MODULES: [commands: string[], load: () => Promise<CommandModule>][] = [
  [['sandbox', 'simulate', 'trigger'], () => import('./sandbox.js')],
  [['init', 'config'], () => import('./config.js')],
  [['serve'], () => import('./serve.js')],
  [['providers'], () => import('./providers.js')],
  [['callbacks'], () => import('./callbacks.js')],
  [['operators'], () => import('./operators.js')],
  [['batches'], () => import('./batches.js')],
  [['statements'], () => import('./statements.js')],
  [['float'], () => import('./float.js')],
  [['report'], () => import('./reports.js')],
  [['transfers'], () => import('./transfers.js')],
  [['cases'], () => import('./cases.js')],
  [['events'], () => import('./events.js')],
  [['erase'], () => import('./erase.js')],
  [['keys'], () => import('./keys.js')],
  [['audit'], () => import('./audit.js')],
  [['verify'], () => import('./verify.js')],
  [['recover', 'release'], () => import('./recovery.js')],
];

/** Loading every module is slow, so that is done only for the list of commands, or to suggest one after a typing mistake. */
function modulesFor(argument = ''): typeof MODULES {
  if (argument === '--version' || argument === '-V') return [];
  const named = MODULES.filter(([commands]) => commands.includes(argument));
  return named.length > 0 ? named : MODULES;
}

// Streaming a backlog or a statement keeps little in memory, but by default V8 lets garbage grow to several times that.
setFlagsFromString('--heap-growing-percent=30');

const { version, description } = createRequire(import.meta.url)('momogate/package.json') as Record<string, string>;
const program = new Command('momogate')
  .description(description ?? '')
  .version(version ?? '')
  .showHelpAfterError();

for (const [, load] of modulesFor(process.argv[2])) (await load()).addCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  const { explain } = await import('./explain.js');
  console.error(explain(error));
  process.exitCode = error instanceof CommandError ? error.exitCode : 1;
}

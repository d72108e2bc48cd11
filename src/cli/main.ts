#!/usr/bin/env node
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { ConfigError } from '../config/load.js';
import { isUnavailable, sqlState } from '../db/database.js';
import { FolderInUse } from '../db/embedded.js';
import { WrongFormat } from '../db/format.js';
import { CannotOpen } from '../db/keyring.js';
import { Problem } from '../domain/problem.js';
import { auditCommands } from './audit.js';
import { batchesCommands } from './batches.js';
import { callbacksCommands } from './callbacks.js';
import { configCommands } from './config.js';
import { eraseCommand } from './erase.js';
import { floatCommands } from './float.js';
import { inspectCommands } from './inspect.js';
import { keysCommands } from './keys.js';
import { operatorsCommand } from './operators.js';
import { providersCommands } from './providers.js';
import { providersCodesCommand } from './providers-codes.js';
import { recoveryCommands } from './recovery.js';
import { reportsCommands } from './reports.js';
import { sandboxCommands } from './sandbox.js';
import { serveCommand } from './serve.js';
import { CommandError } from './shared.js';
import { statementsCommands } from './statements.js';
import { verifyCommand } from './verify.js';

// A backlog or a statement streams through. Little is kept, but V8 would let garbage grow to several times that.
setFlagsFromString('--heap-growing-percent=30');

const { version, description } = createRequire(import.meta.url)('momogate/package.json') as Record<string, string>;
const program = new Command('momogate')
  .description(description ?? '')
  .version(version ?? '')
  .showHelpAfterError();

const COMMANDS = [
  sandboxCommands,
  configCommands,
  serveCommand,
  providersCommands,
  providersCodesCommand,
  callbacksCommands,
  operatorsCommand,
  batchesCommands,
  statementsCommands,
  floatCommands,
  reportsCommands,
  inspectCommands,
  eraseCommand,
  keysCommands,
  auditCommands,
  verifyCommand,
  recoveryCommands,
];
for (const attach of COMMANDS) attach(program);

/** A stack trace is for a fault of ours. Everything else gets its cause and its fix. */
function explain(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (
    [CannotOpen, ConfigError, CommandError, FolderInUse, Problem, WrongFormat].some((known) => error instanceof known)
  )
    return error.message;
  const { syscall, code, message } = error as NodeJS.ErrnoException;
  if (syscall === 'listen') return `Cannot listen: ${message}. Stop what has that port, or choose another.`;
  if (syscall && !['connect', 'getaddrinfo', 'read', 'write'].includes(syscall)) return message;
  if (isUnavailable(error) || /^(28|3D|42501)/.test(sqlState(error) ?? '')) {
    return `Cannot use the database: ${message || code}. Check database_url, and that PostgreSQL is running.`;
  }
  return error.stack ?? message;
}

try {
  await program.parseAsync();
} catch (error) {
  console.error(explain(error));
  process.exitCode = error instanceof CommandError ? error.exitCode : 1;
}

import { CannotCertify } from '../certify/terms.js';
import { ConfigError } from '../config/load.js';
import { isUnavailable, sqlState } from '../db/database.js';
import { FolderInUse } from '../db/embedded.js';
import { WrongFormat } from '../db/format.js';
import { CannotOpen } from '../db/keyring.js';
import { Problem } from '../domain/problem.js';
import { StatementError } from '../statements/errors.js';
import { CommandError } from './command-error.js';

/** Errors whose message already gives the cause and the fix. */
const SELF_EXPLANATORY = [
  CannotCertify,
  CannotOpen,
  CommandError,
  ConfigError,
  FolderInUse,
  Problem,
  StatementError,
  WrongFormat,
];

/** A failure in any other system call is about a file, and Node's message names it. */
const NETWORK_CALLS = ['connect', 'getaddrinfo', 'read', 'write'];

/** PostgreSQL's codes for a refused sign-in, an unknown database and a missing privilege. */
const NO_ACCESS = /^(28|3D|42501)/;

/** The text to print for an error. Only a bug gets a stack trace. */
export function explain(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (SELF_EXPLANATORY.some((known) => error instanceof known)) return error.message;
  const { syscall, code, message } = error as NodeJS.ErrnoException;
  if (syscall === 'listen') return `Cannot listen: ${message}. Stop what has that port, or choose another.`;
  if (syscall && !NETWORK_CALLS.includes(syscall)) return message;
  if (isUnavailable(error) || NO_ACCESS.test(sqlState(error) ?? '')) {
    return `Cannot use the database: ${message || code}. Check database_url, and that PostgreSQL is running.`;
  }
  return error.stack ?? message;
}

/** For `catch`, in commands where exit code 1 reports a result and so must not also mean that the command failed. */
export const errorsExitWith =
  (code: number) =>
  (error: unknown): never => {
    throw new CommandError(explain(error), code);
  };

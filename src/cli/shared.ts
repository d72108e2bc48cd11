/** What the commands have in common. */
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { destination } from 'pino';
import { z } from 'zod';
import { adapters } from '../../providers/index.js';
import { whoRuns } from '../cases/actor.js';
import { type AuditAction, audit, openAuditLog } from '../cases/audit.js';
import { type Config, loadConfig } from '../config/load.js';
import { Gateway } from '../runtime/gateway.js';
import { createLogger } from '../runtime/log.js';

export type ConfigOptions = { config: string };

/** A refusal whose message is all that the user needs. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly exitCode = 1,
  ) {
    super(message);
  }
}

export const withConfig = (command: Command): Command =>
  command.addOption(
    new Option('--config <dir>', 'the folder with gateway.yaml').env('MOMOGATE_CONFIG').makeOptionMandatory(),
  );

export function timeArgument(text: string): Date {
  if (z.union([z.iso.date(), z.iso.datetime({ offset: true })]).safeParse(text).success) return new Date(text);
  throw new InvalidArgumentError(
    'Give a date (UTC) or a time with its zone, such as 2027-01-15 or 2027-01-15T10:00:00Z.',
  );
}

/** A file that ships with the package. */
export const packageFile = (path: string): string =>
  join(dirname(createRequire(import.meta.url).resolve('momogate/package.json')), path);

/** Prints rows as aligned columns under their keys. Text from outside cannot steer the terminal. */
export function printTable(rows: Record<string, string | undefined>[]): void {
  const columns = Object.keys(rows[0] ?? {});
  const lines = [columns, ...rows.map((row) => columns.map((column) => (row[column] ?? '').replace(/\p{Cc}/gu, ' ')))];
  const widths = columns.map((_, index) => Math.max(...lines.map((line) => line[index]?.length ?? 0)));
  for (const line of lines)
    console.log(
      line
        .map((cell, index) => cell.padEnd(widths[index] ?? 0))
        .join('  ')
        .trimEnd(),
    );
}

export async function printStream(source: AsyncIterable<unknown>): Promise<void> {
  await pipeline(source, process.stdout, { end: false }).catch((error: NodeJS.ErrnoException) => {
    // The reader, such as `head`, has had enough.
    if (error.code !== 'EPIPE') throw error;
  });
}

export const readConfig = ({ config }: ConfigOptions): Config => loadConfig(config, adapters);

/** Runs a command against the gateway's database. A running service does whatever work the command makes due. */
export async function withGateway<Result>(
  options: ConfigOptions,
  work: (gateway: Gateway) => Promise<Result>,
): Promise<Result> {
  const gateway = await Gateway.open(readConfig(options), { log: createLogger('warn', destination(2)) });
  try {
    await openAuditLog(gateway);
    return await work(gateway);
  } finally {
    await gateway.close();
  }
}

export const COMMAND_LINE = whoRuns('command line');

export const auditCommand = (gateway: Gateway, action: AuditAction, summary: string): Promise<void> =>
  audit(gateway, { actor: COMMAND_LINE, action, summary });

/** Stops gracefully on the first SIGINT or SIGTERM, and at once on the second. */
export function stopOnSignal(stop: () => Promise<void>): void {
  let stopping = false;
  const onSignal = () => {
    if (stopping) process.exit(1);
    // Ctrl-C reaches this process twice when npm runs it: once from the terminal, and once passed on.
    setTimeout(() => (stopping = true), 500).unref();
    void stop().then(() => process.exit(0));
  };
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
}

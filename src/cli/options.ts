/** Options that several commands take. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';

export type ConfigOptions = { config: string };
export type JsonOptions = ConfigOptions & { json?: true };

export const withConfig = (command: Command): Command =>
  command.addOption(
    new Option('--config <dir>', 'the folder with gateway.yaml').env('MOMOGATE_CONFIG').makeOptionMandatory(),
  );

export const withJson = (command: Command): Command => withConfig(command).option('--json', 'print one JSON object');

export const withPeriod = (command: Command): Command =>
  withConfig(command)
    .option('--provider <id>', 'only this account')
    .option('--from <time>', 'the first day, or an instant')
    .option('--to <time>', 'the last day, or the instant at which to stop')
    .option('--time-zone <zone>', 'the zone in which days are counted, such as Africa/Nairobi', 'UTC');

export function timeArgument(text: string): Date {
  if (z.union([z.iso.date(), z.iso.datetime({ offset: true })]).safeParse(text).success) return new Date(text);
  throw new InvalidArgumentError(
    'Give a date (UTC) or a time with its zone, such as 2027-01-15 or 2027-01-15T10:00:00Z.',
  );
}

export const numberArgument =
  (hint: string) =>
  (text: string): number => {
    if (/^\d{1,9}$/.test(text)) return Number(text);
    throw new InvalidArgumentError(hint);
  };

/** For `exitOverride`, in commands where exit code 1 reports a result and so must not also mean a mistyped option. */
export const usageErrorsExitWith =
  (code: number) =>
  ({ exitCode }: { exitCode: number }): never =>
    process.exit(exitCode === 0 ? 0 : code);

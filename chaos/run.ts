import { Command, InvalidArgumentError, Option } from 'commander';
import { PLAYS } from './plays/index.js';
import { describeRound, type Result, summarise } from './report.js';
import { runRound } from './round.js';

const LEAST_ORDERS = 100;
const MOST_ORDERS = 100_000;
const MOST_SEEDS = 1000;

const wholeNumber = (least: number, most: number) => (text: string) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
};

function seedRange(text: string): number[] {
  const [, first, last] = /^(\d{1,9})-(\d{1,9})$/.exec(text) ?? [];
  const length = Number(last) - Number(first) + 1;
  if (length >= 1 && length <= MOST_SEEDS) return Array.from({ length }, (_, index) => Number(first) + index);
  throw new InvalidArgumentError(`Give a range of up to ${MOST_SEEDS} seeds, such as 1-20.`);
}

const options = new Command('npm run chaos --')
  .description('Runs three gateways against every simulator under seeded faults, and audits the money.')
  .option('--seed <n>', 'chooses the orders and the faults', wholeNumber(0, 999_999_999), 1)
  .addOption(
    new Option('--seeds <a-b>', 'runs each seed of a range, and sums them').argParser(seedRange).conflicts('seed'),
  )
  .option(
    '--transfers <n>',
    'collections and payouts in the steady load of each seed; refunds and the other plays come on top',
    wholeNumber(LEAST_ORDERS, MOST_ORDERS),
    300,
  )
  .addOption(new Option('--plays <names...>', 'runs only these plays').choices(Object.keys(PLAYS)))
  .parse()
  .opts<{ seed: number; seeds?: number[]; transfers: number; plays?: string[] }>();

const interruption = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interruption.abort('Interrupted.'));
process.on('uncaughtException', (error) => interruption.abort(error));

const began = Date.now();
const results: Result[] = [];
const rounds: Promise<void>[] = [];
for (const seed of options.seeds ?? [options.seed]) {
  if (interruption.signal.aborted) break;
  // The next seed's load starts while this one waits for its last timers.
  await new Promise<void>((onCalm) => {
    const round = runRound({ ...options, seed, interrupted: interruption.signal, onCalm }).then(
      (result) => {
        results.push(result);
        console.log(describeRound(result));
      },
      (error: unknown) => interruption.abort(error),
    );
    rounds.push(round.finally(onCalm));
  });
}
await Promise.all(rounds);

if (interruption.signal.aborted) {
  console.error('The run did not finish.', interruption.signal.reason);
  process.exitCode = 2;
} else {
  const { text, failed } = summarise(results, (Date.now() - began) / 1000);
  console.log(text);
  process.exitCode = failed > 0 ? 1 : 0;
}

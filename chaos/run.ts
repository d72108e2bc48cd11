import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { Command, InvalidArgumentError, Option } from 'commander';
import { V8_FLAGS } from './instance.js';
import { PLAYS } from './plays/index.js';
import { type Result, summarise } from './report.js';
import type { Terms } from './round.js';
import type { Message } from './seed.js';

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
  .option('--results <file>', "appends each finished seed's result to this file")
  .addOption(
    new Option('--sum <files...>', 'runs nothing, and reports the sum of these files of results').conflicts([
      'seed',
      'seeds',
      'transfers',
      'plays',
      'results',
    ]),
  )
  .parse()
  .opts<Terms & { seeds?: number[]; results?: string; sum?: string[] }>();

/** Resolves with the results of the seeds that finished. One that cannot finish does not stop the others. */
async function runSeeds(seeds: number[]): Promise<Result[]> {
  const results: Result[] = [];
  const children: ChildProcess[] = [];
  const exits: Promise<unknown>[] = [];
  let isInterrupted = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      isInterrupted = true;
      for (const child of children) child.kill();
    });
  }
  for (const seed of seeds) {
    if (isInterrupted) break;
    const terms: Terms = { seed, transfers: options.transfers, plays: options.plays };
    // Each lane of ports has its own numbers, so no seed takes a port that another has let go for a moment.
    const env = { ...process.env, JEST_WORKER_ID: `${children.length}` };
    const execArgv = [...process.execArgv, ...V8_FLAGS];
    const child = fork(new URL('seed.ts', import.meta.url), [JSON.stringify(terms)], { env, execArgv });
    child.on('message', (message: Message) => {
      if (message === 'calm') return;
      results.push(message);
      if (options.results) appendFileSync(options.results, `${JSON.stringify(message)}\n`);
    });
    children.push(child);
    exits.push(once(child, 'close'));
    // The next seed starts once this one's load is over, while it waits for its last timers.
    await Promise.race([once(child, 'message'), exits.at(-1)]);
  }
  await Promise.all(exits);
  return results;
}

function readResults(file: string): Result[] {
  const lines = readFileSync(file, 'utf8').split('\n').filter(Boolean);
  return lines.map((line) => JSON.parse(line) as Result);
}

/** Resolves with the exit code. */
async function main(): Promise<number> {
  const seeds = options.seeds ?? [options.seed];
  // A path that cannot be written should fail now, and not after the first seed.
  if (options.results) appendFileSync(options.results, '');
  const results = options.sum?.flatMap(readResults) ?? (await runSeeds(seeds));
  if (results.length === 0) throw new Error('No seed has finished.');
  const { text, failed } = summarise(results);
  console.log(text);
  if (!options.sum && results.length < seeds.length) throw new Error('Some seeds did not finish, and are left out.');
  return failed > 0 ? 1 : 0;
}

process.exitCode = await main().catch((error: Error) => {
  console.error(error.message);
  return 2;
});

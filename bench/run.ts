import { writeFileSync } from 'node:fs';
import { availableParallelism, machine, totalmem, type } from 'node:os';
import { Argument, Command } from 'commander';
import { SECOND } from '../src/domain/time.js';
import { Bench } from './bench.js';
import { chartOf } from './chart.js';
import { figure } from './figures.js';
import { batches } from './measures/batches.js';
import { callbacks, growth } from './measures/callbacks.js';
import { drain } from './measures/drain.js';
import { payouts } from './measures/payouts.js';
import { reads } from './measures/reads.js';
import { starts } from './measures/starts.js';
import { storage } from './measures/storage.js';
import { watch } from './measures/watch.js';
import { webhooks } from './measures/webhooks.js';
import { Rig } from './rig.js';
import { FULL, QUICK } from './sizes.js';
import { rowOf } from './sql.js';

/** In running order. The measures share their databases, so `drain`, which leaves the most rows behind, is last. */
const MEASURES = { storage, reads, growth, callbacks, webhooks, starts, payouts, batches, watch, drain };
const CHART = new URL('../docs/images/performance.svg', import.meta.url);

const command = new Command('npm run bench --')
  .description('Measures real gateway processes on a private Postgres. A full run of all measures redraws the chart.')
  .addArgument(new Argument('[measures...]', 'what to measure; all by default').choices(Object.keys(MEASURES)))
  .option('--quick', 'small tables and short rounds: shows that it works, and little about speed')
  .option('--profile <dir>', "writes each gateway's CPU profile there, which slows it a little")
  .parse();
const chosen = Object.entries(MEASURES).filter(([name]) => command.args.length === 0 || command.args.includes(name));
const { quick, profile } = command.opts<{ quick?: true; profile?: string }>();

async function describeMachine({ postgres }: Rig): Promise<string> {
  const { version, durable } = await rowOf<{ version: string; durable: boolean }>(
    postgres.url,
    `select split_part(current_setting('server_version'), ' ', 1) as version,
       current_setting('fsync') = 'on' and current_setting('synchronous_commit') = 'on' as durable`,
  );
  if (!durable) throw new Error('Postgres must run with fsync and synchronous_commit on.');
  const memory = `${figure(totalmem() / 2 ** 30)} GB`;
  return `${type()} ${machine()}, ${availableParallelism()} cores, ${memory}, Node ${process.versions.node}, PostgreSQL ${version}`;
}

async function measure(rig: Rig): Promise<void> {
  const bench = new Bench(rig, quick ? QUICK : FULL);
  const hardware = await describeMachine(rig);
  console.log(hardware);
  for (const [name, run] of chosen) {
    console.log(`\n## ${name}\n`);
    const began = performance.now();
    const paragraphs = await run(bench);
    await rig.stopServers();
    console.log(`${paragraphs.join('\n\n')}\n\n(${figure((performance.now() - began) / SECOND)} s, with any seeding)`);
  }
  if (!quick && !profile && command.args.length === 0) writeFileSync(CHART, chartOf(bench.bars, hardware));
}

const rig = await Rig.start();
rig.profiles = profile;
const interrupted = new Promise<never>((_, reject) => {
  for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'uncaughtException']) process.on(event, reject);
});
await Promise.race([measure(rig), interrupted]).catch((error: unknown) => {
  console.error('The run did not finish.', error);
  process.exitCode = 1;
});
await rig.stop();
process.exit();

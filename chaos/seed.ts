/**
 * The process of one seed. Each has its own, so that its memory is freed at its end, and so that its audits do not keep
 * another seed's simulators from answering.
 */
import { describeSeed, type Result } from './report.js';
import { runRound, type Terms } from './round.js';

/** What it tells the process that started it. */
export type Message = 'calm' | Result;

const tell = (message: Message) => new Promise((sent) => process.send?.(message, sent));

const interruption = new AbortController();
for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect'])
  process.on(event, () => interruption.abort('Interrupted.'));
process.on('uncaughtException', (error) => interruption.abort(error));

const terms = JSON.parse(process.argv[2] ?? '') as Terms;
try {
  const { result, timelines } = await runRound(terms, interruption.signal, () => void tell('calm'));
  console.log(describeSeed(result, timelines));
  await tell(result);
} catch (error) {
  console.error(`seed ${terms.seed} did not finish.`, interruption.signal.reason ?? error);
}
process.channel?.unref();

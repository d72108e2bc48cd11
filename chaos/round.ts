/** One seed's run, from an empty database to the auditor's verdict. */
import { setMaxListeners } from 'node:events';
import { freePort } from '../test/support/postgres.js';
import { App } from './app.js';
import { Client } from './client.js';
import { Cluster } from './cluster.js';
import { Inbox } from './inbox.js';
import { Operators } from './operators.js';
import { OrderBook } from './orders.js';
import { Performance } from './performance.js';
import { PLAYS } from './plays/index.js';
import type { Play, Settings } from './plays/play.js';
import { Provider } from './provider.js';
import { Random } from './random.js';
import type { Result } from './report.js';
import { settle } from './settle.js';
import type { Stage } from './stage.js';
import { Tally } from './tally.js';
import { Patience, timingFor } from './timing.js';

export type RoundOptions = {
  seed: number;
  transfers: number;
  /** Default: all of them. */
  plays?: string[];
  interrupted: AbortSignal;
  /** Called when the load is over, so that another round can use the time. */
  onCalm: () => void;
};

function planPlays({ seed, transfers, plays }: RoundOptions, book: OrderBook): Map<string, Play> {
  const chosen = Object.entries(PLAYS).filter(([name]) => plays?.includes(name) ?? true);
  return new Map(chosen.map(([name, plan]) => [name, plan({ name, transfers, book, random: new Random(seed, name) })]));
}

const settingsOf = (plays: Play[]): Settings => ({
  accounts: Object.fromEntries(plays.flatMap(({ accounts = {} }) => Object.entries(accounts))),
  routes: plays.flatMap(({ routes = [] }) => routes),
  caps: plays.flatMap(({ caps = [] }) => caps),
});

async function perform(stage: Stage, plays: Map<string, Play>, options: RoundOptions): Promise<Result> {
  const performance = new Performance(stage, plays, options.transfers);
  const rulebook = new Map([...plays].map(([name, { rules = {} }]) => [name, rules]));
  await performance.prepare();
  await performance.underFaults();
  options.onCalm();
  let settled = await settle(stage, rulebook);
  for (const finale of performance.finales) {
    // A finale may destroy the evidence of a violation.
    if (settled.violations.length > 0) break;
    await finale();
    settled = await settle(stage, rulebook);
  }
  return { ...settled, seed: stage.seed, faults: stage.faults, scenes: performance.scenes };
}

export async function runRound(options: RoundOptions): Promise<Result> {
  const { seed, transfers, interrupted } = options;
  const finished = new AbortController();
  const ending = AbortSignal.any([interrupted, finished.signal]);
  setMaxListeners(0, ending);
  const [timing, faults, book, inbox] = [timingFor(transfers), new Tally(), new OrderBook(seed), new Inbox()];
  const plays = planPlays(options, book);
  const settings = settingsOf([...plays.values()]);
  const providers = new Map<string, Provider>();
  for (const [account, { protocol }] of Object.entries(settings.accounts)) {
    providers.set(account, new Provider(protocol, book, new Random(seed, `provider ${account}`), faults));
  }
  let cluster: Cluster | undefined;
  try {
    await inbox.listen();
    for (const provider of providers.values()) await provider.listen(await freePort());
    cluster = await Cluster.prepare({ settings, providers, webhookUrl: inbox.url, timing, ending });
    for (const play of plays.values()) await play.beforeStart?.(cluster);
    await cluster.start();
    const client = new Client(cluster.balancer.url, ending);
    const app = new App(book, client, providers, ending);
    inbox.onEvent = (event) => app.onEvent(event);
    const cast = { cluster, providers, app, client, inbox, operators: new Operators(cluster) };
    const stage = {
      seed,
      settings,
      timing,
      patience: new Patience(),
      ...cast,
      book,
      faults,
      blows: [],
      stalls: [],
      ending,
    };
    return await perform(stage, plays, options);
  } finally {
    finished.abort();
    inbox.stop();
    await Promise.all([cluster?.stop(), ...[...providers.values()].map((provider) => provider.stop())]);
    for (const play of plays.values()) await play.afterEnd?.();
  }
}

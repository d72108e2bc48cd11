/** One seed's run, from an empty database to the auditor's verdict. */
import { setMaxListeners } from 'node:events';
import { freePort } from '../test/support/postgres.js';
import { App } from './app.js';
import { addFindings, type Verdict } from './audit/audit.js';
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

export type Terms = {
  seed: number;
  transfers: number;
  /** Default: all of them. */
  plays?: string[] | undefined;
};

function planPlays({ seed, transfers, plays }: Terms, book: OrderBook): Map<string, Play> {
  const chosen = Object.entries(PLAYS).filter(([name]) => plays?.includes(name) ?? true);
  return new Map(chosen.map(([name, plan]) => [name, plan({ name, transfers, book, random: new Random(seed, name) })]));
}

const settingsOf = (plays: Play[]): Settings => ({
  accounts: Object.fromEntries(plays.toReversed().flatMap(({ accounts = {} }) => Object.entries(accounts))),
  routes: plays.flatMap(({ routes = [] }) => routes),
  caps: plays.flatMap(({ caps = [] }) => caps),
});

async function perform(stage: Stage, plays: Map<string, Play>, transfers: number, onCalm: () => void) {
  const performance = new Performance(stage, plays, transfers);
  const rulebook = new Map([...plays].map(([name, { rules = {} }]) => [name, rules]));
  await performance.prepare();
  await performance.underFaults();
  onCalm();
  let settled = await settle(stage, rulebook);
  for (const finale of performance.finales) {
    // A finale may destroy the evidence of a violation.
    if (settled.violations.length > 0) break;
    await finale();
    settled = await settle(stage, rulebook);
  }
  if (settled.violations.length === 0) addFindings(settled, await performance.playEpilogues());
  return settled;
}

function resultOf({ seed, faults, scenes }: Stage, { counts, violations }: Verdict, startedAt: number): Result {
  const plain = Object.entries({ ...counts, faults, scenes }).map(([what, tally]) => [what, Object.fromEntries(tally)]);
  return { seed, startedAt, endedAt: Date.now(), counts: Object.fromEntries(plain), violations };
}

/** `onCalm` is called when the load is over, so that another seed can use the time. */
export async function runRound(terms: Terms, interrupted: AbortSignal, onCalm: () => void) {
  const { seed, transfers } = terms;
  const startedAt = Date.now();
  const finished = new AbortController();
  const ending = AbortSignal.any([interrupted, finished.signal]);
  setMaxListeners(0, ending);
  const [timing, faults, book, inbox] = [timingFor(transfers), new Tally(), new OrderBook(seed), new Inbox()];
  const plays = planPlays(terms, book);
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
      scenes: new Tally(),
      stalls: [],
      ending,
    };
    const { timelines, ...verdict } = await perform(stage, plays, transfers, onCalm);
    return { result: resultOf(stage, verdict, startedAt), timelines };
  } finally {
    finished.abort();
    inbox.stop();
    await Promise.all([cluster?.stop(), ...[...providers.values()].map((provider) => provider.stop())]);
    for (const play of plays.values()) await play.afterEnd?.();
  }
}

/** One seed's run, from an empty database to the auditor's verdict. */
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { simulators } from '../providers/simulators.js';
import { freePort } from '../test/support/postgres.js';
import { App } from './app.js';
import { audit, type Verdict } from './audit/audit.js';
import type { Evidence } from './audit/evidence.js';
import { timelineOf } from './audit/timeline.js';
import { Client } from './client.js';
import { Cluster } from './cluster.js';
import { disrupt, type Stage } from './disruptions.js';
import { Inbox } from './inbox.js';
import { type Order, planOrders } from './plan.js';
import { Provider } from './provider.js';
import { Random } from './random.js';
import { describeWait, type Result } from './report.js';
import { groupBy, Tally } from './tally.js';
import { timingFor } from './timing.js';

export type RoundOptions = {
  seed: number;
  transfers: number;
  interrupted: AbortSignal;
  /** Called when only waiting is left, which another round can make use of. */
  onCalm: () => void;
};

type Scene = Stage & Evidence;

const MOST_CALLS_UNDER_WAY = 150;
const MOST_OVERDUE = 200;
const LONGEST_BACKLOG_MS = 30_000;
const LEAST_PATIENCE_MS = 120_000;
const NOTICE_EVERY_MS = 30_000;
const MOST_TIMELINES = 12;

const OVERDUE = `
  select (select count(*) from work where due_at < now() - interval '1s')
    + (select count(*) from events where due_at < now() - interval '1s') as count`;

/** Keeps to the planned pace, but holds back while the gateway is behind: overload is not what is being tested. */
async function placeOrders({ orders, app, client, cluster, providers, timing, ending }: Scene): Promise<void> {
  const pause = (ms: number) => sleep(ms, undefined, { signal: ending });
  const isBehind = async () => {
    const [overdue] = await cluster.sql<{ count: string }>(OVERDUE).catch(() => []);
    return client.underWay > MOST_CALLS_UNDER_WAY || Number(overdue?.count) > MOST_OVERDUE;
  };
  const perSecond = Math.ceil(1000 / timing.betweenOrders);
  for (let placed = 0; placed < orders.length; placed += perSecond) {
    const began = Date.now();
    for (const [index, order] of orders.slice(placed, placed + perSecond).entries()) {
      app.place(order);
      await pause(Math.max(0, began + (index + 1) * timing.betweenOrders - Date.now()));
    }
    for (const provider of providers.values()) provider.tidy();
    while (Date.now() - began < LONGEST_BACKLOG_MS && (await isBehind())) await pause(500);
  }
}

async function play(scene: Scene): Promise<void> {
  let loading = true;
  const followFeed = async () => {
    while (loading) await scene.app.readFeed().then(() => sleep(300));
  };
  const work = [placeOrders(scene).finally(() => (loading = false)), disrupt(scene, () => loading), followFeed()];
  await Promise.allSettled(work);
  await Promise.all(work);
  for (const provider of scene.providers.values()) provider.noisy = false;
}

/**
 * Some providers never close a page whose payer gave up, so the transfer rightly waits for its deadline, an hour away.
 * Moving that deadline back is the run's only write to the database.
 */
async function expireAbandonedPages({ cluster, orders, providers }: Scene): Promise<void> {
  const payments = [...providers.values()].flatMap((provider) => provider.payments);
  const abandoned = new Set(payments.filter(({ state }) => state === 'expired').map(({ requested }) => requested));
  await cluster.sql(
    `update transfers set expires_at = now() - interval '2 hours'
     where reference = any($1) and status = 'pending' and expires_at > now()`,
    [orders.filter(({ amount }) => abandoned.has(amount)).map(({ key }) => key)],
  );
}

/** Audits until nothing is left that time could mend, twice in a row, or until patience runs out. */
async function settle(scene: Scene, patienceMs: number): Promise<Verdict> {
  const { app, providers, ending } = scene;
  const deadline = Date.now() + patienceMs;
  let calmAudits = 0;
  let nextNotice = Date.now() + NOTICE_EVERY_MS;
  for (;;) {
    const limit = sleep(Math.max(0, deadline - Date.now()), undefined, { ref: false });
    await Promise.race([limit, Promise.all([...providers.values()].map(({ courier }) => courier.idle()))]);
    await expireAbandonedPages(scene);
    await Promise.race([limit, app.readFeed()]);
    for (const provider of providers.values()) provider.tidy();
    const began = Date.now();
    const verdict = await audit(scene);
    calmAudits = app.busy || verdict.violations.some(({ mayMend }) => mayMend) ? 0 : calmAudits + 1;
    if (calmAudits === 2 || Date.now() > deadline) return verdict;
    if (Date.now() > nextNotice) {
      console.error(describeWait(scene.seed, verdict, deadline - Date.now()));
      nextNotice = Date.now() + NOTICE_EVERY_MS;
    }
    await sleep(Math.min(10_000, 1000 + 10 * (Date.now() - began)), undefined, { signal: ending });
  }
}

async function judge(scene: Scene, onCalm: () => void): Promise<Result> {
  const began = Date.now();
  await play(scene);
  onCalm();
  // Each look at a closed transfer comes three times as long after its close as the one before.
  const verdict = await settle(scene, LEAST_PATIENCE_MS + 2 * (Date.now() - began));
  const timelines = new Map<string, string[]>();
  const ids = new Set(verdict.violations.flatMap(({ transferId }) => transferId ?? []));
  for (const id of [...ids].slice(0, MOST_TIMELINES)) timelines.set(id, await timelineOf(scene, id));
  return { ...verdict, seed: scene.seed, faults: scene.faults, timelines };
}

function cast(seed: number, transfers: number, faults: Tally): { orders: Order[]; providers: Map<string, Provider> } {
  const protocols = new Map(Object.entries(simulators).map(([account, protocol]) => [account, protocol()]));
  const orders = planOrders(seed, transfers, protocols);
  const byAccount = groupBy(orders, ({ account }) => account);
  const providers = new Map<string, Provider>();
  for (const [account, protocol] of protocols) {
    providers.set(account, new Provider(protocol, byAccount.get(account) ?? [], new Random(seed, account), faults));
  }
  return { orders, providers };
}

export async function runRound({ seed, transfers, interrupted, onCalm }: RoundOptions): Promise<Result> {
  const finished = new AbortController();
  const ending = AbortSignal.any([interrupted, finished.signal]);
  setMaxListeners(0, ending);
  const timing = timingFor(transfers);
  const faults = new Tally();
  const { orders, providers } = cast(seed, transfers, faults);
  const inbox = new Inbox();
  let cluster: Cluster | undefined;
  try {
    await inbox.listen();
    for (const provider of providers.values()) await provider.listen(await freePort());
    cluster = await Cluster.prepare({ providers, webhookUrl: inbox.url, timing, ending });
    await cluster.start();
    const client = new Client(cluster.balancer.url, ending);
    const app = new App(orders, client, providers, ending);
    inbox.onEvent = (event) => app.onEvent(event);
    const stage = { seed, cluster, providers, inbox, timing, faults, blows: [], ending };
    return await judge({ ...stage, orders, app, client }, onCalm);
  } finally {
    finished.abort();
    inbox.stop();
    await Promise.all([cluster?.stop(), ...[...providers.values()].map((provider) => provider.stop())]);
  }
}

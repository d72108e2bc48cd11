/** The database is lost, and restored by the runbook from a backup that misses payouts, sends and cancels. */
import { join } from 'node:path';
import pg from 'pg';
import type { Flow } from '../../src/simulator/index.js';
import { type Actor, Stall } from '../actor.js';
import type { Told } from '../client.js';
import type { Order } from '../orders.js';
import { coded, flowOf, inYaml } from './accounts.js';
import type { Planning, Play } from './play.js';
import { type LostTime, restoreRules, takenCallbacks } from './restore-rules.js';

const [ROUTE_FIRST, ROUTE_FALLBACK] = ['restore-first', 'restore-fallback'];
/** No other play uses it, so the route is this play's alone. */
const ROUTED_CURRENCY = 'RWF';

type Lane = { account: string | undefined; flow: Flow };
type Placed = { order: Order; told: Told };
/** What the app knows when the database is lost. */
type Memory = { paid: Placed[]; cancelled: Placed[]; waiting: Placed[]; since: Placed[] };

const toldOf = (some: Placed[]) => some.map(({ told }) => told);

function startOnEach(actor: Actor, lanes: Lane[]): Promise<Placed[]> {
  const orders = lanes.map(({ account, flow }) => actor.order(account, flow));
  return Promise.all(orders.map(async (order) => ({ order, told: await actor.start(order) })));
}

/** After a restore a cancel is refused until the provider has denied having the payout. */
function cancelAll(actor: Actor, some: Placed[]): Promise<unknown> {
  const cancel = (told: Told) => actor.poll('a cancel to be taken', () => actor.stage.app.act(told, 'cancel'), told);
  return Promise.all(toldOf(some).map(cancel));
}

async function setOutage(actor: Actor, accounts: string[], on: boolean): Promise<void> {
  for (const account of accounts) await actor.provider(account).setCondition('outage', on);
}

/**
 * Backs up a moment at which no probe of these accounts is under way. After the restore, such a payout might really have
 * been sent, so its cancel would rightly be refused.
 */
async function dumpBetweenProbes(actor: Actor, accounts: string[], file: string): Promise<void> {
  const { cluster } = actor.stage;
  const connection = new pg.Client(cluster.postgres.url);
  await connection.connect();
  try {
    const snapshot = await actor.poll('a moment between probes', async () => {
      await connection.query('rollback; begin isolation level repeatable read');
      const { rows } = await connection.query<{ name: string }>(
        `select pg_export_snapshot() as name
         where not exists (select from transfers where account_id = any($1) and status = 'pending')`,
        [accounts],
      );
      return rows[0]?.name;
    });
    await cluster.postgresCommand('pg_dump', [
      '--format=custom',
      '--compress=0',
      '--snapshot',
      snapshot,
      '--file',
      file,
    ]);
  } finally {
    await connection.end();
  }
}

/** Outages keep payouts waiting. On the route only the fallback comes back, so the backup names the wrong account. */
async function loseTime(actor: Actor, lanes: Lane[], accounts: string[], backUp: () => Promise<void>): Promise<Memory> {
  await setOutage(actor, accounts, true);
  const [paidOld, cancelledOld] = [await startOnEach(actor, lanes), await startOnEach(actor, lanes)];
  await backUp();

  const cancelledNew = await startOnEach(actor, lanes);
  const cancelled = [...cancelledOld, ...cancelledNew];
  await cancelAll(actor, cancelled);
  await setOutage(
    actor,
    accounts.filter((account) => account !== ROUTE_FIRST),
    false,
  );
  const paidNew = await startOnEach(actor, lanes);
  const paid = [...paidOld, ...paidNew];
  await actor.outcomes(toldOf([...paid, ...cancelled]));

  await setOutage(actor, accounts, true);
  // No guard covers a route, so a payout that waited on one could only be cancelled.
  const waiting = await startOnEach(
    actor,
    lanes.filter(({ account }) => account),
  );
  return { paid, cancelled, waiting, since: [...cancelledNew, ...paidNew, ...waiting] };
}

/** Releases all that the app was not told is cancelled, also what other plays left withheld. Gives their accounts. */
async function releaseWanted({ stage: { cluster } }: Actor, { cancelled }: Memory): Promise<string[]> {
  const listed = [...(await cluster.command(['release'])).matchAll(/(tr_\w+) +(\S+)/g)];
  const wanted = listed.filter(([, id]) => cancelled.every(({ told }) => told.id !== id));
  await cluster.command(['release', ...wanted.map(([, id = '']) => id)]).catch((error: unknown) => {
    // A query may have settled one since it was listed.
    if (!String(error).includes('is not withheld by a restore')) throw error;
  });
  return wanted.map(([, , account = '']) => account);
}

async function resumeAccounts({ stage: { cluster } }: Actor, accounts: string[]): Promise<void> {
  const left = [...new Set(accounts)];
  const resumeRest = async () => {
    for (let id = left.shift(); id; id = left.shift()) await cluster.command(['providers', 'resume', id]);
  };
  await Promise.all([resumeRest(), resumeRest(), resumeRest()]);
}

async function followRunbook(actor: Actor, memory: Memory, backupAt: Date, accounts: string[]): Promise<void> {
  const { cluster } = actor.stage;
  await cluster.command(['verify']).catch((error: { stdout?: string }) => {
    throw new Stall(`"momogate verify" failed on the restored database:\n${error.stdout}`);
  });
  await cluster.command(['recover', '--backup-time', backupAt.toISOString()]);
  await Promise.all(cluster.instances.map((instance) => instance.start()));
  await actor.startAll(memory.since.map(({ order }) => order));
  // The other accounts have nothing to send, and stay paused to save time.
  await resumeAccounts(actor, [...accounts, ...(await releaseWanted(actor, memory))]);
  await actor.outcomes(toldOf(memory.waiting));
  // The app cancels again only now, so the gateway has had every chance to send what it should not.
  await actor.pause(actor.stage.timing.longestQueryGap);
  await cancelAll(actor, memory.cancelled);
}

export function restore({ name }: Planning): Play {
  const steered = { steered: true };
  const [mtn, mpesa] = [coded('mtn-momo', steered), coded('mpesa', steered)];
  const [first, fallback] = [inYaml('RW', [ROUTED_CURRENCY], steered), inYaml('RW', [ROUTED_CURRENCY], steered)];
  const accounts = { 'restore-mtn': mtn, 'restore-mpesa': mpesa, [ROUTE_FIRST]: first, [ROUTE_FALLBACK]: fallback };
  const lanes = [
    { account: 'restore-mtn', flow: flowOf(mtn, 'payout') },
    { account: 'restore-mpesa', flow: flowOf(mpesa, 'payout') },
    { account: undefined, flow: flowOf(first, 'payout') },
  ];
  const lost: LostTime = { restored: false, callbacks: new Set(), unsentAtBackup: new Set(), paid: [], cancelled: [] };

  async function act(actor: Actor): Promise<void> {
    const { cluster, providers, faults } = actor.stage;
    const [ids, file] = [Object.keys(accounts), join(cluster.folder, 'backup.dump')];
    const unsent = await cluster.sql<{ id: string }>(`select id from transfers where status = 'initiated'`);
    let [backupAt, kept] = [new Date(), new Set<string>()];
    const memory = await loseTime(actor, lanes, ids, async () => {
      [backupAt, kept] = [new Date(), takenCallbacks(providers)];
      await dumpBetweenProbes(actor, ids, file);
    });

    await Promise.all(cluster.instances.map((instance) => instance.end('SIGKILL')));
    await cluster.sql('drop schema public cascade; create schema public');
    await cluster.postgresCommand('pg_restore', ['--single-transaction', file]);
    faults.count('database restored from a backup');
    Object.assign(lost, {
      restored: true,
      callbacks: new Set([...takenCallbacks(providers)].filter((label) => !kept.has(label))),
      unsentAtBackup: new Set(unsent.map(({ id }) => id)),
      paid: toldOf(memory.paid),
      cancelled: toldOf(memory.cancelled),
    } satisfies LostTime);
    await setOutage(actor, ids, false);
    await followRunbook(actor, memory, backupAt, ids);
  }

  return {
    accounts,
    routes: [{ type: 'payout', currency: ROUTED_CURRENCY, provider: ROUTE_FIRST, fallbacks: [ROUTE_FALLBACK] }],
    finale: { name: 'the database is restored by the runbook', act },
    rules: restoreRules(name, lost),
  };
}

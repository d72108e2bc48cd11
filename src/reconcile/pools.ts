/** Groups the queues that can move into pools. A pool limits how many of its queues' jobs run at once. */
import type { Account } from '../accounts/account.js';
import { holdsOn, obstacle } from '../accounts/standing.js';
import { SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { type Backlog, MOST_JOBS_AT_ONCE, readBacklogs } from '../store/work.js';
import { takeTickets } from '../transfers/outages.js';
import { outletsFor } from '../transfers/outlets.js';
import { type Lane, MOST_ROOM } from '../worker/claim.js';

export type Pool = Lane & { queues: Backlog[] };

/** The most queries that a pool runs at once in a busy process. More would only delay callbacks and webhooks. */
const ROOM_WHEN_BUSY = 8;

/** All classes of work share one pool where the account has limits. Otherwise each class gets a pool of its own. */
function poolOf({ id, config: { limits } }: Account, queue: Backlog, isBusy: boolean): Lane {
  const limit = Math.min(limits.concurrent ?? Infinity, limits.per_second ?? Infinity);
  if (limit < Infinity && queue.purpose !== 'timer') return { key: id, room: Math.min(limit, MOST_JOBS_AT_ONCE) };
  const yields = isBusy && queue.purpose === 'query';
  return { key: `${id} ${queue.class} ${queue.purpose}`, room: yields ? ROOM_WHEN_BUSY : MOST_ROOM };
}

/** The account that would take the queue's next job, and how many jobs its holds and outages let through. */
async function outletOf({ setup, gate }: Gateway, queue: Backlog) {
  const { purpose } = queue;
  for (const { account, wallet, lookUp } of outletsFor(setup, queue.account, queue.candidates)) {
    if (purpose === 'timer') return { account, tickets: Infinity };
    const standing = await gate.holds.of(account.id);
    if (obstacle(standing, purpose, wallet)) continue;
    const ofHolds = holdsOn(standing, purpose, wallet).map(({ tickets }) => tickets);
    return { account, tickets: Math.min(...ofHolds, lookUp ? takeTickets(account, lookUp) : Infinity) };
  }
  return undefined;
}

/**
 * Throttled queries start again in a burst that uses up the provider's limit. A resend that went out with each burst
 * would be throttled each time, so the queries leave the second before it free.
 */
async function givesWay({ gate, clock }: Gateway, { account, purpose }: Backlog, backlogs: Backlog[]) {
  if (purpose !== 'query') return false;
  const standing = await gate.holds.of(account);
  if (!standing.atLimit || obstacle(standing, 'follow_up')) return false;
  return backlogs.some(
    (one) => one.account === account && one.purpose === 'follow_up' && one.firstAt < clock() + SECOND,
  );
}

export async function openPools(gateway: Gateway, isBusy: boolean): Promise<Pool[]> {
  const pools = new Map<string, Pool>();
  const backlogs = await readBacklogs(gateway.database, gateway.clock());
  for (const queue of backlogs) {
    if (queue.due === 0 || (await givesWay(gateway, queue, backlogs))) continue;
    const outlet = await outletOf(gateway, queue);
    if (!outlet) continue;
    const lane = poolOf(outlet.account, queue, isBusy);
    const pool = pools.get(lane.key) ?? { ...lane, queues: [] };
    pool.queues.push({ ...queue, due: Math.min(queue.due, outlet.tickets) });
    pools.set(lane.key, pool);
  }
  return [...pools.values()];
}

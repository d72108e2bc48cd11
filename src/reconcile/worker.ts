import { TAKEOVER_GRACE } from '../domain/sending/mark.js';
import type { Gateway } from '../runtime/gateway.js';
import { claimJobs } from '../store/work.js';
import type { Commit } from '../store/writer.js';
import { busynessGauge } from '../worker/busyness.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';
import { FairShare } from './fair-share.js';
import { runJob } from './jobs.js';
import { openPools, type Pool } from './pools.js';

function watchOutcomes(gateway: Gateway, { transfers, events }: Commit): void {
  for (const { type, transferId } of events) {
    const transfer =
      type === 'transfer.failed' || type === 'transfer.succeeded' ? transfers.get(transferId) : undefined;
    if (transfer && transfer.type !== 'collection')
      gateway.inBackground('Watching how payouts end', gateway.gate.watchOutcome(transfer));
  }
}

/** Does all that falls due for transfers: sends, status queries and deadlines. */
export function transferWorker(gateway: Gateway): Worker {
  const isBusy = busynessGauge();
  const shares = new Map<string, FairShare>();

  async function claim(pools: Pool[]) {
    const wanted = pools.flatMap(({ key, queues, room }) => {
      const fair = shares.get(key) ?? new FairShare();
      shares.set(key, fair);
      return [...fair.share(queues, room)].map(([queue, count]) => ({ lane: key, queue, room: count }));
    });
    const leaseMs = gateway.setup.policy.providerTimeoutMs + TAKEOVER_GRACE;
    const jobs = await claimJobs(gateway.database, wanted, gateway.clock(), leaseMs);
    return jobs.map((job) => ({ ...job, lane: wanted[job.queue]?.lane ?? '' }));
  }

  const loop = new ClaimLoop({
    lanes: () => openPools(gateway, isBusy()),
    claim,
    run: ({ transferId, kind }) => runJob(gateway, transferId, kind),
    onError: (error) => gateway.report('Working on a transfer', error),
  });
  gateway.signals.on('reopened', () => loop.wake());
  gateway.signals.on('commit', (commit) => {
    const now = gateway.clock();
    for (const { dueAt } of commit.jobs) loop.wake(dueAt - now);
    watchOutcomes(gateway, commit);
  });
  return loop;
}

/** Delivers events to apps as Standard Webhooks: at least once, and in order for each transfer. */
import type { AppConfig } from '../config/schema.js';
import { type Sql, type Statement, unseen } from '../db/database.js';
import { backoff, DAY, HOUR } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { postWebhook, webhookLeaseMs } from '../runtime/webhooks.js';
import { EVENT_COLUMNS, eventBody, type WholeEventRow } from '../store/events.js';
import { GroupCommit } from '../store/group-commit.js';
import { claimFrom, MOST_ROOM } from '../worker/claim.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';

type Webhook = NonNullable<AppConfig['webhook']>;
type Job = WholeEventRow & {
  lane: string;
  tries: number;
  failing_since: Date | null;
};

const GIVE_UP_AFTER = 3 * DAY;
const LONGEST_PAUSE = HOUR;
/** Long enough for the deliveries of a busy moment to share one claim. */
const NEXT_IN_LINE_MS = 5;

// `offset 0` keeps the planner to the transfer's own events. With old statistics it would walk the index of all due ones.
const claim = claimFrom<Job>({
  name: 'events',
  table: 'events',
  lane: 'app_id',
  due: 'due_at',
  where: `not exists (
    select from (
      select due_at from events where transfer_id = candidate.transfer_id and sequence < candidate.sequence offset 0
    ) earlier where earlier.due_at is not null offset 0)`,
  returning: `${EVENT_COLUMNS}, tries, failing_since`,
});

const DELIVERED: Statement = {
  name: 'delivered',
  text: `
    update events set delivered_at = $2, due_at = null, leased_until = null, tries = tries + 1
    where id = any(array(select id from events where id = any(${unseen(1, 'text[]')}) order by n for no key update))`,
};

// The transfer's later events wait as long, so that a dead endpoint's backlog is not looked through on every claim.
// The trigger `events_in_order` does the same for events that are stored later.
const FAILED = `
  with failed as (
    update events set due_at = $2, leased_until = null, tries = tries + 1, last_error = $3, failing_since = coalesce(failing_since, $4)
    where id = $1 and due_at is not null returning transfer_id, sequence
  )
  update events set due_at = $2 from failed
  where events.transfer_id = failed.transfer_id and events.sequence > failed.sequence and events.due_at < $2`;

/** Resolves with the pause before the next try. */
async function recordFailure(gateway: Gateway, webhook: Webhook, job: Job, why: string): Promise<number> {
  const now = gateway.clock();
  const givesUp = now - +(job.failing_since ?? now) >= GIVE_UP_AFTER;
  if (givesUp) {
    const summary = `${job.lane} has not accepted ${job.type} for three days (${why}). It is still in the feed, and can be redelivered.`;
    await gateway.writer.submit({
      ids: [job.transfer_id],
      decide: (draft) => draft.openCase(draft.edit(job.transfer_id), 'delivery_failed', summary),
    });
  }
  const pause = givesUp ? 0 : backoff(webhook.first_retry_after, job.tries, LONGEST_PAUSE);
  await gateway.database.query(FAILED, [job.id, givesUp ? null : new Date(now + pause), why, new Date(now)]);
  const sample = gateway.sampler.sample(`delivery ${job.lane}`);
  if (sample)
    gateway.log.warn(
      { app: job.lane, event_id: job.id, transfer_id: job.transfer_id, why, ...sample },
      'delivery failed',
    );
  return pause;
}

async function closeCaseIfCaughtUp(gateway: Gateway, transferId: string): Promise<void> {
  const missed = await gateway.database.query(
    'select from events where transfer_id = $1 and delivered_at is null and failing_since is not null',
    [transferId],
  );
  if (missed.length > 0) return;
  await gateway.writer.submit({
    ids: [transferId],
    decide(draft) {
      if (draft.peek(transferId)?.openCases.includes('delivery_failed')) {
        draft.closeCase(draft.edit(transferId), 'delivery_failed', 'The app has now accepted every event.');
      }
    },
  });
}

export function deliveryWorker(gateway: Gateway): Worker {
  const delivered = new GroupCommit<string, void>(
    async (ids) => {
      await gateway.database.query(DELIVERED, [ids, new Date(gateway.clock())]);
      // Each may have had a later event of its transfer waiting behind it.
      loop.wake(NEXT_IN_LINE_MS);
      return ids.map(() => ({ status: 'fulfilled', value: undefined }));
    },
    { group: 256, queue: Infinity },
  );
  const loop: Worker = new ClaimLoop({
    lanes: () =>
      [...gateway.setup.apps.values()].flatMap(({ id, webhook }) => (webhook ? { key: id, room: MOST_ROOM } : [])),
    claim: (lanes) => claim(gateway.database, lanes, gateway.clock(), webhookLeaseMs(gateway)),
    async run(job) {
      const webhook = gateway.setup.apps.get(job.lane)?.webhook;
      if (!webhook) return;
      const why = await postWebhook(gateway, webhook, job.id, eventBody(gateway.database.keyring, job));
      gateway.signals.emit('delivery', { app: job.lane, delivered: why === undefined });
      if (why !== undefined) return loop.wake(await recordFailure(gateway, webhook, job, why));
      await delivered.submit(job.id);
      if (job.tries > 0) await closeCaseIfCaughtUp(gateway, job.transfer_id);
    },
    onError: (error) => gateway.report('Delivering an event', error),
  });
  gateway.signals.on(
    'commit',
    ({ events }) => events.some(({ appId }) => gateway.setup.apps.get(appId)?.webhook) && loop.wake(),
  );
  return loop;
}

/**
 * Sends events again under their own ids, with three more days of retries. Events that were waiting behind them become
 * due too. Resolves with the ids that it found.
 */
export async function redeliver(sql: Sql, now: number, ids: string[]): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `with again as (
       update events set due_at = $2, failing_since = null where id = any($1) returning id, transfer_id, sequence
     ), waiting as (
       update events set due_at = $2 from again
       where events.transfer_id = again.transfer_id and events.sequence > again.sequence
         and events.due_at > $2 and events.id <> all($1)
     )
     select id from again`,
    [ids, new Date(now)],
  );
  return rows.map(({ id }) => id);
}

/**
 * Sends queued alerts, as Standard Webhooks or as Slack messages. The alerts of one condition are sent in order, so its
 * end never arrives before its beginning.
 */
import { backoff, DAY, MINUTE, SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { postWebhook, webhookLeaseMs } from '../runtime/webhooks.js';
import { claimFrom } from '../worker/claim.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';
import { ALERTS, type Alert, destinationOf, destinationsOf } from './conditions.js';

type Job = { lane: string; id: string; payload: string; tries: number; created_at: Date };

const LONGEST_DELAY = 5 * MINUTE;
const GIVE_UP_AFTER = 3 * DAY;

const claim = claimFrom<Job>({
  name: 'alerts',
  table: 'alert_outbox',
  lane: 'destination',
  due: 'due_at',
  where: `not exists (
    select from alert_outbox earlier
    where (earlier.destination, earlier.condition) = (candidate.destination, candidate.condition) and earlier.id < candidate.id)`,
  returning: 'id, payload, tries, created_at',
});

const HEADLINES = new Map<string, string>(Object.values(ALERTS).flatMap(({ begins, ends }) => [begins, ends]));

/** Slack treats these three characters as markup, with which a text could mention a whole channel. */
const forSlack = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

const slackMessage = ({ type, data }: Alert): string =>
  JSON.stringify({ text: `*${HEADLINES.get(type) ?? type}* (\`${type}\`)\n${forSlack(data.summary)}` });

/** Resolves with the delay before the next try, or with 0 if there will be none. */
async function deliver(gateway: Gateway, job: Job): Promise<number> {
  const { database, clock, setup } = gateway;
  const index = setup.config.alerts.findIndex((one) => destinationOf(one) === job.lane);
  const destination = setup.config.alerts[index];
  if (!destination) return 0;
  const alert: Alert = JSON.parse(job.payload);
  const body = destination.format === 'slack' ? slackMessage(alert) : job.payload;
  const why = await postWebhook(gateway, destination, alert.id, body);
  const givesUp = clock() - +job.created_at >= GIVE_UP_AFTER;
  const sample = why && (givesUp ? {} : gateway.sampler.sample(`alert ${job.lane}`));
  if (sample) {
    gateway.log.warn({ destination: `alerts[${index}]`, why, ...sample }, givesUp ? 'alert dropped' : 'alert not sent');
  }
  if (!why || givesUp) {
    await database.query('delete from alert_outbox where id = $1', [job.id]);
    return 0;
  }
  const delay = backoff(SECOND, job.tries, LONGEST_DELAY);
  await database.query('update alert_outbox set due_at = $2, leased_until = null, tries = tries + 1 where id = $1', [
    job.id,
    new Date(clock() + delay),
  ]);
  return delay;
}

export function alertWorker(gateway: Gateway): Worker {
  const loop: Worker = new ClaimLoop({
    lanes: () => destinationsOf(gateway).map((key) => ({ key, room: 1 })),
    claim: (lanes) => claim(gateway.database, lanes, gateway.clock(), webhookLeaseMs(gateway)),
    run: async (job) => loop.wake(await deliver(gateway, job)),
    onError: (error) => gateway.report('Sending an alert', error),
  });
  return loop;
}

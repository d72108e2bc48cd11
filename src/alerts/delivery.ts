/**
 * Sends queued alerts, as Standard Webhooks or as Slack messages. The alerts of one condition are sent in order, so its
 * end never arrives before its beginning.
 */
import type { Outgoing } from '../accounts/transport.js';
import type { AlertDestination } from '../config/schema.js';
import { TAKEOVER_GRACE } from '../domain/sending/mark.js';
import { backoff, DAY, MINUTE, SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { webhookHeaders } from '../runtime/webhook-headers.js';
import { claimFrom } from '../worker/claim.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';
import { ALERTS, type Alert, destinationOf, destinationsOf } from './conditions.js';

type Job = { lane: string; id: string; payload: string; tries: number; created_at: Date };

const LONGEST_TIMEOUT = 15 * SECOND;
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

function requestFor({ url, format, secrets = [] }: AlertDestination, payload: string, now: number): Outgoing {
  const { id, type, data }: Alert = JSON.parse(payload);
  const text = `*${HEADLINES.get(type) ?? type}* (\`${type}\`)\n${forSlack(data.summary)}`;
  const body = format === 'slack' ? JSON.stringify({ text }) : payload;
  const signature = secrets.length > 0 && webhookHeaders(secrets, id, body, now);
  return {
    method: 'POST',
    url,
    headers: { 'content-type': 'application/json', ...signature },
    body: Buffer.from(body),
  };
}

const timeoutOf = ({ setup }: Gateway) => Math.min(LONGEST_TIMEOUT, setup.policy.providerTimeoutMs);

/** Resolves with the delay before the next try, or with 0 if there will be none. */
async function deliver(gateway: Gateway, job: Job): Promise<number> {
  const { database, clock, setup } = gateway;
  const index = setup.config.alerts.findIndex((one) => destinationOf(one) === job.lane);
  const destination = setup.config.alerts[index];
  if (!destination) return 0;
  // The transport's errors give the cause, and never the URL.
  const why = await gateway.transport(requestFor(destination, job.payload, clock()), timeoutOf(gateway)).then(
    ({ status }) => (status >= 200 && status < 300 ? undefined : `HTTP ${status}`),
    (error: Error) => error.message,
  );
  const givesUp = clock() - +job.created_at >= GIVE_UP_AFTER;
  const sample = why && (givesUp ? {} : gateway.sampler.admit(`alert ${job.lane}`));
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
    claim: (lanes) => claim(gateway.database, lanes, gateway.clock(), timeoutOf(gateway) + TAKEOVER_GRACE),
    run: async (job) => loop.wake(await deliver(gateway, job)),
    onError: (error) => gateway.report('Sending an alert', error),
  });
  return loop;
}

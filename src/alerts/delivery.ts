/** Sends the outbox: as Standard Webhooks, or as messages to Slack. A condition's end never overtakes its beginning. */
import { Webhook } from 'standardwebhooks';
import type { Outgoing } from '../accounts/transport.js';
import type { AlertDestination } from '../config/schema.js';
import { TAKEOVER_GRACE } from '../domain/sending/mark.js';
import { backoff, DAY, MINUTE, SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { claimFrom } from '../worker/claim.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';
import { ALERTS, type Alert, destinationOf } from './conditions.js';

type Job = { lane: string; id: string; payload: string; tries: number; created_at: Date };

const LONGEST_WAIT = 15 * SECOND;
const LONGEST_PAUSE = 5 * MINUTE;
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

/** Slack reads these three as markup, with which text could mention a whole channel. */
const forSlack = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function requestFor({ url, format, secrets = [] }: AlertDestination, payload: string, now: number): Outgoing {
  const { id, type, data }: Alert = JSON.parse(payload);
  const text = `*${HEADLINES.get(type) ?? type}* (\`${type}\`)\n${forSlack(data.summary)}`;
  const body = format === 'slack' ? JSON.stringify({ text }) : payload;
  const signature = secrets.length > 0 && {
    'webhook-id': id,
    'webhook-timestamp': `${Math.floor(now / SECOND)}`,
    'webhook-signature': secrets.map((secret) => new Webhook(secret).sign(id, new Date(now), body)).join(' '),
  };
  return {
    method: 'POST',
    url,
    headers: { 'content-type': 'application/json', ...signature },
    body: Buffer.from(body),
  };
}

const waitOf = ({ setup }: Gateway) => Math.min(LONGEST_WAIT, setup.policy.providerTimeoutMs);

/** Resolves with the pause before the next try, if there is to be one. */
async function deliver(gateway: Gateway, job: Job): Promise<number> {
  const { database, clock, setup } = gateway;
  const place = setup.config.alerts.findIndex((one) => destinationOf(one) === job.lane);
  const destination = setup.config.alerts[place];
  if (!destination) return 0;
  // The transport's errors give the cause, and never the URL.
  const why = await gateway.transport(requestFor(destination, job.payload, clock()), waitOf(gateway)).then(
    ({ status }) => (status >= 200 && status < 300 ? undefined : `HTTP ${status}`),
    (error: Error) => error.message,
  );
  const givesUp = clock() - +job.created_at >= GIVE_UP_AFTER;
  const sample = why && (givesUp ? {} : gateway.sampler.admit(`alert ${job.lane}`));
  if (sample) {
    gateway.log.warn({ destination: `alerts[${place}]`, why, ...sample }, givesUp ? 'alert dropped' : 'alert not sent');
  }
  if (!why || givesUp) {
    await database.query('delete from alert_outbox where id = $1', [job.id]);
    return 0;
  }
  const pause = backoff(SECOND, job.tries, LONGEST_PAUSE);
  await database.query('update alert_outbox set due_at = $2, leased_until = null, tries = tries + 1 where id = $1', [
    job.id,
    new Date(clock() + pause),
  ]);
  return pause;
}

export function alertWorker(gateway: Gateway): Worker {
  const loop: Worker = new ClaimLoop({
    lanes: () => [...new Set(gateway.setup.config.alerts.map(destinationOf))].map((key) => ({ key, room: 1 })),
    claim: (lanes) => claim(gateway.database, lanes, gateway.clock(), waitOf(gateway) + TAKEOVER_GRACE),
    run: async (job) => loop.wake(await deliver(gateway, job)),
    onError: (error) => gateway.report('Sending an alert', error),
  });
  return loop;
}

/** Prometheus metrics. Every label is a name from the configuration or a fixed word, never text from outside. */
import type { Router } from '@koa/router';
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { HOLD_CAUSES } from '../accounts/standing.js';
import { openGroups } from '../cases/queue.js';
import { listCodes } from '../codes/list.js';
import { within } from '../db/within.js';
import { SECOND } from '../domain/time.js';
import { isOpen } from '../domain/transfer/status.js';
import type { Gateway } from '../runtime/gateway.js';
import type { Commit } from '../store/writer.js';
import { readBacklog } from './figures/backlog.js';
import { cached } from './figures/cached.js';
import { setFloatGauges } from './figures/float-gauges.js';
import { countWaiting } from './figures/waiting.js';

const SETTLE_BUCKETS = [1, 2, 5, 10, 20, 30, 60, 120, 300, 900, 3600, 21_600, 86_400];
const CALL_BUCKETS = [0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 30, 60];
/** Half of the time that Prometheus gives a scrape by default. */
const GAUGES_WITHIN = 5 * SECOND;

const definedIn =
  (registry: Registry) =>
  (name: string, help: string, ...labelNames: string[]) => ({
    name: `momogate_${name}`,
    help,
    labelNames,
    registers: [registry],
  });

function followTransfers({ signals }: Gateway, registry: Registry): void {
  const metric = definedIn(registry);
  const started = new Counter(metric('transfers_started_total', 'Transfers stored.', 'account', 'type'));
  const outcomes = new Counter(
    metric(
      'outcomes_total',
      'Final statuses reached, by the source of the first outcome.',
      'account',
      'type',
      'status',
      'source',
    ),
  );
  const settling = new Histogram({
    ...metric('settle_seconds', 'Time from start to payment.', 'account', 'type'),
    buckets: SETTLE_BUCKETS,
  });

  signals.on('commit', ({ notes, events, transfers }: Commit) => {
    for (const { kind, transferId } of notes) {
      const transfer = kind === 'created' ? transfers.get(transferId) : undefined;
      if (transfer) started.inc({ account: transfer.account, type: transfer.type });
    }
    for (const event of events) {
      const transfer = transfers.get(event.transferId);
      const status = transfer?.reached.find((reached) => event.type === `transfer.${reached}`);
      if (!transfer || !status || isOpen(status)) continue;
      const { account, type, outcomeSource, settledAt, createdAt } = transfer;
      outcomes.inc({ account, type, status, source: outcomeSource ?? 'gateway' });
      if (status === 'succeeded' && settledAt) settling.observe({ account, type }, (settledAt - createdAt) / SECOND);
    }
  });
}

function followTraffic({ signals }: Gateway, registry: Registry): void {
  const metric = definedIn(registry);
  const callbacks = new Counter(metric('callbacks_total', 'Callbacks, stored or refused.', 'account', 'outcome'));
  const calls = new Histogram({
    ...metric('provider_call_seconds', 'Sends and status queries.', 'account', 'kind', 'result'),
    buckets: CALL_BUCKETS,
  });
  const deliveries = new Counter(metric('deliveries_total', 'Tries to deliver an event.', 'app', 'result'));
  const unlisted = new Counter(
    metric('unlisted_total', 'Codes and replies that an adapter could not read.', 'account', 'place'),
  );

  signals.on('unlisted', ({ account, place }) => unlisted.inc({ account, place }));
  signals.on('callback', ({ account, outcome }) => callbacks.inc({ account: account || '(none)', outcome }));
  signals.on('providerCall', ({ ms, ...labels }) => calls.observe(labels, ms / SECOND));
  signals.on('delivery', ({ app, delivered }) => deliveries.inc({ app, result: delivered ? 'accepted' : 'failed' }));
}

/** The gauges describe the shared database, so every instance reports the same. Each reading gets a fresh registry. */
async function readGauges(gateway: Gateway): Promise<Registry> {
  const { database, setup, gate, clock } = gateway;
  const registry = new Registry();
  const metric = definedIn(registry);
  const gauge = (...definition: Parameters<typeof metric>) => new Gauge(metric(...definition));
  const ageOf = (oldest: Date | undefined) => (oldest ? Math.max(0, clock() - +oldest) / SECOND : 0);
  const { open, undelivered } = await readBacklog(database);

  const transfers = gauge('open_transfers', 'Transfers without an outcome.', 'account');
  const transferAge = gauge(
    'oldest_open_transfer_seconds',
    'Age of the oldest transfer without an outcome.',
    'account',
  );
  const held = gauge('account_held', '1 while sending is stopped for this cause.', 'account', 'cause');
  for (const account of setup.accounts.keys()) {
    const own = open.find((row) => row.account === account);
    transfers.set({ account }, own?.count ?? 0);
    transferAge.set({ account }, ageOf(own?.oldest));
    const { paused, pauses, holds } = await gate.holds.of(account);
    held.set({ account, cause: 'paused' }, paused ? 1 : 0);
    held.set({ account, cause: 'partly_paused' }, pauses.length > 0 ? 1 : 0);
    for (const cause of HOLD_CAUSES) held.set({ account, cause }, holds.some((hold) => hold.cause === cause) ? 1 : 0);
  }

  const events = gauge('undelivered_events', 'Events that the app has yet to accept.', 'app');
  const eventAge = gauge('oldest_undelivered_event_seconds', 'Age of the oldest such event.', 'app');
  for (const app of setup.apps.keys()) {
    const own = undelivered.find((row) => row.app === app);
    events.set({ app }, own?.count ?? 0);
    eventAge.set({ app }, ageOf(own?.oldest));
  }

  const unmapped = gauge('unlisted_codes', 'Unlisted codes that could be given a meaning, and have none.', 'account');
  const codes = await listCodes(gateway);
  for (const account of setup.accounts.keys())
    unmapped.set({ account }, codes.filter(({ provider, yaml }) => provider === account && yaml).length);

  const cases = gauge('open_cases', 'Cases that wait for an operator.', 'account', 'kind');
  for (const { account, kind, count } of await openGroups(database))
    cases.inc({ account: account || '(none)', kind }, count);
  gauge('decisions_waiting', 'Decisions that wait for a second operator.').set(
    (await countWaiting(database)).decisions,
  );
  const [unsent] = await database.query<{ count: number }>('select count(*)::int from alert_outbox');
  gauge('unsent_alerts', 'Alerts that a destination has yet to accept.').set(unsent?.count ?? 0);
  await setFloatGauges(gateway, gauge);
  return registry;
}

export function metricsRoute(router: Router, gateway: Gateway): void {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  followTransfers(gateway, registry);
  followTraffic(gateway, registry);
  const databaseUp = new Gauge(
    definedIn(registry)('database_up', '1 if the database takes writes and gave the gauges.'),
  );
  const skew = new Gauge(
    definedIn(registry)('clock_skew_seconds', "How far this machine's clock is ahead of the database's."),
  );
  const gauges = cached(() => readGauges(gateway));

  router.get('/metrics', async (ctx) => {
    // If the database does not answer, the counters are served without the gauges, since an outage is when they matter
    // most.
    const reading = gauges().catch((error: unknown) => gateway.report('Reading the gauges', error));
    const [shared, fault] = await Promise.all([
      within(GAUGES_WITHIN, reading, () => undefined),
      gateway.health.fault(),
    ]);
    databaseUp.set(shared && !fault ? 1 : 0);
    skew.set(gateway.databaseClock.skewMs / SECOND);
    ctx.body = await Registry.merge(shared ? [registry, shared] : [registry]).metrics();
    ctx.set('Content-Type', registry.contentType);
  });
}

import { alertWorker } from '../alerts/delivery.js';
import { publicApp } from '../api/app.js';
import { batchWorker } from '../batches/worker.js';
import { rereadById } from '../callbacks/reread.js';
import { unmatchedWorker } from '../callbacks/worker.js';
import { auditWatcher } from '../cases/audit-watch.js';
import { meaningsWorker } from '../codes/settle.js';
import { tallyWorker } from '../codes/tally.js';
import { type Config, ConfigError } from '../config/load.js';
import { describeMistake } from '../config/yaml-file.js';
import { adminApp } from '../console/app.js';
import type { Playground } from '../console/playground.js';
import { within } from '../db/within.js';
import { MINUTE, SECOND } from '../domain/time.js';
import { deliveryWorker } from '../events/delivery.js';
import { readingWorker } from '../float/readings.js';
import { floatWorker } from '../float/worker.js';
import { sweepWorker } from '../reconcile/sweep.js';
import { transferWorker } from '../reconcile/worker.js';
import { Gateway, type Surroundings } from '../runtime/gateway.js';
import { fetchWorker } from '../statements/fetch/worker.js';
import { sealingWorker } from '../upkeep/resealing.js';
import { retentionWorker } from '../upkeep/retention.js';
import { stalledSessionsWorker } from '../worker/stalled-sessions.js';
import { type Listener, listen } from './listener.js';
import { logChanges } from './log-changes.js';
import { recordConfiguration } from './record-configuration.js';

export type Service = {
  gateway: Gateway;
  url: string;
  /** The console and metrics, where `admin` is configured. */
  adminUrl: string | undefined;
  /** Reads the configuration again. False, with the reason logged, where the old one stays in force. */
  reload(): Promise<boolean>;
  stop(): Promise<void>;
};

const LONGEST_UPLOAD = 5 * MINUTE;

/**
 * The manual promises that a stop takes at most twice `provider_timeout` plus 15 seconds. The last 5 are for closing
 * the pool.
 */
const STOP_GRACE = 10 * SECOND;

const NEED_A_RESTART = [
  'host',
  'port',
  'admin',
  'database_url',
  'database_pool',
  'prepared_statements',
  'data_dir',
] as const;

async function reload(gateway: Gateway, readConfig: () => Config, started: Config): Promise<boolean> {
  const { log, database, clock } = gateway;
  try {
    const config = readConfig();
    if (!started.database_url && config.accounts.some(({ mode }) => mode === 'live')) {
      throw new ConfigError([
        { file: 'gateway.yaml', message: 'A live account needs a restart, to leave the embedded database.' },
      ]);
    }
    await gateway.reconfigure(config, (setup) =>
      recordConfiguration({ database, clock, setup }, 'reload', NEED_A_RESTART),
    );
    log.level = config.log_level;
    const ignored = NEED_A_RESTART.filter((key) => JSON.stringify(config[key]) !== JSON.stringify(started[key]));
    if (ignored.length > 0) log.warn({ keys: ignored }, 'these changes take effect only at a restart');
    log.info({ accounts: config.accounts.map(({ id }) => id) }, 'configuration reloaded');
    return true;
  } catch (error) {
    const why = error instanceof ConfigError ? { mistakes: error.mistakes.map(describeMistake) } : { err: error };
    log.error(why, 'reload refused: the old configuration stays in force');
    return false;
  }
}

/** Migrates, then runs the API, the console and the workers. */
export async function startService(
  readConfig: () => Config,
  surroundings?: Surroundings,
  { playground }: { playground?: Playground } = {},
): Promise<Service> {
  const config = readConfig();
  const gateway = await Gateway.open(config, surroundings);
  logChanges(gateway);
  const workers = [
    transferWorker(gateway),
    unmatchedWorker(gateway),
    meaningsWorker(gateway, (id) => rereadById(gateway, id)),
    tallyWorker(gateway),
    sweepWorker(gateway),
    fetchWorker(gateway),
    deliveryWorker(gateway),
    retentionWorker(gateway),
    sealingWorker(gateway),
    readingWorker(gateway),
    floatWorker(gateway),
    alertWorker(gateway),
    auditWatcher(gateway),
    batchWorker(gateway),
    stalledSessionsWorker(gateway.database, (error) => gateway.report('Ending stalled database sessions', error)),
  ];
  const listeners: Listener[] = [];
  let stopping: Promise<void> | undefined;
  let reloading = Promise.resolve(true);

  // The listeners close last, because sends that are under way may be answered by callbacks that never come twice.
  async function stop(): Promise<void> {
    const { providerTimeoutMs } = gateway.setup.policy;
    const deadline = performance.now() + 2 * providerTimeoutMs + STOP_GRACE;
    const left = () => Math.max(0, deadline - performance.now());
    await within<unknown>(left(), Promise.all([...workers.map((worker) => worker.stop()), reloading]), () =>
      gateway.log.warn('stopping with work unfinished: an instance will take it over when its leases end'),
    );
    await Promise.all(listeners.map((listener) => listener.close(Math.min(left(), providerTimeoutMs + 2 * SECOND))));
    await gateway.close(left());
  }

  try {
    await recordConfiguration(gateway, 'start');
    const api = await listen(
      publicApp(gateway, () => stopping !== undefined),
      config,
    );
    listeners.push(api);
    const admin = config.admin && (await listen(adminApp(gateway, playground), config.admin, LONGEST_UPLOAD));
    if (admin) listeners.push(admin);
    for (const worker of workers) worker.start();
    gateway.signals.on('outdated', () => void (stopping ??= stop()));
    gateway.log.info(
      { url: api.url, admin_url: admin?.url, accounts: config.accounts.map(({ id }) => id) },
      'listening',
    );
    return {
      gateway,
      url: api.url,
      adminUrl: admin?.url,
      reload: () => (reloading = reloading.then(() => reload(gateway, readConfig, config))),
      stop: () => (stopping ??= stop()),
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

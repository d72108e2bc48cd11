import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Account } from '../accounts/account.js';
import { Gate } from '../accounts/gate.js';
import type { Plumbing } from '../accounts/provider-call.js';
import { createTransport, type Transport } from '../accounts/transport.js';
import { Vault } from '../accounts/vault.js';
import type { Config } from '../config/load.js';
import { DatabaseClock } from '../db/clock.js';
import { connect, type Database, isUnavailable } from '../db/database.js';
import { openEmbedded } from '../db/embedded.js';
import { watchFormat } from '../db/format.js';
import { DatabaseHealth } from '../db/health.js';
import { Keyring } from '../db/keyring.js';
import { migrate } from '../db/migrate.js';
import { within } from '../db/within.js';
import { Problem } from '../domain/problem.js';
import { type Clock, HOUR, SECOND } from '../domain/time.js';
import { listKey, renewKey, requireKeys } from '../store/keys-in-use.js';
import { type Commit, Writer } from '../store/writer.js';
import { registerAccounts } from './account-changes.js';
import { type Installation, readInstallation } from './installation.js';
import { createLogger, type Logger, Sampler } from './log.js';
import { Setup } from './setup.js';

/** What happens in a gateway, for workers, logs and metrics to follow. */
export type Signals = {
  commit: [Commit];
  /** A queue that stood still may move again. */
  reopened: [];
  /** A newer release is upgrading the database, which this instance has stopped using. */
  outdated: [];
  /** `outcome` is a stored callback's outcome, `duplicate`, or why it was turned away. */
  callback: [{ account: string | undefined; outcome: string; transferId?: string | undefined }];
  providerCall: [{ account: string; kind: 'send' | 'query'; result: string; ms: number }];
  /**
   * An adapter met an unlisted code or an unreadable message. The fields are redacted, so they can be stored for good.
   */
  unlisted: [{ account: string; code: string; place: string; sample: string; transferId: string | undefined }];
  delivery: [{ app: string; delivered: boolean }];
};

export type Surroundings = {
  log?: Logger;
  clock?: Clock;
  transport?: Transport;
  randomId?: () => string;
  databaseDeadlineMs?: number;
};

const MUCH_SKEW = 5 * SECOND;

export async function openDatabase(config: Config, deadlineMs?: number): Promise<Database> {
  const { database_url: url, database_pool: poolSize, prepared_statements: prepare } = config;
  const database = url ? connect({ url, poolSize, prepare, deadlineMs }) : await openEmbedded(config.data_dir);
  database.useKeys(new Keyring(config.data_keys));
  return database;
}

/** Records the accounts and the first key, unless the configuration would strand a transfer or leave data unreadable. */
async function register(database: Database, config: Config, keyring: Keyring): Promise<void> {
  await requireKeys(database, keyring);
  await registerAccounts(database, config);
  await listKey(database, keyring);
}

/** The parts that every feature shares. It serves nothing and runs no worker by itself, so commands use it too. */
export class Gateway {
  readonly signals = new EventEmitter<Signals>();
  readonly log: Logger;
  /** The database's time, whatever this machine's clock says. */
  readonly clock: Clock;
  readonly health: DatabaseHealth;
  readonly randomId: () => string;
  readonly writer: Writer;
  readonly gate: Gate;
  readonly transport: Transport;
  readonly sampler = new Sampler();
  setup: Setup;
  private skewed = false;
  private readonly plumbing: Plumbing;
  private readonly stopWatchingFormat: () => void;
  private readonly stopRenewingKey: () => void;
  private readonly unfinished = new Set<Promise<unknown>>();

  /** Connects, migrates and records the accounts. */
  static async open(config: Config, surroundings: Surroundings = {}): Promise<Gateway> {
    const database = await openDatabase(config, surroundings.databaseDeadlineMs);
    try {
      await database.patiently(() => migrate(database));
      await register(database, config, database.keyring);
      const installation = await readInstallation(database, config);
      return new Gateway(database, await DatabaseClock.read(database), installation, config, surroundings);
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  private constructor(
    readonly database: Database,
    readonly databaseClock: DatabaseClock,
    private readonly installation: Installation,
    config: Config,
    surroundings: Surroundings,
  ) {
    const { clock = databaseClock.now, transport = createTransport() } = surroundings;
    this.clock = clock;
    this.health = new DatabaseHealth(database);
    this.transport = transport;
    this.log = surroundings.log ?? createLogger(config.log_level);
    this.randomId = surroundings.randomId ?? (() => randomBytes(6).toString('hex'));
    this.plumbing = { transport, clock, vault: new Vault(database, clock) };
    this.setup = new Setup(config, this.plumbing, installation);
    const policy = () => this.setup.policy;
    this.gate = new Gate(database, clock, policy, () => this.signals.emit('reopened'));
    this.writer = new Writer(database, {
      clock,
      policy,
      hasWebhook: (appId) => this.setup.apps.get(appId)?.webhook !== undefined,
      onCommit: (commit) => {
        // The writer would take a listener's error for a failed commit, and decide the stored changes again.
        try {
          this.signals.emit('commit', commit);
        } catch (error) {
          this.report('Announcing a commit', error);
        }
      },
    });
    this.warnOfSkew();
    databaseClock.follow(() => this.warnOfSkew());
    this.stopRenewingKey = renewKey(database);
    this.stopWatchingFormat = watchFormat(database, ({ message }) => {
      this.log.fatal(message);
      this.inBackground('Leaving the database', database.close());
      this.signals.emit('outdated');
    });
  }

  /** Throws, and keeps the configuration in force, if the new one would strand a transfer or lacks a key. */
  async reconfigure(config: Config, beforeUse?: (setup: Setup) => Promise<void>): Promise<void> {
    const setup = new Setup(config, this.plumbing, this.installation);
    await register(this.database, config, setup.keyring);
    await beforeUse?.(setup);
    this.setup = setup;
    this.database.useKeys(setup.keyring);
    this.signals.emit('reopened');
  }

  account(id: string): Account {
    const account = this.setup.accounts.get(id);
    if (!account) throw new Problem('unknown_provider', `There is no account "${id}" in this gateway's configuration.`);
    return account;
  }

  /** Lets work go on after its caller has stopped waiting. Shutdown waits for it. */
  inBackground(what: string, work: Promise<unknown>): void {
    const done: Promise<unknown> = work
      .catch((error) => this.report(what, error))
      .finally(() => this.unfinished.delete(done));
    this.unfinished.add(done);
  }

  /** Logs a failure, without letting an outage flood the log. */
  report(what: string, error: unknown, context: object = {}): void {
    const sample = this.sampler.sample(what);
    if (sample)
      this.log[isUnavailable(error) ? 'warn' : 'error']({ err: error, ...context, ...sample }, `${what} failed`);
  }

  /** Warns once when the clocks differ, and not again until they have agreed in between. */
  private warnOfSkew(): void {
    const { skewMs } = this.databaseClock;
    const skewed = Math.abs(skewMs) > MUCH_SKEW;
    if (skewed && !this.skewed)
      this.log.warn({ ahead_ms: skewMs }, "this machine's clock differs from the database's, which is the one in use");
    this.skewed = skewed;
  }

  /** Waits at most `patienceMs` for work in the background. */
  async close(patienceMs = HOUR): Promise<void> {
    const finish = async () => {
      while (this.unfinished.size > 0) await Promise.all(this.unfinished);
    };
    await within(patienceMs, finish(), () => undefined);
    this.databaseClock.stop();
    this.stopWatchingFormat();
    this.stopRenewingKey();
    this.transport.close();
    await this.database.close();
  }
}

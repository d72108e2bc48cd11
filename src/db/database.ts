import { isNativeError } from 'node:util/types';
import knex, { type Knex } from 'knex';
import type { Client, ClientConfig, DatabaseError } from 'pg';
import { Connection } from './connection.js';
import { Keyring } from './keyring.js';
import { Watchdog } from './watchdog.js';
import { within } from './within.js';

/**
 * SQL that runs often enough to be prepared once on each connection. It must be quick, since the watchdog never extends
 * its deadline.
 */
export type Statement = { name: string; text: string };

/**
 * Hides a parameter's value from the planner. If Postgres sees a short list, it prefers a custom plan to the prepared
 * one and plans again at every call, which takes longer than the query itself.
 */
export const unseen = (position: number, type: string): string => `(select $${position}::${type})::${type}`;

/** The pool, or one transaction. */
export type Sql = {
  query<Row>(statement: Statement | string, values?: unknown[]): Promise<Row[]>;
  knex: Knex;
  /** Seals and opens what is stored through this pool. */
  readonly keyring: Keyring;
};

export type Database = Sql & {
  transaction<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result>;
  /** Until `work` ends, plain SQL may wait for locks and run for any time, as long as the server shows it as active. */
  patiently<Result>(work: () => Promise<Result>): Promise<Result>;
  useKeys(keyring: Keyring): void;
  /** When the server last refused a statement for lack of space, by the monotonic clock. */
  diskFullAt(): number;
  /** Whether some call has spent about half of its deadline with no sign of life from the server. */
  isStuck(): boolean;
  close(): Promise<void>;
};

export type DatabaseOptions = {
  url: string;
  poolSize: number;
  prepare: boolean;
  /** How long the server may be silent before a call fails. */
  deadlineMs?: number | undefined;
  onClose?: () => Promise<void>;
};

/** Turns on `synchronous_commit` where the server has it off, so that a 2xx always means that the commit is on disk. */
const syncCommits = (local: boolean) =>
  `case current_setting('synchronous_commit') when 'off' then set_config('synchronous_commit', 'on', ${local}) end`;

/** Makes one commit durable. Behind a pooler, the session's setting may have gone to another server connection. */
export const SYNC_THIS_COMMIT = syncCommits(true);

const CONNECT_TIMEOUT_MS = 5000;
const DEADLINE_MS = 15_000;
const CLOSE_TIMEOUT_MS = 2000;
const PLANS_KEPT_MS = 5000;

export const DISK_FULL = '53100';
export const READ_ONLY = '25006';

/** The errors for a prepared statement that is missing or already exists. A pooler in transaction mode causes both. */
const POOLER_MIXED_UP = ['26000', '42P05'];
const POOLER_HINT = '. Behind PgBouncer in transaction mode, set prepared_statements: false.';

export const sqlState = (error: unknown): string | undefined =>
  typeof error === 'object' && error !== null && 'severity' in error && 'code' in error
    ? String(error.code)
    : undefined;

/** Whether the database could not be reached or is going down, as against refusing a statement. */
export function isUnavailable(error: unknown): boolean {
  const state = sqlState(error);
  if (state !== undefined) return /^(08|53|57P|25P03|25006|55P03)/.test(state);
  if (!isNativeError(error)) return false;
  const { code = '' } = error as NodeJS.ErrnoException;
  const isSystemError = /^E[A-Z_]+$/.test(code) && !code.startsWith('ERR_');
  return isSystemError || /connection|timeout|pool/i.test(error.message);
}

const plannedAt = new WeakMap<Client, number>();

/**
 * A plan that was made while a table was tiny scans the whole table. A new table can grow for a minute before Postgres
 * analyses it and plans again, so plans are dropped every few seconds.
 */
async function dropOldPlans(connection: Client): Promise<void> {
  const now = performance.now();
  if (now - (plannedAt.get(connection) ?? 0) < PLANS_KEPT_MS) return;
  plannedAt.set(connection, now);
  await connection.query('discard plans');
}

function sqlOver(handle: Knex, prepare: boolean): Omit<Sql, 'keyring'> {
  return {
    knex: handle,
    // This calls pg directly, because knex.raw has no prepared statements and costs as much CPU as the query.
    async query<Row>(statement: Statement | string, values: unknown[] = []) {
      const config =
        typeof statement === 'string'
          ? { text: statement, values }
          : { text: statement.text, name: prepare ? statement.name : undefined, values };
      const connection: Client & Pick<Connection, 'retire'> = await handle.client.acquireConnection();
      try {
        if (config.name) await dropOldPlans(connection);
        return (await connection.query(config)).rows as Row[];
      } catch (error) {
        if (isUnavailable(error)) connection.retire();
        if (POOLER_MIXED_UP.includes(sqlState(error) ?? '')) (error as Error).message += POOLER_HINT;
        throw error;
      } finally {
        await handle.client.releaseConnection(connection);
      }
    },
  };
}

function createPool(connection: ClientConfig, poolSize: number, onCreate: (connection: Connection) => void): Knex {
  const silent = () => undefined;
  const pool = knex({
    client: 'pg',
    connection,
    acquireConnectionTimeout: CONNECT_TIMEOUT_MS,
    pool: {
      min: 0,
      max: poolSize,
      // JIT is turned off. On a large table Postgres would compile even a statement that reads a few rows, which takes
      // far longer than running it.
      afterCreate: (client: Client, done: (error: unknown) => void) =>
        client.query(`select set_config('jit', 'off', false), ${syncCommits(false)}`, done),
    },
    // Errors are logged by whoever catches them, and without the values of the statement.
    compileSqlOnError: false,
    log: { warn: silent, error: silent, deprecate: silent, debug: silent },
  } as Knex.Config);
  // Knex makes its connections from this class, so even its first query on each is watched.
  pool.client.driver = {
    Client: class extends Connection {
      constructor(config: ClientConfig) {
        super(config);
        onCreate(this);
      }
    },
  };
  return pool;
}

export function connect({ url, poolSize, prepare, deadlineMs = DEADLINE_MS, onClose }: DatabaseOptions): Database {
  const config = {
    connectionString: url,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    fallback_application_name: 'momogate',
  };
  const watchdog = new Watchdog(config, deadlineMs);
  let diskFullAt = -Infinity;
  let keyring = new Keyring();
  const pool = createPool(config, poolSize, (client) => {
    watchdog.watch(client);
    client.connection.on('errorMessage', ({ code }: DatabaseError) => {
      if (code === DISK_FULL) diskFullAt = performance.now();
      // After a failover the whole pool can be left on a standby.
      if (code === READ_ONLY) watchdog.retireAll();
    });
  });
  return {
    ...sqlOver(pool, prepare),
    get keyring() {
      return keyring;
    },
    useKeys: (next) => void (keyring = next),
    transaction: (work) =>
      pool.transaction(async (transaction) => {
        const sql = { ...sqlOver(transaction, prepare), keyring };
        // An instance that freezes must not keep the others waiting on its locks.
        await sql.query(`select set_config('idle_in_transaction_session_timeout', '5s', true), ${SYNC_THIS_COMMIT}`);
        return work(sql);
      }),
    patiently(work) {
      watchdog.patient = true;
      return work().finally(() => (watchdog.patient = false));
    },
    diskFullAt: () => diskFullAt,
    isStuck: () => watchdog.isStuck,
    async close() {
      // This error does not count as an outage, so any work that outlives the shutdown stops retrying.
      pool.client.acquireConnection = () => Promise.reject(new Error('This instance has stopped.'));
      await within(CLOSE_TIMEOUT_MS, pool.destroy(), () => undefined);
      watchdog.stop();
      await onClose?.();
    },
  };
}

// Postgres text cannot hold NUL or half of a surrogate pair. JSON.stringify writes both as escapes, which this finds.
// An escaped backslash is matched too, so that the text after it is not mistaken for an escape.
const UNSTORABLE = /\\(?:\\|u0000|ud[89a-f][0-9a-f]{2})/g;

/** JSON that Postgres accepts whatever text a provider or user put in it. */
export function storableJson(value: unknown): string {
  const json = JSON.stringify(value);
  return json.includes('\\u') ? json.replace(UNSTORABLE, (match) => (match === '\\\\' ? match : '\ufffd')) : json;
}

export const storableText = (text: string): string => text.toWellFormed().replaceAll('\0', '\ufffd');

export const isStorable = (text: string): boolean => text.isWellFormed() && !text.includes('\0');

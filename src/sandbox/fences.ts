/** Keeps the sandbox away from real providers and from live databases. */
import { createTransport, NotConnected, type Outgoing, type Transport } from '../accounts/transport.js';
import { type Config, ConfigError } from '../config/load.js';
import type { Sql } from '../db/database.js';
import { migrate } from '../db/migrate.js';
import { openDatabase } from '../runtime/gateway.js';

/** The simulators' origins, and the whole URLs of the webhooks. */
type Reachable = { origins: string[]; urls: string[] };

/** A transport that connects only to what is `reachable`, whatever URL an adapter or a setting gives it. */
export function fencedTransport(reachable: () => Reachable): Transport {
  const transport = createTransport();
  const send = async (request: Outgoing, timeoutMs: number) => {
    const { origins, urls } = reachable();
    const { origin, host } = new URL(request.url);
    if (origins.includes(origin) || urls.includes(request.url)) return transport(request, timeoutMs);
    throw new NotConnected(`No connection: the sandbox does not contact ${host}`);
  };
  return Object.assign(send, { close: () => transport.close() });
}

/**
 * Stops a live gateway from using this database later, when simulators could settle its real transfers. 42501 is
 * PostgreSQL's code for "insufficient privilege".
 */
const BAR_LIVE_ACCOUNTS = `
  create or replace function refuse_live_account() returns trigger language plpgsql as $$ begin
    raise 'a sandbox has used it, so live account % needs another', new.id using errcode = '42501';
  end $$;
  drop trigger if exists sandbox_only on accounts;
  create trigger sandbox_only before insert or update of mode on accounts
    for each row when (new.mode = 'live') execute function refuse_live_account()`;

const exists = async (sql: Sql, table: string): Promise<boolean> =>
  (await sql.query('select where to_regclass($1) is not null', [table])).length > 0;

async function hasLive(sql: Sql, kind: 'transfers' | 'accounts'): Promise<boolean> {
  // During an unfinished upgrade, the rows are in a table named `old_...`.
  const table = (await exists(sql, `old_${kind}`)) ? `old_${kind}` : kind;
  return (await exists(sql, table)) && (await sql.query(`select from ${table} where mode = 'live' limit 1`)).length > 0;
}

/** Refuses a database that has live data, without changing it. Any other is marked so that it can never go live. */
export async function claimDatabase(config: Config, file: string): Promise<void> {
  const database = await openDatabase(config);
  try {
    for (const table of ['transfers', 'accounts'] as const) {
      if (!(await hasLive(database, table))) continue;
      const message = `this database has live ${table}, so the sandbox will not use it. Give it a database of its own, or pass --embedded.`;
      throw new ConfigError([{ file, key: 'database_url', message }]);
    }
    await migrate(database);
    await database.knex.raw(BAR_LIVE_ACCOUNTS);
  } finally {
    await database.close();
  }
}

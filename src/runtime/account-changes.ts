import { join } from 'node:path';
import { type Config, ConfigError } from '../config/load.js';
import type { Mistake } from '../config/yaml-file.js';
import type { Sql } from '../db/database.js';

type InUse = { id: string; adapter: string; mode: string; open: string };

// A transfer on a route may yet go to any of its accounts, but only the present one can have received a request for it.
const IN_USE = `
  select a.id, a.adapter, a.mode, count(*) as open
  from transfers t join accounts a on a.id = t.account_id
  where t.status in ('initiated', 'pending', 'authorised') and a.id <> all($1)
  group by a.id`;

/** The mistakes in a configuration that only the database can show. */
async function conflictsWithDatabase(sql: Sql, config: Config): Promise<Mistake[]> {
  const known = await sql.query<Omit<InUse, 'open'>>('select id, adapter, mode from accounts');
  const unchanged = known.filter(({ id, adapter, mode }) =>
    config.accounts.some((account) => account.id === id && account.adapter.name === adapter && account.mode === mode),
  );
  const inUse =
    unchanged.length === known.length ? [] : await sql.query<InUse>(IN_USE, [unchanged.map(({ id }) => id)]);
  const mistakes: Mistake[] = inUse.map(({ id, adapter, mode, open }) => ({
    file:
      config.accounts.find((account) => account.id === id)?.file ?? join(config.directory, 'providers', `${id}.yaml`),
    message: `account ${id} has ${open} open transfer(s), so it must stay, with adapter ${adapter} and mode ${mode}. Set "enabled: false" and let them finish; give a new account a new id.`,
  }));

  const [durability] = await sql.query<{ fsync: string }>('show fsync');
  if (durability?.fsync === 'off' && config.accounts.some(({ mode }) => mode === 'live')) {
    const message =
      'this server runs with fsync off, so a power cut could lose a payment. Turn fsync on before using a live account.';
    mistakes.push({ file: join(config.directory, 'gateway.yaml'), key: 'database_url', message });
  }
  return mistakes;
}

/** Records the accounts, unless that would strand a transfer. */
export async function registerAccounts(sql: Sql, config: Config): Promise<void> {
  const mistakes = await conflictsWithDatabase(sql, config);
  if (mistakes.length > 0) throw new ConfigError(mistakes);
  const { accounts } = config;
  await sql.query(
    `insert into accounts (id, adapter, mode, due_at) select *, 'epoch' from unnest($1::text[], $2::text[], $3::text[]) order by 1
     on conflict (id) do update set adapter = excluded.adapter, mode = excluded.mode`,
    [accounts.map(({ id }) => id), accounts.map(({ adapter }) => adapter.name), accounts.map(({ mode }) => mode)],
  );
}

/** An import's working tables. They are its own and unlogged, so a large file costs the gateway no locks and no vacuum. */
import { type Sql, storableJson } from '../db/database.js';
import { isoDecimals } from '../domain/money.js';
import { iso } from '../domain/time.js';
import type { Aside, Entry, Movement } from './entries.js';
import type { Extent } from './period.js';

export type Workbench = { sql: Sql; importId: number; account: string; rows: string; links: string };

export type Staged = {
  rows: number;
  asides: Record<Aside | 'duplicates', number>;
  currencies: string[];
  extent: Extent | undefined;
};

const AT_ONCE = 500;

const tablesOf = (importId: number) => ({
  rows: `statement_work_${importId}_rows`,
  links: `statement_work_${importId}_links`,
});

export async function openWorkbench(sql: Sql, importId: number, account: string): Promise<Workbench> {
  const { rows, links } = tablesOf(importId);
  await sql.query(`
    create unlogged table ${rows} (
      n integer, at timestamptz, until timestamptz, kind text, inward boolean, state text, id text collate "C",
      refs text[], amount numeric, refunded numeric, currency text, phone text,
      -- How many decimals the currency has.
      scale integer
    ) with (autovacuum_enabled = false)`);
  // Rank is 1 for the row's own id, and more for each weaker way of finding the transfer.
  await sql.query(`create unlogged table ${links} (n integer primary key, transfer_id text collate "C", rank integer)`);
  return { sql, importId, account, rows, links };
}

export async function dropWorkbench(sql: Sql, importId: number): Promise<void> {
  await sql.query(`drop table if exists ${Object.values(tablesOf(importId)).join(', ')}`);
}

const toRow = ({ at, span, references, ...same }: Entry & Movement) => ({
  ...same,
  at: iso(at),
  until: iso(at + span),
  refs: references,
  scale: isoDecimals(same.currency),
});

async function dropDuplicates({ sql, rows }: Workbench): Promise<number> {
  const [dropped] = await sql.query<{ count: number }>(`
    with dropped as (
      delete from ${rows} where n in (
        select n from (
          select n, row_number() over (partition by id, at, kind, inward, state, amount, currency order by n) copy
          from ${rows}
        ) copies where copy > 1
      ) returning 1
    ) select count(*)::int from dropped`);
  return dropped?.count ?? 0;
}

export async function stage(bench: Workbench, entries: AsyncIterable<Entry>): Promise<Staged> {
  const { sql, rows: table } = bench;
  const asides = { fees: 0, withdrawals: 0, top_ups: 0, not_transfers: 0, unpaid: 0 };
  const extent = { first: Infinity, last: -Infinity, span: Infinity };
  const currencies = new Set<string>();
  const batch: ReturnType<typeof toRow>[] = [];
  const flush = () =>
    sql.query(`insert into ${table} select * from json_populate_recordset(null::${table}, $1)`, [
      storableJson(batch.splice(0)),
    ]);
  let rows = 0;
  for await (const entry of entries) {
    rows += 1;
    extent.first = Math.min(extent.first, entry.at);
    extent.last = Math.max(extent.last, entry.at);
    extent.span = Math.min(extent.span, entry.span);
    if ('aside' in entry) asides[entry.aside] += 1;
    else {
      currencies.add(entry.currency);
      if (batch.push(toRow(entry)) >= AT_ONCE) await flush();
    }
  }
  await flush();
  const duplicates = await dropDuplicates(bench);
  await sql.query(`analyze ${table}`);
  return {
    rows,
    asides: { ...asides, duplicates },
    currencies: [...currencies].toSorted(),
    extent: rows > 0 ? extent : undefined,
  };
}

/**
 * Each import has its own unlogged working tables, so a large file takes no locks on the gateway's tables and leaves
 * nothing to vacuum.
 */
import { type Sql, storableJson } from '../db/database.js';
import { isoDecimals } from '../domain/money.js';
import { iso } from '../domain/time.js';
import type { Aside, AsideMoney, Entry, Movement } from './entries.js';
import type { Extent } from './period.js';
import { knownNames, Pseudonyms } from './pseudonyms.js';

export type Workspace = { sql: Sql; importId: number; account: string; pseudonyms: Pseudonyms } & ReturnType<
  typeof tablesOf
>;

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
  pairs: `statement_work_${importId}_pairs`,
  asides: `statement_work_${importId}_asides`,
  lines: `statement_work_${importId}_lines`,
  bare: `statement_work_${importId}_bare`,
});

export async function openWorkspace(sql: Sql, importId: number, account: string): Promise<Workspace> {
  const tables = tablesOf(importId);
  const { rows, links, asides, lines, bare } = tables;
  await sql.query(`
    create unlogged table ${rows} (
      n integer, at timestamptz, until timestamptz, kind text, inward boolean, state text, id text collate "C",
      refs text[], amount numeric, refunded numeric, currency text, phone_hash text, id_hash text,
      wallet_currency text, settled numeric, fee numeric, balance numeric,
      -- How many decimals the currency has.
      scale integer
    ) with (autovacuum_enabled = false)`);
  // Rank is 1 for a link by the row's own id, and higher for each weaker kind of evidence.
  await sql.query(`create unlogged table ${links} (n integer primary key, transfer_id text collate "C", rank integer)`);
  await sql.query(`
    create unlogged table ${asides} (
      n integer, at timestamptz, kind text, id text collate "C", refs text[], amount numeric, wallet_currency text,
      fee numeric, balance numeric, label text, name_hashes text[]
    ) with (autovacuum_enabled = false)`);
  await sql.query(`
    create unlogged table ${lines} (
      id uuid, n integer, at timestamptz, their_id text, currency text, kind text, amount numeric, balance numeric,
      transfer_id text collate "C", face_amount numeric
    ) with (autovacuum_enabled = false)`);
  // Transfers that have no receipt, each with the hashes that a row could have for its phone number.
  await sql.query(`create unlogged table ${bare} (transfer_id text collate "C" primary key, phone_hashes text[])`);
  return { sql, importId, account, pseudonyms: new Pseudonyms(), ...tables };
}

export async function dropWorkspace(sql: Sql, importId: number): Promise<void> {
  await sql.query(`drop table if exists ${Object.values(tablesOf(importId)).join(', ')}`);
}

const toRow = (pseudonyms: Pseudonyms, { at, span, references, phone, ...same }: Entry & Movement) => ({
  ...same,
  phone_hash: phone && pseudonyms.shownPhone(phone),
  id_hash: pseudonyms.hash(same.id),
  at: iso(at),
  until: iso(at + span),
  refs: references,
  scale: isoDecimals(same.currency),
});

const toAside = (pseudonyms: Pseudonyms, money: AsideMoney) => ({
  ...money,
  label: pseudonyms.hash(money.label),
  name_hashes: [money.id, ...money.refs].map((name) => pseudonyms.hash(name)),
});

async function dropDuplicates({ sql, rows }: Workspace): Promise<number> {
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

/** Collects a table's rows, and inserts them a batch at a time. */
function loader({ sql, account }: Workspace, table: string) {
  const batch: { refs: string[] }[] = [];
  async function flush() {
    const known = await knownNames(
      sql,
      account,
      batch.flatMap(({ refs }) => refs),
    );
    const rows = batch.splice(0).map((row) => ({ ...row, refs: row.refs.map((ref) => (known.has(ref) ? ref : null)) }));
    await sql.query(`insert into ${table} select * from json_populate_recordset(null::${table}, $1)`, [
      storableJson(rows),
    ]);
  }
  return {
    flush,
    add: <Row extends { refs: string[] }>(row: Row) => (batch.push(row) >= AT_ONCE ? flush() : undefined),
  };
}

export async function stage(workspace: Workspace, entries: AsyncIterable<Entry>): Promise<Staged> {
  const { sql, rows: table, pseudonyms } = workspace;
  const asides = { fees: 0, withdrawals: 0, top_ups: 0, not_transfers: 0, unpaid: 0 };
  const extent = { first: Infinity, last: -Infinity, span: Infinity };
  const currencies = new Set<string>();
  const [movements, otherMoney] = [loader(workspace, table), loader(workspace, workspace.asides)];
  let rows = 0;
  for await (const entry of entries) {
    rows += 1;
    extent.first = Math.min(extent.first, entry.at);
    extent.last = Math.max(extent.last, entry.at);
    extent.span = Math.min(extent.span, entry.span);
    if ('aside' in entry) {
      asides[entry.aside] += 1;
      if (entry.money) await otherMoney.add({ ...toAside(pseudonyms, entry.money), n: entry.n, at: iso(entry.at) });
    } else {
      currencies.add(entry.currency);
      await movements.add(toRow(pseudonyms, entry));
    }
  }
  await movements.flush();
  await otherMoney.flush();
  const duplicates = await dropDuplicates(workspace);
  await sql.query(`analyze ${table}`);
  return {
    rows,
    asides: { ...asides, duplicates },
    currencies: [...currencies].toSorted(),
    extent: rows > 0 ? extent : undefined,
  };
}

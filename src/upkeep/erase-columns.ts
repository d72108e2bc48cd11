/** Erases from the sealed columns. Rows are found by their transfer or by a keyed hash, and only those are opened. */
import { type Sql, storableJson } from '../db/database.js';
import { mayHaveUnsealed } from '../store/keys-in-use.js';
import {
  type Row,
  type SealedColumn,
  sealed,
  searchHashes,
  type Stored,
  unseal,
  unsealedTextIn,
} from '../store/sealed.js';
import { SEALED_COLUMNS } from '../store/sealed-columns.js';
import { ERASED } from './traces.js';

/** The person's transfers, the terms that may find them elsewhere, and the pattern that tells if it is them. */
export type Target = { ids: string[]; terms: string[]; traces: string };

type Found = Row & { stored: Stored };

const rowsWhere = (sql: Sql, column: SealedColumn, condition: string, value: unknown): Promise<Found[]> =>
  sql.query(
    `select *, ${column.column} as stored from ${column.table} where ${column.column} is not null and ${condition}`,
    [value],
  );

async function rowsOf(sql: Sql, column: SealedColumn, { ids, terms, traces }: Target): Promise<Found[]> {
  const { keyring } = sql;
  const own = await rowsWhere(sql, column, 'transfer_id = any($1)', ids);
  if (!column.search) return own;
  const candidates = await rowsWhere(sql, column, `${column.search.column} && $1`, searchHashes(keyring, terms));
  // What an earlier release stored has no hashes until it has been sealed.
  const old = (await mayHaveUnsealed(sql))
    ? await rowsWhere(sql, column, `${unsealedTextIn(column)} ~* $1`, traces)
    : [];
  const namesPerson = new RegExp(traces, 'i');
  const others = candidates.filter((row) => namesPerson.test(unseal(keyring, column, row, row.stored)));
  const distinct = new Map([...own, ...others, ...old].map((row) => [column.key.map((name) => row[name]).join(), row]));
  return [...distinct.values()];
}

async function rewrite(sql: Sql, { table, key, column, search }: SealedColumn, rows: Row[]): Promise<void> {
  const columns = search ? [column, search.column] : [column];
  const given = rows.map((row) => Object.fromEntries([...key, ...columns].map((name) => [name, row[name]])));
  await sql.query(
    `update ${table} stored set ${columns.map((name) => `${name} = given.${name}`).join()}
     from json_populate_recordset(null::${table}, $1) given
     where ${key.map((name) => `stored.${name} = given.${name}`).join(' and ')}`,
    [storableJson(given)],
  );
}

/** Deletes the values that are about the person. Resolves with how many, by table. */
export async function clearColumns(sql: Sql, target: Target, dryRun = false): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  for (const column of SEALED_COLUMNS.filter(({ erasure }) => erasure === 'clear')) {
    const rows = await rowsOf(sql, column, target);
    counts[column.table] = (counts[column.table] ?? 0) + rows.length;
    const blank = { [column.column]: null, ...(column.search && { [column.search.column]: null }) };
    if (!dryRun)
      await rewrite(
        sql,
        column,
        rows.map((row) => ({ ...row, ...blank })),
      );
  }
  return counts;
}

/** Takes the person's names and numbers out of the texts that tell what happened to the money. */
export async function scrubColumns(sql: Sql, target: Target): Promise<void> {
  const { keyring } = sql;
  const traces = new RegExp(target.traces, 'gi');
  for (const column of SEALED_COLUMNS.filter(({ erasure }) => erasure === 'scrub')) {
    const changed = (await rowsOf(sql, column, target)).flatMap((row) => {
      const text = unseal(keyring, column, row, row.stored);
      const scrubbed = text.replace(traces, ERASED);
      return scrubbed === text ? [] : { ...row, ...sealed(keyring, column, row, scrubbed) };
    });
    await rewrite(sql, column, changed);
  }
}

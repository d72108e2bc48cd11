/** The `batch_rows` table. */
import { type Sql, storableJson, unseen } from '../db/database.js';
import { sealed, unseal } from '../store/sealed.js';
import { BATCH_ROW } from '../store/sealed-columns.js';
import { type Entry, findingsOf, type Line } from './entry.js';
import { giveWay } from './give-way.js';

export type Refusal = { code: string; message: string };

export type Row = {
  line: number;
  /** Undefined once it has been erased. */
  entry: Entry | undefined;
  transfer_id: string | null;
  earlier_ids: string[];
  refusal: Refusal | null;
};

export type StoredRow = Omit<Row, 'entry'> & { batch_id: string; content: string | null };

/** The wallet that the check expects to pay a row. The amount is in minor units. */
export type Plan = { account_id: string; wallet: string; amount: string };

export const UNSTARTED = 'transfer_id is null and refusal is null';

export function openRow<Stored extends StoredRow>({ keyring }: Sql, { content, ...row }: Stored) {
  return {
    ...row,
    entry: content === null ? undefined : (JSON.parse(unseal(keyring, BATCH_ROW, row, content)) as Entry),
  };
}

/** A page of rows in the file's order. `condition` is SQL about the table's columns. */
export async function rowsAfter(
  sql: Sql,
  id: string,
  after: number,
  limit: number,
  condition = 'true',
): Promise<Row[]> {
  // The limit is hidden from the planner. It has no statistics on a new batch, and would sort all its rows for each page.
  const stored = await sql.query<StoredRow>(
    `select batch_id, line, content, transfer_id, earlier_ids, refusal from batch_rows
     where batch_id = $1 and line > $2 and ${condition} order by line limit ${unseen(3, 'int')}`,
    [id, after, limit],
  );
  const rows: Row[] = [];
  for (const row of stored) rows.push(await giveWay(openRow(sql, row)));
  return rows;
}

const sealedRow = ({ keyring }: Sql, id: string, line: number, json: string) => ({
  line,
  ...sealed(keyring, BATCH_ROW, { batch_id: id, line }, json),
});

export async function insertRows(sql: Sql, id: string, lines: Line[]): Promise<void> {
  const rows = [];
  for (const [line, json] of lines) rows.push(await giveWay(sealedRow(sql, id, line, json)));
  await sql.query(
    `insert into batch_rows (batch_id, line, content, hashes)
     select $1, * from json_to_recordset($2) fresh (line int, content text, hashes bigint[]) on conflict do nothing`,
    [id, JSON.stringify(rows)],
  );
}

export type CheckedRow = { line: number; entry: Entry; plan?: Plan | undefined };

/** Stores what the check found. It skips a row that has been erased, and does nothing once the check is over. */
export async function storeChecked(sql: Sql, id: string, checked: CheckedRow[]): Promise<void> {
  const rows = [];
  for (const { line, entry, plan } of checked) {
    const flagged = Object.values(findingsOf(entry)).flat().length > 0;
    rows.push(await giveWay({ ...sealedRow(sql, id, line, storableJson(entry)), flagged, ...plan }));
  }
  await sql.query(
    `update batch_rows r set (content, hashes, flagged, account_id, wallet, amount) =
       (c.content, c.hashes, c.flagged, c.account_id, c.wallet, c.amount)
     from json_to_recordset($2) c (line int, content text, hashes bigint[], flagged boolean, account_id text, wallet text, amount bigint)
     where r.batch_id = $1 and r.line = c.line and r.line between $3 and $4 and r.content is not null
       and exists (select from batches where id = $1 and status = 'checking')`,
    [id, JSON.stringify(rows), checked[0]?.line, checked.at(-1)?.line],
  );
}

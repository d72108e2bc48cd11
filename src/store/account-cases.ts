/** Cases about an account. A case about a transfer is stored by the writer, in the same commit as its cause. */
import { type Sql, storableJson } from '../db/database.js';
import type { CaseKind } from '../domain/transfer/case-kinds.js';
import { sealCase, sealResolution } from './cases.js';

export type AccountCase = { key: string; kind: CaseKind; account: string; summary: string };

async function open(sql: Sql, now: number, cases: AccountCase[], once: boolean): Promise<number> {
  const opened = await sql.query(
    `insert into cases (key, kind, account_id, summary, opened_at)
     select c.*, $2 from json_to_recordset($1) c (key text, kind text, account text, summary text)
     where not ($3 and exists (select from cases where key = c.key offset 0)) order by c.key
     on conflict (key) where closed_at is null and transfer_id is null do nothing returning 1`,
    [storableJson(cases.map((one) => sealCase(sql.keyring, one))), new Date(now), once],
  );
  return opened.length;
}

/** Does nothing while a case with this key is open. */
export const openAccountCase = (sql: Sql, now: number, one: AccountCase): Promise<number> =>
  open(sql, now, [one], false);

/** Opens each of these, unless a case with its key was ever opened. Resolves with how many it opened. */
export const openAccountCasesOnce = (sql: Sql, now: number, cases: AccountCase[]): Promise<number> =>
  open(sql, now, cases, true);

export async function closeAccountCase(sql: Sql, now: number, key: string, resolution: string): Promise<void> {
  await sql.query(
    'update cases set closed_at = $2, resolution = $3 where key = $1 and closed_at is null and transfer_id is null',
    [key, new Date(now), sealResolution(sql.keyring, key, resolution)],
  );
}

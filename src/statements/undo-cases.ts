/** What undoing an import does to cases. */
import type { Sql } from '../db/database.js';
import type { Gateway } from '../runtime/gateway.js';
import { openAccountCase } from '../store/account-cases.js';
import { sealCase, unsealCase } from '../store/cases.js';
import { caseKeysOf, closeCases, closedBy, closeTransferCase, inChunks } from './cases.js';
import { gapKey } from './gaps.js';
import type { Summary } from './import.js';
import { balanceBreakInWords, mendedBy } from './posting.js';

export type StoredImport = {
  id: number;
  account: string;
  scope: string;
  summary: Summary;
  started_at: Date;
  is_undone: boolean;
};
type Case = {
  id: string;
  key: string;
  resolution: string | null;
  transfer_id: string | null;
  summary: string;
  is_open: boolean;
};

export async function casesWhere(sql: Sql, condition: string, values: unknown[]): Promise<Case[]> {
  const text = `select id, key, transfer_id, summary, resolution, closed_at is null as is_open from cases where ${condition}`;
  return (await sql.query<Case>(text, values)).map((one) => unsealCase(sql.keyring, one));
}

/**
 * Closes cases and renames their keys. A break opens a case only if its key was never used, so this lets a later import
 * report it again. A case's texts are sealed together with its key, so they are sealed anew.
 */
export async function retire(sql: Sql, now: number, cases: Case[], resolution: string): Promise<void> {
  const retired = cases.map((one) =>
    sealCase(sql.keyring, { ...one, key: `undone ${one.key}`, resolution: one.resolution ?? resolution }),
  );
  await sql.query(
    `update cases set key = r.key, summary = r.summary, resolution = r.resolution, closed_at = coalesce(closed_at, $2)
     from json_to_recordset($1) r (id bigint, key text, summary text, resolution text) where cases.id = r.id`,
    [JSON.stringify(retired), new Date(now)],
  );
}

export const resolutionOf = ({ id }: StoredImport) => `Statement import ${id} was undone.`;

async function* keysOf(sql: Sql, { id, account, scope, summary }: StoredImport): AsyncGenerator<string[]> {
  yield* caseKeysOf(sql, id, account);
  yield (summary.gaps ?? []).map((gap) => gapKey(account, scope, gap));
  const jumps = (summary.balance_breaks ?? []).map(balanceBreakInWords);
  if (jumps.length === 0) return;
  const cases = await casesWhere(sql, `account_id = $1 and key like 'balance:%'`, [account]);
  yield cases.filter((one) => jumps.includes(one.summary)).map(({ key }) => key);
}

/**
 * Closes the cases of the breaks that only this import found. A case opened before `since` belongs to an import that
 * retention has removed, and stays.
 */
export async function withdrawCases(
  gateway: Gateway,
  undone: StoredImport,
  otherImports: StoredImport[],
  since: Date,
): Promise<number> {
  const { database } = gateway;
  const keys = new Set<string>();
  for await (const page of keysOf(database, undone)) for (const key of page) keys.add(key);
  for (const other of keys.size > 0 ? otherImports : []) {
    for await (const page of keysOf(database, other)) for (const key of page) keys.delete(key);
  }
  const resolution = resolutionOf(undone);
  let closed = 0;
  for (const all = [...keys]; all.length > 0; ) {
    const cases = await casesWhere(database, 'key = any($1) and opened_at >= $2', [all.splice(-500), since]);
    await inChunks(cases, async ({ key, transfer_id: id }) => {
      if (id !== null) await closeTransferCase(gateway, id, key, resolution);
    });
    await retire(database, gateway.clock(), cases, resolution);
    closed += cases.filter(({ is_open }) => is_open).length;
  }
  return closed;
}

/** Reopens the cases that this import closed, unless a later import would have closed them too. */
export async function reopenCases(
  gateway: Gateway,
  undone: StoredImport,
  otherImports: StoredImport[],
): Promise<number> {
  const { id: importId, account } = undone;
  const { database, writer } = gateway;
  const kind = 'statement_break';
  const closedThen = await casesWhere(
    database,
    `kind = $1 and account_id = $2 and closed_at between $3 and $3::timestamptz + interval '1 day' and key not like 'undone %'`,
    [kind, account, undone.started_at],
  );
  const cases = closedThen.filter(({ resolution }) =>
    [closedBy(importId), mendedBy(importId)].includes(resolution ?? ''),
  );
  await inChunks(cases, ({ key, transfer_id: id, summary }) =>
    id === null
      ? openAccountCase(database, gateway.clock(), { key, kind, account, summary })
      : writer.submit({
          ids: [id],
          decide: (draft) => draft.openCase(draft.edit(id), kind, summary, key.slice(`${id}:${kind}:`.length)),
        }),
  );
  let reopened = cases.length;
  for (const later of otherImports.filter(({ id }) => id > importId)) {
    if (reopened > 0) reopened -= await closeCases({ gateway, importId: later.id, account });
  }
  return Math.max(0, reopened);
}

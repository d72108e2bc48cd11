/** Takes back an import that was made in error: its cases, its postings and its claim on a period. */
import { setAlert } from '../alerts/conditions.js';
import type { Sql } from '../db/database.js';
import { Problem } from '../domain/problem.js';
import { pairBankLines } from '../float/bank-lines.js';
import { lockLedger, postOpening } from '../float/ledger.js';
import { postLines } from '../float/post-lines.js';
import type { Gateway } from '../runtime/gateway.js';
import { openAccountCase } from '../store/account-cases.js';
import { sealCase, unsealCase } from '../store/cases.js';
import { caseKeysOf, closeCases, closedBy, inTurns } from './cases.js';
import { gapKey } from './gaps.js';
import type { Summary } from './import.js';
import { balanceBreakInWords, mendedBy } from './posting.js';

export type Undone = {
  import_id: number;
  account: string;
  cases_closed: number;
  cases_reopened: number;
  postings_reversed: number;
  /** Ledger lines that another import lists too. They stay, as this import last wrote them. */
  lines_kept: number;
};

type Stored = { id: number; account: string; scope: string; summary: Summary; started_at: Date; is_undone: boolean };
type Case = {
  id: string;
  key: string;
  resolution: string | null;
  transfer_id: string | null;
  summary: string;
  is_open: boolean;
};

const IMPORTS = `
  select id, account_id as account, scope, summary, started_at, undone_at is not null as is_undone
  from statement_imports where summary is not null`;

async function casesWhere(sql: Sql, condition: string, values: unknown[]): Promise<Case[]> {
  const text = `select id, key, transfer_id, summary, resolution, closed_at is null as is_open from cases where ${condition}`;
  return (await sql.query<Case>(text, values)).map((one) => unsealCase(sql.keyring, one));
}

/**
 * Closes cases and frees their keys, since a break opens a case only if its key was never used. Their texts are sealed
 * to the key, so they are sealed again.
 */
async function retire(sql: Sql, now: number, cases: Case[], resolution: string): Promise<void> {
  const retired = cases.map((one) =>
    sealCase(sql.keyring, { ...one, key: `undone ${one.key}`, resolution: one.resolution ?? resolution }),
  );
  await sql.query(
    `update cases set key = r.key, summary = r.summary, resolution = r.resolution, closed_at = coalesce(closed_at, $2)
     from json_to_recordset($1) r (id bigint, key text, summary text, resolution text) where cases.id = r.id`,
    [JSON.stringify(retired), new Date(now)],
  );
}

const resolutionOf = ({ id }: Stored) => `Statement import ${id} was undone.`;

async function* keysOf(sql: Sql, { id, account, scope, summary }: Stored): AsyncGenerator<string[]> {
  yield* caseKeysOf(sql, id, account);
  yield (summary.gaps ?? []).map((gap) => gapKey(account, scope, gap));
  const jumps = (summary.balance_breaks ?? []).map(balanceBreakInWords);
  if (jumps.length === 0) return;
  const cases = await casesWhere(sql, `account_id = $1 and key like 'balance:%'`, [account]);
  yield cases.filter((one) => jumps.includes(one.summary)).map(({ key }) => key);
}

/** Closes the cases of the breaks that only this import found. One from before `since` is an older import's. */
async function withdrawCases(gateway: Gateway, undone: Stored, standing: Stored[], since: Date): Promise<number> {
  const { database, writer } = gateway;
  const keys = new Set<string>();
  for await (const page of keysOf(database, undone)) for (const key of page) keys.add(key);
  for (const other of keys.size > 0 ? standing : []) {
    for await (const page of keysOf(database, other)) for (const key of page) keys.delete(key);
  }
  const resolution = resolutionOf(undone);
  let closed = 0;
  for (const all = [...keys]; all.length > 0; ) {
    const cases = await casesWhere(database, 'key = any($1) and opened_at >= $2', [all.splice(-500), since]);
    await inTurns(cases, async ({ key, transfer_id: id }) => {
      if (id === null) return;
      const name = key.slice(id.length + 1);
      await writer.submit({ ids: [id], decide: (draft) => draft.closeCase(draft.edit(id), name, resolution) });
    });
    await retire(database, gateway.clock(), cases, resolution);
    closed += cases.filter(({ is_open }) => is_open).length;
  }
  return closed;
}

/** Opens again what this import closed, unless a later one would have closed it too. */
async function reopenCases(gateway: Gateway, undone: Stored, standing: Stored[]): Promise<number> {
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
  await inTurns(cases, ({ key, transfer_id: id, summary }) =>
    id === null
      ? openAccountCase(database, gateway.clock(), { key, kind, account, summary })
      : writer.submit({
          ids: [id],
          decide: (draft) => draft.openCase(draft.edit(id), kind, summary, key.slice(`${id}:${kind}:`.length)),
        }),
  );
  let reopened = cases.length;
  for (const later of standing.filter(({ id }) => id > importId)) {
    if (reopened > 0) reopened -= await closeCases({ gateway, importId: later.id, account });
  }
  return Math.max(0, reopened);
}

// A transfer's fee is worked out from all of its fee lines, so those that stay are posted again too.
const DROP_LINES = `
  with dropped as (
    delete from wallet_lines where account_id = $1 and import_ids = array[$2::int]
    returning id, kind, transfer_id, face_wallet
  )
  select id, kind = 'withdrawal' as is_withdrawal from dropped where kind <> 'principal' or face_wallet is not null
  union
  select l.id, false from dropped join wallet_lines l using (transfer_id) where dropped.kind = 'fee' and l.kind = 'fee'`;

const SHARE_LINES = `
  with kept as (
    update wallet_lines set import_ids = array_remove(import_ids, $2::int) where account_id = $1 and $2 = any(import_ids)
    returning 1
  ) select count(*)::int from kept`;

async function reversePostings(sql: Sql, now: number, undone: Stored) {
  const { id: importId, account } = undone;
  const count = async (text: string, values: unknown[]) =>
    (await sql.query<{ count: number }>(text, values))[0]?.count ?? 0;
  const lines = await sql.query<{ id: string; is_withdrawal: boolean }>(DROP_LINES, [account, importId]);
  const lines_kept = await count(SHARE_LINES, [account, importId]);
  await sql.query('delete from wallet_statements where account_id = $1 and import_id = $2', [account, importId]);
  const ids = lines.map(({ id }) => id);
  await postLines(sql, now, account, { importId, ids: [...ids, ...(await pairBankLines(sql, now, account))] });
  const wallets = await sql.query<{ wallet: string }>('select wallet from wallet_balances where account_id = $1', [
    account,
  ]);
  for (const { wallet } of wallets) await postOpening(sql, now, { account, wallet, since: 0, importId });

  const keys = lines.flatMap(({ id, is_withdrawal }) => (is_withdrawal ? `withdrawal:${id}` : []));
  const cases = await casesWhere(sql, 'key = any($1)', [keys]);
  await retire(sql, now, cases, resolutionOf(undone));
  const postings_reversed = await count(
    `select count(*)::int from postings
     where (line_id = any($1) or (kind = 'opening' and account_id = $4)) and import_id = $2 and recorded_at = $3`,
    [ids, importId, new Date(now), account],
  );
  return { closed: cases.filter(({ is_open }) => is_open).length, postings_reversed, lines_kept };
}

async function endAlert(gateway: Gateway, sql: Sql, undone: Stored): Promise<void> {
  const begun = await sql.query<{ key: string }>(
    `select key from alert_conditions where kind = 'statement' and data ->> 'import_id' = $1`,
    [`${undone.id}`],
  );
  const data = { provider: undone.account, import_id: undone.id, summary: resolutionOf(undone) };
  for (const { key } of begun)
    await setAlert(gateway, { kind: 'statement', subject: key.slice('statement:'.length), holds: false, data }, sql);
}

export const undoneInWords = (undone: Undone): string =>
  `Import ${undone.import_id} at ${undone.account} is undone. Cases closed: ${undone.cases_closed}, opened again: ` +
  `${undone.cases_reopened}. Reversing postings: ${undone.postings_reversed}.` +
  (undone.lines_kept > 0 ? ` ${undone.lines_kept} ledger line(s) stay, since another import lists them too.` : '');

/** `record` writes the audit entry, in the transaction that ends the work. If it is cut short, run it again. */
export async function undoImport(
  gateway: Gateway,
  importId: number,
  record: (undone: Undone, sql: Sql) => Promise<void>,
): Promise<Undone> {
  const { database } = gateway;
  const [stored] = await database.query<Stored>(`${IMPORTS} and id = $1::bigint`, [importId]);
  if (!stored) throw new Problem('not_found', `There is no import ${importId}, or retention has removed it.`);
  const already = new Problem('invalid_state', `Import ${importId} is already undone.`);
  if (stored.is_undone) throw already;
  const { account } = stored;
  const all = await database.query<Stored>(`${IMPORTS} and account_id = $1 order by id`, [account]);
  const standing = all.filter(({ id, is_undone }) => id !== importId && !is_undone);
  const withdrawn = await withdrawCases(gateway, stored, standing, (all[0] ?? stored).started_at);
  const cases_reopened = await reopenCases(gateway, stored, standing);

  return database.transaction(async (sql) => {
    await lockLedger(sql, account);
    const now = gateway.clock();
    const marked = await sql.query(
      'update statement_imports set undone_at = $2, period = null where id = $1 and undone_at is null returning 1',
      [importId, new Date(now)],
    );
    if (marked.length === 0) throw already;
    const { closed, ...ledger } = await reversePostings(sql, now, stored);
    await sql.query('delete from statement_rows where import_id = $1', [importId]);
    await endAlert(gateway, sql, stored);
    const undone = { import_id: importId, account, cases_closed: withdrawn + closed, cases_reopened, ...ledger };
    await record(undone, sql);
    return undone;
  });
}

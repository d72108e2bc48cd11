/** Undoes an import that was made in error: its cases, its postings and its coverage of a period. */
import { setAlert } from '../alerts/conditions.js';
import type { Sql } from '../db/database.js';
import { Problem } from '../domain/problem.js';
import { pairBankLines, withdrawalCaseKey } from '../float/bank-lines.js';
import { lockLedger, postedWallets, postOpening } from '../float/ledger.js';
import { postLines } from '../float/post-lines.js';
import type { Gateway } from '../runtime/gateway.js';
import { casesWhere, reopenCases, resolutionOf, retire, type StoredImport, withdrawCases } from './undo-cases.js';

export type Undone = {
  import_id: number;
  account: string;
  cases_closed: number;
  cases_reopened: number;
  postings_reversed: number;
  /** Ledger lines that another import lists too. They stay, as this import last wrote them. */
  lines_kept: number;
};

const IMPORTS = `
  select id, account_id as account, scope, summary, started_at, undone_at is not null as is_undone
  from statement_imports where summary is not null`;

// A transfer's fee is worked out from all of its fee lines, so those that stay are posted again too.
const DROP_LINES = `
  with dropped as (
    delete from wallet_lines where account_id = $1 and import_ids = array[$2::int]
    returning id, kind, transfer_id, face_wallet
  )
  select id, kind = 'withdrawal' as is_withdrawal from dropped where kind <> 'principal' or face_wallet is not null
  union
  select l.id, false from dropped join wallet_lines l using (transfer_id) where dropped.kind = 'fee' and l.kind = 'fee'`;

const DETACH_SHARED_LINES = `
  with kept as (
    update wallet_lines set import_ids = array_remove(import_ids, $2::int) where account_id = $1 and $2 = any(import_ids)
    returning 1
  ) select count(*)::int from kept`;

async function reversePostings(sql: Sql, now: number, undone: StoredImport) {
  const { id: importId, account } = undone;
  const count = async (text: string, values: unknown[]) =>
    (await sql.query<{ count: number }>(text, values))[0]?.count ?? 0;
  const lines = await sql.query<{ id: string; is_withdrawal: boolean }>(DROP_LINES, [account, importId]);
  const lines_kept = await count(DETACH_SHARED_LINES, [account, importId]);
  await sql.query('delete from wallet_statements where account_id = $1 and import_id = $2', [account, importId]);
  const ids = lines.map(({ id }) => id);
  await postLines(sql, now, account, { importId, ids: [...ids, ...(await pairBankLines(sql, now, account))] });
  for (const wallet of await postedWallets(sql, account))
    await postOpening(sql, now, { account, wallet, since: 0, importId });

  const keys = lines.flatMap(({ id, is_withdrawal }) => (is_withdrawal ? withdrawalCaseKey(id) : []));
  const cases = await casesWhere(sql, 'key = any($1)', [keys]);
  await retire(sql, now, cases, resolutionOf(undone));
  const postings_reversed = await count(
    `select count(*)::int from postings
     where (line_id = any($1) or (kind = 'opening' and account_id = $4)) and import_id = $2 and recorded_at = $3`,
    [ids, importId, new Date(now), account],
  );
  return { closed: cases.filter(({ is_open }) => is_open).length, postings_reversed, lines_kept };
}

async function endAlert(gateway: Gateway, sql: Sql, undone: StoredImport): Promise<void> {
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

/** `record` writes the audit entry, in the final transaction. An undo that is interrupted can safely be run again. */
export async function undoImport(
  gateway: Gateway,
  importId: number,
  record: (undone: Undone, sql: Sql) => Promise<void>,
): Promise<Undone> {
  const { database } = gateway;
  const [stored] = await database.query<StoredImport>(`${IMPORTS} and id = $1::bigint`, [importId]);
  if (!stored) throw new Problem('not_found', `There is no import ${importId}, or retention has removed it.`);
  const already = new Problem('invalid_state', `Import ${importId} is already undone.`);
  if (stored.is_undone) throw already;
  const { account } = stored;
  const all = await database.query<StoredImport>(`${IMPORTS} and account_id = $1 order by id`, [account]);
  const otherImports = all.filter(({ id, is_undone }) => id !== importId && !is_undone);
  const withdrawn = await withdrawCases(gateway, stored, otherImports, (all[0] ?? stored).started_at);
  const cases_reopened = await reopenCases(gateway, stored, otherImports);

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

/** Pairs a statement's top-ups and withdrawals with those that were recorded by hand, whichever came first. */
import type { Sql } from '../db/database.js';
import { iso } from '../domain/time.js';
import { closeAccountCase, openAccountCasesOnce } from '../store/account-cases.js';
import { sumInWords } from './figures.js';

/** How far apart in time a pair may be. A bank transfer that is made on Friday can arrive on Monday. */
const NEAR = `interval '4 days'`;

// Pairs with the same reference are preferred, and then those that are nearest in time.
const CANDIDATES = `
  select l.id as line, e.id as entry
  from float_entries e join wallet_lines l using (account_id, wallet, kind)
  where e.account_id = $1 and e.state = 'recorded' and l.kind in ('top_up', 'withdrawal') and l.entry_id is null
    and not exists (select from wallet_lines where entry_id = e.id)
    and (lower(e.reference) = lower(l.their_id) or (e.amount = l.amount and l.at between e.at - ${NEAR} and e.at + ${NEAR}))
  order by lower(e.reference) = lower(l.their_id) desc, abs(extract(epoch from l.at - e.at)), e.id, l.id`;

export const withdrawalCaseKey = (lineId: string) => `withdrawal:${lineId}`;

/** Resolves with the ids of the lines that it paired. The caller must post those lines again. */
export async function pairBankLines(sql: Sql, now: number, account: string): Promise<string[]> {
  const pairs = new Map<string, string>();
  for (const { line, entry } of await sql.query<{ line: string; entry: string }>(CANDIDATES, [account])) {
    if (pairs.has(line) || [...pairs.values()].includes(entry)) continue;
    pairs.set(line, entry);
    const [paired] = await sql.query<{ agrees: boolean }>(
      `update wallet_lines l set entry_id = e.id from float_entries e where l.id = $1 and e.id = $2
       returning l.amount = e.amount as agrees`,
      [line, entry],
    );
    if (paired?.agrees) await closeAccountCase(sql, now, withdrawalCaseKey(line), 'It has now been recorded.');
  }
  return [...pairs.keys()];
}

type Withdrawal = { id: string; wallet: string; their_id: string; at: Date; amount: string; recorded: string | null };

function summaryOf({ wallet, their_id, at, amount, recorded }: Withdrawal): string {
  const what = `The statement shows a withdrawal of ${sumInWords(amount, wallet)} at ${iso(+at)}${their_id && ` (${their_id})`}`;
  return recorded
    ? `${what}, and ${sumInWords(recorded, wallet)} was recorded. Find out why they differ.`
    : `${what} that nobody recorded. If it was yours, record it${their_id && ' with that id as its reference'}. If not, tell the provider at once.`;
}

/** Resolves with how many cases it opened. */
export async function openWithdrawalCases(sql: Sql, now: number, account: string, importId: number): Promise<number> {
  const unrecorded = await sql.query<Withdrawal>(
    `select l.id, l.wallet, l.their_id, l.at, -l.amount as amount, -e.amount as recorded
     from wallet_lines l left join float_entries e on e.id = l.entry_id
     where l.account_id = $1 and l.kind = 'withdrawal' and $2 = any(l.import_ids) and l.amount < 0
       and e.amount is distinct from l.amount`,
    [account, importId],
  );
  return openAccountCasesOnce(
    sql,
    now,
    unrecorded.map((line) => ({
      key: withdrawalCaseKey(line.id),
      kind: 'unrecorded_withdrawal',
      account,
      summary: summaryOf(line),
    })),
  );
}

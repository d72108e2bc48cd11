/** Reads an import's findings: the individual rows and transfers behind its counts. */
import type { Sql } from '../db/database.js';
import { formatMinor, formatMoney, money } from '../domain/money.js';
import { REASONS, type Reason, type Verdict } from './reasons.js';

export type Finding = {
  /** Its place among the findings of its verdict, for `after`. */
  cursor: number;
  /** The row's number as a spreadsheet shows it. Null for a transfer that has no row. */
  row: number | null;
  transfer_id: string | null;
  statement: { id: string; time: string; state: string; amount: string; currency: string } | null;
  gateway: { status: string; amount: string; currency: string } | null;
  reason: Reason;
  explanation: string;
};

type Stored = { n: number; reason: Reason; transfer_id: string | null } & (
  | { their_id: null }
  | { their_id: string; their_time: Date; their_state: string; their_amount: string; their_currency: string }
) &
  ({ our_status: null } | { our_status: string; our_amount: string; our_currency: string });

const PAGE = 500;

const toFinding = (row: Stored): Finding => ({
  cursor: row.n,
  row: row.their_id === null ? null : row.n,
  transfer_id: row.transfer_id,
  statement:
    row.their_id === null
      ? null
      : {
          id: row.their_id,
          time: row.their_time.toISOString(),
          state: row.their_state,
          amount: formatMoney(money(row.their_amount, row.their_currency)),
          currency: row.their_currency,
        },
  gateway:
    row.our_status === null
      ? null
      : {
          status: row.our_status,
          amount: formatMinor(BigInt(row.our_amount), row.our_currency),
          currency: row.our_currency,
        },
  reason: row.reason,
  explanation: REASONS[row.reason][1],
});

export async function findingsPage(
  sql: Sql,
  importId: number,
  verdict: Verdict,
  { after = 0, limit }: { after?: number | undefined; limit: number },
): Promise<Finding[]> {
  const rows = await sql.query<Stored>(
    'select * from statement_rows where import_id = $1 and verdict = $2 and n > $3 order by n limit $4',
    [importId, verdict, after, limit],
  );
  return rows.map(toFinding);
}

/** All of them, a page at a time. */
export async function* findingPages(sql: Sql, importId: number, verdict: Verdict): AsyncGenerator<Finding[]> {
  for (let after: number | undefined = 0; after !== undefined; ) {
    const page: Finding[] = await findingsPage(sql, importId, verdict, { after, limit: PAGE });
    if (page.length > 0) yield page;
    after = page[PAGE - 1]?.cursor;
  }
}

export function inWords({ row, statement, gateway, explanation }: Finding): string {
  const theirs =
    statement &&
    `Row ${row}: ${statement.id}, ${statement.currency} ${statement.amount}, ${statement.state}, at ${statement.time}.`;
  const ours = gateway && `Gateway: ${gateway.currency} ${gateway.amount}, ${gateway.status}.`;
  return [explanation, theirs, ours].filter(Boolean).join(' ');
}

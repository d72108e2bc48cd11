/** Flutterwave's lists by period. Each is filtered by when a row was created, and shows the row as it is now. */
import {
  DAY,
  given,
  HOUR,
  inTurn,
  type Json,
  lookUp,
  type Pager,
  refs,
  required,
  type StatementFeed,
  type StatementPage,
  type StatementRow,
  type SweepPage,
  text,
} from '../../src/adapter/index.js';
import type { Client } from './client.js';
import { figureAt, flwRefOf, statusIn, TRANSACTIONS, TRANSFERS, transactionFinding } from './statuses.js';

export function sweep(client: Client): Pager<SweepPage> {
  /** `reachMs` is how old a row can be when it changes. */
  const changesIn =
    (path: string, reachMs: number): Pager<SweepPage> =>
    async (from, to, cursor) => {
      const { rows, next } = await client.pageOf(path, +from - reachMs, +to, cursor);
      const changes = rows.map((row) => {
        const transaction = text(row, 'transaction_id', 'tx_id', 'TransactionId');
        const id = [path, required(row, 'id'), text(row, 'status')].join(' ');
        return { id, about: refs(transaction ? { transaction } : { flw_ref: flwRefOf(row) }) };
      });
      return { observations: [], changes, next };
    };
  return inTurn(changesIn('/refunds', 0), changesIn('/chargebacks', 120 * DAY));
}

const stateOf = (meaning: string | undefined) =>
  lookUp({ succeeded: 'paid', failed: 'unpaid' } as const, meaning) ?? 'pending';

const basics = (row: Json) => ({
  id: required(row, 'id'),
  at: Date.parse(required(row, 'created_at')),
  amount: given(figureAt(row, 'amount'), 'amount'),
});

function transactionRow(row: Json): StatementRow {
  const finding = transactionFinding(row);
  return {
    ...basics(row),
    references: [text(row, 'tx_ref')],
    type: 'collection',
    state: stateOf(statusIn(TRANSACTIONS, row)),
    fee: finding.kind === 'succeeded' && !finding.feeOnTop ? finding.fee : undefined,
  };
}

const transferRow = (row: Json): StatementRow => ({
  ...basics(row),
  references: [text(row, 'reference')],
  type: 'payout',
  state: stateOf(statusIn(TRANSFERS, row)),
  fee: figureAt(row, 'fee', text(row, 'debit_currency', 'currency')),
});

/** Refunds are left out, as their list states no currency. The sweep finds them. */
export function statement(client: Client): StatementFeed {
  const rowsIn =
    (path: string, toRow: (row: Json) => StatementRow): Pager<StatementPage> =>
    async (from, to, cursor) => {
      const { rows, next } = await client.pageOf(path, +from, +to, cursor);
      return { rows: rows.map(toRow), next };
    };
  return {
    name: "Flutterwave's lists of transactions and transfers",
    covers: ['collection', 'payout'],
    lagMs: HOUR,
    page: inTurn(rowsIn('/transactions', transactionRow), rowsIn('/transfers', transferRow)),
  };
}

/** Flutterwave's lists by period. Each is filtered by when a row was created, and shows the row as it is now. */
import {
  changesIn,
  DAY,
  given,
  HOUR,
  inTurn,
  type Json,
  type ListedChange,
  lookUp,
  type Pager,
  type RowList,
  refs,
  required,
  rowsIn,
  type StatementFeed,
  type StatementRow,
  type SweepPage,
  text,
} from '../../src/adapter/index.js';
import type { Client } from './client.js';
import {
  figureAt,
  flwRefOf,
  statusIn,
  TRANSACTIONS,
  TRANSFERS,
  transactionFinding,
  transactionOf,
  transferFee,
} from './statuses.js';

const listAt =
  (client: Client, path: string): RowList =>
  (from, to, cursor) =>
    client.pageOf(path, +from, +to, cursor);

const changeAt =
  (path: string) =>
  (row: Json): ListedChange => {
    const transaction = transactionOf(row);
    const id = [path, required(row, 'id'), text(row, 'status')].join(' ');
    return { id, about: refs(transaction ? { transaction } : { flw_ref: flwRefOf(row) }) };
  };

export const sweep = (client: Client): Pager<SweepPage> =>
  inTurn(
    changesIn(listAt(client, '/refunds'), changeAt('/refunds')),
    changesIn(listAt(client, '/chargebacks'), changeAt('/chargebacks'), 120 * DAY),
  );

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
  fee: transferFee(row),
});

/** Refunds are left out, as their list states no currency. The sweep finds them. */
export const statement = (client: Client): StatementFeed => ({
  name: "Flutterwave's lists of transactions and transfers",
  covers: ['collection', 'payout'],
  lagMs: HOUR,
  page: inTurn(
    rowsIn(listAt(client, '/transactions'), transactionRow),
    rowsIn(listAt(client, '/transfers'), transferRow),
  ),
});

/** Paystack's lists by period. Each is filtered by when a row was created, and shows the row as it is now. */
import {
  changesIn,
  DAY,
  given,
  HOUR,
  inTurn,
  type Json,
  type ListedChange,
  lookUp,
  negated,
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
import { type Client, transactionOf } from './client.js';
import { amountAt, amountPaid, disputeOf, feeAt, hasFeeOnTop, REFUNDS, stageOf, TRANSFERS } from './statuses.js';

/** With `status`, only the rows that have it. That filter is applied again here, in case Paystack ignores it. */
const listAt =
  (client: Client, path: string, status?: string): RowList =>
  async (from, to, cursor) => {
    const filter = { from: from.toISOString(), to: to.toISOString(), ...(status && { status }) };
    const { rows, next } = await client.pageOf(path, filter, cursor);
    return { rows: rows.filter((row) => !status || text(row, 'status') === status), next };
  };

const changeAt =
  (path: string) =>
  (row: Json): ListedChange => ({
    id: [path, required(row, 'id'), text(row, 'status'), text(row, 'resolution')].join(' '),
    about: refs(path === '/transfer' ? { key: text(row, 'reference') } : { transaction: transactionOf(row) }),
  });

export const sweep = (client: Client): Pager<SweepPage> =>
  inTurn(
    changesIn(listAt(client, '/refund'), changeAt('/refund')),
    changesIn(listAt(client, '/dispute'), changeAt('/dispute'), 120 * DAY),
    changesIn(listAt(client, '/transfer', 'reversed'), changeAt('/transfer'), 30 * DAY),
  );

const STATES = { paid: 'paid', succeeded: 'paid', undone: 'reversed', failed: 'unpaid', expired: 'unpaid' } as const;

/** Anything else is pending, since an unpaid page can still be paid, and an unknown status settles nothing. */
const stateOf = (meaning: string | undefined) => lookUp(STATES, meaning) ?? 'pending';

const createdAt = (row: Json) => Date.parse(required(row, 'createdAt', 'created_at'));

const transactionRow = (row: Json): StatementRow => ({
  id: required(row, 'reference'),
  at: createdAt(row),
  type: 'collection',
  state: stateOf(stageOf(row)),
  amount: given(amountPaid(row), 'amount'),
  fee: hasFeeOnTop(row) ? undefined : feeAt(row, 'fees'),
});

const transferRow = (row: Json): StatementRow => ({
  id: required(row, 'reference', 'transfer_code'),
  at: createdAt(row),
  type: 'payout',
  state: stateOf(lookUp(TRANSFERS, text(row, 'status'))),
  amount: given(amountAt(row, 'amount'), 'amount'),
  fee: text(row, 'status') === 'success' ? feeAt(row, 'fee_charged') : undefined,
});

const refundRow = (row: Json): StatementRow => ({
  id: required(row, 'id'),
  references: [transactionOf(row)],
  at: createdAt(row),
  type: disputeOf(row) ? 'reversal' : 'refund',
  state: stateOf(lookUp(REFUNDS, text(row, 'status'))),
  amount: negated(given(amountAt(row, 'amount'), 'amount')),
});

export const statement = (client: Client): StatementFeed => ({
  name: "Paystack's lists of transactions, transfers and refunds",
  covers: ['collection', 'payout', 'refund'],
  lagMs: HOUR,
  page: inTurn(
    rowsIn(listAt(client, '/transaction'), transactionRow),
    rowsIn(listAt(client, '/transfer'), transferRow),
    rowsIn(listAt(client, '/refund'), refundRow),
  ),
});

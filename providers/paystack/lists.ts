/** Paystack's lists by period. Each is filtered by when a row was created, and shows the row as it is now. */
import {
  DAY,
  given,
  HOUR,
  inTurn,
  type Json,
  lookUp,
  negated,
  type Pager,
  refs,
  required,
  type StatementFeed,
  type StatementPage,
  type StatementRow,
  type SweepPage,
  text,
} from '../../src/adapter/index.js';
import { type Client, transactionOf } from './client.js';
import { amountAt, amountPaid, disputeOf, feeAt, hasFeeOnTop, REFUNDS, stageOf, TRANSFERS } from './statuses.js';

const period = (from: number, to: Date) => ({ from: new Date(from).toISOString(), to: to.toISOString() });

export function sweep(client: Client): Pager<SweepPage> {
  /** `reachMs` is how old a row can be when it changes. `status` leaves out those that have not. */
  const changesIn =
    (path: string, reachMs: number, status?: string): Pager<SweepPage> =>
    async (from, to, cursor) => {
      const filter = { ...period(+from - reachMs, to), ...(status && { status }) };
      const { rows, next } = await client.pageOf(path, filter, cursor);
      const changes = rows
        .filter((row) => !status || text(row, 'status') === status)
        .map((row) => ({
          id: [path, required(row, 'id'), text(row, 'status'), text(row, 'resolution')].join(' '),
          about: refs(path === '/transfer' ? { key: text(row, 'reference') } : { transaction: transactionOf(row) }),
        }));
      return { observations: [], changes, next };
    };
  return inTurn(
    changesIn('/refund', 0),
    changesIn('/dispute', 120 * DAY),
    changesIn('/transfer', 30 * DAY, 'reversed'),
  );
}

const STATES = { paid: 'paid', succeeded: 'paid', undone: 'reversed', failed: 'unpaid', expired: 'unpaid' } as const;

/** A page that nobody has paid can still be paid, and a status that is not known settles nothing. */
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

export function statement(client: Client): StatementFeed {
  const rowsIn =
    (path: string, toRow: (row: Json) => StatementRow): Pager<StatementPage> =>
    async (from, to, cursor) => {
      const { rows, next } = await client.pageOf(path, period(+from, to), cursor);
      return { rows: rows.map(toRow), next };
    };
  return {
    name: "Paystack's lists of transactions, transfers and refunds",
    covers: ['collection', 'payout', 'refund'],
    lagMs: HOUR,
    page: inTurn(
      rowsIn('/transaction', transactionRow),
      rowsIn('/transfer', transferRow),
      rowsIn('/refund', refundRow),
    ),
  };
}

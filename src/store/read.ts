/** Reading transfers outside a decision. */
import type { Sql } from '../db/database.js';
import { isTransferId } from '../domain/ids.js';
import { mainAttempt, type Transfer } from '../domain/transfer/transfer.js';
import { fromRow, TRANSFER_COLUMNS, type TransferRow } from './rows.js';

const PAGE = 500;

/** `condition` is SQL about the table's plain columns, and may end in an order. */
export async function transfersWhere(sql: Sql, condition: string, values: unknown[]): Promise<Transfer[]> {
  const rows = await sql.query<TransferRow>(`select ${TRANSFER_COLUMNS} from transfers where ${condition}`, values);
  return rows.map((row) => fromRow(sql.keyring, row));
}

/** A query to build on, whose rows `fromRow` reads. */
export const selectTransfers = ({ knex }: Sql) => knex('transfers').select<TransferRow[]>(knex.raw(TRANSFER_COLUMNS));

export async function readTransfer(sql: Sql, id: string): Promise<Transfer | undefined> {
  return isTransferId(id) ? (await transfersWhere(sql, 'id = $1', [id]))[0] : undefined;
}

const WITHOUT_RECEIPT = `
  type = 'collection' and receipt is null and status in ('pending', 'succeeded', 'refunded', 'reversed')
  and account_id = $1 and amount = $2 and (sent_at, id) > ($3, $4) and origin = 'app'
  order by sent_at, id limit ${PAGE}`;

/** The account's collections that have the payment's amount, were sent after `since`, and have no receipt yet. */
export async function* withoutReceipt(sql: Sql, payment: Transfer, since: number): AsyncGenerator<Transfer> {
  for (let after = [new Date(since), '']; ; ) {
    const page = await transfersWhere(sql, WITHOUT_RECEIPT, [payment.account, payment.amount, ...after]);
    yield* page;
    const last = page[PAGE - 1];
    if (!last) return;
    after = [new Date(mainAttempt(last).sends.firstAt ?? since), last.id];
  }
}

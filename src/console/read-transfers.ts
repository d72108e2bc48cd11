import type { Sql } from '../db/database.js';
import { Problem } from '../domain/problem.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { readTransfer, transfersWhere } from '../store/read.js';

export async function existingTransfer({ database }: Gateway, id = ''): Promise<Transfer> {
  const transfer = await readTransfer(database, id);
  if (!transfer) throw new Problem('not_found', 'There is no such transfer.');
  return transfer;
}

export const refundsOf = (sql: Sql, id: string): Promise<Transfer[]> =>
  transfersWhere(sql, 'parent_id = $1 order by created_at', [id]);

export async function transfersById(sql: Sql, ids: string[]): Promise<Map<string, Transfer>> {
  return new Map((await transfersWhere(sql, 'id = any($1)', [ids])).map((transfer) => [transfer.id, transfer]));
}

import assert from 'node:assert/strict';
import { runSql } from '../test/support/postgres.js';

export const rowsOf = async <Row>(url: string, text: string, values: unknown[] = []): Promise<Row[]> =>
  (await runSql(url, text, values)) as Row[];

export async function rowOf<Row>(url: string, text: string, values: unknown[] = []): Promise<Row> {
  const [row] = await rowsOf<Row>(url, text, values);
  assert.ok(row, `No row for: ${text}`);
  return row;
}

export async function twoAtATime(url: string, statements: string[]): Promise<void> {
  const queue = statements.values();
  const work = async () => {
    for (const statement of queue) await runSql(url, `set maintenance_work_mem = '512MB'; set jit = off; ${statement}`);
  };
  await Promise.all([work(), work()]);
}

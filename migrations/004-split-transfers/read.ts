/** Reads the old transfers in the order in which they were made, which is nearly their order on disk. */
import type { Knex } from 'knex';
import type { Transfer } from './format-1.js';

export type Cursor = [createdAt: string, id: string];

export const START: Cursor = ['-infinity', ''];

const PAGE = 500;

const TIMES = ['updated_at', 'closed_at', 'settled_at', 'expires_at', 'due_at']
  .map((column) => `round(date_part('epoch', ${column}) * 1000) as ${column}`)
  .join();

const READ = `
  select id, to_json(created_at) as place, app_id, type, status, account_id, currency, amount, settled, refunded, reversed,
    reference, phone, waiting_reason, outcome_source, ${TIMES}, details, state,
    (select json_build_object('phone', phone, 'state', state) from old_transfers where id = t.parent_id) as collection,
    (select json_object_agg(substr(key, length(t.id) + 2), summary order by id) from cases where transfer_id = t.id) as cases,
    (select coalesce('[' || string_agg(body, ',' order by sequence) || ']', '[]') from old_events where transfer_id = t.id) as events
  from old_transfers t where (created_at, id) > (?::timestamptz, ?) order by created_at, id limit ${PAGE}`;

export async function readPage(knex: Knex, after: Cursor): Promise<Transfer[]> {
  const { rows } = await knex.raw(READ, after);
  return rows.map((row: { events: string }) => ({ ...row, events: JSON.parse(row.events) }));
}

import type { Sql } from '../db/database.js';
import { TRANSFER_TYPES, type TransferType } from '../domain/observation.js';
import { invalidField } from '../domain/problem.js';
import { SEARCH_TERMS } from '../domain/transfer/personal-data.js';
import { STATUSES, type Status } from '../domain/transfer/status.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import { idsWithHash } from '../store/personal-data.js';
import { readTransfer } from '../store/read.js';
import { fromRow, storedReferences, TRANSFER_COLUMNS, type TransferRow } from '../store/rows.js';
import { searchHashes } from '../store/sealed.js';

export type Filter = {
  reference?: string | undefined;
  status?: Status | undefined;
  type?: TransferType | undefined;
  parent_id?: string | undefined;
  provider?: string | undefined;
  /** In international form. */
  phone?: string | undefined;
  needs_review?: boolean | undefined;
  batch_id?: string | undefined;
  from?: Date | undefined;
  to?: Date | undefined;
  after?: string | undefined;
  limit: number;
};

const UNDER_REVIEW = 'select transfer_id from cases where closed_at is null and transfer_id is not null';

/** The expression must match the one in the index `transfers_by_app`, or Postgres will not use that index. */
const TIME = `(created_at at time zone 'UTC')`;
const GIVEN_TIME = `(?::timestamptz at time zone 'UTC')`;

/** An app's transfers, newest first. The cursor is the id of the last one seen. */
export async function listTransfers(
  sql: Sql,
  appId: string,
  filter: Filter,
): Promise<{ data: Transfer[]; next: string | null }> {
  const { from, to, after, limit, type, status, reference, parent_id, provider, phone, needs_review, batch_id } =
    filter;
  const ofOneKind = sql
    .knex('transfers')
    .where({ app_id: appId, provisional: false })
    .whereRaw('type = wanted_type and status = wanted_status');
  if (reference !== undefined) ofOneKind.whereIn('reference', storedReferences(sql.keyring, [reference]));
  if (parent_id !== undefined) ofOneKind.where({ parent_id });
  if (provider !== undefined) ofOneKind.where({ account_id: provider });
  if (batch_id !== undefined) ofOneKind.where({ batch_id });
  if (phone !== undefined)
    ofOneKind.whereRaw(`id = any(array(${idsWithHash('?')}))`, [
      searchHashes(sql.keyring, [SEARCH_TERMS.phone(phone)]),
    ]);
  if (needs_review !== undefined)
    ofOneKind.whereRaw(needs_review ? `id = any(array(${UNDER_REVIEW}))` : `id not in (${UNDER_REVIEW})`);
  if (from) ofOneKind.whereRaw(`${TIME} >= ${GIVEN_TIME}`, [from]);
  if (to) ofOneKind.whereRaw(`${TIME} < ${GIVEN_TIME}`, [to]);
  if (after) {
    const last = await readTransfer(sql, after);
    if (last?.appId !== appId) throw invalidField('after', 'must be the "next" of an earlier page.');
    ofOneKind.whereRaw(`(${TIME}, id) < (${GIVEN_TIME}, ?)`, [new Date(last.createdAt), last.id]);
  }
  // This reads one page for each type and status from the index, and keeps the newest rows of them all. A rare status
  // or a small app is then listed as quickly as any other.
  const { rows }: { rows: TransferRow[] } = await sql.knex.raw(
    `select ${TRANSFER_COLUMNS} from unnest(?::text[]) wanted_type, unnest(?::text[]) wanted_status, lateral ? transfers
     order by created_at desc, id desc limit ?`,
    [
      type ? [type] : [...TRANSFER_TYPES],
      status ? [status] : [...STATUSES],
      ofOneKind.orderByRaw(`${TIME} desc, id desc`).limit(limit + 1),
      limit + 1,
    ],
  );
  const data = rows.slice(0, limit).map((row) => fromRow(sql.keyring, row));
  return { data, next: rows.length > limit ? (data.at(-1)?.id ?? null) : null };
}

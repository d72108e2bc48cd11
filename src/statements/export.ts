import type { Readable } from 'node:stream';
import type { Sql } from '../db/database.js';
import type { TransferType } from '../domain/observation.js';
import type { Party } from '../domain/request.js';
import type { Status } from '../domain/transfer/status.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import { present } from '../domain/transfer/view.js';
import { selectTransfers } from '../store/read.js';
import { fromRow, type TransferRow } from '../store/rows.js';
import { csvOf } from './csv.js';
import { type Bounds, readBounds, type TypedPeriod } from './period.js';

/** `from` and `to` apply to the time at which a transfer was created. */
export type ExportFilter = TypedPeriod & {
  timeZone?: string | undefined;
  account?: string | undefined;
  app?: string | undefined;
  type?: TransferType | undefined;
  status?: Status | undefined;
};

const PAGE = 1000;

const ROLES = ['sender', 'recipient'] as const;
const PARTY_FIELDS: (keyof Party)[] = [
  'first_name',
  'last_name',
  'date_of_birth',
  'nationality',
  'country',
  'address',
  'phone',
  'id_type',
  'id_number',
  'relationship',
  'amount',
  'currency',
  'purpose',
  'source_of_funds',
];

const COLUMNS = [
  'id',
  'created_at',
  'settled_at',
  'app',
  'provider',
  'mode',
  'type',
  'status',
  'currency',
  'amount',
  'amount_settled',
  'amount_refunded',
  'amount_reversed',
  'fee',
  'fee_currency',
  'reference',
  'provider_reference',
  'receipt',
  'phone',
  'description',
  'failure_code',
  'needs_review',
  'parent_id',
  'batch_id',
  'name',
  'country',
  'network',
  'bank_code',
  'bank_account_number',
  'merchant_number',
  'merchant_account',
  'name_match',
  'paid_to',
  ...ROLES.flatMap((role) => PARTY_FIELDS.map((field) => `${role}_${field}` as const)),
  'provider_fields',
] as const;

function flattened(transfer: Transfer) {
  const { fee, failure, bank, merchant, ...view } = present(transfer);
  const { details } = transfer;
  const parties = ROLES.flatMap((role) =>
    Object.entries(details[role] ?? {}).map(([field, value]) => [`${role}_${field}`, value]),
  );
  return {
    ...view,
    ...Object.fromEntries(parties),
    app: transfer.appId,
    fee: fee?.amount,
    fee_currency: fee?.currency,
    failure_code: failure?.code,
    bank_code: bank?.code,
    bank_account_number: bank?.account_number,
    merchant_number: merchant?.number,
    merchant_account: merchant?.account,
    provider_fields: details.provider_fields && JSON.stringify(details.provider_fields),
  };
}

async function* transfersIn(sql: Sql, { account, app, type, status }: ExportFilter, { from, to }: Bounds) {
  const wanted = selectTransfers(sql).where({ provisional: false }).orderBy(['created_at', 'id']).limit(PAGE);
  for (const [column, value] of Object.entries({ account_id: account, app_id: app, type, status })) {
    if (value !== undefined) wanted.where(column, value);
  }
  if (from !== undefined) wanted.where('created_at', '>=', new Date(from));
  if (to !== undefined) wanted.where('created_at', '<', new Date(to));
  let last: TransferRow | undefined;
  do {
    const query = wanted.clone();
    if (last) query.whereRaw('(created_at, id) > (?, ?)', [last.created_at, last.id]);
    const page: TransferRow[] = await query;
    yield* page.map((row) => flattened(fromRow(sql.keyring, row)));
    last = page[PAGE - 1];
  } while (last);
}

/** The transfers as CSV, oldest first. */
export function exportTransfers(sql: Sql, filter: ExportFilter): Readable {
  return csvOf(COLUMNS, transfersIn(sql, filter, readBounds(filter, filter.timeZone ?? 'UTC')));
}

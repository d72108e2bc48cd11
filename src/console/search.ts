/** Searches and lists transfers. Every statement here is answered from an index. */
import { getCountries } from 'libphonenumber-js';
import type { Sql } from '../db/database.js';
import type { TransferType } from '../domain/observation.js';
import { withoutInvisible } from '../domain/text.js';
import { readPhone } from '../domain/phone.js';
import { SEARCH_TERMS } from '../domain/transfer/personal-data.js';
import { isOpen, isUnpaid, STATUSES, type Status } from '../domain/transfer/status.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { idsWithHash } from '../store/personal-data.js';
import { selectTransfers } from '../store/read.js';
import { fromRow, storedReferences, TRANSFER_COLUMNS, type TransferRow } from '../store/rows.js';
import { searchHashes } from '../store/sealed.js';

/** Filters that stand for several statuses. `not_paid` has the statuses that the overview counts as not paid. */
const STATUS_GROUPS = {
  open: STATUSES.filter(isOpen),
  not_paid: STATUSES.filter((status) => isUnpaid(status) || status === 'reversed'),
};

/** The position of the last transfer on the page before. */
export type Cursor = { createdAt: number; id: string };
export type Found = { transfers: Transfer[]; more: boolean };

const PAGE = 50;

const toPage = ({ keyring }: Sql, rows: TransferRow[]): Found => ({
  transfers: rows.slice(0, PAGE).map((row) => fromRow(keyring, row)),
  more: rows.length > PAGE,
});
const bound = (after: Cursor | undefined) => (after ? [new Date(after.createdAt), after.id] : ['infinity', '']);

/** Every phone number that the text could stand for. An account without a country can serve any, so all are tried. */
function phonesSpeltBy({ setup }: Gateway, text: string): string[] {
  const countries = [...setup.accounts.values()].flatMap(({ country }) => country ?? getCountries());
  const plain = text.replace(/^\(\+/, '+(');
  return [...new Set([undefined, ...new Set(countries)].flatMap((country) => readPhone(plain, country)?.e164 ?? []))];
}

/**
 * Leaves out duplicate reports of a payment that is booked as another transfer. They would look like cancelled
 * payments.
 */
const NOT_A_SECOND_REPORT = `not (provisional and status = 'cancelled')`;

// `offset 0` keeps the planner from walking the whole table by time in the hope of an early match.
const SEARCH = `
  select ${TRANSFER_COLUMNS} from (
    select * from transfers
    where id = any($1::text[] || array(
        select transfer_id from refs where value = any($1) union all select transfer_id from events where id = any($1)))
      or reference = any($5) or reference = lower($6) or (lower(reference) = lower($6) and reference <> lower(reference))
      or receipt = any($1) or provider_reference = any($1)
      or (id = any(array(${idsWithHash('$2')})) and ${NOT_A_SECOND_REPORT})
    offset 0
  ) transfers where (created_at, id) < ($3, $4) order by created_at desc, id desc limit ${PAGE + 1}`;

/** Transfers with this id, event id, reference, receipt, provider's id, phone number or bank account number, newest first. */
export async function search(gateway: Gateway, typed: string, after?: Cursor): Promise<Found> {
  const text = withoutInvisible(typed).trim();
  const spellings = [...new Set([typed, text, text.toUpperCase(), text.toLowerCase()])];
  const terms = [...phonesSpeltBy(gateway, text).map(SEARCH_TERMS.phone), SEARCH_TERMS.bankAccount(text)];
  const { database } = gateway;
  const [hashes, references] = [searchHashes(database.keyring, terms), storedReferences(database.keyring, spellings)];
  return toPage(database, await database.query(SEARCH, [spellings, hashes, ...bound(after), references, text]));
}

export type Filter = {
  status?: Status | keyof typeof STATUS_GROUPS | undefined;
  type?: TransferType | undefined;
  account?: string | undefined;
  /** The filter `open` ignores the period, because open transfers are few and the old ones matter most. */
  period: { from: Date; to: Date };
};

/** Counting stops at this number, so that a busy week cannot make the list slow. */
export const MOST_COUNTED = 100_000;

function filtered(sql: Sql, { status, type, account, period }: Filter) {
  const query = selectTransfers(sql).whereRaw(NOT_A_SECOND_REPORT);
  if (status !== 'open') query.where('created_at', '>=', period.from).where('created_at', '<', period.to);
  // As on the overview, whose figures link here, payments that are not booked are left out.
  if (status === 'open' || status === 'not_paid')
    query.whereIn('status', STATUS_GROUPS[status]).whereRaw('not provisional');
  else if (status) query.where({ status });
  if (type) query.where({ type });
  if (account) query.where({ account_id: account });
  return query;
}

export async function browse(sql: Sql, filter: Filter, after?: Cursor): Promise<Found & { total: number }> {
  const query = filtered(sql, filter).whereRaw('(created_at, id) < (?, ?)', bound(after));
  const page = toPage(sql, await query.orderByRaw('created_at desc, id desc').limit(PAGE + 1));
  const { sql: all, bindings } = filtered(sql, filter)
    .clearSelect()
    .select('id')
    .limit(MOST_COUNTED)
    .toSQL()
    .toNative();
  const [counted] = await sql.query<{ total: number }>(`select count(*)::int as total from (${all}) found`, [
    ...bindings,
  ]);
  return { ...page, total: counted?.total ?? 0 };
}

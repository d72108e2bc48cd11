/** Finding transfers. Every statement here is answered from an index. */
import { getCountries } from 'libphonenumber-js';
import type { Sql } from '../db/database.js';
import type { TransferType } from '../domain/observation.js';
import { withoutInvisible } from '../domain/pasted.js';
import { readPhone } from '../domain/phone.js';
import { SEARCH_TERMS } from '../domain/transfer/personal-data.js';
import { isOpen, STATUSES, type Status } from '../domain/transfer/status.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { idsWithHash } from '../store/personal-data.js';
import { selectTransfers, transfersWhere } from '../store/read.js';
import { fromRow, storedReferences, TRANSFER_COLUMNS, type TransferRow } from '../store/rows.js';
import { searchHashes } from '../store/sealed.js';

const OPEN_STATUSES = STATUSES.filter(isOpen);

/** The position of the last transfer on the page before. */
export type Cursor = { createdAt: number; id: string };
export type Found = { transfers: Transfer[]; more: boolean };

const PAGE = 50;

const toPage = ({ keyring }: Sql, rows: TransferRow[]): Found => ({
  transfers: rows.slice(0, PAGE).map((row) => fromRow(keyring, row)),
  more: rows.length > PAGE,
});
const bound = (after: Cursor | undefined) => (after ? [new Date(after.createdAt), after.id] : ['infinity', '']);

/** Every number that the text could spell. An account without a country of its own can serve any. */
function phonesSpeltBy({ setup }: Gateway, text: string): string[] {
  const countries = [...setup.accounts.values()].flatMap(({ country }) => country ?? getCountries());
  // A number copied from a contact card or a chat comes wrapped in invisible direction marks.
  const plain = text.replace(/\p{Cf}/gu, '').replace(/^\(\+/, '+(');
  return [...new Set([undefined, ...new Set(countries)].flatMap((country) => readPhone(plain, country)?.e164 ?? []))];
}

/** A second report of a payment that is booked as another transfer. In a list it would pass for a cancelled payment. */
const NOT_A_SECOND_REPORT = `not (provisional and status = 'cancelled')`;

// `offset 0` keeps the planner from walking the whole table by time in the hope of an early match.
const SEARCH = `
  select ${TRANSFER_COLUMNS} from (
    select * from transfers
    where id = any($1::text[] || array(
        select transfer_id from refs where value = any($1) union all select transfer_id from events where id = any($1)))
      or reference = any($5) or receipt = any($1) or provider_reference = any($1)
      or (id = any(array(${idsWithHash('$2')})) and ${NOT_A_SECOND_REPORT})
    offset 0
  ) transfers where (created_at, id) < ($3, $4) order by created_at desc, id desc limit ${PAGE + 1}`;

/** Transfers with this id, event id, reference, receipt, provider's id, phone number or bank account number, newest first. */
export async function search(gateway: Gateway, text: string, after?: Cursor): Promise<Found> {
  const spellings = [...new Set([text, text.toUpperCase(), text.toLowerCase()])];
  const terms = [
    ...phonesSpeltBy(gateway, text).map(SEARCH_TERMS.phone),
    SEARCH_TERMS.bankAccount(withoutInvisible(text)),
  ];
  const { database } = gateway;
  const [hashes, references] = [searchHashes(database.keyring, terms), storedReferences(database.keyring, spellings)];
  return toPage(database, await database.query(SEARCH, [spellings, hashes, ...bound(after), references]));
}

export type Filter = {
  status?: Status | 'open' | undefined;
  type?: TransferType | undefined;
  account?: string | undefined;
  /** Open transfers are few, and are listed whatever their age. */
  period: { from: Date; to: Date };
};

export async function browse(sql: Sql, { status, type, account, period }: Filter, after?: Cursor): Promise<Found> {
  const query = selectTransfers(sql).whereRaw('(created_at, id) < (?, ?)', bound(after)).whereRaw(NOT_A_SECOND_REPORT);
  if (status === 'open') query.whereIn('status', OPEN_STATUSES);
  else query.where('created_at', '>=', period.from).where('created_at', '<', period.to);
  if (status && status !== 'open') query.where({ status });
  if (type) query.where({ type });
  if (account) query.where({ account_id: account });
  return toPage(sql, await query.orderByRaw('created_at desc, id desc').limit(PAGE + 1));
}

export const refundsOf = (sql: Sql, id: string): Promise<Transfer[]> =>
  transfersWhere(sql, 'parent_id = $1 order by created_at', [id]);

export async function transfersById(sql: Sql, ids: string[]): Promise<Map<string, Transfer>> {
  return new Map((await transfersWhere(sql, 'id = any($1)', [ids])).map((transfer) => [transfer.id, transfer]));
}

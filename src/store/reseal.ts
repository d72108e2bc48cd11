/** Seals stored values again under the first key, a page of one column at a time. What they say does not change. */
import { type Sql, storableJson } from '../db/database.js';
import { type Keyring, NO_KEY } from '../db/keyring.js';
import { type EventRow, eventColumns, openPayload, takeWords } from './events.js';
import { bytea } from './packing.js';
import { personalDataRow } from './personal-data.js';
import { fromRow, sealedColumnsOf, TRANSFER_COLUMNS, type TransferRow, unpackState } from './rows.js';
import { keyIdIn, type Row, type SealedColumn, sealed, type Stored, unseal } from './sealed.js';
import { EVENT_WORDS, PERSONAL_DATA, SEALED_COLUMNS, TRANSFER_WORDS } from './sealed-columns.js';

/** `unsealed` skips values that are under another key, because other instances may still be sealing with that key. */
export type Scope = 'unsealed' | 'all';

export type Place = Pick<SealedColumn, 'table' | 'column' | 'key'> & {
  /** SQL for the id of the key that a row's value is under. Null where it has no value. */
  keyId: string;
  /** `select … from …`, giving the primary key and all that `redo` needs. */
  source: string;
  /** The row's new values, by column. */
  redo(keyring: Keyring, row: never): Row;
};

const PAGE = 500;

function keyIdOf(column: SealedColumn): string {
  const keyId = keyIdIn(column);
  const isForged = `${column.alwaysSealed ?? 'false'} and ${keyId} = '${NO_KEY.id}'`;
  return `case when ${column.column} is null or ${isForged} then null else ${keyId} end`;
}

const plain = (column: SealedColumn): Place => ({
  ...column,
  keyId: keyIdOf(column),
  source: `select *, ${column.column} as stored from ${column.table}`,
  redo: (keyring, row: Row & { stored: Stored }) =>
    sealed(keyring, column, row, unseal(keyring, column, row, row.stored)),
});

const TRANSFERS: Place = {
  ...TRANSFER_WORDS,
  keyId: keyIdIn(TRANSFER_WORDS),
  source: `select ${TRANSFER_COLUMNS} from transfers`,
  redo: (keyring, row: TransferRow) => sealedColumnsOf(keyring, fromRow(keyring, row)),
};

const PEOPLE: Place = {
  ...PERSONAL_DATA,
  keyId: keyIdIn(PERSONAL_DATA),
  source: `select transfer_id, ${TRANSFER_COLUMNS} from personal_data join transfers on id = transfer_id`,
  redo(keyring, row: TransferRow) {
    const { content, hashes } = personalDataRow(keyring, fromRow(keyring, row));
    return { content, hashes };
  },
};

const EVENTS: Place = {
  ...EVENT_WORDS,
  keyId: `case when sealed = '' then null else ${keyIdIn(EVENT_WORDS)} end`,
  source: 'select *, (select state from transfers where id = events.transfer_id) from events',
  redo(keyring, row: EventRow & { state: Buffer }) {
    const payload = openPayload(keyring, row);
    return eventColumns(keyring, row.id, payload, takeWords(payload, unpackState(row.state).incoming !== undefined));
  },
};

export const secondFactorContext = (operator: string): string => `the second factor of ${operator}`;

const SECOND_FACTORS: Place = {
  table: 'second_factors',
  column: 'sealed_secret',
  key: ['operator'],
  keyId: `encode(substring(sealed_secret for 4), 'hex')`,
  source: 'select operator, sealed_secret from second_factors',
  redo(keyring, { operator, sealed_secret }: { operator: string; sealed_secret: Buffer }) {
    const context = secondFactorContext(operator);
    return { sealed_secret: bytea(keyring.seal(keyring.open(sealed_secret, context), context)) };
  },
};

export const PLACES: Place[] = [PEOPLE, TRANSFERS, EVENTS, SECOND_FACTORS, ...SEALED_COLUMNS.map(plain)];

const keyOf = ({ key }: Place, row: Row): Row => Object.fromEntries(key.map((name) => [name, row[name]]));

/** Locked rows are skipped. So this cannot deadlock, and delays a payment for no longer than one page takes. */
async function reseal(sql: Sql, place: Place, isStale: string, wanted: Row[]): Promise<number> {
  const { table, key } = place;
  const given = `json_populate_recordset(null::${table}, $1)`;
  const isGiven = `(${key.join()}) in (select ${key.join()} from ${given})`;
  const locked = await sql.query<Row>(
    `select ${key.join()} from ${table} where ${isGiven} and ${isStale} for no key update skip locked`,
    [storableJson(wanted)],
  );
  // Read after the locks were taken, so that nothing in it can be out of date.
  const rows = await sql.query<Row>(`${place.source} where ${isGiven}`, [storableJson(locked)]);
  const changes = rows.map((row) => ({ ...place.redo(sql.keyring, row as never), ...keyOf(place, row) }));
  if (!changes[0]) return 0;
  const columns = Object.keys(changes[0]).filter((name) => !key.includes(name));
  await sql.query(
    `update ${table} stored set ${columns.map((name) => `${name} = given.${name}`).join()}
     from ${given} given where ${key.map((name) => `stored.${name} = given.${name}`).join(' and ')}`,
    [storableJson(changes)],
  );
  return changes.length;
}

/**
 * Call it in a transaction. `after` and `next` are primary keys, and `next` is undefined at the end of the table. If a
 * locked row was skipped, `next` equals `after`, so that the caller tries the same page again.
 */
export async function resealPage(sql: Sql, place: Place, scope: Scope, after: Row | null) {
  const { table, key, keyId } = place;
  const isStale = scope === 'all' ? `${keyId} <> '${sql.keyring.first.id}'` : `${keyId} = '${NO_KEY.id}'`;
  const start = after ? `where (${key.join()}) > (${key.map((_, index) => `$${index + 1}`).join()})` : '';
  const page = await sql.query<Row>(
    `select ${key.join()}, ${isStale} as stale from ${table} ${start} order by ${key.join()} limit ${PAGE}`,
    after ? key.map((name) => after[name]) : [],
  );
  const stale = page.filter((row) => row['stale']);
  const count = stale.length > 0 ? await reseal(sql, place, isStale, stale) : 0;
  const last = page[PAGE - 1];
  return { count, next: count < stale.length ? after : last && keyOf(place, last) };
}

/** How a column keeps its values sealed under `data_keys`, and how they are searched. sealed-columns.ts lists them. */
import { createHash } from 'node:crypto';
import { storableText } from '../db/database.js';
import { type DataKey, type Keyring, NO_KEY } from '../db/keyring.js';
import { bytea, pack, unpack } from './packing.js';

export type Row = Record<string, unknown>;

export type SealedColumn = {
  table: string;
  column: string;
  /** The table's primary key. */
  key: string[];
  /** A value opens only in a row that has the same values in these columns. By default they are the primary key. */
  boundTo?: string[];
  /** The column's type is `bytea`, and not `text`. The large tables use it, since base64 would add a third. */
  bytes?: true;
  /** A `bytea` value is compressed with this before it is sealed. */
  dictionary?: Buffer;
  /** A `bigint[]` column beside it, with a keyed hash of each term that finds the row. */
  search?: { column: string; termsOf(text: string, row: Row): string[] };
  /**
   * What erasure does in the rows that have the `transfer_id` of one of the person's transfers, or that `search` finds.
   * `clear` sets the value to null, and `scrub` replaces the person's names and numbers in it.
   */
  erasure: 'clear' | 'scrub' | 'keep';
  /** SQL for the rows that have always been sealed. An unsealed value in one was forged, so it must never be sealed. */
  alwaysSealed?: string;
};

/** A value as the driver gives it: bytes from a `bytea` column, and a string from any other. */
export type Stored = string | Buffer;

// A sealed text is `sealed:`, the key's id, a colon and base64. Sealed bytes start with 0xff, which UTF-8 never has, and
// then the key's id. Any other value was stored while there was no key, and is read as it stands.
const SEALED_TEXT = /^sealed:([0-9a-f]{8}):/;
const SEALED_BYTE = 0xff;
const isSealedInSql = (column: string): string => `substring(${column} for 1) = '\\xff'`;

/** SQL for the id of the key that sealed the column's value. */
export const keyIdIn = ({ column, bytes }: SealedColumn): string =>
  bytes
    ? `case when ${isSealedInSql(column)} then encode(substring(${column} from 2 for 4), 'hex') else '${NO_KEY.id}' end`
    : `coalesce(substring(left(${column}, 16) from '${SEALED_TEXT.source}'), '${NO_KEY.id}')`;

/** SQL for the text of a value that is not sealed. It is null for one that is. */
export const unsealedTextIn = (sealedColumn: SealedColumn): string => {
  const { column, bytes } = sealedColumn;
  return `case when ${keyIdIn(sealedColumn)} = '${NO_KEY.id}' then ${bytes ? `convert_from(${column}, 'UTF8')` : column} end`;
};

const contextOf = ({ table, column, key, boundTo = key }: SealedColumn, row: Row): string =>
  `${table}.${column} of ${boundTo.map((name) => row[name]).join(' ')}`;

/** Returns what to give PostgreSQL for the column, as a parameter or inside JSON. */
export function seal(keyring: Keyring, column: SealedColumn, row: Row, anyText: string): string {
  const { bytes, dictionary } = column;
  const text = storableText(anyText);
  if (keyring.first === NO_KEY) return bytes ? bytea(Buffer.from(text)) : text;
  const { id, idBytes } = keyring.first;
  const value = keyring.seal(dictionary ? pack(text, dictionary) : text, contextOf(column, row));
  return bytes ? `\\xff${value.toString('hex')}` : `sealed:${id}:${value.toString('base64', idBytes.length)}`;
}

export function unseal(keyring: Keyring, column: SealedColumn, row: Row, stored: Stored): string {
  if (typeof stored !== 'string') {
    if (stored[0] !== SEALED_BYTE) return stored.toString();
    return unpack(keyring.openBytes(stored.subarray(1), contextOf(column, row)), column.dictionary);
  }
  const [head, id] = SEALED_TEXT.exec(stored) ?? [];
  if (!head || !id) return stored;
  const bytes = Buffer.concat([Buffer.from(id, 'hex'), Buffer.from(stored.slice(head.length), 'base64')]);
  return keyring.open(bytes, contextOf(column, row));
}

export const unsealJson = <Value>(keyring: Keyring, column: SealedColumn, row: Row, stored: Stored | null) =>
  stored === null ? null : (JSON.parse(unseal(keyring, column, row, stored)) as Value);

function hashUnder(key: DataKey, term: string): string {
  const hash = key === NO_KEY ? createHash('sha256').update(term).digest() : key.hash('search', term);
  return `${hash.readBigInt64BE()}`;
}

/** The hash to store. */
export const searchHash = (keyring: Keyring, term: string): string => hashUnder(keyring.first, term);

/** The hashes to search for. There is one under each key, so a search works in the middle of a rotation. */
export const searchHashes = (keyring: Keyring, terms: string[]): string[] =>
  keyring.keys.flatMap((key) => terms.map((term) => hashUnder(key, term)));

/** The hashes by which a row with this text can be found, or null if there are none. */
export function hashesOf(keyring: Keyring, { search }: SealedColumn, row: Row, text: string): string[] | null {
  const terms = search?.termsOf(text, row) ?? [];
  return terms.length > 0 ? [...new Set(terms)].map((term) => searchHash(keyring, term)) : null;
}

/** What to store for a text, by the names of the columns: the sealed value, and its hashes if it can be searched. */
export const sealed = (keyring: Keyring, column: SealedColumn, row: Row, text: string): Row => ({
  [column.column]: seal(keyring, column, row, text),
  ...(column.search && { [column.search.column]: hashesOf(keyring, column, row, text) }),
});

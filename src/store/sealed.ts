/** How a column keeps its values sealed under `data_keys`, and how they are searched. sealed-columns.ts lists them. */
import { createHash } from 'node:crypto';
import { storableJson, storableText } from '../db/database.js';
import { type DataKey, type Keyring, NO_KEY } from '../db/keyring.js';

export type Row = Record<string, unknown>;

export type SealedColumn = {
  table: string;
  column: string;
  /** The table's primary key. */
  key: string[];
  /** A value opens only in a row that has the same values in these columns. By default they are the primary key. */
  boundTo?: string[];
  /** The column's type is `json`, and not `text`. */
  json?: true;
  /** A `bigint[]` column beside it, with a keyed hash of each term that finds the row. */
  search?: { column: string; termsOf(text: string, row: Row): string[] };
  /**
   * What erasure does in the rows that have the `transfer_id` of one of the person's transfers, or that `search` finds.
   * `clear` sets the value to null, and `scrub` replaces the person's names and numbers in it.
   */
  erasure: 'clear' | 'scrub' | 'keep';
  /** SQL for the rows that have always been sealed. A value there that is not was forged, and must not gain a seal. */
  alwaysSealed?: string;
};

/** `sealed:`, the key's id, a colon and base64. Anything else was stored while there was no key, and reads as it is. */
const SEALED = /^sealed:([0-9a-f]{8}):/;

/** SQL for the id of the key that sealed a text. */
export const keyIdIn = (text: string): string =>
  `coalesce(substring(left(${text}, 16) from '${SEALED.source}'), '${NO_KEY.id}')`;

/** SQL for the stored value as text. */
export const textOf = ({ column, json }: SealedColumn): string => (json ? `(${column} #>> '{}')` : column);

const contextOf = ({ table, column, key, boundTo = key }: SealedColumn, row: Row): string =>
  `${table}.${column} of ${boundTo.map((name) => row[name]).join(' ')}`;

export function seal(keyring: Keyring, column: SealedColumn, row: Row, text: string): string {
  if (keyring.first === NO_KEY) return storableText(text);
  const { id } = keyring.first;
  return `sealed:${id}:${keyring.seal(storableText(text), contextOf(column, row)).toString('base64', id.length / 2)}`;
}

export function unseal(keyring: Keyring, column: SealedColumn, row: Row, stored: string): string {
  const [head, id] = SEALED.exec(stored) ?? [];
  if (!head || !id) return stored;
  const bytes = Buffer.concat([Buffer.from(id, 'hex'), Buffer.from(stored.slice(head.length), 'base64')]);
  return keyring.open(bytes, contextOf(column, row));
}

/** The value of a `json` column, as the driver gives it. */
export const unsealJson = <Value>(keyring: Keyring, column: SealedColumn, row: Row, stored: unknown): Value =>
  typeof stored === 'string' && SEALED.test(stored)
    ? JSON.parse(unseal(keyring, column, row, stored))
    : (stored as Value);

function hashUnder(key: DataKey, term: string): string {
  const hash = key === NO_KEY ? createHash('sha256').update(term).digest() : key.hash('search', term);
  return `${hash.readBigInt64BE()}`;
}

/** The hash to store. */
export const searchHash = (keyring: Keyring, term: string): string => hashUnder(keyring.first, term);

/** The hashes to search for. There is one under each key, so a search works in the middle of a rotation. */
export const searchHashes = (keyring: Keyring, terms: string[]): string[] =>
  keyring.keys.flatMap((key) => terms.map((term) => hashUnder(key, term)));

/** What to store for a text, by the names of the columns: the sealed value, and its hashes if it can be searched. */
export function sealed(keyring: Keyring, column: SealedColumn, row: Row, text: string): Row {
  const { search, json } = column;
  const value = json && keyring.first === NO_KEY ? JSON.parse(text) : seal(keyring, column, row, text);
  if (!search) return { [column.column]: value };
  const hashes = [...new Set(search.termsOf(text, row))].map((term) => searchHash(keyring, term));
  return { [column.column]: value, [search.column]: hashes.length > 0 ? hashes : null };
}

export const sealedJson = (keyring: Keyring, column: SealedColumn, row: Row, value: unknown): Row =>
  sealed(keyring, column, row, storableJson(value));

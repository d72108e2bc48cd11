/** Copies an original's rows under new ids, keys and times. What was sealed or packed is opened, changed and stored anew. */
import { createHash } from 'node:crypto';
import { Keyring } from '../src/db/keyring.js';
import { asUuid } from '../src/domain/ids.js';
import { iso } from '../src/domain/time.js';
import { SEARCH_TERMS } from '../src/domain/transfer/personal-data.js';
import { EVENT_TEXT, STATE_TEXT } from '../src/store/dictionaries.js';
import { bytea, pack, unpack } from '../src/store/packing.js';
import { unpackState } from '../src/store/rows.js';
import { type Row, seal, searchHash, unseal } from '../src/store/sealed.js';
import * as sealed from '../src/store/sealed-columns.js';
import { idOfOriginal, type Kind, PHONE, referenceOf, TABLES } from './originals.js';
import { idOf, phoneOf } from './paystack.js';
import { DATA_KEY } from './rig.js';
import { rowsOf } from './sql.js';

export type Table = keyof typeof TABLES;
export type Copy = { serial: number; createdAt: number; dueAt: number };

/** Only one copy in this many has a timeline that opens. The others keep the original's bytes, which take the same space. */
export const TIMELINE_EVERY = 1000;

const KEYRING = new Keyring([DATA_KEY]);
const PACKED: Record<string, Buffer> = { 'transfers.state': STATE_TEXT, 'events.payload': EVENT_TEXT };
const TIMELINE = [sealed.NOTE_SUMMARY, sealed.NOTE_DETAIL, sealed.CALL];
const SEALED = [sealed.TRANSFER_WORDS, sealed.EVENT_WORDS, sealed.PERSONAL_DATA, ...TIMELINE];

const md5 = (text: string): string => createHash('md5').update(text).digest('hex');

/** The ids and keys of one copy. They are as scattered as real ones, since that is what makes a large index costly. */
export function namesOf(serial: number) {
  const key = asUuid(md5(`key ${serial}`).slice(0, 24) + serial.toString(16).padStart(8, '0'));
  const id = `tr_${md5(`id ${serial}`).slice(0, 24)}`;
  return { id, key, theirId: `${idOf(key)}`, reference: `order-${serial}`, phone: phoneOf(key) };
}

type Context = Copy & ReturnType<typeof namesOf> & { queryAt: string; shiftMs: number };
type Name = 'id' | 'key' | 'theirId' | 'reference' | 'phone' | 'queryAt';

/** Gives one column's value in a copy. `row` has the columns before it, which a seal may be bound to. */
type Maker = (copy: Context, row: Row) => unknown;

function textMaker(text: string, names: Record<Name, string>): (copy: Context) => string {
  const used = (Object.keys(names) as Name[]).filter((name) => text.includes(names[name]));
  return (copy) => used.reduce((changed, name) => changed.replaceAll(names[name], copy[name]), text);
}

function bytesMaker(table: Table, name: string, original: Row, names: Record<Name, string>): Maker {
  const bytes = original[name] as Buffer;
  const dictionary = PACKED[`${table}.${name}`];
  if (dictionary) {
    const text = textMaker(unpack(bytes, dictionary), names);
    return (copy) => bytea(pack(text(copy), dictionary));
  }
  const asItIs = bytea(bytes);
  const column = SEALED.find((one) => one.table === table && one.column === name);
  if (!column || bytes.length === 0) return () => asItIs;
  const text = textMaker(unseal(KEYRING, column, original, bytes), names);
  const every = TIMELINE.includes(column) ? TIMELINE_EVERY : 1;
  return (copy, row) => (copy.serial % every === 0 ? seal(KEYRING, column, row, text(copy)) : asItIs);
}

function makerOf(table: Table, name: string, original: Row, names: Record<Name, string>): Maker {
  const value = original[name];
  if (table === 'work' && name === 'due_at') return ({ dueAt }) => iso(dueAt);
  if (name === 'hashes') return ({ phone }) => [searchHash(KEYRING, SEARCH_TERMS.phone(phone))];
  if (value instanceof Date) return ({ shiftMs }) => iso(+value + shiftMs);
  if (Buffer.isBuffer(value)) return bytesMaker(table, name, original, names);
  if (typeof value !== 'string') return () => value;
  if (name !== 'id' || table === 'transfers') return textMaker(value, names);
  return table === 'events' ? ({ id }) => `evt_${md5(value + id)}` : ({ id }) => asUuid(md5(value + id));
}

/** Resolves with a function that makes the rows of some copies, by table. */
export async function copierOf(url: string, kind: Kind): Promise<(copies: Copy[]) => [Table, Row[]][]> {
  const id = idOfOriginal(kind);
  const originals = await Promise.all(
    (Object.keys(TABLES) as Table[]).map(
      async (table): Promise<[Table, Row[]]> => [
        table,
        await rowsOf<Row>(url, `select * from originals.${table} where ${TABLES[table]} = $1`, [id]),
      ],
    ),
  );
  const transfer = new Map(originals).get('transfers')?.[0] as { state: Buffer; created_at: Date };
  const { key = '', queries } = unpackState(transfer.state).attempts[0] ?? {};
  const queryAt = `"dueAt":${queries?.dueAt}`;
  const names = { id, key, theirId: `${idOf(key)}`, reference: referenceOf(kind), phone: PHONE, queryAt };
  const makers = originals.map(([table, rows]) => ({
    table,
    rows: rows.map((row) =>
      Object.keys(row).flatMap((name) => (row[name] === null ? [] : { name, make: makerOf(table, name, row, names) })),
    ),
  }));

  return (copies) => {
    const contexts = copies.map((copy) => ({
      ...copy,
      ...namesOf(copy.serial),
      queryAt: `"dueAt":${copy.dueAt}`,
      shiftMs: copy.createdAt - +transfer.created_at,
    }));
    const rowOf = (copy: Context, columns: { name: string; make: Maker }[]) => {
      const row: Row = {};
      for (const { name, make } of columns) row[name] = make(copy, row);
      return row;
    };
    return makers.map(({ table, rows }) => [table, contexts.flatMap((copy) => rows.map((one) => rowOf(copy, one)))]);
  };
}

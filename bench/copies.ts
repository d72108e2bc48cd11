/** The SQL that copies an original's rows under new ids, keys and times. */
import { idOfOriginal, type Kind, PHONE, referenceOf, TABLES } from './originals.js';
import { idInSql, idOf, phoneInSql } from './paystack.js';
import { rowOf, rowsOf } from './sql.js';

/** `first` and `count` choose serial numbers. `createdAt` and `dueAt` are SQL, which may use the serial number `n`. */
export type Copies = { kind: Kind; first: number; count: number; createdAt: string; dueAt: string };

type Column = { name: string; type: string; text: string | null };

/** As scattered as real ids and keys, which is what makes a large index costly. */
export const namesOf = ({ first, count }: Pick<Copies, 'first' | 'count'>): string => `
  select n, 'tr_' || left(md5('id' || n), 24) as id,
    (left(md5('key' || n), 24) || lpad(to_hex(n), 8, '0'))::uuid::text as key,
    ${idInSql('n')} as their_id, 'order-' || n as reference,
    ${phoneInSql('n')} as phone
  from generate_series(${first}, ${first + count - 1}) n`;

/** As `searchHash` makes it. */
const PHONE_HASH = `('x' || left(encode(sha256(('phone ' || copy.phone)::bytea), 'hex'), 16))::bit(64)::bigint`;

function expressionFor(table: string, { name, type, text }: Column, swaps: [string, string][]): string {
  if (table === 'work' && name === 'due_at') return 'copy.due_at';
  if (name === 'hashes') return `array[${PHONE_HASH}]`;
  if (type === 'timestamptz') return `original.${name} + copy.shift`;
  if (type === 'uuid') return `md5(original.${name} || copy.id)::uuid`;
  const needed = swaps.filter(([from]) => text?.includes(from)).map(([from, to]) => `'${from}', ${to}`);
  if (table === 'events' && text?.includes('evt_')) needed.push(`original.id, 'evt_' || md5(original.id || copy.id)`);
  if (needed.length === 0) return `original.${name}`;
  return `${needed.reduce((sql, swap) => `replace(${sql}, ${swap})`, `original.${name}::text`)}::${type}`;
}

/** Resolves with a maker of statements, one for each table. */
export async function copierOf(url: string, kind: Kind): Promise<(copies: Copies) => string[]> {
  const id = idOfOriginal(kind);
  const { key, queryAt, created } = await rowOf<Record<'key' | 'queryAt' | 'created', string>>(
    url,
    `select state #>> '{attempts,0,key}' as key, state #>> '{attempts,0,queries,dueAt}' as "queryAt", created_at::text as created
     from originals.transfers where id = $1`,
    [id],
  );
  const swaps: [string, string][] = [
    [id, 'copy.id'],
    [key, 'copy.key'],
    [`${idOf(key)}`, 'copy.their_id'],
    [referenceOf(kind), 'copy.reference'],
    [PHONE, 'copy.phone'],
    [`"dueAt":${queryAt}`, 'copy.query_at'],
  ];
  const inserts = await Promise.all(
    Object.entries(TABLES).map(async ([table, owner]) => {
      const columns = await rowsOf<Column>(
        url,
        `select column_name as name, udt_name as type,
           (select string_agg(to_json(o) ->> column_name, ' ') from originals.${table} o where ${owner} = $1) as text
         from information_schema.columns where table_schema = 'public' and table_name = $2 and is_identity = 'NO'`,
        [id, table],
      );
      return `insert into ${table} (${columns.map(({ name }) => name).join()})
        select ${columns.map((column) => expressionFor(table, column, swaps)).join()}
        from copy, originals.${table} original where original.${owner} = '${id}'`;
    }),
  );
  return (copies) =>
    inserts.map(
      (insert) => `
        with copy as materialized (
          select *, ${copies.createdAt} - '${created}'::timestamptz as shift,
            '"dueAt":' || (date_part('epoch', coalesce(due_at, now())) * 1000)::bigint as query_at
          from (${namesOf(copies)}) names, lateral (select (${copies.dueAt})::timestamptz as due_at) due
        ) ${insert}`,
    );
}

import type { Measure } from '../bench.js';
import { figure, table, verdict } from '../figures.js';
import { TABLES } from '../originals.js';

type Size = { name: string; rows: number; heap: number; indexes: number };

/** Bytes for each stored transfer, with every payload kept, and before later queries add to its history. */
export const storage: Measure = async (bench) => {
  const database = await bench.database(bench.sizes.storedLarge);
  const sizes = await database.sql<Size>(
    `select relname as name, reltuples as rows, pg_table_size(oid)::float as heap, pg_indexes_size(oid)::float as indexes
     from unnest($1::regclass[]) wanted (id) join pg_class on oid = id`,
    [Object.keys(TABLES)],
  );
  const count = await database.count('transfers');
  const sum = (name: 'rows' | 'heap' | 'indexes') => sizes.reduce((total, size) => total + size[name], 0);
  const all = { name: 'All', rows: sum('rows'), heap: sum('heap'), indexes: sum('indexes') };
  return [
    table(
      ['For each transfer', 'Rows', 'Table bytes', 'Index bytes', 'Together'],
      [...sizes, all].map(({ name, rows, heap, indexes }) => [
        name,
        figure(rows / count, 1),
        ...[heap, indexes, heap + indexes].map((bytes) => figure(bytes / count)),
      ]),
    ),
    verdict('under 4,500 bytes', (all.heap + all.indexes) / count < 4500),
  ];
};

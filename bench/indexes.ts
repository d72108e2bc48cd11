import { runSql } from '../test/support/postgres.js';
import { rowsOf, twoAtATime } from './sql.js';

/** Building an index afterwards is many times quicker than keeping it up. */
export async function withoutIndexes(url: string, tables: string[], work: () => Promise<void>): Promise<void> {
  const indexes = await rowsOf<{ drop: string; create: string }>(
    url,
    `select
       coalesce('alter table ' || indrelid::regclass || ' drop constraint ' || conname, 'drop index ' || indexrelid::regclass) as drop,
       coalesce('alter table ' || indrelid::regclass || ' add constraint ' || conname || ' ' || pg_get_constraintdef(c.oid),
         pg_get_indexdef(indexrelid)) as create
     from pg_index left join pg_constraint c on conindid = indexrelid where indrelid = any($1::regclass[])`,
    [tables],
  );
  for (const { drop } of indexes) await runSql(url, drop);
  await work();
  await twoAtATime(
    url,
    indexes.map(({ create }) => create),
  );
}

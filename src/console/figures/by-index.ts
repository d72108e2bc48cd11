import type { Database, Sql } from '../../db/database.js';

/**
 * Runs a read of a period with table scans turned off. If the period covers much of the table, the planner would
 * otherwise scan all of it, and push the rows of live transfers out of the database's cache.
 */
export const byIndex = <Result>(database: Database, read: (sql: Sql) => Promise<Result>): Promise<Result> =>
  database.transaction(async (sql) => {
    await sql.query('set local enable_seqscan = off');
    return read(sql);
  });

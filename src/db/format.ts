/** A release works only on its own database format. On a newer one it would drop the fields that it does not know. */
import { MIGRATIONS } from '../../migrations/index.js';
import { SECOND } from '../domain/time.js';
import type { Sql, Statement } from './database.js';

export class WrongFormat extends Error {}

export const FORMAT_CHECK_MS = 2 * SECOND;

const LISTED: Statement = {
  name: 'migrations',
  text: 'select name, finished_at is not null as finished from migrations',
};
const listed = (sql: Sql) => sql.query<{ name: string; finished: boolean }>(LISTED);

export function refuseNewer(names: string[]): void {
  const unknown = names.find((name) => !Object.hasOwn(MIGRATIONS, name));
  if (unknown === undefined) return;
  throw new WrongFormat(
    `A newer release of momogate has upgraded this database (migration ${unknown}). Run that release, or restore a backup from before the upgrade.`,
  );
}

/** For a command that changes nothing, and so cannot migrate. */
export async function requireOwnFormat(sql: Sql): Promise<void> {
  const has = async (table: string) =>
    (await sql.query('select where to_regclass($1) is not null', [table])).length > 0;
  if (!(await has('installation')))
    throw new WrongFormat("This database has none of momogate's tables. Check its name.");
  if (!(await has('migrations'))) {
    throw new WrongFormat(
      'This database has format 1, of release 0.1.0. Use that release on it, or upgrade it: stop every instance, take a backup, and run `momogate serve` of this release.',
    );
  }
  const rows = await listed(sql);
  refuseNewer(rows.map(({ name }) => name));
  if (rows.filter(({ finished }) => finished).length < Object.keys(MIGRATIONS).length) {
    throw new WrongFormat('This database is not yet fully upgraded. Run `momogate serve`, which finishes the upgrade.');
  }
}

/** Calls `onNewer` once, when a newer release announces a migration. Returns a function that stops the checks. */
export function watchFormat(sql: Sql, onNewer: (error: WrongFormat) => void): () => void {
  let isChecking = false;
  async function check(): Promise<void> {
    if (isChecking) return;
    isChecking = true;
    try {
      refuseNewer((await listed(sql)).map(({ name }) => name));
    } catch (error) {
      if (error instanceof WrongFormat) return onNewer(error);
    }
    isChecking = false;
  }
  const timer = setInterval(() => void check(), FORMAT_CHECK_MS).unref();
  return () => clearInterval(timer);
}

/** Brings a database to this release's format. The table `migrations` lists those that have been begun. */
import type { Knex } from 'knex';
import { MIGRATIONS } from '../../migrations/index.js';
import { CannotMigrate } from '../../migrations/migration.js';
import { SECOND } from '../domain/time.js';
import { type Database, SYNC_THIS_COMMIT, sqlState } from './database.js';
import { FORMAT_CHECK_MS, refuseNewer, WrongFormat } from './format.js';

type MigrateOptions = {
  onProgress?: (message: string) => void;
  /** How much work is gathered in one commit, and so how much a kill can lose. */
  sliceMs?: number;
};

type Row = { name: string; checkpoint: unknown; finished: boolean };

const DEADLOCK = '40P01';
const MOST_DEADLOCKS = 20;

/** Long enough for every running instance to have seen a migration that it does not know. */
const NOTICE_MS = 2.5 * FORMAT_CHECK_MS;

// Format 1 kept its list in knex's table.
const CREATE_LIST = `
  create table migrations (name text primary key, not_before timestamptz, checkpoint json, finished_at timestamptz);
  do $$ begin
    if to_regclass('knex_migrations') is not null then
      insert into migrations (name, finished_at) select name, migration_time from knex_migrations;
    end if;
  end $$`;

/** Lists the migrations that are to come. True if running instances need time to see that, and to stop. */
async function announce(knex: Knex): Promise<boolean> {
  const isWatched = await knex.schema.hasTable('migrations');
  if (!isWatched) await knex.raw(CREATE_LIST);
  const listed: string[] = await knex('migrations').pluck('name');
  refuseNewer(listed);
  const coming = Object.keys(MIGRATIONS).filter((name) => !listed.includes(name));
  if (coming.length === 0) return false;
  const not_before = isWatched ? knex.raw(`clock_timestamp() + interval '${NOTICE_MS} ms'`) : null;
  await knex('migrations').insert(coming.map((name) => ({ name, not_before })));
  return isWatched;
}

/** One commit's worth of work. Resolves with how far it has come, or with undefined once nothing is left. */
async function migrateSlice(knex: Knex, sliceMs: number): Promise<string | undefined> {
  await knex.raw(`
    select pg_advisory_xact_lock(hashtext('momogate migrations')), set_config('jit', 'off', true), ${SYNC_THIS_COMMIT}`);
  if (await announce(knex)) return 'waiting for instances of the older release to stop';
  await knex.raw('select pg_sleep_until(max(not_before)) from migrations where finished_at is null');
  const rows: Row[] = await knex('migrations').select(
    'name',
    'checkpoint',
    knex.raw('finished_at is not null as finished'),
  );
  const endsAt = performance.now() + sliceMs;
  for (const [name, migration] of Object.entries(MIGRATIONS)) {
    const row = rows.find((listed) => listed.name === name);
    if (row?.finished) continue;
    let unfinished = await migration.up(knex, row?.checkpoint ?? undefined);
    while (unfinished && performance.now() < endsAt) unfinished = await migration.up(knex, unfinished.checkpoint);
    const reached = unfinished
      ? { checkpoint: JSON.stringify(unfinished.checkpoint) }
      : { checkpoint: null, finished_at: knex.fn.now() };
    await knex('migrations').where({ name }).update(reached);
    if (unfinished) return unfinished.progress;
  }
  return undefined;
}

/**
 * After a kill, this resumes from its last commit. Instances that start together take turns, so each part runs once.
 */
export async function migrate(database: Database, options: MigrateOptions = {}): Promise<void> {
  const { onProgress = console.error, sliceMs = 3 * SECOND } = options;
  for (let slices = 0, deadlocks = 0; ; slices++) {
    try {
      const progress = await database.knex.transaction((knex) => migrateSlice(knex, sliceMs));
      if (progress || slices > 0) onProgress(`Upgrading the database: ${progress ?? 'done'}.`);
      if (!progress) return;
    } catch (error) {
      if (error instanceof CannotMigrate) throw new WrongFormat(error.message);
      // An instance that was left running takes its locks in another order, so a deadlock is possible and is retried.
      if (sqlState(error) !== DEADLOCK || ++deadlocks > MOST_DEADLOCKS) throw error;
    }
  }
}

/**
 * Format 1 to format 2: a transfer's row is split into state, work, personal data and postings. The transfers and
 * their events are copied, a page at a time, into new tables that then take the old ones' place.
 */
import type { Knex } from 'knex';
import { copyPage } from './004-split-transfers/copy.js';
import { FENCE } from './004-split-transfers/fence.js';
import type { Cursor } from './004-split-transfers/read.js';
import { readPage, START } from './004-split-transfers/read.js';
import { CREATE_TABLES, FINISHING_STEPS } from './004-split-transfers/tables.js';
import type { Account } from './004-split-transfers/wallets.js';
import { readAccounts } from './004-split-transfers/wallets.js';
import { CannotMigrate, type Unfinished } from './migration.js';

type Copying = { accounts: Account[]; after: Cursor; copied: number; total: number };
type Checkpoint = Copying | { step: number };

const copying = (checkpoint: Copying): Unfinished<Checkpoint> => ({
  checkpoint,
  progress: `${checkpoint.copied} of ${checkpoint.total} transfers converted`,
});

const finishing = (step: number): Unfinished<Checkpoint> => ({
  checkpoint: { step },
  progress: `building indexes, step ${step + 1} of ${FINISHING_STEPS.length}`,
});

/** They would stop a table from being dropped here, or rewritten by a later migration. Found now, they leave the database fit for the old release. */
async function refuseDependants(knex: Knex): Promise<void> {
  const { rows } = await knex.raw(`
    with replaced (id) as (select unnest('{transfers,events,history,callbacks}'::regclass[]))
    select 'the view ' || ev_class::regclass as name from pg_rewrite
    where oid in (select objid from pg_depend, replaced where classid = 'pg_rewrite'::regclass and refobjid = replaced.id)
    union select 'the foreign key ' || conname from pg_constraint, replaced where confrelid = replaced.id`);
  if (rows.length === 0) return;
  const names = rows.map(({ name }: { name: string }) => name).join(', ');
  throw new CannotMigrate(
    `The upgrade rewrites the tables transfers, events, history and callbacks. Drop what depends on them (${names}), and make it again afterwards. Nothing was changed.`,
  );
}

async function begin(knex: Knex): Promise<Unfinished<Checkpoint>> {
  await refuseDependants(knex);
  await knex.raw(FENCE);
  await knex.raw(CREATE_TABLES);
  const { rows } = await knex.raw('select count(*)::int as total from old_transfers');
  return copying({ accounts: await readAccounts(knex), after: START, copied: 0, total: rows[0].total });
}

async function copy(knex: Knex, checkpoint: Copying): Promise<Unfinished<Checkpoint>> {
  const page = await readPage(knex, checkpoint.after);
  const last = page.at(-1);
  if (!last) return finishing(0);
  await copyPage(knex, page, checkpoint.accounts);
  return copying({ ...checkpoint, after: [last.place, last.id], copied: checkpoint.copied + page.length });
}

export async function up(knex: Knex, checkpoint?: Checkpoint): Promise<Unfinished<Checkpoint> | undefined> {
  if (!checkpoint) return begin(knex);
  if ('after' in checkpoint) return copy(knex, checkpoint);
  const [statement = '', next] = FINISHING_STEPS.slice(checkpoint.step);
  await knex.raw(statement);
  return next ? finishing(checkpoint.step + 1) : undefined;
}

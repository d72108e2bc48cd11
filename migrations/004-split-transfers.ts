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
import type { Unfinished } from './migration.js';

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

async function begin(knex: Knex): Promise<Unfinished<Checkpoint>> {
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

/**
 * Stores a group in one statement, so a transfer is committed together with its work, postings, timeline, cases and
 * events.
 */
import { type Sql, type Statement, SYNC_THIS_COMMIT, unseen } from '../db/database.js';
import { iso } from '../domain/time.js';
import { type Job, jobsOf } from '../domain/work/jobs.js';
import type { Group } from './group.js';
import { type Part, PARTS, type Saving } from './save-parts.js';

/** Locks the families in order, and fails the whole statement if one has changed since it was loaded. */
const GUARD = `
  locked as materialized (
    select 1 from unnest(${unseen(2, 'text[]')}, ${unseen(3, 'int[]')}) read (id, version),
    lateral (select 1 from transfers where id = read.id and version = read.version for no key update) held
  ), guard as materialized (
    select require_unchanged(count(*) = cardinality($2::text[])), $1::timestamptz as at from locked
  )`;

const statements = new Map<string, Statement>();

/**
 * A part with no rows would still cost PostgreSQL the time to set it up, so the statement has only the parts that are
 * needed. `used` gives each with the number of parameters that come before its own.
 */
function statementWith(used: { part: Part; offset: number }[]): Statement {
  const name = `save ${used.map(({ part }) => PARTS.indexOf(part)).join(' ')}`;
  const known = statements.get(name);
  if (known) return known;
  const parts = used.map(({ part, offset }) =>
    part.sql.replace(/\$(\d+)/g, (_, n: string) => `$${offset + Number(n)}`),
  );
  const statement = { name, text: `with ${[GUARD, ...parts].join(', ')} select ${SYNC_THIS_COMMIT} from guard` };
  statements.set(name, statement);
  return statement;
}

/** Resolves with the jobs that the group's transfers now have. */
export async function save(sql: Sql, group: Group, hasWebhook: (appId: string) => boolean): Promise<Job[]> {
  const { versions } = group.loaded;
  const saving: Saving = { keyring: sql.keyring, group, stored: [], added: [], jobs: [], hasWebhook };
  for (const transfer of group.transfers.values()) {
    (versions.has(transfer.id) ? saving.stored : saving.added).push(transfer);
    for (const job of jobsOf(transfer, group.now, group.policy)) saving.jobs.push([transfer.id, job]);
  }
  const roots = saving.stored
    .filter(({ parentId }) => !parentId)
    .map(({ id }) => id)
    .toSorted();

  const values: unknown[] = [iso(group.now), roots, roots.map((id) => versions.get(id))];
  const used = [];
  for (const part of PARTS) {
    const own = part.values(saving);
    if (!own) continue;
    used.push({ part, offset: values.length });
    values.push(...own);
  }
  await sql.query(statementWith(used), values);
  return saving.jobs.map(([, job]) => job);
}

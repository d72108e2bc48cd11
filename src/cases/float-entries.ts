/** Who may record float by hand: the command line alone, or two operators in the console. */
import type { Sql } from '../db/database.js';
import { Problem } from '../domain/problem.js';
import {
  describeEntry,
  type Entry,
  postEntry,
  proposeEntry,
  readEntry,
  rejectEntry,
  takeEntry,
  type WrittenEntry,
} from '../float/entries.js';
import type { Gateway } from '../runtime/gateway.js';
import { type AuditAction, audit } from './audit.js';

type Request = WrittenEntry & { account: string; by: string };
type Outcome = Entry & { isNew: boolean };

const note = (gateway: Gateway, sql: Sql, actor: string, action: AuditAction, entry: Entry) =>
  audit(gateway, { actor, action, summary: `Float entry ${entry.id}: ${describeEntry(entry)}.` }, sql);

/** `isNew` is false where the same entry was recorded before. */
export function recordFloat(gateway: Gateway, request: Request): Promise<Outcome> {
  const now = gateway.clock();
  const terms = readEntry(gateway.account(request.account), request, now);
  return gateway.database.transaction(async (sql) => {
    const entry = await proposeEntry(sql, now, terms, request.by);
    if (entry.state === 'recorded') return entry;
    await postEntry(sql, now, entry, request.by);
    await note(gateway, sql, request.by, 'recorded_float', entry);
    return { ...entry, state: 'recorded', isNew: true };
  });
}

export function proposeFloat(gateway: Gateway, request: Request): Promise<Outcome> {
  const now = gateway.clock();
  const terms = readEntry(gateway.account(request.account), request, now);
  return gateway.database.transaction(async (sql) => {
    const entry = await proposeEntry(sql, now, terms, request.by);
    if (entry.isNew) await note(gateway, sql, request.by, 'proposed', entry);
    return entry;
  });
}

async function takeProposed(sql: Sql, id: string): Promise<Entry> {
  const entry = await takeEntry(sql, id);
  if (entry.state === 'proposed') return entry;
  throw new Problem('invalid_state', `This entry is already ${entry.state}, by ${entry.endedBy}.`);
}

export function approveFloat(gateway: Gateway, id: string, by: string): Promise<void> {
  return gateway.database.transaction(async (sql) => {
    const entry = await takeProposed(sql, id);
    if (entry.proposedBy === by) {
      throw new Problem('invalid_state', 'You proposed this, so another operator must approve it.');
    }
    await postEntry(sql, gateway.clock(), entry, by);
    await note(gateway, sql, by, 'approved', entry);
  });
}

/** Its proposer withdraws an entry; anyone else rejects it. */
export function rejectFloat(gateway: Gateway, id: string, by: string): Promise<void> {
  return gateway.database.transaction(async (sql) => {
    const entry = await takeProposed(sql, id);
    await rejectEntry(sql, entry, by);
    await note(gateway, sql, by, entry.proposedBy === by ? 'withdrew' : 'rejected', entry);
  });
}

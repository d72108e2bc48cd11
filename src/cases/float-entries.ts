/**
 * Records float entries, with their audit trail. The command line records one at once. In the console, one operator
 * proposes it and another approves.
 */
import type { Sql } from '../db/database.js';
import { Problem } from '../domain/problem.js';
import { type Entry, lockEntry, postEntry, proposeEntry, rejectEntry } from '../float/entries.js';
import { describeEntry, readEntry, type WrittenEntry } from '../float/entry-terms.js';
import type { Gateway } from '../runtime/gateway.js';
import { type AuditAction, audit } from './audit.js';
import { ownProposal } from './decisions.js';

type Request = WrittenEntry & { account: string; by: string };
type Outcome = Entry & { isNew: boolean };

const auditEntry = (gateway: Gateway, sql: Sql, actor: string, action: AuditAction, entry: Entry) =>
  audit(gateway, { actor, action, summary: `Float entry ${entry.id}: ${describeEntry(entry)}.` }, sql);

/** `isNew` is false where the same entry was recorded before. */
export function recordFloat(gateway: Gateway, request: Request): Promise<Outcome> {
  const now = gateway.clock();
  const terms = readEntry(gateway.account(request.account), request, now);
  return gateway.database.transaction(async (sql) => {
    const entry = await proposeEntry(sql, now, terms, request.by);
    if (entry.state === 'recorded') return entry;
    await postEntry(sql, now, entry, request.by);
    await auditEntry(gateway, sql, request.by, 'recorded_float', entry);
    return { ...entry, state: 'recorded', isNew: true };
  });
}

export function proposeFloat(gateway: Gateway, request: Request): Promise<Outcome> {
  const now = gateway.clock();
  const terms = readEntry(gateway.account(request.account), request, now);
  return gateway.database.transaction(async (sql) => {
    const entry = await proposeEntry(sql, now, terms, request.by);
    if (entry.isNew) await auditEntry(gateway, sql, request.by, 'proposed', entry);
    return entry;
  });
}

async function takeProposed(sql: Sql, id: string): Promise<Entry> {
  const entry = await lockEntry(sql, id);
  if (entry.state === 'proposed') return entry;
  throw new Problem('invalid_state', `This entry is already ${entry.state}, by ${entry.endedBy}.`);
}

export function approveFloat(gateway: Gateway, id: string, by: string): Promise<void> {
  return gateway.database.transaction(async (sql) => {
    const entry = await takeProposed(sql, id);
    if (entry.proposedBy === by) throw ownProposal();
    await postEntry(sql, gateway.clock(), entry, by);
    await auditEntry(gateway, sql, by, 'approved', entry);
  });
}

/** Its proposer withdraws an entry; anyone else rejects it. */
export function rejectFloat(gateway: Gateway, id: string, by: string): Promise<void> {
  return gateway.database.transaction(async (sql) => {
    const entry = await takeProposed(sql, id);
    await rejectEntry(sql, entry, by);
    await auditEntry(gateway, sql, by, entry.proposedBy === by ? 'withdrew' : 'rejected', entry);
  });
}

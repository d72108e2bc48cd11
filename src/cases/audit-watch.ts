/**
 * The seal cannot reveal that the whole audit log was replaced by an earlier copy. So each instance remembers the last
 * entry that it saw, and writes that entry's hash to its own log, outside the database.
 */
import { SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import type { Worker } from '../worker/claim-loop.js';
import { whenDue } from '../worker/repeat.js';
import { type AuditRow, audit } from './audit.js';
import { lastEntry, THE_GATEWAY } from './audit-chain.js';

const INTERVAL = 10 * SECOND;

/**
 * Raises the alarm if the entry `seen` has disappeared. Then logs the hash of the newest entry, and returns that entry.
 */
async function anchor(gateway: Gateway, seen: AuditRow | undefined): Promise<AuditRow | undefined> {
  const { database, log } = gateway;
  const last = await lastEntry(database);
  if (last?.hash === seen?.hash) return last;
  const kept = 'select from audit_log where id = $1 and hash = $2';
  if (seen?.hash && (await database.query(kept, [seen.id, seen.hash])).length === 0) {
    const summary = `Entry ${seen.id}, which this instance had seen, is gone or changed.`;
    log.error({ entry: seen.id }, 'the audit log has been altered');
    await audit(gateway, { actor: THE_GATEWAY, action: 'log_broken', summary });
  }
  if (last?.hash) log.info({ entry: last.id, anchor: last.hash }, 'audit log anchor');
  return last;
}

export function auditWatcher(gateway: Gateway): Worker {
  let dueAt = 0;
  let seen: AuditRow | undefined;
  return whenDue({
    isDue: () => gateway.clock() >= dueAt,
    async run() {
      dueAt = gateway.clock() + INTERVAL;
      seen = await anchor(gateway, seen);
    },
    onError: (error) => gateway.report('Watching the audit log', error),
  });
}

/**
 * Ends the sessions of instances that went silent halfway through sending a statement. PostgreSQL waits for the rest
 * with no time limit, since such a session is not idle, and the locks of its transaction would hold up everyone else.
 */
import type { Sql } from '../db/database.js';
import { SECOND } from '../domain/time.js';
import type { Worker } from './claim-loop.js';
import { whenDue } from './repeat.js';

const CHECK_EVERY = 5 * SECOND;
/** The checks in a row at which one statement must be waiting. Its own instance has given up on it by then. */
const CHECKS = 4;

// Only sessions of this program, under this role and on this database.
const WAITING = `
  select pid, pid || ' ' || query_start as statement from pg_stat_activity
  where (datname, usename, application_name) = (current_database(), session_user, current_setting('application_name'))
    and state = 'active' and (wait_event = 'ClientRead' or (wait_event = 'ClientWrite' and backend_xid is not null))`;

const END = `select pg_terminate_backend(pid) from (${WAITING}) waiting where statement = any($1)`;

export function stalledSessionsWorker(sql: Sql, onError: (error: unknown) => void, everyMs = CHECK_EVERY): Worker {
  let sightings = new Map<string, number>();
  let dueAt = performance.now() + everyMs;
  async function check(): Promise<void> {
    const waiting = await sql.query<{ statement: string }>(WAITING);
    sightings = new Map(waiting.map(({ statement }) => [statement, (sightings.get(statement) ?? 0) + 1]));
    const stalled = [...sightings].flatMap(([statement, times]) => (times >= CHECKS ? statement : []));
    if (stalled.length > 0) await sql.query(END, [stalled]);
  }
  return whenDue({
    isDue: () => performance.now() >= dueAt,
    run: () => check().finally(() => (dueAt = performance.now() + everyMs)),
    onError,
  });
}

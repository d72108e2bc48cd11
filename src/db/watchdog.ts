import type { Client, ClientConfig } from 'pg';
import { Connection } from './connection.js';
import { within } from './within.js';

/** Time is counted in ticks, so that a pause of this process is not taken for a silence of the server. */
const TICKS_TO_DEADLINE = 15;
const TICKS_TO_INQUIRY = 5;
const TICKS_TO_STUCK = 7;
/** How many deadlines a statement may last while the server works on it: an hour, by default. */
const MOST_DEADLINES = 240;

// Waiting for the client, a standby or a lock is not work.
const AT_WORK = `
  select tag from unnest($1::text[]) tag where exists (
    select from pg_stat_activity
    where starts_with(query, tag) and state = 'active' and wait_event_type is distinct from 'Client'
      and ($2 or (wait_event_type is distinct from 'Lock' and wait_event is distinct from 'SyncRep')))`;

/**
 * Gives every call on a pool's connections a deadline. A call fails once the server has been silent for `deadlineMs`,
 * unless a second connection shows that the server is working on it, as it is during an import or a long report.
 */
export class Watchdog {
  /** While it is set, a statement may also wait for locks, and last for as long as the server shows it. */
  patient = false;
  private readonly connections = new Set<Connection>();
  private readonly timer: NodeJS.Timeout;
  private inquiring = false;

  constructor(
    private readonly config: ClientConfig,
    private readonly deadlineMs: number,
  ) {
    this.timer = setInterval(() => this.tick(), deadlineMs / TICKS_TO_DEADLINE).unref();
  }

  get isStuck(): boolean {
    return [...this.connections].some(({ wait }) => wait && wait.silence >= TICKS_TO_STUCK);
  }

  watch(connection: Connection): void {
    this.connections.add(connection);
    connection.once('end', () => this.connections.delete(connection));
  }

  /** When one connection has failed, the others probably have too. Replacing them saves a failed call on each. */
  retireAll(): void {
    for (const connection of this.connections) connection.retire();
  }

  stop(): void {
    clearInterval(this.timer);
    for (const connection of this.connections) connection.cut('The connection pool was closed');
  }

  private tick(): void {
    const quiet: Connection[] = [];
    for (const connection of this.connections) {
      const { wait, bytesRead } = connection;
      if (!wait) continue;
      wait.age++;
      wait.silence = bytesRead === wait.bytesRead ? wait.silence + 1 : 0;
      wait.bytesRead = bytesRead;
      const tooLong = !this.patient && wait.age > MOST_DEADLINES * TICKS_TO_DEADLINE;
      if (tooLong || wait.silence >= TICKS_TO_DEADLINE) {
        const seconds = Math.round((wait.age * this.deadlineMs) / TICKS_TO_DEADLINE / 1000);
        connection.cut(`Timeout: the database gave no answer in ${seconds} s`);
        this.retireAll();
      } else if (wait.silence >= TICKS_TO_INQUIRY) quiet.push(connection);
    }
    if (quiet.length > 0 && !this.inquiring) void this.inquire(quiet);
  }

  private async inquire(quiet: Connection[]): Promise<void> {
    this.inquiring = true;
    const waits = new Map(quiet.map(({ tag, wait }) => [tag, wait]));
    const second = new Connection(this.config).on('error', () => undefined);
    const atWork = second
      .connect()
      .then(() => (second as Client).query<{ tag: string }>(AT_WORK, [[...waits.keys()], this.patient]))
      .then(({ rows }) => rows)
      // Without an answer, nothing shows that the server is working, so the deadlines are left to run out.
      .catch(() => []);
    for (const { tag } of await within(this.deadlineMs / 3, atWork, () => [])) {
      const wait = waits.get(tag);
      if (wait) wait.silence = 0;
    }
    second.end();
    this.inquiring = false;
  }
}

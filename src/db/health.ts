import { SECOND } from '../domain/time.js';
import { type Database, DISK_FULL, READ_ONLY, type Statement, sqlState } from './database.js';
import { within } from './within.js';

const FRESH_FOR = SECOND;
const ANSWER_WITHIN = 2 * SECOND;
/** A disk that is nearly full takes some writes and refuses others, so one refusal counts for this long. */
const FULL_FOR = 5 * SECOND;

// The row is skipped while another instance has it locked, so that one stuck instance does not make the rest unready.
const WRITE: Statement = {
  name: 'probe',
  text: 'update installation set only_row = true where only_row in (select only_row from installation for no key update skip locked)',
};

// Rewriting a row needs no new space, so only a new file shows that a disk which was full has room again.
const TAKE_SPACE = `
  do $$ begin
    execute format('create table probe_%1$s as select generate_series(1, 10000); drop table probe_%1$s', pg_backend_pid());
  end $$`;

const FULL = "The database's disk is full.";
const SILENT = 'The database does not answer.';
const FAULTS: Record<string, string> = { [DISK_FULL]: FULL, [READ_ONLY]: 'The database is read-only.' };

/** Whether this instance can write to the database. It probes at most once a second, however often it is called. */
export class DatabaseHealth {
  private verdict: Promise<string | undefined> | undefined;
  private staleAt = 0;
  private hadRoomAt = -Infinity;

  constructor(private readonly database: Database) {}

  /** What is wrong, if anything. It resolves within two seconds. */
  fault(): Promise<string | undefined> {
    if (performance.now() - this.database.diskFullAt() < FULL_FOR) return Promise.resolve(FULL);
    // The probe may get a new connection while the workers are stuck on silent ones.
    if (this.database.isStuck()) return Promise.resolve(SILENT);
    if (this.verdict && performance.now() < this.staleAt) return this.verdict;
    this.staleAt = Infinity;
    const probe = this.probe()
      .then(
        () => undefined,
        (error: unknown) => FAULTS[sqlState(error) ?? ''] ?? SILENT,
      )
      .finally(() => (this.staleAt = performance.now() + FRESH_FOR));
    this.verdict = within(ANSWER_WITHIN, probe, () => SILENT);
    return this.verdict;
  }

  private async probe(): Promise<void> {
    const began = performance.now();
    await this.database.query(WRITE);
    if (this.database.diskFullAt() > this.hadRoomAt) await this.database.query(TAKE_SPACE);
    this.hadRoomAt = began;
  }
}

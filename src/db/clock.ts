import { type Clock, SECOND } from '../domain/time.js';
import type { Sql, Statement } from './database.js';

const MEASURE_EVERY = 10 * SECOND;
const FIRST_MEASUREMENTS = 3;

const TIME: Statement = { name: 'time', text: 'select extract(epoch from clock_timestamp())::float8 * 1000 as ms' };

/** The database's time, which all instances share. Between measurements the monotonic clock advances it. */
export class DatabaseClock {
  /** The database's time less the monotonic clock. */
  private offset = -Infinity;
  private timer: NodeJS.Timeout | undefined;

  readonly now: Clock = () => Math.floor(performance.now() + this.offset);

  private constructor(private readonly sql: Sql) {}

  static async read(sql: Sql): Promise<DatabaseClock> {
    const clock = new DatabaseClock(sql);
    for (let n = 0; n < FIRST_MEASUREMENTS; n++) await clock.measure();
    return clock;
  }

  /** How far this machine's wall clock is ahead of the database's. */
  get skewMs(): number {
    return Date.now() - this.now();
  }

  /**
   * The server read its clock at some time between the request and the reply. The offset is corrected only if it lies
   * outside those bounds, so a slow reply does no harm.
   */
  async measure(): Promise<void> {
    const asked = performance.now();
    const [time] = await this.sql.query<{ ms: number }>(TIME);
    if (time) this.offset = Math.min(Math.max(this.offset, time.ms - performance.now()), time.ms - asked);
  }

  /** Measures at intervals until `stop`. While the database is unreachable, the last offset stays in use. */
  follow(onMeasured: () => void): void {
    this.timer = setInterval(() => this.measure().then(onMeasured, () => undefined), MEASURE_EVERY).unref();
  }

  stop(): void {
    clearInterval(this.timer);
  }
}

import { randomBytes } from 'node:crypto';
import type { Socket } from 'node:net';
import pg from 'pg';

const GOODBYE_MS = 1000;

/** A call that has no answer yet. Its ages count ticks of the watchdog. */
type Wait = { age: number; silence: number; bytesRead: number };

/** A pg client that shows whether it is waiting. Every call passes through it: ours, knex's and the pool's own. */
export class Connection extends pg.Client {
  /**
   * A comment that is put before each plain statement, so that the watchdog can find it in `pg_stat_activity`. A
   * process id would not work behind a pooler.
   */
  readonly tag = `/* ${randomBytes(6).toString('hex')} */`;
  wait: Wait | undefined;

  constructor(config: pg.ClientConfig) {
    super(config);
    this.on('drain', () => (this.wait = undefined));
  }

  get bytesRead(): number {
    return (this.connection.stream as Socket).bytesRead;
  }

  override query(call: unknown, ...rest: unknown[]): never {
    const config = typeof call === 'string' ? { text: call } : (call as pg.QueryConfig);
    this.wait ??= { age: 0, silence: 0, bytesRead: this.bytesRead };
    // A prepared statement should always be quick, so it gets no tag and its deadline is never extended.
    const sent = 'name' in config ? config : { ...config, text: `${this.tag} ${config.text}` };
    return super.query(sent, ...(rest as [])) as never;
  }

  /** pg would wait for ever for a silent server to hang up. */
  override end(...callback: unknown[]): never {
    setTimeout(() => this.connection.stream.destroy(), GOODBYE_MS).unref();
    return super.end(...(callback as [])) as never;
  }

  /** The pool closes it instead of lending it again. A transaction that has it now may finish. */
  retire(): void {
    Object.assign(this, { __knex__disposed: 'retired' });
  }

  /** Fails its calls at once. */
  cut(why: string): void {
    this.retire();
    this.wait = undefined;
    this.connection.stream.destroy(new Error(why));
  }
}

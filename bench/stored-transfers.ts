import assert from 'node:assert/strict';
import { DAY, HOUR, MINUTE } from '../src/domain/time.js';
import { createDatabase } from '../test/support/postgres.js';
import { type Copy, copierOf, namesOf } from './copies.js';
import { withoutIndexes } from './indexes.js';
import { type Kind, makeOriginals, TABLES } from './originals.js';
import type { Rig } from './rig.js';
import type { Added, Books } from './rounds.js';
import { rowsOf, twoAtATime } from './sql.js';

/** The rows that `add` made overdue, and that no worker has dealt with yet. */
export const OVERDUE = `work where account_id = 'paystack' and due_at < now() - interval '5 minutes'`;

/** Shares of the stored transfers. */
const MIX: [Kind, number][] = [
  ['paidCollection', 0.5],
  ['paidPayout', 0.4698],
  ['failedPayout', 0.03],
  ['smallAppsCollection', 0.0002],
];
/** Within `retain_payloads`, so that every payload is still there. */
const DAYS_STORED = 80;
const COPIES_AT_ONCE = 5000;

/** One of the gateway's databases. */
export class StoredTransfers implements Books {
  private serial = 1;
  private readonly copiers = new Map<Kind, Awaited<ReturnType<typeof copierOf>>>();

  private constructor(readonly url: string) {}

  static async seeded(rig: Rig, count: number): Promise<StoredTransfers> {
    const { url } = await createDatabase(rig.postgres.url);
    await makeOriginals(rig, url);
    const database = new StoredTransfers(url);
    await withoutIndexes(url, Object.keys(TABLES), () => database.fill(count));
    await twoAtATime(
      url,
      Object.keys(TABLES).map((table) => `analyze ${table}`),
    );
    await database.sql('vacuum');
    return database;
  }

  sql<Row>(text: string, values: unknown[] = []): Promise<Row[]> {
    return rowsOf(this.url, text, values);
  }

  async count(rows: string, values: unknown[] = []): Promise<number> {
    const [row] = await this.sql<{ count: number }>(`select count(*)::int from ${rows}`, values);
    return row?.count ?? 0;
  }

  /** Adds transfers that have just been made. Unless they are overdue, no worker queries them during the run. */
  async add(kind: Kind, count: number, { overdue = false } = {}): Promise<Added[]> {
    const first = this.serial;
    const now = Date.now();
    const jobs: object[] = [];
    for (let left = count; left > 0; left -= COPIES_AT_ONCE) {
      const times = () => ({ createdAt: now, dueAt: now + (overdue ? -10 * MINUTE : HOUR) });
      const tables = await this.copy(kind, Math.min(left, COPIES_AT_ONCE), times);
      await this.insert(tables.filter(([table]) => table !== 'work'));
      jobs.push(...(new Map(tables).get('work') ?? []));
    }
    // The jobs go in last, since a worker may take them up at once.
    await this.insert([['work', jobs]]);
    return Array.from({ length: count }, (_, index) => namesOf(first + index));
  }

  addPending(count: number): Promise<Added[]> {
    return this.add('pendingCollection', count);
  }

  async checkRound(transfers: Added[]): Promise<void> {
    await this.endWatch(transfers);
    await this.checkPaidOnce(transfers);
    const ids = transfers.map(({ id }) => id);
    assert.equal(await this.count('callbacks where transfer_id = any($1) and call is not null', [ids]), ids.length);
  }

  /** Keeps workers from querying these transfers during what is measured next. */
  async endWatch(transfers: Pick<Added, 'id'>[]): Promise<void> {
    await this.sql('delete from work where transfer_id = any($1)', [transfers.map(({ id }) => id)]);
  }

  /** Throws unless each is paid in full, with one event for it, and was sent once and settled once. */
  async checkPaidOnce(transfers: Pick<Added, 'id'>[]): Promise<void> {
    const right = await this.count(
      `transfers t where id = any($1) and status = 'succeeded' and settled = amount
         and (select array_agg(delta) from events where transfer_id = t.id and type = 'transfer.succeeded') = array[amount]
         and (select count(*) from history where transfer_id = t.id and kind = 'status') = 2`,
      [transfers.map(({ id }) => id)],
    );
    assert.equal(right, transfers.length, `Only ${right} of ${transfers.length} transfers are stored as paid once.`);
  }

  private async copy(kind: Kind, count: number, timesOf: (index: number) => Omit<Copy, 'serial'>) {
    const copier = this.copiers.get(kind) ?? (await copierOf(this.url, kind));
    this.copiers.set(kind, copier);
    return copier(Array.from({ length: count }, (_, index) => ({ serial: this.serial++, ...timesOf(index) })));
  }

  private async insert(tables: [table: string, rows: object[]][]): Promise<void> {
    // The database numbers the rows of `history` and `events`.
    const insert = (table: string) =>
      `insert into ${table} overriding user value select * from json_populate_recordset(null::${table}, $1)`;
    await Promise.all(tables.map(([table, rows]) => this.sql(insert(table), [JSON.stringify(rows)])));
  }

  /** The oldest go in first, as they would have come. Each has its next query on a later day. */
  private async fill(total: number): Promise<void> {
    const now = Date.now();
    const slices = Math.ceil(total / COPIES_AT_ONCE);
    let inserting: Promise<void> | undefined;
    for (let slice = 0; slice < slices; slice++) {
      for (const [kind, share] of MIX) {
        const upTo = (end: number) => Math.round((total * share * end) / slices);
        const count = upTo(slice + 1) - upTo(slice);
        const tables = await this.copy(kind, count, (index) => ({
          createdAt: Math.round(now - (1 - (slice + index / count) / slices) * DAYS_STORED * DAY),
          dueAt: now + (1 + (index % 30)) * DAY + index,
        }));
        await inserting;
        inserting = this.insert(tables);
      }
    }
    await inserting;
  }
}

import assert from 'node:assert/strict';
import { createDatabase } from '../test/support/postgres.js';
import { type Copies, copierOf, namesOf } from './copies.js';
import { withoutIndexes } from './indexes.js';
import { type Kind, makeOriginals, TABLES } from './originals.js';
import type { Rig } from './rig.js';
import { rowsOf, twoAtATime } from './sql.js';

export type Added = { id: string; key: string };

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
const SLICES = 20;

/** One database of transfers. */
export class Ledger {
  private constructor(
    readonly url: string,
    private readonly name: string,
    private serial = 1,
  ) {}

  static async seeded(rig: Rig, count: number): Promise<Ledger> {
    const { url, name } = await createDatabase(rig.postgres.url);
    await makeOriginals(rig, url);
    const ledger = new Ledger(url, name);
    await withoutIndexes(url, Object.keys(TABLES), () => ledger.fill(count));
    await twoAtATime(
      url,
      Object.keys(TABLES).map((table) => `analyze ${table}`),
    );
    await ledger.sql('vacuum');
    return ledger;
  }

  async copy(rig: Rig): Promise<Ledger> {
    const { url, name } = await createDatabase(rig.postgres.url, this.name);
    return new Ledger(url, name, this.serial);
  }

  sql<Row>(text: string, values: unknown[] = []): Promise<Row[]> {
    return rowsOf(this.url, text, values);
  }

  async count(rows: string, values: unknown[] = []): Promise<number> {
    const [row] = await this.sql<{ count: number }>(`select count(*)::int from ${rows}`, values);
    return row?.count ?? 0;
  }

  /** Adds transfers that have just been made. Unless they are overdue, no worker asks about them during the run. */
  async add(kind: Kind, count: number, { overdue = false } = {}): Promise<Added[]> {
    const dueAt = `now() + interval '${overdue ? '-10 minutes' : '1 hour'}' + n * interval '1 microsecond'`;
    const copies = this.next(kind, count, 'now()', dueAt);
    const [work = '', ...rest] = (await copierOf(this.url, kind))(copies);
    await twoAtATime(this.url, rest);
    // Last, since a worker may take them up at once.
    await twoAtATime(this.url, [work]);
    return this.sql(`select id, key from (${namesOf(copies)}) names`);
  }

  /** Keeps workers from looking at these again, during what is measured next. */
  async endWatch(transfers: Pick<Added, 'id'>[]): Promise<void> {
    await this.sql('delete from work where transfer_id = any($1)', [transfers.map(({ id }) => id)]);
  }

  /** Throws unless each is paid in full, with one change of status and one event for it. */
  async checkPaidOnce(transfers: Pick<Added, 'id'>[]): Promise<void> {
    const right = await this.count(
      `transfers t where id = any($1) and status = 'succeeded' and settled = amount
         and (select array_agg(delta) from events where transfer_id = t.id and type = 'transfer.succeeded') = array[amount]
         and (select count(*) from history where transfer_id = t.id and summary like '%→ succeeded%') = 1`,
      [transfers.map(({ id }) => id)],
    );
    assert.equal(right, transfers.length, `Only ${right} of ${transfers.length} transfers are stored as paid once.`);
  }

  private next(kind: Kind, count: number, createdAt: string, dueAt: string): Copies {
    this.serial += count;
    return { kind, first: this.serial - count, count, createdAt, dueAt };
  }

  /** Oldest first, as they would have come. Each waits for a look of its watch, on a later day. */
  private async fill(total: number): Promise<void> {
    const copiers = await Promise.all(MIX.map(([kind]) => copierOf(this.url, kind)));
    const statements = Array.from({ length: SLICES }, (_, slice) =>
      MIX.flatMap(([kind, share], index) => {
        const count = Math.round((total * share * (slice + 1)) / SLICES) - Math.round((total * share * slice) / SLICES);
        const age = `(${SLICES - slice} - (n - ${this.serial})::float / ${count || 1}) * ${DAYS_STORED / SLICES}`;
        const createdAt = `date_trunc('milliseconds', now() - ${age} * interval '1 day')`;
        return copiers[index]?.(this.next(kind, count, createdAt, `now() + (1 + n % 30) * interval '1 day'`)) ?? [];
      }),
    );
    await twoAtATime(this.url, statements.flat());
  }
}

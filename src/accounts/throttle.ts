import { setTimeout as sleep } from 'node:timers/promises';
import type { AccountConfig } from '../config/load.js';
import type { Sql, Statement } from '../db/database.js';

/** Without a limit of its own, an account has at most this many calls under way from one instance. */
const DEFAULT_CONCURRENCY = 128;

const TAKE_SLOT: Statement = {
  name: 'take-slot',
  text: `
    insert into call_slots (account_id, n, leased_until)
    select $1, free, now() + $3 * interval '1 ms' from generate_series(1, $2::int) free
    where not exists (select from call_slots where account_id = $1 and n = free and leased_until > now())
    order by random() limit 1
    on conflict (account_id, n) do update set leased_until = excluded.leased_until where call_slots.leased_until <= now()
    returning n, leased_until::text as lease`,
};

const FREE_SLOT: Statement = {
  name: 'free-slot',
  text: `update call_slots set leased_until = '-infinity' where account_id = $1 and n = $2 and leased_until = $3`,
};

// No caller waits a minute for a turn. A turn further off than that means that the database's clock was set back, so it
// is ignored.
const TAKE_TURN: Statement = {
  name: 'take-turn',
  text: `
    update accounts set next_slot_at = interval '1 second' / $3::int
      + case when next_slot_at between now() and now() + interval '1 minute' then next_slot_at else now() end
    where id = $1 and coalesce(next_slot_at not between now() + $2 * interval '1 ms' and now() + interval '1 minute', true)
    returning extract(epoch from next_slot_at - interval '1 second' / $3::int - clock_timestamp())::float8 * 1000 as wait`,
};

type Slot = { n: number; lease: string };

const RETRY_SLOT_MS = 40;

/** Enforces an account's rate and concurrency limits across instances, by the database's clock. */
export class Throttle {
  private readonly underWay = new Map<string, number>();

  constructor(private readonly sql: Sql) {}

  /**
   * Waits at most `patienceMs` for a turn. Resolves with a function that ends the turn, or with undefined if none came.
   */
  async enter(account: AccountConfig, patienceMs: number, leaseMs: number): Promise<(() => Promise<void>) | undefined> {
    const { id, limits } = account;
    const count = (change: number) => this.underWay.set(id, (this.underWay.get(id) ?? 0) + change);
    if ((this.underWay.get(id) ?? 0) >= Math.max(DEFAULT_CONCURRENCY, limits.concurrent ?? 0)) return undefined;
    count(1);
    const giveUpAt = performance.now() + patienceMs;
    let slot: Slot | undefined;
    const leave = async () => {
      count(-1);
      if (slot !== undefined) await this.sql.query(FREE_SLOT, [id, slot.n, slot.lease]);
    };
    let entered = false;
    try {
      if (limits.concurrent) slot = await this.takeSlot(id, limits.concurrent, giveUpAt, patienceMs + leaseMs);
      const hasSlot = !limits.concurrent || slot !== undefined;
      entered = hasSlot && (!limits.per_second || (await this.takeTurn(id, limits.per_second, giveUpAt)));
      return entered ? leave : undefined;
    } finally {
      if (!entered) await leave();
    }
  }

  private async takeSlot(id: string, limit: number, giveUpAt: number, leaseMs: number): Promise<Slot | undefined> {
    for (;;) {
      const [taken] = await this.sql.query<Slot>(TAKE_SLOT, [id, limit, leaseMs]);
      if (taken || performance.now() + RETRY_SLOT_MS > giveUpAt) return taken;
      await sleep(RETRY_SLOT_MS);
    }
  }

  private async takeTurn(id: string, perSecond: number, giveUpAt: number): Promise<boolean> {
    const patienceMs = Math.max(0, giveUpAt - performance.now());
    const [taken] = await this.sql.query<{ wait: number }>(TAKE_TURN, [id, patienceMs, perSecond]);
    if (taken && taken.wait > 0) await sleep(taken.wait);
    return taken !== undefined;
  }
}

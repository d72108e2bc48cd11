/** Counts unlisted codes in memory, and adds them to the database once a second, so that no send waits on a shared row. */
import { type Database, storableJson } from '../db/database.js';
import { iso, MINUTE } from '../domain/time.js';
import type { Gateway, Signals } from '../runtime/gateway.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';
import { dropEndedWaits } from './waits.js';

type Sighting = Signals['unlisted'][0];
type Count = Sighting & { count: number; first: string; last: string };

/** The most codes that are kept for one account. Beyond this, the rarest are counted together. */
export const MOST_CODES = 200;
const OTHERS = { code: '(others)', place: 'various', sample: '', transferId: undefined };
const TIDY_EVERY = 10 * MINUTE;

const ADD_UP = `
  on conflict (account_id, code, place) do update set
    count = u.count + excluded.count, sample = excluded.sample, transfer_id = excluded.transfer_id,
    first_seen = least(u.first_seen, excluded.first_seen), last_seen = greatest(u.last_seen, excluded.last_seen)`;

const ADD = `
  insert into unlisted_codes as u select * from json_to_recordset($1) c
    (account text, code text, place text, count bigint, first timestamptz, last timestamptz, sample text, "transferId" text)
  ${ADD_UP}`;

const FOLD_RAREST = `
  with rarest as (
    delete from unlisted_codes where (account_id, code, place) in (
      select account_id, code, place from (
        select *, row_number() over (partition by account_id order by count desc, last_seen desc) as rank
        from unlisted_codes where place <> '${OTHERS.place}'
      ) ranked where rank > ${MOST_CODES}
    ) returning *
  )
  insert into unlisted_codes as u
  select account_id, '${OTHERS.code}', '${OTHERS.place}', sum(count), min(first_seen), max(last_seen), '', null
  from rarest group by account_id ${ADD_UP}`;

const store = (database: Database, counts: Count[]): Promise<void> =>
  database.transaction(async (sql) => {
    // Instances take turns, or they would lock the same rows in different orders.
    await sql.query(`select pg_advisory_xact_lock(hashtext('unlisted_codes'))`);
    await sql.query(ADD, [storableJson(counts)]);
    await sql.query(FOLD_RAREST);
  });

class Tally {
  private readonly accounts = new Map<string, Map<string, Count>>();

  get isEmpty(): boolean {
    return this.accounts.size === 0;
  }

  add(more: Count): void {
    const counts = this.accounts.get(more.account) ?? new Map<string, Count>();
    const keyOf = ({ place, code }: Count) => `${place} ${code}`;
    const fitted = counts.has(keyOf(more)) || counts.size < MOST_CODES ? more : { ...more, ...OTHERS };
    const { count = 0, first = more.first } = counts.get(keyOf(fitted)) ?? {};
    this.accounts.set(more.account, counts.set(keyOf(fitted), { ...fitted, first, count: count + more.count }));
  }

  /** Keeps the counts for the next time if they cannot be stored. */
  async flush(database: Database): Promise<void> {
    const counts = [...this.accounts.values()].flatMap((byCode) => [...byCode.values()]);
    this.accounts.clear();
    if (counts.length === 0) return;
    await store(database, counts).catch((error: unknown) => {
      for (const count of counts) this.add(count);
      throw error;
    });
  }
}

export function tallyWorker(gateway: Gateway): Worker {
  const { database, clock } = gateway;
  const tally = new Tally();
  let tidyAt = clock() + TIDY_EVERY;
  gateway.signals.on('unlisted', (seen) => tally.add({ ...seen, count: 1, first: iso(clock()), last: iso(clock()) }));
  const onError = (error: unknown) => gateway.report('Counting unlisted codes', error);
  const loop = new ClaimLoop({
    // The lane has room for two jobs and claims only one. A lane that was filled would be claimed again at once,
    // whereas this one waits for the loop's next round.
    lanes: () => (tally.isEmpty && clock() < tidyAt ? [] : [{ key: 'tally', room: 2 }]),
    claim: async (lanes) => lanes.filter(({ room }) => room === 2).map(({ key }) => ({ lane: key })),
    async run() {
      await tally.flush(database);
      if (clock() < tidyAt) return;
      tidyAt = clock() + TIDY_EVERY;
      await dropEndedWaits(database);
    },
    onError,
  });
  return {
    start: () => loop.start(),
    wake: () => loop.wake(),
    stop: () => loop.stop().then(() => tally.flush(database).catch(onError)),
  };
}

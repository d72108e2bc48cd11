/** A sweep that lists what happens to paid transfers takes the place of querying each of them again and again. */
import type { Account } from '../accounts/account.js';
import { isSweptOperation, sweepsChanges } from '../accounts/lists.js';
import type { ListedChange } from '../adapter/lists.js';
import { digest } from '../domain/ids.js';
import { decide } from '../domain/news/decide.js';
import { mentions, type Report } from '../domain/news/report.js';
import { nextQueryAt } from '../domain/queries/query-schedule.js';
import { maySkipQuery } from '../domain/queries/swept.js';
import { DAY, HOUR, MINUTE } from '../domain/time.js';
import { attemptAt, type Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';

/** Longer than any list looks back. */
const REMEMBERED = 200 * DAY;
/** With this many transfers a day, even the shortest pause costs each under half a call. */
const BUSY_DAY = 20_000;

/** Requests a query about each change that is new. One that names no transfer yet is tried whenever it is listed. */
export async function passOnChanges(gateway: Gateway, account: Account, changes: ListedChange[]): Promise<void> {
  if (changes.length === 0) return;
  const { database, writer } = gateway;
  const unseen = new Map(changes.map(({ id, about }) => [digest(id), about]));
  const seen = await database.query<{ digest: string }>(
    'select digest from swept_changes where account_id = $1 and digest = any($2)',
    [account.id, [...unseen.keys()]],
  );
  for (const row of seen) unseen.delete(row.digest);
  const passed = await Promise.all(
    [...unseen].map(async ([key, about]) => {
      const observations = account.clean([{ about, kind: 'ask' }]);
      const report: Report = { source: 'sweep', account: account.facts, observations };
      const { outcome } = await writer.submit({ ...mentions(report), decide: (draft) => decide(draft, report) });
      return outcome === 'unmatched' ? [] : [key];
    }),
  );
  if (passed.flat().length === 0) return;
  await database.query(
    `with forgotten as (delete from swept_changes where account_id = $1 and seen_at < $4)
     insert into swept_changes select $1, unnest($2::text[]), $3 on conflict do nothing`,
    [account.id, passed.flat(), new Date(gateway.clock()), new Date(gateway.clock() - REMEMBERED)],
  );
}

export async function isWatchingAny({ database }: Gateway, account: Account): Promise<boolean> {
  const watched = await database.query(`select from work where account_id = $1 and class = 'watch' limit 1`, [
    account.id,
  ]);
  return watched.length > 0;
}

const longestPause = ({ setup }: Gateway) => Math.min(HOUR, 4 * setup.policy.maxIntervalMs);

/** A quiet account is swept less often, so that its sweeps cost about half a call for each transfer. */
export async function affordablePause(gateway: Gateway, account: Account, calls: number): Promise<number> {
  const [day] = await gateway.database.query<{ transfers: number }>(
    `select count(*)::int as transfers from (
       select from transfers where account_id = $1 and created_at > $2 limit ${BUSY_DAY}) recent`,
    [account.id, new Date(gateway.clock() - DAY)],
  );
  return Math.min(longestPause(gateway), (2 * calls * DAY) / (day?.transfers || 1));
}

/** Whether the query that is due can be left out. It cannot while the sweep fails, or is behind. */
export async function isLeftToSweep(gateway: Gateway, account: Account, transfer: Transfer, index: number) {
  const operation = account.provider.operations[attemptAt(transfer, index).operation];
  if (!sweepsChanges(account) || !isSweptOperation(operation) || !maySkipQuery(transfer, index, -Infinity))
    return false;
  const [sweep] = await gateway.database.query<{ since: Date }>(
    `select swept_since as since from accounts
     where id = $1 and swept_since is not null and sweep_failures = 0 and swept_until > $2`,
    [account.id, new Date(gateway.clock() - longestPause(gateway) - MINUTE)],
  );
  return sweep !== undefined && maySkipQuery(transfer, index, +sweep.since);
}

/** Plans the next query in place of making this one, so that queries begin again by themselves if the sweep fails. */
export function skipQuery(gateway: Gateway, account: Account, id: string, index: number): Promise<void> {
  return gateway.writer.submit({
    ids: [id],
    decide(draft, desk) {
      const transfer = draft.edit(id);
      const attempt = attemptAt(transfer, index);
      if (maySkipQuery(transfer, index, -Infinity))
        attempt.queries.dueAt = nextQueryAt(draft, transfer, attempt, account.facts.watch[attempt.operation] ?? {});
      desk.endLease(id, 'follow');
    },
  });
}

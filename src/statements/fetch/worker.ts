/**
 * Schedules a job for each day of each account. One instance runs it, once the provider's list for that day is
 * complete.
 */
import type { Account } from '../../accounts/account.js';
import { isFetched } from '../../accounts/lists.js';
import { backoff, DAY, HOUR, MINUTE } from '../../domain/time.js';
import type { Gateway } from '../../runtime/gateway.js';
import { maskNumbers } from '../../runtime/log.js';
import { ClaimLoop, type Worker } from '../../worker/claim-loop.js';
import { dayAround, feedOf, fetchDay } from './day.js';
import { claimWhere, type Job, save, TakenOver, withLease } from './job.js';

/** An alert is raised if a statement has still not been fetched this long after it was due. */
const GRACE = 6 * HOUR;

const PLAN_DAY = `
  insert into statement_fetches (account_id, starts_at, ends_at, due_at, overdue_at, touched_at) values ($1, $2, $3, $4, $5, $6)
  on conflict (account_id, starts_at, ends_at) do update set due_at = $4, overdue_at = $5 where statement_fetches.stage <> 'done'`;

const FORGET = `delete from statement_fetches where account_id = $1 and due_at is null and touched_at < $2`;

// An account's days are fetched one at a time, because matching a day uses the imports of the days around it.
const CLAIM = claimWhere(`account_id = $1 and due_at <= $2 and not exists (
  select from statement_fetches other where other.account_id = $1 and other.leased_until > now())`);

/** Plans every day that has begun, from the one on which the account was first seen. */
function planDays({ database, clock }: Gateway, account: Account): Promise<void> {
  const now = clock();
  return database.transaction(async (sql) => {
    const [stored] = await sql.query<{ next: Date | null }>(
      'select fetch_from as next from accounts where id = $1 and coalesce(fetch_from <= $2, true) for no key update',
      [account.id, new Date(now)],
    );
    if (!stored) return;
    let from = stored.next ?? dayAround(account, now).from;
    while (+from <= now) {
      const { to } = dayAround(account, +from);
      const dueAt = +to + feedOf(account).lagMs;
      await sql.query(PLAN_DAY, [account.id, from, to, new Date(dueAt), new Date(dueAt + GRACE), new Date(now)]);
      from = to;
    }
    await sql.query('update accounts set fetch_from = $2 where id = $1', [account.id, from]);
    await sql.query(FORGET, [account.id, new Date(now - 7 * DAY)]);
  });
}

async function run(gateway: Gateway, job: Job, stop: AbortSignal): Promise<void> {
  try {
    await fetchDay(gateway, job, stop);
  } catch (error) {
    if (stop.aborted || error instanceof TakenOver) return;
    const why = maskNumbers(gateway.account(job.account).explain(error));
    gateway.log.warn({ account: job.account, from: job.from, why }, "the day's statement could not be fetched");
    const { firstAfterMs, maxIntervalMs } = gateway.setup.policy;
    const dueAt = new Date(gateway.clock() + backoff(3 * firstAfterMs, job.failures, 4 * maxIntervalMs));
    await save(gateway.database, gateway.clock(), { ...job, failures: job.failures + 1, dueAt });
  }
}

export function fetchWorker(gateway: Gateway): Worker {
  const stopping = new AbortController();
  /** When to check each account for a due job again. */
  const nextCheckAt = new Map<string, number>();

  async function claim(id: string) {
    await planDays(gateway, gateway.account(id));
    const [job] = await gateway.database.query<Job>(CLAIM, [id, new Date(gateway.clock())]);
    if (!job) nextCheckAt.set(id, gateway.clock() + Math.min(MINUTE, gateway.setup.policy.maxIntervalMs));
    return job ? [{ lane: id, job }] : [];
  }

  const loop = new ClaimLoop({
    lanes: () =>
      [...gateway.setup.accounts.values()]
        .filter(isFetched)
        .flatMap(({ id }) => ((nextCheckAt.get(id) ?? 0) <= gateway.clock() ? { key: id, room: 1 } : [])),
    claim: async (lanes) => (await Promise.all(lanes.map(({ key }) => claim(key)))).flat(),
    run: ({ job }) => withLease(gateway.database, job, () => run(gateway, job, stopping.signal)),
    onError: (error) => gateway.report('Fetching a statement', error),
  });
  return {
    start: () => loop.start(),
    wake: (inMs) => loop.wake(inMs),
    stop() {
      stopping.abort();
      return loop.stop();
    },
  };
}

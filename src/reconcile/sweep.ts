/**
 * Reads providers' lists for news whose callbacks were lost. Each job reads one page and saves a checkpoint, so any
 * instance can continue the sweep, and a shutdown waits for one page at most.
 */
import type { Account } from '../accounts/account.js';
import { callList, isSwept, sweepsPayments } from '../accounts/lists.js';
import type { SweepPage } from '../adapter/lists.js';
import { decide } from '../domain/news/decide.js';
import { mentions, type Report } from '../domain/news/report.js';
import type { Observation } from '../domain/observation.js';
import { SWEEP_OVERLAP } from '../domain/queries/swept.js';
import { MINUTE, SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { maskNumbers } from '../runtime/log.js';
import { claimFrom } from '../worker/claim.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';
import { passOnChanges } from './changes.js';
import { affordablePause, isWatchingAny } from './sweep-pace.js';

/** All payments before `sweptUntil` are stored. `to` and `cursor` are set while a period is partly swept. */
type Checkpoint = { sweptUntil: Date | null; to: Date | null; cursor: string | null; pages: number; failures: number };

/** `lease` is the lease's end as the database wrote it. It no longer matches once another instance has taken over. */
type Job = Checkpoint & { id: string; lease: string };

const USUAL_INTERVAL = 5 * MINUTE;
const WHILE_IDLE = 10 * SECOND;
const WAIT_FOR_TURN = SECOND;
const AT_ONCE = 100;
const MOST_PAGES = 1000;
/** After this many failures of one page its cursor is dropped, since the provider may have let it expire. */
const MOST_FAILURES = 6;

const BETWEEN_PERIODS = { to: null, cursor: null, pages: 0, failures: 0 };

const claim = claimFrom<Job>({
  name: 'sweeps',
  table: 'accounts',
  lane: 'id',
  due: 'due_at',
  returning: `id, leased_until::text as lease, swept_until as "sweptUntil", sweep_to as "to", sweep_cursor as cursor,
    sweep_pages as pages, sweep_failures as failures`,
});

const RENEW = `
  update accounts set leased_until = now() + $3 * interval '1 millisecond'
  where id = $1 and leased_until = $2 returning leased_until::text as lease`;

const SAVE = `
  update accounts set leased_until = null, due_at = $3,
    swept_until = $4, sweep_to = $5, sweep_cursor = $6, sweep_pages = $7, sweep_failures = $8,
    swept_since = coalesce(swept_since, $9)
  where id = $1 and leased_until = $2`;

const leaseOf = (gateway: Gateway) => WAIT_FOR_TURN + gateway.setup.policy.providerTimeoutMs + 5 * SECOND;

async function store(gateway: Gateway, account: Account, job: Job, observations: Observation[]): Promise<void> {
  const reports = account
    .clean(observations)
    .map((one): Report => ({ source: 'sweep', account: account.facts, observations: [one] }));
  const submit = (report: Report) =>
    gateway.writer.submit({ ...mentions(report), decide: (draft) => decide(draft, report) });
  while (reports.length > 0) {
    const [kept] = await gateway.database.query<{ lease: string }>(RENEW, [job.id, job.lease, leaseOf(gateway)]);
    if (!kept) throw new Error('Another instance has taken over the sweep');
    job.lease = kept.lease;
    await Promise.all(reports.splice(0, AT_ONCE).map(submit));
  }
}

const pagesForEver = (job: Job, { next }: SweepPage) => next === job.cursor || job.pages + 1 >= MOST_PAGES;

/** Resolves with the new checkpoint, and how long the next page must wait. */
async function sweepPage(gateway: Gateway, job: Job): Promise<[Checkpoint & { isWhole?: true }, pauseMs: number]> {
  const account = gateway.account(job.id);
  const interval = Math.min(USUAL_INTERVAL, gateway.setup.policy.maxIntervalMs);
  const onlyChanges = !sweepsPayments(account);
  if (onlyChanges && !job.to && !(await isWatchingAny(gateway, account))) return [job, Math.min(WHILE_IDLE, interval)];
  const to = job.to ?? new Date(gateway.clock());
  const sweptUntil = job.sweptUntil ?? to;
  const from = new Date(+sweptUntil - SWEEP_OVERLAP);
  // One failure is kept, so that the sweep is not trusted until it has listed a whole period.
  const startAgain = { ...BETWEEN_PERIODS, sweptUntil, failures: 1 };
  try {
    const page = await callList(gateway.gate, account, WAIT_FOR_TURN, (provider) =>
      provider.sweep?.(from, to, job.cursor ?? undefined),
    );
    if (!page) return [{ ...job, sweptUntil }, WAIT_FOR_TURN];
    await store(gateway, account, job, page.observations);
    await passOnChanges(gateway, account, page.changes ?? []);
    const pages = job.pages + 1;
    if (page.next === undefined) {
      const affordable = onlyChanges ? await affordablePause(gateway, account, pages) : 0;
      return [{ ...BETWEEN_PERIODS, sweptUntil: to, isWhole: true }, Math.max(interval, affordable)];
    }
    const failures = Math.min(job.failures, 1);
    if (!pagesForEver(job, page)) return [{ sweptUntil, to, cursor: page.next, pages, failures }, 0];
    gateway.log.error(
      { account: job.id, pages },
      "the provider's list of payments does not end: the sweep will start its period again",
    );
    return [startAgain, interval];
  } catch (error) {
    gateway.log.warn(
      { account: job.id, why: maskNumbers(account.explain(error)) },
      "the provider's payments could not be listed",
    );
    const failures = job.failures + 1;
    return [failures < MOST_FAILURES ? { ...job, sweptUntil, failures } : startAgain, interval];
  }
}

/** Finds payments, refunds and disputes whose callbacks were lost, at the providers that can list them. */
export function sweepWorker(gateway: Gateway): Worker {
  const loop: Worker = new ClaimLoop({
    lanes: () => [...gateway.setup.accounts.values()].filter(isSwept).map(({ id }) => ({ key: id, room: 1 })),
    claim: (lanes) => claim(gateway.database, lanes, gateway.clock(), leaseOf(gateway)),
    async run(job) {
      const [{ sweptUntil, to, cursor, pages, failures, isWhole }, pauseMs] = await sweepPage(gateway, job);
      const dueAt = new Date(gateway.clock() + pauseMs);
      const since = isWhole && sweptUntil ? new Date(+(job.sweptUntil ?? sweptUntil) - SWEEP_OVERLAP) : null;
      await gateway.database.query(SAVE, [job.id, job.lease, dueAt, sweptUntil, to, cursor, pages, failures, since]);
      loop.wake(pauseMs);
    },
    onError: (error) => gateway.report('Sweeping an account', error),
  });
  return loop;
}

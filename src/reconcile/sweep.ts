/** Each claim sweeps one page and moves the checkpoint, so any instance can go on from there and a stop waits for one page. */
import type { Account } from '../accounts/account.js';
import type { SweepPage } from '../adapter/contract.js';
import { decide } from '../domain/news/decide.js';
import { mentions, type Report } from '../domain/news/report.js';
import type { Observation } from '../domain/observation.js';
import { MINUTE, SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { maskNumbers } from '../runtime/log.js';
import { claimFrom } from '../worker/claim.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';

/** All payments before `sweptUntil` are stored. `to` and `cursor` are set while a period is partly swept. */
type Checkpoint = { sweptUntil: Date | null; to: Date | null; cursor: string | null; pages: number; failures: number };

/** `lease` is the lease's end as the database wrote it. It no longer matches once another instance has taken over. */
type Job = Checkpoint & { id: string; lease: string };

/** A payment can appear in the provider's list some time after it was made. */
const OVERLAP = 15 * MINUTE;
const USUAL_INTERVAL = 5 * MINUTE;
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
    swept_until = $4, sweep_to = $5, sweep_cursor = $6, sweep_pages = $7, sweep_failures = $8
  where id = $1 and leased_until = $2`;

const leaseOf = (gateway: Gateway) => WAIT_FOR_TURN + gateway.setup.policy.providerTimeoutMs + 5 * SECOND;

/** Undefined when the account's limits gave no turn. */
async function fetchPage(gateway: Gateway, account: Account, from: Date, to: Date, cursor: string | null) {
  const permit = await gateway.gate.admit(account.config, 'query', WAIT_FOR_TURN);
  if (typeof permit === 'string') return undefined;
  try {
    return await account.open().provider.sweep?.(from, to, cursor ?? undefined);
  } finally {
    await permit.done();
  }
}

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
async function sweepPage(gateway: Gateway, job: Job): Promise<[Checkpoint, pauseMs: number]> {
  const account = gateway.account(job.id);
  const interval = Math.min(USUAL_INTERVAL, gateway.setup.policy.maxIntervalMs);
  const to = job.to ?? new Date(gateway.clock());
  const sweptUntil = job.sweptUntil ?? to;
  const startAgain = { ...BETWEEN_PERIODS, sweptUntil };
  try {
    const page = await fetchPage(gateway, account, new Date(+sweptUntil - OVERLAP), to, job.cursor);
    if (!page) return [{ ...job, sweptUntil }, WAIT_FOR_TURN];
    await store(gateway, account, job, page.observations);
    if (page.next === undefined) return [{ ...BETWEEN_PERIODS, sweptUntil: to }, interval];
    if (!pagesForEver(job, page)) return [{ sweptUntil, to, cursor: page.next, pages: job.pages + 1, failures: 0 }, 0];
    gateway.log.error(
      { account: job.id, pages: job.pages + 1 },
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

/** Finds payments whose callbacks were lost, at the providers that can list what they received. */
export function sweepWorker(gateway: Gateway): Worker {
  const loop: Worker = new ClaimLoop({
    lanes: () =>
      [...gateway.setup.accounts.values()].flatMap(({ id, provider }) => (provider.sweep ? { key: id, room: 1 } : [])),
    claim: (lanes) => claim(gateway.database, lanes, gateway.clock(), leaseOf(gateway)),
    async run(job) {
      const [{ sweptUntil, to, cursor, pages, failures }, pauseMs] = await sweepPage(gateway, job);
      const dueAt = new Date(gateway.clock() + pauseMs);
      await gateway.database.query(SAVE, [job.id, job.lease, dueAt, sweptUntil, to, cursor, pages, failures]);
      loop.wake(pauseMs);
    },
    onError: (error) => gateway.report('Sweeping an account', error),
  });
  return loop;
}

import { decide } from '../domain/decide.js';
import { mentions, type Report } from '../domain/report.js';
import { MINUTE, SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { maskNumbers } from '../runtime/log.js';
import { claimFrom } from '../worker/claim.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';

type Job = { id: string; swept_until: Date | null };

/** A payment can appear in the provider's list some time after it was made. */
const OVERLAP = 15 * MINUTE;
const USUAL_INTERVAL = 5 * MINUTE;
const AT_ONCE = 100;

const claim = claimFrom<Job>({
  name: 'sweeps',
  table: 'accounts',
  lane: 'id',
  due: 'due_at',
  returning: 'id, swept_until',
});

async function sweep(gateway: Gateway, { id, swept_until }: Job): Promise<void> {
  const account = gateway.account(id);
  const now = gateway.clock();
  let sweptUntil = swept_until ?? new Date(now);
  try {
    const listed = [];
    let cursor: string | undefined;
    do {
      const page = await account.open().provider.sweep?.(new Date(+sweptUntil - OVERLAP), new Date(now), cursor);
      listed.push(...(page?.observations ?? []));
      cursor = page?.next;
    } while (cursor !== undefined);
    const reports = account
      .clean(listed)
      .map((one): Report => ({ source: 'sweep', account: account.facts, observations: [one] }));
    while (reports.length > 0) {
      const submit = (report: Report) =>
        gateway.writer.submit({ ...mentions(report), decide: (draft) => decide(draft, report) });
      await Promise.all(reports.splice(0, AT_ONCE).map(submit));
    }
    sweptUntil = new Date(now);
  } catch (error) {
    gateway.log.warn(
      { account: id, why: maskNumbers(account.explain(error)) },
      "the provider's payments could not be listed",
    );
  }
  const dueAt = new Date(now + Math.min(USUAL_INTERVAL, gateway.setup.policy.maxIntervalMs));
  await gateway.database.query('update accounts set swept_until = $2, due_at = $3, leased_until = null where id = $1', [
    id,
    sweptUntil,
    dueAt,
  ]);
}

/** Finds payments whose callbacks were lost, at the providers that can list what they received. */
export const sweepWorker = (gateway: Gateway): Worker =>
  new ClaimLoop({
    lanes: () =>
      [...gateway.setup.accounts.values()].flatMap(({ id, provider }) => (provider.sweep ? { key: id, room: 1 } : [])),
    claim: (lanes) =>
      claim(gateway.database, lanes, gateway.clock(), gateway.setup.policy.providerTimeoutMs + 5 * SECOND),
    run: (job) => sweep(gateway, job),
    onError: (error) => gateway.report('Sweeping an account', error),
  });

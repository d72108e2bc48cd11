/** The wait, once the faults have stopped, for the gateway to catch up. */
import { setTimeout as sleep } from 'node:timers/promises';
import { audit, type Rulebook, readBooks, type Verdict } from './audit/audit.js';
import type { Books } from './audit/dossiers.js';
import { timelineOf } from './audit/timeline.js';
import { describeWait, MOST_VIOLATIONS_SHOWN } from './report.js';
import type { Stage } from './stage.js';

const NOTICE_EVERY_MS = 30_000;

/**
 * Some providers never close a page whose payer gave up, so the transfer rightly waits for its deadline, an hour away.
 * The run cannot wait that long, so it moves the deadline back.
 */
async function expireAbandonedPages({ cluster, book, providers }: Stage): Promise<void> {
  const payments = [...providers.values()].flatMap((provider) => provider.payments);
  const abandoned = payments.filter(({ state }) => state === 'expired');
  await cluster.sql(
    `update transfers set expires_at = now() - interval '2 hours'
     where reference = any($1) and status = 'pending' and expires_at > now()`,
    [abandoned.flatMap((payment) => book.behind(payment)?.key ?? [])],
  );
}

async function timelinesOf(books: Books, { violations }: Verdict): Promise<Map<string, string[]>> {
  const timelines = new Map<string, string[]>();
  const ids = new Set(violations.flatMap(({ transferId }) => transferId ?? []));
  for (const id of [...ids].slice(0, MOST_VIOLATIONS_SHOWN)) timelines.set(id, await timelineOf(books, id));
  return timelines;
}

/** Audits until nothing is left that time could mend, twice in a row, or until patience runs out. */
export async function settle(stage: Stage, rulebook: Rulebook) {
  const { app, providers, ending, timing } = stage;
  // What a stalled scene left undone will never settle, and the run has failed already.
  const deadline = Date.now() + (stage.stalls.length > 0 ? NOTICE_EVERY_MS / 2 : stage.patience.ms);
  let calmAudits = 0;
  let nextNotice = Date.now() + NOTICE_EVERY_MS;
  for (;;) {
    const limit = sleep(Math.max(0, deadline - Date.now()), undefined, { ref: false });
    await Promise.race([limit, Promise.all([...providers.values()].map(({ courier }) => courier.idle()))]);
    await expireAbandonedPages(stage);
    await Promise.race([limit, app.readFeed()]);
    for (const provider of providers.values()) provider.tidy();
    const began = Date.now();
    const books = await readBooks(stage);
    const verdict = audit(books, rulebook);
    calmAudits = app.busy || verdict.violations.some(({ mayMend }) => mayMend) ? 0 : calmAudits + 1;
    if (calmAudits === 2 || Date.now() > deadline) return { ...verdict, timelines: await timelinesOf(books, verdict) };
    if (Date.now() > nextNotice) {
      console.error(describeWait(stage.seed, verdict, deadline - Date.now()));
      nextNotice = Date.now() + NOTICE_EVERY_MS;
    }
    // An audit holds up the simulators, so that queries time out. A long one is therefore followed by a pause in which
    // each open transfer is queried.
    await sleep(Math.min(timing.longestQueryGap, 1000 + 5 * (Date.now() - began)), undefined, { signal: ending });
  }
}

/** Fetches one day's statement from the provider, and imports it in the same way as a file. */
import { DateTime } from 'luxon';
import type { Account } from '../../accounts/account.js';
import type { StatementFeed } from '../../adapter/lists.js';
import { requestQueries } from '../../domain/queries/query-schedule.js';
import { HOUR, MINUTE } from '../../domain/time.js';
import type { Gateway } from '../../runtime/gateway.js';
import { inChunks } from '../cases.js';
import { StatementError } from '../errors.js';
import { importFrom, type Summary } from '../import.js';
import { statementZoneOf } from '../time-zone.js';
import { dropUnsaved, entriesOf, type Job, save, walletsOf } from './job.js';
import { fetchPages } from './pages.js';

/** A cursor that is older than this, or that has failed this often, may have expired. */
const STALE_AFTER = 6 * HOUR;
const MOST_FAILURES = 3;
/** More breaks than this point to a general fault, which querying each transfer would not fix. */
const MOST_QUERIES = 1000;

export const FROM_THE_START = { stage: 'fetch', cursor: null, pages: 0 } as const;

/** The day of the account's statements that a moment lies in. */
export function dayAround(account: Account, time: number): { from: Date; to: Date } {
  const start = DateTime.fromMillis(time, { zone: statementZoneOf(account) }).startOf('day');
  return { from: start.toJSDate(), to: start.plus({ days: 1 }).toJSDate() };
}

export function feedOf({ id, provider, config }: Account): StatementFeed {
  if (provider.statement) return provider.statement;
  throw new StatementError(
    `No statement can be fetched for ${id} (${config.adapter.title}). Export a file, and use momogate statements import.`,
  );
}

async function match(gateway: Gateway, account: Account, job: Job): Promise<Summary[]> {
  const { name, covers, listsReversals = false, lagMs } = feedOf(account);
  const [from, to] = [+job.from, +job.to];
  // The provider's list lags. A transfer that is too recent to be listed is reported as `at_edge`, not as missing.
  const slack = { from: MINUTE, to: Math.max(MINUTE, to + lagMs - gateway.clock()) };
  const period = { from, to, listsFrom: from, slack };
  const summaries: Summary[] = [];
  for (const wallet of await walletsOf(gateway.database, job)) {
    const source = {
      layout: { name, covers },
      listsReversals,
      timeZone: statementZoneOf(account),
      hasReceipts: false,
      savedAt: to,
      entries: () => entriesOf(gateway.database, job, wallet),
      fetched: { period, wallet: wallet || undefined },
    };
    summaries.push(await importFrom(gateway, source, { account: account.id, wallet: wallet || undefined }));
  }
  return summaries;
}

/**
 * Queues a query for each transfer with a break. A statement never changes a transfer, but the answer to a query may.
 * Resolves with whether any query was queued.
 */
async function queryBreaks({ database, writer }: Gateway, summaries: Summary[]): Promise<boolean> {
  const broken = await database.query<{ id: string }>(
    `select distinct transfer_id as id from statement_rows
     where import_id = any($1) and verdict in ('missing_in_gateway', 'status_mismatch') and transfer_id is not null
     limit ${MOST_QUERIES}`,
    [summaries.map(({ import_id }) => import_id)],
  );
  await inChunks(broken, ({ id }) =>
    writer.submit({ ids: [id], decide: (draft) => requestQueries(draft, draft.edit(id)) }),
  );
  return broken.length > 0;
}

/**
 * Continues a leased job from its checkpoint. If a scheduled day's breaks led to queries, the day is matched once more
 * after they have been answered, which closes the cases that the answers settled.
 */
export async function fetchDay(gateway: Gateway, job: Job, stop: AbortSignal): Promise<Summary[]> {
  const { database, clock } = gateway;
  const account = gateway.account(job.account);
  const isStale = job.stage === 'fetch' && clock() - +job.touchedAt > STALE_AFTER;
  const keepsFailing = job.failures > 0 && job.failures % MOST_FAILURES === 0;
  if (isStale || keepsFailing) Object.assign(job, FROM_THE_START);
  await save(database, clock(), job);
  await fetchPages(gateway, account, job, stop);
  const summaries = await match(gateway, account, job).catch((error: unknown) => {
    if (error instanceof StatementError) Object.assign(job, FROM_THE_START);
    throw error;
  });
  const hasQueried = job.stage === 'match' && (await queryBreaks(gateway, summaries));
  if (hasQueried && job.dueAt) {
    const dueAt = new Date(clock() + 2 * gateway.setup.policy.maxIntervalMs);
    await save(database, clock(), { ...job, stage: 'rematch', failures: 0, dueAt });
  } else {
    await save(database, clock(), { ...job, stage: 'done', failures: 0 });
    await dropUnsaved(database, { ...job, pages: 0 });
  }
  return summaries;
}

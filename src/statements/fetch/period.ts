/** Fetches the days that an operator asks for, whether or not they were fetched before. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Account } from '../../accounts/account.js';
import { sqlState } from '../../db/database.js';
import { DAY, iso, SECOND } from '../../domain/time.js';
import type { Gateway } from '../../runtime/gateway.js';
import { StatementError } from '../errors.js';
import type { Summary } from '../import.js';
import { readBounds, type TypedPeriod } from '../period.js';
import { statementZoneOf } from '../time-zone.js';
import { dayAround, FROM_THE_START, feedOf, fetchDay } from './day.js';
import { claimWhere, type Job, save, withLease } from './job.js';

export type FetchRequest = TypedPeriod & { account: string; onImport?(summary: Summary): Promise<void> };

const MOST_DAYS = 366;
const TRIES = 3;

const ADD = `
  insert into statement_fetches (account_id, starts_at, ends_at, touched_at) values ($1, $2, $3, $4) on conflict do nothing`;
const CLAIM = claimWhere('(account_id, starts_at, ends_at) = ($1, $2, $3)');

/** Leases the day's job, waiting for any instance that is already working on it. */
async function take({ database, clock }: Gateway, account: string, from: Date, to: Date): Promise<Job> {
  for (;;) {
    await database.query(ADD, [account, from, to, new Date(clock())]);
    const [job] = await database.query<Job>(CLAIM, [account, from, to]);
    if (job) return job;
    await sleep(SECOND);
  }
}

async function fetchNow(gateway: Gateway, account: Account, job: Job): Promise<Summary[]> {
  const isEarly = gateway.clock() < +job.to + feedOf(account).lagMs;
  const asked: Job = { ...job, ...(job.stage !== 'fetch' && FROM_THE_START), dueAt: null };
  for (let tries = 1; ; tries++) {
    try {
      const summaries = await fetchDay(gateway, asked, new AbortController().signal);
      // The provider's list may have been incomplete this early, so the scheduled fetch must still run.
      if (isEarly && job.dueAt) await save(gateway.database, gateway.clock(), { ...job, ...FROM_THE_START });
      return summaries;
    } catch (error) {
      if (error instanceof StatementError || sqlState(error)) throw error;
      if (tries === TRIES) {
        const why = account.explain(error).replace(/\.$/, '');
        throw new StatementError(`The statement from ${iso(+job.from)} could not be fetched. ${why}.`);
      }
      await sleep(tries * SECOND);
    }
  }
}

/** Each day becomes a separate import. A day that has not ended is fetched up to the present. */
export async function fetchStatements(gateway: Gateway, request: FetchRequest): Promise<Summary[]> {
  const account = gateway.account(request.account);
  // This throws if the provider offers no statements.
  feedOf(account);
  const now = gateway.clock();
  const { from = now, to: end = now } = readBounds(request, statementZoneOf(account));
  const to = Math.min(end, now + 1);
  if (from >= to) throw new StatementError('from is in the future. Give a day that has begun.');
  if (to - from > MOST_DAYS * DAY) throw new StatementError(`Fetch at most ${MOST_DAYS} days at a time.`);
  const all: Summary[] = [];
  for (let start = from; start < to; ) {
    const dayEnd = Math.min(+dayAround(account, start).to, to);
    const job = await take(gateway, account.id, new Date(start), new Date(dayEnd));
    const summaries = await withLease(gateway.database, job, () => fetchNow(gateway, account, job));
    for (const summary of summaries) await request.onImport?.(summary);
    all.push(...summaries);
    start = dayEnd;
  }
  return all;
}

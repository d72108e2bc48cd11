/** How the latest payouts have fared at each account, on all instances. */
import type { Sql } from '../db/database.js';
import type { FailureCode } from '../domain/failure.js';
import type { Status } from '../domain/transfer/status.js';

export type RecentPayout = {
  account: string;
  country: string | null;
  /** Null for a bank payout. */
  network: string | null;
  status: Status;
  failure: FailureCode | null;
  sentAt: Date;
};

const SAMPLE = 500;

const between = (from: string, to: string) =>
  `(select * from transfers where created_at >= ${from} and created_at < ${to} order by created_at desc limit ${SAMPLE})`;

const RECENT = `
  select account_id as account, country, network, status, failure_code as failure, sent_at as "sentAt"
  from (${between('$1', '$2')} union all ${between('$2', `'infinity'`)}) sample
  where type = 'payout' and sent_at is not null order by sent_at desc`;

/**
 * A sample of bounded size, newest first. Under heavy traffic the newest payouts are all too young to count as hung, so
 * those from just before `hungBefore` are sampled too.
 */
export const recentPayouts = (sql: Sql, since: number, hungBefore: number): Promise<RecentPayout[]> =>
  sql.query(RECENT, [new Date(since), new Date(hungBefore)]);

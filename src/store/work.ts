/** The `work` table: finding the queues that have jobs, and claiming from them. */
import { type Sql, type Statement, unseen } from '../db/database.js';
import { iso } from '../domain/time.js';
import type { Job, Queue, WorkClass } from '../domain/work/jobs.js';
import type { JobKind } from '../domain/work/moves.js';

/** No worker pool runs more jobs than this at once, so counting a queue's jobs can stop here. */
export const MOST_JOBS_AT_ONCE = 64;

type QueueRow = { account_id: string; class: WorkClass; purpose: Queue['purpose']; candidates: string; app_id: string };

/** `due` is how many of its jobs could be claimed now, and `firstAt` is when its earliest job falls or fell due. */
export type Backlog = Queue & { key: string; due: number; firstAt: number };

type BacklogRow = QueueRow & { due: number; due_at: Date };

export type ClaimedJob = { queue: number; transferId: string; kind: JobKind };

const toQueueRow = (queue: Queue): QueueRow => ({
  account_id: queue.account,
  class: queue.class,
  purpose: queue.purpose,
  candidates: queue.candidates
    .map(({ account, wallet, lookUp }) => `${account}:${wallet}${lookUp ? `?${lookUp}` : ''}`)
    .join(' '),
  app_id: queue.app,
});

export const toWorkRow = (id: string, job: Job) => ({
  ...toQueueRow(job),
  transfer_id: id,
  kind: job.kind,
  due_at: iso(job.dueAt),
});

function toBacklog({ due, due_at, ...row }: BacklogRow): Backlog {
  const candidates = [...row.candidates.matchAll(/(\S+?):([^\s?]+)\??(\S+)?/g)].map(
    ([, account = '', wallet = '', lookUp]) => ({
      account,
      wallet,
      lookUp,
    }),
  );
  const key = Object.values(row).join('\n');
  const queue = { account: row.account_id, class: row.class, purpose: row.purpose, candidates, app: row.app_id };
  return { ...queue, key, due, firstAt: due_at.getTime() };
}

const QUEUE = 'account_id, class, purpose, candidates, app_id';
const THIS_QUEUE = '(q.account_id, q.class, q.purpose, q.candidates, q.app_id)';
const CLAIMABLE = `(${QUEUE}) = ${THIS_QUEUE} and due_at <= ${unseen(1, 'timestamptz')}
  and (leased_until is null or leased_until <= now())`;

// It steps from one queue to the next in the index, so its cost does not grow with their lengths.
const BACKLOGS: Statement = {
  name: 'backlogs',
  text: `
    with recursive queues as (
      (select ${QUEUE}, due_at from work order by ${QUEUE}, due_at limit 1)
      union all
      select following.* from queues q,
      lateral (select ${QUEUE}, due_at from work where (${QUEUE}) > ${THIS_QUEUE} order by ${QUEUE}, due_at limit 1) following
    )
    select q.*, (select count(*)::int from (select from work where ${CLAIMABLE} order by due_at limit ${MOST_JOBS_AT_ONCE}) jobs) as due
    from queues q`,
};

// The outer limit tells the planner how few rows are read. Without it, the planner expects a tenth of the backlog.
const CLAIM: Statement = {
  name: 'claim-work',
  text: `
    with picked as materialized (
      select q.n, jobs.* from json_to_recordset(${unseen(2, 'json')})
        q (n int, room int, account_id text, class text, purpose text, candidates text, app_id text),
      lateral (
        select * from (
          select transfer_id, kind from work where ${CLAIMABLE} order by due_at limit q.room for no key update skip locked
        ) overdue limit ${MOST_JOBS_AT_ONCE}
      ) jobs
    )
    update work set leased_until = now() + $3 * interval '1 ms' from picked
    where work.transfer_id = any(array(select transfer_id from picked))
      and (work.transfer_id, work.kind) = (picked.transfer_id, picked.kind)
    returning picked.n as queue, work.transfer_id as "transferId", work.kind`,
};

export async function readBacklogs(sql: Sql, now: number): Promise<Backlog[]> {
  return (await sql.query<BacklogRow>(BACKLOGS, [new Date(now)])).map(toBacklog);
}

/** Takes a short lease on the most overdue jobs of each queue. A job's `queue` is its place in `wanted`. */
export function claimJobs(
  sql: Sql,
  wanted: { queue: Queue; room: number }[],
  now: number,
  leaseMs: number,
): Promise<ClaimedJob[]> {
  const queues = wanted.map(({ queue, room }, n) => ({ ...toQueueRow(queue), room, n }));
  return sql.query(CLAIM, [new Date(now), JSON.stringify(queues), leaseMs]);
}

/** Gives a job back undone. It keeps its place in its queue. */
export async function returnJob(sql: Sql, transferId: string, kind: JobKind): Promise<void> {
  await sql.query('update work set leased_until = null where transfer_id = $1 and kind = $2', [transferId, kind]);
}

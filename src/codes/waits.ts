/**
 * The `unlisted_waits` table records which open transfers wait on which code. Each transfer and channel has its own
 * row, so that concurrent sends never wait for the same row.
 */
import type { Account } from '../accounts/account.js';
import type { Meaning } from '../config/codes.js';
import type { Sql } from '../db/database.js';
import type { Met } from './meanings.js';

export type Waiter = { transferId: string } & (
  | { channel: 'send'; attempt: number; mark: string }
  | { channel: 'query'; attempt: number }
  | { channel: 'callback'; callbackId: string }
);

export type Wait = {
  lane: string;
  transfer_id: string;
  channel: Waiter['channel'];
  code: string;
  attempt: number | null;
  is_error: boolean;
  marks: string[];
  callback_id: string | null;
  requested_at: Date | null;
  queried: boolean;
};

export const isStillOpen = (id: string): string =>
  `exists (select from transfers t where t.id = ${id} and t.status in ('initiated', 'pending', 'authorised'))`;

/** SQL for the code that a transfer waits on. If there are several, a status is preferred to an error. */
export const codeAwaitedBy = (id: string): string =>
  `(select code from unlisted_waits w where w.transfer_id = ${id} order by is_error, channel limit 1)`;

const SAME =
  '(w.account_id, w.code, w.attempt) is not distinct from (excluded.account_id, excluded.code, excluded.attempt)';

const NOTE = `
  insert into unlisted_waits as w (transfer_id, channel, account_id, code, attempt, is_error, marks, callback_id, meaning)
  select $1::text, $2, $3, $4, $5::int, $6::boolean, $7::text[], $8::uuid, $9 where ${isStillOpen('$1::text')}
  on conflict (transfer_id, channel) do update set
    (account_id, code, attempt, is_error, callback_id, meaning) =
      (excluded.account_id, excluded.code, excluded.attempt, excluded.is_error, excluded.callback_id, excluded.meaning),
    marks = case when ${SAME} then w.marks || excluded.marks else excluded.marks end`;

export async function noteWait(sql: Sql, account: string, waiter: Waiter, met: Met, meaning?: Meaning): Promise<void> {
  await sql.query(NOTE, [
    waiter.transferId,
    waiter.channel,
    account,
    met.code,
    'attempt' in waiter ? waiter.attempt : null,
    met.isError || met.place === 'query_error',
    'mark' in waiter && met.place !== 'query_error' ? [waiter.mark] : [],
    'callbackId' in waiter ? waiter.callbackId : null,
    meaning && JSON.stringify(meaning),
  ]);
}

const CLAIM = `
  update unlisted_waits set due_at = $4 where (transfer_id, channel) in (
    select transfer_id, channel from unlisted_waits w join json_each_text($2) m on m.key = w.code
    where account_id = $1 and meaning is distinct from m.value and due_at <= $3
    order by due_at limit $5 for update of w skip locked
  ) returning account_id as lane, *`;

/** Leases the waits whose code has been given a new meaning since they were last handled. */
export function claimWaits(sql: Sql, account: Account, room: number, now: number, leaseMs: number): Promise<Wait[]> {
  const meanings = Object.entries(account.config.codes).map(([code, meaning]) => [code, JSON.stringify(meaning)]);
  const byCode = JSON.stringify(Object.fromEntries(meanings));
  return sql.query(CLAIM, [account.id, byCode, new Date(now), new Date(now + leaseMs), room]);
}

export async function putOffWait(sql: Sql, wait: Wait, dueAt: number): Promise<void> {
  await sql.query(
    'update unlisted_waits set requested_at = $3, queried = $4, due_at = $5 where transfer_id = $1 and channel = $2',
    [wait.transfer_id, wait.channel, wait.requested_at, wait.queried, new Date(dueAt)],
  );
}

/** Marks the wait as handled. If another code, callback or send was noted since the claim, the row stays due. */
export async function endWait(sql: Sql, wait: Wait, meaning: Meaning, dueAt: number): Promise<void> {
  await sql.query(
    `update unlisted_waits set meaning = $3, requested_at = null, queried = false, due_at = $4
     where transfer_id = $1 and channel = $2 and code = $5 and marks = $6 and callback_id is not distinct from $7`,
    [wait.transfer_id, wait.channel, JSON.stringify(meaning), new Date(dueAt), wait.code, wait.marks, wait.callback_id],
  );
}

export async function dropEndedWaits(sql: Sql): Promise<void> {
  await sql.query(`delete from unlisted_waits w where not ${isStillOpen('w.transfer_id')}`);
}

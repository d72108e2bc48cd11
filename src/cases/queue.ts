import { codeAwaitedBy } from '../codes/waits.js';
import type { Sql } from '../db/database.js';
import { CASE_KINDS, type CaseKind } from '../domain/transfer/case-kinds.js';
import { unsealCase } from '../store/cases.js';

export type Case = {
  id: string;
  key: string;
  kind: CaseKind;
  account_id: string;
  transfer_id: string | null;
  summary: string;
  opened_at: Date;
  closed_at: Date | null;
  resolution: string | null;
};

/**
 * A group is the open cases that have one cause at one account. `code` is the unlisted code that their transfers wait
 * on, or is empty. `upTo` is the last case id that the operator saw, so that an action leaves newer cases alone.
 */
export type Group = { kind: CaseKind; account: string; code: string; upTo?: string | undefined };
export type GroupSummary = Group & { upTo: string; count: number; oldest: Date };

export const causeOf = ({ kind, code }: Group): string =>
  code ? `${CASE_KINDS[kind]}: unlisted code ${code}` : CASE_KINDS[kind];

/** SQL for a case's `code`. */
export const CODE_OF_CASE = `coalesce(case when kind = 'no_answer' then ${codeAwaitedBy('cases.transfer_id')} end, '')`;

export const openGroups = (sql: Sql): Promise<GroupSummary[]> =>
  sql.query(
    `select kind, account_id as account, ${CODE_OF_CASE} as code, count(*)::int as count, min(opened_at) as oldest, max(id) as "upTo"
     from cases where closed_at is null group by kind, account_id, code order by oldest, kind, account_id, code`,
  );

export const readCases = async (sql: Sql, statement: string, values: unknown[]): Promise<Case[]> =>
  (await sql.query<Case>(statement, values)).map((row) => unsealCase(sql.keyring, row));

/** Oldest first. */
export const casesIn = (
  sql: Sql,
  { kind, account, code, upTo }: Group,
  after: string,
  limit: number,
): Promise<Case[]> =>
  readCases(
    sql,
    `select * from cases
     where closed_at is null and kind = $1 and account_id = $2 and id > $3 and ($4::bigint is null or id <= $4)
       and ${CODE_OF_CASE} = $6
     order by id limit $5`,
    [kind, account, after, upTo, limit, code],
  );

export const openCasesOf = (sql: Sql, transferId: string): Promise<Case[]> =>
  readCases(sql, 'select * from cases where transfer_id = $1 and closed_at is null order by id', [transferId]);

export async function readCase(sql: Sql, id: string): Promise<Case | undefined> {
  const [found] = await readCases(sql, 'select * from cases where id = $1', [id]);
  return found;
}

/**
 * Finds the next transfer that has an open case of the same kind and account as this transfer's latest case, wrapping
 * round to the oldest. This transfer's own case may be closed, since an operator who has just settled one wants the
 * next.
 */
export async function nextInGroup(sql: Sql, transferId: string): Promise<string | undefined> {
  const [next] = await sql.query<{ transfer_id: string }>(
    `select other.transfer_id
     from (select * from cases where transfer_id = $1 order by closed_at is null desc, id desc limit 1) own
     join cases other on (other.kind, other.account_id) = (own.kind, own.account_id)
     where other.closed_at is null and other.transfer_id <> $1 order by other.id < own.id, other.id limit 1`,
    [transferId],
  );
  return next?.transfer_id;
}

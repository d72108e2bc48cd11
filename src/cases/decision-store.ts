import type { Sql } from '../db/database.js';
import { seal, unseal } from '../store/sealed.js';
import { DECISION_REASON } from '../store/sealed-columns.js';
import type { Action, Ruling } from './rulings.js';

/** `outdated`: the transfer changed before it was approved. */
export type DecisionState = 'proposed' | 'applied' | 'rejected' | 'withdrawn' | 'outdated';

/** `basis` is a digest of the transfer as the proposer saw it: see `basisOf`. */
export type Proposal = { transferId: string; ruling: Ruling; reason: string; basis: string; by: string };

export type Decision = Omit<Proposal, 'by'> & {
  id: string;
  account: string;
  state: DecisionState;
  proposedBy: string;
  proposedAt: Date;
  endedBy: string | null;
};

type Terms = { action: Action; amount: string | null; receipt: string | null; confirmed: boolean };

const SELECT = `
  select d.id, transfer_id as "transferId", t.account_id as account, action, d.amount, d.receipt, confirmed, reason, basis,
    d.state, proposed_by as "proposedBy", proposed_at as "proposedAt", ended_by as "endedBy"
  from decisions d join transfers t on t.id = d.transfer_id`;

async function read(sql: Sql, statement: string, values: unknown[]): Promise<Decision[]> {
  const rows = await sql.query<Omit<Decision, 'ruling'> & Terms>(statement, values);
  return rows.map(({ action, amount, receipt, confirmed, ...decision }) => ({
    ...decision,
    reason: unseal(sql.keyring, DECISION_REASON, { transfer_id: decision.transferId }, decision.reason),
    ruling: { action, amount: BigInt(amount ?? 0), receipt: receipt ?? undefined, confirmed },
  }));
}

export const readDecision = async (sql: Sql, id: string): Promise<Decision | undefined> =>
  (await read(sql, `${SELECT} where d.id = $1`, [id]))[0];

/** Newest first. */
export const decisionsOn = (sql: Sql, transferId: string): Promise<Decision[]> =>
  read(sql, `${SELECT} where transfer_id = $1 order by d.id desc`, [transferId]);

/** Oldest first. */
export const awaitingApproval = (sql: Sql, limit: number): Promise<Decision[]> =>
  read(sql, `${SELECT} where d.state = 'proposed' order by d.id limit $1`, [limit]);

export const waitingOn = (sql: Sql, transferIds: string[]): Promise<Decision[]> =>
  read(sql, `${SELECT} where d.state = 'proposed' and transfer_id = any($1)`, [transferIds]);

/** Resolves with the new decision's id, or with undefined if another decision on the transfer is already waiting. */
export async function insertDecision(sql: Sql, now: number, proposal: Proposal): Promise<string | undefined> {
  const { transferId, ruling, reason, basis, by } = proposal;
  const [inserted] = await sql.query<{ id: string }>(
    `insert into decisions (transfer_id, action, amount, receipt, confirmed, reason, basis, proposed_by, proposed_at)
     values ($1, $2, $3, $4, $5, $6, $7, $8, $9)
     on conflict (transfer_id) where state = 'proposed' do nothing returning id`,
    [
      transferId,
      ruling.action,
      'amount' in ruling ? ruling.amount : null,
      ruling.action === 'paid' ? ruling.receipt : null,
      ruling.action === 'failed' && ruling.confirmed,
      seal(sql.keyring, DECISION_REASON, { transfer_id: transferId }, reason),
      basis,
      by,
      new Date(now),
    ],
  );
  return inserted?.id;
}

/** Resolves with false if the decision had already ended. */
export async function endDecision(
  sql: Sql,
  now: number,
  id: string,
  state: DecisionState,
  by: string,
): Promise<boolean> {
  const ended = await sql.query(
    `update decisions set state = $2, ended_by = $3, ended_at = $4 where id = $1 and state = 'proposed' returning 1`,
    [id, state, by, new Date(now)],
  );
  return ended.length > 0;
}

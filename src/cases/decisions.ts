/** A decision changes a transfer's money. One operator proposes it, and it is applied when another approves. */
import type { Sql } from '../db/database.js';
import { invalidField, Problem } from '../domain/problem.js';
import type { Draft } from '../domain/transfer/draft.js';
import { inWords, type Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { audit } from './audit.js';
import {
  type Decision,
  type DecisionState,
  endDecision,
  insertDecision,
  type Proposal,
  readDecision,
} from './decision-store.js';
import { applyRuling, basisOf, checkRuling, describeRuling, namesGivenBy, type Ruling, receiptsIn } from './rulings.js';

const AUDITED_AS = { applied: 'approved', rejected: 'rejected', withdrawn: 'withdrew', outdated: 'lapsed' } as const;
type Ending = { state: Exclude<DecisionState, 'proposed'>; by: string; summary: string; reason?: string | undefined };

/** The transfer has changed since the operator saw it. The console must not fill their form in again. */
export class Overtaken extends Problem {
  constructor(transfer: Transfer, since: string) {
    const sums = (['settled', 'refunded', 'reversed'] as const)
      .filter((sum) => transfer[sum] > 0n)
      .map((sum) => `, with ${inWords(transfer, transfer[sum])} ${sum}`);
    const now = transfer.status + sums.join('');
    super('invalid_state', `The transfer has changed since ${since}, and is now ${now}. Nothing was applied.`);
  }
}

/** Whether the transfer has changed since the decision was proposed. */
export const isOvertaken = ({ basis }: Pick<Decision, 'basis'>, transfer: Transfer): boolean =>
  basis !== basisOf(transfer);

export const ownProposal = () =>
  new Problem('invalid_state', 'You proposed this, so another operator must approve it.');

function editIfUnchanged(draft: Draft, id: string, basis: string, since: string): Transfer {
  if (!draft.peek(id)) throw new Problem('not_found', 'There is no such transfer.');
  const transfer = draft.edit(id);
  if (isOvertaken({ basis }, transfer)) throw new Overtaken(transfer, since);
  return transfer;
}

/** One payment must not be booked on two transfers. */
async function checkReceipt(sql: Sql, { id, account, type }: Transfer, ruling: Ruling): Promise<void> {
  const [holder] = await sql.query<{ id: string }>(
    `select id from transfers
     where receipt = any($1) and account_id = $2 and type = $3 and id <> $4 and settled_at is not null limit 1`,
    [receiptsIn(ruling), account, type, id],
  );
  if (holder) throw invalidField('receipt', `is already booked as ${holder.id}. This would count it twice.`);
}

export async function propose(gateway: Gateway, proposal: Proposal): Promise<void> {
  const { transferId, ruling, reason, basis, by } = proposal;
  await gateway.writer.submitWith(
    {
      ids: [transferId],
      decide(draft) {
        const transfer = editIfUnchanged(draft, transferId, basis, 'you opened the page');
        checkRuling(draft, transfer, ruling);
        draft.note(transfer, 'request', `${by} proposed to ${describeRuling(transfer, ruling)}.`);
        return transfer;
      },
    },
    async (sql, transfer) => {
      await checkReceipt(sql, transfer, ruling);
      const id = await insertDecision(sql, gateway.clock(), proposal);
      if (!id) throw new Problem('invalid_state', 'A decision on this transfer is already waiting. Settle that first.');
      const summary = `Decision ${id}, to ${describeRuling(transfer, ruling)}`;
      await audit(gateway, { actor: by, action: 'proposed', transferId, summary, reason }, sql);
    },
  );
}

const alreadyEnded = ({ state, endedBy }: Decision) =>
  new Problem('invalid_state', `This decision is already ${state}${state === 'outdated' ? '' : `, by ${endedBy}`}.`);

export async function existingDecision(sql: Sql, id: string): Promise<Decision> {
  const decision = await readDecision(sql, id);
  if (!decision) throw new Problem('not_found', 'There is no such decision.');
  return decision;
}

/** Ends the decision and audits that. If someone else ended it first, this throws, which rolls the transaction back. */
async function conclude(gateway: Gateway, sql: Sql, decision: Decision, ending: Ending): Promise<void> {
  const { state, by, summary, reason = null } = ending;
  if (!(await endDecision(sql, gateway.clock(), decision.id, state, by)))
    throw alreadyEnded(await existingDecision(sql, decision.id));
  await audit(gateway, { actor: by, action: AUDITED_AS[state], transferId: decision.transferId, summary, reason }, sql);
}

async function checkProposer(sql: Sql, { proposedBy }: Decision): Promise<void> {
  const found = await sql.query(`select from operators where name = $1 and role = 'operator'`, [proposedBy]);
  if (found.length > 0) return;
  throw new Problem('invalid_state', `${proposedBy} is no longer an operator. Reject this, and propose it afresh.`);
}

async function apply(gateway: Gateway, decision: Decision, by: string): Promise<void> {
  const { id, transferId, ruling, basis, proposedBy, account } = decision;
  await gateway.writer.submitWith(
    {
      ids: [transferId],
      refs: namesGivenBy(ruling).map((ref) => ({ account, ...ref })),
      decide(draft) {
        const transfer = editIfUnchanged(draft, transferId, basis, 'this was proposed');
        checkRuling(draft, transfer, ruling);
        const what = `${proposedBy}'s proposal to ${describeRuling(transfer, ruling)}`;
        draft.note(transfer, 'request', `${by} approved ${what}.`);
        // A closed transfer can outlive its account's file.
        const facts = gateway.setup.accounts.get(account)?.facts ?? { id: account, mode: transfer.mode, watch: {} };
        applyRuling(draft, transfer, id, ruling, facts);
        return { transfer, what };
      },
    },
    async (sql, { transfer, what }) => {
      await checkProposer(sql, decision);
      await checkReceipt(sql, transfer, ruling);
      await conclude(gateway, sql, decision, { state: 'applied', by, summary: `Decision ${id}: ${what}.` });
    },
  );
}

/**
 * Applies the decision once, even if several operators approve at the same time. If the operator who approved it does
 * so again, nothing happens.
 */
export async function approve(gateway: Gateway, id: string, by: string): Promise<void> {
  const { database } = gateway;
  const decision = await existingDecision(database, id);
  if (decision.proposedBy === by) throw ownProposal();
  try {
    if (decision.state !== 'proposed') throw alreadyEnded(decision);
    await apply(gateway, decision, by);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const latest = await existingDecision(database, id);
    if (latest.state === 'applied' && latest.endedBy === by) return;
    if (latest.state !== 'proposed') throw alreadyEnded(latest);
    if (error instanceof Overtaken) {
      const summary = `Decision ${id} lapsed at its approval. ${error.message}`;
      await database.transaction((sql) => conclude(gateway, sql, decision, { state: 'outdated', by, summary }));
    }
    throw error;
  }
}

/**
 * Withdraws the decision if `by` proposed it, and otherwise rejects it. Rejecting needs a reason, unless the transfer
 * has changed since the proposal.
 */
export async function reject(gateway: Gateway, id: string, by: string, reason?: string): Promise<void> {
  const decision = await existingDecision(gateway.database, id);
  const { transferId, proposedBy, ruling } = decision;
  if (decision.state !== 'proposed') throw alreadyEnded(decision);
  await gateway.writer.submitWith(
    {
      ids: [transferId],
      decide(draft): Ending {
        const transfer = draft.edit(transferId);
        const state = proposedBy === by ? 'withdrawn' : isOvertaken(decision, transfer) ? 'outdated' : 'rejected';
        if (state === 'rejected' && !reason) throw invalidField('reason', 'is required.');
        const what = `${proposedBy}'s proposal to ${describeRuling(transfer, ruling)}`;
        const done = state === 'outdated' ? `cleared ${what}, which had lapsed` : `${AUDITED_AS[state]} ${what}`;
        draft.note(transfer, 'request', `${by} ${done}${reason ? `: ${reason}` : '.'}`);
        return { state, by, reason, summary: `Decision ${id}: ${what}.` };
      },
    },
    (sql, ending) => conclude(gateway, sql, decision, ending),
  );
}

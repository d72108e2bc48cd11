/** What is committed after a status query. */
import { refsToLend } from '../news/cues.js';
import { decide } from '../news/decide.js';
import type { AccountFacts, AttemptAddress, Target } from '../news/report.js';
import type { Ref } from '../observation.js';
import { balanceStandIns } from '../placeholders/stand-in-refunds.js';
import type { Answer } from '../sending/send-result.js';
import { startStep } from '../sending/steps.js';
import { isAction, isInFlight, mayBeAtProvider } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { isOpen } from '../transfer/status.js';
import { attemptAt, type Transfer } from '../transfer/transfer.js';
import { nextQueryAt, shortestGap } from './query-schedule.js';

/** What was true of an attempt when a query about it began. */
export type Query = AttemptAddress & {
  askedAt: number;
  requested: number;
  lent: Ref[];
  refundedTotal?: string | undefined;
};

/**
 * A provider's status call can lag behind its callback. So after a cue, "still pending" is taken as the answer only
 * once this many queries have been made.
 */
const QUERIES_TO_ANSWER_A_CUE = 3;

export function beginQuery(transfer: Transfer, index: number, now: number): Query {
  const attempt = attemptAt(transfer, index);
  return {
    transferId: transfer.id,
    attempt: index,
    askedAt: now,
    requested: attempt.queries.requested,
    lent: refsToLend(attempt),
    refundedTotal: index === transfer.main ? transfer.facts.refundedTotal : undefined,
  };
}

/**
 * The payer's code is never stored, so it is lost if the instance that was sending it died. Dropping the step lets the
 * query's answer ask the payer for a new code.
 */
function forgetLostCode(draft: Draft, target: Target, askedAt: number): void {
  const { transfer, attempt } = target;
  const senderDied = attempt.sends.inFlight !== undefined && !isInFlight(attempt, askedAt);
  if (transfer.nextAction?.type !== 'input' || isAction(attempt) || !senderDied) return;
  attempt.sends.inFlight = undefined;
  startStep(draft, target, undefined);
  draft.publish(transfer);
}

/**
 * Plans the step that the answer calls for. An answer is out of date, and ignored, if a send was made after the query.
 */
function followAnswer(draft: Draft, target: Target, { save, next }: Answer, askedAt: number): void {
  const { attempt } = target;
  if (isInFlight(attempt, draft.now) || (attempt.sends.lastAt ?? 0) > askedAt || attempt.state === 'foreign') return;
  attempt.saved = { ...attempt.saved, ...save };
  if (!next || !mayBeAtProvider(attempt)) return;
  const { step } = attempt;
  const isPlanned = step?.name === next.step;
  const isInDoubt = step !== undefined && step.unanswered.length > 0;
  if (!isPlanned && !isInDoubt) startStep(draft, target, next, true);
}

function takeAnswer(draft: Draft, target: Target, query: Query, answer: Answer, account: AccountFacts): void {
  const { transfer, attempt } = target;
  const { observations } = answer;
  const { askedAt, lent } = query;
  const { outcome } = decide(draft, { source: 'query', account, observations, own: query, askedAt, lent });
  followAnswer(draft, target, answer, askedAt);
  const incomplete = observations.some(({ kind }) => kind === 'unknown');
  if (!incomplete) attempt.queries.answeredAt = askedAt;
  const lagging = isOpen(transfer.status) && attempt.cues?.length && attempt.queries.count < QUERIES_TO_ANSWER_A_CUE;
  if (!incomplete && !lagging && outcome !== 'unmatched') attempt.queries.answered = query.requested;
}

/** `answer` is undefined where the query failed, and `none` where the provider offers no query. */
export function recordQuery(
  draft: Draft,
  query: Query,
  answer: Answer | 'none' | undefined,
  account: AccountFacts,
): void {
  const transfer = draft.edit(query.transferId);
  const attempt = attemptAt(transfer, query.attempt);
  const { queries } = attempt;
  const { askedAt, refundedTotal } = query;
  queries.lastAt = askedAt;
  forgetLostCode(draft, { transfer, attempt }, askedAt);
  if (answer === 'none') queries.answered = queries.requested;
  else if (answer) takeAnswer(draft, { transfer, attempt }, query, answer, account);

  if (refundedTotal !== undefined && refundedTotal !== transfer.facts.checkedTotal) {
    Object.assign(transfer.facts, { checkedTotal: refundedTotal, checkedAt: askedAt });
    balanceStandIns(draft, transfer);
  }
  if (queries.requested > query.requested && answer !== 'none') {
    queries.dueAt = Math.max(draft.now, askedAt + shortestGap(draft.policy));
    return;
  }
  const watch = account.watch[attempt.operation] ?? {};
  queries.dueAt = answer === 'none' ? undefined : nextQueryAt(draft, transfer, attempt, watch);
  queries.count += 1;
}

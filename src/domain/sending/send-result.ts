/** What is committed after a request was sent to a provider. */
import type { Failure, FailureCode } from '../failure.js';
import { decide } from '../news/decide.js';
import type { AccountFacts, Target } from '../news/report.js';
import type { Observation } from '../observation.js';
import { onForeignPayment } from '../outcomes/foreign-payment.js';
import { balanceStandIns } from '../placeholders/stand-in-refunds.js';
import { backedOff, isQueryRequested, requestQuery, shortestGap } from '../queries/query-schedule.js';
import { lagOf, type Next, type Saved } from '../request.js';
import { rebalance } from '../settlement/sums.js';
import {
  isAction,
  isUnanswered,
  mayBeAtProvider,
  refuseAction,
  type StoredAttempt,
  unexpose,
} from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { isOpen } from '../transfer/status.js';
import { attemptAt, mainAttempt, type WaitingReason } from '../transfer/transfer.js';
import { moveTo } from './fallback.js';
import type { Mark } from './mark.js';
import { NAME_CHECK } from './name-check.js';
import { postpone, startStep } from './steps.js';

export type Answer = { observations: Observation[]; save?: Saved | undefined; next?: Next | undefined };

export type SendResult =
  | ({ kind: 'reply'; duplicate?: boolean | undefined } & Answer)
  | { kind: 'refused'; failure: Failure }
  /** This send certainly moved nothing: no connection was made, or the provider refused it for a temporary cause. */
  | { kind: 'unheard'; reason: WaitingReason }
  /** `retryAfterMs` is set where the provider throttled the send. It is zero if the provider did not say for how long. */
  | { kind: 'unknown'; retryAfterMs?: number | undefined };

/** Refusals that are about the account and not about the transfer, so that another account may do better. */
const ACCOUNT_FAULTS: FailureCode[] = ['provider_float_low', 'provider_unavailable', 'configuration_error'];

/**
 * Our own backlog is the usual cause of throttling. A pause that doubled all through the backlog could last as long again
 * after it, so each throttled send adds only about a third to the pause.
 */
const DOUBLINGS_PER_THROTTLE = 0.4;

export const givesVerdict = ({ observations, next }: Answer): boolean =>
  next !== undefined ||
  observations.length === 0 ||
  observations.some(({ kind }) => kind !== 'unknown' && kind !== 'not_found');

/**
 * Takes back the mark of a send that certainly moved nothing. If no other mark is left, the transfer is unsent again.
 */
function withdraw(draft: Draft, { transfer, attempt }: Target, mark: Mark): void {
  const { step } = attempt;
  unexpose(attempt, mark.id);
  if (step) step.unanswered = step.unanswered.filter((id) => id !== mark.id);
  if (step?.unanswered.length === 0) step.firstSentAt = undefined;
  if (mayBeAtProvider(attempt)) return;
  attempt.sends.firstAt = undefined;
  if (!isQueryRequested(attempt)) attempt.queries.dueAt = undefined;
  if (transfer.status === 'pending' && !transfer.attempts.some(mayBeAtProvider)) {
    draft.setStatus(transfer, 'initiated', 'the provider certainly did not act on the request');
  }
  if (transfer.parentId) balanceStandIns(draft, draft.edit(transfer.parentId));
}

/** Whether this is the only send under the attempt's key that can have reached the provider. */
export const isOnlySend = (attempt: StoredAttempt, mark: Mark): boolean =>
  isUnanswered(attempt) && attempt.sends.exposed.every((id) => id === mark.id);

function onRefused(draft: Draft, target: Target, mark: Mark, failure: Failure): void {
  const { transfer, attempt } = target;
  const { step } = attempt;
  // The refusal speaks for this send alone. Any other may have been carried out, so only a query can tell.
  if (!isOnlySend(attempt, mark)) {
    if (!step?.fromQuery) requestQuery(draft, attempt);
    // If the step moves no money, or has no other unanswered send, repeating it would only be refused again.
    const isSettled = !mark.binding || step?.unanswered.every((id) => id === mark.id);
    if (step?.name === mark.step && isSettled) startStep(draft, target, undefined);
    else onSilence(draft, target, mark);
    return;
  }
  if (!isOpen(transfer.status) || step?.name !== mark.step) return;
  withdraw(draft, target, mark);
  const others = transfer.placements?.filter(({ account }) => account !== attempt.account) ?? [];
  if (isAction(attempt)) {
    refuseAction(attempt, failure);
    requestQuery(draft, mainAttempt(transfer));
  } else if (mark.attempt !== transfer.main) return;
  else if (others[0] && transfer.status === 'initiated' && ACCOUNT_FAULTS.includes(failure.code)) {
    transfer.placements = others;
    attempt.step = undefined;
    moveTo(draft, transfer, others[0].account);
  } else {
    Object.assign(transfer, { failure, outcomeSource: 'reply' });
    attempt.step = undefined;
    const reason = mark.step === NAME_CHECK ? 'the name check stopped it' : 'the provider refused the request';
    draft.setStatus(transfer, 'failed', `${reason}: ${failure.code}`);
    rebalance(draft, transfer, 'failed', reason);
  }
}

function onSilence(draft: Draft, { transfer, attempt }: Target, mark: Mark, retryAfterMs?: number): void {
  const { now, policy } = draft;
  const { step } = attempt;
  if (step?.name !== mark.step) return;
  if (!mark.binding) return postpone(draft, transfer, attempt, 'provider_unavailable');
  const isThrottled = retryAfterMs !== undefined;
  const doublings = isThrottled ? DOUBLINGS_PER_THROTTLE * (step.unanswered.length - 1) : step.tries++;
  const pause = backedOff(attempt, shortestGap(policy), policy, Math.max(0, doublings));
  const { resend } = step;
  step.dueAt = now + Math.max(pause, lagOf(resend), retryAfterMs ?? 0);
  if (step.needsInput) startStep(draft, { transfer, attempt }, undefined);
  // A query is brought forward if the step cannot be resent, or can be resent only after a query.
  const needsQuery = typeof resend === 'object' ? resend.queryFirst : resend !== 'new_attempt';
  if (!needsQuery) return;
  attempt.queries.dueAt = Math.min(attempt.queries.dueAt ?? Infinity, now + pause);
  // Throttled rounds come quickly. If their queries were counted, one failed query would bring the longest pause.
  if (isThrottled) attempt.queries.count = 0;
}

function onReply(
  draft: Draft,
  target: Target,
  mark: Mark,
  answer: Answer,
  account: AccountFacts,
  isLatest: boolean,
): void {
  const { transfer, attempt } = target;
  // A send that was taken for dead may answer after the send that replaced it, or after a move to another account. Its
  // observations still count, but what it says to save or to send next is out of date.
  const isLeftBehind = !mark.binding && !isAction(attempt) && mark.attempt !== transfer.main;
  const isCurrent = !isLeftBehind && (attempt.step ? attempt.step.name === mark.step : isLatest);
  const answered = givesVerdict(answer);
  if (answered && isCurrent) {
    attempt.saved = { ...attempt.saved, ...answer.save };
    attempt.step = undefined;
  }
  // A harmless step only prepares a request, so its "pending" must not make an unsent transfer look sent.
  const unsent = !mark.binding && !mayBeAtProvider(attempt);
  const observations = answer.observations.filter(({ kind }) => !(unsent && kind === 'pending'));
  decide(draft, { source: 'reply', account, observations, own: mark });
  if (!answered) return onSilence(draft, target, mark);
  if (mark.binding && isUnanswered(attempt)) attempt.state = 'acknowledged';
  // The payer is now asked for a code. A repeat of the answered step may still be under way, and would keep it out.
  if (isCurrent && answer.next?.needsInput && answer.next.step !== mark.step) attempt.sends.inFlight = undefined;
  if (isCurrent) startStep(draft, target, answer.next);
  if (isAction(attempt) && isOpen(transfer.status)) requestQuery(draft, mainAttempt(transfer));
}

export function recordSend(draft: Draft, mark: Mark, result: SendResult, account: AccountFacts): void {
  const transfer = draft.edit(mark.transferId);
  const attempt = attemptAt(transfer, mark.attempt);
  const target = { transfer, attempt };
  const isLatest = attempt.sends.inFlight?.mark === mark.id;
  if (isLatest) attempt.sends.inFlight = undefined;
  // A query ended the step while the payer's code was on its way. If that code was lost, the next query asks for
  // another.
  if (isLatest && !attempt.step && !isAction(attempt) && transfer.nextAction?.type === 'input')
    transfer.nextAction = undefined;
  switch (result.kind) {
    case 'reply':
      if (result.duplicate && mark.binding && !isAction(attempt) && isOnlySend(attempt, mark)) {
        return onForeignPayment(draft, target, 'The provider already had this key, which we had never sent.');
      }
      return onReply(draft, target, mark, result, account, isLatest);
    case 'refused':
      return onRefused(draft, target, mark, result.failure);
    case 'unknown':
      return onSilence(draft, target, mark, result.retryAfterMs);
    case 'unheard':
      // If the step was given up for lost, only a query can plan another, and an unsent attempt is never queried.
      if (!attempt.step && isOpen(transfer.status)) return;
      withdraw(draft, target, mark);
      if (attempt.step?.name !== mark.step) return;
      postpone(draft, transfer, attempt, result.reason);
      // A code is never stored, so only the payer can make the step go out again.
      if (attempt.step.needsInput) draft.repeatAction(transfer);
  }
}

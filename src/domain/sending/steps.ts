/**
 * A step is the next request that an attempt will send. This plans one, puts it off, and says whether it may go out.
 */
import type { Target } from '../news/report.js';
import type { OperationName } from '../observation.js';
import { shortestGap } from '../queries/query-schedule.js';
import type { Next } from '../request.js';
import { backoff, SECOND } from '../time.js';
import { newAttempt, newStep, type Placement, type StoredAttempt } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { isOpen } from '../transfer/status.js';
import type { Policy, Transfer, WaitingReason } from '../transfer/transfer.js';
import { NAME_CHECK } from './name-check.js';

const LONGEST_POSTPONEMENT = 10 * SECOND;

export function addAttempt(draft: Draft, transfer: Transfer, operation: OperationName, placement: Placement): number {
  const attempt = newAttempt(operation, placement, draft.now);
  if (operation === 'payout' && transfer.details.verify_name)
    attempt.step = { ...newStep(NAME_CHECK, draft.now), before: placement.first };
  const kept = (['sender', 'recipient'] as const).filter(
    (role) => transfer.details[role] && !placement.forwards?.includes(role),
  );
  if (operation === transfer.type && kept.length > 0)
    draft.note(
      transfer,
      'note',
      `The ${kept.join(' and ')} details are kept, but not forwarded: ${placement.account} has no call for them.`,
    );
  transfer.attempts.push(attempt);
  draft.learn(transfer, attempt, [{ kind: 'key', value: placement.key }]);
  return transfer.attempts.length - 1;
}

export function startStep(
  draft: Draft,
  { transfer, attempt }: Target,
  next: Next | undefined,
  fromQuery = false,
): void {
  if (!isOpen(transfer.status) || attempt.state === 'refused' || attempt.state === 'foreign') return;
  attempt.step = next && {
    ...newStep(next.step, draft.now + (next.afterMs ?? 0)),
    needsInput: next.needsInput,
    fromQuery,
  };
  if (next?.needsInput) {
    transfer.nextAction = { type: 'input', message: next.needsInput };
    if (!fromQuery) draft.repeatAction(transfer);
  } else if (transfer.nextAction?.type === 'input') transfer.nextAction = undefined;
}

export function showWaiting(draft: Draft, transfer: Transfer, reason: WaitingReason): void {
  if (transfer.status !== 'initiated' || transfer.waitingReason === reason) return;
  transfer.waitingReason = reason;
  draft.note(transfer, 'waiting', `Waiting: ${reason.replaceAll('_', ' ')}.`);
}

/** Puts off a step that cannot go out now. */
export function postpone(draft: Draft, transfer: Transfer, { step }: StoredAttempt, reason: WaitingReason): void {
  if (!step) return;
  const longest = Math.min(LONGEST_POSTPONEMENT, draft.policy.maxIntervalMs);
  step.dueAt = draft.now + backoff(shortestGap(draft.policy), step.tries++, longest);
  showWaiting(draft, transfer, reason);
}

/** Whether the step may go out at `time`: for the first time, or again under a key that the provider still guards. */
export function maySend({ step }: StoredAttempt, time: number, policy: Policy): boolean {
  if (!step) return false;
  const { resend, unanswered, firstSentAt = time } = step;
  if (unanswered.length === 0 || resend === 'harmless') return true;
  if (typeof resend !== 'object' || (resend.queryFirst && !step.denied)) return false;
  return time + policy.providerTimeoutMs < firstSentAt + resend.sameKeyForMs;
}

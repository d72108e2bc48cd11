/**
 * A mark records that a request may have been sent. It is committed before the provider is called, and only the
 * instance that committed it may send.
 */
import type { AttemptAddress } from '../news/report.js';
import { isBounceInDoubt } from '../outcomes/failure-after-success.js';
import { startQuerying } from '../queries/query-schedule.js';
import { lagOf, type Resend } from '../request.js';
import { SECOND } from '../time.js';
import { expose, isAction, isInFlight } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { isOpen } from '../transfer/status.js';
import { attemptAt, mainAttempt, type Transfer } from '../transfer/transfer.js';
import { applyDeadlines } from '../work/deadlines.js';
import { NAME_CHECK } from './name-check.js';
import { maySend, postpone } from './steps.js';
import { withholdIfRisky } from './withholding.js';

/** A send that is this long past its timeout is taken for dead, and another instance may take over. */
export const TAKEOVER_GRACE = 2 * SECOND;

export type Mark = AttemptAddress & { id: string; step: string; binding: boolean; deadline: number };

type SendOrder = {
  /** Unique to this send, so that a commit that has to be repeated marks once. */
  id: string;
  resendOf(step: string): Resend;
  oneAtATime?: boolean | undefined;
  hasInput?: boolean;
};

/** Whether another refund of the same collection has to end first. */
function waitsForOtherRefund(draft: Draft, transfer: Transfer, oneAtATime = false): boolean {
  const collection = draft.peek(transfer.parentId ?? undefined);
  if (!collection) return false;
  const isAhead = (other: Transfer) => oneAtATime && transfer.status === 'initiated' && other.status === 'pending';
  return draft.refundsOf(collection).some((other) => isAhead(other) || isBounceInDoubt(other));
}

function mustWait(draft: Draft, transfer: Transfer, order: SendOrder): boolean {
  if (transfer.parkedFor || withholdIfRisky(draft, transfer)) return true;
  if (!waitsForOtherRefund(draft, transfer, order.oneAtATime)) return false;
  postpone(draft, transfer, mainAttempt(transfer), 'earlier_refund_open');
  return true;
}

/** Marks the attempt's step as "may have been sent". Returns undefined if this caller must not send it. */
export function markSend(draft: Draft, transfer: Transfer, index: number, order: SendOrder): Mark | undefined {
  const { now, policy } = draft;
  applyDeadlines(draft, transfer);
  const attempt = attemptAt(transfer, index);
  const { step, sends } = attempt;
  if (!step || !isOpen(transfer.status) || (index !== transfer.main && !isAction(attempt))) return undefined;
  const resend = order.resendOf(step.name);
  const binding = resend !== 'harmless';
  const mark = { id: order.id, transferId: transfer.id, attempt: index, step: step.name, binding };
  if (sends.inFlight?.mark === order.id) return { ...mark, deadline: sends.inFlight.until - TAKEOVER_GRACE };

  if (isInFlight(attempt, now)) return undefined;
  const ready = step.needsInput ? order.hasInput : step.dueAt <= now && !order.hasInput;
  if (!ready || !maySend(attempt, now, policy)) return undefined;
  if (!isAction(attempt) && mustWait(draft, transfer, order)) return undefined;

  const deadline = now + policy.providerTimeoutMs;
  sends.inFlight = { mark: order.id, until: deadline + TAKEOVER_GRACE };
  sends.lastAt = now;
  sends.firstAt ??= now;
  step.resend = resend;
  step.denied = false;
  step.dueAt = deadline + lagOf(resend);
  if (binding) {
    step.unanswered = [...step.unanswered, order.id];
    step.firstSentAt ??= now;
    expose(attempt, order.id);
    startQuerying(draft, attempt);
  }
  const sent = `${step.unanswered.length > 1 ? 'again, under the same key' : `under the key ${attempt.key}`}`;
  const summary = `sending "${step.name}" to ${attempt.account} ${sent}`;
  if (binding && transfer.status === 'initiated') draft.setStatus(transfer, 'pending', summary);
  else if (step.name !== NAME_CHECK) draft.note(transfer, 'sent', `Now ${summary}.`);
  return { ...mark, deadline };
}

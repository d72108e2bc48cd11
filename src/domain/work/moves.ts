/** What is to be done for a transfer next, and when. */
import { awaitsClaim } from '../placeholders/provisional-payments.js';
import { isKeptBack } from '../sending/parking.js';
import { maySend } from '../sending/steps.js';
import { isAction } from '../transfer/attempt.js';
import { isOpen } from '../transfer/status.js';
import { attemptAt, type Policy, type Transfer } from '../transfer/transfer.js';

/**
 * `replace_page` replaces a hosted page whose URL was lost. `claim` books an unsolicited payment.
 * `refund` gives back the collection of a payout that has failed.
 */
export type Move = { kind: 'send' | 'replace_page' | 'query' | 'claim' | 'refund'; attempt: number; at: number };

/** A transfer has at most one job of each kind. Sends have their own, so that queries go on while a send is held. */
export type JobKind = 'send' | 'follow';

export const jobFor = ({ kind }: Move): JobKind => (kind === 'send' ? 'send' : 'follow');

function movesOfAttempt(transfer: Transfer, index: number, now: number, policy: Policy): Move[] {
  const attempt = attemptAt(transfer, index);
  const { step, sends, queries } = attempt;
  const move = (kind: Move['kind'], at: number) => ({
    kind,
    attempt: index,
    at: Math.max(at, sends.inFlight?.until ?? 0),
  });
  const moves = queries.dueAt === undefined ? [] : [move('query', queries.dueAt)];
  const isOurTurn = isAction(attempt) || (index === transfer.main && !isKeptBack(transfer));
  if (!step || step.needsInput || !isOpen(transfer.status) || !isOurTurn) return moves;
  if (maySend(attempt, Math.max(now, step.dueAt), policy)) return [...moves, move('send', step.dueAt)];
  return step.resend === 'new_attempt' ? [...moves, move('replace_page', step.dueAt)] : moves;
}

/** Soonest first. */
export function movesOf(transfer: Transfer, now: number, policy: Policy): Move[] {
  if (awaitsClaim(transfer)) return [{ kind: 'claim', attempt: transfer.main, at: transfer.incoming?.retryAt ?? now }];
  if (transfer.funding?.isRefundDue) return [{ kind: 'refund', attempt: transfer.main, at: now }];
  return transfer.attempts
    .flatMap((_, index) => movesOfAttempt(transfer, index, now, policy))
    .sort((a, b) => a.at - b.at);
}

/**
 * A transfer's first rows in `work`, due when its old row was. A job only has a worker look at the transfer, which
 * then does what the rules allow and plans afresh. So a job too many does no harm.
 */
import type { Attempt, Transfer } from './format-1.js';
import { isOpen, mainAttempt } from './format-1.js';
import { withheldFor } from './state.js';
import type { WalletOf } from './wallets.js';
import { walletId } from './wallets.js';

type Job = { kind: 'send' | 'follow'; class: string; purpose: string; candidates?: string; dueAt: number };

const afterFlight = ({ flight }: Attempt, time: number): number => Math.max(time, flight?.until ?? 0);

function sendOf(transfer: Transfer, walletOf: WalletOf): Job[] {
  const { state, status, type, currency } = transfer;
  const main = mainAttempt(state);
  const times = state.attempts
    .filter((attempt) => attempt === main || attempt.operation !== type)
    .flatMap((attempt) => (attempt.step && !attempt.step.needsInput ? afterFlight(attempt, attempt.step.dueAt) : []));
  if (times.length === 0 || !isOpen(transfer) || withheldFor(transfer)) return [];
  const dueAt = Math.min(...times);
  if (status !== 'initiated') return [{ kind: 'send', class: 'confirm', purpose: 'follow_up', dueAt }];
  const candidates = (state.placements ?? [main])
    .map((placement) => `${placement.account}:${walletId(currency, walletOf(type, placement))}`)
    .join(' ');
  const purpose = type === 'collection' ? 'collection' : 'outgoing';
  return [{ kind: 'send', class: 'live', purpose, candidates, dueAt }];
}

function followOf(transfer: Transfer): Job[] {
  const { state, status, due_at, expires_at } = transfer;
  // A transfer that waited on a route was due every few seconds, to look for another account. Its queue does that now.
  const timerAt = status === 'initiated' ? expires_at : due_at;
  if (timerAt === null) return [];
  const queryAt = Math.min(...state.attempts.map((attempt) => afterFlight(attempt, attempt.askAt ?? Infinity)));
  const awaitsClaim = isOpen(transfer) && state.incoming?.vouched;
  if (timerAt < queryAt || awaitsClaim) return [{ kind: 'follow', class: 'confirm', purpose: 'timer', dueAt: timerAt }];
  const isRequested = state.attempts.some(({ nudges, nudgesAnswered }) => nudges > nudgesAnswered);
  const inDoubt = isOpen(transfer) || state.disagreement || isRequested;
  return [{ kind: 'follow', class: inDoubt ? 'confirm' : 'watch', purpose: 'query', dueAt: queryAt }];
}

export const jobsOf = (transfer: Transfer, walletOf: WalletOf) =>
  [...sendOf(transfer, walletOf), ...followOf(transfer)].map(({ dueAt, candidates = '', ...job }) => ({
    ...job,
    candidates,
    account_id: transfer.account_id,
    app_id: transfer.app_id,
    transfer_id: transfer.id,
    due_at: new Date(dueAt),
  }));

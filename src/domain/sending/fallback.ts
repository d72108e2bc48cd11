import { mayBeAtProvider } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { mainAttempt, type Transfer } from '../transfer/transfer.js';
import { addAttempt } from './steps.js';

/** Moves a transfer that is certainly at no provider to another account of its route. */
export function moveTo(draft: Draft, transfer: Transfer, account: string): void {
  const placement = transfer.placements?.find((candidate) => candidate.account === account);
  if (!placement || account === transfer.account || transfer.status !== 'initiated') return;
  if (transfer.attempts.some(mayBeAtProvider)) return;
  draft.note(transfer, 'note', `Moved from ${transfer.account}, where nothing was paid, to ${account}.`);
  const earlier = transfer.attempts.findIndex((attempt) => attempt.account === account);
  transfer.main = earlier < 0 ? addAttempt(draft, transfer, transfer.type, placement) : earlier;
  transfer.account = account;
  const { step } = mainAttempt(transfer);
  if (step) step.dueAt = draft.now;
}

/**
 * After a restore, the database cannot know what happened since its backup. A transfer that looks unsent may have been
 * sent, and one that the provider does not have may have been cancelled, with the app told so.
 */
import { requestQuery } from '../queries/query-schedule.js';
import type { Resend } from '../request.js';
import { expose, isUnanswered, type StepState, type StoredAttempt } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { isOpen } from '../transfer/status.js';
import { mainAttempt, type Transfer } from '../transfer/transfer.js';
import { addAttempt, maySend } from './steps.js';

/** The mark of a send that may have been made in the lost time. It also names the risk that withholds the transfer. */
const lostSend = (backupAt: number): string => `restore ${backupAt}`;
const isLostSend = (mark: string | undefined): boolean => mark?.startsWith('restore') ?? false;

/** How a step may be resent if it, or any step after it, may have been sent in the time that a restore lost. */
function guardOf(stepName: string, steps: Record<string, Resend>): Resend {
  const own = steps[stepName] ?? 'never';
  // The page's URL may have reached the payer since, and a second page could be paid as well.
  if (own === 'new_attempt') return 'never';
  if (own !== 'harmless') return own;
  // A later step's guard may rest on what this one returns, so it holds only if the provider denies having our key.
  const later = Object.values(steps).filter((resend) => resend !== 'harmless');
  const [guarded] = later;
  return later.length === 1 && typeof guarded === 'object' ? { ...guarded, queryFirst: true } : 'never';
}

function assumeSent(draft: Draft, attempt: StoredAttempt, step: StepState, resend: Resend, backupAt: number): void {
  const mark = lostSend(backupAt);
  attempt.step = { ...step, unanswered: [mark], resend, firstSentAt: backupAt, needsInput: undefined };
  attempt.sends.firstAt ??= draft.now;
  expose(attempt, mark);
  requestQuery(draft, attempt);
}

/**
 * Treats every unsent step as one that may have been sent, and withholds whatever a guard would let go out again.
 * Returns whether there was an unsent step.
 */
export function distrust(
  draft: Draft,
  transfer: Transfer,
  backupAt: number,
  stepsOf: (attempt: StoredAttempt) => Record<string, Resend>,
): boolean {
  if (!isOpen(transfer.status)) return false;
  transfer.restored = true;
  // Even a send that was under way may have gone unheard, and left the transfer waiting again.
  const mayHaveWaited = transfer.attempts.every(isUnanswered);
  // On a route it may have gone out at any of the accounts, and no one account's guard covers the others.
  const routed = mayHaveWaited ? (transfer.placements ?? []) : [];
  // Past its deadline, the app may have been told "not sent", and have paid it another way.
  const unguarded = routed.length > 0 || (mayHaveWaited && transfer.expiresAt <= draft.now);
  for (const placement of routed) {
    if (transfer.attempts.every(({ account }) => account !== placement.account))
      addAttempt(draft, transfer, transfer.type, placement);
  }
  let hadUnsent = false;
  for (const attempt of transfer.attempts) {
    const { account, step } = attempt;
    if (!step) continue;
    const looksUnsent = account === transfer.account && (step.unanswered.length === 0 || step.resend === 'new_attempt');
    if (!unguarded && !looksUnsent) continue;
    assumeSent(draft, attempt, step, unguarded ? 'never' : guardOf(step.name, stepsOf(attempt)), backupAt);
    hadUnsent = true;
  }
  const main = mainAttempt(transfer);
  requestQuery(draft, main);
  if (transfer.status === 'initiated')
    draft.setStatus(transfer, 'pending', 'the database was restored, so it may have been sent');
  const mayGoAgain = typeof main.step?.resend === 'object' && !transfer.releasedFrom?.includes(lostSend(backupAt));
  if (mayGoAgain) transfer.withheldFor = lostSend(backupAt);
  return hadUnsent;
}

export const isWithheldByRestore = ({ withheldFor }: Transfer): boolean => isLostSend(withheldFor);

/** The provider denies having it, so only the app knows whether it is still wanted. */
export function onDeniedAfterRestore(draft: Draft, transfer: Transfer): void {
  if (!isWithheldByRestore(transfer)) return;
  const summary =
    'Not sent: it may have been cancelled in the time that the restore lost. Ask the app if it is wanted.';
  draft.openCase(transfer, 'held', summary);
}

/** Whether only a restore puts it in doubt: nothing has been sent since, and no provider has shown that it has it. */
export const isInDoubtByRestore = ({ status, attempts }: Transfer): boolean =>
  status === 'pending' && attempts.every((attempt) => isUnanswered(attempt) && attempt.sends.exposed.every(isLostSend));

/** As `isInDoubtByRestore`, and every provider that could have it denies that. */
export const isDeniedAfterRestore = (transfer: Transfer): boolean =>
  isInDoubtByRestore(transfer) && transfer.attempts.every(({ state, step }) => state === 'unsent' || step?.denied);

/** Whether it may have been sent in the time that a restore lost, and no guard lets it go out again as things stand. */
export const isStranded = ({ now, policy }: Draft, transfer: Transfer): boolean =>
  isOpen(transfer.status) &&
  transfer.attempts.some((attempt) => attempt.step?.unanswered.some(isLostSend) && !maySend(attempt, now, policy));

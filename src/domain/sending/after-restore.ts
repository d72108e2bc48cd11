/**
 * A restored database knows nothing of what happened after its backup. A transfer that looks unsent may have been sent.
 * One that the provider does not have may have been cancelled, and the app may have been told so.
 */
import { requestQuery } from '../queries/query-schedule.js';
import type { Resend } from '../request.js';
import { expose, isUnanswered, type StepState, type StoredAttempt } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { isOpen } from '../transfer/status.js';
import { mainAttempt, type Transfer } from '../transfer/transfer.js';
import { addAttempt, maySend } from './steps.js';

/** The mark for a send that may have been made after the backup. It is also the id of the risk that withholds it. */
const lostSend = (backupAt: number): string => `restore ${backupAt}`;
const isLostSend = (mark: string | undefined): boolean => mark?.startsWith('restore') ?? false;

/** The rule for resending a step when it, or any later step, may have been sent after the backup. */
function guardOf(stepName: string, steps: Record<string, Resend>): Resend {
  const own = steps[stepName] ?? 'never';
  // The page's URL may have reached the payer since, and a second page could be paid as well.
  if (own === 'new_attempt') return 'never';
  if (own !== 'harmless') return own;
  // A later step's duplicate guard may depend on what this step returns, such as a token. So a resend is safe only
  // after the provider has denied having our key.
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
 * Treats every unsent step as one that may have been sent. If a duplicate guard would allow a resend, the transfer is
 * withheld, because the app may no longer want it. Returns whether there was an unsent step.
 */
export function treatAsMaybeSent(
  draft: Draft,
  transfer: Transfer,
  backupAt: number,
  stepsOf: (attempt: StoredAttempt) => Record<string, Resend>,
): boolean {
  if (!isOpen(transfer.status)) return false;
  transfer.restored = true;
  // A send that was under way at the backup may never have connected, which would have put the transfer back in a
  // queue.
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

/**
 * Whether the restore is the only reason for doubt: nothing was sent since, and no provider has said that it has it.
 */
export const isInDoubtByRestore = ({ status, attempts }: Transfer): boolean =>
  status === 'pending' && attempts.every((attempt) => isUnanswered(attempt) && attempt.sends.exposed.every(isLostSend));

/** As `isInDoubtByRestore`, and every provider that could have it denies that. */
export const isDeniedAfterRestore = (transfer: Transfer): boolean =>
  isInDoubtByRestore(transfer) && transfer.attempts.every(({ state, step }) => state === 'unsent' || step?.denied);

/** Whether it may have been sent after the backup, and cannot safely be sent again. */
export const isStranded = ({ now, policy }: Draft, transfer: Transfer): boolean =>
  isOpen(transfer.status) &&
  transfer.attempts.some((attempt) => attempt.step?.unanswered.some(isLostSend) && !maySend(attempt, now, policy));

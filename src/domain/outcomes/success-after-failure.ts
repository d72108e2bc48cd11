/**
 * Money that moves after the app was told that it had not is booked all the same, and a person is told: the app may
 * have paid again. A replacement that has not yet gone out is withheld (`sending/withholding.ts`).
 */
import type { Draft } from '../transfer/draft.js';
import { isOpen, isUnpaid, type Status } from '../transfer/status.js';
import type { Transfer } from '../transfer/transfer.js';

/**
 * The unpaid status that the app was told of, if any. The current status would not do, because a failed refund that
 * then succeeds passes through `reversed` on the way.
 */
const reportedUnpaid = ({ reached }: Transfer): Status | undefined => reached.find(isUnpaid);

export const wasPaidLate = (transfer: Transfer): boolean =>
  transfer.settled > 0n && reportedUnpaid(transfer) !== undefined;

/** Call it when money first settles. */
export function flagLateSuccess(draft: Draft, transfer: Transfer): void {
  const status = reportedUnpaid(transfer);
  if (status) draft.openCase(transfer, 'late_success', `It was paid after being reported as ${status}.`);
}

/** It is paid, or the provider reports a payment for another amount or payee that operators have yet to judge. */
export const seemsPaid = ({ settled, facts, openCases }: Transfer): boolean =>
  settled > 0n || facts.mismatch !== undefined || openCases.includes('foreign_payment');

/** Whether its money has moved, or may yet. Nothing else may spend that money meanwhile. */
export const mayHaveMoved = (transfer: Transfer): boolean =>
  isOpen(transfer.status) || seemsPaid(transfer) || transfer.failure?.certainty === 'unconfirmed';

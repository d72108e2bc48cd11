/**
 * Funding and batches park a transfer to keep it out of the queues. A parked transfer still expires at its deadline.
 */
import type { Draft } from '../transfer/draft.js';
import type { Transfer, WaitingReason } from '../transfer/transfer.js';
import { showWaiting } from './steps.js';

export function park(draft: Draft, transfer: Transfer, reason: WaitingReason): void {
  transfer.parkedFor = reason;
  if (!transfer.withheldFor) showWaiting(draft, transfer, reason);
}

export function unpark(draft: Draft, transfer: Transfer, reason: WaitingReason): void {
  if (transfer.parkedFor !== reason) return;
  transfer.parkedFor = undefined;
  if (!transfer.withheldFor) showWaiting(draft, transfer, 'queued');
}

/** Whether something other than its provider keeps it from being sent. */
export const isKeptBack = ({ withheldFor, parkedFor }: Transfer): boolean =>
  withheldFor !== undefined || parkedFor !== undefined;

/** Which changes to a transfer the app is told of, and the events that tell it. */
import { eventId } from '../ids.js';
import { isOpen } from './status.js';
import type { Transfer } from './transfer.js';
import { present, type TransferView } from './view.js';

export type AppEvent = {
  id: string;
  appId: string;
  transferId: string;
  sequence: number;
  type: string;
  delta: bigint;
  /** The transfer as the app would have seen it at that moment. */
  data: TransferView;
};

/** The parts of a transfer that can change and that an app can see, in a form that `===` can compare. */
export const visibleState = (transfer: Transfer) => ({
  status: transfer.status,
  settled: transfer.settled,
  otherSums: `${transfer.refunded} ${transfer.reversed}`,
  certainty: transfer.failure?.certainty,
  nextAction: JSON.stringify(transfer.nextAction),
  needsReview: transfer.openCases.length > 0,
  rest: `${transfer.receipt} ${transfer.providerReference} ${transfer.waitingReason} ${transfer.fee?.amount}`,
});

export type VisibleState = ReturnType<typeof visibleState>;

export const isSameState = (before: VisibleState, after: VisibleState): boolean =>
  (Object.keys(after) as (keyof VisibleState)[]).every((name) => before[name] === after[name]);

/** The id is derived from `fact`, so that the same news makes the same event again after a restore. */
function newEvent(transfer: Transfer, name: string, fact = name, delta = 0n): AppEvent {
  const id = eventId(transfer.id, fact, transfer.told.filter((told) => told === fact).length);
  transfer.told = [...transfer.told, fact];
  const type = `transfer.${name}`;
  const sequence = transfer.told.length;
  return { id, appId: transfer.appId, transferId: transfer.id, sequence, type, delta, data: present(transfer) };
}

/** The events for a change, which are also counted on the transfer. `fact` names what moved the money, if any moved. */
export function announce(
  transfer: Transfer,
  { before, after }: { before: VisibleState; after: VisibleState },
  fact: string,
): AppEvent[] {
  const events: AppEvent[] = [];
  const { status } = transfer;
  const delta = after.settled - before.settled;
  const isNewOutcome = status !== 'initiated' && status !== 'pending' && !transfer.reached.includes(status);
  if (isNewOutcome) {
    transfer.reached = [...transfer.reached, status];
    events.push(newEvent(transfer, status, delta === 0n ? status : fact, delta));
  } else if (delta !== 0n || after.otherSums !== before.otherSums) {
    events.push(newEvent(transfer, 'updated', delta === 0n ? `sums ${after.otherSums}` : fact, delta));
  } else if (before.certainty === 'unconfirmed' && after.certainty === 'confirmed') {
    events.push(newEvent(transfer, 'updated', 'confirmed'));
  }

  if (transfer.nextAction && after.nextAction !== before.nextAction) events.push(newEvent(transfer, 'action_required'));

  // After a restore, the app may already have the outcome of a transfer that is open here. It would drop that outcome
  // as a repeat when it came again, and "needs review" would wrongly remain its newest event.
  const appMayKnowMore = transfer.restored && isOpen(status);
  if (after.needsReview && !before.needsReview && !appMayKnowMore) events.push(newEvent(transfer, 'needs_review'));
  return events;
}

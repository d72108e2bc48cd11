/**
 * A transfer is withheld while sending it could pay twice, until operators release it. What was true when it was
 * started may have changed since, so the risks are checked before every send.
 */
import { greatest, sum } from '../money.js';
import { mayHaveMoved, seemsPaid, wasPaidLate } from '../outcomes/success-after-failure.js';
import { reservedBy } from '../settlement/sums.js';
import type { Draft } from '../transfer/draft.js';
import { isUnpaid } from '../transfer/status.js';
import { inWords, mainAttempt, type Transfer } from '../transfer/transfer.js';
import { showWaiting } from './steps.js';

/** `id` names the risk, so that a release covers that risk and no later one. */
type Risk = { id: string; summary: string };

const riskOfRepeating = (other: Transfer): string => `${seemsPaid(other) ? 'paid' : 'unconfirmed'} ${other.id}`;

function risksFromNamesake(namesake: Transfer): Risk[] {
  const { id, failure } = namesake;
  const risk = (summary: string) => [{ id: riskOfRepeating(namesake), summary }];
  if (seemsPaid(namesake)) return risk(`${id} has the same reference and turned out to be paid.`);
  if (failure?.certainty !== 'unconfirmed') return [];
  return risk(`${id} has the same reference, and the provider has not confirmed that it went unpaid.`);
}

function risksFromOtherRefunds(draft: Draft, refund: Transfer, collection: Transfer): Risk[] {
  const others = draft.refundsOf(collection).filter(({ id, status }) => id !== refund.id && status !== 'initiated');
  // This one may have been started to replace a refund that the app believed to have failed.
  const risks = others
    .filter((other) => wasPaidLate(other) && (other.settledAt ?? 0) >= refund.createdAt)
    .map(({ id }) => ({ id: `paid ${id}`, summary: `Refund ${id} had failed, and then turned out to be paid.` }));
  const left = greatest(0n, collection.settled - sum(others.map(reservedBy)));
  if (refund.amount > left)
    return [...risks, { id: `left ${left}`, summary: `Only ${inWords(refund, left)} is now left to refund.` }];
  const inDoubt = others.filter((other) => isUnpaid(other.status) && mayHaveMoved(other));
  if (refund.amount + sum(inDoubt.map(({ amount }) => amount)) <= left) return risks;
  const summaryOf = (id: string) => `Refund ${id} may have been paid, and the collection does not cover both.`;
  return [...risks, ...inDoubt.map((other) => ({ id: riskOfRepeating(other), summary: summaryOf(other.id) }))];
}

function risksOf(draft: Draft, transfer: Transfer): Risk[] {
  const collection = draft.peek(transfer.parentId ?? undefined);
  return [
    ...draft.namesakesOf(transfer).flatMap(risksFromNamesake),
    ...(collection ? risksFromOtherRefunds(draft, transfer, collection) : []),
  ];
}

/** Does nothing where operators have accepted the risk, or nothing is left to send. */
export function withhold(draft: Draft, transfer: Transfer, risk: Risk): void {
  if (transfer.withheldFor || transfer.releasedFrom?.includes(risk.id) || !mainAttempt(transfer).step) return;
  transfer.withheldFor = risk.id;
  draft.openCase(transfer, 'held', `Not sent${transfer.status === 'initiated' ? '' : ' again'}: ${risk.summary}`);
  showWaiting(draft, transfer, 'held_for_review');
}

/** Withholds the transfer if sending it could pay twice, and says whether it is withheld. */
export function withholdIfRisky(draft: Draft, transfer: Transfer): boolean {
  for (const risk of risksOf(draft, transfer)) withhold(draft, transfer, risk);
  return transfer.withheldFor !== undefined;
}

export function stopWithholding(draft: Draft, transfer: Transfer, resolution: string): void {
  transfer.withheldFor = undefined;
  draft.closeCase(transfer, 'held', resolution);
}

/** Operators accept the risk for which the transfer is withheld. */
export function release(draft: Draft, transfer: Transfer): void {
  if (!transfer.withheldFor) return;
  transfer.releasedFrom = [...(transfer.releasedFrom ?? []), transfer.withheldFor];
  stopWithholding(draft, transfer, 'Operators released it.');
  showWaiting(draft, transfer, transfer.parkedFor ?? 'queued');
}

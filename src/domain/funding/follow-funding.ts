/**
 * Keeps a collection, its refunds and the payouts that it funds in step. This runs after every decision that changes
 * one of them, and stores them all, so that two decisions about them cannot both win a race.
 */
import { sum } from '../money.js';
import { park, unpark } from '../sending/parking.js';
import { withhold } from '../sending/withholding.js';
import { reservedBy } from '../settlement/sums.js';
import { Draft, rootIdOf } from '../transfer/draft.js';
import { isOpen, isUnpaid } from '../transfer/status.js';
import type { Transfer } from '../transfer/transfer.js';
import { inWords, liveAction, movedOf } from '../transfer/transfer.js';
import { closeUnsent } from '../work/deadlines.js';
import { committedPayouts, liveRefunds, riskOfRefunding } from './commitment.js';
import { planRefund } from './refund-on-failure.js';

/** What has left the collection without the app's say: a chargeback, or a refund in the provider's dashboard. */
function takenFrom(draft: Draft, collection: Transfer): bigint {
  const outside = draft.refundsOf(collection).filter(({ origin }) => origin !== 'app');
  return collection.reversed + sum(outside.map(reservedBy));
}

/** Lets an open payout go once its money is there, and stops it if the money goes first. */
function gatePayout(draft: Draft, collection: Transfer, payout: Transfer): void {
  const isLost = isUnpaid(collection.status) || takenFrom(draft, collection) > 0n;
  const fate = `its collection ${collection.id} ${isUnpaid(collection.status) ? `is ${collection.status}` : 'went back to the payer'}`;
  if (isLost && payout.status === 'initiated') return closeUnsent(draft, payout, 'cancelled', fate);
  if (isLost) withhold(draft, payout, { id: 'unfunded', summary: `${fate}.` });
  for (const other of committedPayouts(draft, collection)) {
    if (other.settled > 0n)
      withhold(draft, payout, {
        id: `paid ${other.id}`,
        summary: `${other.id} has the same collection, and turned out to be paid.`,
      });
  }
  const asked = BigInt(liveAction(collection, 'capture')?.amount ?? collection.amount);
  if (collection.facts.moved && movedOf(collection) < asked) {
    const summary = `its collection ${collection.id} was paid only ${inWords(collection, movedOf(collection))}.`;
    withhold(draft, payout, { id: 'paid short', summary });
  }
  if (!isLost && collection.settled === 0n) park(draft, payout, 'awaiting_funds');
  else unpark(draft, payout, 'awaiting_funds');
}

const runsRiskOf = (refund: Transfer, payout: Transfer): boolean =>
  refund.origin === 'app' && !refund.releasedFrom?.includes(riskOfRefunding(payout));

/** A refund that started after a payout failed must not go out if that payout is then paid. */
function gateRefunds(draft: Draft, collection: Transfer, paid: Transfer): void {
  for (const refund of liveRefunds(draft, collection)) {
    if (!isOpen(refund.status) || !runsRiskOf(refund, paid)) continue;
    const summary = `the collection pays for ${paid.id}, which turned out to be paid.`;
    withhold(draft, draft.edit(refund.id), { id: riskOfRefunding(paid), summary });
  }
}

/** Why a payout that has gone is not covered by its collection, if it is not. */
function shortfall(draft: Draft, collection: Transfer): string | undefined {
  const [payout, second] = committedPayouts(draft, collection).filter(
    ({ status, withheldFor }) => status !== 'initiated' && !withheldFor,
  );
  if (!payout) return undefined;
  if (second) return `It pays for ${payout.id}, and ${second.id} has gone out on it too.`;
  const taken = takenFrom(draft, collection);
  if (taken > 0n)
    return `It pays for ${payout.id}, which has gone out, and ${inWords(collection, taken)} of it went back to the payer.`;
  const refund = liveRefunds(draft, collection).find((one) => one.status !== 'initiated' && runsRiskOf(one, payout));
  return refund && `It was refunded by ${refund.id}, and its payout ${payout.id} then turned out to be paid.`;
}

function follow(draft: Draft, collection: Transfer): void {
  const payouts = (collection.funded ?? []).map((id) => draft.edit(id));
  for (const payout of payouts) {
    if (isOpen(payout.status)) gatePayout(draft, collection, payout);
    else if (payout.settled > 0n) gateRefunds(draft, collection, payout);
  }
  for (const payout of payouts) planRefund(draft, collection, payout);
  const summary = shortfall(draft, collection);
  if (summary) draft.openCase(collection, 'unfunded_payout', summary);
  else draft.closeCase(collection, 'unfunded_payout', 'The collection and its payout agree again.');
}

/** Has its collection pay for a new payout, which has passed `checkFunding`. */
export function fund(draft: Draft, payout: Transfer): void {
  if (!payout.funding) return;
  const collection = draft.edit(payout.funding.collectionId);
  collection.funded = [...(collection.funded ?? []), payout.id];
  draft.note(collection, 'note', `It pays for ${payout.id}.`);
  follow(draft, collection);
}

export function followFunding(draft: Draft): void {
  const ids = new Set(
    [...draft.changed.values()].map((transfer) => transfer.funding?.collectionId ?? rootIdOf(transfer)),
  );
  for (const id of ids) if (draft.peek(id)?.funded) follow(draft, draft.edit(id));
}

/** The transfers that must be loaded with this one. */
export const linkedByFunding = ({ funding, funded = [] }: Transfer): string[] =>
  funding ? [funding.collectionId] : funded;

/**
 * Keeps a collection, its refunds and the payouts that it funds in step. This runs after every decision that changes
 * one of them, and stores them all, so that two decisions about them cannot both win a race.
 */
import { sum } from '../money.js';
import { askedOf } from '../outcomes/amount-mismatch.js';
import { isBounceInDoubt } from '../outcomes/failure-after-success.js';
import { park, unpark } from '../sending/parking.js';
import { withhold } from '../sending/withholding.js';
import { reservedBy } from '../settlement/sums.js';
import { type Draft, rootIdOf } from '../transfer/draft.js';
import { isOpen, isUnpaid } from '../transfer/status.js';
import { inWords, movedOf, type Transfer } from '../transfer/transfer.js';
import { closeUnsent } from '../work/deadlines.js';
import { committedPayouts, liveRefunds, riskOfRefunding } from './commitment.js';
import { planRefund } from './refund-on-failure.js';

/** What has left the collection without the app's say: a chargeback, or a refund in the provider's dashboard. */
function takenFrom(draft: Draft, collection: Transfer): bigint {
  const outside = draft.refundsOf(collection).filter(({ origin }) => origin !== 'app');
  return collection.reversed + sum(outside.map(reservedBy));
}

/** If the collection can never pay for a payout, this says why. */
function lossOf(draft: Draft, collection: Transfer): string | undefined {
  if (isUnpaid(collection.status)) return `its collection ${collection.id} is ${collection.status}`;
  return takenFrom(draft, collection) > 0n ? `its collection ${collection.id} went back to the payer` : undefined;
}

const runsRiskOf = (refund: Transfer, payout: Transfer): boolean =>
  refund.origin === 'app' && !refund.releasedFrom?.includes(riskOfRefunding(payout));

/** The other payouts and refunds that have a claim on the money of this payout. */
const rivalsOf = (draft: Draft, collection: Transfer, payout: Transfer): Readonly<Transfer>[] => [
  ...committedPayouts(draft, collection).filter(({ id }) => id !== payout.id),
  ...liveRefunds(draft, collection).filter((refund) => runsRiskOf(refund, payout)),
];

const PAID_SHORT = 'paid short';

/** Whether operators have booked the collection for less than the app asked to collect or capture. */
const isPaidShort = (collection: Transfer): boolean =>
  collection.facts.moved !== undefined && movedOf(collection) < askedOf(collection);

/** Lets an open payout go once its money is there, and only while nothing else may have taken that money. */
function gatePayout(draft: Draft, collection: Transfer, payout: Transfer): void {
  const loss = lossOf(draft, collection);
  if (loss && payout.status === 'initiated') return park(draft, payout, 'awaiting_funds');
  if (loss) withhold(draft, payout, { id: 'unfunded', summary: `${loss}.` });
  for (const { id } of rivalsOf(draft, collection, payout))
    withhold(draft, payout, { id: `paid ${id}`, summary: `${id} has the same collection, and may have been paid.` });
  if (isPaidShort(collection)) {
    const summary = `its collection ${collection.id} was paid only ${inWords(collection, movedOf(collection))}.`;
    withhold(draft, payout, { id: PAID_SHORT, summary });
  }
  // A refund that has both failed and succeeded is about to be settled by a query.
  const isAwaited = collection.settled === 0n || draft.refundsOf(collection).some(isBounceInDoubt);
  if (!loss && isAwaited) park(draft, payout, 'awaiting_funds');
  else unpark(draft, payout, 'awaiting_funds');
}

/** A refund that started after a payout failed must not go out once that payout may have been paid after all. */
function gateRefunds(draft: Draft, collection: Transfer, payout: Transfer): void {
  for (const refund of liveRefunds(draft, collection)) {
    if (!isOpen(refund.status) || !runsRiskOf(refund, payout)) continue;
    const summary = `the collection pays for ${payout.id}, which ${payout.settled > 0n ? 'turned out to be' : 'may have been'} paid.`;
    withhold(draft, draft.edit(refund.id), { id: riskOfRefunding(payout), summary });
  }
}

/**
 * Every reason why the collection does not cover a payout that has gone out. All go into the case's summary, so that a
 * new reason opens the case again after an operator has dismissed it.
 */
function shortfalls(draft: Draft, collection: Transfer): string[] {
  const [payout, ...others] = committedPayouts(draft, collection).filter(
    ({ status, withheldFor }) => status !== 'initiated' && !withheldFor,
  );
  if (!payout) return [];
  const taken = takenFrom(draft, collection);
  const refunds = liveRefunds(draft, collection).filter((one) => one.status !== 'initiated' && runsRiskOf(one, payout));
  const isShort = isPaidShort(collection) && !payout.releasedFrom?.includes(PAID_SHORT);
  const reasons = [
    ...(isShort ? [`Only ${inWords(collection, movedOf(collection))} of it was paid.`] : []),
    ...others.map(({ id }) => `${id} has gone out on it too.`),
    ...(taken > 0n ? [`${inWords(collection, taken)} of it went back to the payer.`] : []),
    ...refunds.map(({ id, settled }) => `It ${settled > 0n ? 'was' : 'may have been'} refunded by ${id}.`),
  ];
  return reasons.length > 0 ? [`It pays for ${payout.id}, which has gone out.`, ...reasons] : [];
}

function follow(draft: Draft, collection: Transfer): void {
  const payouts = (collection.funded ?? []).map((id) => draft.edit(id));
  const loss = lossOf(draft, collection);
  for (const payout of payouts) {
    if (loss && payout.status === 'initiated') closeUnsent(draft, payout, 'cancelled', loss);
    else if (isOpen(payout.status)) gatePayout(draft, collection, payout);
  }
  for (const payout of committedPayouts(draft, collection)) gateRefunds(draft, collection, payout);
  for (const payout of payouts) planRefund(draft, collection, payout);
  const summary = shortfalls(draft, collection).join(' ');
  if (summary) draft.openCase(collection, 'unfunded_payout', summary);
  else draft.closeCase(collection, 'unfunded_payout', 'The collection and its payout agree again.');
}

/**
 * Links a new payout, which has passed `checkFunding`, to its collection. If the collection's money is lost, the payout
 * is not cancelled here but at the end of the decision, since it may yet turn out to repeat one that a restore lost.
 */
export function fund(draft: Draft, payout: Transfer): void {
  if (!payout.funding) return;
  const collection = draft.edit(payout.funding.collectionId);
  collection.funded = [...(collection.funded ?? []), payout.id];
  draft.note(collection, 'note', `It pays for ${payout.id}.`);
  gatePayout(draft, collection, payout);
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

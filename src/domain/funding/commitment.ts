/** A collection can pay for one payout at a time. Its money is then committed, and cannot also be refunded. */
import { fundingRefundId } from '../ids.js';
import { mayHaveMoved } from '../outcomes/success-after-failure.js';
import { invalidField, Problem } from '../problem.js';
import { isInDoubtByRestore } from '../sending/after-restore.js';
import type { Draft } from '../transfer/draft.js';
import { isUnpaid } from '../transfer/status.js';
import type { Funding, Transfer } from '../transfer/transfer.js';

const payoutsFundedBy = (draft: Draft, { funded = [] }: Transfer): Readonly<Transfer>[] =>
  funded.flatMap((id) => draft.peek(id) ?? []);

/** The payouts that have taken the collection's money, or may yet. */
export const committedPayouts = (draft: Draft, collection: Transfer): Readonly<Transfer>[] =>
  payoutsFundedBy(draft, collection).filter(mayHaveMoved);

/** The refunds that have given its money back, or may yet. */
export const liveRefunds = (draft: Draft, collection: Transfer): Readonly<Transfer>[] =>
  draft.refundsOf(collection).filter(mayHaveMoved);

/** Names the risk of refunding what this payout has taken. A refund with `despite_payout` is released from it. */
export const riskOfRefunding = ({ id }: Transfer): string => `committed ${id}`;

function committedTo({ id, status }: Transfer, consequence: string): Problem {
  const state = isUnpaid(status) ? `${status} but may yet be paid` : status;
  const message = `The collection pays for ${id}, which is ${state}. ${consequence}`;
  return new Problem('funds_committed', message, { transfer_id: id });
}

/** Throws unless the collection can pay for this payout. */
export function checkFunding(draft: Draft, payout: Transfer, { collectionId }: Funding): Readonly<Transfer> {
  const collection = draft.peek(collectionId);
  if (collection?.appId !== payout.appId || collection.type !== 'collection')
    throw invalidField('funded_by', "must be the id of one of this app's collections.");
  if (collection.mode !== payout.mode)
    throw invalidField(
      'funded_by',
      `is a ${collection.mode} collection, so it cannot pay for a ${payout.mode} payout.`,
    );
  const [other] = committedPayouts(draft, collection);
  if (other) throw committedTo(other, 'It pays for one payout at a time.');
  // A restore can lose the payout that replaced a failed one, and the gateway then starts its automatic refund. That
  // refund must not block the app from repeating the lost payout.
  const givesWay = (one: Transfer) =>
    isInDoubtByRestore(one) && collection.funded?.some((id) => fundingRefundId(id) === one.id);
  const refund = liveRefunds(draft, collection).find((one) => !givesWay(one));
  if (!refund) return collection;
  throw new Problem('funds_committed', `The collection has a refund, ${refund.id}, so it can pay for no payout.`, {
    transfer_id: refund.id,
  });
}

/** Throws if a payout has the collection's money, unless the app accepts that. Returns the risks that it has accepted. */
export function checkRefundable(draft: Draft, collection: Transfer, despitePayout: boolean): string[] | undefined {
  const payouts = committedPayouts(draft, collection);
  if (!payouts[0]) return undefined;
  if (despitePayout) return payouts.map(riskOfRefunding);
  throw committedTo(payouts[0], 'Cancel that or wait for it to fail, or send "despite_payout": true to pay both.');
}

/**
 * The app may have replaced a failed payout under the same reference, and left out `funded_by`. The replacement has
 * then spent the collection's money, so this throws.
 */
export function checkNotReplaced(draft: Draft, payout: Transfer): void {
  const other = draft.namesakesOf(payout).find((namesake) => !namesake.funding && mayHaveMoved(namesake));
  if (other) throw new Problem('funds_committed', `${other.id} has the same reference, and may have paid its payee.`);
}

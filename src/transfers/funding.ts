import { checkFunding } from '../domain/funding/commitment.js';
import { invalidField } from '../domain/problem.js';
import type { Draft } from '../domain/transfer/draft.js';
import type { Funding, Transfer } from '../domain/transfer/transfer.js';
import type { Setup } from '../runtime/setup.js';
import type { StartRequest } from './requests.js';

export function fundingOf({ type, funded_by, refund_on_failure = false }: StartRequest): Funding | undefined {
  if (funded_by === undefined && refund_on_failure)
    throw invalidField('refund_on_failure', 'needs "funded_by", the collection to refund.');
  if (funded_by === undefined) return undefined;
  if (type !== 'payout') throw invalidField('funded_by', 'is for payouts. Leave it out of a collection.');
  return { collectionId: funded_by, refundOnFailure: refund_on_failure };
}

/** Throws unless the collection can pay for the payout, and can be refunded where that is promised. */
export function checkFundable({ accounts }: Setup, draft: Draft, payout: Transfer): void {
  if (!payout.funding) return;
  const { account } = checkFunding(draft, payout, payout.funding);
  if (payout.funding.refundOnFailure && !accounts.get(account)?.provider.operations.refund)
    throw invalidField('refund_on_failure', `cannot be kept, as account ${account} offers no refunds. Leave it out.`);
}

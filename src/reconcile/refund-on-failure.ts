import { checkNotReplaced } from '../domain/funding/commitment.js';
import { fundingRefundId } from '../domain/ids.js';
import { orProblem, Problem } from '../domain/problem.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { readTransfer } from '../store/read.js';
import { dispatch } from '../transfers/dispatch.js';
import { addRefund, refundOutlets } from '../transfers/refund.js';

/** Starts the refund of the collection that funded a failed payout. A worker then sends it like any other refund. */
export async function refundFunding(gateway: Gateway, payout: Transfer): Promise<void> {
  const collection = await readTransfer(gateway.database, payout.funding?.collectionId ?? '');
  if (!collection) throw new Error(`The collection that pays for ${payout.id} is missing`);
  const id = fundingRefundId(payout.id);
  await dispatch(gateway, {
    outlets: refundOutlets(gateway, collection),
    purpose: 'outgoing',
    needs: { ids: [payout.id, collection.id], namesakesOf: payout },
    later: true,
    prepare(draft, desk) {
      const transfer = draft.edit(payout.id);
      desk.endLease(payout.id, 'follow');
      if (!transfer.funding?.isRefundDue) return { transfer };
      const wanted = { id, fingerprint: id, reference: null, details: { metadata: transfer.details.metadata } };
      const added = orProblem(() => {
        checkNotReplaced(draft, transfer);
        return addRefund(gateway, draft, draft.edit(collection.id), wanted);
      });
      if (added instanceof Problem || !added.isNew) {
        const refusal = added instanceof Problem ? added.message : `${added.transfer.id} was an earlier try.`;
        transfer.funding = { ...transfer.funding, refusal };
        return { transfer };
      }
      draft.note(added.transfer, 'note', `The gateway started it, because ${payout.id} failed.`);
      draft.note(transfer, 'note', `Its collection is being refunded, by ${id}.`);
      return added;
    },
  });
}

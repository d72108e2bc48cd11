/** Books an unsolicited payment, or hands it to the collection of ours whose key it carries. */
import { decide } from '../domain/news/decide.js';
import { claimIncoming, couldBeIt } from '../domain/placeholders/provisional-payments.js';
import { DAY } from '../domain/time.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { withoutReceipt } from '../store/read.js';

/** Finds every collection of ours that could be the same money. It reads all pages, since many can share an amount. */
async function rivalsOf({ database }: Gateway, payment: Transfer): Promise<string[]> {
  const since = Math.min(payment.createdAt, payment.incoming?.paidAt ?? Infinity) - DAY;
  const ids: string[] = [];
  for await (const ours of withoutReceipt(database, payment, since)) if (couldBeIt(ours, payment)) ids.push(ours.id);
  return ids;
}

export async function claimPayment(gateway: Gateway, payment: Transfer): Promise<void> {
  const account = gateway.account(payment.account);
  const rivalIds = await rivalsOf(gateway, payment);
  const { refs = [], mayBe = [] } = payment.incoming ?? {};
  await gateway.writer.submit({
    ids: [payment.id, ...rivalIds],
    refs: [...refs, ...mayBe].map((ref) => ({ account: account.id, ...ref })),
    decide(draft, desk) {
      desk.endLease(payment.id, 'follow');
      const rivals = rivalIds.flatMap((id) => draft.peek(id) ?? []);
      const ours = claimIncoming(draft, draft.edit(payment.id), { rivals, appId: account.config.incoming_app });
      const twin = draft.peek(ours?.transferId);
      if (!ours || !twin) return;
      decide(draft, {
        source: 'sweep',
        account: account.facts,
        observations: [ours.success],
        own: { transferId: twin.id, attempt: twin.main },
      });
    },
  });
}

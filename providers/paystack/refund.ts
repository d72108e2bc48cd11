/** Refunds. Paystack has no guard against a repeat, so each is sent once, with our key in its merchant note. */
import {
  type Attempt,
  DAY,
  given,
  NOT_FOUND,
  type Operation,
  only,
  path,
  type Reply,
  refOf,
  toUnits,
  unfitAmount,
} from '../../src/adapter/index.js';
import { type Client, dataOf, isAccepted } from './client.js';
import { decimalsOf } from './collection.js';
import { isNotFound, refusalIn, repeatIn } from './errors.js';
import { listedRefundNews, refundKey, refundNews, SCALE } from './statuses.js';

export const refund = (client: Client): Operation => ({
  oneAtATime: true,
  watchAfterSuccessMs: 30 * DAY,
  plan: ({ amount }, { seed }) =>
    unfitAmount(amount, { decimals: decimalsOf(amount.currency) }) ?? { key: refundKey(seed), first: 'refund' },
  steps: {
    refund: {
      resend: 'never',
      async run({ key, request, parent }) {
        const reply = await client.post('/refund', {
          transaction: given(parent, 'payment').key,
          // The amount is sent even for a whole refund. Without it, Paystack would also return a fee that the payer
          // bore.
          amount: toUnits(request.amount, SCALE),
          currency: request.amount.currency,
          merchant_note: key,
        });
        if (isAccepted(reply)) return { observations: refundNews(dataOf(reply)) };
        // Paystack keeps no key for a refund, so "duplicate" here does not prove that it has ours.
        return repeatIn(reply) ? only({ kind: 'ask' }) : refusalIn(reply, 'refund');
      },
    },
  },
  async query(attempt) {
    const id = refOf(attempt, 'refund');
    if (!id) return findRefund(client, given(attempt.parent, 'payment'));
    const reply = await client.get(path`/refund/${id}`);
    return { observations: isNotFound(reply) ? [NOT_FOUND] : refundNews(dataOf(reply)) };
  },
});

/** Finds a refund whose reply was lost in its payment's list of refunds, by our key in its merchant note. */
async function findRefund(client: Client, payment: Attempt): Promise<Reply> {
  const rows = await client.rowsOf('/refund', given(refOf(payment, 'transaction'), 'transaction id'));
  if (!rows) throw new Error("Paystack did not give the list of the payment's refunds");
  const observations = listedRefundNews(rows, payment.refs).filter((news) => news.parent);
  return { observations: observations.length > 0 ? observations : [NOT_FOUND] };
}

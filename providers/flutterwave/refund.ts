/** Refunds. No guard against a repeat is known, so each is sent once, with our key in its comments. */
import { DAY, exactNumber, field, given, NOT_FOUND, type Operation, path, refOf } from '../../src/adapter/index.js';
import { type Client, worked } from './client.js';
import { refundsOf } from './collection.js';
import { refundKey, refundNews, refusalIn } from './statuses.js';

export const refund = (client: Client): Operation => ({
  oneAtATime: true,
  watchAfterSuccessMs: 30 * DAY,
  plan: (_request, { seed, parent }) =>
    refOf(parent, 'transaction')
      ? { key: refundKey(seed), first: 'refund' }
      : { field: 'id', unfit: 'Flutterwave has not confirmed this payment. Refund it in their dashboard.' },
  steps: {
    refund: {
      resend: 'never',
      async run({ key, request: { amount }, parent }) {
        const id = given(refOf(parent, 'transaction'), 'transaction id');
        const reply = await client.post(path`/transactions/${id}/refund`, {
          amount: exactNumber(amount.amount),
          comments: key,
        });
        if (!worked(reply)) return refusalIn(reply, 'refund');
        return { observations: [refundNews(field(reply.json, 'data'), amount.currency)] };
      },
    },
  },
  async query(attempt) {
    const id = refOf(attempt, 'refund');
    const payment = given(attempt.parent, 'payment');
    const observations = id
      ? (await client.get(path`/refunds/${id}`)).rows.map((row) => refundNews(row, attempt.request.amount.currency))
      : await refundsOf(client, payment, given(refOf(payment, 'transaction'), 'transaction id'));
    return { observations: observations.length > 0 ? observations : [NOT_FOUND] };
  },
});

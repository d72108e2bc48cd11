/** Disputes that take more than was paid, or that change their outcome, at each provider that has disputes. */
import { describe, expect, test } from '@jest/globals';
import { moved } from '../../src/simulator/bank.js';
import { useRig } from '../support/rig.js';
import { usePayments } from './payments.js';

const REQUESTS = {
  stripe: { currency: 'GBP', payment_token: 'pm_card' },
  'checkout-com': { currency: 'GBP', payment_token: 'tok_card' },
  paystack: { currency: 'GHS' },
  flutterwave: { currency: 'NGN' },
};

const rig = useRig({ accounts: Object.fromEntries(Object.keys(REQUESTS).map((name) => [name, {}])) });
const { paidLongAgo } = usePayments(rig);
const moneyOf = async (id) => (await rig.story(id)).filter((told) => told.includes(' '));

describe.each(Object.keys(REQUESTS))('%s', (provider) => {
  const sim = () => rig.sims[provider];
  const paid = () => paidLongAgo({ provider, type: 'collection', amount: '25.00', ...REQUESTS[provider] });

  test('what a dispute takes beyond the payment is posted to the wallet, and a person is told', async () => {
    const { id, payment } = await paid();
    sim().openDispute(payment, 26_100n);
    sim().closeDispute(payment, 'lost');
    await rig.until(id, { status: 'reversed', amount_reversed: '25.00', needs_review: true });
    const taken = "select contra, amount::numeric(9, 2) from postings where transfer_id = $1 and kind = 'reversal'";
    expect(await rig.sql(`${taken} order by contra`, [id])).toEqual([
      { contra: 'app:remit', amount: '-25.00' },
      { contra: 'losses', amount: '-1.10' },
    ]);
    expect(await moneyOf(id)).toEqual(['succeeded 25.00', 'reversed -25.00']);
  });

  test('a dispute that is won, and then lost under the same id, takes the money', async () => {
    const { id, payment } = await paid();
    sim().openDispute(payment);
    await rig.until(id, { needs_review: true });
    sim().closeDispute(payment, 'won');
    await rig.until(id, { amount_settled: '25.00', needs_review: false });
    await sim().courier.idle();
    sim().closeDispute(payment, 'lost');
    await rig.until(id, { status: 'reversed', amount_settled: '0.00' });
    expect([await moneyOf(id), moved(payment)]).toEqual([['succeeded 25.00', 'reversed -25.00'], 0n]);
  });

  test('a late word of a loss that was since won changes nothing', async () => {
    const { id, payment } = await paid();
    sim().openDispute(payment);
    sim().closeDispute(payment, 'lost');
    await rig.until(id, 'reversed');
    const [late] = sim().parcels(payment, 'dispute');
    sim().closeDispute(payment, 'won');
    await rig.until(id, { amount_settled: '25.00' });
    await rig.queried(id, 1, () => sim().courier.deliver(late));
    expect(await rig.transfer(id)).toMatchObject({ status: 'succeeded', amount_settled: '25.00' });
  });
});

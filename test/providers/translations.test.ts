import { expect, test } from '@jest/globals';
import { balanceResult } from '../../providers/mpesa/results.js';
import { awaitingPayer, HOUR, MINUTE, money, SECOND } from '../../src/adapter/index.js';
import { stubbed } from './stubbed.js';

const wallet = (balance) => ({ balance, currency: 'GHS' });
const subAccount = (available) => ({ holding_currency: 'GHS', balances: { available } });

test.each(
  [
    ['airtel-money', { data: wallet('-1,200.50') }],
    ['checkout-com', { data: [subAccount(-120_100), subAccount(50)] }, { entity_id: 'ent_1' }],
    ['flutterwave', { status: 'success', data: [{ available_balance: -1200.5, currency: 'GHS' }] }],
    ['mtn-momo', { availableBalance: '-1200.50', currency: 'GHS' }],
    ['pawapay', { balances: [wallet('-0.50'), wallet('-1300'), wallet('100.00')] }],
    ['paystack', { status: true, data: [wallet(-120_050)] }],
    ['stripe', { available: [{ amount: -120_050, currency: 'ghs' }] }],
    ['wave', { amount: '-1200.50', currency: 'GHS' }],
  ].map(([name, body, settings]) => ({ name, body, settings })),
)('$name reports a balance below zero', async ({ name, body, settings }) => {
  expect(await stubbed(name, { body }, settings).balance()).toEqual([{ amount: '-1200.5', currency: 'GHS' }]);
});

test('mpesa reports a balance below zero', () => {
  const ResultParameter = { Key: 'AccountBalance', Value: 'Utility Account|KES|-30.00|-30.00|0.00|0.00' };
  expect(balanceResult({ ResultParameters: { ResultParameter } })).toEqual([{ amount: '-30', currency: 'KES' }]);
});

test('a server error from Stripe is resent until Stripe replays it, and is then only asked about', async () => {
  const attempt = { key: 'k', request: { amount: money('9', 'GBP'), payment_token: 'pm_1' } };
  const charge = (headers) =>
    stubbed('stripe', {
      status: 500,
      headers,
      body: { error: { type: 'api_error' } },
    }).operations.collection.steps.charge.run(attempt);
  await expect(charge({})).rejects.toThrow('HTTP 500');
  expect(await charge({ 'idempotent-replayed': 'true' })).toEqual({
    observations: [{ about: [], kind: 'ask' }],
    duplicate: true,
  });
});

test.each([
  [10 * SECOND, SECOND],
  [10 * MINUTE, MINUTE],
  [24 * HOUR, 5 * MINUTE],
])('a payer who had %d ms gets %d more', (life, grace) => {
  const attempt = { startedAt: new Date(0), request: { expiresAt: new Date(life) } };
  const kindAt = (time) => awaitingPayer(attempt, new Date(time)).kind;
  expect([kindAt(life + grace), kindAt(life + grace + 1)]).toEqual(['pending', 'expired']);
});

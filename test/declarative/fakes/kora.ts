import { answer, fromMajor, type Payment, type Protocol, toMajor } from '../../../src/simulator/index.js';
import { hmac, newId, NIGERIAN_BANK_PAYOUT, wordFor } from './common.js';

const settings = { secret_key: 'sk_test_kora-fake-6f2b' };

const show = (payment: Payment) => ({
  reference: payment.key,
  status: wordFor(payment, { pending: 'processing', succeeded: 'success' }, 'failed'),
  amount: toMajor(payment.amount, 2),
  currency: payment.currency,
});

export const kora = (): Protocol => ({
  settings: { definition: 'kora', ...settings },
  flows: [
    {
      name: 'bank payout',
      request: NIGERIAN_BANK_PAYOUT,
      unguarded: true,
    },
  ],
  retriesCallbacks: true,
  serve(router, world) {
    const fail = (ctx, status, message) => answer(ctx, status, { status: false, message, data: null });
    const give = (ctx, data) => answer(ctx, 200, { status: true, message: '-', data });
    router.use(['/transactions', '/misc', '/balances'], (ctx, next) =>
      ctx.get('authorization') === `Bearer ${settings.secret_key}` ? next() : fail(ctx, 401, 'Invalid key'),
    );
    router.post('/transactions/disburse', (ctx) => {
      const { reference: key, destination } = ctx.state.json;
      const { type, amount, currency, customer, bank_account, mobile_money } = destination;
      const isKnown = bank_account?.bank === '058' || mobile_money?.operator === 'safaricom-ke';
      if (!isKnown || !destination[type] || (bank_account && mobile_money) || !customer.email)
        return fail(ctx, 422, 'Bad field');
      const payee = { account: bank_account?.account, phone: mobile_money?.mobile_number };
      give(
        ctx,
        show(world.accept(ctx, { kind: 'payout', id: newId(), key, amount: fromMajor(amount), currency, ...payee })),
      );
    });
    router.get('/transactions/:key', (ctx) => {
      const payment = world.byKey(ctx.params.key);
      return payment ? give(ctx, show(payment)) : fail(ctx, 404, 'Transaction not found');
    });
    router.post('/misc/banks/resolve', (ctx) =>
      ctx.state.json.account === '0123456789'
        ? give(ctx, { account_name: 'NGOZI EZE' })
        : fail(ctx, 404, 'No such account'),
    );
    router.get('/balances', (ctx) => give(ctx, { NGN: { available_balance: toMajor(world.balanceOf('NGN')) } }));
  },
  callbacks(payment, _change, { forged }) {
    const data = show(payment);
    const headers = { 'x-korapay-signature': hmac('sha256', settings.secret_key, JSON.stringify(data), forged) };
    return [{ body: JSON.stringify({ event: `transfer.${data.status}`, data }, null, 1), headers: () => headers }];
  },
});

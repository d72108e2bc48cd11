import { answer, fromMajor, type Payment, type Protocol, toMajor, wireNumber } from '../../../src/simulator/index.js';
import { hmac, newId, wordFor } from './common.js';

const settings = { secret_key: 'CHASECK_TEST-fake-71c0d2', webhook_secret: 'chapa-fake-hash-09be' };
const WORDS = { pending: 'pending', succeeded: 'success', reversed: 'reversed' };

const show = (payment: Payment) => ({
  tx_ref: payment.key,
  reference: payment.id,
  status: wordFor(payment, WORDS, 'failed/cancelled'),
  amount: toMajor(payment.amount, 2),
  currency: payment.currency,
  mode: 'test',
});

export const chapa = (): Protocol => ({
  settings: { definition: 'chapa', ...settings },
  flows: [
    {
      name: 'page',
      request: {
        type: 'collection',
        amount: '400.50',
        currency: 'ETB',
        email: 'a@example.com',
        phone: '+251911000123',
      },
      can: ['late_success', 'reverse'],
    },
    {
      name: 'payout',
      request: { type: 'payout', amount: '400.50', currency: 'ETB', name: 'Abebe Kebede', phone: '+251911000123' },
      unguarded: true,
    },
  ],
  retriesCallbacks: true,
  serve(router, world) {
    const fail = (ctx, status, message) => answer(ctx, status, { status: 'failed', message, data: null });
    router.use(['/transaction', '/transfers', '/balances'], (ctx, next) =>
      ctx.get('authorization') === `Bearer ${settings.secret_key}` ? next() : fail(ctx, 401, 'Invalid API Key'),
    );
    router.post('/transaction/initialize', (ctx) => {
      const { tx_ref: key, amount, currency, email, phone_number, return_url } = ctx.state.json;
      const mills = typeof amount === 'string' && fromMajor(amount);
      if (!mills || !key || !email || !/^0[79]\d{8}$/.test(phone_number ?? '0900000000'))
        return fail(ctx, 400, 'Bad field');
      if (world.byKey(key)) return fail(ctx, 400, 'Transaction reference has been used before');
      const details = { id: newId('AP'), key, amount: mills, currency, phone: phone_number, hint: email };
      const payment = world.accept(ctx, { kind: 'collection', ...details, waitsFor: 'page', returnUrl: return_url });
      answer(ctx, 200, { status: 'success', data: { checkout_url: world.pageUrl(payment) } });
    });
    router.get('/transaction/verify/:key', (ctx) => {
      const payment = world.byKey(ctx.params.key);
      if (!payment) return fail(ctx, 404, 'Transaction not found');
      answer(ctx, 200, { status: 'success', data: { ...show(payment), amount: wireNumber(toMajor(payment.amount)) } });
    });
    router.post('/transfers', (ctx) => {
      const { reference: key, amount, currency, bank_code, account_number: phone } = ctx.state.json;
      if (bank_code !== 855 || key.length > 36 || !/^09\d{8}$/.test(phone)) return fail(ctx, 400, 'Bad field');
      world.accept(ctx, { kind: 'payout', id: newId('TR'), key, amount: fromMajor(amount), currency, phone });
      answer(ctx, 200, { status: 'success', message: 'Transfer Queued Successfully', data: key });
    });
    router.get('/transfers/verify/:key', (ctx) => {
      const payment = world.byKey(ctx.params.key);
      if (!payment) return fail(ctx, 404, 'Transfer not found');
      const data = { ...show(payment), reference: undefined, chapa_transfer_id: payment.id };
      answer(ctx, 200, { status: 'success', data });
    });
    router.get('/balances', (ctx) =>
      answer(ctx, 200, {
        status: 'success',
        data: [{ currency: 'ETB', available_balance: toMajor(world.balanceOf('ETB')) }],
      }),
    );
  },
  callbacks(payment, _change, { forged }) {
    const payout = { event: 'payout', type: 'Payout', tx_ref: undefined, reference: payment.key };
    const charge = { event: `charge.${show(payment).status}`, type: 'API', ...show(payment) };
    const body = JSON.stringify({ ...charge, ...(payment.kind === 'payout' && payout) });
    const key = settings.webhook_secret;
    // The second header never changes, so a stranger who has seen one callback has it.
    const headers = {
      'x-chapa-signature': hmac('sha256', key, body, forged),
      'chapa-signature': hmac('sha256', key, key, false),
    };
    return [{ body, headers: () => headers }];
  },
});

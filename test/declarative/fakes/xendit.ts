import { answer, fromMajor, hasBasic, type Payment, type Protocol, toMajor } from '../../../src/simulator/index.js';
import { newId, wordFor } from './common.js';

const settings = { secret_key: 'xnd_development_fake-a5c8', callback_token: 'xendit-fake-token-40de' };

const show = (payment: Payment) => ({
  id: payment.id,
  reference_id: payment.key,
  status: wordFor(payment, { pending: 'ACCEPTED', succeeded: 'SUCCEEDED', reversed: 'REVERSED' }, 'FAILED'),
  failure_code: payment.state === 'failed' ? 'INVALID_DESTINATION' : undefined,
  amount: Number(toMajor(payment.amount)),
  currency: payment.currency,
  channel_properties: { account_number: payment.phone },
});

export const xendit = (): Protocol => ({
  settings: { definition: 'xendit', ...settings },
  flows: [
    {
      name: 'payout',
      request: {
        type: 'payout',
        amount: '250.50',
        currency: 'PHP',
        phone: '+639171230123',
        network: 'gcash',
        name: 'Maria Cruz',
      },
      can: ['reverse'],
    },
  ],
  retriesCallbacks: true,
  serve(router, world) {
    const byIdempotencyKey = new Map();
    const fail = (ctx, status, error_code) => answer(ctx, status, { error_code, message: 'Refused' });
    router.use(['/v2', '/balance'], (ctx, next) =>
      hasBasic(ctx, settings.secret_key, '') ? next() : fail(ctx, 401, 'INVALID_API_KEY'),
    );
    router.post('/v2/payouts', (ctx) => {
      const { reference_id: key, channel_code, channel_properties, amount, currency } = ctx.state.json;
      const [guard, phone] = [ctx.get('idempotency-key'), channel_properties.account_number];
      if (!guard || channel_code !== 'PH_GCASH' || typeof amount !== 'number' || !/^09\d{9}$/.test(phone))
        return fail(ctx, 400, 'API_VALIDATION_ERROR');
      if (!byIdempotencyKey.has(guard))
        byIdempotencyKey.set(
          guard,
          world.accept(ctx, { kind: 'payout', id: newId('disb-'), key, amount: fromMajor(amount), currency, phone }),
        );
      answer(ctx, 200, show(byIdempotencyKey.get(guard)));
    });
    router.get('/v2/payouts', (ctx) =>
      answer(ctx, 200, { data: world.payments.filter(({ key }) => key === ctx.query.reference_id).map(show) }),
    );
    router.get('/v2/payouts/:id', (ctx) => {
      const payment = world.byId(ctx.params.id);
      return payment ? answer(ctx, 200, show(payment)) : fail(ctx, 404, 'DATA_NOT_FOUND');
    });
    router.get('/balance', (ctx) => answer(ctx, 200, { balance: toMajor(world.balanceOf(ctx.query.currency)) }));
  },
  callbacks(payment, _change, { forged }) {
    const data = show(payment);
    const headers = { 'x-callback-token': forged ? 'a-guess' : settings.callback_token };
    return [{ body: JSON.stringify({ event: `payout.${data.status.toLowerCase()}`, data }), headers: () => headers }];
  },
});

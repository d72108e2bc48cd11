import { randomUUID } from 'node:crypto';
import { answer, fromMajor, hasBasic, type Payment, type Protocol, toMajor } from '../../../src/simulator/index.js';
import { wasPaid, wordFor } from './common.js';

const settings = {
  client_id: 'gsma-fake-client-1b7e',
  client_secret: 'gsma-fake-secret-c44d',
  api_key: 'gsma-fake-key-e902',
};
const error = (errorCategory, errorCode) => ({ errorCategory, errorCode });
const DECLINED = error('businessRule', 'maxBalanceExceeded');

const transaction = (payment: Payment) => ({
  transactionReference: payment.receipt,
  transactionStatus: 'completed',
  amount: toMajor(payment.amount, 2),
  currency: payment.currency,
  creditParty: [{ key: 'msisdn', value: payment.phone }],
});

const requestState = (payment: Payment) => ({
  serverCorrelationId: payment.id,
  status: wordFor(payment, { pending: 'pending', succeeded: 'completed' }, 'failed'),
  objectReference: wasPaid(payment) ? payment.receipt : undefined,
  error: payment.state === 'failed' ? DECLINED : undefined,
});

export const gsma = (): Protocol => ({
  settings: { definition: 'gsma', ...settings, account_id: '2999', wallet_country: 'KE', wallet_currency: 'KES' },
  flows: [
    {
      name: 'payout',
      request: { type: 'payout', amount: '150.50', currency: 'KES', phone: '+254700000123' },
      unguarded: true,
    },
  ],
  retriesCallbacks: false,
  serve(router, world) {
    const found = (ctx, payment, show) =>
      payment ? answer(ctx, 200, show(payment)) : answer(ctx, 404, error('identification', 'identifierError'));
    router.use(['/transactions', '/requeststates', '/responses', '/accounts'], (ctx, next) =>
      hasBasic(ctx, settings.client_id, settings.client_secret) && ctx.get('x-api-key') === settings.api_key
        ? next()
        : answer(ctx, 401, error('authorisation', 'clientAuthorisationError')),
    );
    router.post('/transactions/type/disbursement', (ctx) => {
      const { amount, currency, debitParty, creditParty } = ctx.state.json;
      if (typeof amount !== 'string' || debitParty[0].value !== '2999')
        return answer(ctx, 400, error('validation', 'formatError'));
      const details = {
        key: ctx.get('x-correlationid'),
        callbackUrl: ctx.get('x-callback-url'),
        phone: creditParty[0].value,
      };
      answer(
        ctx,
        202,
        requestState(
          world.accept(ctx, { kind: 'payout', id: randomUUID(), amount: fromMajor(amount), currency, ...details }),
        ),
      );
    });
    router.get('/requeststates/:id', (ctx) => found(ctx, world.byId(ctx.params.id), requestState));
    router.get('/responses/:key', (ctx) =>
      found(ctx, world.byKey(ctx.params.key), ({ id }) => ({ link: `/requeststates/${id}` })),
    );
    router.get('/transactions/:receipt', (ctx) =>
      found(
        ctx,
        world.payments.find(({ receipt }) => receipt === ctx.params.receipt),
        transaction,
      ),
    );
    router.get('/accounts/accountid/2999/balance', (ctx) =>
      answer(ctx, 200, { availableBalance: toMajor(world.balanceOf('KES'), 2), currency: 'KES' }),
    );
  },
  callbacks(payment, change) {
    if (change !== 'succeeded' && change !== 'failed') return [];
    return [{ method: 'PUT', body: JSON.stringify(change === 'failed' ? DECLINED : transaction(payment)) }];
  },
});

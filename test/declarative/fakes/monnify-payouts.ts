import {
  answer,
  fromMajor,
  hasBasic,
  type Payment,
  type Protocol,
  toMajor,
  wireJson,
  wireNumber,
} from '../../../src/simulator/index.js';
import { hmac, newId, NIGERIAN_BANK_PAYOUT, wordFor } from './common.js';
import { MONNIFY } from './monnify.js';

const WALLET = '3000000017';
const WORDS = { pending: 'PENDING', succeeded: 'SUCCESS', reversed: 'REVERSED' };
const EVENTS = { succeeded: 'SUCCESSFUL', failed: 'FAILED', reversed: 'REVERSED' };
const naira = (mills) => wireNumber(toMajor(mills, 2));

const brief = (payment: Payment) => ({
  reference: payment.key,
  amount: naira(payment.amount),
  status: wordFor(payment, WORDS, 'FAILED'),
  destinationAccountNumber: payment.account,
  destinationAccountName: payment.data.name,
});
const show = (payment: Payment) => ({
  ...brief(payment),
  transactionReference: payment.id,
  fee: naira(10_000n),
  currency: 'NGN',
  sessionId: payment.state === 'succeeded' ? payment.receipt : '',
});

const succeed = (ctx, responseBody) =>
  answer(ctx, 200, { requestSuccessful: true, responseMessage: 'success', responseCode: '0', responseBody });
const fail = (ctx, status, responseCode, responseMessage) =>
  answer(ctx, status, { requestSuccessful: false, responseMessage, responseCode });

export const monnifyPayouts = (): Protocol => ({
  settings: { api_key: MONNIFY.apiKey, client_secret: MONNIFY.clientSecret, wallet: WALLET },
  flows: [
    {
      name: 'bank payout',
      request: NIGERIAN_BANK_PAYOUT,
      can: ['reverse'],
    },
  ],
  retriesCallbacks: true,
  serve(router, world) {
    router.post('/api/v1/auth/login', (ctx) =>
      hasBasic(ctx, MONNIFY.apiKey, MONNIFY.clientSecret)
        ? succeed(ctx, { accessToken: world.issueToken('api'), expiresIn: 3599 })
        : fail(ctx, 401, '99', 'Bad credentials'),
    );
    router.use('/api/v2', (ctx, next) => (world.hasToken(ctx, 'api') ? next() : fail(ctx, 401, '99', 'Bad token')));
    router.post('/api/v2/disbursements/single', (ctx) => {
      const { json } = ctx.state;
      const { reference: key, currency, destinationAccountNumber: account, destinationAccountName: name } = json;
      if (typeof json.amount !== 'number' || !json.narration || !name || json.sourceAccountNumber !== WALLET)
        return fail(ctx, 400, '99', 'Bad field');
      if (world.byKey(key)) return fail(ctx, 400, 'D05', 'The reference is taken');
      if (json.destinationBankCode !== '058' || account !== '0123456789')
        return fail(ctx, 400, 'D03', 'No such account');
      const sum = { amount: fromMajor(json.amount), currency };
      if (!world.covers(sum)) return fail(ctx, 400, 'D04', 'The balance is too low');
      const details = { id: newId('MFDS'), key, account, instant: json.async !== true, data: { name }, ...sum };
      succeed(ctx, { ...brief(world.accept(ctx, { kind: 'payout', ...details })), totalFee: naira(10_000n) });
    });
    router.get('/api/v2/disbursements/single/summary', (ctx) => {
      const payment = world.byKey(String(ctx.query.reference));
      return payment ? succeed(ctx, show(payment)) : fail(ctx, 404, 'D02', 'No such transfer');
    });
    router.get('/api/v2/disbursements/account/validate', (ctx) =>
      ctx.query.bankCode === '058' && ctx.query.accountNumber === '0123456789'
        ? succeed(ctx, { ...ctx.query, accountName: 'NGOZI EZE' })
        : fail(ctx, 404, '99', 'Invalid account details supplied'),
    );
    router.get('/api/v2/disbursements/wallet-balance', (ctx) =>
      ctx.query.accountNumber === WALLET
        ? succeed(ctx, { availableBalance: naira(world.balanceOf('NGN')) })
        : fail(ctx, 400, 'D03', 'No such wallet'),
    );
  },
  callbacks(payment, change, { forged }) {
    if (!EVENTS[change]) return [];
    const body = wireJson({ eventType: `${EVENTS[change]}_DISBURSEMENT`, eventData: show(payment) });
    return [{ body, headers: () => ({ 'monnify-signature': hmac('sha512', MONNIFY.clientSecret, body, forged) }) }];
  },
});

import { randomUUID } from 'node:crypto';
import { answer, fromSubunits, type Payment, type Protocol, toMajor } from '../../../src/simulator/index.js';
import { hmac, wasPaid, wordFor } from './common.js';

const settings = {
  username: 'campay-fake-user-30f1',
  password: 'campay-fake-pass-e6b4',
  webhook_key: 'campay-fake-hook-7a92',
};

const show = (payment: Payment) => ({
  reference: payment.id,
  external_reference: payment.key,
  status: wordFor(payment, { pending: 'PENDING', succeeded: 'SUCCESSFUL' }, 'FAILED'),
  amount: toMajor(payment.amount),
  currency: 'XAF',
  operator_reference: wasPaid(payment) ? payment.receipt : '',
});

function jwt(forged: boolean): string {
  const parts = [{ alg: 'HS256', typ: 'JWT' }, { iat: Math.floor(Date.now() / 1000) }];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  return `${signed}.${Buffer.from(hmac('sha256', settings.webhook_key, signed, forged), 'hex').toString('base64url')}`;
}

export const campay = ({ callbacksBy = 'GET' } = {}): Protocol => ({
  settings: { definition: 'campay', ...settings },
  flows: [
    {
      name: 'prompt',
      request: { type: 'collection', amount: '5000', currency: 'XAF', phone: '+237670000123' },
      can: ['late_success'],
      afterLostReply: 'callback',
      unguarded: true,
    },
    {
      name: 'payout',
      request: { type: 'payout', amount: '5000', currency: 'XAF', phone: '+237670000123' },
      afterLostReply: 'callback',
      unguarded: true,
    },
  ],
  retriesCallbacks: false,
  serve(router, world) {
    router.post('/token/', (ctx) => {
      const { username, password } = ctx.state.json;
      if (username !== settings.username || password !== settings.password)
        return answer(ctx, 400, { detail: 'Bad log-in' });
      answer(ctx, 200, { token: world.issueToken('api'), expires_in: 3600 });
    });
    router.use(['/collect', '/withdraw', '/transaction', '/balance'], (ctx, next) => {
      // The kit keeps track of Bearer tokens only.
      ctx.headers.authorization = /^Token (.+)/.exec(ctx.get('authorization'))?.[1] ?? '';
      return world.hasToken(ctx, 'api') ? next() : answer(ctx, 401, { detail: 'Invalid token' });
    });
    router.post('/collect/', (ctx) => {
      const { external_reference: key, amount, currency, from: phone, description } = ctx.state.json;
      const mills = typeof amount === 'string' && fromSubunits(amount, 0);
      if (!mills || currency !== 'XAF' || !description || !/^237\d{9}$/.test(phone))
        return answer(ctx, 400, { message: 'Bad field' });
      const payment = world.accept(ctx, { kind: 'collection', id: randomUUID(), key, amount: mills, currency, phone });
      answer(ctx, 200, { reference: payment.id, ussd_code: '*126#', operator: 'MTN' });
    });
    router.post('/withdraw/', (ctx) => {
      const { external_reference: key, amount, to: phone } = ctx.state.json;
      if (!/^.{14}4.{21}$/.test(key) || !/^237\d{9}$/.test(phone)) return answer(ctx, 400, { message: 'Bad field' });
      const details = { id: randomUUID(), key, amount: fromSubunits(amount, 0), currency: 'XAF', phone };
      answer(ctx, 200, { reference: world.accept(ctx, { kind: 'payout', ...details }).id });
    });
    router.get('/transaction/:id/', (ctx) => {
      const payment = world.byId(ctx.params.id);
      return payment ? answer(ctx, 200, show(payment)) : answer(ctx, 404, { detail: 'Not found' });
    });
    router.get('/balance/', (ctx) =>
      answer(ctx, 200, { total_balance: toMajor(world.balanceOf('XAF')), currency: 'XAF' }),
    );
  },
  callbacks(payment, _change, { world, forged }) {
    const fields = {
      ...show(payment),
      endpoint: payment.kind === 'payout' ? 'withdraw' : 'collect',
      signature: jwt(forged),
    };
    if (callbacksBy === 'POST') return [{ body: JSON.stringify(fields) }];
    return [{ method: 'GET', url: `${world.callbackUrl}?${new URLSearchParams(fields)}`, body: '' }];
  },
});

import { answer, fromSubunits, type Payment, type Protocol, toMajor } from '../../../src/simulator/index.js';
import { hmac, newId, wordFor } from './common.js';

const settings = {
  api_key: 'selcom-fake-key-3e19',
  api_secret: 'selcom-fake-secret-b7a0',
  vendor: 'TILL6001',
  pin: '4821',
};

const show = (payment: Payment) => ({
  transid: payment.key,
  reference: payment.id,
  resultcode: wordFor(payment, { pending: '111', succeeded: '000' }, '051'),
  result: wordFor(payment, { pending: 'INPROGRESS', succeeded: 'SUCCESS' }, 'FAIL'),
  message: '-',
});

function isSigned(ctx): boolean {
  const given = ctx.method === 'GET' ? ctx.query : ctx.state.json;
  const names = ctx.get('signed-fields').split(',');
  const text = [`timestamp=${ctx.get('timestamp')}`, ...names.map((name) => `${name}=${given[name]}`)].join('&');
  return (
    ctx.get('authorization') === `SELCOM ${btoa(settings.api_key)}` &&
    /T[\d:]{8}\+03:00$/.test(ctx.get('timestamp')) &&
    names.length === Object.keys(given).length &&
    Buffer.from(ctx.get('digest'), 'base64').toString('hex') === hmac('sha256', settings.api_secret, text, false)
  );
}

export const selcom = (): Protocol => ({
  settings: { definition: 'selcom', ...settings },
  flows: [
    {
      name: 'payout',
      request: { type: 'payout', amount: '8000', currency: 'TZS', phone: '+255684000123' },
      silent: true,
      amountNotReported: true,
      unguarded: true,
    },
  ],
  retriesCallbacks: false,
  serve(router, world) {
    const fail = (ctx, resultcode, message, status = 200) =>
      answer(ctx, status, { resultcode, result: 'FAIL', message });
    const give = (ctx, entry) => answer(ctx, 200, { resultcode: '000', result: 'SUCCESS', data: [entry] });
    router.use('/v1', (ctx, next) => (isSigned(ctx) ? next() : fail(ctx, '401', 'Bad digest', 401)));
    router.post('/v1/walletcashin/process', (ctx) => {
      const { transid: key, utilitycode, utilityref: phone, amount, pin } = ctx.state.json;
      if (pin !== settings.pin || utilitycode !== 'AMCASHIN') return fail(ctx, '012', 'Bad field');
      answer(
        ctx,
        200,
        show(
          world.accept(ctx, {
            kind: 'payout',
            id: newId(),
            key,
            amount: fromSubunits(amount, 0),
            currency: 'TZS',
            phone,
          }),
        ),
      );
    });
    router.get('/v1/walletcashin/query', (ctx) => {
      const payment = world.byKey(ctx.query.transid);
      return payment ? answer(ctx, 200, show(payment)) : fail(ctx, '404', 'Transaction not found');
    });
    router.get('/v1/walletcashin/namelookup', (ctx) => give(ctx, { name: 'NEEMA JUMA' }));
    router.post('/v1/vendor/balance', (ctx) => give(ctx, { balance: toMajor(world.balanceOf('TZS')) }));
  },
  callbacks: () => [],
});

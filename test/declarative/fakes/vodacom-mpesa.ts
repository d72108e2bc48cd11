import { constants, generateKeyPairSync, privateDecrypt } from 'node:crypto';
import { answer, fromSubunits, type Protocol } from '../../../src/simulator/index.js';
import { newId, wordFor } from './common.js';

const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
const settings = {
  api_key: 'vodacom-fake-key-88d2',
  public_key: publicKey.export({ type: 'spki', format: 'der' }).toString('base64'),
  shortcode: '000000',
};

/** Node no longer takes PKCS #1 padding off, so that is done here: it ends at the second zero byte. */
function bearerOf(ctx): string {
  const sealed = Buffer.from(ctx.get('authorization').replace('Bearer ', ''), 'base64');
  if (sealed.length !== 128 || !ctx.get('origin')) return '';
  const padded = privateDecrypt({ key: privateKey, padding: constants.RSA_NO_PADDING }, sealed);
  return padded[1] === 2 ? `${padded.subarray(padded.indexOf(0, 2) + 1)}` : '';
}

export const vodacomMpesa = (): Protocol => ({
  settings: { definition: 'vodacom-mpesa', ...settings },
  flows: [
    {
      name: 'payout',
      request: { type: 'payout', amount: '5000', currency: 'TZS', phone: '+255754000123' },
      silent: true,
      amountNotReported: true,
      unguarded: true,
    },
  ],
  retriesCallbacks: false,
  serve(router, world) {
    const reply = (ctx, status, code, more = {}) => answer(ctx, status, { output_ResponseCode: code, ...more });
    const hasSession = (ctx, next) => {
      ctx.headers.authorization = bearerOf(ctx);
      return world.hasToken(ctx, 'api') ? next() : answer(ctx, 401, { output_error: 'Bad session' });
    };
    router.get('/getSession/', (ctx) =>
      bearerOf(ctx) === settings.api_key
        ? reply(ctx, 200, 'INS-0', { output_SessionID: world.issueToken('api') })
        : reply(ctx, 400, 'INS-989'),
    );
    router.post('/b2cPayment/', hasSession, (ctx) => {
      const {
        input_Amount,
        input_Country,
        input_CustomerMSISDN: phone,
        input_ThirdPartyConversationID: key,
        input_TransactionReference,
      } = ctx.state.json;
      if (input_Country !== 'TZN' || !/^\w{1,20}$/.test(input_TransactionReference)) return reply(ctx, 400, 'INS-21');
      const amount = fromSubunits(input_Amount, 0);
      const { state, receipt } = world.accept(ctx, {
        kind: 'payout',
        id: newId(),
        key,
        amount,
        currency: 'TZS',
        phone,
        instant: true,
      });
      if (state === 'failed') return reply(ctx, 401, 'INS-6');
      if (state !== 'succeeded') return reply(ctx, 408, 'INS-9');
      reply(ctx, 201, 'INS-0', { output_TransactionID: receipt, output_ThirdPartyConversationID: key });
    });
    router.get('/queryTransactionStatus/', hasSession, (ctx) => {
      const payment = world.byKey(ctx.query.input_QueryReference);
      if (!payment) return reply(ctx, 400, 'INS-18');
      reply(ctx, 200, 'INS-0', {
        output_ResponseTransactionStatus: wordFor(payment, { pending: 'Pending', succeeded: 'Completed' }, 'Failed'),
        output_ThirdPartyConversationID: ctx.query.input_ThirdPartyConversationID,
      });
    });
  },
  callbacks: () => [],
});

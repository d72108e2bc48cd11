import { createHash } from 'node:crypto';
import { answer, fromMajor, type Protocol } from '../../../src/simulator/index.js';
import { newId, PARTIES, wordFor } from './common.js';

const settings = { corporate_code: 'REMITCO', password: 'onafriq-fake-pass-71aa', unique_key: 'onafriq-fake-key-0c3f' };

export const onafriq = (): Protocol => ({
  settings: { definition: 'onafriq', ...settings },
  flows: [
    {
      name: 'payout',
      request: { type: 'payout', amount: '5000', currency: 'UGX', phone: '+256770000123', ...PARTIES },
      amountNotReported: true,
      afterLostReply: 'callback',
      unguarded: true,
      unqueryable: true,
    },
  ],
  retriesCallbacks: true,
  serve(router, world) {
    router.post('/callService', (ctx) => {
      const { password, mfsSign, batchId, requestBody } = ctx.state.json;
      const [{ thirdPartyTransId: key, instructionType, amount, sender, recipient }] = requestBody;
      const reply = (code, messageDetail?) =>
        answer(ctx, 200, {
          details: { transResponse: [{ thirdPartyId: key, status: { code, message: '-', messageDetail } }] },
        });
      const sign = createHash('sha256').update(`${settings.password}${batchId}${settings.unique_key}`).digest('hex');
      if (password !== settings.password || mfsSign !== sign) return reply('101', 'MfsSign is invalid');
      if (instructionType.amountType !== 2 || !sender.surname || recipient.toCountry !== 'UG')
        return reply('101', 'Bad field');
      if (world.byKey(key)) return reply('101', 'Transaction already exist with given ThirdParty');
      const sum = { amount: fromMajor(amount.amount), currency: amount.currencyCode };
      world.accept(ctx, { kind: 'payout', id: newId(), key, ...sum, phone: recipient.msisdn });
      reply('100');
    });
  },
  callbacks(payment, _change, { world, forged }) {
    const status = { code: wordFor(payment, { pending: 'MR103', succeeded: 'MR101' }, 'ER103'), message: '-' };
    const body = JSON.stringify({ thirdPartyTransId: payment.key, mfsTransId: payment.id, status });
    return [{ body, url: forged ? world.callbackUrl?.replace(/\w{8}$/, '00000000') : undefined }];
  },
});

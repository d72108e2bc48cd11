import {
  answer,
  fromMajor,
  hasBasic,
  type Payment,
  type Protocol,
  toMajor,
  wireNumber,
} from '../../../src/simulator/index.js';
import { PARTIES, wordFor } from './common.js';

const settings = { api_key: 'thunes-fake-key-52c1', api_secret: 'thunes-fake-secret-9d0e' };
const CLASSES = { pending: '5', succeeded: '7', reversed: '8' };

const show = (payment: Payment) => ({
  id: Number(payment.id),
  external_id: payment.key,
  status_class: wordFor(payment, CLASSES, '9'),
  status: `${wordFor(payment, CLASSES, '9')}0000`,
  credit_party_identifier: { msisdn: payment.phone },
  sender: { lastname: payment.data.sender },
  destination: { amount: Number(toMajor(payment.amount)), currency: payment.currency },
  fee: { amount: 1.5, currency: 'GBP' },
});

export const thunes = (): Protocol => ({
  settings: { definition: 'thunes', ...settings, source_currency: 'GBP' },
  flows: [
    {
      name: 'payout',
      request: {
        type: 'payout',
        amount: '1500',
        currency: 'KES',
        phone: '+254700000123',
        ...PARTIES,
        provider_fields: { payer_id: '83', purpose_of_remittance: 'FAMILY_SUPPORT' },
      },
      can: ['reverse'],
    },
  ],
  retriesCallbacks: true,
  serve(router, world) {
    const [quotations, drafts] = [new Map(), new Map()];
    const root = '/v2/money-transfer';
    const fail = (ctx, code, status = 400) => answer(ctx, status, { errors: [{ code, message: 'Refused' }] });
    router.use(root, (ctx, next) =>
      hasBasic(ctx, settings.api_key, settings.api_secret) ? next() : fail(ctx, '1000401', 401),
    );
    router.post(`${root}/quotations`, (ctx) => {
      const { external_id, payer_id, mode, source, destination } = ctx.state.json;
      if (payer_id !== 83 || mode !== 'DESTINATION_AMOUNT' || source.country_iso_code !== 'GBR')
        return fail(ctx, '1000999');
      if (quotations.has(external_id)) return fail(ctx, '1007001');
      quotations.set(external_id, { amount: fromMajor(destination.amount), currency: destination.currency });
      answer(ctx, 201, { id: quotations.size, external_id });
    });
    router.post(`${root}/quotations/ext-:key/transactions`, (ctx) => {
      const { external_id: key, credit_party_identifier, sender, beneficiary, callback_url } = ctx.state.json;
      if (!quotations.has(ctx.params.key)) return fail(ctx, '1008002', 404);
      if (sender.nationality_country_iso_code !== 'KEN' || !beneficiary.lastname) return fail(ctx, '1000999');
      if (drafts.has(key)) return fail(ctx, '1007001');
      const details = {
        id: `${drafts.size + 1}`,
        key,
        phone: credit_party_identifier.msisdn,
        callbackUrl: callback_url,
      };
      drafts.set(key, { ...quotations.get(ctx.params.key), ...details, data: { sender: sender.lastname } });
      answer(ctx, 201, { external_id: key, status_class: '1' });
    });
    router.post(`${root}/transactions/ext-:key/confirm`, (ctx) => {
      if (!drafts.has(ctx.params.key)) return fail(ctx, '1008004', 404);
      if (world.byKey(ctx.params.key)) return fail(ctx, '1007002');
      answer(ctx, 200, show(world.accept(ctx, { kind: 'payout', ...drafts.get(ctx.params.key) })));
    });
    router.get(`${root}/transactions/ext-:key`, (ctx) => {
      const payment = world.byKey(ctx.params.key);
      if (!drafts.has(ctx.params.key)) return fail(ctx, '1008004', 404);
      answer(ctx, 200, payment ? show(payment) : { external_id: ctx.params.key, status_class: '1' });
    });
    router.get(`${root}/balances`, (ctx) =>
      answer(ctx, 200, [{ currency: 'KES', available: wireNumber(toMajor(world.balanceOf('KES'))) }]),
    );
  },
  callbacks: (payment) => [{ body: JSON.stringify(show(payment)) }],
});

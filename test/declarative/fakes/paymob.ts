import { randomInt } from 'node:crypto';
import {
  answer,
  fromSubunits,
  type Payment,
  type Protocol,
  toSubunits,
  wireJson,
} from '../../../src/simulator/index.js';
import { hmac, newId } from './common.js';

const settings = {
  secret_key: 'egy_sk_test_fake-1b6e',
  api_key: 'paymob-fake-api-key-c47a',
  hmac_secret: 'PAYMOB-FAKE-HMAC-80D3',
  public_key: 'egy_pk_test_fake-f29c',
  integration_ids: ['4410', '4411'],
};

/** In the order of signing. A state that no document lists comes without the flags. */
function transaction({ id, amount, currency, state, serial, declines }: Payment) {
  const flag = (value: boolean) => (state === 'unlisted' ? null : value);
  return {
    amount_cents: toSubunits(amount, 2),
    created_at: '2027-01-15T09:30:00.000000',
    currency,
    error_occured: false,
    has_parent_transaction: false,
    id: serial * 100 + declines,
    integration_id: 4410,
    is_3d_secure: true,
    is_auth: false,
    is_capture: false,
    is_refunded: state === 'reversed',
    is_standalone_payment: true,
    is_voided: state === 'cancelled',
    order: { id: BigInt(id) },
    owner: 87,
    pending: flag(state === 'pending' && declines === 0),
    source_data: { pan: '4242', sub_type: 'Visa', type: 'card' },
    success: flag(['succeeded', 'reversed', 'cancelled'].includes(state)),
  };
}

/** The order's latest transaction, which after a void or refund is a child of the payment. */
function latest(payment: Payment) {
  const parent = transaction(payment);
  const refund = payment.refunds.at(-1);
  if (!refund && payment.state !== 'cancelled') return parent;
  const amount_cents = toSubunits((refund ?? payment).amount, 2);
  const id = parent.id + 50 + payment.refunds.length;
  return { ...parent, amount_cents, has_parent_transaction: true, id, is_standalone_payment: false, is_voided: false };
}

function withOurReference(payment: Payment) {
  const shown = latest(payment);
  const isRefund = payment.refunds.length > 0;
  return {
    ...shown,
    is_refund: isRefund,
    is_void: shown.has_parent_transaction && !isRefund,
    parent_transaction: shown.has_parent_transaction ? transaction(payment).id : null,
    order: { id: BigInt(payment.id), merchant_order_id: payment.key, amount_cents: toSubunits(payment.amount, 2) },
  };
}

const joined = (value): string =>
  value && typeof value === 'object' ? Object.values(value).map(joined).join('') : `${value ?? ''}`;

export const paymob = (): Protocol => ({
  settings: { definition: 'paymob', ...settings },
  flows: [
    {
      name: 'page',
      request: { type: 'collection', amount: '100.50', currency: 'EGP', phone: '+201000000123' },
      can: ['late_success'],
    },
  ],
  retriesCallbacks: true,
  pageAllowsRetry: true,
  serve(router, world) {
    router.post('/v1/intention/', (ctx) => {
      if (ctx.get('authorization') !== `Token ${settings.secret_key}`)
        return answer(ctx, 401, { detail: 'Bad secret key' });
      const {
        special_reference: key,
        amount,
        currency,
        payment_methods,
        billing_data,
        redirection_url,
      } = ctx.state.json;
      const mills = typeof amount === 'number' && fromSubunits(amount, 2);
      const phone = billing_data?.phone_number;
      const names = [billing_data?.first_name, billing_data?.last_name];
      const isBilled = phone && billing_data.email && names.every((name) => name && name.length <= 50);
      if (!mills || !isBilled || JSON.stringify(payment_methods) !== '[4410,4411]')
        return answer(ctx, 400, { detail: 'Bad field' });
      const details = {
        id: `${randomInt(1e9, 1e12)}`,
        key,
        amount: mills,
        currency,
        phone,
        returnUrl: redirection_url,
      };
      const { id } = world.accept(ctx, { kind: 'collection', ...details, waitsFor: 'page' });
      answer(ctx, 201, { id: newId('pi_'), intention_order_id: BigInt(id), client_secret: `csk_${id}` });
    });
    router.all('/unifiedcheckout/', (ctx) => {
      const payment = world.byId(String(ctx.query.clientSecret).replace('csk_', ''));
      if (!payment || ctx.query.publicKey !== settings.public_key) return answer(ctx, 404);
      ctx.status = 307;
      ctx.redirect(world.pageUrl(payment));
    });
    router.post('/api/auth/tokens', (ctx) =>
      ctx.state.json.api_key === settings.api_key
        ? answer(ctx, 201, { token: world.issueToken('api') })
        : answer(ctx, 403, { detail: 'Bad API key' }),
    );
    router.post('/api/ecommerce/orders/transaction_inquiry', (ctx) => {
      if (!world.hasToken(ctx, 'api')) return answer(ctx, 401, { detail: 'Bad token' });
      const payment = world.byKey(ctx.state.json.merchant_order_id);
      return payment ? answer(ctx, 200, withOurReference(payment)) : answer(ctx, 404, { detail: 'Not found' });
    });
  },
  callbacks(changed, change, { world, forged }) {
    const payment = changed.parent ?? changed;
    if (change === 'expired') return [];
    const url = `${world.callbackUrl}?hmac=${hmac('sha512', settings.hmac_secret, joined(latest(payment)), forged)}`;
    return [{ url, body: wireJson({ type: 'TRANSACTION', obj: withOurReference(payment) }) }];
  },
});

import { createHmac, randomBytes } from 'node:crypto';
import type { Router } from '@koa/router';
import {
  type Callback,
  type Exchange,
  type ExchangeState,
  type Flow,
  fromSubunits,
  type Mills,
  type NewPayment,
  type Payment,
  type Protocol,
  toSubunits,
  type Wire,
  type World,
  wireJson,
} from '../../src/simulator/index.js';
import { listBalanceTransactions, listEvents, pageOf } from './simulator-lists.js';
import {
  DECLINE,
  decimalsOf,
  disputeObject,
  eventsFor,
  feeOn,
  hasIntent,
  intentObject,
  intentStatus,
  isPage,
  metadataOf,
  refundObject,
  sessionObject,
  sessionStatus,
} from './simulator-objects.js';
import { ApiError, DAY_SECONDS, demand, nowSeconds, refuse, StoredReplies } from './simulator-replies.js';

const SECRET_KEY = 'sk_test_simulated_stripe';
const WEBHOOK_SECRET = 'whsec_simulated_stripe';
const MINIMUM: Record<string, Mills> = { gbp: 300n, eur: 500n, usd: 500n };
const CAN: NonNullable<Flow['can']> = [
  'dispute',
  'refund',
  'partial_refund',
  'outside_refund',
  'manual_capture',
  'cancel',
];

const newId = (prefix: string) => `${prefix}_${randomBytes(12).toString('hex')}`;
export function stripeProtocol(): Protocol {
  const request = { type: 'collection', amount: '25.00', currency: 'GBP' } as const;
  return {
    settings: { secret_key: SECRET_KEY, webhook_secrets: [WEBHOOK_SECRET] },
    flows: [
      { name: 'hosted page', request, can: ['late_success', ...CAN] },
      { name: 'card token', request: { ...request, payment_token: 'pm_card_visa' }, can: CAN },
    ],
    refunds: { keepsRefusals: true },
    retriesCallbacks: true,
    pageAllowsRetry: true,
    serve,
    callbacks: (payment, change, { world, forged }) =>
      eventsFor(payment, change, world).map(([type, object]) => signedEvent(type, object, forged)),
    fee: feeOn,
    throttle: (ctx) => refuse(ctx, new ApiError(429, 'rate_limit', 'Too many requests.')),
  };
}

type Handler = (ctx: Exchange, world: World, id: string) => unknown;

function serve(router: Router<ExchangeState>, world: World): void {
  const replies = new StoredReplies(world);
  const route = (method: 'get' | 'post', path: string, handler: Handler) =>
    router[method](`/v1${path}`, (ctx) => {
      try {
        if (ctx.get('authorization') !== `Bearer ${SECRET_KEY}`) throw new ApiError(401, undefined, 'Invalid API key.');
        if (replies.replay(ctx)) return;
        ctx.body = handler(ctx, world, ctx.params.id ?? '');
        replies.store(ctx);
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        refuse(ctx, error);
        replies.store(ctx);
      }
    });
  route('post', '/checkout/sessions', createSession);
  route('post', '/checkout/sessions/:id/expire', expireSession);
  route('post', '/payment_intents', createIntent);
  route('post', '/payment_intents/:id/capture', captureIntent);
  route('post', '/payment_intents/:id/cancel', cancelIntent);
  route('post', '/refunds', createRefund);
  route('get', '/checkout/sessions/:id', (_ctx, _world, id) => sessionObject(findSession(world, id), world));
  route('get', '/payment_intents/search', searchIntents);
  route('get', '/payment_intents/:id', (ctx, _world, id) => showIntent(ctx, world, findIntent(world, id)));
  route('get', '/refunds/:id', (_ctx, _world, id) => refundObject(findRefund(world, id)));
  route('get', '/refunds', (ctx) => pageOf(ctx, findIntent(world, ctx.query.payment_intent).refunds.map(refundObject)));
  route('get', '/disputes', (ctx) => {
    const payment = findIntent(world, ctx.query.payment_intent);
    return pageOf(
      ctx,
      payment.disputes.map((dispute) => disputeObject(payment, dispute)),
    );
  });
  route('get', '/events', listEvents);
  route('get', '/balance_transactions', listBalanceTransactions);
  route('get', '/balance', () => ({
    object: 'balance',
    livemode: false,
    available: [...new Set(['gbp', ...world.payments.map(({ currency }) => currency.toLowerCase())])].map(
      (currency) => ({ amount: toSubunits(world.balanceOf(currency), decimalsOf(currency)), currency }),
    ),
    pending: [],
  }));
}

function createSession(ctx: Exchange, world: World) {
  const { form } = ctx.state;
  const { price_data: price, quantity } = form.line_items?.[0] ?? {};
  const expiresAt = Number(form.expires_at ?? nowSeconds() + DAY_SECONDS);
  const life = expiresAt - nowSeconds();
  demand(form.mode === 'payment' && form.success_url, 'parameter_missing', 'mode and success_url are required.');
  demand(price?.product_data?.name && quantity === '1', 'parameter_missing', 'Give one line item, with a name.');
  demand(life >= 1800 && life <= DAY_SECONDS, undefined, 'expires_at must be 30 minutes to 24 hours ahead.');
  const { client_reference_id = null, metadata = {} } = form;
  const details = newCollection(form, { ...form.payment_intent_data, ...price, amount: price.unit_amount });
  const payment = world.accept(ctx, {
    ...details,
    key: client_reference_id ?? details.key,
    hint: form.customer_email,
    waitsFor: 'page',
    returnUrl: form.success_url,
    data: { ...details.data, session: JSON.stringify({ client_reference_id, metadata, expires_at: expiresAt }) },
  });
  return sessionObject(payment, world);
}

function createIntent(ctx: Exchange, world: World) {
  const { form } = ctx.state;
  const token: string = form.payment_method ?? form.confirmation_token ?? '';
  demand(form.confirm === 'true' && token, 'parameter_missing', 'Give confirm=true and a payment method.');
  demand((form.payment_method ? /^pm_/ : /^ctoken_/).test(token), 'resource_missing', 'No such payment method.');
  const payment = world.accept(ctx, {
    ...newCollection(form, form),
    hint: token,
    instant: true,
    waitsFor: token.includes('sim_3ds') ? 'page' : undefined,
    returnUrl: form.return_url,
  });
  if (payment.state !== 'failed') return showIntent(ctx, world, payment);
  ctx.status = 402;
  return { error: { ...DECLINE, payment_intent: intentObject(payment, world) } };
}

function newCollection(form: Wire, { amount, currency, capture_method, metadata }: Wire): NewPayment {
  demand(!form.payment_method_types, 'parameter_unknown', 'Use allowed_payment_method_types.');
  demand(/^[a-z]{3}$/.test(currency), undefined, 'currency must be three lower-case letters.');
  const mills = readAmount(amount, currency);
  demand(mills >= (MINIMUM[currency] ?? 0n), 'amount_too_small', 'The amount is below the minimum.');
  return {
    ...labelled(metadata),
    kind: 'collection',
    id: newId('pi'),
    amount: mills,
    currency: currency.toUpperCase(),
    manualCapture: capture_method === 'manual',
  };
}

function labelled(metadata: Record<string, string> = {}) {
  return { key: Object.values(metadata)[0] ?? '', data: { metadata: JSON.stringify(metadata) } };
}

function readAmount(units: string, currency: string): Mills {
  const amount = fromSubunits(units, decimalsOf(currency));
  const step = /^(ugx|isk)$/i.test(currency) ? 1000n : 10n;
  demand(amount && amount % step === 0n, 'parameter_invalid_integer', 'The amount is not valid in this currency.');
  demand(units.length <= 8, 'amount_too_large', 'The amount has more than eight digits.');
  return amount;
}

function expireSession(ctx: Exchange, world: World, id: string) {
  const payment = findSession(world, id);
  demand(sessionStatus(payment) === 'open', undefined, 'Only an open Checkout Session can be expired.');
  close(ctx, world, payment, 'expired');
  return sessionObject(payment, world);
}

function cancelIntent(ctx: Exchange, world: World, id: string) {
  const payment = findIntent(world, id);
  const open = isPage(payment) ? /^requires_capture$/ : /^requires_|^processing$/;
  demand(open.test(intentStatus(payment)), 'payment_intent_unexpected_state', 'It cannot be cancelled in this status.');
  close(ctx, world, payment, ctx.state.form.cancellation_reason);
  return showIntent(ctx, world, payment);
}

function close(ctx: Exchange, world: World, payment: Payment, reason: string | undefined): void {
  ctx.state.payment = payment;
  payment.data.cancellation = reason;
  world.move(payment, 'cancelled');
}

function captureIntent(ctx: Exchange, world: World, id: string) {
  const payment = findIntent(world, id);
  const { amount_to_capture: units } = ctx.state.form;
  demand(payment.state === 'authorised', 'payment_intent_unexpected_state', 'It cannot be captured in this status.');
  const amount = units ? readAmount(units, payment.currency) : payment.amount;
  demand(amount <= payment.amount, 'amount_too_large', 'That is more than was authorised.');
  ctx.state.payment = payment;
  world.capture(payment, amount);
  return showIntent(ctx, world, payment);
}

function createRefund(ctx: Exchange, world: World) {
  const { form } = ctx.state;
  const parent = findIntent(world, form.payment_intent);
  const { currency } = parent;
  const left = world.refundable(parent);
  const amount = form.amount ? readAmount(form.amount, currency) : left;
  // The parameters are sound, so execution has begun: from here a refusal is stored under the key too.
  ctx.state.payment = parent;
  demand(parent.state === 'succeeded', undefined, 'The PaymentIntent has no successful charge.');
  demand(!parent.disputes.some(({ state }) => state === 'open'), 'charge_disputed', 'The charge is disputed.');
  demand(left > 0n, 'charge_already_refunded', 'Nothing is left to refund.');
  demand(amount <= left, undefined, 'That is more than is left to refund.');
  const refund = { ...labelled(form.metadata), id: newId('re'), amount, currency, parent, instant: true };
  return refundObject(world.accept(ctx, { ...refund, kind: 'refund' }));
}

function searchIntents(ctx: Exchange, world: World) {
  const [, name, value] = /^metadata\['(.+)'\]:'(.+)'$/.exec(String(ctx.query.query)) ?? [];
  demand(name && value, undefined, 'The query cannot be read.');
  const payment = world.byKey(value);
  const found = payment?.kind === 'collection' && hasIntent(payment) && metadataOf(payment)[name] === value;
  return { ...pageOf(ctx, found ? [intentObject(payment, world)] : []), object: 'search_result' };
}

function showIntent(ctx: Exchange, world: World, payment: Payment) {
  const expand = [ctx.query['expand[]'], ctx.state.form.expand].flat();
  return intentObject(payment, world, expand.includes('latest_charge.balance_transaction'));
}

function found(payment: Payment | undefined, matches: (payment: Payment) => boolean): Payment {
  if (!payment || !matches(payment)) throw new ApiError(404, 'resource_missing', 'No such object.');
  return payment;
}

const findSession = (world: World, id: string) => found(world.byId(id.replace(/^cs_test_/, 'pi_')), isPage);
const findIntent = (world: World, id: unknown) => found(world.byId(String(id)), ({ kind }) => kind === 'collection');
const findRefund = (world: World, id: string) =>
  found(world.byId(id) ?? world.byId(id.replace(/^re_/, '')), ({ kind }) => kind === 'refund');

function signedEvent(type: string, object: unknown, forged: boolean): Callback {
  const envelope = { id: newId('evt'), object: 'event', api_version: '2026-12-16.endive', created: nowSeconds() };
  const body = wireJson({ ...envelope, livemode: false, type, data: { object } }, 2);
  return {
    body,
    headers() {
      const time = nowSeconds();
      const signature = createHmac('sha256', forged ? 'whsec_guessed' : WEBHOOK_SECRET).update(`${time}.${body}`);
      return { 'stripe-signature': `t=${time},v1=${signature.digest('hex')}` };
    },
  };
}

import { createHmac, randomBytes } from 'node:crypto';
import type { Router } from '@koa/router';
import {
  answer,
  type Callback,
  type Exchange,
  type ExchangeState,
  fromSubunits,
  type Mills,
  type NewPayment,
  type Payment,
  type Protocol,
  toSubunits,
  type Wire,
  type World,
} from '../../src/simulator/index.js';
import {
  type Action,
  APPROVED,
  actionEvent,
  actionsAsked,
  actionsOf,
  disputeObject,
  type Event,
  eventsFor,
  exponent,
  firstAnswer,
  isPage,
  minor,
  pageObject,
  paymentObject,
  paymentsOf,
  REFUSED,
} from './simulator-objects.js';
import { listReports, reportFile } from './simulator-reports.js';

const SETTINGS = {
  secret_key: 'sk_sbox_simulated_checkout',
  webhook_secrets: ['simulated-checkout-signature-key'] as const,
  prefix: 'simulate',
  processing_channel_id: 'pc_simulatedprocessingchannel',
  entity_id: 'ent_simulatedentity',
  billing_country: 'GB',
  account_funding: true,
  // A simulated request is never still running when its resend arrives.
  resend_after_seconds: 0,
};
const KEY_LIFE_MS = 86_400_000;

/** The last two characters are left for the number of a declined try. */
const newId = (prefix: string) => `${prefix}_${randomBytes(12).toString('hex')}00`;

export function checkoutComProtocol(): Protocol {
  const request = { type: 'collection', amount: '25.00', currency: 'GBP' } as const;
  const can = ['late_success', 'dispute', 'refund', 'partial_refund', 'outside_refund', 'manual_capture'] as const;
  return {
    settings: SETTINGS,
    flows: [
      { name: 'hosted page', request, can: [...can] },
      { name: 'card token', request: { ...request, payment_token: 'tok_simulated' }, can: [...can] },
    ],
    retriesCallbacks: true,
    pageAllowsRetry: true,
    serve,
    callbacks: (payment, change, { forged }) => eventsFor(payment, change).map((event) => signed(event, forged)),
  };
}

type Answer = [status: number, body?: unknown];
type Handler = (ctx: Exchange, world: World, id: string) => Answer;

const invalid = (code: string): Answer => [
  422,
  { request_id: newId('req'), error_type: 'request_invalid', error_codes: [code] },
];

function serve(router: Router<ExchangeState>, world: World): void {
  const guarded = guardRepeats(world);
  const route = (method: 'get' | 'post', path: string, handler: Handler) =>
    router[method](path, (ctx) => {
      const known = ctx.get('authorization') === `Bearer ${SETTINGS.secret_key}`;
      const [status, body]: Answer = known ? handler(ctx, world, ctx.params.id ?? '') : [401];
      answer(ctx, status, body);
    });
  route('post', '/hosted-payments', createPage);
  route('post', '/payments', guarded(createPayment));
  route('post', '/payments/:id/captures', guarded(onPayment(capture)));
  route('post', '/payments/:id/voids', guarded(onPayment(voidPayment)));
  route('post', '/payments/:id/refunds', guarded(onPayment(refund)));
  route('get', '/hosted-payments/:id', showPage);
  route('get', '/payments', listPayments);
  route(
    'get',
    '/payments/:id',
    onPayment((_ctx, _world, payment) => [200, paymentObject(payment, world)]),
  );
  route(
    'get',
    '/payments/:id/actions',
    onPayment((_ctx, _world, payment) => [200, actionsOf(payment)]),
  );
  route('get', '/disputes', listDisputes);
  route('get', '/balances/:id', showBalances);
  route('get', '/reports', (ctx) => [200, listReports(ctx)]);
  route('get', '/reports/:id/files/:file', (ctx, _world, id) => {
    ctx.set('location', `${world.url}/storage/${id}.csv`);
    return [302];
  });
  router.get('/storage/:id.csv', (ctx) => answer(ctx, 200, reportFile(world, ctx.params.id ?? '')));
}

/** Replays the answer for a repeated key. Only a 2xx is stored, on the payment, so that it outlives a restart. */
function guardRepeats(world: World): (handler: Handler) => Handler {
  let owners: Map<string, Payment> | undefined;
  return (handler) => (ctx, _world, id) => {
    owners ??= new Map(world.payments.flatMap((payment) => Object.keys(payment.data).map((name) => [name, payment])));
    const key = ctx.get('cko-idempotency-key');
    const stored = JSON.parse(owners.get(`answer:${key}`)?.data[`answer:${key}`] ?? 'null');
    if (stored && Date.now() < stored.until) return stored.result;
    const result = handler(ctx, world, id);
    const { payment } = ctx.state;
    if (key && payment) {
      payment.data[`answer:${key}`] = JSON.stringify({ until: Date.now() + KEY_LIFE_MS, result });
      owners.set(`answer:${key}`, payment);
    }
    return result;
  };
}

function onPayment(handler: (ctx: Exchange, world: World, payment: Payment) => Answer): Handler {
  return (ctx, world, id) => {
    const record = world.byId(`${id.slice(0, -2)}00`);
    const payment = record?.kind === 'collection' ? paymentsOf(record).find((each) => each.id === id) : undefined;
    return payment ? handler(ctx, world, payment) : [404];
  };
}

function readAmount(units: unknown, currency: string): Mills | undefined {
  const amount = typeof units === 'number' && units < 1e9 ? fromSubunits(units, exponent(currency)) : undefined;
  return amount && amount % (currency === 'CLP' ? 1000n : 10n) === 0n ? amount : undefined;
}

/** The payment that a request asks for, or else the code of its first fault. */
function readCollection(world: World, body: Wire, maxReference: number): NewPayment | string {
  const { currency, reference = '' } = body;
  if (!/^[A-Z]{3}$/.test(currency)) return 'currency_invalid';
  const amount = readAmount(body.amount, currency);
  if (!amount) return 'amount_invalid';
  if (reference.length > maxReference) return 'reference_invalid';
  if (body.description?.length > 100) return 'description_invalid';
  if (body.processing_channel_id !== SETTINGS.processing_channel_id) return 'processing_channel_id_required';
  const unnamed = body.processing?.aft && ['sender', 'recipient'].find((role) => !body[role]?.last_name);
  if (unnamed) return `${unnamed}_last_name_required`;
  return {
    kind: 'collection',
    id: newId('pay'),
    key: reference,
    amount,
    currency,
    manualCapture: body.capture === false,
    returnUrl: body.success_url,
    // References need not be unique, so each payment remembers the one before it under the same reference.
    data: { earlier: world.byKey(reference)?.id },
  };
}

function createPage(ctx: Exchange, world: World): Answer {
  const { json } = ctx.state;
  const details = readCollection(world, json, 50);
  if (typeof details === 'string') return invalid(details);
  if (!/^[A-Z]{2}$/.test(json.billing?.address?.country)) return invalid('billing_address_country_required');
  const badUrl = ['success_url', 'cancel_url', 'failure_url'].find((name) => !json[name] || json[name].length > 255);
  if (badUrl) return invalid(`${badUrl}_invalid`);
  const data = { ...details.data, page: 'hosted' };
  const payment = world.accept(ctx, { ...details, hint: json.customer?.email, waitsFor: 'page', data });
  const { id, reference, _links } = pageObject(payment, world);
  return [201, { id, reference, _links }];
}

function createPayment(ctx: Exchange, world: World): Answer {
  const { json } = ctx.state;
  const details = readCollection(world, json, 80);
  if (typeof details === 'string') return invalid(details);
  if (json.source?.type !== 'token') return invalid('payment_source_required');
  const token = String(json.source.token);
  if (!token.startsWith('tok_')) return invalid('token_invalid');
  // Other tokens can be used again and again, so that examples can be repeated.
  if (token.includes('sim_used')) return invalid('token_used');
  const waitsFor = token.includes('sim_3ds') && json['3ds']?.enabled ? 'page' : undefined;
  const payment = world.accept(ctx, { ...details, hint: token, instant: true, waitsFor });
  return [payment.state === 'pending' ? 202 : 201, firstAnswer(payment, world)];
}

function capture(ctx: Exchange, world: World, payment: Payment): Answer {
  const amount = readAmount(ctx.state.json.amount ?? minor(payment, payment.amount), payment.currency);
  if (payment.state !== 'authorised') return [403];
  if (!amount || amount > payment.amount) return invalid('amount_invalid');
  const action = acceptAction(ctx, world, payment, { type: 'Capture', amount: minor(payment, amount) });
  if (action.approved) {
    payment.data.authorised = `${payment.amount}`;
    world.capture(payment, amount);
  }
  return [202, { action_id: action.id, reference: action.reference }];
}

function voidPayment(ctx: Exchange, world: World, payment: Payment): Answer {
  if (payment.state !== 'authorised') return [403];
  const action = acceptAction(ctx, world, payment, { type: 'Void', amount: minor(payment, payment.amount) });
  if (action.approved) world.move(payment, 'cancelled');
  return [202, { action_id: action.id, reference: action.reference }];
}

/** With `sim_refuse_action` in the token or e-mail address, the first capture or void is accepted and then declined. */
function acceptAction(ctx: Exchange, world: World, payment: Payment, asked: Pick<Action, 'type' | 'amount'>): Action {
  const earlier = actionsAsked(payment);
  const refused = earlier.length === 0 && payment.hint?.includes('sim_refuse_action');
  const action = { ...asked, id: newId('act'), reference: ctx.state.json.reference, ...(refused ? REFUSED : APPROVED) };
  payment.data.actions = JSON.stringify([...earlier, action]);
  ctx.state.payment = payment;
  if (refused && world.callbackUrl && !payment.behaviour.loseCallbacks) {
    const event = actionEvent(`payment_${asked.type.toLowerCase()}_declined`, payment, action);
    world.post({ ...signed(event, false), url: world.callbackUrl });
  }
  return action;
}

function refund(ctx: Exchange, world: World, parent: Payment): Answer {
  const { currency } = parent;
  const left = world.refundable(parent);
  const { amount: units = minor(parent, left), reference: key = '' } = ctx.state.json;
  const amount = readAmount(units, currency);
  if (left <= 0n) return [403];
  if (!amount) return invalid('amount_invalid');
  if (amount > left) return invalid('refund_amount_exceeds_balance');
  if (key.length > 50) return invalid('reference_invalid');
  const { id } = world.accept(ctx, { kind: 'refund', id: newId('act'), key, amount, currency, parent });
  return [202, { action_id: id, reference: key }];
}

function showPage(_ctx: Exchange, world: World, id: string): Answer {
  const payment = world.byId(id.replace(/^hpp_/, 'pay_'));
  return payment && isPage(payment) ? [200, pageObject(payment, world)] : [404];
}

function listPayments(ctx: Exchange, world: World): Answer {
  const found: Payment[] = [];
  let record = world.byKey(String(ctx.query.reference));
  for (; record?.kind === 'collection'; record = world.byId(record.data.earlier ?? ''))
    found.push(...paymentsOf(record));
  return pageOf(
    ctx,
    found.map((payment) => paymentObject(payment, world)),
    10,
  );
}

function pageOf(ctx: Exchange, rows: unknown[], usualLimit: number): Answer {
  const [limit, skip] = [Number(ctx.query.limit ?? usualLimit), Number(ctx.query.skip ?? 0)];
  return [200, { limit, skip, total_count: rows.length, data: rows.slice(skip, skip + limit) }];
}

function listDisputes(ctx: Exchange, world: World): Answer {
  const payment = world.byId(String(ctx.query.payment_id));
  const data = payment?.disputes.map((dispute) => disputeObject(payment, dispute)) ?? [];
  return pageOf(ctx, data, 50);
}

function showBalances(_ctx: Exchange, world: World, entity: string): Answer {
  if (entity !== SETTINGS.entity_id) return [404];
  const data = [...new Set(['GBP', ...world.payments.map(({ currency }) => currency)])].map((currency) => {
    const available = toSubunits(world.balanceOf(currency), exponent(currency));
    const balances = { pending: 0, available, payable: 0, collateral: 0 };
    return { descriptor: 'Simulated account', holding_currency: currency, balances };
  });
  return [200, { data }];
}

function signed({ type, data }: Event, forged: boolean): Callback {
  const body = JSON.stringify({ id: newId('evt'), type, version: '1.0.29', timestamp: new Date().toISOString(), data });
  const signature = createHmac('sha256', forged ? 'a guess' : SETTINGS.webhook_secrets[0])
    .update(body)
    .digest('hex');
  return { body, headers: () => ({ 'cko-signature': signature }) };
}

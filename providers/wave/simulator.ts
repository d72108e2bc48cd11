import { createHash, createHmac, randomBytes } from 'node:crypto';
import {
  answer,
  type Callback,
  type Change,
  type Exchange,
  fromMajor,
  type Payment,
  type Protocol,
  toMajor,
  type World,
} from '../../src/simulator/index.js';
import { fee, listTransactions, stamp } from './simulator-transactions.js';

type Options = { webhookScheme?: 'signature' | 'bearer'; signedRequests?: boolean };

const API_KEY = 'wave_sn_sim_8c1f6d0b72e94a35';
const WEBHOOK_SECRET = 'wave_sn_sim_webhook_5e07b9c2';
const REQUEST_SECRET = 'wave_sn_sim_request_d4a1863f';
const WHOLE_AMOUNT = /^[1-9]\d*$/;
const MOBILE = /^\+[1-9]\d{7,14}$/;
/** Wave takes https alone. The sandbox's pages are on loopback. */
const RETURN_URL = /^(https:\/\/|http:\/\/(127\.0\.0\.1|localhost)\b)/;

const newId = (prefix: string) => prefix + randomBytes(8).toString('hex');
const hmac = (secret: string, message: string) => createHmac('sha256', secret).update(message).digest('hex');
const feeOn = (payment: Payment) => toMajor(fee(payment));
const wasPaid = ({ state }: Payment) => state === 'succeeded' || state === 'reversed';
const refuse = (ctx: Exchange, status: number, code: string, message = code) => answer(ctx, status, { code, message });
const fits = (value: unknown, max: number) => value === undefined || (typeof value === 'string' && value.length <= max);
const matches = (value: unknown, shape: RegExp) => typeof value === 'string' && shape.test(value);

export function waveProtocol({ webhookScheme = 'signature', signedRequests = false }: Options = {}): Protocol {
  const request = { amount: '7500', currency: 'XOF', phone: '+221770000123' };
  return {
    settings: {
      api_key: API_KEY,
      webhook_secrets: [WEBHOOK_SECRET],
      webhook_scheme: webhookScheme,
      country: 'SN',
      ...(signedRequests && { request_signing_secret: REQUEST_SECRET }),
    },
    flows: [
      {
        name: 'checkout',
        request: { type: 'collection', ...request },
        can: ['refund', 'outside_refund', 'cancel', 'late_success'],
      },
      { name: 'payout', request: { type: 'payout', ...request }, can: ['reverse'], silent: true },
    ],
    refunds: { unqueryable: true, silent: true, amountNotReported: true },
    retriesCallbacks: true,
    pageAllowsRetry: true,
    serve(router, world) {
      const withSession = (work: (ctx: Exchange, session: Payment) => void) => (ctx: Exchange) => {
        const session = world.byId(ctx.params.id);
        if (session?.waitsFor === 'page') work(ctx, session);
        else refuse(ctx, 404, 'checkout-session-not-found');
      };
      router.use('/v1', (ctx, next) => {
        const problem = authProblem(ctx, signedRequests);
        return problem ? refuse(ctx, 401, problem) : next();
      });
      router.post('/v1/checkout/sessions', (ctx) => createSession(ctx, world));
      router.get('/v1/checkout/sessions/search', (ctx) => {
        const sessions = sessionsUnder(String(ctx.query.client_reference), world);
        answer(ctx, 200, { result: sessions.map((session) => showSession(session, world)) });
      });
      router.get(
        '/v1/checkout/sessions/:id',
        withSession((ctx, session) => answer(ctx, 200, showSession(session, world))),
      );
      router.post(
        '/v1/checkout/sessions/:id/expire',
        withSession((ctx, session) => {
          if (session.state !== 'pending') return refuse(ctx, 409, 'checkout-session-closed');
          world.move(session, 'expired');
          answer(ctx, 200);
        }),
      );
      router.post(
        '/v1/checkout/sessions/:id/refund',
        withSession((ctx, session) => refund(ctx, session, world)),
      );
      router.post('/v1/transactions/:id/refund', (ctx) => {
        const payment = world.byId(ctx.params.id ?? '');
        return payment?.kind === 'collection' ? refund(ctx, payment, world) : refuse(ctx, 404, 'not-found');
      });
      router.post('/v1/payout', (ctx) => createPayout(ctx, world));
      router.get('/v1/payout/:id', (ctx) => {
        const payout = world.byId(ctx.params.id ?? '');
        return payout?.kind === 'payout' ? answer(ctx, 200, showPayout(payout)) : refuse(ctx, 404, 'not-found');
      });
      router.get('/v1/payouts/search', (ctx) => {
        const payout = world.byKey(String(ctx.query.client_reference));
        answer(ctx, 200, { result: payout?.kind === 'payout' ? [showPayout(payout)] : [] });
      });
      router.get('/v1/balance', (ctx) =>
        answer(ctx, 200, { amount: toMajor(world.balanceOf('XOF')), currency: 'XOF' }),
      );
      router.get('/v1/transactions', (ctx) => {
        if (!invalid(ctx, { date: matches(ctx.query.date, /^\d{4}-\d\d-\d\d$/) })) listTransactions(ctx, world);
      });
      router.post('/v1/verify_recipient/', (ctx) => {
        const { mobile, name } = ctx.state.json;
        if (invalid(ctx, { mobile: matches(mobile, MOBILE) })) return;
        const verdict = name === 'Awa Diop' ? 'MATCH' : 'NO_MATCH';
        answer(ctx, 200, { name_match: name ? verdict : null, within_limits: null });
      });
    },
    callbacks(payment, change, { world, forged }) {
      const event = eventFor(payment, change, world);
      if (!event) return [];
      const id = `EV_${payment.receipt}_${change}_${payment.declines}`;
      return [webhook({ id, ...event }, forged ? 'a-guessed-secret' : WEBHOOK_SECRET, webhookScheme)];
    },
    fee,
    throttle: (ctx) => refuse(ctx, 429, 'too-many-requests'),
  };
}

function authProblem(ctx: Exchange, signedRequests: boolean): string | undefined {
  if (!ctx.get('authorization')) return 'missing-auth-header';
  if (ctx.get('authorization') !== `Bearer ${API_KEY}`) return 'no-matching-api-key';
  if (!signedRequests) return undefined;
  const [, time, signature] = /^t=(\d+),v1=(\w+)$/.exec(ctx.get('wave-signature')) ?? [];
  if (!time) return 'missing-signature';
  if (signature !== hmac(REQUEST_SECRET, time + ctx.state.raw.toString())) return 'invalid-signature';
  const ageSeconds = Date.now() / 1000 - Number(time);
  return ageSeconds > 300 || ageSeconds < -30 ? 'expired-signature-timestamp' : undefined;
}

/** Answers for the first field that is not valid. */
function invalid(ctx: Exchange, validity: Record<string, boolean>): boolean {
  const name = Object.keys(validity).find((field) => !validity[field]);
  if (name) refuse(ctx, 400, 'request-validation-error', `${name} is not valid`);
  return name !== undefined;
}

function createSession(ctx: Exchange, world: World): void {
  const body = ctx.state.json;
  const validity = {
    amount: matches(body.amount, WHOLE_AMOUNT),
    currency: body.currency === 'XOF',
    success_url: matches(body.success_url, RETURN_URL),
    error_url: matches(body.error_url, RETURN_URL),
    client_reference: fits(body.client_reference, 255),
    restrict_payer_mobile: body.restrict_payer_mobile === undefined || matches(body.restrict_payer_mobile, MOBILE),
  };
  if (invalid(ctx, validity)) return;
  const key = body.client_reference ?? '';
  const session = world.accept(ctx, {
    kind: 'collection',
    id: newId('cos-'),
    key,
    amount: fromMajor(body.amount) ?? 0n,
    currency: 'XOF',
    phone: body.restrict_payer_mobile,
    waitsFor: 'page',
    returnUrl: body.success_url,
    data: { earlierSession: world.byKey(key)?.id },
  });
  answer(ctx, 200, showSession(session, world));
}

/** Nothing keeps a reference unique, so each session remembers the one before it. */
function sessionsUnder(key: string, world: World): Payment[] {
  const sessions: Payment[] = [];
  for (let at = world.byKey(key); at?.kind === 'collection'; at = world.byId(at.data.earlierSession ?? '')) {
    sessions.unshift(at);
  }
  return sessions;
}

function createPayout(ctx: Exchange, world: World): void {
  const body = ctx.state.json;
  const key = ctx.get('idempotency-key');
  const validity = {
    'Idempotency-Key': key !== '' && fits(key, 255),
    receive_amount: matches(body.receive_amount, WHOLE_AMOUNT),
    mobile: matches(body.mobile, MOBILE),
    name: fits(body.name, 255),
    client_reference: fits(body.client_reference, 255),
    payment_reason: fits(body.payment_reason, 40),
  };
  if (invalid(ctx, validity)) return;
  // The id is derived from the idempotency key, so a repeat finds the earlier payout by its id.
  const id = `pt-${createHash('sha256').update(key).digest('hex').slice(0, 17)}`;
  const earlier = world.byId(id);
  const request = ctx.state.raw.toString();
  if (earlier && earlier.data.request !== request) return refuse(ctx, 409, 'idempotency-mismatch');
  if (earlier) return answer(ctx, 200, showPayout(earlier));
  if (body.currency !== 'XOF') return refuse(ctx, 400, 'currency-mismatch');
  if (!body.mobile.startsWith('+221')) return refuse(ctx, 400, 'country-mismatch');
  if (world.floatLow) return answer(ctx, 400, { error_code: 'insufficient-funds', error_message: 'Top up the wallet' });
  const payout = world.accept(ctx, {
    kind: 'payout',
    id,
    key: body.client_reference ?? '',
    amount: fromMajor(body.receive_amount) ?? 0n,
    currency: 'XOF',
    phone: body.mobile,
    instant: true,
    data: { request },
  });
  answer(ctx, 200, showPayout(payout));
}

function refund(ctx: Exchange, parent: Payment, world: World): void {
  if (parent.state !== 'succeeded') return refuse(ctx, 400, 'checkout-refund-failed');
  const { amount, currency } = parent;
  const { state } =
    parent.refunds.find((earlier) => earlier.state !== 'failed') ??
    world.accept(ctx, { kind: 'refund', id: newId('T_'), key: '', amount, currency, parent, instant: true });
  if (state === 'failed') return refuse(ctx, 400, 'checkout-refund-failed');
  return state === 'succeeded' ? answer(ctx, 200) : refuse(ctx, 503, 'service-unavailable');
}

const SESSION_STATUSES: Record<Payment['state'], [checkout: string, payment: string]> = {
  pending: ['open', 'processing'],
  authorised: ['complete', 'processing'],
  succeeded: ['complete', 'succeeded'],
  reversed: ['complete', 'succeeded'],
  failed: ['complete', 'cancelled'],
  expired: ['expired', 'cancelled'],
  cancelled: ['expired', 'cancelled'],
  unlisted: ['under_review', 'held'],
};

const DECLINE = { code: 'insufficient-funds', message: 'The payer has too little in the wallet' };

function showSession(session: Payment, world: World) {
  const [checkout_status, payment_status] = SESSION_STATUSES[session.state];
  return {
    id: session.id,
    amount: toMajor(session.amount),
    currency: session.currency,
    checkout_status,
    payment_status,
    client_reference: session.key || null,
    transaction_id: wasPaid(session) ? `T${session.receipt}` : null,
    last_payment_error: session.declines > 0 && !wasPaid(session) ? DECLINE : null,
    business_name: 'Simulated Shop',
    wave_launch_url: world.pageUrl(session),
    when_created: stamp(session.createdAt),
    when_expires: stamp(new Date(session.createdAt.getTime() + 30 * 60_000)),
  };
}

function showPayout(payout: Payment) {
  const failed = ['failed', 'expired', 'cancelled'].includes(payout.state);
  const openStatus = payout.state === 'pending' ? 'processing' : 'under_review';
  const error_code = payout.cause === 'no_float' ? 'insufficient-funds' : 'recipient-limit-exceeded';
  return {
    id: payout.id,
    currency: payout.currency,
    receive_amount: toMajor(payout.amount),
    fee: feeOn(payout),
    mobile: payout.phone,
    client_reference: payout.key || undefined,
    status: wasPaid(payout) ? payout.state : failed ? 'failed' : openStatus,
    payout_error: failed ? { error_code, error_message: 'The payout was not made' } : undefined,
    timestamp: stamp(payout.createdAt),
  };
}

/** Wave has no event for a payout, a refund or an expiry. */
function eventFor(payment: Payment, change: Change, world: World) {
  if (payment.kind !== 'collection') return undefined;
  const { id, currency, phone: sender_mobile } = payment;
  if (payment.data.business) {
    const data = { id, amount: toMajor(payment.amount), currency, sender_id: payment.data.business };
    const more = { client_reference: payment.key || null, when_created: stamp(payment.createdAt) };
    return change === 'succeeded' ? { type: 'b2b.payment_received', data: { ...data, ...more } } : undefined;
  }
  if (payment.waitsFor !== 'page') {
    const data = { id, amount: toMajor(payment.amount), fee: feeOn(payment), currency, sender_mobile };
    const more = { custom_fields: { account_number: payment.data.account }, when_created: stamp(payment.createdAt) };
    return change === 'succeeded' ? { type: 'merchant.payment_received', data: { ...data, ...more } } : undefined;
  }
  if (change === 'succeeded') return { type: 'checkout.session.completed', data: showSession(payment, world) };
  if (change !== 'declined' && change !== 'failed') return undefined;
  const data = { id, payment_status: 'failed', checkout_status: 'failed', last_payment_error: DECLINE };
  return { type: 'checkout.session.payment_failed', data };
}

function webhook(event: object, secret: string, scheme: Options['webhookScheme']): Callback {
  // Wave puts spaces in its JSON, so a body that is parsed and written again does not verify.
  const body = JSON.stringify(event, null, 1).replace(/\n */g, ' ');
  return {
    body,
    headers(): Record<string, string> {
      if (scheme === 'bearer') return { authorization: `Bearer ${secret}` };
      const time = Math.floor(Date.now() / 1000);
      return { 'wave-signature': `t=${time},v1=${hmac(secret, `${time}${body}`)}` };
    },
  };
}

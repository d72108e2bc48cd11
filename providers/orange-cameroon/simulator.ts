import { randomBytes } from 'node:crypto';
import {
  answer,
  type Exchange,
  fromMajor,
  hasBasic,
  type Payment,
  type Protocol,
  toMajor,
  type World,
  wireNumber,
} from '../../src/simulator/index.js';

type Kind = 'collection' | 'payout';

const SETTINGS = {
  consumer_key: 'orange-cm-sim-consumer',
  consumer_secret: 'orange-cm-sim-secret-5a80c3f7',
  api_username: 'SIMULATEDSHOP',
  api_password: 'orange-cm-sim-password-e2b4',
  merchant_number: '690000077',
  pin: '8264',
};
const API = '/omcoreapis/1.0.2';
const MSISDN = /^6\d{8}$/;
const FIELDS = [
  'payToken',
  'subscriberMsisdn',
  'channelUserMsisdn',
  'pin',
  'amount',
  'orderId',
  'description',
  'notifUrl',
];

const STATUSES: Record<Payment['state'], string> = {
  pending: 'PENDING',
  authorised: 'PENDING',
  succeeded: 'SUCCESSFULL',
  reversed: 'SUCCESSFULL',
  failed: 'FAILED',
  expired: 'EXPIRED',
  cancelled: 'CANCELLED',
  unlisted: 'SUSPENDED',
};

const fault = (ctx: Exchange, status: number, code: number, message: string) =>
  answer(ctx, status, { fault: { code, message, description: message } });

export function orangeCameroonProtocol(): Protocol {
  const request = { amount: '7500', currency: 'XAF', phone: '+237690000123' };
  return {
    settings: SETTINGS,
    flows: [
      { name: 'prompt', request: { type: 'collection', ...request }, can: ['late_success'] },
      { name: 'payout', request: { type: 'payout', ...request }, silent: true, unguarded: true },
    ],
    retriesCallbacks: false,
    serve(router, world) {
      router.post('/token', (ctx) => {
        const known = hasBasic(ctx, SETTINGS.consumer_key, SETTINGS.consumer_secret);
        if (!known || ctx.state.form.grant_type !== 'client_credentials') {
          return answer(ctx, 401, { error: 'invalid_client' });
        }
        answer(ctx, 200, { access_token: world.issueToken('api'), token_type: 'Bearer', expires_in: 3417 });
      });
      router.use(API, (ctx, next) => {
        if (!world.hasToken(ctx, 'api')) return fault(ctx, 401, 900901, 'Invalid Credentials');
        const isOurs = ctx.get('x-auth-token') === btoa(`${SETTINGS.api_username}:${SETTINGS.api_password}`);
        return isOurs ? next() : fault(ctx, 403, 900908, 'Resource forbidden');
      });
      for (const [kind, product, letters] of [
        ['collection', 'mp', 'MP'],
        ['payout', 'cashin', 'CI'],
      ] as const) {
        // A token that no payment has used yet is known by its shape alone.
        const shape = new RegExp(`^${letters}[0-9A-F]{26}$`);
        router.post(`${API}/${product}/init`, (ctx) =>
          answer(ctx, 200, { data: { payToken: letters + randomBytes(13).toString('hex').toUpperCase() } }),
        );
        router.post(`${API}/${product}/pay`, (ctx) =>
          shape.test(ctx.state.json.payToken) ? pay(ctx, kind, world) : answer(ctx, 404, { message: 'No such token' }),
        );
        router.get(`${API}/${product}/paymentstatus/:token`, (ctx) => {
          const { token: payToken = '' } = ctx.params;
          if (!shape.test(payToken)) return answer(ctx, 404, { message: 'No such token' });
          const payment = world.byId(payToken);
          answer(ctx, 200, { data: payment ? show(payment) : { payToken, txnid: null, status: 'INITIATED' } });
        });
      }
      router.post(`${API}/infos/subscriber/customer/:msisdn`, (ctx) => {
        const { pin, channelMsisdn } = ctx.state.json;
        const { msisdn = '' } = ctx.params;
        const problem = walletProblem(channelMsisdn, pin, msisdn) ?? (msisdn.endsWith('9901') ? '99051' : undefined);
        if (problem) return answer(ctx, 400, { message: `${problem} :: Refus` });
        answer(ctx, 200, { data: { firstName: 'Mireille', lastName: 'Ngono' } });
      });
    },
    callbacks(payment, change) {
      if (payment.kind !== 'collection' || (change !== 'succeeded' && change !== 'failed')) return [];
      const { payToken, status, txnid } = show(payment);
      return [{ body: JSON.stringify({ payToken, status, txnid }) }];
    },
    throttle: (ctx) => fault(ctx, 429, 900800, 'Message throttled out'),
  };
}

function walletProblem(merchant: unknown, pin: unknown, subscriber: string): string | undefined {
  if (merchant !== SETTINGS.merchant_number || pin !== SETTINGS.pin) return '99033';
  return MSISDN.test(subscriber) ? undefined : '00671';
}

function pay(ctx: Exchange, kind: Kind, world: World): void {
  const body = ctx.state.json;
  const amount = fromMajor(body.amount);
  const wellFormed =
    FIELDS.every((name) => typeof body[name] === 'string' && body[name] !== '') &&
    /^[1-9]\d*$/.test(body.amount) &&
    /^[A-Za-z0-9]{1,20}$/.test(body.orderId);
  if (!wellFormed || !amount) return answer(ctx, 400, { message: 'A field is missing or not valid' });
  // Only collections are known to refuse a used token, so a payout that is sent again pays again.
  if (kind === 'collection' && world.byId(body.payToken)) return answer(ctx, 422, { message: 'Token already used' });
  const noFloat = kind === 'payout' && !world.covers({ amount, currency: 'XAF' }) ? '60019' : undefined;
  const problem = walletProblem(body.channelUserMsisdn, body.pin, body.subscriberMsisdn) ?? noFloat;
  if (problem) {
    const data = { status: 'FAILED', txnid: null, [kind === 'payout' ? 'txnstatus' : 'inittxnstatus']: problem };
    return answer(ctx, 417, { message: `${problem} :: Refus`, data });
  }
  const payment = world.accept(ctx, {
    kind,
    id: body.payToken,
    key: body.orderId,
    amount,
    currency: 'XAF',
    phone: `237${body.subscriberMsisdn}`,
    instant: kind === 'payout',
    callbackUrl: body.notifUrl,
  });
  answer(ctx, 200, { message: 'Request processed', data: show(payment) });
}

function show(payment: Payment) {
  const status = STATUSES[payment.state];
  const isPayout = payment.kind === 'payout';
  const refusal = isPayout && payment.cause !== 'no_float' ? '99051' : '60019';
  const result = { SUCCESSFULL: '200', FAILED: refusal }[status] ?? null;
  const message = result === '200' ? 'Paiement de Mireille Ngono. Nouveau solde: 25000000 FCFA' : null;
  return {
    id: payment.serial,
    createtime: `${Math.floor(payment.createdAt.getTime() / 1000)}`,
    subscriberMsisdn: payment.phone?.slice(3),
    channelUserMsisdn: SETTINGS.merchant_number,
    amount: wireNumber(toMajor(payment.amount)),
    payToken: payment.id,
    txnid: payment.id.slice(0, 2) + payment.receipt,
    txnmode: payment.key,
    notifUrl: payment.callbackUrl,
    status,
    ...(isPayout
      ? { txnstatus: result, txnmessage: message }
      : { inittxnstatus: '200', confirmtxnstatus: result, confirmtxnmessage: message }),
  };
}

import { randomInt } from 'node:crypto';
import type { Router } from '@koa/router';
import {
  answer,
  type Exchange,
  type ExchangeState,
  type Flow,
  fromMajor,
  hasBasic,
  type Payment,
  type PaymentState,
  type Protocol,
  toMajor,
  type Wire,
  type World,
  wireJson,
} from '../../src/simulator/index.js';

const PRODUCTS = ['collection', 'disbursement', 'remittance'] as const;
type Product = (typeof PRODUCTS)[number];
type Market = { targetEnvironment: string; currency: string };
type Resource = { product: Product; path: string; kind: Payment['kind'] };

const RESOURCES: Resource[] = [
  { product: 'collection', path: '/collection/v1_0/requesttopay', kind: 'collection' },
  { product: 'disbursement', path: '/disbursement/v1_0/transfer', kind: 'payout' },
  { product: 'disbursement', path: '/disbursement/v1_0/refund', kind: 'refund' },
  { product: 'remittance', path: '/remittance/v1_0/transfer', kind: 'payout' },
  { product: 'remittance', path: '/remittance/v2_0/cashtransfer', kind: 'payout' },
];

/** MTN has no status for money that came back, so a reversed payment still reads as paid. */
const STATUSES: Record<PaymentState, string> = {
  pending: 'PENDING',
  authorised: 'PENDING',
  succeeded: 'SUCCESSFUL',
  reversed: 'SUCCESSFUL',
  failed: 'FAILED',
  expired: 'FAILED',
  cancelled: 'FAILED',
  unlisted: 'ON_HOLD',
};

const UUID_V4 = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/i;
const NOTE = /^[A-Za-z0-9 .,-]{0,160}$/;
const WHOLE_CURRENCIES = ['UGX', 'XOF', 'XAF', 'GNF', 'RWF'];
const ID_TYPES = /^(PASS|CPFA|SRSSA|NRIN|OTHR|DRLC|SOCS|AREG|IDCD|EMID)$/;
/** The recipient check finds no wallet for the number whose payments are declined. */
const NO_WALLET = '9901';

const credentialsOf = (product: Product) => ({
  subscription_key: `simulated-${product}-subscription`,
  api_user: `5e1f0a6c-73b2-4d19-8c4e-00000000000${PRODUCTS.indexOf(product)}`,
  api_key: `simulated-${product}-api-key`,
});

export function mtnMomoProtocol({ targetEnvironment = 'mtncameroon', currency = 'XAF' } = {}): Protocol {
  const market = { targetEnvironment, currency };
  return {
    settings: {
      target_environment: targetEnvironment,
      currency,
      ...Object.fromEntries(PRODUCTS.map((product) => [product, credentialsOf(product)])),
    },
    flows: flows(currency),
    retriesCallbacks: false,
    serve(router, world) {
      for (const product of PRODUCTS) serveProduct(router, world, market, product);
    },
    callbacks(payment, change) {
      if (!payment.callbackUrl || change === 'reversed') return [];
      return [{ method: payment.kind === 'payout' ? 'PUT' : 'POST', body: wireJson(render(payment)) }];
    },
  };
}

function flows(currency: string): Flow[] {
  const request = { amount: '25000', currency, phone: '+237670000123' };
  const sender = { first_name: 'Ada', last_name: 'Example', country: 'GB', id_type: 'passport', id_number: 'X0000001' };
  return [
    {
      name: 'request to pay',
      request: { type: 'collection', ...request },
      can: ['late_success', 'refund', 'partial_refund'],
    },
    { name: 'disbursement', request: { type: 'payout', ...request }, can: ['late_success'] },
    { name: 'cash transfer', request: { type: 'payout', ...request, sender }, can: ['late_success'] },
  ];
}

const refuse = (ctx: Exchange, status: number, code: string) =>
  answer(ctx, status, { code, message: code.toLowerCase().replaceAll('_', ' ') });

function serveProduct(router: Router<ExchangeState>, world: World, market: Market, product: Product): void {
  const { subscription_key, api_user, api_key } = credentialsOf(product);
  const isSubscribed = (ctx: Exchange) => ctx.get('ocp-apim-subscription-key') === subscription_key;
  const authenticate = (ctx: Exchange, next: () => Promise<unknown>) => {
    if (!isSubscribed(ctx) || !world.hasToken(ctx, product)) return answer(ctx, 401, { message: 'Access denied' });
    if (ctx.get('x-target-environment') === market.targetEnvironment) return next();
    return refuse(ctx, 500, 'NOT_ALLOWED_TARGET_ENVIRONMENT');
  };

  router.post(`/${product}/token/`, (ctx) => {
    if (!ctx.get('content-length')) return answer(ctx, 411, '<html><body>Length Required</body></html>');
    if (ctx.state.raw.length > 0) return answer(ctx, 400);
    if (!isSubscribed(ctx) || !hasBasic(ctx, api_user, api_key)) return answer(ctx, 401, { error: 'login_failed' });
    ctx.body = { access_token: world.issueToken(product), token_type: 'access_token', expires_in: 3600 };
  });

  for (const resource of RESOURCES.filter((each) => each.product === product)) {
    router.post(resource.path, authenticate, (ctx) => create(ctx, world, market, resource));
    router.get(`${resource.path}/:id`, authenticate, (ctx) => {
      const id = ctx.params.id ?? '';
      if (!UUID_V4.test(id)) return answer(ctx, 400);
      const payment = world.byKey(id);
      if (payment?.data.resource !== resource.path) return refuse(ctx, 404, 'RESOURCE_NOT_FOUND');
      ctx.body = render(payment);
    });
  }

  router.get(`/${product}/v1_0/account/balance`, authenticate, (ctx) => {
    ctx.body = { availableBalance: toMajor(world.balanceOf(market.currency)), currency: market.currency };
  });
  router.get(`/${product}/v1_0/accountholder/msisdn/:number/active`, authenticate, (ctx) => {
    ctx.body = { result: !ctx.params.number?.endsWith(NO_WALLET) };
  });
  router.get(`/${product}/v1_0/accountholder/msisdn/:number/basicuserinfo`, authenticate, (ctx) => {
    if (ctx.params.number?.endsWith(NO_WALLET)) return refuse(ctx, 404, 'RESOURCE_NOT_FOUND');
    ctx.body = { given_name: 'Simulated', family_name: 'Holder', birthdate: '1990-01-01' };
  });
}

const partyField = (kind: Payment['kind']) => (kind === 'collection' ? 'payer' : 'payee');

function isWellFormed(body: Wire, kind: Payment['kind'], currency: string): boolean {
  const amount = WHOLE_CURRENCIES.includes(currency) ? /^\d+$/ : /^\d+(\.\d\d?)?$/;
  const party = body?.[partyField(kind)];
  return (
    typeof body?.amount === 'string' &&
    amount.test(body.amount) &&
    NOTE.test(body.payerMessage ?? '') &&
    NOTE.test(body.payeeNote ?? '') &&
    ID_TYPES.test(body.payerIdentificationType ?? 'OTHR') &&
    (kind === 'refund' || (party?.partyIdType === 'MSISDN' && /^\d{8,15}$/.test(party.partyId)))
  );
}

function create(ctx: Exchange, world: World, { currency, targetEnvironment }: Market, { path, kind }: Resource): void {
  const body = ctx.state.json;
  const key = ctx.get('x-reference-id');
  const amount = fromMajor(body?.amount);
  if (!UUID_V4.test(key) || !amount || !isWellFormed(body, kind, currency)) return answer(ctx, 400);
  if (world.byKey(key)) return refuse(ctx, 409, 'RESOURCE_ALREADY_EXIST');
  if (body.currency !== currency) return refuse(ctx, 500, 'INVALID_CURRENCY');
  const parent = kind === 'refund' ? world.byKey(body.referenceIdToRefund) : undefined;
  if (kind === 'refund' && (parent?.kind !== 'collection' || amount > world.refundable(parent))) {
    return refuse(ctx, 500, 'NOT_ALLOWED');
  }
  world.accept(ctx, {
    kind,
    id: String(randomInt(10 ** 13, 10 ** 14)),
    key,
    amount,
    currency,
    parent,
    phone: parent?.phone ?? body[partyField(kind)].partyId,
    callbackUrl: ctx.get('x-callback-url') || undefined,
    data: { market: targetEnvironment, resource: path, externalId: body.externalId, payeeNote: body.payeeNote },
  });
  answer(ctx, 202);
}

function reasonOf({ state, cause, kind, data }: Payment): string | undefined {
  if (state === 'expired') return 'EXPIRED';
  if (state === 'cancelled') return 'TRANSACTION_CANCELED';
  if (state !== 'failed') return undefined;
  // Congo has one reason for an empty wallet on our side and a full one on the other.
  if (data.market === 'mtncongo') return 'LOW_BALANCE_OR_PAYEE_LIMIT_REACHED_OR_NOT_ALLOWED';
  if (cause === 'no_float') return 'NOT_ENOUGH_FUNDS';
  return kind === 'collection' ? 'APPROVAL_REJECTED' : 'PAYEE_NOT_ALLOWED_TO_RECEIVE';
}

function render(payment: Payment): object {
  const status = STATUSES[payment.state];
  return {
    financialTransactionId: status === 'SUCCESSFUL' ? payment.id : undefined,
    externalId: payment.data.externalId,
    amount: toMajor(payment.amount),
    currency: payment.currency,
    [partyField(payment.kind)]: { partyIdType: 'MSISDN', partyId: payment.phone },
    payeeNote: payment.data.payeeNote,
    status,
    reason: reasonOf(payment),
  };
}

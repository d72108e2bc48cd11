import { createHmac, randomInt } from 'node:crypto';
import {
  answer,
  BANK_PAYOUT,
  type Exchange,
  type Flow,
  fromSubunits,
  type NewPayment,
  type Payment,
  type Protocol,
  toSubunits,
  type World,
  wireJson,
} from '../../src/simulator/index.js';
import * as show from './simulator-objects.js';

const SECRET_KEY = 'sk_test_simulated_paystack';
const WEBHOOK_SECRET = 'whsec_simulated_paystack';
const CODE = '246810';

/** The least collection in each currency, in thousandths. */
const MINIMUMS = new Map(Object.entries({ NGN: 50_000n, GHS: 100n, KES: 3000n, ZAR: 1000n, USD: 2000n, XOF: 1000n }));
const CHARGEABLE = /^(GHS (mtn|vod|atl) 0\d{9}|KES (mpesa|atl) \+254\d{9}|XOF (mtn|orange|wave) 0\d{9})$/;

const refundable = ['refund', 'partial_refund', 'outside_refund'] as const;
const ghana = { amount: '150.00', currency: 'GHS', phone: '+233550000001', network: 'mtn' };

const FLOWS: Flow[] = [
  {
    name: 'hosted page',
    request: { type: 'collection', amount: '5000.00', currency: 'NGN', email: 'payer@example.com' },
    can: ['late_success', 'dispute', ...refundable],
  },
  { name: 'mobile money', request: { type: 'collection', ...ghana }, can: ['late_success', 'reverse', ...refundable] },
  {
    name: 'mobile money with a code',
    request: { type: 'collection', ...ghana, phone: '+233200000001', network: 'telecel' },
    code: CODE,
    can: [...refundable],
  },
  { name: 'payout', request: { type: 'payout', ...ghana }, can: ['late_success', 'reverse'] },
  BANK_PAYOUT,
];

/** Ids are above 2^53, to catch a gateway that reads them as JavaScript numbers and loses digits. */
const newId = () => `${randomInt(1e7, 1e8)}${randomInt(1e8, 1e9)}`;

const ok = (ctx: Exchange, message: string, data: unknown) => answer(ctx, 200, { status: true, message, data });

const refuse = (ctx: Exchange, message: string, code = 'invalid_params', status = 400) =>
  answer(ctx, status, { status: false, message, type: 'validation_error', code });

const ofKind = (kind: Payment['kind'], payment: Payment | undefined) => (payment?.kind === kind ? payment : undefined);

/**
 * `payerBearsFee` is the dashboard's choice to add Paystack's fee to what the payer is charged.
 * `timestamped` plays an account whose events carry only the newer signature.
 */
export function paystackProtocol({ payerBearsFee = false, timestamped = false } = {}): Protocol {
  return {
    settings: { secret_key: SECRET_KEY, ...(timestamped && { webhook_secrets: [WEBHOOK_SECRET] }) },
    flows: FLOWS,
    refunds: { unguarded: true },
    retriesCallbacks: true,
    pageAllowsRetry: true,
    serve(router, world) {
      const data = () => (payerBearsFee ? { payerBearsFee: 'yes' } : {});
      const route = (method: 'get' | 'post', path: string, handle: (ctx: Exchange, name: string) => void) =>
        router[method](path, (ctx) =>
          ctx.get('authorization') === `Bearer ${SECRET_KEY}`
            ? handle(ctx, ctx.params.name ?? '')
            : refuse(ctx, 'Invalid key', 'invalid_Key', 401),
        );
      const lookUp = (path: string, find: (name: string) => Payment | undefined, render: (found: Payment) => unknown) =>
        route('get', path, (ctx, name) => {
          const found = find(name);
          const what = path.split('/')[1];
          return found ? ok(ctx, 'Retrieved', render(found)) : refuse(ctx, `${what} not found`, 'not_found', 404);
        });
      const collectionByKey = (key: string) => ofKind('collection', world.byKey(key));

      route('post', '/transaction/initialize', (ctx) => initialize(ctx, world, data()));
      route('post', '/charge', (ctx) => charge(ctx, world, data()));
      route('post', '/charge/submit_otp', (ctx) => submitCode(ctx, world));
      route('post', '/transferrecipient', createRecipient);
      route('post', '/transfer', (ctx) => transfer(ctx, world));
      route('post', '/refund', (ctx) => refund(ctx, world));
      lookUp('/transaction/verify/:name', collectionByKey, show.transaction);
      lookUp('/charge/:name', collectionByKey, show.charge);
      lookUp('/transfer/verify/:name', (key) => ofKind('payout', world.byKey(key)), show.transfer);
      lookUp('/refund/:name', (id) => ofKind('refund', world.byId(id)), show.refund);
      route('get', '/transaction', (ctx) => list(ctx, world, 'collection', (of) => [show.transaction(of)]));
      route('get', '/transfer', (ctx) => list(ctx, world, 'payout', (of) => [show.transfer(of)]));
      route('get', '/refund', (ctx) => list(ctx, world, 'collection', show.refundsOf));
      route('get', '/dispute', (ctx) => list(ctx, world, 'collection', show.disputesOf));
      route('get', '/bank/resolve', resolve);
      route('get', '/balance', (ctx) => {
        ok(
          ctx,
          'Balances retrieved',
          ['GHS', 'KES', 'NGN', 'ZAR'].map((currency) => ({
            currency,
            balance: toSubunits(world.balanceOf(currency), 2),
          })),
        );
      });
    },
    callbacks: (payment, change, { forged }) =>
      show.events(payment, change).map((event) => {
        const body = wireJson(event);
        const sign = (secret: string, message: string) =>
          createHmac('sha512', forged ? 'a guess' : secret)
            .update(message)
            .digest('hex');
        function headers(): Record<string, string> {
          if (!timestamped) return { 'x-paystack-signature': sign(SECRET_KEY, body) };
          const time = Math.floor(Date.now() / 1000);
          return { 'paystack-signature': `t=${time},v1=whk_simulated:${sign(WEBHOOK_SECRET, `${time}.${body}`)}` };
        }
        return { body, headers };
      }),
    fee: (payment) => (payment.data.payerBearsFee ? 0n : show.feeOn(payment)),
    throttle: (ctx) => answer(ctx, 429, { status: false, message: 'Too many requests' }),
  };
}

function acceptTransaction(ctx: Exchange, world: World, more: Partial<NewPayment>): Payment | void {
  const { email, reference = newId(), currency = 'NGN' } = ctx.state.json;
  const amount = fromSubunits(ctx.state.json.amount, 2);
  const minimum = MINIMUMS.get(currency);
  if (!/^[^@\s]+@[^@\s]+\.\w+$/.test(email)) return refuse(ctx, 'Invalid email address');
  if (minimum === undefined) return refuse(ctx, 'Currency not supported', 'unsupported_currency', 403);
  if (amount === undefined || amount < minimum) return refuse(ctx, 'Invalid amount', 'invalid_amount');
  if (!/^[A-Za-z0-9.=-]+$/.test(reference)) return refuse(ctx, 'Invalid character in the reference');
  if (world.byKey(reference)) return refuse(ctx, 'Duplicate Transaction Reference', 'duplicate_reference');
  return world.accept(ctx, { kind: 'collection', id: newId(), key: reference, amount, currency, hint: email, ...more });
}

function initialize(ctx: Exchange, world: World, data: Payment['data']): void {
  const payment = acceptTransaction(ctx, world, { waitsFor: 'page', returnUrl: ctx.state.json.callback_url, data });
  if (!payment) return;
  const page = { authorization_url: world.pageUrl(payment), access_code: `page${payment.serial}` };
  ok(ctx, 'Authorization URL created', { ...page, reference: payment.key });
}

function charge(ctx: Exchange, world: World, data: Payment['data']): void {
  const { phone, provider } = ctx.state.json.mobile_money ?? {};
  if (!CHARGEABLE.test(`${ctx.state.json.currency} ${provider} ${phone}`))
    return refuse(ctx, 'Invalid phone or provider');
  const payment = acceptTransaction(ctx, world, { phone, waitsFor: provider === 'vod' ? 'code' : undefined, data });
  if (payment) ok(ctx, 'Charge attempted', show.charge(payment));
}

function submitCode(ctx: Exchange, world: World): void {
  const payment = world.byKey(ctx.state.json.reference);
  if (!payment || !show.awaitsCode(payment)) return refuse(ctx, 'This transaction is not waiting for a code');
  if (ctx.state.json.otp !== CODE) return refuse(ctx, 'Incorrect OTP');
  payment.data.codeGiven = 'yes';
  ctx.state.payment = payment;
  world.resolve(payment);
  ok(ctx, 'Charge attempted', show.charge(payment));
}

/** The recipient code encodes the payee, so a repeat gets the same code, and nothing has to be stored. */
function createRecipient(ctx: Exchange): void {
  const { type, name, currency, bank_code, account_number } = ctx.state.json;
  const payee = `${currency} ${bank_code} ${account_number}`;
  if (!type || !name) return refuse(ctx, 'A type and a name are required', 'missing_params');
  if (show.typeOf(payee) !== type) return refuse(ctx, 'Invalid account number or bank code', 'invalid_bank_code');
  if (show.isResolved(payee) && !show.nameOn(payee)) return refuse(ctx, 'Cannot resolve account', 'invalid_bank_code');
  const data = { recipient_code: `RCP_${Buffer.from(payee).toString('hex')}`, type, name, currency, active: true };
  answer(ctx, 201, { status: true, message: 'Recipient created', data });
}

function transfer(ctx: Exchange, world: World): void {
  const { source, recipient, reference = newId(), reason, currency = 'NGN' } = ctx.state.json;
  const amount = fromSubunits(ctx.state.json.amount, 2);
  const payee = Buffer.from(`${recipient}`.replace(/^RCP_/, ''), 'hex').toString();
  if (source !== 'balance' || !amount) return refuse(ctx, 'A source and an amount are required', 'missing_params');
  if (!show.typeOf(payee) || !payee.startsWith(currency)) {
    return refuse(ctx, 'Invalid recipient', 'invalid_transfer_recipient');
  }
  if (!/^[a-z0-9_-]{16,50}$/.test(reference)) return refuse(ctx, 'Invalid reference');
  if (world.byKey(reference)) return refuse(ctx, 'Reference already exists', 'duplicate_transfer_reference');
  if (!world.covers({ amount, currency }))
    return refuse(ctx, 'Your balance is not enough for this transfer', 'insufficient_balance');
  const [, bank, number] = payee.split(' ');
  const paid = show.typeOf(payee) === 'mobile_money' ? { phone: number } : { account: number };
  const details = { id: newId(), key: reference, amount, currency, ...paid };
  const payment = world.accept(ctx, { kind: 'payout', ...details, data: { recipient, reason, bank } });
  ok(ctx, 'Transfer has been queued', { ...show.transfer(payment), recipient: payment.serial });
}

/** Nothing guards a refund: the same request twice pays twice, while there is enough left. */
function refund(ctx: Exchange, world: World): void {
  const { transaction, amount: asked, merchant_note: note } = ctx.state.json;
  const parent = ofKind('collection', world.byKey(`${transaction}`) ?? world.byId(`${transaction}`));
  if (!parent) return refuse(ctx, 'Transaction not found', 'transaction_not_found', 404);
  const amount = asked === undefined ? parent.amount : fromSubunits(asked, 2);
  if (!amount || amount > world.refundable(parent)) return refuse(ctx, 'This amount cannot be refunded');
  const { currency } = parent;
  const payment = world.accept(ctx, { kind: 'refund', id: newId(), key: '', amount, currency, parent, data: { note } });
  ok(ctx, 'Refund has been queued', { ...show.refund(payment), transaction: show.transaction(parent) });
}

/** Newest first. The period is that in which a row was created, whatever has become of it since. */
function list(ctx: Exchange, world: World, kind: Payment['kind'], rowsOf: (payment: Payment) => show.Listed[]): void {
  const { transaction, status, from = '1970', to = '9999' } = ctx.query as Record<string, string | undefined>;
  const rows = (transaction ? [world.byId(transaction)] : world.payments)
    .flatMap((payment) => (payment?.kind === kind ? rowsOf(payment) : []))
    .filter((row) => new Date(row.createdAt) >= new Date(from) && new Date(row.createdAt) <= new Date(to))
    .filter((row) => row.status === (status ?? row.status))
    .toSorted((a, b) => b.createdAt.localeCompare(a.createdAt));
  const [page, perPage] = [Number(ctx.query.page ?? 1), Number(ctx.query.perPage ?? 50)];
  const meta = { total: rows.length, page, perPage, pageCount: Math.ceil(rows.length / perPage) };
  answer(ctx, 200, {
    status: true,
    message: 'Retrieved',
    data: rows.slice((page - 1) * perPage, page * perPage),
    meta,
  });
}

function resolve(ctx: Exchange): void {
  const { account_number, bank_code } = ctx.query;
  const account_name = ['NGN', 'GHS']
    .map((currency) => show.nameOn(`${currency} ${String(bank_code)} ${String(account_number)}`))
    .find(Boolean);
  if (!account_name) return refuse(ctx, 'Could not resolve account name', 'invalid_bank_code', 422);
  ok(ctx, 'Account number resolved', { account_number, account_name });
}

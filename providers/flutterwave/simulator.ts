import { randomInt } from 'node:crypto';
import {
  answer,
  BANK_PAYOUT,
  type Exchange,
  type Flow,
  fromMajor,
  holderOf,
  type NewPayment,
  type Payment,
  type Protocol,
  toMajor,
  type World,
  wireJson,
  wireNumber,
} from '../../src/simulator/index.js';
import * as show from './simulator-objects.js';

const SECRET_KEY = 'FLWSECK_TEST-simulated-X';
const SECRET_HASH = 'simulated-flutterwave-hash';
const PAGE_SIZE = 20;

/** For each `type` of charge, the currency and network that it takes. */
const CHARGES = new Map(
  Object.entries({
    mpesa: /^KES (SAFARICOM|AIRTEL)?$/,
    mobile_money_tanzania: /^TZS (AIRTEL|TIGO|HALOPESA|VODACOM)?$/,
    mobile_money_franco: /^(X[AO]F (MTN|ORANGEMONEY)|XOF WAVE)$/,
    mobile_money_ghana: /^GHS (MTN|VODAFONE|AIRTELTIGO)?$/,
    mobile_money_uganda: /^UGX (MTN|AIRTEL)?$/,
    mobile_money_rwanda: /^RWF (MTN|AIRTEL)?$/,
    mobile_money_zambia: /^ZMW (MTN|AIRTEL|ZAMTEL)$/,
  }),
);
const CONFIRMED_BY_LINK = ['GHS', 'UGX', 'RWF', 'ZMW'];

const WALLET_CODES = new Map(
  Object.entries({
    KES: ['MPS', 'MPX'],
    TZS: ['MPS', 'AIRTEL', 'TIGO', 'HALOPESA', 'VODACOM'],
    UGX: ['MTN', 'AIRTEL'],
    RWF: ['MPS', 'MTN', 'AIRTEL'],
    ZMW: ['MPS'],
    GHS: ['MTN', 'VODAFONE', 'AIRTELTIGO'],
    XAF: ['MTN', 'ORANGEMONEY'],
    XOF: ['MTN', 'MOOV', 'ORANGE', 'ORANGEMONEY', 'WAVE'],
  }),
);

/** For each currency, the shape of a bank's code and of an account number. */
const BANKS = new Map(
  Object.entries({
    NGN: /^(\d{3}|(09|10)\d{4}) \d{10}$/,
    GHS: /^GH\d{6} \d{8,16}$/,
    KES: /^\d{2} \d{6,16}$/,
    ZAR: /^\w{3,6} \d{7,13}$/,
    UGX: /^\d+ \d{6,16}$/,
    TZS: /^\d+ \d{6,16}$/,
  }),
);
const BANK_FIELDS = new Map(
  Object.entries({
    GHS: ['destination_branch_code'],
    UGX: ['destination_branch_code'],
    TZS: ['destination_branch_code', 'sender', 'sender_country', 'sender_address'],
    ZAR: ['first_name', 'last_name', 'email', 'mobile_number', 'recipient_address'],
  }),
);

const afterwards: Flow['can'] = ['late_success', 'refund', 'partial_refund', 'outside_refund'];

const FLOWS: Flow[] = [
  {
    name: 'hosted page',
    request: { type: 'collection', amount: '5000.00', currency: 'NGN', email: 'payer@example.com' },
    can: [...afterwards, 'dispute'],
  },
  {
    name: 'mobile money',
    request: { type: 'collection', amount: '500.00', currency: 'KES', phone: '+254700000001' },
    can: afterwards,
    unguarded: true,
  },
  {
    name: 'mobile money by link',
    request: { type: 'collection', amount: '9000', currency: 'UGX', phone: '+256770000001', network: 'mtn' },
    can: afterwards,
    unguarded: true,
    afterLostReply: 'nothing',
    listedOncePaid: true,
  },
  {
    name: 'payout',
    request: { type: 'payout', amount: '500.00', currency: 'KES', phone: '+254700000001' },
    can: ['late_success', 'reverse'],
  },
  BANK_PAYOUT,
];

const newId = () => `${randomInt(1e13, 1e14)}`;

const succeed = (ctx: Exchange, message: string, more: object) =>
  answer(ctx, 200, { status: 'success', message, ...more });
const fail = (ctx: Exchange, message: string, status = 400) =>
  answer(ctx, status, { status: 'error', message, data: null });

const fits = (value: unknown, maxLength: number) =>
  typeof value === 'string' && value !== '' && value.length <= maxLength;

/** `legacyCallbacks` plays an account that still gets the flat callbacks of the API before v3. */
export function flutterwaveProtocol({ legacyCallbacks = false } = {}): Protocol {
  return {
    settings: {
      secret_key: SECRET_KEY,
      secret_hashes: [SECRET_HASH],
      default_sender: { name: 'Simulated Remittances', country: 'GB', phone: '+447700900123' },
    },
    flows: FLOWS,
    refunds: { unguarded: true },
    retriesCallbacks: true,
    pageAllowsRetry: true,
    serve(router, world) {
      const routes = { ...changes(world), ...lookUps(world) };
      for (const [route, handle] of Object.entries(routes)) {
        const [method = '', path = ''] = route.split(' ');
        router.register(path, [method], (ctx) => {
          if (ctx.get('authorization') !== `Bearer ${SECRET_KEY}`) return fail(ctx, 'Invalid authorization key', 401);
          handle(ctx, world.byId(ctx.params.id ?? ''));
        });
      }
    },
    callbacks(payment, change, { forged }) {
      const body = show.callbackBody(payment, change, legacyCallbacks);
      return body
        ? [{ body: wireJson(body), headers: () => ({ 'verif-hash': forged ? 'a guess' : SECRET_HASH }) }]
        : [];
    },
    fee: ({ kind }) => (kind === 'payout' ? show.TRANSFER_FEE : 0n),
    throttle: (ctx) => fail(ctx, 'Too many requests', 429),
  };
}

/** `named` is the payment whose id is in the path. */
type Routes = Record<string, (ctx: Exchange, named: Payment | undefined) => void>;

const changes = (world: World): Routes => ({
  'POST /payments'(ctx) {
    if (!ctx.state.json.redirect_url) return fail(ctx, 'redirect_url is required');
    const payment = acceptCollection(ctx, world, { hint: ctx.state.json.customer?.email, waitsFor: 'page' });
    if (payment) succeed(ctx, 'Hosted Link', { data: { link: world.pageUrl(payment) } });
  },
  'POST /charges'(ctx) {
    const { currency, network = '', phone_number: phone, email, country, order_id } = ctx.state.json;
    const type = String(ctx.query.type);
    if (!CHARGES.get(type)?.test(`${currency} ${network}`)) return fail(ctx, 'Invalid type, currency or network');
    if (!/^\+?\d{1,50}$/.test(phone)) return fail(ctx, 'phone_number must be digits');
    if (type === 'mobile_money_franco' && !fits(country, 2)) return fail(ctx, 'country is required');
    if (type === 'mobile_money_rwanda' && !order_id) return fail(ctx, 'order_id is required');
    const waitsFor = CONFIRMED_BY_LINK.includes(currency) ? 'page' : undefined;
    const payment = acceptCollection(ctx, world, { hint: email, phone, waitsFor, data: { type } });
    if (!payment) return;
    const byLink = { meta: { authorization: { mode: 'redirect', redirect: world.pageUrl(payment) } } };
    succeed(ctx, 'Charge initiated', waitsFor ? byLink : { data: show.transaction(payment) });
  },
  'POST /transfers'(ctx) {
    const { reference, currency, account_bank: bank, account_number: number, beneficiary_name } = ctx.state.json;
    const amount = fromMajor(ctx.state.json.amount);
    const meta = ctx.state.json.meta?.[0] ?? ctx.state.json.meta;
    const toBank = BANKS.get(currency)?.test(`${bank} ${number}`);
    const name = currency === 'NGN' ? (holderOf(`${number}`) ?? 'N/A') : beneficiary_name;
    if (!amount || amount % 1000n !== 0n) return fail(ctx, 'amount must be a whole number');
    if (!fits(reference, 100) || !fits(name, 100)) return fail(ctx, 'Invalid reference or beneficiary_name');
    if (toBank ? !holderOf(number) : !WALLET_CODES.get(currency)?.includes(bank) || !/^[1-9]\d{9,19}$/.test(number))
      return fail(ctx, 'Account resolve failed');
    const missing = toBank && BANK_FIELDS.get(currency)?.find((one) => !(ctx.state.json[one] ?? meta?.[one]));
    if (missing) return fail(ctx, `${missing} is required`);
    if (ctx.state.json.debit_currency !== currency) return fail(ctx, 'There is no balance in the debit currency');
    if (currency === 'KES' && !(meta?.sender && meta.sender_country && /^\+?\d+$/.test(meta.mobile_number))) {
      return fail(ctx, 'meta needs sender, sender_country and mobile_number');
    }
    if (world.byKey(reference)) return fail(ctx, 'Payout with this ref already exists');
    const payment = world.accept(ctx, {
      kind: 'payout',
      id: newId(),
      key: reference,
      amount,
      currency,
      ...(toBank ? { account: number } : { phone: number }),
      data: { bank, name },
    });
    succeed(ctx, 'Transfer Queued Successfully', { data: { ...show.transfer(payment), status: 'NEW' } });
  },
  'POST /transactions/:id/refund'(ctx, parent) {
    if (parent?.kind !== 'collection') return fail(ctx, 'No transaction was found for this id', 404);
    const amount = fromMajor(ctx.state.json.amount);
    if (!amount || amount > world.refundable(parent)) return fail(ctx, 'The amount is more than can be refunded');
    const details = {
      id: newId(),
      key: '',
      amount,
      currency: parent.currency,
      data: { comments: ctx.state.json.comments },
    };
    const {
      transaction_id,
      comment: _,
      ...refund
    } = show.refund(world.accept(ctx, { kind: 'refund', parent, ...details }));
    succeed(ctx, 'Transaction refund initiated', { data: { ...refund, tx_id: transaction_id } });
  },
});

/** A `tx_ref` is not checked for repeats: a second request under it charges the payer again. */
function acceptCollection(ctx: Exchange, world: World, more: Partial<NewPayment>): Payment | void {
  const { tx_ref: key, currency = 'NGN', redirect_url: returnUrl } = ctx.state.json;
  const amount = fromMajor(ctx.state.json.amount);
  if (!amount || !fits(key, 100) || !fits(more.hint, 100)) return fail(ctx, 'tx_ref, amount and email are required');
  const data = { ...more.data, earlier: world.byKey(key)?.id };
  return world.accept(ctx, { kind: 'collection', id: newId(), key, amount, currency, returnUrl, ...more, data });
}

function lookUps(world: World): Routes {
  const triesUnder = (payment: Payment | undefined): unknown[] =>
    payment?.kind === 'collection'
      ? [...show.triesOf(payment), ...triesUnder(world.byId(payment.data.earlier ?? ''))]
      : [];
  const tries = (ctx: Exchange) => triesUnder(world.byKey(String(ctx.query.tx_ref)));
  /** Without its filter, a list has all that was created on the days asked for, newest first. */
  const onDays = (ctx: Exchange, kind: Payment['kind'], rowsOf: (payment: Payment) => { created_at: string }[]) =>
    world.payments
      .flatMap((payment) => (payment.kind === kind ? rowsOf(payment) : []))
      .filter(({ created_at: at }) => at >= String(ctx.query.from) && at.slice(0, 10) <= String(ctx.query.to))
      .toSorted((a, b) => b.created_at.localeCompare(a.created_at));
  const chargebacksOf = (payment: Payment | undefined) =>
    payment?.disputes.map((dispute) => show.chargeback(payment, dispute)) ?? [];
  return {
    // Which try the real call shows is unconfirmed, so this shows the least helpful: the oldest.
    'GET /transactions/verify_by_reference': (ctx) =>
      one(ctx, tries(ctx).at(-1), 'No transaction was found for this id', 400),
    'POST /accounts/resolve'(ctx) {
      const { account_bank: bank, account_number } = ctx.state.json;
      const isResolved = ['NGN', 'GHS'].some((currency) => BANKS.get(currency)?.test(`${bank} ${account_number}`));
      const account_name = isResolved && holderOf(account_number);
      one(ctx, account_name && { account_number, account_name }, 'That account number is invalid', 400);
    },
    'GET /transactions': (ctx) => page(ctx, ctx.query.tx_ref ? tries(ctx) : onDays(ctx, 'collection', show.triesOf)),
    'GET /transfers'(ctx) {
      if (!ctx.query.reference)
        return page(
          ctx,
          onDays(ctx, 'payout', (each) => [show.transfer(each)]),
        );
      const payment = world.byKey(String(ctx.query.reference));
      page(ctx, payment?.kind === 'payout' ? [show.transfer(payment)] : []);
    },
    'GET /transfers/:id': (ctx, named) =>
      one(ctx, named?.kind === 'payout' && show.transfer(named), 'Transfer not found'),
    'GET /refunds'(ctx) {
      if (!ctx.query.id)
        return page(
          ctx,
          onDays(ctx, 'refund', (each) => [show.refund(each)]),
        );
      page(ctx, world.byId(String(ctx.query.id))?.refunds.map(show.refund) ?? []);
    },
    'GET /refunds/:id': (ctx, named) => one(ctx, named?.kind === 'refund' && show.refund(named), 'Refund not found'),
    'GET /chargebacks'(ctx) {
      const payment = world.byId(String(ctx.query.flw_ref).replace(/^FLW/, ''));
      page(ctx, ctx.query.flw_ref ? chargebacksOf(payment) : onDays(ctx, 'collection', chargebacksOf));
    },
    'GET /balances'(ctx) {
      const data = [...new Set([...WALLET_CODES.keys(), ...BANKS.keys()])].map((currency) => {
        const figure = wireNumber(toMajor(world.balanceOf(currency)));
        return { currency, available_balance: figure, ledger_balance: figure };
      });
      succeed(ctx, 'Wallet balances fetched', { data });
    },
  };
}

function one(ctx: Exchange, data: unknown, denial: string, status = 404): void {
  if (data) succeed(ctx, 'Fetched', { data });
  else fail(ctx, denial, status);
}

function page(ctx: Exchange, rows: unknown[]): void {
  const current_page = Number(ctx.query.page ?? 1);
  const page_info = { total: rows.length, current_page, total_pages: Math.ceil(rows.length / PAGE_SIZE) };
  succeed(ctx, 'Fetched', {
    meta: { page_info },
    data: rows.slice((current_page - 1) * PAGE_SIZE, current_page * PAGE_SIZE),
  });
}

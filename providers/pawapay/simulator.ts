import { generateKeyPairSync, type KeyObject, randomBytes, sign } from 'node:crypto';
import {
  answer,
  type Exchange,
  fromMajor,
  type NewPayment,
  type Payment,
  type Protocol,
  toMajor,
  type Wire,
  type World,
} from '../../src/simulator/index.js';
import { isSignedBy, MERCHANT_KEY_ID, signedHeaders } from './simulator-signatures.js';
import { serveStatements } from './simulator-statements.js';
import { serveToolkit } from './simulator-toolkit.js';

type Options = {
  signedCallbacks?: boolean;
  signedRequests?: boolean;
  dsaEncoding?: 'der' | 'ieee-p1363';
  /** What is closed, as `MTN_MOMO_ZMB PAYOUT`. A test may change it at any time. */
  closed?: Set<string>;
};
type Kind = Payment['kind'];
type Noun = keyof typeof KINDS;
type Rejection = [code: string, httpStatus?: number];

const API_TOKEN = 'pawapay-sim-token-3b9e51c07a6d';
const PAYMENT_CODE = '482916';
const KINDS = { deposit: 'collection', payout: 'payout', remittance: 'payout', refund: 'refund' } as const;
const UUID_V4 = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;
const AMOUNT = /^(0|[1-9]\d{0,17})(\.\d{0,3}[1-9])?$/;
const MAX_AMOUNT = 5_000_000_000n;

const FIELDS: Record<Noun, { required: string[]; optional: string[] }> = {
  deposit: {
    required: ['depositId', 'amount', 'currency', 'payer'],
    optional: ['customerMessage', 'preAuthorisationCode', 'successfulUrl', 'failedUrl'],
  },
  payout: { required: ['payoutId', 'amount', 'currency', 'recipient'], optional: ['customerMessage'] },
  remittance: {
    required: ['remittanceId', 'amount', 'currency', 'recipient', 'sender'],
    optional: ['customerMessage'],
  },
  refund: { required: ['refundId', 'depositId', 'amount', 'currency'], optional: [] },
};

/** By the three letters that end a provider's code: calling code, then currencies. */
const COUNTRIES = new Map(
  `BEN 229 XOF,BFA 226 XOF,CIV 225 XOF,SEN 221 XOF,CMR 237 XAF,COG 242 XAF,GAB 241 XAF,COD 243 CDF USD,ETH 251 ETB,
   GHA 233 GHS,KEN 254 KES,LSO 266 LSL,MOZ 258 MZN,MWI 265 MWK,NGA 234 NGN,RWA 250 RWF,SLE 232 SLE,TZA 255 TZS,
   UGA 256 UGX,ZMB 260 ZMW`
    .split(',')
    .map((row) => row.trim().split(' '))
    .map(([country, callingCode = '', ...currencies]) => [country, { callingCode, currencies }]),
);
const TAKES_CENTS = /_(GHA|ZMB|MWI|ETH|LSO|SLE|GAB)$|^(AIRTEL_(COD|TZA)|ORANGE_COD|VODACOM_MOZ|MTN_MOMO_(NGA|UGA))$/;
const PAYS_OUT_CENTS = /^(MPESA_KEN|MOVITEL_MOZ)$/;

const PARTIES = {
  sender: { first_name: 'Ada', last_name: 'Example', country: 'GB', id_type: 'passport', id_number: 'X0000001' },
  recipient: { first_name: 'Mutale', last_name: 'Example' },
};

const nounOf = ({ kind, data }: Payment) => (kind === 'collection' ? 'deposit' : (data.noun ?? kind));
const newKeyPair = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const reasonFor = (failureCode: string) => ({ failureCode, failureMessage: `Simulated ${failureCode}` });

export function pawapayProtocol(options: Options = {}): Protocol {
  const { signedCallbacks = true, signedRequests = false, dsaEncoding = 'der', closed = new Set<string>() } = options;
  const [own, stranger, merchant] = [newKeyPair(), newKeyPair(), newKeyPair()];
  // A new key gets a new id, so that a gateway which remembers the last run's key fetches this one.
  const keyId = `HTTP_EC_P256_KEY:${randomBytes(4).readUInt32BE()}`;
  const private_key = merchant.privateKey.export({ type: 'pkcs8', format: 'pem' });
  const zambia = { amount: '150.00', currency: 'ZMW', phone: '+260960000123', network: 'mtn' };
  const francs = { type: 'collection', amount: '7500', currency: 'XOF' } as const;
  return {
    settings: {
      api_token: API_TOKEN,
      signed_callbacks: signedCallbacks,
      remittances: true,
      ...(signedRequests && { request_signing: { id: MERCHANT_KEY_ID, private_key } }),
    },
    flows: [
      { name: 'prompt', request: { type: 'collection', ...zambia }, can: ['refund', 'partial_refund', 'late_success'] },
      { name: 'code', request: { ...francs, phone: '+22670000123', network: 'orange' }, code: PAYMENT_CODE },
      { name: 'redirect', request: { ...francs, phone: '+221770000123', network: 'wave' } },
      { name: 'payout', request: { type: 'payout', ...zambia }, can: ['cancel', 'late_success'] },
      { name: 'remittance', request: { type: 'payout', ...zambia, ...PARTIES }, can: ['cancel', 'late_success'] },
    ],
    retriesCallbacks: true,
    serve(router, world) {
      router.use('/v2', (ctx, next) => {
        if (ctx.get('authorization') === `Bearer ${API_TOKEN}`) return next();
        reject(ctx, ctx.get('authorization') ? ['AUTHENTICATION_ERROR', 403] : ['NO_AUTHENTICATION', 401]);
      });
      serveToolkit(router, closed);
      serveStatements(router, world);
      for (const noun of ['deposit', 'payout', 'remittance', 'refund'] as const) {
        const find = (ctx: Exchange) =>
          [world.byId(ctx.params.id)].find((payment) => payment && nounOf(payment) === noun);
        router.post(`/v2/${noun}s`, (ctx) => {
          if (signedRequests && !isSignedBy(merchant.publicKey, ctx)) return reject(ctx, ['HTTP_SIGNATURE_ERROR', 403]);
          create(ctx, noun, world, closed);
        });
        router.get(`/v2/${noun}s/:id`, (ctx) => {
          const payment = find(ctx);
          answer(ctx, 200, payment ? { status: 'FOUND', data: show(payment, world) } : { status: 'NOT_FOUND' });
        });
        if (noun === 'deposit') continue;
        router.post(`/v2/${noun}s/fail-enqueued/:id`, (ctx) => {
          const payment = find(ctx);
          if (payment?.state !== 'pending') return reject(ctx, [payment ? 'INVALID_STATE' : 'NOT_FOUND']);
          world.move(payment, 'cancelled');
          answer(ctx, 200, { [`${noun}Id`]: payment.id, status: 'ACCEPTED' });
        });
      }
      router.get('/v2/public-key/http', (ctx) => {
        const entry = (id: string, key: KeyObject) => ({ id, key: key.export({ type: 'spki', format: 'pem' }) });
        answer(ctx, 200, [entry('HTTP_EC_P256_KEY:0', newKeyPair().publicKey), entry(keyId, own.publicKey)]);
      });
      router.get('/v2/active-conf', (ctx) =>
        answer(ctx, 200, {
          signatureConfiguration: { signedRequestsOnly: signedRequests, signedCallbacks },
          countries: configuredCountries(),
        }),
      );
      router.get('/v2/wallet-balances', (ctx) => {
        // The kit keeps one balance in each currency, which the two XOF wallets share.
        const francs = world.balanceOf('XOF');
        const half = (francs / 2000n) * 1000n;
        const balances = [
          { country: 'ZMB', currency: 'ZMW', balance: toMajor(world.balanceOf('ZMW'), 2) },
          { country: 'SEN', currency: 'XOF', balance: toMajor(francs - half, 2) },
          { country: 'BFA', currency: 'XOF', balance: toMajor(half, 2) },
        ];
        answer(ctx, 200, { balances });
      });
    },
    callbacks(payment, change, { world, forged }) {
      const isLink = change === 'pending' && payment.waitsFor === 'page';
      if (!isLink && !['succeeded', 'failed', 'expired', 'cancelled'].includes(change)) return [];
      const body = JSON.stringify(show(payment, world));
      const key = { key: (forged ? stranger : own).privateKey, dsaEncoding };
      const signer = (base: string) => sign('sha256', Buffer.from(base), key);
      return [{ body, headers: (url) => (signedCallbacks ? signedHeaders(url, body, keyId, signer) : {}) }];
    },
  };
}

/** Only the networks whose payers get no prompt, and one whose payers do. */
function configuredCountries(): object[] {
  const dialled = { ORANGE_SEN: '#144#', ORANGE_CIV: '#120#', MTN_MOMO_CIV: '*133#', ORANGE_SLE: '#144#' };
  const entry = (provider: string, pinPrompt: string, shortCode: string) => {
    const country = provider.slice(-3);
    const en = [{ text: `Dial ${shortCode}` }, { text: 'Enter your PIN' }];
    const channels = [{ type: 'USSD', variables: { shortCode }, instructions: { en } }];
    const operationTypes = { DEPOSIT: { authType: 'PROVIDER_AUTH', pinPrompt, pinPromptInstructions: { channels } } };
    const currencies = COUNTRIES.get(country)?.currencies.map((currency) => ({ currency, operationTypes }));
    return { country, providers: [{ provider, currencies }] };
  };
  return [
    ...Object.entries(dialled).map(([provider, shortCode]) => entry(provider, 'MANUAL', shortCode)),
    entry('MTN_MOMO_ZMB', 'AUTOMATIC', '*115#'),
  ];
}

function reject(ctx: Exchange, [code, httpStatus = 200]: Rejection): void {
  answer(ctx, httpStatus, { status: 'REJECTED', failureReason: reasonFor(code) });
}

function create(ctx: Exchange, noun: Noun, world: World, closed: Set<string>): void {
  const kind = KINDS[noun];
  const body = ctx.state.json;
  const idField = `${noun}Id`;
  const id = body[idField];
  const malformed = shapeProblem(body, noun);
  if (malformed) return reject(ctx, [malformed, 400]);
  // It is not known whether pawaPay checks for a repeat first. Here it does not, which is harder for the gateway.
  if (kind === 'payout' && world.floatLow) return reject(ctx, ['PAWAPAY_WALLET_OUT_OF_FUNDS']);
  if (world.byId(id)) return answer(ctx, 200, { [idField]: id, status: 'DUPLICATE_IGNORED' });
  const details = kind === 'refund' ? refundDetails(body, world) : walletDetails(body, kind);
  if (Array.isArray(details)) return reject(ctx, details);
  const amount = fromMajor(body.amount);
  const provider = details.data?.provider ?? '';
  if (closed.has(`${provider} ${noun.toUpperCase()}`)) return reject(ctx, ['PROVIDER_TEMPORARILY_UNAVAILABLE']);
  const hasCents =
    TAKES_CENTS.test(provider) || body.currency === 'USD' || (kind !== 'collection' && PAYS_OUT_CENTS.test(provider));
  if (amount === undefined || amount % (hasCents ? 10n : 1000n) !== 0n) return reject(ctx, ['INVALID_AMOUNT']);
  if (amount === 0n || amount > MAX_AMOUNT) return reject(ctx, ['AMOUNT_OUT_OF_BOUNDS']);

  const data = { ...details.data, noun, sender: body.sender && JSON.stringify(body.sender) };
  const payment = world.accept(ctx, { kind, id, key: id, amount, currency: body.currency, ...details, data });
  if (payment.waitsFor === 'page') world.move(payment, 'pending');
  if (payment.waitsFor === 'code') world.move(payment, 'failed');
  const nextStep = payment.waitsFor === 'page' ? 'GET_AUTH_URL' : 'FINAL_STATUS';
  answer(ctx, 200, { [idField]: id, status: 'ACCEPTED', nextStep, created: payment.createdAt.toISOString() });
}

function shapeProblem(body: Wire, noun: Noun): string | undefined {
  const { required, optional } = FIELDS[noun];
  const known = [...required, ...optional, 'metadata', ...(noun === 'remittance' ? [] : ['clientReferenceId'])];
  if (Object.keys(body).some((name) => !known.includes(name))) return 'UNSUPPORTED_PARAMETER';
  if (required.some((name) => body[name] === undefined)) return 'MISSING_PARAMETER';
  const { firstName, lastName } = body.sender?.senderDetails ?? {};
  if (noun === 'remittance' && !(firstName && lastName)) return 'MISSING_PARAMETER';
  const wellFormed =
    UUID_V4.test(body[`${noun}Id`]) &&
    typeof body.amount === 'string' &&
    AMOUNT.test(body.amount) &&
    /^[A-Za-z0-9 ]{4,22}$/.test(body.customerMessage ?? 'none');
  return wellFormed ? undefined : 'INVALID_PARAMETER';
}

function walletDetails(body: Wire, kind: Kind): Partial<NewPayment> | Rejection {
  const party = body.payer ?? body.recipient;
  const { phoneNumber: phone, provider } = party?.accountDetails ?? {};
  if (party?.type !== 'MMO' || typeof provider !== 'string') return ['INVALID_PARAMETER', 400];
  const country = COUNTRIES.get(provider.slice(-3));
  if (!country) return ['INVALID_PROVIDER'];
  if (!new RegExp(`^${country.callingCode}\\d{7,10}$`).test(phone)) return ['INVALID_PHONE_NUMBER'];
  if (!country.currencies.includes(body.currency)) return ['INVALID_CURRENCY'];
  const details = { phone, data: { provider } };
  if (kind === 'payout') return details;
  if (provider.startsWith('WAVE_')) {
    if (!body.successfulUrl || !body.failedUrl) return ['MISSING_PARAMETER', 400];
    return { ...details, waitsFor: 'page', returnUrl: body.successfulUrl };
  }
  if (provider !== 'ORANGE_BFA') return details;
  if (!body.preAuthorisationCode) return ['MISSING_PARAMETER', 400];
  // The operator judges the code, so a wrong one is accepted and then fails.
  return body.preAuthorisationCode === PAYMENT_CODE ? details : { ...details, waitsFor: 'code' };
}

function refundDetails(body: Wire, world: World): Partial<NewPayment> | Rejection {
  const parent = world.byId(body.depositId);
  if (parent?.kind !== 'collection') return ['NOT_FOUND'];
  if (parent.state !== 'succeeded') return ['INVALID_STATE'];
  if (body.currency !== parent.currency) return ['INVALID_CURRENCY'];
  if (parent.refunds.some(({ state }) => state === 'pending' || state === 'unlisted')) return ['REFUND_IN_PROGRESS'];
  if (world.refundable(parent) === 0n) return ['DEPOSIT_ALREADY_REFUNDED'];
  if ((fromMajor(body.amount) ?? 0n) > world.refundable(parent)) return ['AMOUNT_TOO_LARGE'];
  return { parent, data: { provider: parent.data.provider } };
}

function outcome({ kind, state, cause, waitsFor, receipt }: Payment): object {
  const failed = (code: string) => ({ status: 'FAILED', failureReason: reasonFor(code) });
  switch (state) {
    case 'pending':
    case 'authorised':
      return { status: kind === 'collection' ? 'PROCESSING' : 'ENQUEUED' };
    case 'succeeded':
    case 'reversed':
      return { status: 'COMPLETED', providerTransactionId: receipt };
    case 'failed':
      if (cause === 'no_float') return failed('PAWAPAY_WALLET_OUT_OF_FUNDS');
      if (waitsFor === 'code') return failed('PAYMENT_NOT_APPROVED');
      return failed(kind === 'collection' ? 'INSUFFICIENT_BALANCE' : 'RECIPIENT_NOT_FOUND');
    case 'expired':
      return failed('PAYMENT_NOT_APPROVED');
    case 'cancelled':
      return failed('MANUALLY_CANCELLED');
    case 'unlisted':
      return { status: 'AWAITING_OPERATOR' };
  }
}

function show(payment: Payment, world: World): object {
  const { phone, data } = payment.parent ?? payment;
  const party = { type: 'MMO', accountDetails: { phoneNumber: phone, provider: data.provider } };
  return {
    [`${nounOf(payment)}Id`]: payment.id,
    ...outcome(payment),
    amount: toMajor(payment.amount, 2),
    currency: payment.currency,
    country: data.provider?.slice(-3),
    [payment.kind === 'collection' ? 'payer' : 'recipient']: party,
    sender: payment.data.sender && JSON.parse(payment.data.sender),
    authorizationUrl: payment.waitsFor === 'page' && payment.state === 'pending' ? world.pageUrl(payment) : undefined,
    created: payment.createdAt.toISOString(),
  };
}

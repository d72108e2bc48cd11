import { constants, createDecipheriv, createHmac, generateKeyPairSync, privateDecrypt, randomInt } from 'node:crypto';
import {
  answer,
  type Exchange,
  fromMajor,
  grouped,
  type Payment,
  type Protocol,
  toMajor,
  type Wire,
  type World,
} from '../../src/simulator/index.js';

type Options = {
  signedRequests?: boolean;
  padding?: 'pkcs1' | 'oaep-sha1' | 'oaep-sha256';
  /** Which bytes a callback's hash covers. By default there is no hash. */
  hashOf?: 'transaction' | 'body';
};
type Kind = 'collection' | 'payout';
type Decrypt = (base64: unknown) => string | undefined;

const CLIENT = { client_id: 'airtel-sim-client', client_secret: 'airtel-sim-secret-6f2c90d1' };
const PIN = '7351';
const CALLBACK_SECRET = 'airtel-sim-callback-a41e77b0';
const MSISDN = /^7\d{8}$/;
const PREFIX = { collection: 'DP00800001', payout: 'DP00900001' };

const newId = () => `${randomInt(10 ** 11, 10 ** 12)}`;

function envelope(ctx: Exchange, response_code: string, data?: object): void {
  const success = data !== undefined;
  const result_code = success ? 'ESB000010' : 'ESB000001';
  const status = {
    code: success ? '200' : '400',
    message: success ? 'SUCCESS' : 'Refused',
    response_code,
    result_code,
  };
  answer(ctx, 200, { data, status: { ...status, success } });
}

const routerError = (ctx: Exchange, status_code: string) =>
  answer(ctx, 400, { status_code, status_message: 'Refused by the router' });

export function airtelMoneyProtocol({ signedRequests = false, padding = 'pkcs1', hashOf }: Options = {}): Protocol {
  const { publicKey, decrypt } = rsaPair(padding);
  const request = { amount: '25000', currency: 'UGX', phone: '+256750000123' };
  const traits = { amountNotReported: true };
  return {
    settings: {
      ...CLIENT,
      country: 'UG',
      pin: PIN,
      rsa_padding: padding,
      sign_requests: signedRequests,
      ...(hashOf && { callback_secrets: [CALLBACK_SECRET] }),
    },
    flows: [
      { name: 'prompt', request: { type: 'collection', ...request }, can: ['refund', 'late_success'], ...traits },
      { name: 'payout', request: { type: 'payout', ...request }, silent: true, ...traits },
    ],
    refunds: { unqueryable: true, silent: true, amountNotReported: true, afterLostReply: 'nothing', unguarded: true },
    retriesCallbacks: false,
    serve(router, world) {
      router.post('/auth/oauth2/token', (ctx) => {
        const { client_id, client_secret, grant_type } = ctx.state.json;
        const known = client_id === CLIENT.client_id && client_secret === CLIENT.client_secret;
        if (!known || grant_type !== 'client_credentials') return answer(ctx, 400, { error: 'invalid_client' });
        answer(ctx, 200, { access_token: world.issueToken('api'), expires_in: '180', token_type: 'bearer' });
      });
      router.use(['/merchant', '/standard', '/v1'], (ctx, next) => {
        if (!world.hasToken(ctx, 'api')) return answer(ctx, 401, { error: 'invalid_token' });
        if (ctx.get('x-country') !== 'UG') return routerError(ctx, 'ROUTER006');
        if (ctx.get('x-currency') !== 'UGX') return routerError(ctx, 'ROUTER112');
        if (ctx.method !== 'POST' || !signedRequests || isSigned(ctx, decrypt)) return next();
        envelope(ctx, ctx.path.includes('disbursements') ? 'DP00900001018' : 'DP00800001026');
      });
      router.get('/v1/rsa/encryption-keys', (ctx) =>
        envelope(ctx, 'DP02010001001', { key_id: 1, key: publicKey, valid_upto: '31-12-2099 23:59:59' }),
      );
      router.post(['/merchant/v1/payments/', '/merchant/v2/payments/'], (ctx) => collect(ctx, world));
      router.post(['/standard/v1/payments/refund', '/standard/v2/payments/refund'], (ctx) => refund(ctx, world));
      router.get('/standard/v1/payments/:id', (ctx) => enquire(ctx, 'collection', world));
      for (const version of ['v1', 'v2', 'v3']) {
        const endpoint = `/standard/${version}/disbursements`;
        router.post(version === 'v3' ? endpoint : `${endpoint}/`, (ctx) => {
          const pin = decrypt(ctx.state.json.pin);
          if (pin !== PIN) return routerError(ctx, pin === undefined ? 'ROUTER116' : 'ROUTER115');
          return suitsVersion(ctx.state.json, version) ? payOut(ctx, world) : envelope(ctx, 'DP00900001013');
        });
        router.get(`${endpoint}/:id`, (ctx) =>
          version === 'v2' && ctx.query.transactionType !== 'B2C'
            ? routerError(ctx, 'ROUTER003')
            : enquire(ctx, 'payout', world),
        );
      }
      const showBalance = (ctx: Exchange) =>
        envelope(ctx, 'DP02100000001', { balance: grouped(toMajor(world.balanceOf('UGX'), 2)), currency: 'UGX' });
      router.get('/standard/v1/users/balance', showBalance);
      router.get('/standard/v2/users/balance/:wallet', showBalance);
      router.get('/standard/v1/users/:msisdn', (ctx) => {
        const { msisdn = '' } = ctx.params;
        if (!MSISDN.test(msisdn) || msisdn.endsWith('9901')) return envelope(ctx, 'DP02200000002');
        envelope(ctx, 'DP02200000001', { first_name: 'Grace', last_name: 'Akello', msisdn, is_barred: false });
      });
    },
    callbacks(payment, change, { forged }) {
      if (payment.kind !== 'collection' || (change !== 'succeeded' && change !== 'failed')) return [];
      const transaction = {
        id: payment.key,
        status_code: change === 'succeeded' ? 'TS' : 'TF',
        code: stateOf(payment, 'collection').code,
        airtel_money_id: forged ? payment.receipt : payment.id,
        message: `UGX ${toMajor(payment.amount)} from Grace Akello. Balance UGX 25,000,000`,
      };
      const hashed = hashOf === 'body' ? JSON.stringify({ transaction }) : JSON.stringify(transaction);
      const hmac = createHmac('sha256', forged ? 'a-guessed-secret' : CALLBACK_SECRET).update(hashed);
      return [{ body: JSON.stringify({ transaction, hash: hashOf && hmac.digest('base64') }) }];
    },
  };
}

function rsaPair(padding: NonNullable<Options['padding']>): { publicKey: string; decrypt: Decrypt } {
  const { publicKey, privateKey: key } = generateKeyPairSync('rsa', {
    modulusLength: padding === 'pkcs1' ? 1024 : 2048,
  });
  function decrypt(base64: unknown): string | undefined {
    try {
      const sealed = Buffer.from(String(base64), 'base64');
      if (padding !== 'pkcs1') return privateDecrypt({ key, oaepHash: padding.slice(5) }, sealed).toString();
      // Node refuses to remove PKCS#1 v1.5 padding itself.
      const block = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, sealed);
      return block.readUInt16BE() === 2 ? block.subarray(block.indexOf(0, 2) + 1).toString() : undefined;
    } catch {
      return undefined;
    }
  }
  return { publicKey: publicKey.export({ type: 'spki', format: 'der' }).toString('base64'), decrypt };
}

function isSigned(ctx: Exchange, decrypt: Decrypt): boolean {
  const [key, iv] = (decrypt(ctx.get('x-key')) ?? '').split(':').map((part) => Buffer.from(part, 'base64'));
  if (key?.length !== 32 || iv?.length !== 16) return false;
  const copy = createDecipheriv('aes-256-cbc', key, iv).setAutoPadding(false).update(ctx.get('x-signature'), 'base64');
  return copy.subarray(0, -(copy.at(-1) ?? 0)).equals(ctx.state.raw);
}

function suitsVersion({ payee, transaction }: Wire, version: string): boolean {
  if (version === 'v1') return true;
  return (
    transaction?.type === 'B2C' && (version === 'v2' ? payee?.currency === 'UGX' : payee?.wallet_type === 'NORMAL')
  );
}

/** Records the payment, or returns the code that refuses it. */
function start(ctx: Exchange, kind: Kind, world: World): Payment | string {
  const { reference = '', subscriber, payee, transaction } = ctx.state.json;
  const { msisdn } = (kind === 'payout' ? payee : subscriber) ?? {};
  const key = transaction?.id ?? '';
  const isPayout = kind === 'payout';
  if (!/^[A-Za-z0-9]{5,80}$/.test(key) || !/^[A-Za-z0-9]{4,64}$/.test(reference)) {
    return isPayout ? 'DP00900001013' : 'DP00800001009';
  }
  if (world.byKey(key)) return isPayout ? 'DP00900001017' : 'ESB000041';
  if (!MSISDN.test(msisdn)) return isPayout ? 'DP00900001012' : 'DP00800001010';
  const amount = Number.isInteger(transaction.amount) ? fromMajor(transaction.amount) : undefined;
  if (!amount) return `${PREFIX[kind]}004`;
  if (isPayout && !world.covers({ amount, currency: 'UGX' })) return 'DP00900001007';
  return world.accept(ctx, {
    kind,
    id: newId(),
    key,
    amount,
    currency: 'UGX',
    phone: `256${msisdn}`,
    instant: isPayout,
  });
}

function collect(ctx: Exchange, world: World): void {
  const payment = start(ctx, 'collection', world);
  if (typeof payment === 'string') return envelope(ctx, payment);
  envelope(ctx, 'DP00800001006', { transaction: { id: payment.key, status: 'Success.' } });
}

function payOut(ctx: Exchange, world: World): void {
  const payment = start(ctx, 'payout', world);
  return typeof payment === 'string' ? envelope(ctx, payment) : show(ctx, payment, 'payout');
}

function enquire(ctx: Exchange, kind: Kind, world: World): void {
  const payment = world.byKey(ctx.params.id);
  if (payment?.kind === kind) return show(ctx, payment, kind);
  envelope(ctx, kind === 'payout' ? 'DP00900001015' : 'DP00800001025');
}

/** No guard is known, so the same request refunds again. */
function refund(ctx: Exchange, world: World): void {
  const parent = world.byId(ctx.state.json.transaction?.airtel_money_id);
  if (parent?.kind !== 'collection' || parent.state !== 'succeeded') return envelope(ctx, 'DP00800001025');
  const { amount, currency } = parent;
  const payment = world.accept(ctx, {
    kind: 'refund',
    id: newId(),
    key: '',
    amount,
    currency,
    parent,
    instant: true,
  });
  const { id, state } = payment;
  if (state === 'failed') return envelope(ctx, 'DP00800001009');
  const status = state === 'succeeded' ? 'Success.' : stateOf(payment, 'collection').status;
  envelope(ctx, 'DP00800001006', { transaction: { airtel_money_id: id, status } });
}

function stateOf({ state, cause }: Payment, kind: Kind): { status: string; code: string } {
  const as = (status: string, suffix: string) => ({ status, code: PREFIX[kind] + suffix });
  switch (state) {
    case 'succeeded':
    case 'reversed':
      return as('TS', '001');
    case 'failed':
    case 'cancelled':
      return as('TF', kind === 'payout' && cause !== 'no_float' ? '003' : '007');
    case 'expired':
      return as('TE', kind === 'payout' ? '005' : '029');
    case 'unlisted':
      return as('TI', '001');
    case 'pending':
    case 'authorised':
      return as('TIP', '006');
  }
}

function show(ctx: Exchange, payment: Payment, kind: Kind): void {
  const { status, code } = stateOf(payment, kind);
  const ids =
    kind === 'payout'
      ? { reference_id: payment.id, airtel_money_id: `disburs-${payment.receipt}-${payment.key}` }
      : { airtel_money_id: payment.id };
  envelope(ctx, code, { transaction: { id: payment.key, status, ...(status === 'TS' && ids) } });
}

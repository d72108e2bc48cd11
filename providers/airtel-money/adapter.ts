import { stringify } from 'lossless-json';
import {
  type Adapter,
  type Attempt,
  accessToken,
  balanceOf,
  DAY,
  exactNumber,
  field,
  given,
  HOUR,
  type Http,
  type HttpReply,
  type HttpRequest,
  type Json,
  type Kit,
  MINUTE,
  type Money,
  type Operation,
  type Phone,
  path,
  plainText,
  type Recipient,
  required,
  type Step,
  sameMoney,
  text,
  unfitAmount,
  unfitPhone,
} from '../../src/adapter/index.js';
import { type Encrypt, encryptWith, hashMatches, readRsaKey, signatureHeaders } from './crypto.js';
import { type Settings, schema } from './settings.js';
import { readCallback, readEnquiry, readRefund, readStart, unanswered } from './statuses.js';

type Account = { settings: Settings; kit: Kit };

const COLLECTION_BALANCE = '/standard/v1/users/balance';
const PAYOUT_BALANCE = '/standard/v2/users/balance/DISB';
const NO_SUCH_USER = 'DP02200000002';
/** In other currencies Airtel can accept a fraction and then fail the payment, so the gateway refuses it first. */
const TAKES_DECIMALS = ['ZMW', 'USD'];

export const airtelMoney: Adapter<Settings> = {
  name: 'airtel-money',
  title: 'Airtel Money',
  settings: schema,
  baseUrl: (mode, { domain }) => `https://${mode === 'live' ? 'openapi' : 'openapiuat'}.${domain}`,
  open(settings, kit) {
    const account = { settings, kit };
    const secrets = settings.callback_secrets;
    const canPayOut = settings.pin ?? settings.encrypted_pin;
    return {
      country: settings.country,
      redact: ['pin', 'message', 'hash', 'first_name', 'last_name', 'client_secret', 'access_token'],
      callbacks: secrets.length > 0 ? 'signed' : 'secret',
      operations: {
        collection: collection(account),
        refund: refund(account),
        ...(canPayOut && { payout: payout(account) }),
      },
      verify({ body }) {
        if (secrets.length === 0) return 'unsigned';
        // Even a genuine callback may carry a status that is not final, so it only prompts an enquiry.
        return hashMatches(body, secrets) ? 'sender' : 'forged';
      },
      read: ({ body }) => readCallback(body),
      balance: () => balance(account, canPayOut ? PAYOUT_BALANCE : COLLECTION_BALANCE),
      wallets: {
        names: () => (canPayOut ? ['payout', 'collection'] : ['collection']),
        balances: async () => [
          ...(canPayOut ? await walletBalance(account, 'payout') : []),
          ...(await walletBalance(account, 'collection')),
        ],
      },
      checkRecipient: ({ phone }) => checkRecipient(account, phone),
      async checkCredentials() {
        await token(settings).load(kit.http);
      },
    };
  },
};

function collection(account: Account): Operation {
  const { country, airtelCurrency: currency, collection_version } = account.settings;
  const send: Step = {
    resend: { sameKeyForMs: HOUR, queryFirst: true },
    async run(attempt) {
      const { reference, msisdn, transaction } = commonFields(attempt);
      const reply = await post(account, `/merchant/${collection_version}/payments/`, {
        reference,
        subscriber: { country, currency, msisdn },
        transaction: { ...transaction, country, currency },
      });
      return readStart(reply, 'collection');
    },
  };
  return {
    ...walletFacts(account.settings, 'collection'),
    steps: { send },
    query: async ({ key }) => readEnquiry(await get(account, path`/standard/v1/payments/${key}`), 'collection'),
  };
}

function payout(account: Account): Operation {
  const { airtelCurrency: currency, payout_version: version, pin, encrypted_pin } = account.settings;
  const endpoint = `/standard/${version}/disbursements`;
  const send: Step = {
    resend: { sameKeyForMs: DAY, queryFirst: true },
    async run(attempt) {
      const { reference, msisdn, transaction } = commonFields(attempt);
      const reply = await post(account, version === 'v3' ? endpoint : `${endpoint}/`, {
        payee: { msisdn, ...{ v1: {}, v2: { currency }, v3: { wallet_type: 'NORMAL' } }[version] },
        reference,
        pin: pin ? (await encryption(account))(pin) : encrypted_pin,
        transaction: { ...transaction, type: version === 'v1' ? undefined : 'B2C' },
      });
      return readStart(reply, 'payout');
    },
  };
  return {
    ...walletFacts(account.settings, 'payout'),
    steps: { send },
    async query({ key }) {
      const query = { transactionType: version === 'v2' ? 'B2C' : undefined };
      return readEnquiry(await get(account, endpoint + path`/${key}`, query), 'payout');
    },
  };
}

/** A refund carries no id of ours and cannot be queried. So it is sent once, and becomes a case if no answer comes. */
function refund(account: Account): Operation {
  const send: Step = {
    resend: 'never',
    async run({ parent }) {
      const body = { transaction: { airtel_money_id: given(parent?.receipt, 'receipt') } };
      return readRefund(await post(account, `/standard/${account.settings.collection_version}/payments/refund`, body));
    },
  };
  return {
    plan({ amount }, { seed, parent }) {
      if (!parent?.receipt) {
        return { field: 'id', unfit: "Airtel gave no receipt for this payment. Refund it in Airtel's portal." };
      }
      if (sameMoney(amount, parent.request.amount)) return { key: seed, first: 'send', wallet: 'collection' };
      return { field: 'amount', unfit: 'Airtel refunds only the whole payment. Leave amount out, or send a payout.' };
    },
    steps: { send },
  };
}

async function balance(account: Account, endpoint: string): Promise<Money[]> {
  const { currency, airtelCurrency } = account.settings;
  const data = dataIn(await get(account, endpoint));
  const stated = text(data, 'currency') ?? airtelCurrency;
  return [balanceOf(required(data, 'balance').replaceAll(',', ''), stated === airtelCurrency ? currency : stated)];
}

async function walletBalance(account: Account, wallet: 'collection' | 'payout') {
  const balances = await balance(account, wallet === 'payout' ? PAYOUT_BALANCE : COLLECTION_BALANCE);
  return balances.map((one) => ({ ...one, wallet }));
}

async function checkRecipient(account: Account, phone: Phone): Promise<Recipient> {
  // Airtel is sent only the national number, so a foreign number would name a stranger's wallet.
  if (phone.callingCode !== account.settings.callingCode) return { active: false, name: null };
  const reply = await get(account, path`/standard/v1/users/${phone.significant}`);
  if (text(reply.json, 'status.response_code') === NO_SUCH_USER) return { active: false, name: null };
  const user = dataIn(reply);
  const name = [text(user, 'first_name'), text(user, 'last_name')].filter(Boolean).join(' ');
  return { active: field(user, 'is_barred') !== true && text(user, 'is_barred') !== 'true', name: name || null };
}

function walletFacts(
  { country, callingCode, currency }: Settings,
  wallet: 'collection' | 'payout',
): Omit<Operation, 'steps'> {
  const decimals = TAKES_DECIMALS.includes(currency) ? 2 : 0;
  return {
    needs: ['phone'],
    optional: ['description'],
    networks: [{ network: 'airtel', country }],
    currencies: [currency],
    plan: (request, { seed }) =>
      unfitPhone(request, callingCode) ??
      unfitAmount(request.amount, { decimals }) ?? { key: seed, first: 'send', wallet },
  };
}

function commonFields({ key, request }: Attempt) {
  const reference = plainText(request.description ?? request.reference, 64, '').replaceAll(' ', '');
  return {
    reference: reference.length < 4 ? key.slice(0, 12) : reference,
    msisdn: given(request.phone, 'phone').significant,
    transaction: { amount: exactNumber(request.amount.amount), id: key },
  };
}

function dataIn(reply: HttpReply): Json {
  const data = field(reply.json, 'data');
  if (reply.status >= 300 || !data || Object.keys(data).length === 0) throw unanswered(reply);
  return data;
}

async function encryption({ settings, kit }: Account): Promise<Encrypt> {
  // Airtel gives the key's expiry time without a time zone, so the key is fetched every few minutes instead.
  const load = async (http: Http) => {
    const reply = await http(authorised(settings, { method: 'GET', path: '/v1/rsa/encryption-keys' }));
    return { value: required(dataIn(reply), 'key'), expiresInMs: 5 * MINUTE };
  };
  const key = settings.public_key ?? readRsaKey(await kit.cached({ name: 'rsa key', load }));
  return encryptWith(key, settings.rsa_padding);
}

function token({ client_id, client_secret }: Settings) {
  const json = { client_id, client_secret, grant_type: 'client_credentials' };
  return accessToken(
    'token',
    { method: 'POST', path: '/auth/oauth2/token', json, readOnly: true },
    (reply) => reply.status === 401 || (reply.status === 403 && text(reply.json, 'error') === 'invalid_token'),
  );
}

function authorised(settings: Settings, request: HttpRequest): HttpRequest {
  const headers = {
    accept: '*/*',
    'x-country': settings.country,
    'x-currency': settings.airtelCurrency,
    ...request.headers,
  };
  return { ...request, headers, token: token(settings) };
}

function get({ settings, kit }: Account, endpoint: string, query?: HttpRequest['query']): Promise<HttpReply> {
  return kit.http(authorised(settings, { method: 'GET', path: endpoint, query }));
}

async function post(account: Account, endpoint: string, fields: object): Promise<HttpReply> {
  const { settings, kit } = account;
  const body = stringify(fields) ?? '';
  const signature = settings.sign_requests ? signatureHeaders(body, await encryption(account)) : {};
  const headers = { 'content-type': 'application/json', ...signature };
  return kit.http(authorised(settings, { method: 'POST', path: endpoint, headers, body: Buffer.from(body) }));
}

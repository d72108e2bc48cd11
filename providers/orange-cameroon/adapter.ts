import { z } from 'zod';
import {
  type Adapter,
  type Attempt,
  accessToken,
  alreadyHad,
  base64,
  basic,
  given,
  type HttpReply,
  type HttpRequest,
  type Kit,
  MINUTE,
  type Operation,
  only,
  type Phone,
  path,
  plainText,
  type Recipient,
  type Refusal,
  type Reply,
  type Resend,
  setting,
  text,
  unfitAmount,
  unfitPhone,
} from '../../src/adapter/index.js';
import {
  fromPayment,
  hasFailed,
  isNoWallet,
  isUsedToken,
  refusalIn,
  type Type,
  unanswered,
  withoutVerdict,
} from './statuses.js';

const schema = z.strictObject({
  consumer_key: setting("The application's consumer key."),
  consumer_secret: setting("The application's consumer secret."),
  api_username: setting('The user name of the second credential pair, which Orange sends separately.'),
  api_password: setting('The password of that pair.'),
  merchant_number: z
    .string()
    .regex(/^\d{9}$/, 'Give the nine digits, without 237')
    .describe("The merchant wallet's number."),
  pin: setting("The merchant wallet's PIN."),
});
type Settings = z.infer<typeof schema>;
type Account = { settings: Settings; kit: Kit };

const CALLING_CODE = '237';
const PRODUCTS: Record<Type, { prefix: string; resend: Resend }> = {
  collection: { prefix: '/mp', resend: { sameKeyForMs: 10 * MINUTE, queryFirst: true } },
  // Orange's "cash-in" pays the customer. It is not known to refuse a used token, so a payout is never resent.
  payout: { prefix: '/cashin', resend: 'never' },
};

export const orangeCameroon: Adapter<Settings> = {
  name: 'orange-cameroon',
  title: 'Orange Money Cameroon',
  settings: schema,
  baseUrl(mode) {
    if (mode === 'live') return 'https://api-s1.orange.cm';
    throw new Error('Orange Cameroon has no known test host. Set base_url to the one for your test credentials.');
  },
  open(settings, kit) {
    const account = { settings, kit };
    return {
      country: 'CM',
      redact: [
        'pin',
        'notifUrl',
        'inittxnmessage',
        'confirmtxnmessage',
        'txnmessage',
        'firstName',
        'lastName',
        'access_token',
      ],
      callbacks: 'per_request',
      operations: { collection: operation(account, 'collection'), payout: operation(account, 'payout') },
      verify: () => 'unsigned',
      // The body's shape is not known and it proves nothing. The URL names the payment.
      read: () => only({ kind: 'ask' }),
      checkRecipient: ({ phone }) => checkRecipient(account, phone),
      async checkCredentials() {
        const reply = await call(account, { method: 'POST', path: '/mp/init', readOnly: true });
        if (!text(reply.json, 'data.payToken')) throw unanswered(reply);
      },
    };
  },
};

function operation(account: Account, type: Type): Operation {
  return {
    needs: ['phone'],
    optional: ['description'],
    currencies: ['XAF'],
    networks: [{ network: 'orange', country: 'CM' }],
    plan: (request, { seed }) =>
      unfitPhone(request, CALLING_CODE) ??
      unfitAmount(request.amount, { decimals: 0 }) ?? { key: seed.slice(0, 20), first: 'init' },
    steps: {
      init: { resend: 'harmless', run: () => init(account, type) },
      pay: { resend: PRODUCTS[type].resend, run: (attempt) => pay(account, type, attempt) },
    },
    async query({ saved: { payment } }) {
      // A restore can lose the token of a payment that was made, so a missing token is not `not_found`.
      if (!payment) return only({ kind: 'unknown' });
      const reply = await call(account, {
        method: 'GET',
        path: PRODUCTS[type].prefix + path`/paymentstatus/${payment}`,
      });
      if (reply.status >= 300) return withoutVerdict(reply);
      return { observations: [fromPayment(reply.json, type, payment)] };
    },
  };
}

/** The token is the only handle on the payment, so it is stored before `pay` runs. */
async function init(account: Account, type: Type): Promise<Reply | Refusal> {
  const reply = await call(account, { method: 'POST', path: `${PRODUCTS[type].prefix}/init`, readOnly: true });
  const payment = text(reply.json, 'data.payToken');
  if (payment && reply.status < 300) return { observations: [], save: { payment }, next: { step: 'pay' } };
  return refusalIn(reply, type) ?? withoutVerdict(reply);
}

async function pay(account: Account, type: Type, attempt: Attempt): Promise<Reply | Refusal> {
  const { key, request, saved, callbackUrl } = attempt;
  const payToken = given(saved.payment, 'payToken');
  const json = {
    payToken,
    subscriberMsisdn: given(request.phone, 'phone').significant,
    channelUserMsisdn: account.settings.merchant_number,
    pin: account.settings.pin,
    amount: request.amount.amount,
    orderId: key,
    description: plainText(request.description, 60, 'Paiement'),
    notifUrl: callbackUrl,
  };
  const reply = await call(account, { method: 'POST', path: `${PRODUCTS[type].prefix}/pay`, json });
  if (isUsedToken(reply)) return alreadyHad();
  const refusal = refusalIn(reply, type);
  if (refusal) return refusal;
  if (reply.status >= 300 && !hasFailed(reply)) return withoutVerdict(reply);
  return { observations: [fromPayment(reply.json, type, payToken)] };
}

async function checkRecipient(account: Account, phone: Phone): Promise<Recipient> {
  // Orange is sent only the national number, so a foreign number would name a stranger's wallet.
  if (phone.callingCode !== CALLING_CODE) return { active: false, name: null };
  const reply = await call(account, {
    method: 'POST',
    path: path`/infos/subscriber/customer/${phone.significant}`,
    json: { pin: account.settings.pin, channelMsisdn: account.settings.merchant_number },
    readOnly: true,
  });
  if (isNoWallet(reply.json)) return { active: false, name: null };
  if (reply.status >= 300 || reply.json === undefined) throw unanswered(reply);
  const name = [text(reply.json, 'data.firstName'), text(reply.json, 'data.lastName')].filter(Boolean).join(' ');
  return name ? { active: true, name } : { active: null, name: null };
}

function call({ settings, kit }: Account, request: HttpRequest): Promise<HttpReply> {
  const token = accessToken('token', {
    method: 'POST',
    path: '/token',
    headers: { authorization: basic(settings.consumer_key, settings.consumer_secret) },
    form: { grant_type: 'client_credentials' },
    readOnly: true,
  });
  const headers = { 'x-auth-token': base64(`${settings.api_username}:${settings.api_password}`) };
  return kit.http({ ...request, path: `/omcoreapis/1.0.2${request.path}`, headers, token });
}

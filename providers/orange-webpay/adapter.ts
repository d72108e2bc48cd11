import { createHash } from 'node:crypto';
import { z } from 'zod';
import {
  type Adapter,
  type Attempt,
  accessToken,
  awaitingPayer,
  basic,
  countrySetting,
  currencySetting,
  exactNumber,
  failure,
  type HttpRequest,
  type Kit,
  MINUTE,
  type Operation,
  only,
  type Proof,
  parseJson,
  type RawCall,
  type Refusal,
  type Reply,
  required,
  sameSecret,
  setting,
  text,
  unfitAmount,
} from '../../src/adapter/index.js';
import { fromStatus, isDuplicate, refusalIn, withoutVerdict } from './statuses.js';

const schema = z.strictObject({
  client_id: setting("The application's client id, from Orange Developer."),
  client_secret: setting("The application's client secret."),
  merchant_key: setting('The key that names your merchant wallet.'),
  country: countrySetting("The wallet's country, which is part of the live URL."),
  currency: currencySetting("The wallet's currency. In test mode Orange is sent its sandbox currency in its place."),
  merchant_name: z.string().min(1).max(30).optional().describe('Your name, as the page shows it.'),
  language: z.enum(['fr', 'en']).default('fr').describe("The page's language."),
});
type Settings = z.infer<typeof schema>;
type Account = { settings: Settings; kit: Kit };

const SANDBOX_CURRENCY = 'OUV';
const MAX_URL_LENGTH = 120;
const PAGE_LIFE_MS = 10 * MINUTE;
const SURELY_CLOSED_MS = 15 * MINUTE;

export const orangeWebpay: Adapter<Settings> = {
  name: 'orange-webpay',
  title: 'Orange Money Web Payment',
  settings: schema,
  baseUrl: (mode, { country }) =>
    `https://api.orange.com/orange-money-webpay/${mode === 'live' ? country.toLowerCase() : 'dev'}/v1`,
  open(settings, kit) {
    const account = { settings, kit };
    return {
      country: settings.country,
      redact: ['merchant_key', 'notif_token', 'notif_url', 'access_token'],
      callbacks: 'per_request',
      operations: { collection: collection(account) },
      verify,
      read({ body }) {
        const news = fromStatus(parseJson(body));
        return { observations: [news.kind === 'unknown' && !news.unlisted ? { about: [], kind: 'ask' } : news] };
      },
      async checkCredentials() {
        await token(account).load(kit.http);
      },
    };
  },
};

function collection(account: Account): Operation {
  return {
    optional: ['return_url'],
    networks: [{ network: 'orange' }],
    currencies: [account.settings.currency],
    plan(request, { seed }) {
      if (request.return_url.length > MAX_URL_LENGTH) {
        return { field: 'return_url', unfit: `Orange takes a return_url of at most ${MAX_URL_LENGTH} characters.` };
      }
      return unfitAmount(request.amount, { decimals: 0 }) ?? { key: seed.slice(0, 30), first: 'create' };
    },
    steps: { create: { resend: 'new_attempt', run: (attempt) => createPage(account, attempt) } },
    query: (attempt) => lookUpPage(account, attempt),
  };
}

async function createPage(account: Account, { key, request, callbackUrl }: Attempt): Promise<Reply | Refusal> {
  const { settings, kit } = account;
  if (callbackUrl.length > MAX_URL_LENGTH) {
    const message = `Orange takes a callback URL of at most ${MAX_URL_LENGTH} characters. Shorten public_url.`;
    return { refused: failure('configuration_error', { message, certainty: 'not_sent' }) };
  }
  const json = {
    merchant_key: settings.merchant_key,
    currency: kit.mode === 'live' ? settings.currency : SANDBOX_CURRENCY,
    order_id: key,
    amount: exactNumber(request.amount.amount),
    return_url: request.return_url,
    cancel_url: request.return_url,
    notif_url: callbackUrl,
    lang: settings.language,
    reference: settings.merchant_name,
  };
  const reply = await post(account, { path: '/webpayment', json });
  if (isDuplicate(reply)) {
    // Only a restored database repeats an order. Its page may have been paid, and it cannot be queried without its
    // token.
    const reason = `Orange already has order ${key}. Look up in Orange's portal whether it was paid.`;
    return { ...only({ kind: 'needs_person', reason }), duplicate: true };
  }
  const refusal = refusalIn(reply);
  if (refusal) return refusal;
  if (reply.status >= 300) return withoutVerdict(reply);
  const nextAction = { type: 'redirect', url: required(reply.json, 'payment_url') } as const;
  const notifToken = text(reply.json, 'notif_token');
  return {
    observations: [{ about: [], kind: 'pending', nextAction, openUntil: kit.now().getTime() + PAGE_LIFE_MS }],
    save: { page: required(reply.json, 'pay_token'), ...(notifToken && { notifDigest: digestOf(notifToken) }) },
  };
}

async function lookUpPage(account: Account, attempt: Attempt): Promise<Reply> {
  const { key, request, saved } = attempt;
  if (!saved.page) return only({ kind: 'unknown' });
  const json = { order_id: key, amount: exactNumber(request.amount.amount), pay_token: saved.page };
  const reply = await post(account, { path: '/transactionstatus', json, readOnly: true });
  const isOurs = (text(reply.json, 'order_id') ?? key) === key;
  if (reply.status >= 300 || !isOurs) return withoutVerdict(reply);
  // An abandoned page stays INITIATED for ever. PENDING is different: the payer has confirmed.
  const news = fromStatus(reply.json);
  const now = account.kit.now();
  const isAbandoned =
    news.providerStatus === 'INITIATED' && now.getTime() > attempt.startedAt.getTime() + SURELY_CLOSED_MS;
  return {
    observations: [isAbandoned ? { about: [], providerStatus: 'INITIATED', ...awaitingPayer(attempt, now) } : news],
  };
}

/** The token shows who is calling, but nothing protects the status beside it. */
function verify({ body, own }: RawCall): Proof {
  const expected = own?.attempt.saved.notifDigest;
  if (!expected) return 'unsigned';
  return sameSecret(digestOf(text(parseJson(body), 'notif_token') ?? ''), expected) ? 'sender' : 'forged';
}

const digestOf = (secret: string) => createHash('sha256').update(secret).digest('hex');

function token({ settings, kit }: Account) {
  return accessToken('token', {
    method: 'POST',
    path: new URL('/oauth/v3/token', kit.baseUrl).href,
    headers: { authorization: basic(settings.client_id, settings.client_secret) },
    form: { grant_type: 'client_credentials' },
    readOnly: true,
  });
}

function post(account: Account, request: Pick<HttpRequest, 'path' | 'json' | 'readOnly'>) {
  return account.kit.http({
    ...request,
    method: 'POST',
    headers: { accept: 'application/json' },
    token: token(account),
  });
}

import { z } from 'zod';
import {
  type Adapter,
  type Attempt,
  balanceOf,
  countrySetting,
  DAY,
  failure,
  field,
  given,
  HOUR,
  type HttpReply,
  type Json,
  type Kit,
  list,
  MINUTE,
  type Money,
  type Next,
  NOT_FOUND,
  type Observation,
  type Operation,
  only,
  parseJson,
  path,
  plainText,
  type Refusal,
  type Reply,
  reportingUnlisted,
  required,
  type Step,
  setting,
  text,
  totalsByCurrency,
  unfitAmount,
  uuidFrom,
  withUnlisted,
} from '../../src/adapter/index.js';
import { chooseNetwork, KNOWN_NETWORKS, networkSchema } from './networks.js';
import { judgeSignature, readSigner, signatureHeaders } from './signatures.js';
import { failureCode, fromPayment, NOUNS, readCallback, refusalIn, unanswered } from './statuses.js';

const schema = z.strictObject({
  api_token: setting('An API token from the pawaPay dashboard.'),
  signed_callbacks: z
    .boolean()
    .default(true)
    .describe("As in the dashboard. When false, callbacks go to the account's secret URL and only prompt a query."),
  request_signing: z
    .strictObject({
      id: setting('The name under which the public key is registered in the dashboard.'),
      private_key: setting('A P-256, P-384 or RSA private key in PEM form.').transform((pem, context) => {
        const signer = readSigner(pem);
        if (!signer) context.addIssue('Give an unencrypted P-256, P-384 or RSA private key in PEM form');
        return signer ?? z.NEVER;
      }),
    })
    .optional()
    .describe('For an account that accepts only signed requests.'),
  country: countrySetting('The country in which to read national phone spellings.').optional(),
  networks: z
    .array(networkSchema)
    .default([])
    .transform((added) => [...added, ...KNOWN_NETWORKS])
    .describe('Operators to add to the built-in table, or to correct in it.'),
});
type Settings = z.infer<typeof schema>;
type Account = { settings: Settings; kit: Kit };

/** pawaPay states no end to its guard on our id. */
const SAME_ID = { sameKeyForMs: 365 * DAY };
/** How long after a send `NOT_FOUND` can still change. */
const NOT_FOUND_SETTLES_MS = 15 * MINUTE;
const ASK: Observation = { about: [], kind: 'ask' };
const ASK_FOR_CODE: Next = {
  step: 'sendWithCode',
  needsInput: 'Get a one-time payment code from your mobile money menu, and enter it.',
};

export const pawapay: Adapter<Settings> = {
  name: 'pawapay',
  title: 'pawaPay',
  settings: schema,
  baseUrl: (mode) => (mode === 'live' ? 'https://api.pawapay.io' : 'https://api.sandbox.pawapay.io'),
  open(settings, kit) {
    const account = { settings, kit };
    return {
      country: settings.country,
      redact: ['preAuthorisationCode'],
      callbacks: settings.signed_callbacks ? 'signed' : 'secret',
      operations: reportingUnlisted({
        collection: collection(account),
        payout: payout(account),
        refund: refund(account),
        cancel: cancel(account),
      }),
      async verify(call) {
        if (!settings.signed_callbacks) return 'unsigned';
        return judgeSignature(call, (id) => publicKey(account, id), kit.now());
      },
      read: ({ body }) => readCallback(body),
      balance: () => balance(account),
      checkCredentials: () => checkConfiguration(account),
    };
  },
};

function collection(account: Account): Operation {
  const deposit = (attempt: Attempt, preAuthorisationCode?: string) => {
    const returnUrl = attempt.saved.approval === 'redirect' ? attempt.request.return_url : undefined;
    const fields = { ...walletFields(attempt, 'payer'), preAuthorisationCode };
    return start(account, attempt, { ...fields, successfulUrl: returnUrl, failedUrl: returnUrl });
  };
  const resend = { sameKeyForMs: HOUR };
  return {
    needs: ['phone'],
    optional: ['network', 'description', 'return_url'],
    plan: planFor(account, 'collection'),
    steps: {
      send: { resend, run: (attempt) => deposit(attempt) },
      askForCode: { resend: 'harmless', run: async () => ({ observations: [], next: ASK_FOR_CODE }) },
      sendWithCode: { resend, run: deposit },
    },
    async query(attempt) {
      const found = await lookUpPayment(account, attempt);
      if (found.kind !== 'not_found') return { observations: [found] };
      const [now, deadline] = [account.kit.now().getTime(), attempt.request.expiresAt.getTime()];
      // The code is never stored, so a send that did not arrive has to ask for it again.
      if (attempt.saved.approval === 'code' && now < deadline) return { observations: [found], next: ASK_FOR_CODE };
      const lastSend = Math.max(deadline, attempt.startedAt.getTime() + resend.sameKeyForMs);
      if (now < lastSend + NOT_FOUND_SETTLES_MS) return { observations: [found] };
      const why = failure('deadline_passed', { certainty: 'unconfirmed' });
      return only({ kind: 'expired', failure: why });
    },
  };
}

function payout(account: Account): Operation {
  const run: Step['run'] = (attempt) => start(account, attempt, walletFields(attempt, 'recipient'));
  return {
    needs: ['phone'],
    optional: ['network', 'description'],
    plan: planFor(account, 'payout'),
    steps: { send: { resend: SAME_ID, run } },
    query: async (attempt) => ({ observations: [await lookUpPayment(account, attempt)] }),
  };
}

function refund(account: Account): Operation {
  const run: Step['run'] = (attempt) => start(account, attempt, { depositId: given(attempt.parent, 'deposit').key });
  return {
    plan: (request, { seed, parent }) =>
      unfitAmount(request.amount, { decimals: Number(parent?.saved.decimals ?? 2) }) ?? {
        key: uuidFrom(seed),
        first: 'send',
        wallet: parent?.request.phone?.country,
      },
    steps: { send: { resend: SAME_ID, run } },
    query: async (attempt) => ({ observations: [await lookUpPayment(account, attempt)] }),
    oneAtATime: true,
  };
}

function cancel(account: Account): Operation {
  const run: Step['run'] = async ({ parent, request }) => {
    const reply = await post(account, path`/v2/${NOUNS[request.type]}s/fail-enqueued/${given(parent, 'payment').key}`);
    // Accepting is not yet cancelling: the payment itself reports that.
    if (text(reply.json, 'status') === 'ACCEPTED') return only({ kind: 'pending' });
    if (!refusalIn(reply)) throw unanswered(reply);
    const message = 'pawaPay cancels a transfer only while it waits in the queue.';
    return { refused: failure('declined_by_provider', { providerCode: failureCode(reply.json), message }) };
  };
  return {
    plan: ({ type }, { seed }) =>
      type === 'collection'
        ? { field: 'type', unfit: 'pawaPay cannot withdraw a request that the payer has been sent.' }
        : { key: seed, first: 'send' },
    steps: { send: { resend: SAME_ID, run } },
  };
}

function planFor({ settings }: Account, type: 'collection' | 'payout'): Operation['plan'] {
  return (request, { seed }) => {
    const network = chooseNetwork(settings.networks, request);
    if ('unfit' in network) return network;
    const { code, decimals, deposit_decimals = decimals, approval = 'prompt' } = network;
    const isDeposit = type === 'collection';
    return (
      unfitAmount(request.amount, { decimals: Number(isDeposit ? deposit_decimals : decimals) }) ?? {
        key: uuidFrom(seed),
        first: isDeposit && approval === 'code' ? 'askForCode' : 'send',
        saved: { provider: code, decimals, approval },
        wallet: network.country,
      }
    );
  };
}

function walletFields({ request, saved }: Attempt, party: 'payer' | 'recipient') {
  const accountDetails = { phoneNumber: given(request.phone, 'phone').digits, provider: saved.provider };
  const message = plainText(request.description, 22, '');
  return { [party]: { type: 'MMO', accountDetails }, customerMessage: message.length < 4 ? undefined : message };
}

async function start(account: Account, attempt: Attempt, fields: object): Promise<Reply | Refusal> {
  const { type, amount, reference } = attempt.request;
  const body = { [`${NOUNS[type]}Id`]: attempt.key, ...amount, clientReferenceId: reference, ...fields };
  const reply = await post(account, `/v2/${NOUNS[type]}s`, body);
  const status = reply.status < 300 ? text(reply.json, 'status') : undefined;
  if (status === 'DUPLICATE_IGNORED') return { observations: [ASK], duplicate: true };
  if (status === 'ACCEPTED') {
    const linkFollows = text(reply.json, 'nextStep') === 'GET_AUTH_URL';
    return { observations: [fromPayment(reply.json, attempt.key), ...(linkFollows ? [ASK] : [])] };
  }
  const refusal = refusalIn(reply);
  if (!refusal && status && status !== 'REJECTED')
    return { observations: [{ about: [], kind: 'unknown', unlisted: status }] };
  if (!refusal) throw unanswered(reply);
  // Other checks may run before the one for repeats, and a restored database does not know what it sent.
  const earlier = await lookUpPayment(account, attempt).catch(() => undefined);
  return earlier && earlier.kind !== 'not_found' ? { observations: [earlier], duplicate: true } : refusal;
}

async function lookUpPayment(account: Account, { key, request }: Attempt): Promise<Observation> {
  const json = await get(account, path`/v2/${NOUNS[request.type]}s/${key}`);
  if (text(json, 'status') === 'NOT_FOUND') return NOT_FOUND;
  if (text(json, 'status') === 'FOUND') return fromPayment(field(json, 'data'), key);
  // Thrown, since `start` must not take this for a payment that pawaPay has.
  const error = new Error('pawaPay answered the status query with neither FOUND nor NOT_FOUND');
  throw withUnlisted(error, { status: 200 }, failureCode(json) ?? text(json, 'status'));
}

async function publicKey({ settings, kit }: Account, id: string): Promise<string | undefined> {
  const source = {
    name: 'public keys',
    async load(http: Kit['http']) {
      const keys = await get({ settings, kit: { ...kit, http } }, '/v2/public-key/http');
      return { value: JSON.stringify(keys), expiresInMs: HOUR };
    },
  };
  const keyIn = (keys: string) =>
    text(
      list(parseJson(keys)).find((entry) => text(entry, 'id') === id),
      'key',
    );
  const known = await kit.cached(source);
  // Anyone can name an unknown key, so that reloads the list at most once a minute.
  return keyIn(known) ?? keyIn(await kit.cached(source, { rejected: known, minAgeMs: MINUTE }));
}

async function checkConfiguration(account: Account): Promise<void> {
  const signing = field(await get(account, '/v2/active-conf'), 'signatureConfiguration');
  if (field(signing, 'signedCallbacks') === false && account.settings.signed_callbacks) {
    throw new Error(
      'pawaPay does not sign callbacks here. Turn that on in its dashboard, or set signed_callbacks: false.',
    );
  }
  if (field(signing, 'signedRequestsOnly') === true && !account.settings.request_signing) {
    throw new Error('This pawaPay account accepts only signed requests. Set request_signing.');
  }
}

/** pawaPay keeps a wallet for each country, and several countries share a currency. */
async function balance(account: Account): Promise<Money[]> {
  const wallets = list(await get(account, '/v2/wallet-balances'), 'balances');
  return totalsByCurrency(wallets.map((each) => balanceOf(required(each, 'balance'), required(each, 'currency'))));
}

async function get({ settings, kit }: Account, endpoint: string): Promise<Json> {
  const headers = { authorization: `Bearer ${settings.api_token}` };
  const reply = await kit.http({ method: 'GET', path: endpoint, headers });
  if (reply.status >= 300 || !reply.json) throw unanswered(reply);
  return reply.json;
}

async function post({ settings, kit }: Account, endpoint: string, fields?: object): Promise<HttpReply> {
  const body = fields && Buffer.from(JSON.stringify(fields));
  const signing = settings.request_signing;
  const message = body && { url: kit.baseUrl + endpoint, body, now: kit.now() };
  const signature = signing && message && (await signatureHeaders({ ...signing.private_key, id: signing.id }, message));
  const headers = { authorization: `Bearer ${settings.api_token}`, 'content-type': 'application/json', ...signature };
  return kit.http({ method: 'POST', path: endpoint, headers, body });
}

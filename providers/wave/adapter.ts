import { z } from 'zod';
import {
  type Adapter,
  alreadyHad,
  type Attempt,
  balanceOf,
  countrySetting,
  currencySetting,
  cutTo,
  DAY,
  failure,
  given,
  HOUR,
  type Json,
  type Kit,
  list,
  lookUp,
  NOT_FOUND,
  type Observation,
  only,
  type Operation,
  path,
  plainText,
  type Proof,
  type RawCall,
  type Recipient,
  refOf,
  type Reply,
  reportingUnlisted,
  required,
  sameMoney,
  sameSecret,
  setting,
  type Step,
  text,
  timestampedProof,
  unfitAmount,
} from '../../src/adapter/index.js';
import { type Api, answerOf, connect } from './api.js';
import { errorCode, fromPayout, fromSession, readEvent, refusalIn, unanswered } from './statuses.js';
import { confirmDirectPayment, statement, sweep } from './transactions.js';

const schema = z.strictObject({
  api_key: setting('An API key of the business wallet, from the Wave Business Portal.'),
  request_signing_secret: setting('Only for a key that was created with request signing.').optional(),
  webhook_secrets: z
    .array(setting("A webhook's secret."))
    .default([])
    .describe('The secret of each webhook. Without one, every callback is refused and outcomes come from queries.'),
  webhook_scheme: z
    .enum(['signature', 'bearer'])
    .default('signature')
    .describe('How the webhooks prove themselves: `signature` (signing secret) or `bearer` (shared secret).'),
  currency: currencySetting("The wallet's currency.").default('XOF'),
  country: countrySetting("The wallet's country, for reading national phone spellings.").optional(),
  list_transactions: z
    .boolean()
    .default(true)
    .describe(
      "Whether to read the day's transactions: the statement, and the refunds and reversals that have no event.",
    ),
  aggregated_merchant_id: setting('For aggregators only: the merchant to act for.').optional(),
});
type Settings = z.infer<typeof schema>;

const REPEATABLE = { sameKeyForMs: 30 * DAY };
/** A payout can be reversed for three days, and no event says so. */
const REVERSAL_WATCH_MS = 4 * DAY;
const NAME_MATCHES = { MATCH: true, NO_MATCH: false };
const NEVER_OPENED: Observation = {
  about: [],
  kind: 'expired',
  failure: failure('deadline_passed', { certainty: 'unconfirmed' }),
};

export const wave: Adapter<Settings> = {
  name: 'wave',
  title: 'Wave',
  settings: schema,
  baseUrl(mode) {
    if (mode === 'live') return 'https://api.wave.com';
    throw new Error('Wave has no sandbox, so its API moves real money. Set mode: live, or give a base_url.');
  },
  open(settings, kit) {
    const api = connect(settings, kit);
    return {
      country: settings.country,
      redact: ['name', 'national_id', 'counterparty_name', 'sender_name'],
      callbacks: 'signed',
      operations: reportingUnlisted({
        collection: collection(settings, api, kit),
        payout: payout(settings, api),
        refund: refund(api),
        cancel: cancel(api),
        incoming: { query: (attempt) => confirmDirectPayment(api, attempt) },
      }),
      verify: (call) => verify(settings, call, kit.now()),
      read: ({ body }) => readEvent(body),
      async balance() {
        const json = await api.read('/v1/balance');
        return [balanceOf(required(json, 'amount'), required(json, 'currency'))];
      },
      checkRecipient: ({ phone, name }) => checkRecipient(api, phone.e164, name),
      async checkCredentials() {
        // A key can be limited to either API.
        const query = { client_reference: 'credentials-check' };
        await api.read('/v1/payouts/search', query).catch(() => api.read('/v1/checkout/sessions/search', query));
      },
      ...(settings.list_transactions && { sweep: sweep(api), statement: statement(api) }),
    };
  },
};

function collection({ currency, aggregated_merchant_id }: Settings, api: Api, kit: Kit): Operation {
  const create: Step = {
    // Wave has no duplicate guard here. A resend is still safe, because nobody can pay a session whose URL was lost.
    resend: { sameKeyForMs: HOUR, queryFirst: true },
    async run({ key, request }) {
      const reply = await api.post('/v1/checkout/sessions', {
        amount: request.amount.amount,
        currency,
        success_url: request.return_url,
        error_url: request.return_url,
        client_reference: key,
        restrict_payer_mobile: request.phone?.e164,
        aggregated_merchant_id,
      });
      return refusalIn(reply, 'collection') ?? { observations: [fromSession(answerOf(reply))] };
    },
  };
  return {
    optional: ['phone', 'return_url'],
    networks: [{ network: 'wave' }],
    currencies: [currency],
    plan(request, { seed }) {
      if (kit.mode === 'live' && !request.return_url.startsWith('https://')) {
        return { field: 'return_url', unfit: 'Wave returns the payer only to an https URL.' };
      }
      return unfitAmount(request.amount, { decimals: 2 }) ?? { key: seed, first: 'create' };
    },
    steps: { create, close: { resend: REPEATABLE, run: (attempt) => closeSessions(api, attempt) } },
    async query(attempt) {
      const observations = (await findSessions(api, attempt)).map(fromSession);
      const lateByMs = kit.now().getTime() - attempt.request.expiresAt.getTime();
      if (observations.length === 0) return { observations: [lateByMs > HOUR ? NEVER_OPENED : NOT_FOUND] };
      // A session takes no deadline from us, so we close it ourselves.
      const overdue = lateByMs > 0 && observations.some(({ kind }) => kind === 'pending');
      return { observations, next: overdue ? { step: 'close' } : undefined };
    },
  };
}

function payout({ currency, aggregated_merchant_id, list_transactions }: Settings, api: Api): Operation {
  const send: Step = {
    resend: REPEATABLE,
    async run({ key, request }) {
      const body = {
        currency,
        receive_amount: request.amount.amount,
        mobile: given(request.phone, 'phone').e164,
        client_reference: key,
        name: cutTo(255, request.name),
        payment_reason: plainText(request.description, 40, '') || undefined,
        aggregated_merchant_id,
      };
      const reply = await api.post('/v1/payout', body, { headers: { 'idempotency-key': key } });
      if (errorCode(reply.json) === 'idempotency-mismatch') return alreadyHad();
      return refusalIn(reply, 'payout') ?? { observations: [fromPayout(answerOf(reply))] };
    },
  };
  return {
    needs: ['phone'],
    optional: ['name', 'description'],
    networks: [{ network: 'wave' }],
    currencies: [currency],
    plan: (request, { seed }) => unfitAmount(request.amount, { decimals: 0 }) ?? { key: seed, first: 'send' },
    steps: { send },
    async query(attempt) {
      const id = refOf(attempt, 'payout');
      const found = id ? [await api.read(path`/v1/payout/${id}`)] : await search(api, '/v1/payouts/search', attempt);
      return { observations: found.length > 0 ? found.map(fromPayout) : [NOT_FOUND] };
    },
    watchAfterSuccessMs: REVERSAL_WATCH_MS,
    swept: list_transactions,
  };
}

/** No call reports on a refund. Repeating it moves nothing, so it is repeated until Wave answers. */
function refund(api: Api): Operation {
  const send: Step = {
    resend: REPEATABLE,
    async run({ parent }) {
      const session = refOf(parent, 'paid_session') ?? refOf(parent, 'session');
      const reply = await api.post(
        session
          ? path`/v1/checkout/sessions/${session}/refund`
          : path`/v1/transactions/${given(parent?.receipt, 'receipt')}/refund`,
      );
      const refusal = refusalIn(reply, 'refund');
      if (refusal) return refusal;
      // Success has no body, so a proxy's page must not pass for it.
      const isPage = reply.headers['content-type']?.includes('html') && reply.headers['content-length'] !== '0';
      if (reply.status !== 200 || isPage || errorCode(reply.json)) throw unanswered(reply);
      return only({ kind: 'succeeded', amount: 'not_reported' });
    },
  };
  return {
    plan(request, { seed, parent }) {
      if (parent && sameMoney(request.amount, parent.request.amount)) return { key: seed, first: 'send' };
      return { field: 'amount', unfit: 'Wave refunds only the whole payment. Leave amount out, or send a payout.' };
    },
    steps: { send },
  };
}

function cancel(api: Api): Operation {
  return {
    plan: ({ type }, { seed }) =>
      type === 'collection'
        ? { key: seed, first: 'close' }
        : { field: 'type', unfit: `Wave cannot cancel a ${type} once it is sent.` },
    steps: { close: { resend: REPEATABLE, run: ({ parent }) => closeSessions(api, given(parent, 'payment')) } },
  };
}

function verify({ webhook_scheme, webhook_secrets: secrets }: Settings, { headers, body }: RawCall, now: Date): Proof {
  if (webhook_scheme === 'bearer') {
    return secrets.some((secret) => sameSecret(headers.authorization, `Bearer ${secret}`)) ? 'sender' : 'forged';
  }
  return timestampedProof(headers['wave-signature'], body, { secrets, separator: '', now });
}

async function search(api: Api, endpoint: string, { key }: Attempt): Promise<Json[]> {
  const found = list(await api.read(endpoint, { client_reference: key }), 'result');
  return found.filter((item) => (text(item, 'client_reference') ?? key) === key);
}

/** The paid sessions under our reference, or else the one that was shown. A restored database can leave several. */
async function findSessions(api: Api, attempt: Attempt): Promise<Json[]> {
  const shown = refOf(attempt, 'session');
  const searching = search(api, '/v1/checkout/sessions/search', attempt);
  const all = await (shown ? searching.catch(() => []) : searching);
  const paid = all.filter((session) => text(session, 'payment_status') === 'succeeded');
  if (paid.length > 0) return paid;
  if (!shown) return all.slice(0, 1);
  return [
    all.find((session) => text(session, 'id') === shown) ?? (await api.read(path`/v1/checkout/sessions/${shown}`)),
  ];
}

/** Wave answers 409 for a paid session and for an expired one, so only reading it again tells the outcome. */
async function closeSessions(api: Api, attempt: Attempt): Promise<Reply> {
  const id = refOf(attempt, 'session') ?? text((await findSessions(api, attempt))[0], 'id');
  if (!id) return { observations: [NOT_FOUND] };
  const reply = await api.post(path`/v1/checkout/sessions/${id}/expire`);
  if (reply.status >= 300 && reply.status !== 409) throw unanswered(reply);
  return { observations: (await findSessions(api, attempt)).map(fromSession) };
}

async function checkRecipient(api: Api, mobile: string, name: string | undefined): Promise<Recipient> {
  const json = answerOf(await api.post('/v1/verify_recipient/', { mobile, name }, { readOnly: true }));
  return { active: null, name: null, nameMatches: lookUp(NAME_MATCHES, text(json, 'name_match')) ?? null };
}

import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import {
  type Adapter,
  type Attempt,
  alreadyHad,
  bodyOf,
  DAY,
  field,
  given,
  HOUR,
  type Http,
  type HttpReply,
  type Json,
  list,
  MINUTE,
  type Observation,
  type Operation,
  parseJson,
  path,
  type Refusal,
  type Reply,
  refOf,
  refs,
  reportingUnlisted,
  required,
  SECOND,
  type Step,
  setting,
  stillRunning,
  text,
  timestampedProof,
} from '../../src/adapter/index.js';
import { signedAmountOf, unfitForStripe, units } from './amounts.js';
import { failureOf, readRefusal } from './errors.js';
import { API_VERSION, readEvent } from './events.js';
import { statement, sweep } from './lists.js';
import { fetchSession, queryCollection, queryRefund, WITH_FEE } from './queries.js';
import { intentOf, readIntent, readRefund, readSession } from './statuses.js';

const settings = z.strictObject({
  secret_key: setting('The secret or restricted API key').refine(
    (key) => !key.startsWith('pk_'),
    'This is the publishable key. Use the secret key.',
  ),
  webhook_secrets: z
    .array(setting('A signing secret'))
    .min(1)
    .describe("The webhook endpoint's signing secret, and the one before it while it is rolled"),
});

// Stripe forgets a key after 24 hours, and a resend would then charge again.
const resend = { sameKeyForMs: 23 * HOUR };
// Stripe allows 30 minutes to 24 hours, counted from the arrival of a request that may be a resend.
const PAGE_LIFE = { least: 35 * MINUTE, most: DAY - 5 * MINUTE };

export const stripe: Adapter<z.infer<typeof settings>> = {
  name: 'stripe',
  title: 'Stripe',
  settings,
  baseUrl: () => 'https://api.stripe.com',
  checkMode(mode, { secret_key }) {
    // One host serves both modes, so only the key stands between a test and a real charge.
    const keyMode = /^[sr]k_(test|live)_/.exec(secret_key)?.[1] ?? mode;
    if (keyMode !== mode)
      throw new Error(`secret_key is a ${keyMode} key. Set mode: ${keyMode}, or use the ${mode} key.`);
  },
  open({ secret_key, webhook_secrets }, kit) {
    const headers = { authorization: `Bearer ${secret_key}`, 'stripe-version': API_VERSION };
    const api: Http = (request) => kit.http({ ...request, headers: { ...headers, ...request.headers } });

    const collection: Operation = {
      optional: ['payment_token', 'capture', 'return_url', 'email', 'description'],
      plan: ({ amount, payment_token }, { seed }) =>
        unfitForStripe(amount) ?? { key: seed, first: payment_token ? 'charge' : 'openPage' },
      steps: {
        openPage: { resend, run: (attempt) => openPage(api, attempt) },
        charge: { resend, run: (attempt) => charge(api, attempt) },
        closeDeclined: closingStep(api),
        closeOverdue: closingStep(api, 'abandoned'),
      },
      query: (attempt) => queryCollection(api, attempt, kit.now()),
      watchAfterSuccessMs: 180 * DAY,
      swept: true,
    };

    return {
      // The next action of a 3-D Secure payment repeats the client secret.
      redact: ['client_secret', 'redirect_to_url', 'use_stripe_sdk', 'billing_details', 'customer_details'],
      callbacks: 'signed',
      operations: reportingUnlisted({
        collection,
        capture: { plan: planOnIntent, steps: { send: { resend, run: (attempt) => capture(api, attempt) } } },
        cancel: {
          plan: ({ type }, { seed }) =>
            type === 'collection'
              ? { key: seed, first: 'send' }
              : { field: 'type', unfit: `Stripe cannot cancel a ${type} once it is sent.` },
          steps: { send: { resend, run: (attempt) => cancel(api, attempt) } },
        },
        refund: {
          plan: planOnIntent,
          steps: { send: { resend, run: (attempt) => refund(api, attempt) } },
          query: (attempt) => queryRefund(api, attempt),
          watchAfterSuccessMs: 45 * DAY,
          swept: true,
        },
      }),
      sweep: sweep(api),
      statement: statement(api),
      verify({ headers, body }) {
        const scheme = { secrets: webhook_secrets, separator: '.', now: kit.now() };
        return timestampedProof(headers['stripe-signature'], body, scheme);
      },
      read({ body }) {
        const event = parseJson(body);
        return { dedupeKey: text(event, 'id'), observations: readEvent(event) };
      },
      balance: async () => list(await fetchBalance(api), 'available').map((entry) => signedAmountOf(entry, 'amount')),
      async checkCredentials() {
        await fetchBalance(api);
      },
    };
  },
};

const planOnIntent: Operation['plan'] = ({ amount }, { seed, parent }) => {
  if (refOf(parent, 'intent')) return unfitForStripe(amount) ?? { key: seed, first: 'send' };
  return { field: 'id', unfit: "Stripe has not named this payment's PaymentIntent. Use Stripe's dashboard." };
};

async function openPage(api: Http, { key, request, startedAt }: Attempt): Promise<Reply | Refusal> {
  const { amount, description, capture = 'automatic' } = request;
  const wanted = request.expiresAt.getTime() - startedAt.getTime();
  const closesAt = startedAt.getTime() + Math.min(Math.max(wanted, PAGE_LIFE.least), PAGE_LIFE.most);
  const price = { currency: amount.currency.toLowerCase(), unit_amount: units(amount) };
  const reply = await post(api, '/v1/checkout/sessions', key, {
    mode: 'payment',
    line_items: [{ quantity: 1, price_data: { ...price, product_data: { name: description || 'Payment' } } }],
    allowed_payment_method_types: ['card'],
    success_url: request.return_url,
    cancel_url: request.return_url,
    customer_email: request.email,
    expires_at: Math.floor(closesAt / SECOND),
    client_reference_id: key,
    metadata: { momogate_ref: key, momogate_capture: capture },
    payment_intent_data: { capture_method: capture, description, metadata: { momogate_ref: key } },
  });
  return outcome(reply, readSession);
}

async function charge(api: Http, { key, request }: Attempt): Promise<Reply | Refusal> {
  const token = given(request.payment_token, 'payment_token');
  const reply = await post(api, '/v1/payment_intents', key, {
    amount: units(request.amount),
    currency: request.amount.currency.toLowerCase(),
    [token.startsWith('ctoken_') ? 'confirmation_token' : 'payment_method']: token,
    allowed_payment_method_types: ['card'],
    confirm: true,
    capture_method: request.capture ?? 'automatic',
    return_url: request.return_url,
    description: request.description,
    metadata: { momogate_ref: key },
    expand: [WITH_FEE],
  });
  const error = field(reply.json, 'error');
  const intent = intentOf(error);
  const next = { step: 'closeDeclined' };
  if (intent && (reply.status === 402 || reply.status === 400)) {
    const news = { about: refs({ intent }), providerReference: intent, lastDecline: failureOf(error) };
    return { observations: [{ ...news, kind: 'pending' }], next, ...duplicateIf(isReplayed(reply)) };
  }
  const result = outcome(reply, readIntent);
  return text(reply.json, 'status') === 'requires_payment_method' ? { ...result, next } : result;
}

async function capture(api: Http, { key, request, parent }: Attempt): Promise<Reply | Refusal> {
  const intent = given(refOf(parent, 'intent'), 'PaymentIntent');
  const form = { amount_to_capture: units(request.amount), expand: [WITH_FEE] };
  return outcome(await post(api, path`/v1/payment_intents/${intent}/capture`, key, form), readIntent);
}

async function refund(api: Http, { key, request, parent }: Attempt): Promise<Reply | Refusal> {
  const reply = await post(api, '/v1/refunds', key, {
    payment_intent: given(refOf(parent, 'intent'), 'PaymentIntent'),
    amount: units(request.amount),
    metadata: { momogate_ref: key },
  });
  const result = outcome(reply, readRefund);
  // Stripe replays the first outcome under a key, so a replayed refusal proves that no send was carried out.
  if (!('refused' in result) || result.passing || !isReplayed(reply)) return result;
  const { refused: failure, unlisted } = result;
  return { observations: [{ about: [], kind: 'failed', failure, unlisted }], duplicate: true };
}

const cancel = (api: Http, { parent }: Attempt) => close(api, given(parent, 'payment'), 'requested_by_customer');

/** A refusal to close may mean that it was paid meanwhile, so it must not fail the collection. */
const closingStep = (api: Http, reason?: string): Step => ({
  resend,
  async run(attempt) {
    const result = await close(api, attempt, reason);
    if ('refused' in result) throw new Error(`Stripe would not close the payment: ${result.refused.message}`);
    return result;
  },
});

/** Closing twice does no harm, so each try has a fresh key. Under one key, Stripe would replay a 500 for a day. */
async function close(api: Http, payment: Attempt, reason: string | undefined): Promise<Reply | Refusal> {
  const session = await fetchSession(api, payment);
  if (session && text(session, 'status') !== 'complete') {
    const url = path`/v1/checkout/sessions/${required(session, 'id')}/expire`;
    return outcome(await post(api, url, randomUUID(), {}), readSession);
  }
  const url = path`/v1/payment_intents/${given(intentOf(session) ?? refOf(payment, 'intent'), 'PaymentIntent')}/cancel`;
  return outcome(await post(api, url, randomUUID(), { cancellation_reason: reason }), readIntent);
}

const post = (api: Http, path: string, key: string, form: Record<string, unknown>) =>
  api({ method: 'POST', path, headers: { 'idempotency-key': key }, form });

const isReplayed = ({ headers }: HttpReply) => headers['idempotent-replayed'] === 'true';

const duplicateIf = (isDuplicate: boolean) => (isDuplicate ? { duplicate: true } : {});

function outcome(reply: HttpReply, read: (object: Json) => Observation): Reply | Refusal {
  if (reply.status === 200 && reply.json)
    return { observations: [read(reply.json)], ...duplicateIf(isReplayed(reply)) };
  if (text(reply.json, 'error.code') === 'idempotency_key_in_use') return stillRunning();
  // The key was used before with other parameters, as after a restore of the database: Stripe has the request.
  const isKeyTaken = reply.status === 400 && text(reply.json, 'error.type') === 'idempotency_error';
  // Stripe has stored this fault under the key, so any further resend would only get it again.
  const isStoredFault = reply.status >= 500 && isReplayed(reply);
  return isKeyTaken || isStoredFault ? alreadyHad() : readRefusal(reply);
}

const fetchBalance = async (api: Http) =>
  bodyOf(await api({ method: 'GET', path: '/v1/balance' }), 'error.code', 'error.type');

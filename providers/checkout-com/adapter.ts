import { z } from 'zod';
import {
  type Adapter,
  type Attempt,
  bodyOf,
  countrySetting,
  cutTo,
  DAY,
  type FailureCode,
  given,
  hmacMatches,
  HOUR,
  type Http,
  type Json,
  type Kit,
  list,
  type Mode,
  type Money,
  noVerdict,
  type Operation,
  parseJson,
  path,
  type Plan,
  refs,
  type Refusal,
  type Reply,
  reportingUnlisted,
  required,
  type Resend,
  SECOND,
  setting,
  signed,
  stillRunning,
  text,
  totalsByCurrency,
  type TransferRequest,
  type Unfit,
  uuidFrom,
} from '../../src/adapter/index.js';
import { FUNDING_FIELDS, fundingFields, fundingParties } from './account-funding.js';
import { readUnits, unfitForCheckout, units } from './amounts.js';
import { readRefusal } from './errors.js';
import { readEvent } from './events.js';
import { approvedPayment, openPage, queryAction, queryPage, queryRefund, queryTokenPayment } from './queries.js';
import { reports } from './reports.js';
import { KEY_PREFIX, readPayment } from './statuses.js';

const settings = z.strictObject({
  secret_key: setting('The secret API key').refine(
    (key) => !key.startsWith('pk_'),
    'This is the public key. Use the secret key.',
  ),
  webhook_secrets: z
    .array(setting('A signature key'))
    .min(1)
    .describe("The webhook's signature key, and the one before it while it is changed"),
  prefix: setting('The first part of your API host: the eight characters after cli_ in the client id').regex(
    /^[a-z0-9-]+$/i,
    'Give only what comes before .api in the host name.',
  ),
  processing_channel_id: setting('The processing channel, where the account requires one').optional(),
  entity_id: setting('The entity whose balances are read').optional(),
  billing_country: countrySetting("The payer's country on a hosted page, when the request gives none").optional(),
  three_d_secure: z.boolean().default(true).describe('Whether to ask for 3-D Secure'),
  account_funding: z
    .boolean()
    .default(false)
    .describe(
      'Where Checkout.com has enabled it: a payment with a sender and a recipient is an account funding transaction',
    ),
  idempotency_hours: z.coerce.number().positive().default(24).describe('How long the account keeps idempotency keys'),
  resend_after_seconds: z.coerce.number().min(0).default(30).describe('The pause before a request is sent again'),
});
type Settings = z.infer<typeof settings>;

const FIELDS = ['payment_token', 'capture', 'return_url', 'country', 'name', 'email', 'description'] as const;
const MAX_RETURN_URL = { page: 255, token: 1024 };

const host = (name: string, mode: Mode) => `https://${name}${mode === 'test' ? '.sandbox' : ''}.checkout.com`;
const baseUrl = (mode: Mode, { prefix }: Settings) => host(`${prefix}.api`, mode);

export const checkoutCom: Adapter<Settings> = {
  name: 'checkout-com',
  title: 'Checkout.com',
  settings,
  baseUrl,
  open(account, kit) {
    const authorization = `Bearer ${account.secret_key}`;
    const api: Http = (request) => kit.http({ ...request, headers: { authorization, ...request.headers } });
    // Resending stops well before the key is forgotten, after which it would be a new payment.
    const resend = {
      sameKeyForMs: account.idempotency_hours * HOUR * 0.9,
      notBeforeMs: account.resend_after_seconds * SECOND,
    };
    return {
      redact: ['source', 'billing', 'billing_address', 'customer', 'sender', 'recipient'],
      callbacks: 'signed',
      operations: reportingUnlisted({
        collection: {
          optional: account.account_funding ? [...FIELDS, 'sender', 'recipient'] : [...FIELDS],
          providerFields: account.account_funding ? FUNDING_FIELDS : undefined,
          plan: (request, { seed }) => planCollection(request, seed, account),
          steps: {
            page: { resend: 'new_attempt', run: (attempt) => createPage(api, attempt, account) },
            token: { resend, run: (attempt) => charge(api, attempt, account) },
          },
          query: async (attempt) => ({
            observations: await (attempt.request.payment_token ? queryTokenPayment : queryPage)(api, attempt),
          }),
          watchAfterSuccessMs: 180 * DAY,
        },
        capture: action(api, 'captures', resend),
        cancel: action(api, 'voids', resend),
        refund: {
          ...action(api, 'refunds', resend),
          query: (attempt) => queryRefund(api, attempt),
          watchAfterSuccessMs: 45 * DAY,
        },
      }),
      verify({ headers, body }) {
        const scheme = { hash: 'sha256', encoding: 'hex' } as const;
        return hmacMatches(headers['cko-signature'], body, account.webhook_secrets, scheme) ? 'content' : 'forged';
      },
      read({ body }) {
        const event = parseJson(body);
        return { dedupeKey: text(event, 'id'), observations: readEvent(event) };
      },
      statement: reports(api, account.entity_id),
      balance: account.entity_id ? () => balance(api, account, kit) : undefined,
      async checkCredentials() {
        const reply = await api({ method: 'GET', path: '/payments', query: { reference: 'momogate', limit: '1' } });
        if (reply.status !== 200 && reply.status !== 404) throw noVerdict(reply, 'error_type');
      },
    };
  },
};

/** The key has thirty characters, which is the longest reference that every card scheme takes. */
const planned = (use: keyof typeof KEY_PREFIX, seed: string, first: string): Plan => ({
  key: `${KEY_PREFIX[use]}${seed}`.slice(0, 30),
  first,
  saved: { idempotency: uuidFrom(seed) },
});

function planCollection(request: TransferRequest, seed: string, account: Settings): Plan | Unfit {
  const way = request.payment_token ? 'token' : 'page';
  if (request.return_url.length > MAX_RETURN_URL[way]) {
    return {
      field: 'return_url',
      unfit: `Checkout.com takes a return_url of up to ${MAX_RETURN_URL[way]} characters.`,
    };
  }
  if (way === 'page' && !payerCountry(request, account)) {
    const unfit = "The hosted page needs the payer's country. Send country, or set billing_country in the account.";
    return { field: 'country', unfit };
  }
  const forwards = account.account_funding ? fundingParties(request) : [];
  if ('unfit' in forwards) return forwards;
  const plan = planned(way, seed, way);
  const funding = forwards.length > 0 && { forwards, saved: { ...plan.saved, funding: 'yes' } };
  return unfitForCheckout(request.amount) ?? { ...plan, ...funding };
}

const payerCountry = ({ country, sender }: TransferRequest, account: Settings) =>
  country ?? sender?.country ?? account.billing_country;

function paymentFields({ key, request, saved }: Attempt, account: Settings) {
  return {
    amount: units(request.amount),
    currency: request.amount.currency,
    reference: key,
    description: cutTo(100, request.description),
    capture: request.capture !== 'manual',
    customer: request.email ? { email: request.email, name: request.name } : undefined,
    processing_channel_id: account.processing_channel_id,
    '3ds': { enabled: account.three_d_secure },
    success_url: request.return_url,
    failure_url: request.return_url,
    ...(saved.funding && fundingFields(request)),
  };
}

async function createPage(api: Http, attempt: Attempt, account: Settings): Promise<Reply | Refusal> {
  const json = {
    ...paymentFields(attempt, account),
    billing: { address: { country: payerCountry(attempt.request, account) } },
    cancel_url: attempt.request.return_url,
  };
  const reply = await api({ method: 'POST', path: '/hosted-payments', json });
  if (reply.status >= 300 || !reply.json) return readRefusal(reply, 'configuration_error');
  if (!text(reply.json, '_links.redirect.href')) throw noVerdict(reply);
  return { observations: [openPage(reply.json, attempt)] };
}

async function charge(api: Http, attempt: Attempt, account: Settings): Promise<Reply | Refusal> {
  const source = { type: 'token', token: given(attempt.request.payment_token, 'payment_token') };
  const reply = await post(api, '/payments', attempt, { ...paymentFields(attempt, account), source });
  // A decline is a 201 too.
  if (reply.status < 300 && reply.json) return { observations: [readPayment(reply.json, false)] };
  if (reply.status === 409) return stillRunning();
  const refusal = readRefusal(reply, 'configuration_error');
  if (refusal.refused.providerCode !== 'token_used') return refusal;
  // After a restore of the database, the payment that used the token may be this very one.
  const observations = await queryTokenPayment(api, attempt);
  return observations[0]?.kind === 'not_found' ? refusal : { observations, duplicate: true };
}

/** The reply says only that a capture, void or refund was accepted. The outcome comes later, under the action's id. */
function action(api: Http, name: 'captures' | 'voids' | 'refunds', resend: Resend): Operation {
  const forbidden: FailureCode = name === 'refunds' ? 'not_refundable' : 'declined_by_provider';
  async function run(attempt: Attempt): Promise<Reply | Refusal> {
    const payment = given(approvedPayment(attempt.parent), 'approved payment');
    const amount = name === 'voids' ? undefined : units(attempt.request.amount);
    const reply = await post(api, path`/payments/${payment}/${name}`, attempt, {
      amount,
      // The event for a capture or void may carry either reference, so the two are made the same.
      reference: name === 'refunds' ? attempt.key : attempt.parent?.key,
      capture_type: name === 'captures' ? 'Final' : undefined,
    });
    if (reply.status === 409) return stillRunning();
    if (reply.status >= 300) return readRefusal(reply, forbidden);
    const id = required(reply.json, 'action_id');
    const providerReference = name === 'refunds' ? id : undefined;
    return { observations: [{ about: refs({ action: id }), providerReference, kind: 'pending' }] };
  }
  return {
    plan({ amount }, { seed, parent }) {
      if (!approvedPayment(parent)) {
        return {
          field: 'id',
          unfit: 'Checkout.com acts only on an approved payment. An unpaid one expires by itself.',
        };
      }
      return unfitForCheckout(amount) ?? planned(name === 'refunds' ? 'refund' : 'action', seed, 'send');
    },
    steps: { send: { resend, run } },
    query: (attempt) => queryAction(api, attempt),
  };
}

const post = (api: Http, path: string, { saved }: Attempt, json: unknown) =>
  api({ method: 'POST', path, headers: { 'cko-idempotency-key': given(saved.idempotency, 'idempotency key') }, json });

/** Balances have a host of their own, unless `base_url` stands in for Checkout.com. */
async function balance(api: Http, account: Settings, kit: Kit): Promise<Money[]> {
  const origin = kit.baseUrl === baseUrl(kit.mode, account) ? host('balances', kit.mode) : '';
  const reply = await api({ method: 'GET', path: origin + path`/balances/${given(account.entity_id, 'entity_id')}` });
  const available = (subAccount: Json) =>
    signed(required(subAccount, 'balances.available'), (count) =>
      readUnits(count, required(subAccount, 'holding_currency')),
    );
  return totalsByCurrency(list(bodyOf(reply, 'error_type'), 'data').map(available));
}

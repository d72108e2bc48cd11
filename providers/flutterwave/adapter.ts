import { z } from 'zod';
import {
  type Adapter,
  alreadyHad,
  countrySetting,
  DAY,
  exactNumber,
  field,
  given,
  HOUR,
  type Json,
  NOT_FOUND,
  type Observation,
  type Operation,
  parseJson,
  path,
  refOf,
  refs,
  reportingUnlisted,
  type Party,
  sameSecret,
  setting,
  text,
  unfitAmount,
  uuidFrom,
} from '../../src/adapter/index.js';
import { Client, worked } from './client.js';
import { collection, refundsOf } from './collection.js';
import { balanceIn, flwRefOf, refundKey, refundNews, refusalIn, transactionFinding, transferNews } from './statuses.js';
import { findRoute, REACH, WALLET_CURRENCIES } from './wallets.js';

const settings = z.strictObject({
  secret_key: setting('The v3 secret API key.').refine(
    (key) => !key.startsWith('FLWPUBK'),
    'This is the public key. Use the secret key from the same dashboard page.',
  ),
  secret_hashes: z
    .array(setting('A secret hash.'))
    .min(1)
    .describe("The secret hash from the dashboard's webhook page. List two while it is being changed."),
  default_sender: z
    .strictObject({
      name: setting('Your business name.'),
      country: countrySetting('Its country, such as GB.'),
      phone: setting('Its phone number, with the country code.'),
    })
    .optional()
    .describe('The sender named on a KES payout whose request has no sender.'),
});

type Settings = z.infer<typeof settings>;

/** Flutterwave's sandbox leaves a transfer pending for ever, unless its reference asks for an outcome. */
const SANDBOX_SUCCESS = '_PMCKDU_1';

export const flutterwave: Adapter<Settings> = {
  name: 'flutterwave',
  title: 'Flutterwave',
  settings,
  baseUrl: () => 'https://api.flutterwave.com/v3',
  checkMode(mode, { secret_key }) {
    // Neither the host nor the answers show the mode, so with a test key a live account would credit play money.
    const isWrongKey = secret_key.startsWith(mode === 'live' ? 'FLWSECK_TEST-' : 'FLWSECK-');
    if (isWrongKey) throw new Error(`secret_key is not a ${mode} key. Change the key or the mode.`);
  },
  open({ secret_key, secret_hashes, default_sender }, kit) {
    const client = new Client(secret_key, kit);
    return {
      redact: ['verif-hash', 'token', 'embedtoken', 'life_time_token', 'card_tokens'],
      callbacks: 'signed',
      operations: reportingUnlisted({
        collection: collection(client),
        payout: payout(client, default_sender),
        refund: refund(client),
      }),
      async balance() {
        const { rows } = await client.get('/balances');
        return rows.flatMap(balanceIn);
      },
      async checkCredentials() {
        await client.get('/balances');
      },
      // The header is the secret itself and says nothing of the body, so every callback is only a cue.
      verify: ({ headers }) =>
        secret_hashes.some((hash) => sameSecret(headers['verif-hash'], hash)) ? 'sender' : 'forged',
      read: ({ body }) => ({ observations: cuesIn(parseJson(body)) }),
    };
  },
};

const payout = (client: Client, usualSender: Settings['default_sender']): Operation => ({
  needs: ['phone'],
  optional: ['network', 'name', 'description', 'sender'],
  networks: REACH.payout,
  currencies: WALLET_CURRENCIES,
  watchAfterSuccessMs: 30 * DAY,
  plan(request, { seed }) {
    const route = findRoute('payout', request);
    if ('unfit' in route) return route;
    if (request.amount.currency === 'KES' && !senderMeta(request.sender, usualSender)) {
      const unfit =
        'A KES payout needs sender.first_name, sender.last_name, sender.country and sender.phone. ' +
        "Send all four, or send no sender and set default_sender in the account's settings.";
      return { field: 'sender', unfit };
    }
    const key = uuidFrom(seed) + (client.kit.mode === 'test' ? SANDBOX_SUCCESS : '');
    return unfitAmount(request.amount, { decimals: 0 }) ?? { key, first: 'transfer', saved: route };
  },
  steps: {
    transfer: {
      // Flutterwave refuses a used reference, but does not say for how long.
      resend: { sameKeyForMs: HOUR, queryFirst: true },
      async run({ key, request, saved }) {
        const { amount, currency } = request.amount;
        const { digits } = given(request.phone, 'phone');
        const reply = await client.post('/transfers', {
          reference: key,
          account_bank: saved.network,
          account_number: digits,
          amount: exactNumber(amount),
          currency,
          debit_currency: currency,
          beneficiary_name: request.name?.slice(0, 100) ?? digits,
          narration: request.description?.slice(0, 100),
          meta: currency === 'KES' ? [senderMeta(request.sender, usualSender)] : undefined,
        });
        if (worked(reply)) return { observations: [transferNews(field(reply.json, 'data'))] };
        const isRepeat = /already exists|duplicate/i.test(text(reply.json, 'message') ?? '');
        if (isRepeat) return alreadyHad();
        // An error that comes with a transfer is no refusal: that transfer's status decides.
        const made = text(reply.json, 'data.reference') === key && text(reply.json, 'data.status');
        return made ? { observations: [transferNews(field(reply.json, 'data'))] } : refusalIn(reply, 'payout');
      },
    },
  },
  async query(attempt) {
    const id = refOf(attempt, 'transfer');
    const { rows } = await (id
      ? client.get(path`/transfers/${id}`)
      : client.get('/transfers', { reference: attempt.key }));
    const ours = rows.find((row) => text(row, 'reference') === attempt.key);
    const news = ours ? transferNews(ours) : NOT_FOUND;
    if (news.kind === 'succeeded') return { observations: [news], save: { paid: 'yes' } };
    // There is no status for a returned payout: it turns from SUCCESSFUL to FAILED.
    if (news.kind === 'failed' && attempt.saved.paid) {
      return {
        observations: [{ about: news.about, providerStatus: news.providerStatus, payee: news.payee, kind: 'undone' }],
      };
    }
    return { observations: [news] };
  },
});

const refund = (client: Client): Operation => ({
  oneAtATime: true,
  watchAfterSuccessMs: 30 * DAY,
  plan: (_request, { seed, parent }) =>
    refOf(parent, 'transaction')
      ? { key: refundKey(seed), first: 'refund' }
      : { field: 'id', unfit: 'Flutterwave has not confirmed this payment. Refund it in their dashboard.' },
  steps: {
    refund: {
      resend: 'never',
      async run({ key, request: { amount }, parent }) {
        const id = given(refOf(parent, 'transaction'), 'transaction id');
        const reply = await client.post(path`/transactions/${id}/refund`, {
          amount: exactNumber(amount.amount),
          comments: key,
        });
        if (!worked(reply)) return refusalIn(reply, 'refund');
        return { observations: [refundNews(field(reply.json, 'data'), amount.currency)] };
      },
    },
  },
  async query(attempt) {
    const id = refOf(attempt, 'refund');
    const payment = given(attempt.parent, 'payment');
    const observations = id
      ? (await client.get(path`/refunds/${id}`)).rows.map((row) => refundNews(row, attempt.request.amount.currency))
      : await refundsOf(client, payment, given(refOf(payment, 'transaction'), 'transaction id'));
    return { observations: observations.length > 0 ? observations : [NOT_FOUND] };
  },
});

/** Kenya wants to know who sends. A sender given in part is never made up from the account's. */
function senderMeta(sender: Party | undefined, usual: Settings['default_sender']) {
  const name = sender?.first_name && sender.last_name && `${sender.first_name} ${sender.last_name}`;
  const who = sender ? { ...sender, name } : usual;
  if (!who?.name || !who.country || !who.phone) return undefined;
  return { sender: who.name, sender_country: who.country, mobile_number: who.phone.replace(/\D/g, '') };
}

/** What a callback claims, in the v3 shapes or the older flat ones. */
function cuesIn(json: Json | undefined): Observation[] {
  const data = field(json, 'data') ?? field(json, 'transfer') ?? json;
  const providerStatus = text(data, 'status');
  const key = text(data, 'tx_ref', 'txRef');
  if (key) return [{ about: refs({ key }), operation: 'collection', providerStatus, ...transactionFinding(data) }];
  const reference = text(data, 'reference');
  if (reference) return [{ ...transferNews(data), about: refs({ key: reference }), operation: 'payout' }];
  // News of a refund or chargeback names its payment only by Flutterwave's ids.
  const about = refs({ transaction: text(data, 'TransactionId', 'transaction_id', 'tx_id'), flw_ref: flwRefOf(data) });
  if (about.length > 0) return [{ about, operation: 'collection', providerStatus, kind: 'ask' }];
  if (text(json, 'event')) return [];
  throw new Error('The callback names no event, transaction or transfer');
}

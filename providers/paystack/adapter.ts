import { z } from 'zod';
import {
  type Adapter,
  type Attempt,
  DAY,
  failure,
  field,
  fromUnits,
  given,
  hmacMatches,
  type Json,
  list,
  NOT_FOUND,
  type Observation,
  type Operation,
  only,
  parseJson,
  path,
  type Reply,
  refOf,
  refs,
  reportingUnlisted,
  required,
  setting,
  signed,
  text,
  timestampedProof,
  toUnits,
  unfitAmount,
  uuidFrom,
} from '../../src/adapter/index.js';
import { type Client, connect, dataOf, isAccepted } from './client.js';
import { collection, decimalsOf } from './collection.js';
import {
  disputeNews,
  isNotFound,
  listedRefundNews,
  refundKey,
  refundNews,
  refusalIn,
  repeatIn,
  SCALE,
  transactionNews,
  transferNews,
} from './statuses.js';
import { findWallet, REACH, PAYOUT_CURRENCIES } from './wallets.js';

const settings = z.strictObject({
  secret_key: setting('The secret API key, which also signs callbacks.').refine(
    (key) => !key.startsWith('pk_'),
    'This is the public key. Use the secret key from the same dashboard page.',
  ),
  webhook_secrets: z
    .array(setting('A signing secret.'))
    .default([])
    .describe("The webhook's signing secret, if the dashboard shows one, and the one before it while it is changed."),
  previous_secret_keys: z
    .array(setting('An earlier secret key.'))
    .default([])
    .describe('Earlier secret keys, accepted on callbacks only, while the key is being changed.'),
});

export const paystack: Adapter<z.infer<typeof settings>> = {
  name: 'paystack',
  title: 'Paystack',
  settings,
  baseUrl: () => 'https://api.paystack.co',
  checkMode(mode, { secret_key }) {
    // One host serves both modes, so a live key in a test account would move real money.
    const other = mode === 'live' ? 'test' : 'live';
    if (secret_key.startsWith(`sk_${other}_`))
      throw new Error(`secret_key is a ${other} key. Change it, or set mode: ${other}.`);
  },
  open({ secret_key, previous_secret_keys, webhook_secrets }, kit) {
    const client = connect(secret_key, kit);
    const balances = async () => list(dataOf(await client.get('/balance')));
    return {
      redact: ['otp', 'authorization_code', 'access_code', 'signature'],
      callbacks: 'signed',
      operations: reportingUnlisted({ collection: collection(client), payout: payout(client), refund: refund(client) }),
      balance: async () =>
        (await balances()).map((row) =>
          signed(required(row, 'balance'), (units) => fromUnits(units, required(row, 'currency'), SCALE)),
        ),
      async checkCredentials() {
        await balances();
      },
      async checkRecipient(recipient) {
        const wallet = findWallet('payout', recipient);
        if ('unfit' in wallet) return wallet;
        const reply = await client.get('/bank/resolve', { account_number: wallet.number, bank_code: wallet.code });
        // Paystack cannot look up every network, so its "no" does not show that the wallet is missing.
        if (reply.status === 400 || reply.status === 422) return { active: null, name: null };
        return { active: true, name: text(dataOf(reply), 'account_name') ?? null };
      },
      verify({ headers, body }) {
        const keys = [secret_key, ...previous_secret_keys];
        const matches = hmacMatches(headers['x-paystack-signature'], body, keys, { hash: 'sha512', encoding: 'hex' });
        // Paystack may send either of its two signatures, or both.
        const scheme = {
          secrets: [...webhook_secrets, ...keys],
          separator: '.',
          now: kit.now(),
          hash: 'sha512' as const,
        };
        return matches ? 'content' : timestampedProof(headers['paystack-signature'], body, scheme);
      },
      read({ body }) {
        const json = parseJson(body);
        return { observations: eventNews(required(json, 'event'), field(json, 'data')) };
      },
    };
  },
};

const payout = (client: Client): Operation => ({
  needs: ['phone'],
  optional: ['network', 'name', 'description'],
  networks: REACH.payout,
  currencies: PAYOUT_CURRENCIES,
  watchAfterSuccessMs: 30 * DAY,
  plan(request, { seed }) {
    const wallet = findWallet('payout', request, request.amount.currency);
    return 'unfit' in wallet ? wallet : { key: uuidFrom(seed), first: 'recipient' };
  },
  steps: {
    recipient: {
      resend: 'harmless',
      async run({ request }) {
        const wallet = findWallet('payout', request);
        if ('unfit' in wallet) return { refused: failure('invalid_request', { message: wallet.unfit }) };
        const reply = await client.post('/transferrecipient', {
          type: 'mobile_money',
          name: request.name ?? wallet.number,
          account_number: wallet.number,
          bank_code: wallet.code,
          currency: request.amount.currency,
        });
        if (!isAccepted(reply)) return refusalIn(reply, 'recipient');
        const recipient = required(reply.json, 'data.recipient_code');
        return { observations: [], save: { recipient }, next: { step: 'transfer' } };
      },
    },
    transfer: {
      resend: { sameKeyForMs: DAY, queryFirst: true },
      async run({ key, request, saved }) {
        const reply = await client.post('/transfer', {
          source: 'balance',
          reference: key,
          amount: toUnits(request.amount, SCALE),
          currency: request.amount.currency,
          recipient: given(saved.recipient, 'recipient'),
          reason: request.description,
        });
        return isAccepted(reply)
          ? { observations: transferNews(dataOf(reply)) }
          : (repeatIn(reply) ?? refusalIn(reply, 'payout'));
      },
    },
  },
  async query({ key }) {
    const reply = await client.get(path`/transfer/verify/${key}`);
    return { observations: isNotFound(reply) ? [NOT_FOUND] : transferNews(dataOf(reply)) };
  },
});

const refund = (client: Client): Operation => ({
  oneAtATime: true,
  watchAfterSuccessMs: 30 * DAY,
  plan: ({ amount }, { seed }) =>
    unfitAmount(amount, { decimals: decimalsOf(amount.currency) }) ?? { key: refundKey(seed), first: 'refund' },
  steps: {
    refund: {
      resend: 'never',
      async run({ key, request, parent }) {
        const reply = await client.post('/refund', {
          transaction: given(parent, 'payment').key,
          // Stated even for all of it: the default would also give back a fee that the payer bore.
          amount: toUnits(request.amount, SCALE),
          currency: request.amount.currency,
          merchant_note: key,
        });
        if (isAccepted(reply)) return { observations: refundNews(dataOf(reply)) };
        // A refund has no key at Paystack, so this "duplicate" does not say that it had ours.
        return repeatIn(reply) ? only({ kind: 'ask' }) : refusalIn(reply, 'refund');
      },
    },
  },
  async query(attempt) {
    const id = refOf(attempt, 'refund');
    if (!id) return findRefund(client, given(attempt.parent, 'payment'));
    const reply = await client.get(path`/refund/${id}`);
    return { observations: isNotFound(reply) ? [NOT_FOUND] : refundNews(dataOf(reply)) };
  },
});

/** A refund whose reply was lost is known in its payment's list by the note that it carries. */
async function findRefund(client: Client, payment: Attempt): Promise<Reply> {
  const rows = await client.rowsOf('/refund', given(refOf(payment, 'transaction'), 'transaction id'));
  if (!rows) throw new Error("Paystack did not give the list of the payment's refunds");
  const observations = listedRefundNews(rows, payment.refs).filter((news) => news.parent);
  return { observations: observations.length > 0 ? observations : [NOT_FOUND] };
}

function eventNews(event: string, data: Json | undefined): Observation[] {
  if (event === 'charge.success') return [transactionNews(data)];
  if (event.startsWith('transfer.')) return transferNews(data);
  const isDispute = event.startsWith('charge.dispute.');
  if (!isDispute && !event.startsWith('refund.')) return [];
  const about = refs({ key: required(data, 'transaction_reference', 'transaction.reference') });
  // Refund events have no id, so two equal refunds can look alike. The payment's list tells them apart.
  const ask: Observation = { about, operation: 'collection', kind: 'ask', providerStatus: event };
  return isDispute ? [...disputeNews(data, about), ask] : [ask];
}

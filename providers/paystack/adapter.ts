import { z } from 'zod';
import {
  type Adapter,
  banksSetting,
  chooseBank,
  field,
  fromUnits,
  hmacMatches,
  type Json,
  list,
  type MappedBank,
  type Observation,
  parseJson,
  refs,
  reportingUnlisted,
  required,
  setting,
  signed,
  timestampedProof,
} from '../../src/adapter/index.js';
import { BANK_MARKETS } from './banks.js';
import { connect, dataOf } from './client.js';
import { collection } from './collection.js';
import { statement, sweep } from './lists.js';
import { holderOf, payout } from './payout.js';
import { refund } from './refund.js';
import { disputeNews, SCALE, transactionNews, transferNews } from './statuses.js';
import { findWallet } from './wallets.js';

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
  banks: banksSetting(BANK_MARKETS),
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
  open({ secret_key, previous_secret_keys, webhook_secrets, banks }, kit) {
    const client = connect(secret_key, kit);
    const balances = async () => list(dataOf(await client.get('/balance')));
    return {
      redact: ['otp', 'authorization_code', 'access_code', 'signature', 'account_number', 'account_name', 'name'],
      callbacks: 'signed',
      operations: reportingUnlisted({
        collection: collection(client),
        payout: payout(client, banks),
        refund: refund(client),
      }),
      sweep: sweep(client),
      statement: statement(client),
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
        // Paystack cannot look up every network, so its "no" does not show that the wallet is missing.
        return (await holderOf(client, 'wallet', wallet.code, wallet.number)) ?? { active: null, name: null };
      },
      async checkBankAccount(account) {
        const bank = chooseBank(banks, account);
        if ('unfit' in bank) return bank;
        return (
          (await holderOf(client, 'bank', bank.provider_code, account.bank.account_number)) ?? {
            active: false,
            name: null,
          }
        );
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
        return { observations: eventNews(required(json, 'event'), field(json, 'data'), banks) };
      },
    };
  },
};

function eventNews(event: string, data: Json | undefined, banks: MappedBank[]): Observation[] {
  if (event === 'charge.success') return [transactionNews(data)];
  if (event.startsWith('transfer.')) return transferNews(data, banks);
  const isDispute = event.startsWith('charge.dispute.');
  if (!isDispute && !event.startsWith('refund.')) return [];
  const about = refs({ key: required(data, 'transaction_reference', 'transaction.reference') });
  // Refund events have no id, so two equal refunds can look alike. The payment's list tells them apart.
  const ask: Observation = { about, operation: 'collection', kind: 'ask', providerStatus: event };
  return isDispute ? [...disputeNews(data, about), ask] : [ask];
}

import { z } from 'zod';
import {
  type Adapter,
  banksSetting,
  chooseBank,
  countrySetting,
  field,
  type Json,
  type Observation,
  parseJson,
  refs,
  reportingUnlisted,
  sameSecret,
  setting,
  text,
} from '../../src/adapter/index.js';
import { BANK_MARKETS } from './banks.js';
import { Client } from './client.js';
import { collection } from './collection.js';
import { statement, sweep } from './lists.js';
import { holderOf, payout } from './payout.js';
import { refund } from './refund.js';
import { balanceIn, flwRefOf, transactionFinding, transactionOf, transferNews } from './statuses.js';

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
  banks: banksSetting(BANK_MARKETS),
});

type Settings = z.infer<typeof settings>;

const PERSONAL = ['account_number', 'account_name', 'full_name', 'fullname', 'beneficiary_name', 'meta'];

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
  open({ secret_key, secret_hashes, default_sender, banks }, kit) {
    const client = new Client(secret_key, kit);
    return {
      redact: ['verif-hash', 'token', 'embedtoken', 'life_time_token', 'card_tokens', ...PERSONAL],
      callbacks: 'signed',
      operations: reportingUnlisted({
        collection: collection(client),
        payout: payout(client, { default_sender, banks }),
        refund: refund(client),
      }),
      sweep: sweep(client),
      statement: statement(client),
      async balance() {
        const { rows } = await client.get('/balances');
        return rows.flatMap(balanceIn);
      },
      async checkBankAccount(account) {
        const bank = chooseBank(banks, account);
        return 'unfit' in bank ? bank : holderOf(client, bank.provider_code, account.bank.account_number);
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

/** What a callback claims, in the v3 shapes or the older flat ones. */
function cuesIn(json: Json | undefined): Observation[] {
  const data = field(json, 'data') ?? field(json, 'transfer') ?? json;
  const providerStatus = text(data, 'status');
  const key = text(data, 'tx_ref', 'txRef');
  if (key) return [{ about: refs({ key }), operation: 'collection', providerStatus, ...transactionFinding(data) }];
  const reference = text(data, 'reference');
  if (reference) return [{ ...transferNews(data, []), about: refs({ key: reference }), operation: 'payout' }];
  // News of a refund or chargeback names its payment only by Flutterwave's ids.
  const about = refs({ transaction: transactionOf(data), flw_ref: flwRefOf(data) });
  if (about.length > 0) return [{ about, operation: 'collection', providerStatus, kind: 'ask' }];
  if (text(json, 'event')) return [];
  throw new Error('The callback names no event, transaction or transfer');
}

import {
  type Adapter,
  type Attempt,
  alreadyHad,
  DAY,
  field,
  given,
  HOUR,
  type Operation,
  only,
  type Provider,
  parseJson,
  plainText,
  type RawCall,
  type Reading,
  type Refusal,
  type Reply,
  sameMoney,
  unfitAmount,
  unfitPhone,
} from '../../src/adapter/index.js';
import { B2B_PATH, merchantFields, unfitMerchant } from './b2b.js';
import { incoming, pull, registerPull, registerUrls } from './c2b.js';
import {
  answerAt,
  queryByCommand,
  queryByOriginator,
  queryStatus,
  queued,
  queuedUnderTheirId,
  refused,
} from './commands.js';
import { connect, type Daraja, isQueued, unanswered } from './daraja.js';
import { collection } from './push.js';
import { keyOf, MERCHANT_LIMITS, PAYOUT_LIMITS, REACH } from './requests.js';
import { balanceResult, pushResult, statusResult, transferResult } from './results.js';
import { type Settings, settings, WORKING_WALLET, walletNames, walletOf } from './settings.js';
import { isDuplicate } from './statuses.js';

export const mpesa: Adapter<Settings> = {
  name: 'mpesa',
  title: 'M-Pesa (Kenya)',
  settings,
  baseUrl: (mode) => (mode === 'live' ? 'https://api.safaricom.co.ke' : 'https://sandbox.safaricom.co.ke'),
  open(settings, kit) {
    const daraja = connect(settings, kit);
    const provider: Provider = {
      country: 'KE',
      // A queue timeout echoes our whole request.
      redact: ['Password', 'SecurityCredential', 'CallBackURL', 'ResultURL', 'QueueTimeOutURL'],
      callbacks: 'secret',
      operations: { collection: collection(daraja) },
      verify: () => 'unsigned',
      read: (call) => read(call, settings),
      acknowledge,
      async checkCredentials() {
        // Logging in afresh would cancel the token that running instances share.
        await kit.cached(daraja.token);
      },
      wallets: { names: () => walletNames(settings) },
      register: () => register(daraja),
      sweep: settings.pull_number ? (from, to, cursor) => pull(daraja, from, to, cursor) : undefined,
    };
    if (!settings.initiator_name) return provider;
    const operations = { payout: payout(daraja), refund: reversal(daraja), incoming: receiptCheck(daraja) };
    return { ...provider, operations: { ...provider.operations, ...operations }, balance: () => queryBalance(daraja) };
  },
};

function payout(daraja: Daraja): Operation {
  const { initiator_name, payout_command, pays_merchants } = daraja.settings;
  const shortcode = payoutShortcode(daraja);

  async function send({ key, request, callbackUrl }: Attempt): Promise<Reply | Refusal> {
    const reply = await daraja.post('/mpesa/b2c/v3/paymentrequest', {
      OriginatorConversationID: key,
      InitiatorName: initiator_name,
      ...answerAt(daraja, callbackUrl),
      CommandID: payout_command,
      Amount: request.amount.amount,
      PartyA: shortcode,
      PartyB: given(request.phone, 'phone').digits,
      Remarks: plainText(request.description, 100, 'Payout'),
    });
    if (isDuplicate(reply)) return alreadyHad();
    return isQueued(reply) ? queued(reply) : refused(reply);
  }

  async function payMerchant(attempt: Attempt): Promise<Reply | Refusal> {
    const from = { Initiator: initiator_name, PartyA: shortcode, ...answerAt(daraja, attempt.callbackUrl) };
    return queuedUnderTheirId(await daraja.post(B2B_PATH, { ...from, ...merchantFields(attempt) }));
  }

  return {
    needs: ['phone'],
    optional: pays_merchants ? ['description', 'merchant'] : ['description'],
    networks: REACH,
    currencies: ['KES'],
    plan(request, { seed }) {
      const key = keyOf(seed, 19);
      if (request.merchant) {
        const plan = { key, first: 'payMerchant', wallet: WORKING_WALLET };
        return unfitMerchant(request) ?? unfitAmount(request.amount, MERCHANT_LIMITS) ?? plan;
      }
      const plan = { key, first: 'send', wallet: walletOf(daraja.settings, 'payout') };
      return unfitPhone(request, '254') ?? unfitAmount(request.amount, PAYOUT_LIMITS) ?? plan;
    },
    steps: {
      // Safaricom does not say how long it remembers an id.
      send: { resend: { sameKeyForMs: HOUR }, run: send },
      // B2B takes no id of ours, so nothing stops a second payment.
      payMerchant: { resend: 'never', run: payMerchant },
    },
    query: (attempt) => queryByOriginator(daraja, attempt, shortcode),
    answersByCallback: true,
    // Safaricom can reverse a payout on request, and posts nothing when it does.
    watchAfterSuccessMs: 7 * DAY,
  };
}

function reversal(daraja: Daraja): Operation {
  const { shortcode, initiator_name } = daraja.settings;

  async function reverse({ request, parent, callbackUrl }: Attempt): Promise<Reply | Refusal> {
    const reply = await daraja.post('/mpesa/reversal/v1/request', {
      Initiator: initiator_name,
      ...answerAt(daraja, callbackUrl),
      CommandID: 'TransactionReversal',
      TransactionID: given(parent?.receipt, "collection's receipt"),
      Amount: request.amount.amount,
      ReceiverParty: shortcode,
      RecieverIdentifierType: '11',
      Remarks: 'Refund',
    });
    return queuedUnderTheirId(reply);
  }

  return {
    currencies: ['KES'],
    plan({ amount }, { seed, parent }) {
      if (!parent?.receipt) {
        const unfit = 'M-Pesa reverses a payment by its receipt, and none has arrived for this one. Send a payout.';
        return { field: 'receipt', unfit };
      }
      const wallet = walletOf(daraja.settings, 'collection');
      if (sameMoney(amount, parent.request.amount)) return { key: keyOf(seed, 19), first: 'reverse', wallet };
      return { field: 'amount', unfit: 'M-Pesa reverses only a whole payment. Refund all of it, or send a payout.' };
    },
    // M-Pesa refuses a second reversal, but does not say whether the first was ours, so a resend would prove nothing.
    steps: { reverse: { resend: 'never', run: reverse } },
    query: (attempt) => queryByOriginator(daraja, attempt, shortcode),
    answersByCallback: true,
  };
}

const receiptCheck = (daraja: Daraja): Pick<Operation, 'query' | 'answersByCallback'> => ({
  query: (attempt) => queryStatus(daraja, attempt, daraja.settings.shortcode, { TransactionID: attempt.key }),
  answersByCallback: true,
});

async function queryBalance(daraja: Daraja): Promise<'by_callback'> {
  const command = { CommandID: 'AccountBalance', PartyA: payoutShortcode(daraja), Remarks: 'Balance' };
  const reply = await queryByCommand(
    daraja,
    '/mpesa/accountbalance/v1/query',
    `${daraja.kit.callbackUrl}/balance`,
    command,
  );
  if (!isQueued(reply)) throw unanswered(reply);
  return 'by_callback';
}

async function register(daraja: Daraja): Promise<string> {
  const { initiator_name, pull_number } = daraja.settings;
  if (!initiator_name && !pull_number) {
    throw new Error(
      'C2B payments are checked with Transaction Status. Set initiator_name and its credential first, ' +
        'or set pull_number to register the Pull API alone.',
    );
  }
  const done: string[] = [];
  if (initiator_name) done.push(await registerUrls(daraja));
  if (pull_number) done.push(await registerPull(daraja));
  return done.join(' ');
}

function read({ body, suffix, own }: RawCall, settings: Settings): Reading {
  const json = parseJson(body);
  const result = field(json, 'Result');
  if (!own) {
    if (suffix === 'validation') return { observations: [], asksConsent: true };
    if (suffix === 'balance') return { observations: [], balances: balanceResult(result) };
    return { observations: suffix === 'confirmation' ? incoming(json, settings) : [] };
  }
  const { attempt, operation, answers } = own;
  if (operation === 'collection') return { observations: pushResult(field(json, 'Body.stkCallback')) };
  if (operation === 'capture' || operation === 'cancel') return { observations: [] };
  // A request that timed out in M-Pesa's queue may still be carried out.
  if (suffix === 'timeout') return only({ kind: answers === 'step' ? 'ask' : 'unknown' });
  if (answers === 'step' && operation !== 'incoming')
    return { observations: transferResult(result, attempt, operation) };
  return { observations: statusResult(result, attempt, operation, settings) };
}

function acknowledge({ suffix }: RawCall, consent: boolean) {
  if (suffix === 'validation' && !consent) return { ResultCode: 'C2B00016', ResultDesc: 'Rejected' };
  return { ResultCode: '0', ResultDesc: 'Accepted' };
}

const payoutShortcode = ({ settings }: Daraja): string => settings.payout_shortcode ?? settings.shortcode;

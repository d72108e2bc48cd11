import {
  type Adapter,
  type Attempt,
  alreadyHad,
  DAY,
  failure,
  field,
  given,
  HOUR,
  MINUTE,
  type Next,
  NOT_FOUND,
  type Observation,
  type Operation,
  only,
  path,
  plainText,
  type Refusal,
  type Reply,
  reportingUnlisted,
  type Step,
  text,
  unfitAmount,
  uuidFrom,
  withUnlisted,
} from '../../src/adapter/index.js';
import { type Account, get, post, publicKey, type Settings, schema } from './account.js';
import { balance, walletBalances } from './balances.js';
import { instructionFor } from './instructions.js';
import { chooseNetwork } from './networks.js';
import { REMITTANCE_FIELDS, recipientDetails, remittanceParties, senderOf } from './remittance.js';
import { judgeSignature } from './signatures.js';
import { failureCode, fromPayment, nounOf, readCallback, refusalIn, unanswered } from './statuses.js';
import { closures, predictNetwork } from './toolkit.js';
import { walletStatements } from './wallet-statements.js';

/** pawaPay sets no time limit on its duplicate guard. */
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
      redact: ['preAuthorisationCode', 'sender', 'recipientDetails'],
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
      wallets: {
        names: (currency) => [
          ...new Set(settings.networks.flatMap((one) => (one.currency === currency ? one.country : []))),
        ],
        balances: () => walletBalances(account),
      },
      statement: walletStatements(account),
      predictNetwork: (phone) => predictNetwork(account, phone),
      closures: () => closures(account),
      checkCredentials: () => checkConfiguration(account),
    };
  },
};

function collection(account: Account): Operation {
  const deposit = async (attempt: Attempt, preAuthorisationCode?: string) => {
    const returnUrl = attempt.saved.approval === 'redirect' ? attempt.request.return_url : undefined;
    const fields = { ...walletFields(attempt, 'payer'), preAuthorisationCode };
    const result = await start(account, attempt, { ...fields, successfulUrl: returnUrl, failedUrl: returnUrl });
    return 'refused' in result ? result : instructed(account, attempt, result);
  };
  const resend = { sameKeyForMs: HOUR };
  return {
    needs: ['phone'],
    optional: ['network', 'description', 'return_url'],
    networks: account.settings.networks,
    plan: planFor(account, 'collection'),
    steps: {
      send: { resend, run: (attempt) => deposit(attempt) },
      askForCode: { resend: 'harmless', run: async () => ({ observations: [], next: ASK_FOR_CODE }) },
      sendWithCode: { resend, run: deposit },
    },
    async query(attempt) {
      const found = await lookUpPayment(account, attempt);
      if (found.kind !== 'not_found') return instructed(account, attempt, { observations: [found] });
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

/** Adds what the payer must dial to a deposit that waits for them. */
async function instructed(account: Account, { saved }: Attempt, reply: Reply): Promise<Reply> {
  const [news, ...rest] = reply.observations;
  if (news?.kind !== 'pending' || saved.approval !== 'prompt') return reply;
  const message = await instructionFor(account, saved.provider);
  return message
    ? { ...reply, observations: [{ ...news, nextAction: { type: 'instruction', message } }, ...rest] }
    : reply;
}

function payout(account: Account): Operation {
  const { remittances } = account.settings;
  const planPayout = planFor(account, 'payout');
  const run: Step['run'] = (attempt) =>
    start(
      account,
      attempt,
      attempt.saved.noun === 'remittance'
        ? { ...walletFields(attempt, 'recipient', recipientDetails(attempt.request)), sender: senderOf(attempt) }
        : walletFields(attempt, 'recipient'),
    );
  return {
    needs: ['phone'],
    optional: remittances ? ['network', 'description', 'sender', 'recipient'] : ['network', 'description'],
    providerFields: remittances ? REMITTANCE_FIELDS : undefined,
    networks: account.settings.networks,
    plan(request, context) {
      const plan = planPayout(request, context);
      if ('unfit' in plan || !remittances || !request.sender) return plan;
      const forwards = remittanceParties(request);
      // The noun is saved, because a remittance can be queried only under `/remittances`.
      return 'unfit' in forwards ? forwards : { ...plan, forwards, saved: { ...plan.saved, noun: 'remittance' } };
    },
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
  const run: Step['run'] = async ({ parent }) => {
    const payment = given(parent, 'payment');
    const reply = await post(account, path`/v2/${nounOf(payment)}s/fail-enqueued/${payment.key}`);
    // The cancel is only accepted so far. The payment's own status will say whether it was cancelled.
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

function walletFields({ request, saved }: Attempt, party: 'payer' | 'recipient', names?: object) {
  const accountDetails = { phoneNumber: given(request.phone, 'phone').digits, provider: saved.provider };
  const message = plainText(request.description, 22, '');
  return {
    [party]: { type: 'MMO', accountDetails, recipientDetails: names },
    customerMessage: message.length < 4 ? undefined : message,
  };
}

async function start(account: Account, attempt: Attempt, fields: object): Promise<Reply | Refusal> {
  const { amount, reference } = attempt.request;
  const noun = nounOf(attempt);
  // A remittance has our reference in its `sender`.
  const clientReferenceId = noun === 'remittance' ? undefined : reference;
  const reply = await post(account, `/v2/${noun}s`, {
    [`${noun}Id`]: attempt.key,
    ...amount,
    clientReferenceId,
    ...fields,
  });
  const status = reply.status < 300 ? text(reply.json, 'status') : undefined;
  if (status === 'DUPLICATE_IGNORED') return alreadyHad();
  if (status === 'ACCEPTED') {
    const linkFollows = text(reply.json, 'nextStep') === 'GET_AUTH_URL';
    return { observations: [fromPayment(reply.json, attempt.key), ...(linkFollows ? [ASK] : [])] };
  }
  const refusal = refusalIn(reply);
  if (!refusal && status && status !== 'REJECTED')
    return { observations: [{ about: [], kind: 'unknown', unlisted: status }] };
  if (!refusal) throw unanswered(reply);
  // pawaPay may reject a repeat for another cause before it notices the repeat. A restored database does not know what
  // it sent, so every rejection is checked with a query.
  const earlier = await lookUpPayment(account, attempt).catch(() => undefined);
  return earlier && earlier.kind !== 'not_found' ? { observations: [earlier], duplicate: true } : refusal;
}

async function lookUpPayment(account: Account, attempt: Attempt): Promise<Observation> {
  const { key } = attempt;
  const json = await get(account, path`/v2/${nounOf(attempt)}s/${key}`);
  if (text(json, 'status') === 'NOT_FOUND') return NOT_FOUND;
  if (text(json, 'status') === 'FOUND') return fromPayment(field(json, 'data'), key);
  // Thrown, since `start` must not take this for a payment that pawaPay has.
  const error = new Error('pawaPay answered the status query with neither FOUND nor NOT_FOUND');
  throw withUnlisted(error, { status: 200 }, failureCode(json) ?? text(json, 'status'));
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

/** Payouts to wallets and bank accounts, and the look-up of who holds a bank account. */
import {
  alreadyHad,
  type Attempt,
  cutTo,
  DAY,
  exactNumber,
  failure,
  field,
  given,
  HOUR,
  type MappedBank,
  NOT_FOUND,
  type Operation,
  path,
  type Recipient,
  refOf,
  type Refusal,
  type Reply,
  text,
  unfitAmount,
  uuidFrom,
} from '../../src/adapter/index.js';
import { findBankRoute } from './banks.js';
import { type Client, worked } from './client.js';
import { partiesOf, type UsualSender } from './parties.js';
import { refusalIn, transferNews, unanswered } from './statuses.js';
import { findRoute, REACH, WALLET_CURRENCIES } from './wallets.js';

type Settings = { banks: MappedBank[]; default_sender?: UsualSender };

/** Flutterwave's sandbox leaves a transfer pending for ever, unless its reference asks for an outcome. */
const SANDBOX_SUCCESS = '_PMCKDU_1';

export const payout = (client: Client, settings: Settings): Operation => ({
  needs: ['phone'],
  optional: ['bank', 'network', 'name', 'email', 'description', 'sender', 'recipient'],
  networks: REACH.payout,
  banks: settings.banks,
  providerFields: {
    branch_code: {
      description: "Flutterwave's code for the branch. Banks in Ghana and several other countries need it.",
    },
    sender_id_type: { description: "Flutterwave's code for the kind of the sender's document, for a bank in Kenya." },
  },
  currencies: [...new Set([...WALLET_CURRENCIES, ...settings.banks.map(({ currency }) => currency)])],
  watchAfterSuccessMs: 30 * DAY,
  plan(request, { seed }) {
    const route = request.bank ? findBankRoute(settings.banks, request) : findRoute('payout', request);
    if ('unfit' in route) return route;
    const parties = partiesOf(request, settings.default_sender);
    if ('unfit' in parties) return parties;
    const key = uuidFrom(seed) + (client.kit.mode === 'test' ? SANDBOX_SUCCESS : '');
    const plan = { key, first: 'transfer', saved: route, forwards: parties.forwards };
    return unfitAmount(request.amount, { decimals: 0 }) ?? plan;
  },
  steps: {
    // Flutterwave refuses a used reference, but does not say for how long.
    transfer: { resend: { sameKeyForMs: HOUR, queryFirst: true }, run: (attempt) => send(client, settings, attempt) },
  },
  async query(attempt) {
    const id = refOf(attempt, 'transfer');
    const { rows } = await (id
      ? client.get(path`/transfers/${id}`)
      : client.get('/transfers', { reference: attempt.key }));
    const ours = rows.find((row) => text(row, 'reference') === attempt.key);
    const news = ours ? transferNews(ours, settings.banks) : NOT_FOUND;
    if (news.kind === 'succeeded') return { observations: [news], save: { paid: 'yes' } };
    if (news.kind !== 'failed' || !attempt.saved.paid) return { observations: [news] };
    // There is no status for a returned payout: it turns from SUCCESSFUL to FAILED.
    const { about, providerStatus, payee, payeeBank } = news;
    return { observations: [{ about, providerStatus, payee, payeeBank, kind: 'undone' }] };
  },
});

async function send(client: Client, settings: Settings, { key, request, saved }: Attempt): Promise<Reply | Refusal> {
  const { amount, currency } = request.amount;
  const parties = partiesOf(request, settings.default_sender);
  if ('unfit' in parties) return { refused: failure('invalid_request', { message: parties.unfit }) };
  const number = request.bank?.account_number ?? given(request.phone, 'phone').digits;
  const reply = await client.post('/transfers', {
    reference: key,
    account_bank: saved.network,
    account_number: number,
    destination_branch_code: request.bank && request.provider_fields?.branch_code,
    amount: exactNumber(amount),
    currency,
    debit_currency: currency,
    // A Nigerian bank supplies the holder's name. We send none, so that the name in the reply is certainly the bank's.
    beneficiary_name: currency === 'NGN' ? undefined : (cutTo(100, request.name) ?? number),
    narration: cutTo(100, request.description),
    meta: parties.meta,
  });
  const made = () => ({ observations: [transferNews(field(reply.json, 'data'), settings.banks)] });
  if (worked(reply)) return made();
  if (/already exists|duplicate/i.test(text(reply.json, 'message') ?? '')) return alreadyHad();
  // If the error includes a transfer, Flutterwave did create one, and that transfer's status decides.
  const hasTransfer = text(reply.json, 'data.reference') === key && text(reply.json, 'data.status');
  return hasTransfer ? made() : refusalIn(reply, 'payout');
}

const NO_SUCH_ACCOUNT =
  /account (number )?(is invalid|could not be validated|not found|resolve failed)|invalid account/i;

export async function holderOf(client: Client, account_bank: string, account_number: string): Promise<Recipient> {
  const reply = await client.post('/accounts/resolve', { account_number, account_bank });
  if (worked(reply)) return { active: true, name: text(reply.json, 'data.account_name') ?? null };
  // Flutterwave also uses 400 for its own faults, and to refuse our address, so the message must blame the number.
  if (reply.status === 400 && NO_SUCH_ACCOUNT.test(text(reply.json, 'message') ?? ''))
    return { active: false, name: null };
  throw unanswered(reply);
}

/** Payouts to wallets and bank accounts, and the look-up of who holds one. */
import {
  chooseBank,
  DAY,
  failure,
  given,
  lookUp,
  type MappedBank,
  NOT_FOUND,
  type Operation,
  path,
  type Recipient,
  required,
  type TransferRequest,
  text,
  toUnits,
  type Unfit,
  uuidFrom,
} from '../../src/adapter/index.js';
import { RECIPIENT_TYPES } from './banks.js';
import { type Client, dataOf, isAccepted } from './client.js';
import { reasonIn, isNotFound, refusalIn, repeatIn } from './errors.js';
import { SCALE, transferNews } from './statuses.js';
import { findWallet, PAYOUT_CURRENCIES, REACH } from './wallets.js';

/**
 * The bank's code is saved with the attempt, so that a later change to the account's table cannot redirect the payout.
 */
function planBank(banks: MappedBank[], request: TransferRequest): { type: string; bank: string } | Unfit {
  const bank = chooseBank(banks, request, request.amount.currency);
  if ('unfit' in bank) return bank;
  const type = lookUp(RECIPIENT_TYPES, bank.country);
  if (!type) return { field: 'country', unfit: `Paystack pays banks in ${Object.keys(RECIPIENT_TYPES).join(', ')}.` };
  if (bank.lookUp || request.name) return { type, bank: bank.provider_code };
  return {
    field: 'name',
    unfit: `A bank in ${bank.country} needs the holder's name. Send it with "verify_name": false.`,
  };
}

function unfitWallet(request: TransferRequest): Unfit | undefined {
  const { currency } = request.amount;
  if (!PAYOUT_CURRENCIES.includes(currency))
    return { field: 'currency', unfit: `Paystack pays wallets in ${PAYOUT_CURRENCIES.join(' and ')}. Pay a "bank".` };
  const wallet = findWallet('payout', request, currency);
  return 'unfit' in wallet ? wallet : undefined;
}

export const payout = (client: Client, banks: MappedBank[]): Operation => ({
  needs: ['phone'],
  optional: ['bank', 'network', 'name', 'description'],
  networks: REACH.payout,
  banks,
  currencies: [...new Set([...PAYOUT_CURRENCIES, ...banks.map(({ currency }) => currency)])],
  watchAfterSuccessMs: 30 * DAY,
  swept: true,
  plan(request, { seed }) {
    const plan = { key: uuidFrom(seed), first: 'recipient' };
    if (!request.bank) return unfitWallet(request) ?? plan;
    const saved = planBank(banks, request);
    return 'unfit' in saved ? saved : { ...plan, saved };
  },
  steps: {
    recipient: {
      resend: 'harmless',
      async run({ request, saved }) {
        const payee = request.bank
          ? { code: given(saved.bank, 'bank'), number: request.bank.account_number }
          : findWallet('payout', request);
        if ('unfit' in payee) return { refused: failure('invalid_request', { message: payee.unfit }) };
        const reply = await client.post('/transferrecipient', {
          type: saved.type ?? 'mobile_money',
          name: request.name ?? payee.number,
          account_number: payee.number,
          bank_code: payee.code,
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
          ? { observations: transferNews(dataOf(reply), banks) }
          : (repeatIn(reply) ?? refusalIn(reply, 'payout'));
      },
    },
  },
  async query({ key }) {
    const reply = await client.get(path`/transfer/verify/${key}`);
    return { observations: isNotFound(reply) ? [NOT_FOUND] : transferNews(dataOf(reply), banks) };
  },
});

/** Paystack also uses 400 for its own faults, and to refuse our address, so only some messages speak of the number. */
const CANNOT_RESOLVE = {
  bank: (message: string) => reasonIn(message) === 'invalid_account' || /bank code/i.test(message),
  // Its words for a network that it cannot look up are unconfirmed.
  wallet: (message: string) => !/error occurr?ed|time(d )?out|unavailable/i.test(message),
};

/** Undefined where Paystack says that it cannot resolve the number. Any other refusal is thrown. */
export async function holderOf(
  client: Client,
  kind: keyof typeof CANNOT_RESOLVE,
  bank_code: string,
  account_number: string,
): Promise<Recipient | undefined> {
  const reply = await client.get('/bank/resolve', { account_number, bank_code });
  const isRefused = [400, 422].includes(reply.status) && reply.json;
  if (isRefused && CANNOT_RESOLVE[kind](text(reply.json, 'message') ?? '')) return undefined;
  return { active: true, name: text(dataOf(reply), 'account_name') ?? null };
}

/** Turns the results of pushes, payouts, reversals, status queries and balance requests into observations. */
import {
  type Attempt,
  balanceOf,
  type Finding,
  type Json,
  lookUp,
  type Money,
  money,
  type Observation,
  refOf,
  refs,
  type Success,
  text,
} from '../../src/adapter/index.js';
import { valuesNamed } from './daraja.js';
import { isBetweenOrganisations, isCustomerPayment, isOwnShortcode, mayBeSettlement, type Party } from './payers.js';
import type { Settings } from './settings.js';
import {
  ALREADY_REVERSED,
  failureOf,
  NO_SUCH_TRANSACTION,
  NO_VERDICT,
  PAID,
  QUERY_FAULTS,
  UNPAID_STATUSES,
  unpaidPush,
} from './statuses.js';

type Result = Json | undefined;

const parameters = (result: Result, name: string) => valuesNamed(result, 'ResultParameters.ResultParameter', name);
const parameter = (result: Result, name: string) => parameters(result, name)[0];
const shillings = (amount: string | undefined): Success['amount'] => (amount ? money(amount, 'KES') : 'not_reported');
const differ = (theirs: string | undefined, ours: string | undefined) => !!theirs && !!ours && theirs !== ours;

/** A party reads "number - name", and a customer's number may be masked. */
function partyIn(party = ''): Party {
  const [number, ...name] = party.split(/[-–]/);
  return { number: number?.replace(/[\s+]/g, '') || undefined, name: name.join('-') };
}

/** M-Pesa may show a till under its store's number, which would look like another payee, so no till is reported. */
function payeeOf({ number = '' }: Party, { request: { merchant } }: Attempt): string | undefined {
  if (merchant?.kind === 'till') return undefined;
  return (merchant ? /^\d{4,}$/ : /^[\d*]{9,}$/).test(number) ? number : undefined;
}

const nameOf = ({ name }: Party) => name?.trim() || undefined;

/** A charge reads `name|KES|figure` in a status result, and may be the bare figure in a B2B result. */
function feeIn(result: Result): Money | undefined {
  const fee = /(?:^|\|KES\|)(\d+(?:\.\d+)?)$/.exec(parameter(result, 'DebitPartyCharges') ?? '')?.[1];
  return fee ? money(fee, 'KES') : undefined;
}

/** The parties in a status result. Some results give the credit party as a second debit party. */
function parties(result: Result): { payer: Party; payee: Party } {
  const [first, ...others] = parameters(result, 'DebitPartyName');
  const payer = { ...partyIn(first), account: parameter(result, 'DebitAccountType') };
  const second = others.find((party) => partyIn(party).number !== payer.number);
  return { payer, payee: partyIn(parameter(result, 'CreditPartyName') ?? second) };
}

/** Where there is no receipt M-Pesa sends a filler that ends in zeros, and that many results share. */
export const realReceipt = (id: string | undefined): string | undefined => (id?.endsWith('000000') ? undefined : id);

/** Reads the body of an STK callback, or the answer to an STK query, which has no amount and no receipt. */
export function pushResult(result: Result): Observation[] {
  const code = text(result, 'ResultCode');
  if (code === undefined) return [];
  const checkout = text(result, 'CheckoutRequestID');
  const subject = { operation: 'collection', providerStatus: code, providerReference: checkout } as const;
  if (code !== PAID)
    return [{ ...subject, about: refs({ checkout }), ...unpaidPush(code, text(result, 'ResultDesc')) }];
  const item = (name: string) => valuesNamed(result, 'CallbackMetadata.Item', name)[0];
  const receipt = realReceipt(item('MpesaReceiptNumber'));
  const paid = { amount: shillings(item('Amount')), receipt, payer: item('PhoneNumber') };
  return [{ ...subject, about: refs({ checkout, receipt }), kind: 'succeeded', ...paid }];
}

const isB2c = ({ request }: Attempt) => request.type === 'payout' && !request.merchant;

/** The `OriginatorConversationID` of a B2C payment is our key. That of a B2B payment or reversal is Safaricom's choice. */
export const originatorOf = (attempt: Attempt): string | undefined =>
  isB2c(attempt) ? attempt.key : refOf(attempt, 'originator');

/** Reads the result of a payout or a reversal, posted to that request's own URL. */
export function transferResult(result: Result, attempt: Attempt, operation: 'payout' | 'refund'): Observation[] {
  const code = text(result, 'ResultCode');
  if (code === undefined) return [];
  const subject = { operation, providerStatus: code };
  const originator = text(result, 'OriginatorConversationID');
  const isAnothers =
    differ(originator, originatorOf(attempt)) ||
    differ(parameter(result, 'OriginalTransactionID'), attempt.parent?.receipt);
  const table = attempt.request.merchant ? 'merchant' : operation;
  const receiver = partyIn(parameter(result, 'ReceiverPartyPublicName'));
  const finding = code === PAID ? transferred(result, receiver) : failureOf(table, code, text(result, 'ResultDesc'));
  const ask: Observation = { ...subject, about: [], kind: 'ask' };
  if (isAnothers || text(result, 'ResultType') === '1' || NO_VERDICT.includes(code)) return [ask];
  if (!finding) return [{ ...subject, about: [], kind: 'unknown', unlisted: code }, ask];

  const conversation = text(result, 'ConversationID');
  const about = refs({
    conversation,
    originator: isB2c(attempt) ? undefined : originator,
    receipt: finding.kind === 'succeeded' ? finding.receipt : undefined,
  });
  const payee = payeeOf(receiver, attempt);
  const verdict = { ...subject, about, providerReference: conversation, payee, ...finding };
  if (code !== ALREADY_REVERSED || !attempt.parent) return [verdict];
  // A reversal is never sent twice, so the one that came first was made outside the gateway.
  return [verdict, { operation: 'collection', about: attempt.parent.refs, providerStatus: code, kind: 'undone' }];
}

const transferred = (result: Result, receiver: Party): Success => ({
  kind: 'succeeded',
  fee: feeIn(result),
  paidTo: nameOf(receiver),
  amount: shillings(parameter(result, 'TransactionAmount') ?? parameter(result, 'Amount')),
  receipt: realReceipt(parameter(result, 'TransactionReceipt') ?? text(result, 'TransactionID')),
});

/** Reads a Transaction Status result. Its outer code and ids belong to the query, and its parameters to the payment. */
export function statusResult(
  result: Result,
  attempt: Attempt,
  operation: 'payout' | 'refund' | 'incoming',
  settings: Settings,
): Observation[] {
  const code = text(result, 'ResultCode');
  if (code === undefined) return [];
  const status = parameter(result, 'TransactionStatus');
  const subject = { operation, about: [], providerStatus: status ?? code };
  if (NO_SUCH_TRANSACTION.includes(code)) return [{ ...subject, kind: 'not_found' }];
  if (QUERY_FAULTS.includes(code)) return [{ ...subject, kind: 'unknown' }];
  if (code !== PAID) return [{ ...subject, kind: 'unknown', unlisted: code, unlistedIsError: true }];

  const receipt = realReceipt(parameter(result, 'ReceiptNo'));
  const isAnothers = operation === 'incoming' ? differ(receipt, attempt.key) : namesAnother(result, receipt, attempt);
  if (isAnothers || text(result, 'ResultType') === '1') return [{ ...subject, kind: 'unknown' }];
  const receiver = operation === 'payout' ? parties(result).payee : partyIn();
  const payee = payeeOf(receiver, attempt);
  if (status !== 'Completed') {
    return [{ ...subject, payee, ...(lookUp(UNPAID_STATUSES, status) ?? { kind: 'unknown', unlisted: status }) }];
  }
  if (operation === 'incoming') {
    return [{ ...subject, about: refs({ receipt: attempt.key }), ...received(result, attempt.key, settings) }];
  }
  return [
    {
      ...subject,
      about: refs({ receipt }),
      // The stored id comes first, because another spelling of it here would look like a second payment.
      providerReference: refOf(attempt, 'conversation') ?? parameter(result, 'ConversationID'),
      kind: 'succeeded',
      amount: shillings(parameter(result, 'Amount')),
      fee: feeIn(result),
      payee,
      paidTo: nameOf(receiver),
      receipt,
    },
  ];
}

/** Whether the result is about another transaction, such as the payment that our reversal undoes. */
const namesAnother = (result: Result, receipt: string | undefined, attempt: Attempt): boolean =>
  differ(parameter(result, 'OriginatorConversationID'), originatorOf(attempt)) ||
  differ(receipt, attempt.receipt) ||
  (receipt !== undefined && receipt === attempt.parent?.receipt);

/** Our own payouts and reversals are `Completed` too, so a receipt counts only if someone else paid it to us. */
function received(result: Result, receipt: string, settings: Settings): Finding {
  const { payer, payee } = parties(result);
  const type = parameter(result, 'ReasonType');
  const amount = parameter(result, 'Amount');
  const doubt = (what: string): Finding => ({ kind: 'needs_person', reason: `M-Pesa ${what} for receipt ${receipt}.` });

  if (isOwnShortcode(payer.number, settings)) return doubt('shows money leaving one of your own short codes');
  if (payee.number && ![settings.shortcode, settings.till].includes(payee.number)) {
    return doubt('shows money going to someone else');
  }
  if (type && isBetweenOrganisations(type)) {
    if (mayBeSettlement(payer, payee.name)) return doubt("shows what may be a till's settlement to its head office");
  } else if (type && !isCustomerPayment(type)) return doubt(`shows "${type.slice(0, 80)}", not a customer's payment,`);
  if (!amount) return doubt('states no amount');
  return { kind: 'succeeded', amount: money(amount, 'KES'), receipt, payer: payer.number };
}

/** The first that exists gives the balance. Payouts leave the Utility account, and a till has a Merchant one. */
const FLOAT_ACCOUNTS = ['Utility Account', 'Merchant Account', 'Working Account'];

/** Each account reads `name|currency|current|available|reserved|uncleared`. */
export function balanceResult(result: Result): Money[] | undefined {
  const accounts = (parameter(result, 'AccountBalance') ?? '').split('&').map((account) => account.split('|'));
  const [float = []] = FLOAT_ACCOUNTS.flatMap((wanted) => accounts.filter(([name]) => name === wanted));
  const [, currency, current, available = current] = float;
  return currency && available ? [balanceOf(available, currency)] : undefined;
}

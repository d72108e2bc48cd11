/** What the simulated Daraja says about a payment. */
import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { type Payment, type PaymentState, toMajor, wireJson, wireNumber } from '../../src/simulator/index.js';

export const SHORTCODE = '600321';
const BUSINESS = `${SHORTCODE} - SIMULATED TRADERS`;

export type Outcome = [code: number | string, description: string];
export type Ids = { OriginatorConversationID: string; ConversationID: string };

export const DONE: Outcome = [0, 'Processed.'];
const UNLISTED: Outcome = [7431, 'Still held for screening.'];

/** `YYYYMMDDHHmmss` in Nairobi. */
export const stamp = (time: Date): string =>
  new Date(time.getTime() + 10_800_000).toISOString().replace(/\D/g, '').slice(0, 14);

export const newIds = (originator: string = randomUUID()): Ids => ({
  OriginatorConversationID: originator,
  ConversationID: `AG_${stamp(new Date()).slice(0, 8)}_${randomBytes(10).toString('hex')}`,
});

export const wasPaid = ({ state }: Payment): boolean => state === 'succeeded' || state === 'reversed';
export const isShortcode = (number = ''): boolean => /^\d{5,8}$/.test(number);
const BETWEEN_ORGANISATIONS = 'Organization To Organization Transfer';
const customer = ({ phone, account }: Payment) =>
  account ? `${account} - SIMULATED SCHOOL` : `${phone} - SIMULATED ${isShortcode(phone) ? 'BANK' : 'CUSTOMER'}`;
const figure = ({ amount }: Payment) => wireNumber(toMajor(amount, 2));
const pairs = (label: 'Key' | 'Name', values: object) =>
  Object.entries(values).map(([name, Value]: [string, unknown]) => ({ [label]: name, Value }));

/** Undefined while M-Pesa has nothing to say. */
export function outcomeOf(payment: Payment): Outcome | undefined {
  const { state, kind } = payment;
  if (state === 'pending') return undefined;
  if (state === 'unlisted') return UNLISTED;
  if (wasPaid(payment)) return DONE;
  if (payment.data.mistake) return [2029, 'The reason type could not be resolved.'];
  if (kind === 'collection') return state === 'expired' ? [1037, 'No answer from the phone.'] : [1032, 'Cancelled.'];
  if (state !== 'failed') return undefined;
  if (payment.cause === 'no_float') return [1, 'The utility account is short of funds.'];
  if (payment.account) return ['SFC_IC0003', 'The receiver is invalid.'];
  return kind === 'payout' ? [2040, 'The recipient cannot be paid.'] : [2006, 'The account does not allow it.'];
}

export function pushCallback(payment: Payment, [ResultCode, ResultDesc]: Outcome): string {
  const Item = pairs('Name', {
    Amount: figure(payment),
    MpesaReceiptNumber: payment.receipt,
    Balance: undefined,
    TransactionDate: wireNumber(stamp(payment.createdAt)),
    PhoneNumber: wireNumber(payment.phone ?? '0'),
  });
  const ids = { MerchantRequestID: payment.data.merchantRequest, CheckoutRequestID: payment.id };
  const CallbackMetadata = wasPaid(payment) ? { Item } : undefined;
  return wireJson({ Body: { stkCallback: { ...ids, ResultCode, ResultDesc, CallbackMetadata } } });
}

export function result(ids: Ids, [ResultCode, ResultDesc]: Outcome, values?: object, receipt = 'SAA0000000'): string {
  const ResultParameters = values && { ResultParameter: pairs('Key', values) };
  const ReferenceData = { ReferenceItem: { Key: 'Occasion' } };
  return wireJson({
    Result: { ResultType: 0, ResultCode, ResultDesc, ...ids, TransactionID: receipt, ResultParameters, ReferenceData },
  });
}

export function transferResult(payment: Payment, outcome: Outcome): string {
  const ids = { OriginatorConversationID: payment.key, ConversationID: payment.id };
  if (!wasPaid(payment)) return result(ids, outcome);
  if (payment.account) {
    const paid = {
      Amount: toMajor(payment.amount, 2),
      DebitPartyCharges: '',
      ReceiverPartyPublicName: customer(payment),
    };
    return result(ids, outcome, paid, payment.receipt);
  }
  const values = payment.parent
    ? { Amount: figure(payment), OriginalTransactionID: payment.parent.receipt, Charge: wireNumber('0.00') }
    : {
        TransactionAmount: figure(payment),
        TransactionReceipt: payment.receipt,
        ReceiverPartyPublicName: customer(payment),
        B2CRecipientIsRegisteredCustomer: 'Y',
      };
  return result(ids, outcome, values, payment.receipt);
}

const STATUSES: Record<PaymentState, string> = {
  pending: 'Initiated',
  authorised: 'Authorized',
  succeeded: 'Completed',
  failed: 'Declined',
  expired: 'Expired',
  cancelled: 'Cancelled',
  reversed: 'Reversed',
  unlisted: 'Screening',
};
const REASONS = { collection: 'Pay Bill Online', payout: 'Business Payment via API', refund: 'Pay Bill Reversal' };

export function statusOf(payment: Payment): object {
  const isIn = payment.kind === 'collection';
  const isRefunded = payment.refunds.some(({ state }) => state === 'succeeded');
  return {
    DebitPartyName: isIn ? customer(payment) : BUSINESS,
    CreditPartyName: isIn ? BUSINESS : customer(payment),
    OriginatorConversationID: isIn ? payment.data.merchantRequest : payment.key,
    ConversationID: isIn ? undefined : payment.id,
    InitiatedTime: wireNumber(stamp(payment.createdAt)),
    ReasonType: isShortcode(payment.phone) ? BETWEEN_ORGANISATIONS : REASONS[payment.kind],
    TransactionReason: undefined,
    TransactionStatus: STATUSES[isRefunded ? 'reversed' : payment.state],
    Amount: toMajor(payment.amount),
    ReceiptNo: wasPaid(payment) ? payment.receipt : 'SAA0000000',
  };
}

/** The account that a payment names: what the payer typed, or a push's `AccountReference`. */
const accountOf = (payment: Payment) => payment.data.account ?? payment.key;

function shownPayer({ phone = '' }: Payment, version: 'v1' | 'v2'): string {
  if (isShortcode(phone)) return '';
  if (version === 'v1') return createHash('sha256').update(phone).digest('hex');
  return `${phone.slice(0, 4)} ***** ${phone.slice(-3)}`;
}

/** The body of a validation and of a confirmation. */
export const c2bNotice = (payment: Payment, version: 'v1' | 'v2'): string =>
  wireJson({
    TransactionType: isShortcode(payment.phone) ? BETWEEN_ORGANISATIONS : 'Pay Bill',
    TransID: payment.receipt,
    TransTime: stamp(payment.createdAt),
    TransAmount: toMajor(payment.amount, 2),
    BusinessShortCode: SHORTCODE,
    BillRefNumber: accountOf(payment),
    MSISDN: shownPayer(payment, version),
    FirstName: 'SIMULATED',
  });

export const pullRow = (payment: Payment): object => ({
  transactionId: payment.receipt,
  trxDate: `${payment.createdAt.toISOString().slice(0, 19)}Z`,
  msisdn: wireNumber(payment.phone?.replace(/^254(?=\d{9})/, '') ?? '0'),
  sender: 'SIMULATED CUSTOMER',
  transactiontype: isShortcode(payment.phone) ? BETWEEN_ORGANISATIONS : 'c2b-pay-bill-debit',
  billreference: accountOf(payment),
  amount: toMajor(payment.amount),
  organizationname: 'SIMULATED TRADERS',
});

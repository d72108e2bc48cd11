/** How the simulated Paystack shows its record on the wire. */
import {
  type Change,
  type Chargeable,
  type Dispute,
  holderOf,
  type Mills,
  type Payment,
  type PaymentState,
  toSubunits,
  wireNumber,
} from '../../src/simulator/index.js';

type Words = Partial<Record<PaymentState, string>>;

export type Listed = { status: string; createdAt: string };

const UNLISTED = 'under-review';
const TRANSFER_WORDS: Words = {
  pending: 'pending',
  succeeded: 'success',
  failed: 'failed',
  expired: 'abandoned',
  cancelled: 'rejected',
  reversed: 'reversed',
};
const REFUND_WORDS: Words = { pending: 'pending', succeeded: 'processed', failed: 'failed', reversed: 'failed' };

const hundredths = (mills: Mills) => toSubunits(mills, 2);

export const awaitsCode = ({ state, waitsFor, data }: Payment): boolean =>
  state === 'pending' && waitsFor === 'code' && !data.codeGiven;

/** A refund changes the status, however small it is. */
function paidStatus({ refunds, disputes }: Payment): string {
  const states = [...refunds, ...disputes].map(({ state }) => state);
  if (states.includes('pending')) return 'reversal-pending';
  return states.includes('succeeded') || states.includes('lost') ? 'reversed' : 'success';
}

function transactionStatus(payment: Payment): string {
  const untouched = payment.declines > 0 ? 'failed' : 'abandoned';
  switch (payment.state) {
    case 'succeeded':
      return paidStatus(payment);
    case 'pending':
      return payment.waitsFor === 'page' ? untouched : 'ongoing';
    case 'expired':
    case 'cancelled':
      return untouched;
    case 'failed':
    case 'reversed':
      return payment.state;
    default:
      return UNLISTED;
  }
}

/** A payout costs 10, 25 or 50 naira by its size, and 1.00 in any other currency. */
function payoutFee({ amount, currency }: Chargeable): Mills {
  if (currency !== 'NGN') return 1000n;
  if (amount <= 5_000_000n) return 10_000n;
  return amount <= 50_000_000n ? 25_000n : 50_000n;
}

/** A collection costs 1.5%, in whole hundredths. */
export const feeOn = (payment: Chargeable): Mills =>
  ({ collection: ((payment.amount * 15n) / 10_000n) * 10n, payout: payoutFee(payment), refund: 0n })[payment.kind];

/** A payee is written as its currency, bank code and number. Paystack lists no Nigerian bank under a NIBSS code here. */
const PAYEES = Object.entries({
  mobile_money: /^(GHS (MTN|VOD|ATL)|KES (MPESA|ATL_KE)) 0\d{9}$/,
  nuban: /^NGN (\d{3}|5\d{4}|99999\d) \d{10}$/,
  ghipss: /^GHS \d{6} \d{8,16}$/,
  kepss: /^KES \d{2,3} \d{6,16}$/,
  basa: /^ZAR \d{6} \d{7,13}$/,
});

export const typeOf = (payee: string): string | undefined => PAYEES.find(([, shape]) => shape.test(payee))?.[0];

export const isResolved = (payee: string): boolean => /^(NGN|GHS) /.test(payee);

export function nameOn(payee: string): string | undefined {
  if (!isResolved(payee) || !typeOf(payee)) return undefined;
  return typeOf(payee) === 'mobile_money' ? 'SIMULATED HOLDER' : holderOf(payee);
}

function recipientOf({ currency, phone, account = phone, data }: Payment) {
  const payee = `${currency} ${data.bank} ${account}`;
  const details = { account_number: account, account_name: nameOn(payee) ?? null, bank_code: data.bank };
  return { recipient_code: data.recipient, type: typeOf(payee), details };
}

export function transaction(payment: Payment) {
  const status = transactionStatus(payment);
  const paid = payment.state === 'succeeded' || payment.state === 'reversed';
  const fee = hundredths(feeOn(payment));
  return {
    id: wireNumber(payment.id),
    domain: 'test',
    status,
    reference: payment.key,
    receipt_number: paid && payment.phone ? payment.receipt : null,
    amount: hundredths(payment.amount) + (paid && payment.data.payerBearsFee ? fee : 0n),
    requested_amount: hundredths(payment.requested),
    currency: payment.currency,
    fees: paid ? fee : null,
    channel: payment.phone ? 'mobile_money' : 'card',
    gateway_response: status === 'failed' ? 'Insufficient funds' : paid ? 'Approved' : 'Not completed',
    metadata: '',
    created_at: payment.createdAt.toISOString(),
    createdAt: payment.createdAt.toISOString(),
    authorization: paid ? { authorization_code: `AUTH_${payment.serial}`, reusable: !payment.phone } : {},
    customer: { id: payment.serial, email: payment.hint },
  };
}

export function charge(payment: Payment) {
  if (payment.state !== 'pending') return transaction(payment);
  return awaitsCode(payment)
    ? { reference: payment.key, status: 'send_otp', display_text: 'Enter the voucher code from your phone' }
    : { reference: payment.key, status: 'pay_offline', display_text: 'Approve the payment on your phone' };
}

export const transfer = (payment: Payment) => ({
  id: wireNumber(payment.id),
  domain: 'test',
  status: TRANSFER_WORDS[payment.state] ?? UNLISTED,
  reference: payment.key,
  transfer_code: `TRF_${payment.receipt.toLowerCase()}`,
  amount: hundredths(payment.amount),
  currency: payment.currency,
  fee_charged: payment.state === 'succeeded' ? hundredths(feeOn(payment)) : 0,
  source: 'balance',
  reason: payment.data.reason ?? null,
  failures: null,
  createdAt: payment.createdAt.toISOString(),
  recipient: recipientOf(payment),
});

export const refund = (payment: Payment) => ({
  id: wireNumber(payment.id),
  domain: 'test',
  status: REFUND_WORDS[payment.state] ?? UNLISTED,
  transaction: wireNumber(payment.parent?.id ?? '0'),
  dispute: null,
  amount: hundredths(payment.amount),
  currency: payment.currency,
  merchant_note: payment.data.note ?? 'Refunded from the dashboard',
  createdAt: payment.createdAt.toISOString(),
});

const disputeId = (payment: Payment, each: Dispute) => `${payment.id}${payment.disputes.indexOf(each)}`;

/** Once a dispute has been shown as lost, the refund that pays it stays on record, whatever follows. */
function wasLost(payment: Payment, each: Dispute): boolean {
  if (each.state === 'lost') payment.data[`lost ${each.id}`] = 'yes';
  return payment.data[`lost ${each.id}`] !== undefined;
}

export const dispute = (payment: Payment, each: Dispute) => ({
  id: wireNumber(disputeId(payment, each)),
  domain: 'test',
  status: each.state === 'open' ? 'awaiting-merchant-feedback' : 'resolved',
  resolution: { open: null, lost: 'auto-accepted', won: 'declined' }[each.state],
  refund_amount: hundredths(each.amount),
  currency: payment.currency,
  category: 'chargeback',
  transaction_reference: null,
  transaction: transaction(payment),
  createdAt: new Date(each.openedAt).toISOString(),
});

export const disputesOf = (payment: Payment): Listed[] => payment.disputes.map((each) => dispute(payment, each));

export function refundsOf(payment: Payment): Listed[] {
  const forDisputes = payment.disputes
    .filter((each) => wasLost(payment, each))
    .map((each) => ({
      id: wireNumber(`${disputeId(payment, each)}0`),
      domain: 'test',
      status: each.state === 'lost' ? 'processed' : 'failed',
      transaction: wireNumber(payment.id),
      dispute: wireNumber(disputeId(payment, each)),
      amount: hundredths(each.amount),
      currency: payment.currency,
      createdAt: new Date(each.changedAt).toISOString(),
    }));
  return [...payment.refunds.map(refund), ...forDisputes].toReversed();
}

/** It has no id and no note, so the events of two equal refunds can be the same, byte for byte. */
const refundEvent = (payment: Payment, status: string, amount: Mills) => ({
  event: `refund.${status}`,
  data: {
    status,
    transaction_reference: payment.key,
    refund_reference: null,
    amount: `${hundredths(amount)}`,
    currency: payment.currency,
    domain: 'test',
  },
});

export function events(payment: Payment, change: Change): { event: string; data: unknown }[] {
  const latest = payment.disputes.at(-1);
  if (change === 'dispute' && latest) {
    const event = `charge.dispute.${latest.state === 'open' ? 'create' : 'resolve'}`;
    const paidOut = wasLost(payment, latest) && latest.state === 'lost';
    return [
      { event, data: dispute(payment, latest) },
      ...(paidOut ? [refundEvent(payment, 'processed', latest.amount)] : []),
    ];
  }
  if (payment.parent) {
    const status = REFUND_WORDS[payment.state];
    return status ? [refundEvent(payment.parent, status, payment.amount)] : [];
  }
  if (payment.kind === 'collection') {
    return change === 'succeeded' ? [{ event: 'charge.success', data: transaction(payment) }] : [];
  }
  const data = transfer(payment);
  return ['success', 'failed', 'reversed'].includes(data.status) ? [{ event: `transfer.${data.status}`, data }] : [];
}

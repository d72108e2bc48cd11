/** How the simulated Paystack shows its record on the wire. */
import {
  type Change,
  type Chargeable,
  type Dispute,
  type Mills,
  type Payment,
  type PaymentState,
  toSubunits,
  wireNumber,
} from '../../src/simulator/index.js';

type Words = Partial<Record<PaymentState, string>>;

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

/** 1.5% of a collection, in whole hundredths, and 1.00 for a payout. */
export const feeOn = ({ kind, amount }: Chargeable): Mills =>
  ({ collection: ((amount * 15n) / 10_000n) * 10n, payout: 1000n, refund: 0n })[kind];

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
  recipient: {
    recipient_code: payment.data.recipient,
    type: 'mobile_money',
    details: { account_number: payment.phone },
  },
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
});

export function refundsOf(payment: Payment): unknown[] {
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

/** How the simulated Flutterwave shows its record on the wire. */
import {
  type Change,
  type Dispute,
  type Mills,
  type Payment,
  type PaymentState,
  toMajor,
  wireNumber,
} from '../../src/simulator/index.js';

/** The fee on a charge is added to what the payer pays, so only this one comes out of the balance. */
export const TRANSFER_FEE: Mills = 26_875n;

const figure = (mills: Mills) => wireNumber(toMajor(mills));
const flwRef = (payment: Payment) => `FLW${payment.id}`;

/** Picks the provider's word for the payment's state. `unpaid` also covers a payment that was returned. */
function word({ state }: Payment, open: string, paid: string, unpaid: string): string {
  const words: Partial<Record<PaymentState, string>> = { pending: open, succeeded: paid, unlisted: 'on-hold' };
  return words[state] ?? unpaid;
}

export function transaction(payment: Payment) {
  const status = word(payment, 'pending', 'successful', 'failed');
  const fee = (payment.amount * 29n) / 1000n;
  return {
    id: wireNumber(payment.id),
    tx_ref: payment.key,
    flw_ref: flwRef(payment),
    amount: figure(payment.amount),
    charged_amount: figure(payment.amount + fee),
    app_fee: figure(fee),
    currency: payment.currency,
    status,
    // This reads "Successful" on a pending charge too.
    processor_response: status === 'failed' ? 'Transaction cancelled by user' : 'Successful',
    payment_type: payment.data.type ?? 'card',
    created_at: payment.createdAt.toISOString(),
  };
}

/** Newest first. A declined try on a page is a transaction of its own, and a link that nobody used has none. */
export function triesOf(payment: Payment) {
  const declined = Array.from({ length: payment.declines }, (_, index) =>
    transaction({ ...payment, id: `${payment.id}${index}`, state: 'failed' }),
  ).toReversed();
  const unused = payment.waitsFor === 'page' && ['pending', 'expired', 'cancelled'].includes(payment.state);
  return unused ? declined : [transaction(payment), ...declined];
}

const FAILURES = { no_float: 'Insufficient funds in customer wallet', declined: 'Account resolve failed' };

export function transfer(payment: Payment) {
  const status = word(payment, 'pending', 'successful', 'failed').toUpperCase();
  return {
    id: wireNumber(payment.id),
    reference: payment.key,
    status,
    amount: figure(payment.amount),
    fee: figure(TRANSFER_FEE),
    currency: payment.currency,
    debit_currency: payment.currency,
    account_number: payment.account ?? payment.phone,
    bank_code: payment.data.bank,
    full_name: payment.data.name,
    complete_message:
      status === 'FAILED' ? `DISBURSE FAILED: ${payment.cause ? FAILURES[payment.cause] : 'Returned'}` : '',
    requires_approval: 0,
    is_approved: 1,
    created_at: payment.createdAt.toISOString(),
  };
}

export const refund = (payment: Payment) => ({
  id: wireNumber(payment.id),
  transaction_id: wireNumber(payment.parent?.id ?? '0'),
  flw_ref: flwRef(payment.parent ?? payment),
  amount_refunded: figure(payment.amount),
  status: word(payment, 'completed', payment.parent?.phone ? 'completed-momo' : 'completed-mpgs', 'failed'),
  comment: payment.data.comments ?? null,
  created_at: payment.createdAt.toISOString(),
});

export const chargeback = (payment: Payment, dispute: Dispute) => ({
  id: wireNumber(`${payment.id}${payment.disputes.indexOf(dispute)}`),
  amount: figure(dispute.amount),
  flw_ref: flwRef(payment),
  status: dispute.state === 'open' ? 'initiated' : dispute.state,
  stage: 'new',
  transaction_id: wireNumber(payment.id),
  tx_ref: payment.key,
  created_at: new Date(dispute.openedAt).toISOString(),
});

/** `legacy` gives the flat shapes that some accounts still get. */
export function callbackBody(payment: Payment, change: Change, legacy: boolean): unknown {
  const dispute = payment.disputes.at(-1);
  if (change === 'dispute' && dispute) {
    const { id, amount, flw_ref, status } = chargeback(payment, dispute);
    return { event: `chargeback.${status}`, data: { id, amount, flw_ref, status } };
  }
  if (payment.kind === 'refund') {
    const { id, transaction_id, flw_ref, amount_refunded, status } = refund(payment);
    return { id, TransactionId: transaction_id, FlwRef: flw_ref, AmountRefunded: amount_refunded, status };
  }
  if (!['succeeded', 'failed', 'declined', 'reversed'].includes(change)) return undefined;
  if (payment.kind === 'payout') {
    const data = transfer(payment);
    return { 'event.type': 'Transfer', ...(legacy ? { transfer: data } : { event: 'transfer.completed', data }) };
  }
  const data = triesOf(payment)[0] ?? transaction(payment);
  if (!legacy) return { event: 'charge.completed', data };
  const { tx_ref, flw_ref, created_at, ...rest } = data;
  return { ...rest, txRef: tx_ref, flwRef: flw_ref, createdAt: created_at, 'event.type': 'CARD_TRANSACTION' };
}

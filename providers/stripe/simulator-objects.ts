/** The simulated Stripe's record, as the objects and events that Stripe shows. */
import {
  type Change,
  type Chargeable,
  type Dispute,
  type Mills,
  type Payment,
  type PaymentState,
  toSubunits,
  type World,
} from '../../src/simulator/index.js';

export function decimalsOf(currency: string): number {
  if (/^(bif|clp|djf|gnf|jpy|kmf|krw|mga|pyg|rwf|vnd|vuv|xaf|xof|xpf)$/i.test(currency)) return 0;
  return /^(bhd|jod|kwd|omr|tnd)$/i.test(currency) ? 3 : 2;
}

/** The simulated fee is 1.5% of a charge, in whole units of the currency's smallest. */
export function feeOn({ kind, amount, currency }: Chargeable): Mills {
  const unit = 10n ** BigInt(3 - decimalsOf(currency));
  return kind === 'collection' ? ((amount * 15n) / 1000n / unit) * unit : 0n;
}

export const DECLINE = {
  type: 'card_error',
  code: 'card_declined',
  decline_code: 'insufficient_funds',
  message: 'The card does not have enough funds.',
};

const INTENT_STATUS: Record<PaymentState, string> = {
  pending: 'processing',
  authorised: 'requires_capture',
  succeeded: 'succeeded',
  reversed: 'succeeded',
  failed: 'requires_payment_method',
  expired: 'canceled',
  cancelled: 'canceled',
  unlisted: 'under_inspection',
};

const REFUND_STATUS: Record<PaymentState, string> = {
  pending: 'pending',
  authorised: 'pending',
  succeeded: 'succeeded',
  reversed: 'failed',
  failed: 'failed',
  expired: 'canceled',
  cancelled: 'canceled',
  unlisted: 'under_inspection',
};

const INTENT_EVENTS: Record<string, string> = {
  processing: 'processing',
  requires_action: 'requires_action',
  requires_capture: 'amount_capturable_updated',
  requires_payment_method: 'payment_failed',
  succeeded: 'succeeded',
  canceled: 'canceled',
};

export const wire = ({ currency }: Payment, amount: Mills) => toSubunits(amount, decimalsOf(currency));
export const relatedId = ({ id }: Payment, prefix: string) => id.replace(/^pi_/, prefix);
const common = (payment: Payment) => ({ currency: payment.currency.toLowerCase(), livemode: false });

export const metadataOf = ({ data }: Payment): Record<string, string> => JSON.parse(data.metadata ?? '{}');
export const isPage = ({ data }: Payment): boolean => data.session !== undefined;

export function sessionStatus({ state, data }: Payment): string {
  if (state === 'expired' || data.cancellation === 'expired') return 'expired';
  return state === 'pending' || state === 'failed' ? 'open' : 'complete';
}

/** A page has no PaymentIntent until the payer submits it. */
export const hasIntent = (payment: Payment): boolean =>
  !isPage(payment) || payment.declines > 0 || sessionStatus(payment) === 'complete';

export function intentStatus(payment: Payment): string {
  if (payment.state !== 'pending') return INTENT_STATUS[payment.state];
  if (payment.declines > 0) return 'requires_payment_method';
  return payment.waitsFor && !isPage(payment) ? 'requires_action' : 'processing';
}

export function sessionObject(payment: Payment, world: World) {
  const status = sessionStatus(payment);
  return {
    ...common(payment),
    ...JSON.parse(payment.data.session ?? '{}'),
    id: relatedId(payment, 'cs_test_'),
    object: 'checkout.session',
    mode: 'payment',
    status,
    payment_status: intentStatus(payment) === 'succeeded' ? 'paid' : 'unpaid',
    url: status === 'open' ? world.pageUrl(payment) : null,
    amount_total: wire(payment, payment.manualCapture ? payment.requested : payment.amount),
    payment_intent: hasIntent(payment) ? payment.id : null,
  };
}

export function intentObject(payment: Payment, world: World, expand = false) {
  const status = intentStatus(payment);
  const charged = status === 'succeeded' || status === 'requires_capture';
  const redirect = { type: 'redirect_to_url', redirect_to_url: { url: world.pageUrl(payment) } };
  return {
    ...common(payment),
    id: payment.id,
    object: 'payment_intent',
    status,
    amount: wire(payment, payment.requested),
    amount_capturable: status === 'requires_capture' ? wire(payment, payment.amount) : 0,
    amount_received: status === 'succeeded' ? wire(payment, payment.amount) : 0,
    capture_method: payment.manualCapture ? 'manual' : 'automatic',
    client_secret: `${payment.id}_secret_${payment.receipt}`,
    latest_charge: charged ? (expand ? chargeObject(payment, true) : relatedId(payment, 'ch_')) : null,
    last_payment_error: status === 'requires_payment_method' ? DECLINE : null,
    next_action: status === 'requires_action' ? redirect : null,
    cancellation_reason: payment.state === 'expired' ? 'expired' : (payment.data.cancellation ?? null),
    metadata: metadataOf(payment),
  };
}

export function chargeObject(payment: Payment, expand = false) {
  const captured = intentStatus(payment) === 'succeeded';
  const refunded = payment.refunds.filter(({ state }) => state === 'succeeded');
  const fee = wire(payment, feeOn(payment));
  const entry = { id: relatedId(payment, 'txn_'), object: 'balance_transaction', fee, ...common(payment) };
  return {
    ...common(payment),
    id: relatedId(payment, 'ch_'),
    object: 'charge',
    status: 'succeeded',
    captured,
    amount: wire(payment, payment.requested),
    amount_captured: captured ? wire(payment, payment.amount) : 0,
    amount_refunded: refunded.reduce((total, { amount }) => total + wire(payment, amount), 0n),
    balance_transaction: captured ? (expand ? entry : entry.id) : null,
    payment_intent: payment.id,
    metadata: metadataOf(payment),
  };
}

export function refundObject(refund: Payment) {
  const status = REFUND_STATUS[refund.state];
  return {
    id: refund.outside ? `re_${refund.id}` : refund.id,
    object: 'refund',
    status,
    amount: wire(refund, refund.amount),
    currency: refund.currency.toLowerCase(),
    payment_intent: refund.parent?.id,
    failure_reason: status === 'failed' ? 'expired_or_canceled_card' : undefined,
    metadata: metadataOf(refund),
  };
}

export const disputeObject = (payment: Payment, { id, amount, state }: Dispute) => ({
  ...common(payment),
  id: `dp_${id}`,
  object: 'dispute',
  status: state === 'open' ? 'needs_response' : state,
  reason: 'fraudulent',
  amount: wire(payment, amount),
  charge: relatedId(payment, 'ch_'),
  payment_intent: payment.id,
});

type Event = [type: string, object: unknown];

export function eventsFor(payment: Payment, change: Change, world: World): Event[] {
  if (payment.parent) return refundEvents(payment, payment.parent);
  const dispute = payment.disputes.at(-1);
  if (change === 'dispute' && dispute) {
    return [[`charge.dispute.${dispute.state === 'open' ? 'created' : 'closed'}`, disputeObject(payment, dispute)]];
  }
  const events: Event[] = [];
  const page = isPage(payment) ? sessionStatus(payment) : undefined;
  const intentEvent = INTENT_EVENTS[intentStatus(payment)] ?? 'processing';
  if (page !== 'expired' || hasIntent(payment)) {
    events.push([`payment_intent.${intentEvent}`, intentObject(payment, world)]);
  }
  const submitted = change === (payment.manualCapture ? 'authorised' : 'succeeded');
  if (page === 'expired' || (page && submitted)) {
    events.push([`checkout.session.${submitted ? 'completed' : 'expired'}`, sessionObject(payment, world)]);
  }
  return events;
}

function refundEvents(refund: Payment, payment: Payment): Event[] {
  const object = refundObject(refund);
  if (object.status === 'failed') return [['refund.failed', object]];
  if (object.status !== 'succeeded') return [['refund.updated', object]];
  return [
    ['refund.created', object],
    ['charge.refunded', chargeObject(payment)],
  ];
}

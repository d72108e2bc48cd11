/** The simulated Checkout.com's record, as the objects and events that it shows. */
import {
  type Change,
  type Dispute,
  type Mills,
  type Payment,
  type PaymentState,
  toSubunits,
  type World,
} from '../../src/simulator/index.js';

export function exponent(currency: string): number {
  if (/^(BHD|IQD|JOD|KWD|LYD|OMR|TND)$/.test(currency)) return 3;
  return /^(BIF|DJF|GNF|ISK|JPY|KMF|KRW|PYG|RWF|UGX|VND|VUV|XAF|XOF|XPF)$/.test(currency) ? 0 : 2;
}

export const APPROVED = { approved: true, response_code: '10000', response_summary: 'Approved' };
export const REFUSED = { approved: false, response_code: '20005', response_summary: 'Declined - Do Not Honour' };
const NO_FUNDS = { approved: false, response_code: '20051', response_summary: 'Insufficient Funds' };

const SHOWN: Record<PaymentState, { status: string; event: string }> = {
  pending: { status: 'Pending', event: 'payment_pending' },
  authorised: { status: 'Authorized', event: 'payment_approved' },
  succeeded: { status: 'Captured', event: 'payment_captured' },
  failed: { status: 'Declined', event: 'payment_declined' },
  expired: { status: 'Expired', event: 'payment_expired' },
  cancelled: { status: 'Voided', event: 'payment_voided' },
  reversed: { status: 'Returned', event: 'payment_returned' },
  unlisted: { status: 'Under Inspection', event: 'payment_under_inspection' },
};

/** A capture or void asked for through the API. */
export type Action = typeof APPROVED & { id: string; type: 'Capture' | 'Void'; amount: number; reference?: string };

export const minor = ({ currency }: Payment, amount: Mills): number => Number(toSubunits(amount, exponent(currency)));
export const isPage = ({ data }: Payment): boolean => data.page !== undefined;
export const actionsAsked = ({ data }: Payment): Action[] => JSON.parse(data.actions ?? '[]');

const isUnpaid = ({ state }: Payment) => state === 'pending' || state === 'expired';
const wasCaptured = ({ state }: Payment) => state === 'succeeded' || state === 'reversed';
const wasApproved = (payment: Payment) => wasCaptured(payment) || ['authorised', 'cancelled'].includes(payment.state);
const actionId = ({ id }: Payment, ending: string) => `act_${id.slice(4, -2)}${ending}`;

/** Every declined try on a page is a payment of its own, whose id ends in its number. */
function declinedTry(payment: Payment, number: number): Payment {
  const id = isPage(payment) ? `${payment.id.slice(0, -2)}${`${number}`.padStart(2, '0')}` : payment.id;
  return { ...payment, id, state: 'failed', amount: payment.requested, refunds: [], disputes: [], data: {} };
}

/** The payments that the API shows for one record, newest first. An untouched page has none. */
export function paymentsOf(payment: Payment): Payment[] {
  const tries = Array.from({ length: payment.declines }, (_, index) => declinedTry(payment, payment.declines - index));
  if (isPage(payment)) return isUnpaid(payment) ? tries : [payment, ...tries];
  return isUnpaid(payment) && tries[0] ? [tries[0]] : [payment];
}

function balancesOf(payment: Payment) {
  const held = payment.data.authorised === undefined ? payment.amount : BigInt(payment.data.authorised);
  const refunds = payment.refunds.filter(({ state }) => state === 'succeeded');
  return {
    total_authorized: wasApproved(payment) ? minor(payment, held) : 0,
    total_captured: wasCaptured(payment) ? minor(payment, payment.amount) : 0,
    total_refunded: refunds.reduce((total, { amount }) => total + minor(payment, amount), 0),
  };
}

function statusOf(payment: Payment): string {
  if (payment.state !== 'succeeded') return SHOWN[payment.state].status;
  const { total_authorized, total_captured, total_refunded } = balancesOf(payment);
  if (total_refunded > 0) return total_refunded < total_captured ? 'Partially Refunded' : 'Refunded';
  return total_captured < total_authorized ? 'Partially Captured' : 'Captured';
}

export function paymentObject(payment: Payment, world: World) {
  const balances = balancesOf(payment);
  const challenged = payment.state === 'pending' && payment.waitsFor === 'page';
  return {
    id: payment.id,
    amount: balances.total_authorized || minor(payment, payment.requested),
    currency: payment.currency,
    reference: payment.key || undefined,
    status: statusOf(payment),
    approved: isUnpaid(payment) ? undefined : wasApproved(payment),
    source: { type: 'card', scheme: 'Visa', last4: '4242', name: 'Simulated Payer' },
    balances,
    _links: challenged ? { redirect: { href: world.pageUrl(payment) } } : {},
  };
}

/** The answer to a payment request, in which even an automatic capture is only authorised. */
export function firstAnswer(payment: Payment, world: World) {
  const shown = wasCaptured(payment) ? { ...payment, state: 'authorised' as const } : payment;
  const [authorisation] = actionsOf(shown);
  const { id: action_id, response_code, response_summary } = authorisation ?? {};
  return { ...paymentObject(shown, world), action_id, response_code, response_summary };
}

export function pageObject(payment: Payment, world: World) {
  const waiting = payment.state === 'pending' || payment.state === 'failed';
  const received = !waiting && payment.state !== 'expired';
  return {
    id: payment.id.replace('pay_', 'hpp_'),
    status: received ? 'Payment Received' : waiting ? 'Payment Pending' : 'Expired',
    payment_id: received ? payment.id : undefined,
    amount: minor(payment, payment.requested),
    currency: payment.currency,
    reference: payment.key,
    _links: { redirect: { href: world.pageUrl(payment) } },
  };
}

export function refundAction(refund: Payment) {
  const unlisted = { approved: undefined, response_code: '90001', response_summary: 'Under Inspection' };
  return {
    id: refund.outside ? `act_${refund.id.padStart(26, '0')}` : refund.id,
    type: 'Refund',
    amount: minor(refund, refund.amount),
    reference: refund.key || refund.parent?.key,
    ...(refund.state === 'succeeded' ? APPROVED : refund.state === 'unlisted' ? unlisted : REFUSED),
  };
}

/** Newest first. A refund is listed only once it has been processed. */
export function actionsOf(payment: Payment) {
  if (!wasApproved(payment) && payment.state !== 'failed') return [];
  const first = {
    amount: balancesOf(payment).total_authorized || minor(payment, payment.amount),
    reference: payment.key,
  };
  const automatic = wasCaptured(payment) && !payment.manualCapture;
  return [
    { ...first, id: actionId(payment, 'au'), type: 'Authorization', ...(wasApproved(payment) ? APPROVED : NO_FUNDS) },
    ...(automatic ? [{ ...first, id: actionId(payment, 'ca'), type: 'Capture', ...APPROVED }] : []),
    ...actionsAsked(payment),
    ...payment.refunds.filter(({ state }) => state !== 'pending').map(refundAction),
  ].toReversed();
}

export const disputeObject = (payment: Payment, { id, amount, state }: Dispute) => ({
  id: `dsp_${id}`,
  status: state === 'open' ? 'evidence_required' : state,
  category: 'fraudulent',
  amount: minor(payment, amount),
  currency: payment.currency,
  payment_id: payment.id,
  payment_reference: payment.key,
});

export type Event = { type: string; data: unknown };

export function actionEvent(type: string, payment: Payment, action?: { id: string }): Event {
  const { id, currency, key: reference } = payment;
  const about = { amount: minor(payment, payment.amount), reference, ...action, id, action_id: action?.id, currency };
  return { type, data: { ...about, type: undefined, approved: undefined, balances: balancesOf(payment) } };
}

export function eventsFor(payment: Payment, change: Change): Event[] {
  if (payment.parent) return [refundEvent(payment, payment.parent)];
  const dispute = payment.disputes.at(-1);
  if (change === 'dispute' && dispute) {
    const { status, ...data } = disputeObject(payment, dispute);
    return [{ type: `dispute_${status}`, data }];
  }
  if (change === 'declined') return eventsFor(declinedTry(payment, payment.declines), 'failed');
  // A page runs out in silence.
  if (change === 'expired' && (isPage(payment) || payment.declines > 0)) return [];
  const event = actionEvent(SHOWN[payment.state].event, payment, actionsOf(payment)[0]);
  if (change !== 'succeeded' || payment.manualCapture) return [event];
  return [...eventsFor({ ...payment, state: 'authorised' }, 'authorised'), event];
}

function refundEvent(refund: Payment, payment: Payment): Event {
  const action = refundAction(refund);
  if (refund.state === 'succeeded') return actionEvent('payment_refunded', payment, action);
  if (refund.state !== 'pending' && refund.state !== 'unlisted') {
    return actionEvent('payment_refund_declined', payment, action);
  }
  const data = { id: payment.id, action_id: action.id, amount: action.amount, currency: payment.currency };
  return { type: 'payment_refund_pending', data };
}

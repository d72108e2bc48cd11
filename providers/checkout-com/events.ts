/** Translates Checkout.com's webhook events into observations. */
import { field, type Json, lookUp, type Observation, refs, required, text } from '../../src/adapter/index.js';
import {
  type ActionState,
  declined,
  endsTry,
  isKeyOf,
  paymentNews,
  readDispute,
  readRefund,
  type State,
} from './statuses.js';

const PAYMENT_EVENTS: Record<string, State> = {
  payment_pending: 'pending',
  payment_capture_pending: 'pending',
  payment_retry_scheduled: 'pending',
  payment_approved: 'authorised',
  payment_captured: 'succeeded',
  payment_paid: 'succeeded',
  payment_declined: 'failed',
  payment_authentication_failed: 'failed',
  payment_expired: 'expired',
  payment_canceled: 'abandoned',
  payment_voided: 'voided',
  payment_returned: 'undone',
};

const REFUND_EVENTS: Record<string, ActionState> = {
  payment_refund_pending: 'pending',
  payment_refunded: 'succeeded',
  payment_refund_declined: 'failed',
};

const DECLINED_ACTIONS: Record<string, 'capture' | 'cancel'> = {
  payment_capture_declined: 'capture',
  payment_void_declined: 'cancel',
};

export function readEvent(event: Json | undefined): Observation[] {
  const type = required(event, 'type');
  const data = field(event, 'data') ?? null;
  if (type.startsWith('dispute_')) return readDispute(data, type.slice('dispute_'.length));
  if (!type.startsWith('payment_')) return [];

  const payment = refs({ payment: required(data, 'id') });
  const ask: Observation = { about: payment, operation: 'collection', providerStatus: type, kind: 'ask' };
  const refundState = lookUp(REFUND_EVENTS, type);
  if (refundState) {
    if (!text(data, 'action_id') || !text(data, 'amount') || !text(data, 'currency')) return [ask];
    return [{ ...readRefund(data, required(data, 'currency'), refundState), parent: payment }];
  }
  const operation = lookUp(DECLINED_ACTIONS, type);
  if (operation) {
    const about = refs({ action: text(data, 'action_id') });
    return [{ about, operation, parent: payment, providerStatus: type, ...declined(data) }, ask];
  }
  const state = lookUp(PAYMENT_EVENTS, type);
  const reference = text(data, 'reference');
  const news = paymentNews(data, type, state, !isKeyOf('token', reference));
  return state && (reference || !endsTry(state)) ? [news] : [news, { ...ask, about: news.about }];
}

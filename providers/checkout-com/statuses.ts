/** Checkout.com's payments, actions, disputes, events and errors, in the gateway's words. */
import {
  type Failure,
  type FailureCode,
  failure,
  field,
  type HttpReply,
  type Json,
  list,
  lookUp,
  type Money,
  noVerdict,
  type Observation,
  type Refusal,
  redirectTo,
  refs,
  required,
  type Subject,
  text,
  unlistedIn,
  type Verdict,
  withUnlisted,
} from '../../src/adapter/index.js';
import { readUnits } from './amounts.js';

/** An event does not say how its payment began, or whose reference it carries, so the start of our key does. */
export const KEY_PREFIX = { page: 'mgp', token: 'mgt', refund: 'mgr', action: 'mga' };

const isKeyOf = (use: keyof typeof KEY_PREFIX, reference: string | undefined) =>
  reference?.startsWith(KEY_PREFIX[use]) ?? false;

type State = 'pending' | 'authorised' | 'succeeded' | 'failed' | 'expired' | 'abandoned' | 'voided' | 'undone';

/** `Card Verified` is left out on purpose: it moves no money, and must never count as paid. */
const STATUSES: Record<string, State> = {
  Pending: 'pending',
  'Retry Scheduled': 'pending',
  Authorized: 'authorised',
  Captured: 'succeeded',
  'Partially Captured': 'succeeded',
  'Partially Refunded': 'succeeded',
  Refunded: 'succeeded',
  Paid: 'succeeded',
  Declined: 'failed',
  Expired: 'expired',
  Canceled: 'abandoned',
  Voided: 'voided',
  Returned: 'undone',
};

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

type ActionState = 'pending' | 'succeeded' | 'failed';

const REFUND_EVENTS: Record<string, ActionState> = {
  payment_refund_pending: 'pending',
  payment_refunded: 'succeeded',
  payment_refund_declined: 'failed',
};

const DECLINED_ACTIONS: Record<string, 'capture' | 'cancel'> = {
  payment_capture_declined: 'capture',
  payment_void_declined: 'cancel',
};

/** By a dispute's status, which is also its event's type after `dispute_`. */
const DISPUTES: Record<string, 'open' | 'closed' | 'reversed' | 'reinstated'> = {
  received: 'open',
  evidence_required: 'open',
  evidence_submitted: 'open',
  evidence_acknowledged_by_scheme: 'open',
  evidence_under_review: 'open',
  arb_evidence_submitted: 'open',
  arbitration_evidence_submitted: 'open',
  arbitration_under_review: 'open',
  resolved: 'closed',
  lost: 'reversed',
  expired: 'reversed',
  accepted: 'reversed',
  arbitration_lost: 'reversed',
  won: 'reinstated',
  canceled: 'reinstated',
  arbitration_won: 'reinstated',
};

/** Any other 2xxxx or 3xxxx is the issuer's refusal, and a 4xxxx is a risk rule's. */
const RESPONSE_CODES: Record<string, FailureCode> = {
  20014: 'invalid_card',
  20051: 'insufficient_funds',
  20054: 'invalid_card',
  20057: 'account_blocked',
  20059: 'suspected_fraud',
  20061: 'limit_exceeded',
  20062: 'account_blocked',
  20078: 'account_blocked',
  20154: 'authentication_failed',
};

const DECLINE = /^[234]\d{4}$/;

const ERROR_CODES: Record<string, FailureCode> = {
  amount_invalid: 'invalid_amount',
  token_used: 'invalid_request',
  token_expired: 'invalid_request',
  token_invalid: 'invalid_request',
  card_expired: 'invalid_card',
  processing_channel_id_required: 'configuration_error',
  processing_channel_id_invalid: 'configuration_error',
  refund_amount_exceeds_balance: 'not_refundable',
};

/** Whether a payment ended without being approved. On a hosted page, the payer can then try again. */
export const isSpentTry = (payment: Json): boolean => endsTry(lookUp(STATUSES, text(payment, 'status')));

const endsTry = (state: State | undefined) => state === 'failed' || state === 'expired' || state === 'abandoned';

export function readPayment(payment: Json, onPage: boolean): Observation {
  const status = text(payment, 'status');
  return paymentNews(payment, status, lookUp(STATUSES, status), onPage);
}

function paymentNews(
  payment: Json,
  status: string | undefined,
  state: State | undefined,
  onPage: boolean,
): Observation {
  const id = required(payment, 'id');
  const finding = paymentFinding(payment, status, state);
  const holdsMoney = finding.kind === 'authorised' || finding.kind === 'succeeded';
  const news: Subject = {
    // `payment` names every try on a page. `approved` names the one to capture, void or refund.
    about: refs({ key: text(payment, 'reference'), payment: id, approved: holdsMoney ? id : undefined }),
    operation: 'collection',
    providerStatus: status,
    providerReference: holdsMoney || !onPage ? id : undefined,
  };
  if (!onPage || !(endsTry(state) || state === 'pending')) return { ...news, ...finding };
  return { ...news, kind: 'pending', lastDecline: finding.kind === 'failed' ? finding.failure : undefined };
}

function paymentFinding(payment: Json, status: string | undefined, state: State | undefined): Verdict {
  switch (state) {
    case 'pending':
      return { kind: 'pending', nextAction: redirectOf(payment) };
    case 'authorised':
      return { kind: state, amount: amountOf(payment, 'total_authorized') };
    case 'succeeded':
      // After a partial capture, `amount` is still what was authorised.
      if (status === 'Partially Captured' && !total(payment, 'total_captured')) return { kind: 'unknown' };
      return { kind: state, amount: amountOf(payment, 'total_captured') };
    case 'failed': {
      const fallback = status === 'payment_authentication_failed' ? 'authentication_failed' : undefined;
      return declined(field(payment, 'actions.0') ?? payment, fallback);
    }
    case 'expired':
      return { kind: state, failure: failure('deadline_passed', { providerCode: status }) };
    case 'abandoned':
    case 'voided':
      // Voiding what a partial capture left does not undo the capture.
      if (total(payment, 'total_captured')) return paymentFinding(payment, status, 'succeeded');
      return { kind: 'cancelled', failure: failure('cancelled', { providerCode: status }) };
    default:
      return state ? { kind: state } : { kind: 'unknown', unlisted: status };
  }
}

/** A row of the actions list has no status. Only a decline code counts as a refusal. */
export function actionState(action: Json): ActionState | undefined {
  if (field(action, 'approved') === true) return 'succeeded';
  return DECLINE.test(text(action, 'response_code') ?? '') ? 'failed' : undefined;
}

/** `refund` is a row of the actions list, or the data of an event, where `id` is the payment's. */
export function readRefund(refund: Json, currency: string, state = actionState(refund)): Observation {
  const action = required(refund, 'action_id', 'id');
  const reference = text(refund, 'reference');
  const news: Subject = {
    about: refs({ key: isKeyOf('refund', reference) ? reference : undefined, action }),
    operation: 'refund',
    providerStatus: text(refund, 'response_summary'),
    providerReference: action,
  };
  if (!state) return { ...news, kind: 'unknown', unlisted: unlistedResponse(refund) };
  const amount = readUnits(required(refund, 'amount'), currency);
  if (state !== 'failed') return { ...news, kind: state, amount };
  // "Not enough money" cannot be about the payer, who is being paid.
  const { failure: decline, unlisted } = declined(refund);
  const code = decline.code === 'insufficient_funds' ? 'declined_by_provider' : decline.code;
  return { ...news, kind: state, amount, failure: { ...decline, code }, unlisted };
}

export function readDispute(dispute: Json, status = text(dispute, 'status')): Observation[] {
  const id = required(dispute, 'id');
  const about = refs({ key: text(dispute, 'payment_reference'), payment: text(dispute, 'payment_id') });
  const news: Subject = { about, operation: 'collection', providerStatus: `dispute ${status}` };
  const state = lookUp(DISPUTES, status);
  if (!state) return [{ ...news, kind: 'dispute', id, open: true, unlisted: status }];
  const found: Observation[] = [{ ...news, kind: 'dispute', id, open: state === 'open' }];
  if (state === 'reversed' || state === 'reinstated')
    found.push({ ...news, kind: state, id, amount: amountOf(dispute) });
  if (text(dispute, 'resolved_reason') === 'rapid_dispute_resolution') {
    const reason = `Dispute ${id} was settled by the card scheme. See at Checkout.com whether the payer was repaid.`;
    found.push({ ...news, kind: 'needs_person', reason });
  }
  return found;
}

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

const errorCodes = ({ json }: HttpReply) => list(json, 'error_codes').filter((code) => typeof code === 'string');

function unlistedError(reply: HttpReply): string | undefined {
  const codes = errorCodes(reply);
  return codes.every((code) => unlistedIn(ERROR_CODES, code)) ? codes[0] : undefined;
}

export const unanswered = (reply: HttpReply): Error =>
  withUnlisted(noVerdict(reply, 'error_type'), reply, unlistedError(reply));

/** Throws unless the reply shows that the request was turned down. Only a 422 has a body. */
export function readRefusal(reply: HttpReply, forbidden: FailureCode): Refusal {
  const codes = errorCodes(reply);
  if (reply.status === 422 && codes.length > 0) {
    const code = codes.map((each) => lookUp(ERROR_CODES, each)).find(Boolean) ?? 'invalid_request';
    return {
      refused: failure(code, { providerCode: codes[0], message: `Checkout.com refused: ${codes.join(', ')}.` }),
      unlisted: unlistedError(reply),
    };
  }
  const fromProxy = reply.headers['content-type']?.includes('html');
  if (fromProxy || (reply.status !== 401 && reply.status !== 403)) throw unanswered(reply);
  const code = reply.status === 401 ? 'configuration_error' : forbidden;
  return { refused: failure(code, { providerCode: `${reply.status}` }) };
}

/** The declines count as listed by their ranges. */
function unlistedResponse(action: Json): string | undefined {
  const code = text(action, 'response_code');
  return code === '10000' || DECLINE.test(code ?? '') ? undefined : code;
}

export const declined = (action: Json, fallback?: FailureCode) =>
  ({ kind: 'failed', failure: declineOf(action, fallback), unlisted: unlistedResponse(action) }) as const;

function declineOf(action: Json, fallback: FailureCode = 'card_declined'): Failure {
  const providerCode = text(action, 'response_code');
  const code = lookUp(RESPONSE_CODES, providerCode) ?? (providerCode?.startsWith('4') ? 'suspected_fraud' : fallback);
  return failure(code, { providerCode, message: text(action, 'response_summary') });
}

export const redirectOf = (object: Json | undefined) => redirectTo(text(object, '_links.redirect.href'));

/** A running total of the payment, once it has been brought up to date. */
function total(payment: Json, name: string): string | undefined {
  const count = text(payment, `balances.${name}`);
  return count === '0' ? undefined : count;
}

function amountOf(object: Json, totalName?: string): Money {
  return readUnits((totalName && total(object, totalName)) ?? required(object, 'amount'), required(object, 'currency'));
}

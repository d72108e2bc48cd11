/** Translates Checkout.com's payments, actions and disputes into observations. */
import {
  type Failure,
  type FailureCode,
  failure,
  field,
  type Json,
  lookUp,
  type Money,
  type Observation,
  redirectTo,
  refs,
  required,
  type Subject,
  text,
  type Verdict,
} from '../../src/adapter/index.js';
import { readUnits } from './amounts.js';

/**
 * An event does not say whether its payment began on a page or with a token, or whether its reference is a refund's.
 * The prefix of our key tells us.
 */
export const KEY_PREFIX = { page: 'mgp', token: 'mgt', refund: 'mgr', action: 'mga' };

export const isKeyOf = (use: keyof typeof KEY_PREFIX, reference: string | undefined) =>
  reference?.startsWith(KEY_PREFIX[use]) ?? false;

export type State = 'pending' | 'authorised' | 'succeeded' | 'failed' | 'expired' | 'abandoned' | 'voided' | 'undone';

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

export type ActionState = 'pending' | 'succeeded' | 'failed';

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

/** Whether a payment ended without being approved. On a hosted page, the payer can then try again. */
export const isSpentTry = (payment: Json): boolean => endsTry(lookUp(STATUSES, text(payment, 'status')));

export const endsTry = (state: State | undefined) => state === 'failed' || state === 'expired' || state === 'abandoned';

export function readPayment(payment: Json, onPage: boolean): Observation {
  const status = text(payment, 'status');
  return paymentNews(payment, status, lookUp(STATUSES, status), onPage);
}

export function paymentNews(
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
  // A refund pays the payer, so "insufficient funds" cannot be about the payer's card.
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

/** Every code in the ranges for declines counts as listed. */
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

/** One of the payment's running totals. Zero counts as missing, because the totals can lag behind the status. */
function total(payment: Json, name: string): string | undefined {
  const count = text(payment, `balances.${name}`);
  return count === '0' ? undefined : count;
}

function amountOf(object: Json, totalName?: string): Money {
  return readUnits((totalName && total(object, totalName)) ?? required(object, 'amount'), required(object, 'currency'));
}

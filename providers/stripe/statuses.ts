/** Stripe's objects, in the gateway's words. */
import {
  type FailureCode,
  type Finding,
  failure,
  field,
  type Json,
  lookUp,
  type Mode,
  type Observation,
  redirectTo,
  refs,
  required,
  SECOND,
  type Subject,
  text,
  unlistedIn,
  type Verdict,
} from '../../src/adapter/index.js';
import { amountOf } from './amounts.js';
import { failureOf } from './errors.js';

const REFUND_FAILURES: Record<string, FailureCode> = {
  lost_or_stolen_card: 'account_blocked',
  expired_or_canceled_card: 'invalid_card',
  charge_for_pending_refund_disputed: 'not_refundable',
  insufficient_funds: 'provider_float_low',
  declined: 'card_declined',
  merchant_request: 'cancelled',
  unknown: 'declined_by_provider',
};

/** `abandoned` is what the gateway gives for a payment that it closes at its deadline. */
const LAPSED = ['expired', 'automatic', 'abandoned'];

const INTENTS: Record<string, (intent: Json) => Finding> = {
  // A declined intent can be confirmed again, so it has not failed until it is cancelled.
  requires_payment_method: (intent) => {
    const error = field(intent, 'last_payment_error');
    return { kind: 'pending', lastDecline: error ? failureOf(error) : undefined };
  },
  requires_confirmation: () => ({ kind: 'pending' }),
  requires_action: (intent) => ({
    kind: 'pending',
    nextAction: redirectTo(text(intent, 'next_action.redirect_to_url.url')),
  }),
  processing: () => ({ kind: 'pending' }),
  requires_capture: (intent) => ({ kind: 'authorised', amount: amountOf(intent, 'amount_capturable', 'amount') }),
  succeeded: (intent) => {
    const entry = field(intent, 'latest_charge.balance_transaction');
    const fee = text(entry, 'fee') && text(entry, 'currency') ? amountOf(entry, 'fee') : undefined;
    return { kind: 'succeeded', amount: amountOf(intent, 'amount_received', 'amount'), fee };
  },
  canceled: (intent) => {
    const providerCode = text(intent, 'cancellation_reason');
    return LAPSED.includes(providerCode ?? '')
      ? { kind: 'expired', failure: failure('deadline_passed', { providerCode }) }
      : { kind: 'cancelled', failure: failure('cancelled', { providerCode }) };
  },
};

const SESSIONS: Record<string, (session: Json) => Finding> = {
  open: (session) => ({
    kind: 'pending',
    nextAction: redirectTo(text(session, 'url')),
    openUntil: Number(text(session, 'expires_at')) * SECOND || undefined,
  }),
  // With manual capture the page's total is not what moved, so only its PaymentIntent is believed.
  complete: (session) =>
    text(session, 'payment_status') === 'paid' && text(session, 'metadata.momogate_capture') !== 'manual'
      ? { kind: 'succeeded', amount: amountOf(session, 'amount_total') }
      : { kind: 'pending' },
  expired: () => ({ kind: 'expired', failure: failure('deadline_passed', { providerCode: 'expired' }) }),
};

const REFUNDS: Record<string, 'pending' | 'succeeded' | 'failed' | 'cancelled'> = {
  pending: 'pending',
  requires_action: 'pending',
  succeeded: 'succeeded',
  failed: 'failed',
  canceled: 'cancelled',
};

const DISPUTES: Record<string, 'open' | 'closed' | 'reversed' | 'reinstated'> = {
  warning_needs_response: 'open',
  warning_under_review: 'open',
  needs_response: 'open',
  under_review: 'open',
  appeal_needs_response: 'open',
  appeal_under_review: 'open',
  warning_closed: 'closed',
  lost: 'reversed',
  won: 'reinstated',
};

export const keyOf = (object: Json | undefined) => text(object, 'metadata.momogate_ref', 'client_reference_id');

/** The PaymentIntent that an object belongs to, whether or not Stripe expanded it. */
export const intentOf = (object: Json | undefined) => text(object, 'payment_intent', 'payment_intent.id');

export function modeOf(object: Json | undefined): Mode | undefined {
  const live = field(object, 'livemode');
  return typeof live === 'boolean' ? (live ? 'live' : 'test') : undefined;
}

function verdictOn(object: Json, table: Record<string, (object: Json) => Finding>): Verdict {
  const status = text(object, 'status');
  return lookUp(table, status)?.(object) ?? { kind: 'unknown', unlisted: status };
}

export function readIntent(intent: Json): Observation {
  const id = required(intent, 'id');
  const finding = verdictOn(intent, INTENTS);
  const aliases = refs({
    charge: finding.kind === 'succeeded' ? text(intent, 'latest_charge', 'latest_charge.id') : undefined,
  });
  return { ...subject(intent, { key: keyOf(intent), intent: id }), aliases, providerReference: id, ...finding };
}

export function readSession(session: Json): Observation {
  const ids = { key: keyOf(session), session: required(session, 'id'), intent: intentOf(session) };
  const finding = verdictOn(session, SESSIONS);
  // A success under the page's id, and again under the PaymentIntent's, would look like two payments.
  const providerReference = ids.intent ?? (finding.kind === 'succeeded' ? undefined : ids.session);
  return { ...subject(session, ids), providerReference, ...finding };
}

/** `intent` names the payment, for news that does not come from the refund's own request or query. */
export function readRefund(refund: Json, intent?: string): Observation {
  const id = required(refund, 'id');
  const news: Subject = {
    ...subject(refund, { key: keyOf(refund), refund: id }),
    operation: 'refund',
    parent: intent ? refs({ intent }) : undefined,
    providerReference: id,
  };
  const kind = lookUp(REFUNDS, news.providerStatus);
  if (!kind) return { ...news, kind: 'unknown', unlisted: news.providerStatus };
  const amount = text(refund, 'amount') && text(refund, 'currency') ? amountOf(refund, 'amount') : undefined;
  if (kind === 'succeeded') return { ...news, kind, amount: amount ?? 'not_reported' };
  if (kind === 'pending') return { ...news, kind, amount };
  const providerCode = text(refund, 'failure_reason');
  const code = lookUp(REFUND_FAILURES, providerCode) ?? (kind === 'failed' ? 'declined_by_provider' : 'cancelled');
  return {
    ...news,
    kind,
    amount,
    failure: failure(code, { providerCode }),
    unlisted: unlistedIn(REFUND_FAILURES, providerCode),
  };
}

export function readDispute(dispute: Json): Observation[] {
  const id = required(dispute, 'id');
  const news = subject(dispute, { intent: intentOf(dispute) });
  const state = lookUp(DISPUTES, news.providerStatus);
  if (!state) {
    const reason = `Dispute ${id} is "${news.providerStatus}". See in Stripe whether the money was taken back.`;
    return [{ ...news, kind: 'needs_person', reason, unlisted: unlistedIn(DISPUTES, news.providerStatus) }];
  }
  const flag: Observation = { ...news, kind: 'dispute', id, open: state === 'open' };
  if (state === 'open' || state === 'closed') return [flag];
  return [flag, { ...news, kind: state, id, amount: amountOf(dispute, 'amount') }];
}

export function subject(object: Json, ids: Record<string, string | undefined>): Subject {
  return { about: refs(ids), operation: 'collection', mode: modeOf(object), providerStatus: text(object, 'status') };
}

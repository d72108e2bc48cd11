/** Stripe's error and decline codes, in the gateway's words. */
import {
  type Failure,
  type FailureCode,
  failure,
  field,
  type HttpReply,
  type Json,
  lookUp,
  noVerdict,
  type Refusal,
  text,
  withUnlisted,
} from '../../src/adapter/index.js';

/** Error codes and decline codes. */
const FAILURES: Record<string, FailureCode> = {
  card_declined: 'card_declined',
  insufficient_funds: 'insufficient_funds',
  expired_card: 'invalid_card',
  incorrect_cvc: 'invalid_card',
  incorrect_number: 'invalid_card',
  invalid_account: 'invalid_account',
  card_velocity_exceeded: 'limit_exceeded',
  withdrawal_count_limit_exceeded: 'limit_exceeded',
  duplicate_transaction: 'duplicate_suspected',
  fraudulent: 'suspected_fraud',
  authentication_required: 'authentication_failed',
  payment_intent_authentication_failure: 'authentication_failed',
  processing_error: 'provider_error',
  amount_too_small: 'amount_too_small',
  amount_too_large: 'limit_exceeded',
  balance_insufficient: 'provider_float_low',
  charge_expired_for_capture: 'deadline_passed',
  charge_already_refunded: 'not_refundable',
  charge_disputed: 'not_refundable',
  refund_disputed_payment: 'not_refundable',
  generic_decline: 'card_declined',
  do_not_honor: 'card_declined',
  call_issuer: 'card_declined',
  transaction_not_allowed: 'card_declined',
  card_not_supported: 'card_declined',
  currency_not_supported: 'card_declined',
  try_again_later: 'card_declined',
  lost_card: 'account_blocked',
  stolen_card: 'account_blocked',
  pickup_card: 'account_blocked',
  restricted_card: 'account_blocked',
  parameter_missing: 'invalid_request',
  parameter_unknown: 'invalid_request',
  parameter_invalid_empty: 'invalid_request',
  parameter_invalid_integer: 'invalid_request',
  resource_missing: 'invalid_request',
  email_invalid: 'invalid_request',
  url_invalid: 'invalid_request',
  payment_intent_unexpected_state: 'declined_by_provider',
};

/** The HTTP statuses with which Stripe turns a request down, and what each means when its code says no more. */
const REFUSALS: Record<string, FailureCode> = {
  400: 'invalid_request',
  401: 'configuration_error',
  402: 'card_declined',
  403: 'configuration_error',
  429: 'provider_unavailable',
};

/** Whatever the HTTP status, these say nothing of the payment. */
const NO_VERDICT = ['api_error', 'idempotency_error', 'idempotency_key_in_use', 'lock_timeout', 'rate_limit'];

function unlistedCode({ json }: HttpReply): string | undefined {
  const code = text(json, 'error.decline_code', 'error.code');
  return lookUp(FAILURES, code) || NO_VERDICT.includes(code ?? '') ? undefined : code;
}

export const unanswered = (reply: HttpReply, ...messagePaths: string[]): Error =>
  withUnlisted(noVerdict(reply, ...messagePaths), reply, unlistedCode(reply));

/** Throws unless the reply is Stripe's own word that the request was turned down. */
export function readRefusal(reply: HttpReply): Refusal {
  const error = field(reply.json, 'error');
  const fallback = lookUp(REFUSALS, `${reply.status}`);
  const isThrottled = reply.status === 429;
  const mayYetWork = reply.headers['stripe-should-retry'] === 'true' || NO_VERDICT.includes(text(error, 'code') ?? '');
  const unsettled = NO_VERDICT.includes(text(error, 'type') ?? '') || (mayYetWork && !isThrottled);
  if (!fallback || !text(error, 'type', 'code') || unsettled) throw unanswered(reply, 'error.message');
  // Stripe's message about a bad key quotes a part of it.
  if (fallback === 'configuration_error') return { refused: failure(fallback, { providerCode: `${reply.status}` }) };
  return {
    refused: failureOf(error, fallback),
    passing: isThrottled,
    unlisted: isThrottled ? undefined : unlistedCode(reply),
  };
}

export function failureOf(error: Json | undefined, fallback: FailureCode = 'card_declined'): Failure {
  const providerCode = text(error, 'decline_code', 'code');
  const code = lookUp(FAILURES, providerCode) ?? lookUp(FAILURES, text(error, 'code')) ?? fallback;
  return failure(code, { providerCode, message: text(error, 'message') });
}

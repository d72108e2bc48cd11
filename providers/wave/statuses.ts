import {
  type Failure,
  type FailureCode,
  failure,
  field,
  type HttpReply,
  type Incoming,
  isInconclusive,
  type Json,
  lookUp,
  type Money,
  money,
  moneyAt,
  noVerdict,
  type Observation,
  parseJson,
  type Reading,
  type Refusal,
  redirectTo,
  refs,
  required,
  type TransferType,
  text,
  unlistedIn,
  type Verdict,
  withUnlisted,
} from '../../src/adapter/index.js';

const FAILURES: Record<string, FailureCode> = {
  'insufficient-funds': 'insufficient_funds',
  'blocked-account': 'account_blocked',
  'payer-mobile-mismatch': 'invalid_account',
  'customer-age-restricted': 'declined_by_provider',
  'cross-border-payment-not-allowed': 'declined_by_provider',
  'kyb-limits-exceeded': 'limit_exceeded',
  'payment-failure': 'provider_error',
  'checkout-refund-failed': 'not_refundable',
  'recipient-limit-exceeded': 'limit_exceeded',
  'recipient-account-blocked': 'account_blocked',
  'recipient-account-inactive': 'account_blocked',
  'recipient-minor': 'declined_by_provider',
  'country-mismatch': 'invalid_account',
  'currency-mismatch': 'configuration_error',
  'aggregated-merchant-required': 'configuration_error',
  'invalid-aggregated-merchant-id': 'configuration_error',
  'request-validation-error': 'invalid_request',
  'request-not-json': 'invalid_request',
  'request-parsing-error': 'invalid_request',
};

/** Wave calls every other error final, so an unlisted code counts as a refusal under these statuses. */
const REFUSING_STATUSES: Record<string, FailureCode> = {
  400: 'declined_by_provider',
  401: 'configuration_error',
  403: 'configuration_error',
  422: 'declined_by_provider',
};

const NO_VERDICT = new Set([
  'internal-server-error',
  'service-unavailable',
  'too-many-requests',
  'idempotency-mismatch',
  'not-found',
  'checkout-session-not-found',
]);

export const errorCode = (json: Json | undefined) => text(json, 'code', 'error_code', 'error', 'error.code');

function reason(error: Json | undefined, type: TransferType, otherwise: FailureCode): Failure {
  const providerCode = errorCode(error);
  const code = lookUp(FAILURES, providerCode) ?? otherwise;
  const message = text(error, 'message', 'error_message', 'error.message');
  // A fault at Wave does not show that no money left.
  if (type === 'payout' && NO_VERDICT.has(providerCode ?? '')) {
    return failure('provider_error', { providerCode, message, certainty: 'unconfirmed' });
  }
  const isOurFloat = code === 'insufficient_funds' && type !== 'collection';
  return failure(isOurFloat ? 'provider_float_low' : code, { providerCode, message });
}

const unlistedCode = (error: Json | undefined) =>
  NO_VERDICT.has(errorCode(error) ?? '') ? undefined : unlistedIn(FAILURES, errorCode(error));

/** The failure for an error object, with its code if that is unlisted. */
const because = (error: Json | undefined, type: TransferType, otherwise: FailureCode) => ({
  failure: reason(error, type, otherwise),
  unlisted: unlistedCode(error),
});

export const unanswered = (reply: HttpReply): Error =>
  withUnlisted(noVerdict(reply, 'message', 'error_message', 'error.message'), reply, unlistedCode(reply.json));

export function refusalIn({ status, json }: HttpReply, type: TransferType): Refusal | undefined {
  const code = errorCode(json);
  if (!code || NO_VERDICT.has(code) || isInconclusive({ status })) return undefined;
  const known = lookUp(FAILURES, code) ?? lookUp(REFUSING_STATUSES, String(status));
  return (
    known && {
      refused: reason(json, type, known),
      unlisted: known === 'configuration_error' ? undefined : unlistedCode(json),
    }
  );
}

/** Fees come with either sign. */
function feeIn(json: Json | undefined): Money | undefined {
  const [fee, currency] = [text(json, 'fee'), text(json, 'currency')];
  return fee && currency ? money(fee.replace(/^-/, ''), currency) : undefined;
}

function sessionFinding(session: Json | undefined): Verdict {
  const [checkout, payment] = [text(session, 'checkout_status'), text(session, 'payment_status')];
  const error = field(session, 'last_payment_error');
  if (payment === 'succeeded') {
    const amount = moneyAt(session, 'amount') ?? 'not_reported';
    return { kind: 'succeeded', amount, receipt: text(session, 'transaction_id') };
  }
  if (checkout === 'open') {
    return {
      kind: 'pending',
      nextAction: redirectTo(text(session, 'wave_launch_url')),
      lastDecline: error ? reason(error, 'collection', 'declined_by_provider') : undefined,
    };
  }
  if (checkout === 'expired') return { kind: 'expired', ...because(error, 'collection', 'customer_timeout') };
  if (checkout === 'complete' && payment === 'cancelled') {
    return { kind: 'failed', ...because(error, 'collection', 'declined_by_customer') };
  }
  if (checkout !== 'complete') return { kind: 'unknown', unlisted: checkout };
  return { kind: 'unknown', unlisted: payment === 'processing' ? undefined : payment };
}

export function fromSession(session: Json | undefined): Observation {
  const id = required(session, 'id');
  const finding = sessionFinding(session);
  // One reference can have several sessions, and a refund must name the one that was paid.
  const paid = finding.kind === 'succeeded' ? { paid_session: id, transaction: finding.receipt } : {};
  return {
    about: refs({ key: text(session, 'client_reference'), session: id, ...paid }),
    operation: 'collection',
    providerReference: id,
    providerStatus: [text(session, 'checkout_status'), text(session, 'payment_status')].filter(Boolean).join('/'),
    ...finding,
  };
}

function payoutFinding(payout: Json): Verdict {
  switch (text(payout, 'status')) {
    case 'processing':
      return { kind: 'pending' };
    case 'succeeded':
      return { kind: 'succeeded', amount: moneyAt(payout, 'receive_amount') ?? 'not_reported', fee: feeIn(payout) };
    case 'failed':
      return { kind: 'failed', ...because(field(payout, 'payout_error'), 'payout', 'declined_by_provider') };
    case 'reversed':
      return { kind: 'undone' };
    default:
      return { kind: 'unknown', unlisted: text(payout, 'status') };
  }
}

export function fromPayout(payout: Json): Observation {
  const id = required(payout, 'id');
  const subject = { about: refs({ payout: id }), providerReference: id, providerStatus: text(payout, 'status') };
  return { ...subject, payee: text(payout, 'mobile')?.replace(/^\+/, ''), ...payoutFinding(payout) };
}

const isFromBusiness = (id: string | undefined) => id?.startsWith('b2b-') ?? false;

/**
 * Reads a payment that a customer or a business made straight to the merchant, from an event or a listed transaction.
 */
export function directPayment(payment: Json | undefined): Observation & Incoming {
  const receipt = required(payment, 'transaction_id', 'id');
  return {
    about: refs({ transaction: receipt }),
    operation: 'incoming',
    kind: 'incoming',
    amount: money(required(payment, 'amount'), required(payment, 'currency')),
    fee: feeIn(payment),
    receipt,
    // A business chooses its own reference, which says nothing of our checkouts.
    mayBe: isFromBusiness(receipt)
      ? []
      : refs({ key: text(payment, 'client_reference'), session: text(payment, 'checkout_api_session_id') }),
    reference: text(payment, 'custom_fields.account_number', 'client_reference'),
    payer: text(payment, 'sender_mobile', 'counterparty_mobile'),
    paidAt: Date.parse(text(payment, 'when_created', 'timestamp') ?? '') || undefined,
  };
}

/**
 * A business's payment counts only if it is listed under the same kind of id as its event. Otherwise the list and the
 * event could each credit it.
 */
export const isDirectPayment = (item: Json): boolean =>
  text(item, 'transaction_type') ===
    (isFromBusiness(text(item, 'transaction_id')) ? 'b2b_payment' : 'merchant_payment') &&
  field(item, 'is_reversal') !== true &&
  !text(item, 'amount')?.startsWith('-');

/** The session that a line in the list of transactions refunds, if it does. */
export function refundedSession(item: Json): string | undefined {
  const isRefund = text(item, 'transaction_type') === 'api_checkout_refund' || field(item, 'is_reversal') === true;
  return isRefund ? text(item, 'checkout_api_session_id') : undefined;
}

export function refundedWhole(session: Json): Observation {
  const amount = money(required(session, 'amount'), required(session, 'currency'));
  return { about: refs({ session: required(session, 'id') }), operation: 'collection', kind: 'refunded_total', amount };
}

const EVENTS: Record<string, (data: Json | undefined) => Observation> = {
  'checkout.session.completed': fromSession,
  // It speaks of one try, and the session may still be open.
  'checkout.session.payment_failed': (data) => ({
    about: refs({ key: text(data, 'client_reference'), session: required(data, 'id') }),
    operation: 'collection',
    kind: 'ask',
  }),
  'merchant.payment_received': directPayment,
  'b2b.payment_received': directPayment,
};

export function readEvent(body: Buffer): Reading {
  const event = parseJson(body);
  const translate = lookUp(EVENTS, required(event, 'type'));
  return { dedupeKey: text(event, 'id'), observations: translate ? [translate(field(event, 'data'))] : [] };
}

import {
  type Attempt,
  type Failure,
  type FailureCode,
  failure,
  type HttpReply,
  type Json,
  lookUp,
  moneyAt,
  noVerdict,
  type Observation,
  parseJson,
  type Reading,
  type Refusal,
  redirectTo,
  refs,
  text,
  unlistedIn,
  type Verdict,
  withUnlisted,
} from '../../src/adapter/index.js';

/**
 * pawaPay's word for each kind of payment, which is used in its path and its id field. `refund` is first because a
 * refund's callback may have a `depositId` too.
 */
const NOUNS = { refund: 'refund', remittance: 'payout', payout: 'payout', deposit: 'collection' } as const;

export const nounOf = ({ request: { type }, saved }: Attempt): string =>
  type === 'collection' ? 'deposit' : (saved.noun ?? type);

const FAILURES: Record<string, FailureCode> = {
  NO_AUTHENTICATION: 'configuration_error',
  AUTHENTICATION_ERROR: 'configuration_error',
  AUTHORISATION_ERROR: 'configuration_error',
  HTTP_SIGNATURE_ERROR: 'configuration_error',
  DEPOSITS_NOT_ALLOWED: 'configuration_error',
  PAYOUTS_NOT_ALLOWED: 'configuration_error',
  REMITTANCES_NOT_ALLOWED: 'configuration_error',
  REFUNDS_NOT_ALLOWED: 'configuration_error',
  INVALID_INPUT: 'invalid_request',
  MISSING_PARAMETER: 'invalid_request',
  UNSUPPORTED_PARAMETER: 'invalid_request',
  INVALID_PARAMETER: 'invalid_request',
  DUPLICATE_METADATA_FIELD: 'invalid_request',
  INVALID_AMOUNT: 'invalid_amount',
  AMOUNT_OUT_OF_BOUNDS: 'invalid_amount',
  INVALID_PHONE_NUMBER: 'invalid_account',
  INVALID_CURRENCY: 'invalid_request',
  INVALID_PROVIDER: 'invalid_request',
  PROVIDER_TEMPORARILY_UNAVAILABLE: 'provider_unavailable',
  PAWAPAY_WALLET_OUT_OF_FUNDS: 'provider_float_low',
  NOT_FOUND: 'not_refundable',
  INVALID_STATE: 'not_refundable',
  AMOUNT_TOO_LARGE: 'not_refundable',
  DEPOSIT_ALREADY_REFUNDED: 'not_refundable',
  REFUND_IN_PROGRESS: 'provider_unavailable',
  PAYMENT_NOT_APPROVED: 'customer_timeout',
  INSUFFICIENT_BALANCE: 'insufficient_funds',
  PAYMENT_IN_PROGRESS: 'customer_busy',
  TRANSACTION_ALREADY_IN_PROCESS: 'customer_busy',
  PAYER_NOT_FOUND: 'invalid_account',
  RECIPIENT_NOT_FOUND: 'invalid_account',
  PAYER_LIMIT_REACHED: 'limit_exceeded',
  RECIPIENT_LIMIT_REACHED: 'limit_exceeded',
  WALLET_LIMIT_REACHED: 'limit_exceeded',
  RECIPIENT_NOT_ALLOWED_TO_RECEIVE: 'limit_exceeded',
  MANUALLY_CANCELLED: 'cancelled',
  UNSPECIFIED_FAILURE: 'declined_by_provider',
  UNKNOWN_ERROR: 'provider_error',
};

/**
 * Refusals that are waited out. An operator's outage is not one: waiting would hold up the account's other networks.
 */
const PASSING = new Set(['PAWAPAY_WALLET_OUT_OF_FUNDS', 'REFUND_IN_PROGRESS']);
const PENDING = new Set(['ACCEPTED', 'PROCESSING', 'ENQUEUED', 'IN_RECONCILIATION']);

export const failureCode = (json: Json | undefined) => text(json, 'failureReason.failureCode');

const unlistedCode = (json: Json | undefined) => unlistedIn(FAILURES, failureCode(json));

export const unanswered = (reply: HttpReply): Error =>
  withUnlisted(noVerdict(reply, 'failureReason.failureMessage'), reply, unlistedCode(reply.json));

function reason(json: Json | undefined): Failure {
  const providerCode = failureCode(json);
  const message = text(json, 'failureReason.failureMessage');
  return failure(lookUp(FAILURES, providerCode) ?? 'declined_by_provider', { providerCode, message });
}

export function refusalIn({ status, json }: HttpReply): Refusal | undefined {
  const code = failureCode(json);
  if (status >= 500 || status === 429 || code === 'UNKNOWN_ERROR') return undefined;
  if (text(json, 'status') !== 'REJECTED' && !(status >= 400 && lookUp(FAILURES, code))) return undefined;
  return { refused: reason(json), passing: PASSING.has(code ?? ''), unlisted: unlistedCode(json) };
}

function finding(payment: Json | undefined): Verdict {
  const status = text(payment, 'status') ?? '';
  const amount = moneyAt(payment, 'amount');
  if (PENDING.has(status))
    return { kind: 'pending', amount, nextAction: redirectTo(text(payment, 'authorizationUrl')) };
  if (status === 'COMPLETED') {
    return {
      kind: 'succeeded',
      amount: amount ?? 'not_reported',
      receipt: text(payment, 'providerTransactionId'),
      payer: text(payment, 'payer.accountDetails.phoneNumber'),
    };
  }
  if (status !== 'FAILED') return { kind: 'unknown', unlisted: status || undefined };
  const why = reason(payment);
  return {
    kind: why.code === 'cancelled' ? 'cancelled' : 'failed',
    failure: why,
    amount,
    unlisted: unlistedCode(payment),
  };
}

export function fromPayment(payment: Json | undefined, key: string): Observation {
  return {
    about: refs({ key }),
    providerReference: key,
    providerStatus: text(payment, 'status'),
    payee: text(payment, 'payoutId', 'remittanceId') && text(payment, 'recipient.accountDetails.phoneNumber'),
    ...finding(payment),
  };
}

export function readCallback(body: Buffer): Reading {
  const payment = parseJson(body);
  for (const [noun, operation] of Object.entries(NOUNS)) {
    const key = text(payment, `${noun}Id`)?.toLowerCase();
    if (!key) continue;
    const deposit = operation === 'refund' ? text(payment, 'depositId')?.toLowerCase() : undefined;
    // A fault at pawaPay is believed only once the status query repeats it.
    const news: Observation =
      failureCode(payment) === 'UNKNOWN_ERROR' ? { about: refs({ key }), kind: 'ask' } : fromPayment(payment, key);
    return { observations: [{ ...news, operation, parent: deposit ? refs({ key: deposit }) : undefined }] };
  }
  // A statement that was ordered is fetched without its callback.
  if (text(payment, 'statementId')) return { observations: [] };
  throw new Error('The callback has no depositId, payoutId, remittanceId or refundId');
}

import {
  type Failure,
  type FailureCode,
  exactUnits,
  failure,
  type HttpReply,
  type Json,
  lookUp,
  type Money,
  moneyAt,
  noVerdict,
  type Observation,
  type Refusal,
  type Reply,
  type TransferType,
  text,
  unlistedIn,
  unlistedOrThrow,
  type Verdict,
} from '../../src/adapter/index.js';

/** A reason names the payer or the payee, and which of them is our own wallet depends on the direction. */
const REASONS: Record<string, [moneyIn: FailureCode, moneyOut: FailureCode]> = {
  NOT_ENOUGH_FUNDS: ['insufficient_funds', 'provider_float_low'],
  LOW_BALANCE_OR_PAYEE_LIMIT_REACHED_OR_NOT_ALLOWED: ['insufficient_funds', 'declined_by_provider'],
  PAYER_LIMIT_REACHED: ['limit_exceeded', 'limit_exceeded'],
  PAYEE_LIMIT_REACHED: ['limit_exceeded', 'limit_exceeded'],
  VALIDATION_ERROR: ['invalid_request', 'invalid_request'],
  APPROVAL_REJECTED: ['declined_by_customer', 'declined_by_provider'],
  PAYMENT_NOT_APPROVED: ['declined_by_customer', 'declined_by_provider'],
  TRANSACTION_CANCELED: ['declined_by_customer', 'declined_by_provider'],
  EXPIRED: ['customer_timeout', 'provider_error'],
  COULD_NOT_PERFORM_TRANSACTION: ['customer_timeout', 'provider_error'],
  PAYER_NOT_FOUND: ['invalid_account', 'configuration_error'],
  PAYEE_NOT_FOUND: ['configuration_error', 'invalid_account'],
  SENDER_ACCOUNT_NOT_ACTIVE: ['account_blocked', 'configuration_error'],
  PAYEE_NOT_ALLOWED_TO_RECEIVE: ['configuration_error', 'account_blocked'],
  NOT_ALLOWED: ['configuration_error', 'configuration_error'],
  NOT_ALLOWED_TARGET_ENVIRONMENT: ['configuration_error', 'configuration_error'],
  INVALID_CALLBACK_URL_HOST: ['configuration_error', 'configuration_error'],
  INVALID_CURRENCY: ['configuration_error', 'configuration_error'],
  TRANSACTION_NOT_FOUND: ['provider_error', 'provider_error'],
  RESOURCE_NOT_FOUND: ['provider_error', 'provider_error'],
  INTERNAL_PROCESSING_ERROR: ['provider_error', 'provider_error'],
  SERVICE_UNAVAILABLE: ['provider_error', 'provider_error'],
};

/** These reasons are faults or timeouts at MTN, after which a payout or refund may still have been paid. */
const MAY_HAVE_PAID = [
  'COULD_NOT_PERFORM_TRANSACTION',
  'TRANSACTION_NOT_FOUND',
  'RESOURCE_NOT_FOUND',
  'INTERNAL_PROCESSING_ERROR',
  'SERVICE_UNAVAILABLE',
];

/** The codes that make an HTTP 500 a plain refusal. With any other, the request may have been carried out. */
const REFUSED_WITH_500 = [
  'NOT_ALLOWED',
  'NOT_ALLOWED_TARGET_ENVIRONMENT',
  'INVALID_CALLBACK_URL_HOST',
  'INVALID_CURRENCY',
  'PAYER_NOT_FOUND',
  'PAYEE_NOT_FOUND',
  'NOT_ENOUGH_FUNDS',
  'PAYER_LIMIT_REACHED',
  'PAYEE_LIMIT_REACHED',
  'VALIDATION_ERROR',
  'LOW_BALANCE_OR_PAYEE_LIMIT_REACHED_OR_NOT_ALLOWED',
  'PAYEE_NOT_ALLOWED_TO_RECEIVE',
];

const REFUSING_STATUSES: Record<string, FailureCode> = {
  400: 'invalid_request',
  401: 'configuration_error',
  403: 'configuration_error',
};

/** On money sent out, these blame either our float or the payee's wallet. */
const FLOAT_OR_PAYEE = ['NOT_ENOUGH_FUNDS', 'LOW_BALANCE_OR_PAYEE_LIMIT_REACHED_OR_NOT_ALLOWED'];
/** MTN takes its fee from the same wallet and does not state it, so this much is allowed for it. */
const FEE_ALLOWANCE_PERCENT = 5n;

export const mayBeFloat = ({ providerCode }: Failure): boolean => FLOAT_OR_PAYEE.includes(providerCode ?? '');

export function blameByBalance({ providerCode }: Failure, amount: Money, balance: Money): Failure {
  const detail = { providerCode: providerCode ?? undefined };
  const needed = (exactUnits(amount) * (100n + FEE_ALLOWANCE_PERCENT)) / 100n;
  if (exactUnits(balance) < needed) return failure('provider_float_low', detail);
  const message = "Your balance covers this, so the payee's wallet is at a limit or may not receive.";
  return failure('declined_by_provider', { ...detail, message });
}

const codeFor = (type: TransferType, reason: string | undefined) =>
  lookUp(REASONS, reason)?.[type === 'collection' ? 0 : 1];

export const ifUnlisted = (reason: string | undefined) => unlistedIn(REASONS, reason);

export const withoutVerdict = (reply: HttpReply): Reply =>
  unlistedOrThrow(ifUnlisted(text(reply.json, 'code')), noVerdict(reply, 'code', 'message'));

export function refusalOf({ status, headers, json }: HttpReply, type: TransferType): Refusal | undefined {
  // An error page may come from anything that stands between us and MTN.
  if (headers['content-type']?.includes('html')) return undefined;
  const providerCode = text(json, 'code');
  const byStatus = lookUp(REFUSING_STATUSES, String(status));
  const isNamed = (byStatus || status === 500) && REFUSED_WITH_500.includes(providerCode ?? '');
  const code = isNamed ? codeFor(type, providerCode) : byStatus;
  const detail = { providerCode, message: text(json, 'message') };
  return code && { refused: failure(code, detail), unlisted: ifUnlisted(providerCode) };
}

function failed(payment: Json | undefined, type: TransferType): Verdict {
  const providerCode = text(payment, 'reason', 'reason.code');
  const code = codeFor(type, providerCode);
  const isDoubtful = !code || MAY_HAVE_PAID.includes(providerCode ?? '');
  const certainty = isDoubtful && type !== 'collection' ? 'unconfirmed' : 'confirmed';
  const isExpired = code === 'customer_timeout' || providerCode === 'EXPIRED';
  return {
    kind: isExpired ? 'expired' : 'failed',
    failure: failure(code ?? 'provider_error', { providerCode, message: text(payment, 'reason.message'), certainty }),
    unlisted: ifUnlisted(providerCode),
  };
}

function payeeOf(payment: Json | undefined): string | undefined {
  const isPhone = text(payment, 'payee.partyIdType')?.toUpperCase() === 'MSISDN';
  return (isPhone && text(payment, 'payee.partyId')?.replace(/[^\d*]/g, '')) || undefined;
}

/** Reads a status reply or a callback. Both are about the attempt whose id or URL was used. */
export function observe(payment: Json | undefined, type: TransferType, accountCurrency: string): Observation {
  const status = text(payment, 'status');
  const payee = type === 'payout' ? payeeOf(payment) : undefined;
  const subject = { about: [], operation: type, providerStatus: status, payee };
  switch (status) {
    case 'PENDING':
    case 'CREATED':
      return { ...subject, kind: 'pending' };
    case 'FAILED':
      return { ...subject, ...failed(payment, type) };
    case 'SUCCESSFUL': {
      const id = text(payment, 'financialTransactionId');
      const amount = moneyAt(payment, 'amount', text(payment, 'currency') ?? accountCurrency) ?? 'not_reported';
      return { ...subject, kind: 'succeeded', amount, providerReference: id, receipt: id };
    }
    default:
      return { ...subject, kind: 'unknown', unlisted: status };
  }
}

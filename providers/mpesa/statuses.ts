/** M-Pesa's codes. One code means different things in different operations, so each has its own table. */
import {
  type FailureCode,
  type Finding,
  failure,
  type HttpReply,
  lookUp,
  type Refusal,
  type Reply,
  text,
  unlistedOrThrow,
  type Verdict,
} from '../../src/adapter/index.js';
import { errorCode, errorMessage, isDeadToken, isThrottled, lacksProduct, unanswered } from './daraja.js';

type Failures = Record<string, FailureCode>;

const LIMITS: Failures = { 2: 'amount_too_small', 3: 'limit_exceeded', 4: 'limit_exceeded', 8: 'limit_exceeded' };

const OUR_ACCOUNT: Failures = {
  1: 'provider_float_low',
  11: 'configuration_error',
  21: 'configuration_error',
  2001: 'configuration_error',
  2006: 'configuration_error',
  2028: 'configuration_error',
  8006: 'configuration_error',
};

const FAILURES = {
  collection: {
    ...LIMITS,
    1: 'insufficient_funds',
    17: 'duplicate_suspected',
    1001: 'customer_busy',
    1019: 'customer_timeout',
    1025: 'provider_error',
    1031: 'declined_by_customer',
    1032: 'declined_by_customer',
    1036: 'customer_timeout',
    1037: 'customer_timeout',
    2001: 'wrong_pin',
    2028: 'configuration_error',
    2029: 'configuration_error',
    8006: 'account_blocked',
    9999: 'provider_error',
    SFC_IC0003: 'configuration_error',
  },
  payout: { ...LIMITS, ...OUR_ACCOUNT, 2040: 'invalid_account', SFC_IC0003: 'invalid_account' },
  // 2028 can be caused by one payee, such as a till paid as a pay bill, so it must not hold the account's other payouts.
  merchant: { ...LIMITS, ...OUR_ACCOUNT, 2028: 'declined_by_provider', SFC_IC0003: 'invalid_account' },
  refund: { ...OUR_ACCOUNT, R000001: 'not_refundable', R000002: 'not_refundable' },
} satisfies Record<string, Failures>;

export const PAID = '0';
const PUSH_IN_PROGRESS = '4999';
export const ALREADY_REVERSED = 'R000001';
/** Results of a payout or reversal that prove nothing: a duplicate, an internal fault, and a busy system. */
export const NO_VERDICT = ['15', '17', '26'];
/** Transaction Status knows no such receipt, or no such conversation. */
export const NO_SUCH_TRANSACTION = ['2032', '2033'];
/** Results in which Transaction Status itself failed, and so says nothing of the payment. */
export const QUERY_FAULTS = [...NO_VERDICT, '25', ...Object.keys(OUR_ACCOUNT)];

export function failureOf(type: keyof typeof FAILURES, providerCode: string, message?: string): Finding | undefined {
  const code = lookUp<FailureCode>(FAILURES[type], providerCode);
  if (!code) return undefined;
  return {
    kind: code === 'customer_timeout' ? 'expired' : 'failed',
    failure: failure(code, { providerCode, message }),
  };
}

/** Safaricom documents every result but 0 as a failure. In practice, one code means "still processing". */
export function unpaidPush(code: string, message = ''): Verdict {
  if (code === PUSH_IN_PROGRESS) return { kind: 'pending' };
  // 17 stands both for a repeat within two minutes and for a fault.
  if (code === '17' && /internal error/i.test(message)) {
    return { kind: 'failed', failure: failure('provider_error', { providerCode: code, message }) };
  }
  const listed = failureOf('collection', code, message);
  if (listed) return listed;
  const isOpen = /still|being processed|under process|in progress|pending/i.test(message);
  if (isOpen) return { kind: 'unknown', unlisted: code };
  const why = failure('declined_by_provider', { providerCode: code, message, certainty: 'unconfirmed' });
  return { kind: 'failed', failure: why, unlisted: code };
}

/** Every `TransactionStatus` but `Completed`. */
export const UNPAID_STATUSES: Record<string, Finding> = {
  Initiated: { kind: 'pending' },
  Authorized: { kind: 'pending' },
  'Pending Authorized': { kind: 'pending' },
  Cancelled: { kind: 'failed', failure: failure('declined_by_provider', { providerCode: 'Cancelled' }) },
  Declined: { kind: 'failed', failure: failure('declined_by_provider', { providerCode: 'Declined' }) },
  Expired: { kind: 'expired', failure: failure('provider_error', { providerCode: 'Expired' }) },
  Reversed: { kind: 'undone' },
};

const REFUSALS: Failures = {
  '400.002.02': 'invalid_request',
  '400.002.05': 'invalid_request',
  '400.003.02': 'invalid_request',
  '404.001.01': 'configuration_error',
  '404.001.04': 'configuration_error',
  '404.003.01': 'configuration_error',
  '405.001': 'configuration_error',
};

/** This code is used both for refusals and for faults that prove nothing. Only its message tells them apart. */
export const CATCH_ALL = '500.001.1001';
const REFUSALS_BY_MESSAGE: [code: string, message: RegExp, FailureCode][] = [
  [CATCH_ALL, /unable to lock subscriber/i, 'customer_busy'],
  [CATCH_ALL, /wrong credentials|merchant does not exist/i, 'configuration_error'],
  // These fields come from the account's settings, so every request would be refused.
  ['400.002.02', /invalid \w*(ShortCode|URL|Initiator|Credential|Password|ReceiverParty)/i, 'configuration_error'],
];

/** Stands for a repeated id, and also for faults of M-Pesa's own. */
const DUPLICATE_OR_FAULT = '500.002.1001';
const FAULTS = [CATCH_ALL, DUPLICATE_OR_FAULT, '500.003.1001'];

export const isDuplicate = (reply: HttpReply): boolean =>
  errorCode(reply) === DUPLICATE_OR_FAULT && /duplicate/i.test(errorMessage(reply));

export function withoutVerdict(reply: HttpReply): Reply {
  const code = errorCode(reply) || text(reply.json, 'ResponseCode') || '0';
  const isListed = /^0+$/.test(code) || FAULTS.includes(code) || refusalOf(reply);
  return unlistedOrThrow(isListed ? undefined : code, unanswered(reply));
}

export function refusalOf(reply: HttpReply): Refusal | undefined {
  const detail = { providerCode: errorCode(reply) || undefined, message: text(reply.json, 'errorMessage') };
  if (lacksProduct(reply)) {
    const message = 'The Daraja app lacks the product for this call. Ask Safaricom to add it to the app.';
    return { refused: failure('configuration_error', { ...detail, message }) };
  }
  // Whoever else logs in with the same app cancels our token, even a fresh one.
  if (isDeadToken(reply)) return { refused: failure('configuration_error', detail), passing: true };
  const [, , code = lookUp(REFUSALS, detail.providerCode)] =
    REFUSALS_BY_MESSAGE.find(([listed, says]) => listed === errorCode(reply) && says.test(errorMessage(reply))) ?? [];
  return code && { refused: failure(code, detail) };
}

/**
 * Takes throttling to mean that nothing was done, as Safaricom says to try again later. Only a request with no
 * duplicate guard needs this: a B2C payout is simply resent under its id.
 */
export function tryLater(reply: HttpReply): Refusal | undefined {
  if (!isThrottled(reply)) return undefined;
  const detail = { providerCode: errorCode(reply), message: errorMessage(reply) };
  return { refused: failure('provider_unavailable', detail), passing: true };
}

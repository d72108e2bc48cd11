/** Reads Paystack's error replies, and tells a refusal from a fault after which money may have moved. */
import {
  alreadyHad,
  type FailureCode,
  failure,
  field,
  type HttpReply,
  noVerdict,
  type Refusal,
  type Reply,
  type TransferType,
  text,
  withUnlisted,
} from '../../src/adapter/index.js';

/** Paystack has no decline codes. Its wording chooses our failure code, but never decides whether a payment failed. */
const REASONS: [RegExp, FailureCode][] = [
  [/insufficient (funds|balance)/i, 'insufficient_funds'],
  [/cancell?ed by|user cancell?ed/i, 'declined_by_customer'],
  [/time(d )?out/i, 'customer_timeout'],
  [/(invalid|incorrect|wrong) (pin|otp|voucher)/i, 'wrong_pin'],
  [/(invalid|resolve) (account|phone)|account number is invalid/i, 'invalid_account'],
  [/fraud|blacklist/i, 'suspected_fraud'],
  [/limit/i, 'limit_exceeded'],
  [/third party payouts|starter business/i, 'configuration_error'],
];

export const reasonIn = (message = '') => REASONS.find(([wording]) => wording.test(message))?.[1];

const saying = ({ json }: HttpReply) => ['code', 'message', 'data.message'].map((name) => text(json, name)).join(' ');

/** Error codes that say no more than their message does, and so are not counted as unlisted. */
const ERROR_CODES = [
  'unknown',
  'invalid_params',
  'missing_params',
  'invalid_amount',
  'invalid_bank_code',
  'invalid_transfer_recipient',
  'unsupported_currency',
  'insufficient_balance',
  'transfer_unavailable',
  'transaction_not_found',
  'transaction_reversed',
  'not_found',
];

function unlistedCode({ json }: HttpReply): string | undefined {
  const code = text(json, 'code');
  return ERROR_CODES.includes(code ?? '') ? undefined : code;
}

export const unanswered = (reply: HttpReply): Error =>
  withUnlisted(noVerdict(reply, 'message'), reply, unlistedCode(reply));

type Asked = TransferType | 'recipient';

/**
 * Whether Paystack itself refused the request. After a proxy's page or a fault at Paystack, it may have gone through.
 */
function isRejection(reply: HttpReply, asked: Asked): boolean {
  const { status, json } = reply;
  if (![400, 401, 403, 404, 422].includes(status) || field(json, 'status') !== false) return false;
  if (/insufficient_balance|transfer_unavailable/.test(saying(reply))) return true;
  // Saving a recipient moves no money, so there a vague refusal is safe to believe.
  const isVague = text(json, 'type') === 'api_error' && asked !== 'recipient';
  return !isVague && !/error occurr?ed|time(d )?out|try again/i.test(saying(reply));
}

export const isNotFound = (reply: HttpReply): boolean =>
  [400, 404].includes(reply.status) && /not.found/i.test(saying(reply));

/** "Duplicate" means that an earlier request arrived, so the status query has the answer. */
export const repeatIn = (reply: HttpReply): Reply | undefined =>
  reply.status < 500 && /duplicate|unique|already (exists|been used)/i.test(saying(reply)) ? alreadyHad() : undefined;

/** Reads an error in reply to a step. It throws unless the request certainly did nothing. */
export function refusalIn(reply: HttpReply, asked: Asked): Refusal {
  if (!isRejection(reply, asked)) throw unanswered(reply);
  const said = saying(reply);
  const detail = { providerCode: text(reply.json, 'code'), message: text(reply.json, 'message') };
  if (asked !== 'collection' && /insufficient.(balance|funds)|balance is (not enough|too low)/i.test(said)) {
    return { refused: failure('provider_float_low', detail), passing: true };
  }
  const otherwise = asked === 'refund' ? 'not_refundable' : 'invalid_request';
  const forbidden = reply.status === 401 || reply.status === 403;
  return {
    refused: failure(forbidden ? 'configuration_error' : (reasonIn(said) ?? otherwise), detail),
    unlisted: forbidden || reasonIn(said) ? undefined : unlistedCode(reply),
  };
}

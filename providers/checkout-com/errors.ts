/** Reads Checkout.com's error replies, and tells a refusal from a fault after which money may have moved. */
import {
  type FailureCode,
  failure,
  type HttpReply,
  list,
  lookUp,
  noVerdict,
  type Refusal,
  unlistedIn,
  withUnlisted,
} from '../../src/adapter/index.js';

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

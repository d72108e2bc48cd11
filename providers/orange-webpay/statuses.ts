import {
  failure,
  type HttpReply,
  type Json,
  noVerdict,
  type Observation,
  type Refusal,
  type Reply,
  text,
  unlistedOrThrow,
  type Verdict,
} from '../../src/adapter/index.js';

function finding(status: string | undefined, receipt: string | undefined): Verdict {
  switch (status) {
    case 'INITIATED':
    case 'PENDING':
      return { kind: 'pending' };
    case 'SUCCESS':
      return { kind: 'succeeded', amount: 'not_reported', receipt };
    case 'FAILED':
      return { kind: 'failed', failure: failure('declined_by_provider', { providerCode: status }) };
    case 'EXPIRED':
      return { kind: 'expired', failure: failure('customer_timeout', { providerCode: status }) };
    default:
      return { kind: 'unknown', unlisted: status };
  }
}

/** A notification and a status answer have the same fields, and neither gives an amount or a reason. */
export function fromStatus(json: Json | undefined): Observation {
  const [providerStatus, id] = [text(json, 'status'), text(json, 'txnid')];
  const providerReference = providerStatus === 'SUCCESS' ? id : undefined;
  return { about: [], providerStatus, providerReference, ...finding(providerStatus, id) };
}

const explanation = (json: Json | undefined) =>
  [text(json, 'message'), text(json, 'description')].filter(Boolean).join(': ');

/** Orange's code for a used `order_id` is not published, so its words decide. */
export const isDuplicate = ({ status, json }: HttpReply): boolean =>
  status === 409 || (status >= 400 && status < 500 && /already|duplicate|unique|d[ée]j[àa]/i.test(explanation(json)));

/** The codes that all of Orange's APIs share: faults, bad requests, credentials, permissions and unknown resources. */
const COMMON_CODES = /^([156]|2[0-8]|4[0-2]|5[0-3]|6[0-5])$/;

/** It can come with HTTP 403. */
const TOO_MANY_REQUESTS = '53';

const ifUnlisted = (code: string | undefined) => (code && !COMMON_CODES.test(code) ? code : undefined);

export const withoutVerdict = (reply: HttpReply): Reply =>
  unlistedOrThrow(ifUnlisted(text(reply.json, 'code')), noVerdict(reply, 'description', 'message'));

export function refusalIn({ status, json }: HttpReply): Refusal | undefined {
  const providerCode = text(json, 'code');
  if (!providerCode || ![400, 401, 403].includes(status)) return undefined;
  if (providerCode === TOO_MANY_REQUESTS) {
    return { refused: failure('provider_unavailable', { providerCode, message: explanation(json) }), passing: true };
  }
  const code = status === 400 ? 'invalid_request' : 'configuration_error';
  return { refused: failure(code, { providerCode, message: explanation(json) }), unlisted: ifUnlisted(providerCode) };
}

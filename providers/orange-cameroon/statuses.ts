import {
  type FailureCode,
  failure,
  field,
  type HttpReply,
  isInconclusive,
  type Json,
  lookUp,
  moneyAt,
  noVerdict,
  type Observation,
  type Refusal,
  type Reply,
  text,
  unlistedIn,
  unlistedOrThrow,
  type Verdict,
} from '../../src/adapter/index.js';

export type Type = 'collection' | 'payout';

const FAILURES: Record<string, FailureCode> = {
  '60019': 'insufficient_funds',
  '00671': 'invalid_account',
  '99051': 'invalid_account',
  '0066111': 'invalid_account',
  '99033': 'configuration_error',
};

const APPROVE = { type: 'instruction', message: 'Approve the payment on your phone, or dial #150*50#.' } as const;

/** Each stage has its own code, and `200` says only that the stage went through. */
function failureCode(json: Json | undefined): string | undefined {
  const codes = ['confirmtxnstatus', 'txnstatus', 'inittxnstatus'].map((name) => text(json, `data.${name}`));
  const inMessage = /^(\d+) ::/.exec(text(json, 'message') ?? '')?.[1];
  return [...codes, inMessage].find((code) => code !== undefined && code !== '200');
}

/** Orange's own messages can contain names and balances, so they are left out of the failure. */
function reason(json: Json | undefined, type: Type) {
  const providerCode = failureCode(json);
  const listed = lookUp(FAILURES, providerCode);
  const code = listed === 'insufficient_funds' && type === 'payout' ? 'provider_float_low' : listed;
  // An unknown code may be a timeout behind Orange's API, after which a payout can still arrive.
  const certainty = listed || type === 'collection' ? 'confirmed' : 'unconfirmed';
  const why = failure(code ?? 'provider_error', { providerCode, certainty });
  return { failure: why, unlisted: unlistedIn(FAILURES, providerCode) };
}

export const unanswered = (reply: HttpReply): Error => noVerdict(reply, 'fault.message', 'message');

export const withoutVerdict = (reply: HttpReply): Reply =>
  unlistedOrThrow(unlistedIn(FAILURES, failureCode(reply.json) ?? text(reply.json, 'fault.code')), unanswered(reply));

/** HTTP 422 also answers other mistakes, so the words decide. */
export const isUsedToken = ({ status, json }: HttpReply): boolean =>
  status === 422 && /already|d[ée]j[àa]/i.test(text(json, 'message') ?? '');

export const isNoWallet = (json: Json | undefined): boolean =>
  lookUp(FAILURES, failureCode(json)) === 'invalid_account';

/** A payment that failed can come with HTTP 200 or 4xx. */
export const hasFailed = (reply: HttpReply): boolean =>
  !isInconclusive(reply) && text(reply.json, 'data.status') === 'FAILED';

/** A doubtful failure is not returned as a refusal, so that it is queried again. */
export function refusalIn(reply: HttpReply, type: Type): Refusal | undefined {
  if (isInconclusive(reply)) return undefined;
  const { status, json } = reply;
  const state = text(json, 'data.status');
  if (hasFailed(reply) || (!state && lookUp(FAILURES, failureCode(json)))) {
    const { failure: refused, unlisted } = reason(json, type);
    return refused.certainty === 'confirmed' ? { refused, unlisted } : undefined;
  }
  if (state || (status !== 401 && status !== 403) || json === undefined) return undefined;
  const message = 'Orange refused the credentials. Check api_username and api_password.';
  return { refused: failure('configuration_error', { providerCode: text(json, 'fault.code'), message }) };
}

function finding(json: Json | undefined, type: Type): Verdict {
  const payment = field(json, 'data');
  const receipt = text(payment, 'txnid');
  const status = text(payment, 'status');
  switch (status) {
    case 'SUCCESSFULL':
    case 'SUCCESSFUL':
      return { kind: 'succeeded', amount: moneyAt(payment, 'amount', 'XAF') ?? 'not_reported', receipt };
    case 'PENDING':
      return { kind: 'pending', nextAction: type === 'collection' ? APPROVE : undefined };
    case 'INITIATED':
      // A token that no `pay` has reached yet.
      return { kind: receipt ? 'pending' : 'not_found' };
    case 'FAILED':
      return { kind: 'failed', ...reason(json, type) };
    case 'CANCELLED':
    case 'CANCELED':
      return { kind: 'failed', failure: failure(type === 'payout' ? 'declined_by_provider' : 'declined_by_customer') };
    case 'EXPIRED':
      return { kind: 'expired', failure: failure(type === 'payout' ? 'deadline_passed' : 'customer_timeout') };
    default:
      return { kind: 'unknown', unlisted: status };
  }
}

export function fromPayment(json: Json | undefined, type: Type, payToken: string): Observation {
  const payee = type === 'payout' ? text(json, 'data.subscriberMsisdn') : undefined;
  const providerStatus = text(json, 'data.status');
  return { about: [], providerReference: payToken, providerStatus, payee, ...finding(json, type) };
}

import {
  alreadyHad,
  type FailureCode,
  failure,
  type HttpReply,
  isInconclusive,
  type Json,
  lookUp,
  noVerdict,
  type Observation,
  only,
  parseJson,
  type Reading,
  type Refusal,
  type Reply,
  refs,
  required,
  type TransferType,
  text,
  unlistedIn,
  unlistedOrThrow,
} from '../../src/adapter/index.js';

type Type = 'collection' | 'payout';
/** `unsure` means that money may have moved. `accepted` means only that the call arrived. */
type Meaning = FailureCode | 'paid' | 'pending' | 'unsure' | 'duplicate' | 'not_found' | 'accepted';

const CODES: Record<string, Meaning> = {
  DP00800001000: 'unsure',
  DP00800001001: 'paid',
  DP00800001002: 'wrong_pin',
  DP00800001003: 'limit_exceeded',
  DP00800001004: 'invalid_amount',
  DP00800001005: 'customer_timeout',
  DP00800001006: 'pending',
  DP00800001007: 'insufficient_funds',
  DP00800001008: 'declined_by_customer',
  DP00800001009: 'declined_by_provider',
  DP00800001010: 'invalid_account',
  DP00800001024: 'unsure',
  DP00800001025: 'not_found',
  DP00800001026: 'configuration_error',
  DP00800001029: 'customer_timeout',
  DP00900001000: 'unsure',
  DP00900001001: 'paid',
  DP00900001003: 'limit_exceeded',
  DP00900001004: 'invalid_amount',
  DP00900001005: 'provider_error',
  DP00900001006: 'pending',
  DP00900001007: 'provider_float_low',
  DP00900001009: 'invalid_account',
  DP00900001010: 'configuration_error',
  DP00900001011: 'duplicate',
  DP00900001012: 'invalid_account',
  DP00900001013: 'declined_by_provider',
  DP00900001014: 'unsure',
  DP00900001015: 'not_found',
  DP00900001016: 'configuration_error',
  DP00900001017: 'duplicate',
  DP00900001018: 'configuration_error',
  DP00900001019: 'configuration_error',
  '0000900': 'unsure',
  ESB000001: 'unsure',
  ESB000004: 'unsure',
  ESB000008: 'unsure',
  ESB000010: 'accepted',
  ESB000011: 'provider_error',
  ESB000014: 'unsure',
  ESB000033: 'invalid_account',
  ESB000034: 'configuration_error',
  ESB000035: 'configuration_error',
  ESB000036: 'invalid_account',
  ESB000039: 'configuration_error',
  ESB000041: 'duplicate',
  ESB000045: 'not_found',
  ROUTER001: 'configuration_error',
  ROUTER003: 'configuration_error',
  ROUTER005: 'configuration_error',
  ROUTER006: 'configuration_error',
  ROUTER007: 'configuration_error',
  ROUTER110: 'configuration_error',
  ROUTER112: 'configuration_error',
  ROUTER114: 'configuration_error',
  ROUTER115: 'configuration_error',
  ROUTER116: 'configuration_error',
  ROUTER117: 'unsure',
  ROUTER119: 'configuration_error',
};

const STATUSES = /^(TS|TF|TIP|TA|TE|success\.?)$/i;
const NOT_FAILURES: Meaning[] = ['paid', 'pending', 'unsure', 'duplicate', 'not_found', 'accepted'];
/** Some countries answer payouts with the codes of collections. */
const TIMED_OUT = ['DP00800001024', 'DP00800001029', 'DP00900001014'];
/** Airtel's own messages can contain names and balances, so a failure gets one of these messages instead. */
const ADVICE: Record<string, string> = {
  DP00900001018: 'Airtel refused the signature. Check sign_requests, rsa_padding and public_key.',
  DP00900001019: 'Airtel says that your wallet is barred. Ask Airtel to lift the bar.',
  ROUTER110: 'Airtel knows no such partner. Check the country, and that the application is approved for it.',
  ROUTER115: 'Airtel says that the PIN is wrong. Stop payouts and correct it, before the wallet is locked.',
  ROUTER116: 'Airtel could not decrypt the PIN. Check rsa_padding and public_key.',
};

const isFailure = (meaning: Meaning | undefined): meaning is FailureCode =>
  !!meaning && !NOT_FAILURES.includes(meaning);

/**
 * `result_code` is Airtel's older code, so it is read last. `status.success` is ignored: it can be false on a success.
 */
function verdictIn(json: Json | undefined) {
  const code = text(json, 'status.response_code', 'status_code', 'status.result_code');
  return { code, meaning: lookUp(CODES, code), status: text(json, 'data.transaction.status') };
}

/** A failed payout or refund is `confirmed` only if the code beside `TF` names a cause. */
function reason(providerCode: string | undefined, type: TransferType) {
  const meaning = lookUp(CODES, providerCode);
  const named = isFailure(meaning) ? meaning : 'declined_by_provider';
  const code = named === 'insufficient_funds' && type !== 'collection' ? 'provider_float_low' : named;
  const certainty = isFailure(meaning) || type === 'collection' ? 'confirmed' : 'unconfirmed';
  const why = failure(code, { providerCode, message: lookUp(ADVICE, providerCode), certainty });
  return { failure: why, unlisted: unlistedIn(CODES, providerCode) };
}

/**
 * A refusal would mean that nothing moved. So a doubtful failure is reported as an observation, and is queried again.
 */
function turnedDown(providerCode: string | undefined, type: TransferType): Reply | Refusal {
  const why = reason(providerCode, type);
  if (why.failure.certainty === 'confirmed') return { refused: why.failure, unlisted: why.unlisted };
  return { observations: [{ about: [], kind: 'failed', providerStatus: 'TF', ...why }] };
}

/** A payout's composite id starts with `disbursement-`, or in Uganda `disburs-`. No customer ever sees it. */
const realReceipt = (id: string | undefined) => (id && /^disburs/i.test(id) ? undefined : id);

/** For a payout, `airtel_money_id` is a long composite, and the wallet's receipt is `reference_id`. */
function success(json: Json | undefined, type: Type): Observation {
  const receipt = realReceipt(text(json, `data.transaction.${type === 'payout' ? 'reference_id' : 'airtel_money_id'}`));
  const providerReference = type === 'collection' ? receipt : undefined;
  return { about: [], kind: 'succeeded', amount: 'not_reported', receipt, providerReference, providerStatus: 'TS' };
}

export const unanswered = (reply: HttpReply): Error =>
  noVerdict(reply, 'status.response_code', 'status_code', 'status.result_code', 'error');

function withoutVerdict(reply: HttpReply): Reply {
  const { code, status } = verdictIn(reply.json);
  if (status && !STATUSES.test(status) && reply.status < 400)
    return { observations: [{ about: [], kind: 'unknown', providerStatus: status, unlisted: status }] };
  // Airtel itself calls the outcome ambiguous, so no meaning given to the code may settle it.
  return unlistedOrThrow(status === 'TA' ? undefined : unlistedIn(CODES, code), unanswered(reply));
}

export function readStart(reply: HttpReply, type: Type): Reply | Refusal {
  if (isInconclusive(reply)) return withoutVerdict(reply);
  const { code, meaning, status } = verdictIn(reply.json);
  if (meaning === 'duplicate') return alreadyHad();
  if (status === 'TS' || (meaning === 'paid' && (!status || /^success/i.test(status)))) {
    // A collection's reply says only that the prompt was sent.
    return type === 'payout' ? { observations: [success(reply.json, type)] } : only({ kind: 'ask' });
  }
  if (status === 'TA' || meaning === 'unsure') return withoutVerdict(reply);
  if (status === 'TIP') return only({ kind: 'pending' });
  if (status === 'TF' || isFailure(meaning)) return turnedDown(code, type);
  if (meaning === 'pending' || (meaning === 'accepted' && status)) return only({ kind: 'pending' });
  return withoutVerdict(reply);
}

export function readEnquiry(reply: HttpReply, type: Type): Reply {
  const observation = isInconclusive(reply) ? undefined : enquired(reply.json, type);
  return observation ? { observations: [observation] } : withoutVerdict(reply);
}

/** A failure code without a transaction status may describe the query itself, so it never fails the payment. */
function enquired(json: Json | undefined, type: Type): Observation | undefined {
  const { code, meaning, status } = verdictIn(json);
  const subject = { about: [], providerStatus: status ?? code };
  if (status === 'TS' || (!status && meaning === 'paid' && type === 'payout')) return success(json, type);
  if (meaning === 'not_found') return { ...subject, kind: 'not_found' };
  if (status === 'TIP' || (!status && meaning === 'pending')) return { ...subject, kind: 'pending' };
  if (!status) return undefined;
  const timedOut = status === 'TF' && TIMED_OUT.includes(code ?? '');
  if (type === 'collection' && (timedOut || status === 'TE')) {
    return { ...subject, kind: 'expired', failure: failure('customer_timeout', { providerCode: code }) };
  }
  if (status === 'TE') {
    const why = failure('deadline_passed', { providerCode: code, certainty: 'unconfirmed' });
    return { ...subject, kind: 'expired', failure: why };
  }
  // A payout that timed out may have been paid.
  if (status === 'TF' && !timedOut) return { ...subject, kind: 'failed', ...reason(code, type) };
  return { ...subject, kind: 'unknown', unlisted: STATUSES.test(status) ? undefined : status };
}

export function readRefund(reply: HttpReply): Reply | Refusal {
  if (isInconclusive(reply)) return withoutVerdict(reply);
  const { code, meaning, status = '' } = verdictIn(reply.json);
  // A completed refund can carry the code for "in progress". It cannot be queried, so its status word decides.
  const isDone = /^(TS|success\.?)$/i.test(status);
  if (status === 'TIP' || (meaning === 'pending' && !isDone)) return only({ kind: 'pending' });
  if (status === 'TA' || meaning === 'unsure' || meaning === 'duplicate') return withoutVerdict(reply);
  if (meaning === 'not_found') return { refused: failure('not_refundable', { providerCode: code }) };
  if (status === 'TF' || isFailure(meaning)) return turnedDown(code, 'refund');
  if (!isDone) return withoutVerdict(reply);
  // The id in the reply may be the payment's own, so it is no receipt for the refund.
  const providerReference = text(reply.json, 'data.transaction.airtel_money_id');
  return { observations: [{ about: [], kind: 'succeeded', amount: 'not_reported', providerReference }] };
}

export function readCallback(body: Buffer): Reading {
  const json = parseJson(body);
  const providerStatus = text(json, 'transaction.status_code');
  const subject = { about: refs({ key: required(json, 'transaction.id') }), providerStatus };
  // A callback is only a cue. Its failure is still reported, so that it can cancel an earlier cue's claim of success.
  if (providerStatus === 'TF')
    return { observations: [{ ...subject, kind: 'failed', failure: failure('declined_by_provider') }] };
  const unlisted = providerStatus && !STATUSES.test(providerStatus) ? providerStatus : undefined;
  if (providerStatus !== 'TS') return { observations: [{ ...subject, kind: unlisted ? 'unknown' : 'ask', unlisted }] };
  const receipt = realReceipt(text(json, 'transaction.airtel_money_id'));
  return { observations: [{ ...subject, kind: 'succeeded', amount: 'not_reported', receipt }] };
}

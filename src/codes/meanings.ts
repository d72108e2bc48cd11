/** Applies the account's `codes` to what an adapter marked as unlisted, and to nothing else. No I/O. */
import type { Account } from '../accounts/account.js';
import type { Refusal, Reply } from '../adapter/contract.js';
import type { Meaning } from '../config/codes.js';
import { type Failure, failure } from '../domain/failure.js';
import type { Observation } from '../domain/observation.js';
import { isPaymentStatus, type Place, takesMeaning } from './places.js';

/** One sighting of an unlisted code. `waits` is true if a transfer stays open until the code is given a meaning. */
export type Met = { code: string; place: Place; isError: boolean; waits: boolean };

export type Read<News> = { news: News; met: Met[] };

/** Where the news came from. An unlisted status is counted under the place of the same name. */
export type Origin = Extract<Place, 'query' | 'query_error' | 'callback' | 'unproven_callback' | 'reply' | 'resend'>;

function failureMeant(meaning: Exclude<Meaning, 'pending'>, providerCode: string, message?: string): Failure {
  const certainty = meaning.confirmed ? 'confirmed' : 'unconfirmed';
  return failure(meaning.failure, { certainty, providerCode, message });
}

/** The kinds of observation that a meaning can change. A success is never among them. */
type Unsettled = Extract<
  Observation,
  { kind: 'unknown' | 'ask' | 'not_found' | 'pending' | 'failed' | 'expired' | 'cancelled' }
>;

const isUnsettled = (observation: Observation): observation is Unsettled =>
  'failure' in observation || ['unknown', 'ask', 'pending'].includes(observation.kind);

export function withMeaning(observation: Unsettled, code: string, meaning: Meaning): Observation {
  const told = { ...observation, providerStatus: observation.providerStatus ?? code };
  if (meaning === 'pending') return observation.kind === 'pending' ? observation : { ...told, kind: 'pending' };
  if (!('failure' in told)) return { ...told, kind: 'failed', failure: failureMeant(meaning, code) };
  return { ...told, failure: failureMeant(meaning, code, told.failure.message) };
}

function placeOf(observation: Observation, origin: Origin): Place {
  if ('failure' in observation) return isPaymentStatus(origin) ? 'failure_reason' : origin;
  if (!isUnsettled(observation)) return 'notice';
  if (!observation.unlistedIsError) return origin;
  if (origin === 'query') return 'query_error';
  return origin === 'reply' ? 'send_error' : origin;
}

/** The answer to a resend cannot fail a transfer by itself, because an earlier send may have been paid. */
function applies(meaning: Meaning, place: Place): boolean {
  if (place === 'resend') return meaning === 'pending';
  return takesMeaning(place);
}

/** A caller can pass its own `meaningOf` to rule out some of the account's meanings. */
export function readObservations(
  account: Account,
  observations: Observation[],
  origin: Origin,
  meaningOf = (code: string) => account.meaningOf(code),
): Read<Observation[]> {
  const met: Met[] = [];
  const news = observations.map((observation) => {
    const { unlisted: code, unlistedIsError: isError = false, mode = account.config.mode } = observation;
    if (!code || mode !== account.config.mode) return observation;
    const place = placeOf(observation, origin);
    const meaning = meaningOf(code);
    const waits = place !== 'notice' && (place !== 'failure_reason' || meaning === 'pending');
    met.push({ code, place, isError, waits });
    if (!meaning || !isUnsettled(observation) || !applies(meaning, place)) return observation;
    return withMeaning(observation, code, meaning);
  });
  return { news, met };
}

type Send = {
  /** This is the only send that can have reached the provider under this key. */
  isOnly: boolean;
  /** The send could move money, unlike a step that only prepares. */
  binding: boolean;
  /** The step went on to another call, such as a query about what it had sent. */
  followedUp: boolean;
};

/**
 * Applies the meanings to the answer to a send. Only a confirmed failure becomes a refusal, because after a refusal
 * another account on the route may pay.
 */
export function readSendAnswer(account: Account, answer: Reply | Refusal, send: Send): Read<Reply | Refusal> {
  const meaningOf = (code: string) => {
    const meaning = account.meaningOf(code);
    // A step that only prepares leaves nothing at the provider that could be pending.
    return meaning === 'pending' && !send.binding ? undefined : meaning;
  };
  const isRefusal = 'refused' in answer;
  const observations: Observation[] = isRefusal
    ? [{ about: [], kind: 'unknown', unlisted: answer.unlisted, unlistedIsError: true }]
    : answer.observations;
  const queryFailed = !isRefusal && send.followedUp && observations.some(({ unlistedIsError }) => unlistedIsError);
  const sendOrigin = send.isOnly ? 'reply' : 'resend';
  const origin = queryFailed ? 'query_error' : sendOrigin;
  const { news, met } = readObservations(account, observations, origin, meaningOf);
  const [first] = news;
  if (first?.kind === 'failed' && first.unlistedIsError && first.failure.certainty === 'confirmed') {
    const message = isRefusal ? answer.refused.message : first.failure.message;
    return { news: { refused: { ...first.failure, message } }, met };
  }
  if (!isRefusal) return { news: { ...answer, observations: news }, met };
  return { news: first?.kind === 'unknown' ? answer : { observations: news }, met };
}

/** The one place that judges how far news is believed. The rules see only what has passed here. */
import type { Observation, Ref } from '../observation.js';
import { mainAttempt, type Transfer } from '../transfer/transfer.js';
import { cameToOwnUrl, paidCue } from './cues.js';
import { type Report, type Source, type Target, UNPAID_KINDS } from './report.js';

export type Trust =
  | 'believed'
  /** It is believed. Its ids are not stored, because it was found by an id that only a cue gave. */
  | 'believed_unnamed'
  /** It changes no status, and brings a query. */
  | 'cue'
  /** It rests on an id that a cue gave, and nothing shows that id to be ours. */
  | 'unvouched_id'
  /** It says paid, under an id that only a failure callback gave. */
  | 'unvouched_success'
  /** The provider says that it pays another number or bank than ours. */
  | 'other_payee'
  /** It speaks of a payment that is already known not to be ours. */
  | 'foreign';

/** How many closing digits must agree. Providers spell prefixes in their own ways, and countries add digits to them. */
const PAYEE_DIGITS = 8;

export const saysNothing = ({ kind }: Observation): boolean =>
  kind === 'ask' || kind === 'not_found' || kind === 'unknown';

export const isForOtherMode = ({ mode }: Observation, { account }: Report): boolean =>
  mode !== undefined && mode !== account.mode;

/** Whether the report is certainly newer than `time`. A callback never is, because it may have been delayed. */
export const isNewerThan = ({ source, askedAt }: Report, time: number): boolean =>
  source === 'operator' || (askedAt !== undefined && askedAt >= time);

/** Where a provider answers even its queries by callback, a call to one request's own URL is as good as a reply. */
export function sourceOfCallback(contentIsProven: boolean, answers: 'step' | 'query' | undefined): Source {
  if (answers) return answers === 'query' ? 'query' : 'callback';
  return contentIsProven ? 'callback' : 'cue';
}

/** Compares account numbers. It ignores leading zeros, which a JSON number loses, and the digits behind a mask. */
function couldBeAccount(ours: string, shown: string): boolean {
  const plain = (number: string) => number.replace(/[\s-]/g, '').toUpperCase();
  const unpadded = (number: string) => plain(number).replace(/^0+/, '');
  const [start = '', ...rest] = plain(shown).split(/[*•]+|X{2,}/);
  const end = rest.at(-1);
  if (end === undefined) return unpadded(shown) === unpadded(ours);
  return plain(ours).startsWith(start) && plain(ours).endsWith(end);
}

function namesOtherPayee({ type, phone, details }: Transfer, { payee, payeeBank }: Observation): boolean {
  if (type !== 'payout') return false;
  const { bank, merchant } = details;
  if (bank && payeeBank && payeeBank !== bank.code) return true;
  const account = bank?.account_number ?? merchant?.number;
  if (account && payee) return !couldBeAccount(account, payee);
  if (!phone || !payee) return false;
  const shownEnd = /\d*$/.exec(payee.replace(/[\s()-]/g, ''))?.[0] ?? '';
  return !phone.endsWith(shownEnd.slice(-PAYEE_DIGITS).replace(/^0+/, ''));
}

/**
 * Judges the answer to a query that borrowed its id from a cue. The id is ours if the answer names our key. Some
 * providers' answers name no key. Then the cue must have come to the attempt's own secret URL, and a success counts
 * only if the cue also said "paid", with our amount and payer.
 */
function trustInLentId({ transfer, attempt }: Target, { about, kind }: Observation, lent: Ref[]): Trust {
  const theirKey = about.find((ref) => ref.kind === 'key');
  if (lent.length === 0 || theirKey?.value === attempt.key) return 'believed';
  if (theirKey || !cameToOwnUrl(attempt, lent)) return 'unvouched_id';
  if (kind === 'succeeded' && paidCue(attempt, lent)) return 'believed';
  // Better proof booked the payment while this query was under way. No later query borrows the id, so a disagreement
  // that began now could never end.
  const isOvertaken = transfer.facts.moved !== undefined && attempt === mainAttempt(transfer);
  if (isOvertaken && (kind === 'succeeded' || UNPAID_KINDS.includes(kind))) return 'unvouched_id';
  return kind === 'succeeded' ? 'unvouched_success' : 'believed_unnamed';
}

export function trustIn(target: Target, observation: Observation, report: Report): Trust {
  const { transfer, attempt } = target;
  const { source, lent = [] } = report;
  if (source === 'operator') return 'believed';
  if (attempt.state === 'foreign') return 'foreign';
  if (source === 'cue' || observation.kind === 'ask') return 'cue';
  if (saysNothing(observation)) return 'believed';
  const trust = trustInLentId(target, observation, lent);
  return trust === 'believed' && namesOtherPayee(transfer, observation) ? 'other_payee' : trust;
}

/**
 * A cue is a callback whose content cannot be verified. It never changes a status. It prompts a query, and can supply
 * details, such as a receipt, that are kept once the query confirms the outcome.
 */
import { minorIn } from '../money.js';
import type { Observation, Ref } from '../observation.js';
import { couldBe } from '../phone.js';
import { requestQueries } from '../queries/query-schedule.js';
import { type Cue, hasRef, isUnanswered, type StoredAttempt, sameRef } from '../transfer/attempt.js';
import { type Draft, rootIdOf } from '../transfer/draft.js';
import type { Transfer } from '../transfer/transfer.js';
import { type Report, type Target, UNPAID_KINDS } from './report.js';

const MOST_CUES_KEPT = 8;

/** Undefined for a callback that says nothing of this payment, such as one that names another payer. */
function cueFrom(transfer: Transfer, observation: Observation, atOwnUrl: boolean, at: number): Cue | undefined {
  const cue = { paid: false, refs: observation.about, atOwnUrl, at };
  if (observation.kind !== 'succeeded') return UNPAID_KINDS.includes(observation.kind) ? cue : undefined;
  const { amount, payer, receipt } = observation;
  if (payer && transfer.phone && !couldBe(transfer.phone, payer)) return undefined;
  const isOther = amount !== 'not_reported' && minorIn(transfer.currency, amount) !== transfer.amount;
  // Only the attempt's own URL shows that another amount is about this payment.
  if (isOther && !atOwnUrl) return undefined;
  return { ...cue, paid: true, receipt, otherAmount: isOther ? amount : undefined };
}

export function takeCue(draft: Draft, { transfer, attempt }: Target, observation: Observation, report: Report): void {
  requestQueries(draft, transfer, attempt);
  const cues = (attempt.cues ??= []);
  const cue = cueFrom(transfer, observation, report.own !== undefined, draft.now);
  const content = (one: Cue) => JSON.stringify([one.paid, one.refs, one.receipt, one.otherAmount]);
  if (!cue || cues.some((kept) => content(kept) === content(cue))) return;
  attempt.cues = [...cues, cue].slice(-MOST_CUES_KEPT);
  if (cues.length < MOST_CUES_KEPT) return;
  // The one that was dropped may be the true one.
  const summary = `More than ${MOST_CUES_KEPT} unproven callbacks differ about it, so some are forged. Check the provider's records.`;
  draft.openCase(transfer, 'provider_notice', summary, 'cues');
}

const idsOf = (cue: Cue): Ref[] => cue.refs.filter(({ value }) => value !== cue.receipt);

/** The cues whose ids agree with those that the attempt has, and with those that a query is trying (`lent`). */
function credibleCues(attempt: StoredAttempt, lent: Ref[] = []): Cue[] {
  const known = [...attempt.refs, ...lent];
  const agrees = (ref: Ref) => known.some((own) => sameRef(own, ref)) || known.every(({ kind }) => kind !== ref.kind);
  return (attempt.cues ?? []).filter((cue) => idsOf(cue).every(agrees));
}

/**
 * The ids to query by when the reply was lost and only cues have named the payment. Some cues may be forged, so each
 * query tries the ids of a different one, starting with the latest.
 */
export function refsToLend(attempt: StoredAttempt): Ref[] {
  if (!isUnanswered(attempt)) return [];
  const offers = credibleCues(attempt)
    .filter(({ otherAmount }) => !otherAmount)
    .map((cue) => idsOf(cue).filter((ref) => ref.kind !== 'key' && !hasRef(attempt, ref)))
    .filter((refs) => refs.length > 0)
    .toReversed();
  return offers[attempt.queries.count % offers.length] ?? [];
}

export const cameToOwnUrl = (attempt: StoredAttempt, lent: Ref[]): boolean =>
  credibleCues(attempt, lent).some(
    (cue) => cue.atOwnUrl && lent.every((ref) => cue.refs.some((own) => sameRef(own, ref))),
  );

export function dropCuesNaming(attempt: StoredAttempt, refs: Ref[]): void {
  attempt.cues = attempt.cues?.filter((cue) => !cue.refs.some((ref) => refs.some((other) => sameRef(ref, other))));
}

/** The latest cue that claims a payment, if any does. One for the amount that was asked for comes first. */
export function paidCue(attempt: StoredAttempt, lent?: Ref[]): Cue | undefined {
  const paid = credibleCues(attempt, lent).filter((cue) => cue.paid);
  return paid.findLast(({ otherAmount }) => !otherAmount) ?? paid.at(-1);
}

/** The latest cue, if it claims a success and gives a receipt. */
export function standingReceipt(attempt: StoredAttempt, lent?: Ref[]): Cue | undefined {
  const latest = credibleCues(attempt, lent).at(-1);
  return latest?.paid && latest.receipt ? latest : undefined;
}

/** A query that began after a cue, and found the payment still pending, casts doubt on that cue. */
export function doubtCues(attempt: StoredAttempt, askedAt: number): void {
  attempt.cues = attempt.cues?.map((cue) => (cue.at <= askedAt ? { ...cue, doubted: true } : cue));
}

/** The other transfer, if any, that is already credited under the cue's receipt. */
export function receiptHolder(draft: Draft, { transfer, attempt }: Target, cue: Cue): Transfer | undefined {
  const owners = cue.refs
    .filter(({ value }) => value === cue.receipt)
    .map((ref) => draft.ownerOf(attempt.account, ref));
  return draft.peek(owners.find((owner) => owner !== undefined && owner !== rootIdOf(transfer)));
}

/** Keeps the receipt from a cue, once a query has confirmed the success. */
export function adoptReceipt(draft: Draft, target: Target): void {
  const { transfer, attempt } = target;
  const cue = paidCue(attempt);
  if (!cue?.receipt || receiptHolder(draft, target, cue)) return;
  if (transfer.receipt !== null && !transfer.facts.receiptInDoubt) return;
  transfer.receipt = cue.receipt;
  transfer.facts.receiptInDoubt = cue.doubted || cue.otherAmount !== undefined;
  draft.learn(
    transfer,
    attempt,
    cue.refs.filter(({ value }) => value === cue.receipt),
  );
}

/** When to query the provider about an attempt. */
import { digest } from '../ids.js';
import { backoff, DAY, SECOND } from '../time.js';
import { isAction, mayBeAtProvider, type StoredAttempt } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { isOpen, isUnpaid } from '../transfer/status.js';
import { mainAttempt, type Policy, type Transfer } from '../transfer/transfer.js';

/** How long each outcome of an operation can still change. */
export type Watch = { watchAfterSuccessMs?: number | undefined; watchAfterFailureMs?: number | undefined };

const MOST_TRIES_OF_A_REQUEST = 100;
/** A pause is lengthened by up to this share. */
const JITTER = 0.25;

/** The least time between two calls about one attempt, however many cues come. */
export const shortestGap = ({ firstAfterMs }: Policy): number => Math.min(SECOND, firstAfterMs);

/**
 * Spreads out the calls about transfers that were sent together. The jitter comes from a hash and not from chance, so
 * a decision that is made again gives the same time.
 */
function jittered({ key, queries }: StoredAttempt, pauseMs: number, tries = queries.count): number {
  const share = Number.parseInt(digest(key, tries).slice(0, 4), 16) / 0x10000;
  return Math.round(pauseMs * (1 + JITTER * share));
}

export const backedOff = (
  attempt: StoredAttempt,
  firstMs: number,
  policy: Policy,
  tries = attempt.queries.count,
): number => jittered(attempt, backoff(firstMs, tries, policy.maxIntervalMs / (1 + JITTER)), tries);

/** Plans the first query, unless one is planned. */
export function startQuerying({ now, policy }: Draft, attempt: StoredAttempt): void {
  attempt.queries.dueAt ??= now + jittered(attempt, policy.firstAfterMs);
}

/** Requests a query that starts after now. */
export function requestQuery(draft: Draft, { queries }: StoredAttempt): void {
  queries.requested += 1;
  queries.count = 0;
  const soonest = Math.max(draft.now, (queries.lastAt ?? 0) + shortestGap(draft.policy));
  queries.dueAt = Math.min(queries.dueAt ?? soonest, soonest);
}

/** Requests a query about a transfer, and about each of its refunds that is still open. */
export function requestQueries(draft: Draft, transfer: Transfer, attempt = mainAttempt(transfer)): void {
  requestQuery(draft, attempt);
  for (const refund of draft.refundsOf(transfer)) {
    if (refund.status === 'pending') requestQuery(draft, mainAttempt(draft.edit(refund.id)));
  }
}

export const isQueryRequested = ({ queries }: StoredAttempt): boolean => queries.requested > queries.answered;

/**
 * A check that got no whole answer is repeated sooner, since the next may be weeks away, or it may have been the last.
 * That ends when the check after it would have been due, so a provider that never answers gets few more calls.
 */
function deservesRetry({ queries }: StoredAttempt, closedAt: number, age: number, { firstAfterMs }: Policy): boolean {
  const { lastAt = 0, answeredAt = 0 } = queries;
  const hasFailed = lastAt > Math.max(closedAt, answeredAt);
  return hasFailed && age < 9 * Math.max(answeredAt - closedAt, firstAfterMs);
}

/**
 * A closed transfer is still queried, in case the provider changes its mind. The queries thin out: for example 1 minute
 * after the close, then 3 minutes, then 9.
 */
function nextWatchAt({ now, policy }: Draft, transfer: Transfer, attempt: StoredAttempt, watch: Watch) {
  const closedAt = transfer.closedAt ?? now;
  const watchFor = isUnpaid(transfer.status) ? (watch.watchAfterFailureMs ?? DAY) : (watch.watchAfterSuccessMs ?? 0);
  const age = now - closedAt;
  const after = (pauseMs: number) => now + Math.max(jittered(attempt, policy.firstAfterMs), Math.round(pauseMs));
  if (deservesRetry(attempt, closedAt, age, policy) && age < 2 * watchFor) return after(age / 4);
  return age < watchFor ? Math.min(closedAt + watchFor, after(2 * age)) : undefined;
}

/** When to query next, by the transfer's present state. Undefined once nothing can change. */
export function nextQueryAt(
  draft: Draft,
  transfer: Transfer,
  attempt: StoredAttempt,
  watch: Watch,
): number | undefined {
  const { now, policy } = draft;
  const open = isOpen(transfer.status);
  if (attempt.state === 'refused' || attempt.state === 'foreign' || (isAction(attempt) && !open)) return undefined;
  if (isQueryRequested(attempt) && attempt.queries.count < MOST_TRIES_OF_A_REQUEST) {
    return now + backedOff(attempt, shortestGap(policy), policy);
  }
  // After a restore, a transfer that is not known to be paid may be at any account of its route.
  const mayBeElsewhere = (open || isUnpaid(transfer.status)) && attempt.account !== transfer.account;
  const mayCarryIt = attempt === mainAttempt(transfer) || mayBeElsewhere;
  if (!(mayCarryIt || isAction(attempt)) || !mayBeAtProvider(attempt)) return undefined;
  if (open || transfer.disagreement) return now + backedOff(attempt, policy.firstAfterMs, policy);
  return nextWatchAt(draft, transfer, attempt, watch);
}

/** Once a transfer has closed nothing more is sent for it, and it is queried only while its outcome can change. */
export function windDown(draft: Draft, transfer: Transfer, watch: Watch): void {
  for (const attempt of transfer.attempts) {
    attempt.step = undefined;
    if (isQueryRequested(attempt) && !isAction(attempt)) continue;
    attempt.queries.dueAt = nextQueryAt(draft, transfer, attempt, watch);
  }
}

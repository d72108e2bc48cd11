/** A failure takes no money back, with one exception: a refund that fails after succeeding has bounced. */
import { reasonFor, type Report, type Unpaid } from '../news/report.js';
import { isNewerThan } from '../news/trust.js';
import { isQueryRequested, requestQuery } from '../queries/query-schedule.js';
import { rebalance } from '../settlement/sums.js';
import type { Draft } from '../transfer/draft.js';
import { mainAttempt, type Transfer } from '../transfer/transfer.js';
import { disagree } from './disagreement.js';

/** The status stays, and the provider is queried until it agrees or a person is told. */
export function onFailureAfterSuccess(draft: Draft, transfer: Transfer, { kind }: Unpaid, report: Report): void {
  disagree(draft, transfer, report, `After a success, the provider says ${kind}.`);
}

/**
 * A refund's success and its failure can be reported in either order, so the provider's failure is remembered. A failure
 * that operators decided is not, because any proof of payment must override it. Returns whether money was taken back.
 */
export function bounce(draft: Draft, refund: Transfer, observation: Unpaid, report: Report): boolean {
  if (refund.facts.bouncedAt !== undefined || report.source === 'operator') return false;
  refund.facts.bouncedAt = draft.now;
  if (!refund.facts.moved) return false;
  requestQuery(draft, mainAttempt(refund));
  rebalance(draft, refund, 'bounce', reasonFor(report, observation));
  return true;
}

/** A success undoes a bounce only if it is known to be newer. Otherwise a query has to tell. */
export function reviveBounced(draft: Draft, refund: Transfer, report: Report, isFirstSuccess: boolean): boolean {
  const { bouncedAt } = refund.facts;
  if (bouncedAt === undefined) return false;
  const revived = isNewerThan(report, bouncedAt);
  if (revived) refund.facts.bouncedAt = undefined;
  else if (isFirstSuccess) requestQuery(draft, mainAttempt(refund));
  return revived;
}

/** The refund has both failed and succeeded, and the query that settles which came last is still to be answered. */
export const isBounceInDoubt = (refund: Transfer): boolean =>
  refund.facts.bouncedAt !== undefined && refund.facts.moved !== undefined && isQueryRequested(mainAttempt(refund));

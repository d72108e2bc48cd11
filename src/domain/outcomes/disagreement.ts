/** The provider contradicts our books. The status stays, and it becomes a case if that still stands at `review_after`. */
import type { Report } from '../news/report.js';
import { requestQuery } from '../queries/query-schedule.js';
import { type Draft, isDismissed } from '../transfer/draft.js';
import { mainAttempt, type Transfer } from '../transfer/transfer.js';

export function disagree(draft: Draft, transfer: Transfer, { source }: Report, summary: string): void {
  if (transfer.disagreement) return;
  // A query that repeats what an operator has dismissed is no news. Anything else is.
  if (source === 'query' && isDismissed(transfer, 'disagreement', summary)) return;
  draft.closeCase(transfer, 'disagreement', 'A new disagreement replaces it.');
  transfer.disagreement = { since: draft.now, summary };
  draft.note(transfer, 'note', `${summary} Asking again.`);
  requestQuery(draft, mainAttempt(transfer));
}

export function agree(draft: Draft, transfer: Transfer): void {
  transfer.disagreement = undefined;
  draft.closeCase(transfer, 'disagreement', 'The provider now agrees with our books.');
}

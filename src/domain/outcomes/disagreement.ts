/**
 * When the provider contradicts our books, the status stays as it is and the provider is queried again. If it still
 * disagrees after `review_after`, a case is opened.
 */
import type { Report } from '../news/report.js';
import { isNewerThan } from '../news/trust.js';
import { requestQuery } from '../queries/query-schedule.js';
import { type Draft, isDismissed } from '../transfer/draft.js';
import { mainAttempt, type Transfer } from '../transfer/transfer.js';

export function disagree(draft: Draft, transfer: Transfer, { source }: Report, summary: string): void {
  if (transfer.disagreement) return;
  // Routine queries would otherwise reopen what an operator has dismissed. News from any other source does reopen it.
  if (source === 'query' && isDismissed(transfer, 'disagreement', summary)) return;
  draft.closeCase(transfer, 'disagreement', 'A new disagreement replaces it.');
  transfer.disagreement = { since: draft.now, summary };
  draft.note(transfer, 'note', `${summary} Asking again.`);
  requestQuery(draft, mainAttempt(transfer));
}

/** Only news that is newer than the disagreement can end it. */
export function agreeIfNewer(draft: Draft, transfer: Transfer, report: Report): void {
  if (isNewerThan(report, transfer.disagreement?.since ?? 0)) agree(draft, transfer);
}

export function agree(draft: Draft, transfer: Transfer): void {
  transfer.disagreement = undefined;
  draft.closeCase(transfer, 'disagreement', 'The provider now agrees with our books.');
}

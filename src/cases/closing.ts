/** Closes a case by hand. One operator is enough, because no money changes. */
import type { Sql } from '../db/database.js';
import { CASE_KINDS, type CaseKind } from '../domain/transfer/case-kinds.js';
import type { Draft } from '../domain/transfer/draft.js';
import { isOpen } from '../domain/transfer/status.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { closeAccountCase } from '../store/account-cases.js';
import { audit } from './audit.js';
import type { Case } from './queue.js';

export type Closing = {
  by: string;
  reason: string;
  /** The operator has read `whatDismissingMeans`, and closes the case all the same. */
  acknowledged?: boolean;
};

/** `would_abandon`: it is the only case on an open transfer, and the operator has not acknowledged that. */
export type CloseResult = 'closed' | 'closed_already' | 'would_abandon';

/** Returns a warning if closing this case would leave an open transfer with no case to remind anyone of it. */
export function whatDismissingMeans({ status, provisional, openCases }: Transfer, kind: CaseKind): string | undefined {
  const aboutMoney = openCases.filter((key) => key !== 'delivery_failed');
  const isLastReminder = kind !== 'delivery_failed' && aboutMoney.length <= 1;
  if (!isOpen(status) || !isLastReminder) return undefined;
  const consequence = provisional
    ? 'The payment stays unbooked, and no app hears of it'
    : status === 'initiated'
      ? 'The transfer stays unsent until it is released, is cancelled or expires'
      : `The transfer stays ${status}, and the app keeps waiting for its outcome`;
  return `Closing this case settles nothing. ${consequence}. No case will remind anyone, unless something new happens.`;
}

function dismiss(draft: Draft, id: string, { key: fullKey, kind, summary }: Case, closing: Closing): CloseResult {
  const key = fullKey.slice(id.length + 1);
  const stored = draft.peek(id);
  if (!stored?.openCases.includes(key)) return 'closed_already';
  if (!closing.acknowledged && whatDismissingMeans(stored, kind)) return 'would_abandon';
  const transfer = draft.edit(id);
  // A dismissed case does not reopen with the same summary. A later delivery can fail in just the same way and must
  // open a case again, so this kind is closed instead.
  if (kind === 'delivery_failed') draft.closeCase(transfer, key, resolutionOf(closing));
  else draft.dismissCase(transfer, key, summary, resolutionOf(closing));
  return 'closed';
}

const resolutionOf = ({ by, reason }: Closing) => `${by} closed it: ${reason}`;

async function isStillOpen(sql: Sql, { id }: Case): Promise<boolean> {
  return (await sql.query('select from cases where id = $1 and closed_at is null for update', [id])).length > 0;
}

export async function closeCase(gateway: Gateway, found: Case, closing: Closing): Promise<CloseResult> {
  const { transfer_id: transferId, closed_at, id, kind, account_id, key } = found;
  if (closed_at) return 'closed_already';
  const summary = `Case ${id} at ${account_id} (${CASE_KINDS[kind]})`;
  const { by: actor, reason } = closing;
  const record = (sql: Sql) => audit(gateway, { actor, action: 'closed_case', transferId, summary, reason }, sql);

  if (transferId) {
    return gateway.writer.submitWith(
      { ids: [transferId], decide: (draft) => dismiss(draft, transferId, found, closing) },
      async (sql, result) => (result === 'closed' ? record(sql) : undefined),
    );
  }
  return gateway.database.transaction(async (sql) => {
    if (!(await isStillOpen(sql, found))) return 'closed_already';
    await closeAccountCase(sql, gateway.clock(), key, resolutionOf(closing));
    await record(sql);
    return 'closed';
  });
}

/**
 * What a person typed may name a customer, so it has to be sealed, rotated and erased, which the log itself does not
 * allow. It is kept beside its entry. The entry's hash covers the fact that it has one, and the seal covers the words.
 */
import type { Sql } from '../db/database.js';
import { CannotOpen, type Keyring, NO_KEY } from '../db/keyring.js';
import { seal, unseal } from '../store/sealed.js';
import { AUDIT_REASON } from '../store/sealed-columns.js';
import type { AuditRow } from './audit.js';

/** Ends the summary of an entry that has a reason. */
export const REASON_FOLLOWS = ': [reason]';

/** SQL for the stored reason of a row of `audit_log`. */
export const REASON = '(select reason from audit_reasons where id = audit_log.id)';

export async function keepReason(sql: Sql, keyring: Keyring, id: string, transferId: string | null, reason: string) {
  const sealed = seal(keyring, AUDIT_REASON, { id }, reason);
  await sql.query('insert into audit_reasons values ($1, $2, $3)', [id, transferId, sealed]);
}

function opened(keyring: Keyring, { id, reason }: AuditRow): string | undefined {
  try {
    return typeof reason === 'string' ? unseal(keyring, AUDIT_REASON, { id }, reason) : undefined;
  } catch (error) {
    if (error instanceof CannotOpen) return undefined;
    throw error;
  }
}

/** The summary as people read it. */
export function withReason(keyring: Keyring, entry: AuditRow): string {
  const reason = entry.summary.endsWith(REASON_FOLLOWS) ? opened(keyring, entry) : undefined;
  return reason === undefined ? entry.summary : `${entry.summary.slice(0, -REASON_FOLLOWS.length)}: ${reason}`;
}

/** `isUnderKey`: the entry was written while the log had a key, so its reason was sealed from the start. */
export function isReasonAltered(keyring: Keyring, entry: AuditRow, isUnderKey: boolean): boolean {
  if (!entry.summary.endsWith(REASON_FOLLOWS)) return false;
  if (keyring.first === NO_KEY) return entry.reason === null;
  const reason = opened(keyring, entry);
  return reason === undefined || (isUnderKey && reason === entry.reason);
}

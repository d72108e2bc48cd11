/**
 * The reason that an operator types may name a customer, so it must be possible to seal, reseal and erase it. Audit
 * entries cannot change, so reasons have a table of their own. An entry's hash covers only the fact that it has a
 * reason, and the reason's seal protects its text.
 */
import type { Sql } from '../db/database.js';
import { CannotOpen, type Keyring, NO_KEY } from '../db/keyring.js';
import { seal, unseal } from '../store/sealed.js';
import { AUDIT_REASON } from '../store/sealed-columns.js';
import type { AuditRow } from './audit-entry.js';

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

/** The entry's summary, with its reason in place of the marker. */
export function withReason(keyring: Keyring, entry: AuditRow): string {
  const reason = entry.summary.endsWith(REASON_FOLLOWS) ? opened(keyring, entry) : undefined;
  return reason === undefined ? entry.summary : `${entry.summary.slice(0, -REASON_FOLLOWS.length)}: ${reason}`;
}

/** `isUnderKey` means that the log had a key when the entry was written, so an unsealed reason must be a forgery. */
export function isReasonAltered(keyring: Keyring, entry: AuditRow, isUnderKey: boolean): boolean {
  if (!entry.summary.endsWith(REASON_FOLLOWS)) return false;
  if (keyring.first === NO_KEY) return entry.reason === null;
  const reason = opened(keyring, entry);
  const isStoredUnsealed = reason === entry.reason;
  return reason === undefined || (isUnderKey && isStoredUnsealed);
}

/** Checks that the audit log has not been altered. */
import type { Sql } from '../db/database.js';
import { type Keyring, keyIdOf, NO_KEY } from '../db/keyring.js';
import { allEntries, hashAfter, isUnderAKey, openHead } from './audit-chain.js';
import { isReasonAltered } from './audit-reasons.js';

export type AuditCheck = {
  entries: number;
  faults: string[];
  /** False if there was no key to check the seal with. Someone who recomputed the hashes would then go unnoticed. */
  seal_checked: boolean;
  sealed_since: Date | null;
  /** The last entry's hash. If it is kept outside the database, it can prove later that no entry up to it was lost. */
  anchor: string | null;
};

function sealFault(keyring: Keyring, sealed: Buffer | null, hash: string): string | undefined {
  if (!sealed || !isUnderAKey(sealed))
    return 'the log has no seal: it was removed, or no gateway has run with this key';
  if (!keyring.withId(keyIdOf(sealed))) return `the seal is under key ${keyIdOf(sealed)}, which is not in data_keys`;
  if (openHead(keyring, sealed) === hash) return undefined;
  return 'the seal does not fit: entries were cut off the end or added, or the log was rewritten';
}

/** `anchors` are hashes that the log had at earlier times. The check only reads, so it can run beside a gateway. */
export async function checkAuditLog(sql: Sql, keyring: Keyring, anchors: string[] = []): Promise<AuditCheck> {
  const [head] = await sql.query<{ sealed: Buffer | null; last: string | null }>(
    'select (select sealed_hash from audit_head limit 1) as sealed, (select max(id) from audit_log) as last',
  );
  const { sealed = null, last = null } = head ?? {};
  const unseen = new Set(anchors);
  const faults: string[] = [];
  let [hash, entries] = ['', 0];
  let sealedSince: Date | null = null;
  for await (const entry of allEntries(sql, last)) {
    entries++;
    const expected = hashAfter(hash, entry);
    // Continuing from the stored hash reports each damaged place once, instead of every entry after it.
    hash = entry.hash ?? expected;
    if (hash !== expected)
      faults.push(`entry ${entry.id} was changed or added, or one before it was changed or removed`);
    if (isReasonAltered(keyring, entry, sealedSince !== null))
      faults.push(`the reason of entry ${entry.id} was changed or removed`);
    if (entry.action === 'log_broken') faults.push(`entry ${entry.id} records that the log was found altered`);
    if (entry.action === 'log_sealed' && sealedSince)
      faults.push(`entry ${entry.id} seals the log again, so its seal was removed`);
    if (entry.action === 'log_sealed') sealedSince ??= entry.at;
    unseen.delete(hash);
  }
  const hasKey = keyring.first !== NO_KEY;
  const faultOfSeal = hasKey && sealFault(keyring, sealed, hash);
  if (faultOfSeal) faults.push(faultOfSeal);
  for (const anchor of unseen) faults.push(`the log no longer holds the entries up to anchor ${anchor}`);
  return { entries, faults, seal_checked: hasKey, sealed_since: sealedSince, anchor: hash || null };
}

/**
 * The audit log records who did what. The database refuses to change or remove an entry, and the hash chain in
 * audit-chain.ts reveals it if the table's owner does so anyway.
 */
import type { Sql } from '../db/database.js';
import type { Gateway } from '../runtime/gateway.js';
import { adopt, append } from './audit-chain.js';
import type { AuditEntry } from './audit-entry.js';

export type * from './audit-entry.js';

export type Audited = Pick<Gateway, 'database' | 'clock' | 'setup'>;

/** Pass the `transaction` of the change that it records, so that neither is stored without the other. */
export function audit({ database, clock, setup }: Audited, entry: AuditEntry, transaction?: Sql): Promise<void> {
  const write = (sql: Sql) => append(sql, setup.keyring, clock(), entry);
  return transaction ? write(transaction) : database.transaction(write);
}

/**
 * Seals the log if it is not sealed yet. Call this before a process's first entry, and after `data_keys` may have been
 * set.
 */
export const openAuditLog = ({ database, clock, setup }: Audited): Promise<void> =>
  database.transaction((sql) => adopt(sql, setup.keyring, clock()));

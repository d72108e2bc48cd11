import type { Readable } from 'node:stream';
import type { Sql } from '../db/database.js';
import { csvOf } from '../statements/csv.js';
import { type Audited, type AuditRow, audit } from './audit.js';
import { AUDIT_COLUMNS } from './audit-chain.js';

/** `actor` and `text` match any part, in any letter case. `before` is not itself included. */
export type AuditFilter = {
  actor?: string | undefined;
  action?: string | undefined;
  transfer?: string | undefined;
  text?: string | undefined;
  from?: Date | undefined;
  before?: Date | undefined;
};

const PAGE = 1000;
const EXPORTED = ['id', 'at', 'actor', 'action', 'transfer_id', 'summary', 'hash'] as const;

const MATCHING = `
  select ${AUDIT_COLUMNS} from audit_log
  where ($1::text is null or strpos(lower(actor), lower($1)) > 0)
    and ($2::text is null or action = $2)
    and ($3::text is null or transfer_id = $3)
    and ($4::text is null or strpos(lower(summary), lower($4)) > 0)
    and ($5::timestamptz is null or at >= $5)
    and ($6::timestamptz is null or at < $6)`;

const valuesOf = ({ actor, action, transfer, text, from, before }: AuditFilter) => [
  actor,
  action,
  transfer,
  text,
  from,
  before,
];

/** Newest first. */
export const readAudit = (sql: Sql, filter: AuditFilter, olderThan: string | undefined, limit: number) =>
  sql.query<AuditRow>(`${MATCHING} and ($7::bigint is null or id < $7) order by id desc limit $8`, [
    ...valuesOf(filter),
    olderThan,
    limit,
  ]);

export async function actionsInAudit(sql: Sql): Promise<string[]> {
  const rows = await sql.query<{ action: string }>('select distinct action from audit_log order by 1');
  return rows.map(({ action }) => action);
}

async function* oldestFirst(sql: Sql, filter: AuditFilter) {
  for (let after = '0'; ; ) {
    const text = `${MATCHING} and id > $7 order by id limit ${PAGE}`;
    const page = await sql.query<AuditRow>(text, [...valuesOf(filter), after]);
    for (const { id, at, transferId, hash, ...rest } of page) {
      yield { id, at: at.toISOString(), ...rest, transfer_id: transferId, hash };
      after = id;
    }
    if (page.length < PAGE) return;
  }
}

/** The entries, oldest first. The export is itself recorded, though not what was searched for, which could name a customer. */
export async function exportAudit(gateway: Audited, filter: AuditFilter, by: string) {
  const summary = valuesOf(filter).some(Boolean) ? 'A part of the audit log.' : 'The audit log.';
  await audit(gateway, { actor: by, action: 'exported', summary });
  return oldestFirst(gateway.database, filter);
}

export const auditCsv = (entries: ReturnType<typeof oldestFirst>): Readable => csvOf(EXPORTED, entries);

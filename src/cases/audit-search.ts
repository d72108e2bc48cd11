import type { Readable } from 'node:stream';
import type { Sql } from '../db/database.js';
import { csvOf } from '../statements/csv.js';
import { type Audited, type AuditRow, audit } from './audit.js';
import { AUDIT_COLUMNS } from './audit-chain.js';
import { REASON, withReason } from './audit-reasons.js';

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
    and ($4::text is null or ${REASON} is not null or strpos(lower(summary), lower($4)) > 0)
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

/**
 * Yields the matching entries with their reasons. Reasons are sealed, so SQL cannot search them: entries that have one
 * are filtered here, after it has been opened.
 */
async function* entriesIn(sql: Sql, filter: AuditFilter, order: 'asc' | 'desc', start?: string) {
  const statement = `${MATCHING} and ($7::bigint is null or id ${order === 'asc' ? '>' : '<'} $7) order by id ${order} limit ${PAGE}`;
  const text = filter.text?.toLowerCase() ?? '';
  let last = start;
  do {
    const page = await sql.query<AuditRow>(statement, [...valuesOf(filter), last]);
    for (const entry of page) {
      const { reason, ...row } = entry;
      const summary = withReason(sql.keyring, entry);
      if (!reason || summary.toLowerCase().includes(text)) yield { ...row, summary };
    }
    last = page[PAGE - 1]?.id;
  } while (last);
}

/** Newest first. */
export async function readAudit(sql: Sql, filter: AuditFilter, olderThan: string | undefined, limit: number) {
  const rows: AuditRow[] = [];
  for await (const row of entriesIn(sql, filter, 'desc', olderThan)) if (rows.push(row) >= limit) break;
  return rows;
}

export async function actionsInAudit(sql: Sql): Promise<string[]> {
  const rows = await sql.query<{ action: string }>('select distinct action from audit_log order by 1');
  return rows.map(({ action }) => action);
}

async function* oldestFirst(sql: Sql, filter: AuditFilter) {
  for await (const { id, at, transferId, hash, ...rest } of entriesIn(sql, filter, 'asc'))
    yield { id, at: at.toISOString(), ...rest, transfer_id: transferId, hash };
}

/** Returns the entries, oldest first. The export is itself audited, without its filter, which could name a customer. */
export async function exportAudit(gateway: Audited, filter: AuditFilter, by: string) {
  const summary = valuesOf(filter).some(Boolean) ? 'A part of the audit log.' : 'The audit log.';
  await audit(gateway, { actor: by, action: 'exported', summary });
  return oldestFirst(gateway.database, filter);
}

export const auditCsv = (entries: ReturnType<typeof oldestFirst>): Readable => csvOf(EXPORTED, entries);

/**
 * The audit log is a hash chain: each entry's hash covers that entry and all before it. The last hash, called the head,
 * is stored sealed under `data_keys`. Someone who owns the table can compute new hashes but cannot seal one, so any
 * changed, added or removed entry can be detected, including the last.
 */
import { createHash } from 'node:crypto';
import { type Sql, storableText } from '../db/database.js';
import { CannotOpen, type Keyring, keyIdOf, NO_KEY } from '../db/keyring.js';
import type { AuditEntry, AuditRow } from './audit-entry.js';
import { keepReason, REASON, REASON_FOLLOWS } from './audit-reasons.js';

export const AUDIT_COLUMNS = `id, at, actor, action, transfer_id as "transferId", summary, hash, ${REASON} as reason`;
export const THE_GATEWAY = 'The gateway';

const CONTEXT = 'the audit log';
const PAGE = 2000;

export const hashAfter = (previous: string, { at, actor, action, transferId, summary }: AuditEntry & { at: Date }) =>
  createHash('sha256')
    .update(JSON.stringify([previous, +at, actor, action, transferId ?? null, summary]))
    .digest('hex');

export const isUnderAKey = (sealed: Buffer | null): boolean => sealed !== null && keyIdOf(sealed) !== NO_KEY.id;

/** Returns the head's hash, or undefined if the seal is missing or forged. Throws if its key is not in the keyring. */
export function openHead(keyring: Keyring, sealed: Buffer | null): string | undefined {
  try {
    return sealed ? keyring.open(sealed, CONTEXT) : undefined;
  } catch (error) {
    if (error instanceof CannotOpen && sealed && keyring.withId(keyIdOf(sealed))) return undefined;
    throw error;
  }
}

/** Yields the entries oldest first, up to and including `lastId`. */
export async function* allEntries(sql: Sql, lastId: string | null): AsyncGenerator<AuditRow> {
  for (let after: string | null = null; ; ) {
    const page: AuditRow[] = await sql.query(
      `select ${AUDIT_COLUMNS} from audit_log where ($1::bigint is null or id > $1) and id <= $2 order by id limit ${PAGE}`,
      [after, lastId],
    );
    yield* page;
    if (page.length < PAGE) return;
    after = page.at(-1)?.id ?? null;
  }
}

export async function lastEntry(sql: Sql): Promise<AuditRow | undefined> {
  return (await sql.query<AuditRow>(`select ${AUDIT_COLUMNS} from audit_log order by id desc limit 1`))[0];
}

/** The lock lasts until the commit, so entries get their ids in the order of the chain. */
async function lockHead(sql: Sql): Promise<Buffer | null> {
  const [head] = await sql.query<{ sealed_hash: Buffer | null }>(
    'insert into audit_head default values on conflict (single) do update set single = true returning sealed_hash',
  );
  return head?.sealed_hash ?? null;
}

async function extend(sql: Sql, keyring: Keyring, now: number, from: string, entries: AuditEntry[]): Promise<void> {
  let hash = from;
  for (const { actor, summary, reason, ...rest } of entries) {
    const text = storableText(reason ? summary.replace(/\.$/, '') + REASON_FOLLOWS : summary);
    const entry = { ...rest, at: new Date(now), actor: storableText(actor), summary: text };
    hash = hashAfter(hash, entry);
    const [row] = await sql.query<{ id: string }>(
      'insert into audit_log (at, actor, action, transfer_id, summary, hash) values ($1, $2, $3, $4, $5, $6) returning id',
      [entry.at, entry.actor, entry.action, entry.transferId ?? null, entry.summary, hash],
    );
    if (row && reason) await keepReason(sql, keyring, row.id, entry.transferId ?? null, reason);
  }
  await sql.query('update audit_head set sealed_hash = $1', [keyring.seal(hash, CONTEXT)]);
}

/**
 * Adds an entry. A broken seal does not stop the work: it is recorded as an entry of its own, so that the new seal does
 * not hide it.
 */
export async function append(sql: Sql, keyring: Keyring, now: number, entry: AuditEntry): Promise<void> {
  const sealed = await lockHead(sql);
  // Anyone can write a head that has no key, so it is believed only while the gateway has no key either.
  const isTrustworthy = keyring.first === NO_KEY || isUnderAKey(sealed);
  const head = isTrustworthy ? openHead(keyring, sealed) : undefined;
  if (head !== undefined) return extend(sql, keyring, now, head, [entry]);
  const summary = "The log's seal was missing or forged, so the entries before this one may have been altered.";
  const broken: AuditEntry = { actor: THE_GATEWAY, action: 'log_broken', summary };
  await extend(sql, keyring, now, (await lastEntry(sql))?.hash ?? '', [broken, entry]);
}

async function hashOfAll(sql: Sql): Promise<string> {
  let hash = '';
  for await (const entry of allEntries(sql, (await lastEntry(sql))?.id ?? null)) hash = hashAfter(hash, entry);
  return hash;
}

/**
 * Seals a log that has never been under a key, because it dates from storage format 1 or from test mode. An entry
 * records when this happened. If someone rewrites the whole log and passes it off as an old one, that date gives them
 * away.
 */
export async function adopt(sql: Sql, keyring: Keyring, now: number): Promise<void> {
  const sealed = await lockHead(sql);
  if (isUnderAKey(sealed)) return;
  const head = openHead(keyring, sealed) ?? (await hashOfAll(sql));
  const summary = 'The log, with any entries before this one, is now sealed under data_keys.';
  const entries: AuditEntry[] = keyring.first === NO_KEY ? [] : [{ actor: THE_GATEWAY, action: 'log_sealed', summary }];
  await extend(sql, keyring, now, head, entries);
}

/** Reads a stored callback again: one that found no transfer, or any after a mapping was fixed. */
import type { Proof } from '../adapter/contract.js';
import type { Met } from '../codes/meanings.js';
import { noteWaiting } from '../codes/record.js';
import { decide } from '../domain/news/decide.js';
import { mentions, type Report } from '../domain/news/report.js';
import { shortestGap } from '../domain/queries/query-schedule.js';
import { DAY } from '../domain/time.js';
import type { Draft } from '../domain/transfer/draft.js';
import type { Gateway } from '../runtime/gateway.js';
import { closeAccountCase, openAccountCasesOnce } from '../store/account-cases.js';
import type { CallbackRecord } from '../store/group.js';
import { unsealJson } from '../store/sealed.js';
import { CALL } from '../store/sealed-columns.js';
import { rehearse } from '../transfers/rehearse.js';
import { fromStored, ownerOf, readCall, type StoredCall, waiterFor } from './reading.js';

export type CallbackRow = {
  id: string;
  account_id: string;
  received_at: Date;
  proof: Proof;
  outcome: CallbackRecord['outcome'];
  /** Sealed. Null once retention or erasure has removed it. */
  call: Buffer | null;
};

export type Reread = { outcome: CallbackRecord['outcome']; transferId?: string | undefined; events: string[] };

const LONGEST_UNMATCHED = 7 * DAY;

async function reportOf(
  gateway: Gateway,
  row: CallbackRow,
): Promise<{ report: Report; met: Met[] } | Reread['outcome']> {
  const { account_id, proof } = row;
  const call = unsealJson<StoredCall>(gateway.database.keyring, CALL, row, row.call);
  const owner = call?.own && (await ownerOf(gateway, call.own));
  const account = gateway.setup.accounts.get(owner?.account ?? account_id);
  if (!call || !account || (call.own && !owner)) return 'unmatched';
  const { reading, report, met } = readCall(
    account,
    fromStored(gateway.setup.urls.publicUrl, call, owner?.own),
    proof,
    call.own,
    owner?.resent,
  );
  return reading ? { report, met } : 'unreadable';
}

// Two instances can read one callback at once, and only the later may find its transfer. So each writes the callback's row
// first, and opens or closes its case while it has that row's lock.
const MATCHED = `
  update callbacks set outcome = $2, transfer_id = $3, due_at = null, leased_until = null
  where id = $1 and (outcome in ('unmatched', 'unreadable', 'ignored') or due_at is not null) returning id`;
const STILL_UNMATCHED = `
  update callbacks set due_at = $2, leased_until = null
  where id = $1 and outcome in ('unmatched', 'unreadable') returning id`;

const recordMatch = ({ database, clock }: Gateway, id: string, { outcome, transferId }: Reread) =>
  database.transaction(async (sql) => {
    const [changed] = await sql.query(MATCHED, [id, outcome, transferId]);
    const resolution = `It turned out to be about ${transferId ?? 'no transfer'}.`;
    if (changed) await closeAccountCase(sql, clock(), `callback:${id}`, resolution);
  });

/** This is safe to repeat: a report states facts and not changes, so reading it twice books nothing twice. */
export async function reread(gateway: Gateway, row: CallbackRow, { dryRun = false } = {}): Promise<Reread> {
  const read = await reportOf(gateway, row);
  if (typeof read === 'string') return { outcome: read, events: [] };
  const { report, met } = read;
  const change = {
    ...mentions(report),
    decide(draft: Draft): Reread {
      const decision = decide(draft, report);
      draft.publishAll();
      return { ...decision, events: draft.events.map(({ type, transferId }) => `${type} for ${transferId}`) };
    },
  };
  if (dryRun) return rehearse(gateway, change);
  const result = await gateway.writer.submit(change);
  if (result.outcome !== 'unmatched') await recordMatch(gateway, row.id, result);
  if (row.outcome === 'unmatched' && result.transferId)
    await noteWaiting(gateway, gateway.account(report.account.id), met, waiterFor(report, result.transferId, row.id));
  return result;
}

export async function rereadById(gateway: Gateway, id: string): Promise<void> {
  const [row] = await gateway.database.query<CallbackRow>('select * from callbacks where id = $1', [id]);
  if (row) await reread(gateway, row);
}

/**
 * Tries again to match a callback, since it may have arrived before the reply that gave us the provider's id. Resolves
 * with the delay before the next try, or with undefined once it has matched.
 */
export async function retryUnmatched(gateway: Gateway, row: CallbackRow): Promise<number | undefined> {
  const { outcome } = await reread(gateway, row);
  if (outcome !== 'unmatched' && outcome !== 'unreadable') return undefined;
  const { database, setup } = gateway;
  const now = gateway.clock();
  const age = now - +row.received_at;
  const untilReview = setup.policy.reviewAfterMs - age;
  const pause = Math.min(Math.max(shortestGap(setup.policy) / 2, age / 4), untilReview > 0 ? untilReview : Infinity);
  const dueAt = age < LONGEST_UNMATCHED && row.call ? new Date(now + pause) : null;
  await database.transaction(async (sql) => {
    const [waiting] = await sql.query(STILL_UNMATCHED, [row.id, dueAt]);
    if (!waiting || untilReview > 0) return;
    const why = outcome === 'unreadable' ? 'cannot be read' : 'names no transfer of this gateway';
    const summary = `An authentic callback of ${row.received_at.toISOString()} ${why}.`;
    await openAccountCasesOnce(sql, now, [
      { key: `callback:${row.id}`, kind: 'unmatched_callback', account: row.account_id, summary },
    ]);
  });
  return pause;
}

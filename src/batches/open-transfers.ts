/** Makes a batch's open transfers follow its status. Each step can be repeated, so a worker finishes what a crash cut short. */
import type { Sql } from '../db/database.js';
import { isInDoubtByRestore } from '../domain/sending/after-restore.js';
import { park, unpark } from '../domain/sending/parking.js';
import { DAY } from '../domain/time.js';
import { isInFlight } from '../domain/transfer/attempt.js';
import type { Draft } from '../domain/transfer/draft.js';
import { isOpen } from '../domain/transfer/status.js';
import { mainAttempt, type Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { cancelIfUnsent } from '../transfers/actions.js';
import { type Batch, holdStatus } from './batch.js';
import { ROW_DEADLINE } from './feed.js';
import { openRow, type StoredRow } from './rows.js';

const CHANGED_AT_ONCE = 50;
const PUT_OFF_WITHIN = 20 * DAY;

export const OPEN_TRANSFERS = `transfers where batch_id = $1 and status in ('initiated', 'pending')`;

/**
 * Cancels, parks or unparks one transfer. Two kinds are parked although they count as sent, because they can turn out
 * to be unsent and would then go out: one whose send is under way, and one that a restore has put in doubt.
 */
function follow(draft: Draft, { status }: Batch, stored: Transfer): void {
  const transfer = status === 'cancelled' ? cancelIfUnsent(draft, stored, 'Its batch') : stored;
  if (!isOpen(transfer.status)) return;
  const attempt = mainAttempt(transfer);
  const mayBeUnsent = isInFlight(attempt, draft.now) || isInDoubtByRestore(transfer);
  const isStopped = status === 'paused' ? attempt.step !== undefined : status === 'cancelled' && mayBeUnsent;
  if (isStopped === (transfer.parkedFor === 'batch_paused')) return;
  (isStopped ? park : unpark)(draft, draft.edit(transfer.id), 'batch_paused');
}

async function change(gateway: Gateway, batch: Batch, ids: string[], decide: (draft: Draft, one: Transfer) => void) {
  for (let start = 0; start < ids.length; start += CHANGED_AT_ONCE) {
    const some = ids.slice(start, start + CHANGED_AT_ONCE);
    await gateway.writer.submitWith(
      {
        ids: some,
        decide(draft) {
          for (const transfer of some.flatMap((id) => draft.peek(id) ?? [])) decide(draft, transfer);
        },
      },
      (sql) => holdStatus(sql, batch),
    );
  }
}

/** Once this resolves for a paused or cancelled batch, no instance can begin a first send of any of its rows. */
export async function applyStatus(gateway: Gateway, batch: Batch): Promise<void> {
  // Oldest last: workers are about to send those, so changing them is the most likely to lose a race and be repeated.
  const open = await gateway.database.query<{ id: string }>(
    `select id from ${OPEN_TRANSFERS} order by status, created_at desc`,
    [batch.id],
  );
  await change(
    gateway,
    batch,
    open.map(({ id }) => id),
    (draft, transfer) => follow(draft, batch, transfer),
  );
  await gateway.database.query('update batches set applied_revision = $2 where id = $1 and revision = $2', [
    batch.id,
    batch.revision,
  ]);
}

const nearDeadline = (sql: Sql, { id }: Batch, before: number) =>
  sql.query<StoredRow>(
    `select * from batch_rows where transfer_id = any(array(select id from ${OPEN_TRANSFERS} and status = 'initiated' and expires_at < $2))`,
    [id, new Date(before)],
  );

/** A row waits through an outage or a pause of any length, unless it has an `expires_at` of its own. */
export async function putOffDeadlines(gateway: Gateway, batch: Batch): Promise<void> {
  const { database, clock } = gateway;
  const ids = (await nearDeadline(database, batch, clock() + PUT_OFF_WITHIN))
    .filter((row) => openRow(database, row).entry?.payout.expires_at === undefined)
    .flatMap(({ transfer_id }) => transfer_id ?? []);
  await change(gateway, batch, ids, (draft, { id, status }) => {
    if (status === 'initiated') draft.edit(id).expiresAt = draft.now + ROW_DEADLINE;
  });
}

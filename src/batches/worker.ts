/** Checks and runs batches. The lease only saves work: two instances could run one batch at once without harm. */
import { hindrance } from '../accounts/standing.js';
import { HOUR, SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { claimFrom } from '../worker/claim.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';
import { type Batch, type BatchWait, LEASE, Overtaken } from './batch.js';
import { checkBatch } from './check.js';
import { startRows } from './feed.js';
import { applyStatus, OPEN_TRANSFERS, putOffDeadlines } from './open-transfers.js';
import { UNSTARTED } from './rows.js';

/** How many of a batch's transfers may wait to be sent, and how many may lack an outcome. */
const WINDOW = { unsent: 200, open: 2000 };
const STARTED_AT_ONCE = 25;
const NEXT_VISIT = { busy: 0, moving: 100, waiting: SECOND, paused: HOUR };

const LANES = [
  { key: 'check', room: 3 },
  { key: 'run', room: 4 },
];

const claim = claimFrom<Batch>({
  name: 'batches',
  table: 'batches',
  lane: `(case when status = 'checking' then 'check' else 'run' end)`,
  due: 'due_at',
  returning: '*',
});

/** The open transfers that share an account, a wallet and a state. */
type Open = { account_id: string; wallet: string; status: string; withheld: boolean; has_case: boolean; count: number };

const OPEN = `
  select account_id, wallet, status, coalesce(waiting_reason = 'held_for_review', false) as withheld,
    (select true from cases where transfer_id = transfers.id and closed_at is null limit 1) is not null as has_case,
    count(*)::int
  from ${OPEN_TRANSFERS} group by 1, 2, 3, 4, 5`;

const countOf = (groups: Open[]) => groups.reduce((total, { count }) => total + count, 0);

async function hindranceTo({ gate }: Gateway, open: Open[]): Promise<BatchWait | undefined> {
  for (const { account_id, wallet } of open.filter(({ status }) => status === 'initiated')) {
    const reason = hindrance(await gate.holds.of(account_id), 'outgoing', wallet);
    if (reason) return reason;
  }
  if (open.length === 0) return undefined;
  if (open.every(({ withheld }) => withheld)) return 'held_for_review';
  // A batch ends only when every row has an outcome, which for these may take an operator's decision.
  return open.every(({ has_case }) => has_case) ? 'needs_review' : undefined;
}

/** Ends the batch, unless a row is still unstarted or open. Resolves with whether it did. */
async function end({ database, clock }: Gateway, { id, revision }: Batch): Promise<boolean> {
  const ended = await database.query(
    `update batches set status = case status when 'running' then 'completed' else status end,
       revision = revision + 1, ended_at = $3, due_at = null, leased_until = null, waiting_reason = null
     where id = $1 and revision = $2 and not exists (select from ${OPEN_TRANSFERS})
       and (status = 'cancelled' or not exists (select from batch_rows where batch_id = $1 and ${UNSTARTED}))
     returning 1`,
    [id, revision, new Date(clock())],
  );
  return ended.length > 0;
}

type Visit = { next: keyof typeof NEXT_VISIT; waiting?: BatchWait | undefined };

/** Does what is due, and says when to come back. Resolves with undefined once the batch has ended. */
async function advance(gateway: Gateway, batch: Batch): Promise<Visit | undefined> {
  if (batch.applied_revision !== batch.revision || batch.status === 'cancelled') await applyStatus(gateway, batch);
  await putOffDeadlines(gateway, batch);
  if (batch.status === 'paused') return { next: 'paused' };
  const open = await gateway.database.query<Open>(OPEN, [batch.id]);
  const unsent = open.filter(({ status, withheld }) => status === 'initiated' && !withheld);
  const room = Math.min(WINDOW.unsent - countOf(unsent), WINDOW.open - countOf(open));
  const app = gateway.setup.apps.get(batch.app_id);
  const mayStart = app && batch.status === 'running' && room >= STARTED_AT_ONCE;
  const { started = 0, capped = 0 } = mayStart ? await startRows(gateway, app, batch, STARTED_AT_ONCE) : {};
  if (started > 0) return { next: 'busy' };
  if (open.length === 0 && (await end(gateway, batch))) return undefined;
  const waiting = (await hindranceTo(gateway, open)) ?? (capped > 0 ? 'daily_cap' : undefined);
  return { next: waiting || unsent.length === 0 ? 'waiting' : 'moving', waiting };
}

export function batchWorker(gateway: Gateway): Worker {
  const { database, clock } = gateway;
  let isStopping = false;

  async function run(batch: Batch): Promise<void> {
    const visit = await advance(gateway, batch);
    if (!visit) return;
    const visited = await database.query(
      'update batches set due_at = $3, waiting_reason = $4, leased_until = null where id = $1 and revision = $2 returning 1',
      [batch.id, batch.revision, new Date(clock() + NEXT_VISIT[visit.next]), visit.waiting],
    );
    if (visited.length === 0) throw new Overtaken();
    loop.wake(NEXT_VISIT[visit.next]);
  }

  const loop: Worker = new ClaimLoop({
    lanes: () => LANES,
    claim: (lanes) => claim(database, lanes, clock(), LEASE),
    run: (batch) =>
      (batch.status === 'checking' ? checkBatch(gateway, batch, () => isStopping) : run(batch)).catch(
        async (error: unknown) => {
          if (!(error instanceof Overtaken)) throw error;
          await database.query('update batches set leased_until = null where id = $1', [batch.id]);
          loop.wake();
        },
      ),
    onError: (error) => gateway.report('Working on a batch', error),
  });
  gateway.signals.on('reopened', () => loop.wake());
  return {
    start: () => loop.start(),
    wake: (inMs) => loop.wake(inMs),
    stop() {
      isStopping = true;
      return loop.stop();
    },
  };
}

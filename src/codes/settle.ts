/**
 * Applies a new meaning to the transfers that wait on its code. Each is queried first, since it may have been paid in
 * the meantime. If that leaves it open, the callback or reply that had the code is read again.
 */
import type { Account } from '../accounts/account.js';
import type { Meaning } from '../config/codes.js';
import { decide } from '../domain/news/decide.js';
import { requestQueries, shortestGap } from '../domain/queries/query-schedule.js';
import { SECOND } from '../domain/time.js';
import { isInFlight, isUnanswered, mayBeAtProvider } from '../domain/transfer/attempt.js';
import type { Draft } from '../domain/transfer/draft.js';
import { isOpen } from '../domain/transfer/status.js';
import { attemptAt } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { ClaimLoop, type Worker } from '../worker/claim-loop.js';
import { withMeaning } from './meanings.js';
import { claimWaits, endWait, putOffWait, type Wait } from './waits.js';

const LEASE_MS = 5 * SECOND;
const AT_ONCE = 32;

type Progress = 'done' | 'reread' | { wait: Wait; pauseMs: number };

function recallReply(draft: Draft, account: Account, wait: Wait, index: number, meaning: Meaning): void {
  const attempt = attemptAt(draft.edit(wait.transfer_id), index);
  if (!attempt.sends.exposed.some((mark) => wait.marks.includes(mark))) return;
  // A failure applies only if every send got this code, since a send with another answer, or none, may have been paid.
  // If the code was an error, the provider must also not have reported the payment since.
  const allGotCode = attempt.sends.exposed.every((mark) => wait.marks.includes(mark));
  const errorIsOutdated = wait.is_error && !isUnanswered(attempt);
  const mayFail = allGotCode && !errorIsOutdated;
  if (meaning !== 'pending' && !mayFail) return;
  const observations = [withMeaning({ about: [], kind: 'unknown' }, wait.code, meaning)];
  const own = { transferId: wait.transfer_id, attempt: index };
  decide(draft, { source: 'reply', account: account.facts, observations, own });
}

function advance(draft: Draft, account: Account, wait: Wait, meaning: Meaning): Progress {
  const transfer = draft.peek(wait.transfer_id);
  if (!transfer || !isOpen(transfer.status)) return 'done';
  const index = wait.attempt ?? transfer.main;
  const attempt = attemptAt(transfer, index);
  if (!mayBeAtProvider(attempt) || attempt.account !== account.id) return 'done';
  const pauseMs = shortestGap(draft.policy);
  if (!wait.requested_at) {
    const edited = draft.edit(transfer.id);
    requestQueries(draft, edited, attemptAt(edited, index));
    return wait.channel === 'query' ? 'done' : { wait: { ...wait, requested_at: new Date(draft.now) }, pauseMs };
  }
  const awaitsQuery = (attempt.queries.lastAt ?? 0) < wait.requested_at.getTime();
  if (awaitsQuery || isInFlight(attempt, draft.now)) return { wait, pauseMs };
  if (!wait.queried && account.provider.operations[attempt.operation]?.answersByCallback)
    return { wait: { ...wait, queried: true }, pauseMs: draft.policy.firstAfterMs };
  if (wait.channel === 'callback') return 'reread';
  recallReply(draft, account, wait, index, meaning);
  return 'done';
}

export function meaningsWorker(gateway: Gateway, rereadCallback: (id: string) => Promise<void>): Worker {
  const { database, clock } = gateway;
  const loop: Worker = new ClaimLoop({
    lanes: () =>
      [...gateway.setup.accounts.values()]
        .filter(({ config }) => Object.keys(config.codes).length > 0)
        .map((account) => ({ key: account.id, room: AT_ONCE, account })),
    async claim(lanes) {
      const claims = lanes.map(({ account, room }) => claimWaits(database, account, room, clock(), LEASE_MS));
      return (await Promise.all(claims)).flat();
    },
    async run(wait) {
      const account = gateway.account(wait.lane);
      const meaning = account.meaningOf(wait.code);
      if (!meaning) return;
      const progress = await gateway.writer.submit({
        ids: [wait.transfer_id],
        decide: (draft) => advance(draft, account, wait, meaning),
      });
      if (typeof progress === 'object') {
        await putOffWait(database, progress.wait, clock() + progress.pauseMs);
        return loop.wake(progress.pauseMs);
      }
      if (progress === 'reread' && wait.callback_id) await rereadCallback(wait.callback_id);
      await endWait(database, wait, meaning, clock() + shortestGap(gateway.setup.policy));
    },
    onError: (error) => gateway.report('Applying the meaning of a code', error),
  });
  gateway.signals.on('reopened', () => loop.wake());
  return loop;
}

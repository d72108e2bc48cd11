/** Does the one thing that is due in a job that this worker has leased. */
import { setTimeout as sleep } from 'node:timers/promises';
import { orProblem, Problem } from '../domain/problem.js';
import { replaceLostPage } from '../domain/sending/lost-page.js';
import { attemptAt, type Transfer } from '../domain/transfer/transfer.js';
import { applyDeadlines, nextDeadline } from '../domain/work/deadlines.js';
import { candidatesOf, firstSendOf } from '../domain/work/jobs.js';
import { jobFor, type JobKind, movesOf } from '../domain/work/moves.js';
import type { Gateway } from '../runtime/gateway.js';
import { plan } from '../transfers/attempts.js';
import { dispatch, withCollection } from '../transfers/dispatch.js';
import { outletsFor } from '../transfers/outlets.js';
import { claimPayment } from './claim-payment.js';
import { BREATHER_MS, workerPatience } from './patience.js';
import { query } from './query.js';
import { refundFunding } from './refund-on-failure.js';

async function sendDue(gateway: Gateway, transfer: Transfer, index: number): Promise<void> {
  const unsent = transfer.status === 'initiated';
  const { waiting, finished } = await dispatch(gateway, {
    outlets: outletsFor(gateway.setup, attemptAt(transfer, index).account, unsent ? candidatesOf(transfer) : []).filter(
      ({ account }) => account.config.mode === transfer.mode,
    ),
    purpose: unsent ? firstSendOf(transfer) : 'follow_up',
    needs: { ids: [transfer.id], namesakesOf: transfer },
    patienceMs: workerPatience(gateway),
    prepare(draft, desk) {
      // The lease is no longer needed, because the send's mark stops other workers from sending.
      desk.endLease(transfer.id, 'send');
      return { transfer: draft.edit(transfer.id), attempt: index };
    },
  });
  await (waiting ? sleep(BREATHER_MS) : finished.catch(() => undefined));
}

function replacePage(gateway: Gateway, { id, account }: Transfer, index: number): Promise<void> {
  return gateway.writer.submit({
    ids: [id],
    decide(draft, desk) {
      const transfer = draft.edit(id);
      desk.endLease(id, 'follow');
      const placement = orProblem(() =>
        plan(gateway.setup, gateway.account(account), transfer.type, withCollection(draft, transfer)),
      );
      replaceLostPage(draft, transfer, index, placement instanceof Problem ? undefined : placement);
    },
  });
}

export async function runJob(gateway: Gateway, id: string, kind: JobKind): Promise<void> {
  const due = await gateway.writer.submit({
    ids: [id],
    decide(draft, desk) {
      const { now, policy } = draft;
      const stored = draft.peek(id);
      if (stored && nextDeadline(stored, policy) <= now) applyDeadlines(draft, draft.edit(id));
      const transfer = draft.peek(id);
      const move = transfer && movesOf(transfer, now, policy).find((one) => jobFor(one) === kind && one.at <= now);
      if (transfer && !move) desk.endLease(id, kind);
      return move && { move, subject: withCollection(draft, transfer) };
    },
  });
  if (!due) return;
  const { move, subject } = due;
  switch (move.kind) {
    case 'send':
      return sendDue(gateway, subject.transfer, move.attempt);
    case 'query':
      return query(gateway, subject, move.attempt);
    case 'replace_page':
      return replacePage(gateway, subject.transfer, move.attempt);
    case 'claim':
      return claimPayment(gateway, subject.transfer);
    case 'refund':
      return refundFunding(gateway, subject.transfer);
  }
}

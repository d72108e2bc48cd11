/** Does the one thing that is due in a job that this worker has leased. */
import { setTimeout as sleep } from 'node:timers/promises';
import { decide } from '../domain/news/decide.js';
import { claimIncoming, couldBeIt } from '../domain/placeholders/provisional-payments.js';
import { orProblem, Problem } from '../domain/problem.js';
import { replaceLostPage } from '../domain/sending/lost-page.js';
import { DAY } from '../domain/time.js';
import { attemptAt, type Transfer } from '../domain/transfer/transfer.js';
import { applyDeadlines, nextDeadline } from '../domain/work/deadlines.js';
import { candidatesOf, firstSendOf } from '../domain/work/jobs.js';
import { jobFor, type JobKind, movesOf } from '../domain/work/moves.js';
import type { Gateway } from '../runtime/gateway.js';
import { withoutReceipt } from '../store/read.js';
import { plan } from '../transfers/attempts.js';
import { dispatch, withCollection } from '../transfers/dispatch.js';
import { outletsFor } from '../transfers/outlets.js';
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
      // From here on the mark keeps others away.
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

/** Every collection of ours that could be the same money as the payment, however many others have its amount. */
async function rivalsOf({ database }: Gateway, payment: Transfer): Promise<string[]> {
  const since = Math.min(payment.createdAt, payment.incoming?.paidAt ?? Infinity) - DAY;
  const ids: string[] = [];
  for await (const ours of withoutReceipt(database, payment, since)) if (couldBeIt(ours, payment)) ids.push(ours.id);
  return ids;
}

async function claimPayment(gateway: Gateway, payment: Transfer): Promise<void> {
  const account = gateway.account(payment.account);
  const rivalIds = await rivalsOf(gateway, payment);
  const { refs = [], mayBe = [] } = payment.incoming ?? {};
  await gateway.writer.submit({
    ids: [payment.id, ...rivalIds],
    refs: [...refs, ...mayBe].map((ref) => ({ account: account.id, ...ref })),
    decide(draft, desk) {
      desk.endLease(payment.id, 'follow');
      const rivals = rivalIds.flatMap((id) => draft.peek(id) ?? []);
      const ours = claimIncoming(draft, draft.edit(payment.id), { rivals, appId: account.config.incoming_app });
      const twin = draft.peek(ours?.transferId);
      if (!ours || !twin) return;
      decide(draft, {
        source: 'sweep',
        account: account.facts,
        observations: [ours.success],
        own: { transferId: twin.id, attempt: twin.main },
      });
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

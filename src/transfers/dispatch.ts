/**
 * Every send takes this path: get a permit from the gate, commit a mark, call the provider, and commit the result. The
 * mark records that the request may have left, so that a crash cannot lead to a blind resend.
 */
import pRetry from 'p-retry';
import type { Account } from '../accounts/account.js';
import type { Permit } from '../accounts/gate.js';
import { hindrance } from '../accounts/standing.js';
import { isUnavailable } from '../db/database.js';
import { within } from '../db/within.js';
import { mentions } from '../domain/news/report.js';
import { Problem } from '../domain/problem.js';
import { treatAsMaybeSent } from '../domain/sending/after-restore.js';
import { moveTo } from '../domain/sending/fallback.js';
import { type Mark, markSend } from '../domain/sending/mark.js';
import { NAME_CHECK } from '../domain/sending/name-check.js';
import { isKeptBack } from '../domain/sending/parking.js';
import { recordSend } from '../domain/sending/send-result.js';
import { postpone, showWaiting } from '../domain/sending/steps.js';
import { withholdIfRisky } from '../domain/sending/withholding.js';
import { MINUTE, SECOND } from '../domain/time.js';
import type { Draft } from '../domain/transfer/draft.js';
import { isOpen } from '../domain/transfer/status.js';
import { attemptAt, type Transfer, type WaitingReason, walletId } from '../domain/transfer/transfer.js';
import { firstSendOf, type Purpose } from '../domain/work/jobs.js';
import type { Gateway } from '../runtime/gateway.js';
import type { Desk } from '../store/group.js';
import type { Needs } from '../store/load.js';
import { guardsOf, operationOf, type Subject } from './attempts.js';
import { checkName, type NameChecked } from './name-check.js';
import type { Outlet } from './outlets.js';
import { send } from './send.js';

export type Order = {
  /** In order of preference. Only an unsent transfer on a route has more than one. */
  outlets: Outlet[];
  purpose: Purpose;
  needs: Needs;
  /** Stores it for a worker to send. */
  later?: boolean;
  /** How long to wait for a turn at the account's limits. */
  patienceMs?: number;
  input?: string;
  /** Runs in the commit of the mark, and names the attempt to send, if there is one. */
  prepare(draft: Draft, desk: Desk): { transfer: Transfer; attempt?: number; isNew?: boolean };
};

type Prepared = Subject & { mark?: Mark | undefined; isNew?: boolean | undefined };

/** `finished` resolves with the transfer once the provider's answer is stored, or at once if nothing was sent. */
type Dispatched = Prepared & { waiting?: WaitingReason | undefined; finished: Promise<Transfer> };

type Clearance = Outlet & { permit: Permit };
type Wait = { waiting: WaitingReason; restoredTo?: number | undefined };

const PATIENCE_MS = SECOND;

export const withCollection = (draft: Draft, transfer: Transfer): Subject => ({
  transfer,
  collection: draft.peek(transfer.parentId ?? undefined),
});

/** Finds the first outlet that may be called now. */
async function findClearance(
  { gate }: Gateway,
  { outlets, purpose, later, patienceMs = PATIENCE_MS }: Order,
): Promise<Clearance | Wait> {
  let wait: Wait | undefined;
  for (const { account, wallet } of outlets) {
    const standing = await gate.holds.of(account.id);
    const answer = later
      ? (hindrance(standing, purpose, wallet) ?? 'queued')
      : await gate.acquire(account.config, purpose, patienceMs, wallet);
    if (typeof answer !== 'string') return { account, wallet, permit: answer };
    wait ??= { waiting: answer, restoredTo: standing.restoredTo };
    // A busy account is no reason to fall back to another. After a restore, this one may already have the transfer.
    const isBusy = answer === 'rate_limited' || answer === 'queued';
    if (isBusy || standing.restoredTo !== undefined) break;
  }
  return wait ?? { waiting: 'provider_unavailable' };
}

function putInQueue(gateway: Gateway, draft: Draft, { transfer, isNew }: Prepared, index: number, wait: Wait): void {
  if (isNew && wait.restoredTo !== undefined) {
    // It may be the repeat of a request that the restore lost.
    treatAsMaybeSent(draft, transfer, wait.restoredTo, (attempt) => guardsOf(gateway.setup, attempt));
  } else if (transfer.status !== 'initiated') {
    postpone(draft, transfer, attemptAt(transfer, index), wait.waiting);
  } else if (!isKeptBack(transfer)) {
    // A first send is not postponed. It keeps its place in the queue, and the gate holds the queue as a whole.
    showWaiting(draft, transfer, wait.waiting);
  }
}

function mark(
  draft: Draft,
  account: Account,
  transfer: Transfer,
  index: number,
  id: string,
  hasInput = false,
): Mark | undefined {
  const attempt = attemptAt(transfer, index);
  if (attempt.account !== account.id) return undefined;
  const operation = operationOf(account.provider, attempt.operation);
  const resendOf = (step: string) => (step === NAME_CHECK ? 'harmless' : (operation?.steps?.[step]?.resend ?? 'never'));
  return markSend(draft, transfer, index, { id, resendOf, oneAtATime: operation?.oneAtATime, hasInput });
}

export async function dispatch(gateway: Gateway, order: Order): Promise<Dispatched> {
  const clearance = await findClearance(gateway, order);
  const id = gateway.randomId();
  let marked: Prepared | undefined;
  const change = {
    ...order.needs,
    decide(draft: Draft, desk: Desk): Prepared {
      // If the mark is already stored, an earlier try was committed but the database's acknowledgement was lost.
      const ours = draft.peek(marked?.transfer.id)?.attempts.some(({ sends }) => sends.inFlight?.mark === id);
      if (marked && ours) return marked;
      const { transfer, attempt, isNew } = order.prepare(draft, desk);
      const prepared = { ...withCollection(draft, transfer), isNew };
      if (attempt === undefined) return prepared;
      // The app is told at once that a transfer is withheld, and not only when its turn comes.
      if (isNew) withholdIfRisky(draft, transfer);
      if ('waiting' in clearance) {
        if (order.input !== undefined)
          throw new Problem('unavailable', 'The provider cannot be called now. Send the code again.');
        putInQueue(gateway, draft, prepared, attempt, clearance);
        return prepared;
      }
      const isMain = attempt === transfer.main;
      if (isMain) moveTo(draft, transfer, clearance.account.id);
      marked = {
        ...prepared,
        mark: mark(draft, clearance.account, transfer, isMain ? transfer.main : attempt, id, order.input !== undefined),
      };
      return marked;
    },
  };
  let prepared: Prepared | undefined;
  try {
    prepared = await gateway.writer.submit(change);
  } finally {
    if ('permit' in clearance && !prepared?.mark) gateway.inBackground('Returning a permit', clearance.permit.done());
  }
  if ('waiting' in clearance)
    return { ...prepared, waiting: clearance.waiting, finished: Promise.resolve(prepared.transfer) };
  if (!prepared.mark) return { ...prepared, finished: Promise.resolve(prepared.transfer) };
  const finished = sendSteps(gateway, clearance, prepared, order.input).then((transfer) =>
    fallBack(gateway, order, clearance.account, transfer),
  );
  gateway.inBackground('Recording a send', finished);
  return { ...prepared, finished };
}

/**
 * Whether sends were paused while a preparing step, such as a look-up, ran. If that cannot be read, it counts as
 * paused.
 */
async function isPausedMeanwhile({ gate }: Gateway, { account, wallet }: Outlet, transfer: Transfer): Promise<boolean> {
  if (transfer.status !== 'initiated') return false;
  const standing = await gate.holds.of(account.id).catch(() => undefined);
  return !standing || hindrance(standing, firstSendOf(transfer), wallet) === 'provider_paused';
}

/** Sends the marked step and, while each reply names a next one that is due at once, that one too. */
async function sendSteps(
  gateway: Gateway,
  { account, wallet, permit }: Clearance,
  first: Prepared,
  input?: string,
): Promise<Transfer> {
  let current = first;
  let health;
  try {
    while (current.mark) {
      const marked = current.mark;
      const sent: NameChecked = await (marked.step === NAME_CHECK
        ? checkName(account, current.transfer, marked)
        : send(gateway, account, current, marked, current === first ? input : undefined));
      const { result } = sent;
      health = sent.health;
      if (result.kind === 'unheard' && result.reason === 'provider_float_low') {
        const empty = walletId(current.transfer.currency, attemptAt(current.transfer, marked.attempt).wallet);
        await gateway.gate.holds
          .holdOutgoing(account.id, result.reason, empty)
          .catch((error) => gateway.report('Holding a queue', error));
      }
      const isStopped = await isPausedMeanwhile(gateway, { account, wallet }, current.transfer);
      const id = gateway.randomId();
      const observations = result.kind === 'reply' ? result.observations : [];
      const change = {
        ...mentions({ source: 'reply', account: account.facts, observations, own: marked }),
        namesakesOf: result.kind === 'reply' && result.next ? current.transfer : undefined,
        decide(draft: Draft): Prepared {
          const transfer = draft.edit(marked.transferId);
          // While a look-up stays down, the timeline notes only its first failure.
          const isRepeat =
            marked.step === NAME_CHECK && !sent.nameMatch && attemptAt(transfer, marked.attempt).step?.tries;
          if (!isRepeat) draft.note(transfer, 'reply', sent.summary, sent.exchanges);
          if (sent.nameMatch && isOpen(transfer.status)) transfer.nameMatch = sent.nameMatch;
          recordSend(draft, marked, result, account.facts);
          const goesOn = result.kind === 'reply' && result.next && result.next.step !== marked.step;
          if (goesOn && isStopped && !isKeptBack(transfer)) showWaiting(draft, transfer, 'provider_paused');
          return {
            ...withCollection(draft, transfer),
            mark: goesOn && !isStopped ? mark(draft, account, transfer, marked.attempt, id) : undefined,
          };
        },
      };
      // The reply may hold the only copy of the provider's id, so storing it is retried for long enough to outlast a
      // database restart.
      current = await pRetry(() => gateway.writer.submit(change), {
        retries: Infinity,
        maxRetryTime: MINUTE,
        minTimeout: 100,
        maxTimeout: 2 * SECOND,
        shouldRetry: ({ error }) => isUnavailable(error) || error instanceof Problem,
      });
    }
  } finally {
    await permit.done(health).catch((error) => gateway.report('Returning a permit', error));
  }
  return current.transfer;
}

/** Tries the route's remaining accounts when this one certainly moved nothing. */
async function fallBack(gateway: Gateway, order: Order, tried: Account, transfer: Transfer): Promise<Transfer> {
  const outlets = order.outlets.slice(order.outlets.findIndex(({ account }) => account === tried) + 1);
  if (transfer.status !== 'initiated' || outlets.length === 0 || transfer.nextAction) return transfer;
  const next = await dispatch(gateway, {
    outlets,
    purpose: order.purpose,
    needs: { ids: [transfer.id], namesakesOf: transfer },
    prepare(draft) {
      const current = draft.edit(transfer.id);
      return { transfer: current, attempt: current.status === 'initiated' ? current.main : undefined };
    },
  });
  return next.finished;
}

/** The transfer as it stands when the provider has answered or `provider_timeout` has passed, whichever comes first. */
export function outcomeOf(gateway: Gateway, { transfer, finished }: Dispatched): Promise<Transfer> {
  const asStored = () => transfer;
  // The transfer is already stored, so the app gets it even if recording the reply fails.
  return within(gateway.setup.policy.providerTimeoutMs + 100, finished.catch(asStored), asStored);
}

/**
 * Chooses the queue for each of a transfer's jobs. A hold or a pause stops a whole queue, so the jobs in it are not
 * even read while they wait.
 */
import { isQueryRequested } from '../queries/query-schedule.js';
import { awaitsNameCheck, lookUpOf } from '../sending/name-check.js';
import { isOpen } from '../transfer/status.js';
import { attemptAt, mainAttempt, type Policy, type Transfer, walletId } from '../transfer/transfer.js';
import { nextDeadline } from './deadlines.js';
import { jobFor, type JobKind, type Move, movesOf } from './moves.js';

/**
 * In order of priority under an account's limits. `confirm` finds an outcome, `live` and `batch` are first sends, and
 * `watch` queries a closed transfer.
 */
export const WORK_CLASSES = ['confirm', 'live', 'batch', 'watch'] as const;
export type WorkClass = (typeof WORK_CLASSES)[number];

/**
 * What a call to the provider is for, which decides what can hold it up. `collection` and `outgoing` are first sends.
 * `follow_up` is a resend, or a later step of what is already out.
 */
export type Purpose = 'collection' | 'outgoing' | 'follow_up' | 'query';

/**
 * An account that could carry a send. `wallet` is the balance to be used, and `lookUp` the name check to pass first.
 */
export type Candidate = { account: string; wallet: string; lookUp?: string | undefined };

export type Queue = {
  account: string;
  class: WorkClass;
  /** `timer` is work that calls no provider. */
  purpose: Purpose | 'timer';
  /** For a first send, in order of preference. */
  candidates: Candidate[];
  app: string;
};

export type Job = Queue & { kind: JobKind; dueAt: number };

export const firstSendOf = ({ type }: Pick<Transfer, 'type'>): Purpose =>
  type === 'collection' ? 'collection' : 'outgoing';

export const candidatesOf = (transfer: Transfer): Candidate[] =>
  (transfer.placements ?? [mainAttempt(transfer)]).map(({ account, wallet }) => ({
    account,
    wallet: walletId(transfer.currency, wallet),
    lookUp: awaitsNameCheck(transfer, account) ? lookUpOf(transfer) : undefined,
  }));

type Place = Pick<Queue, 'class' | 'purpose' | 'candidates'>;

const TIMER: Place = { class: 'confirm', purpose: 'timer', candidates: [] };

function placeOf(transfer: Transfer, move: Move): Place {
  switch (move.kind) {
    case 'send':
      return transfer.status === 'initiated'
        ? {
            class: transfer.batchId ? 'batch' : 'live',
            purpose: firstSendOf(transfer),
            candidates: candidatesOf(transfer),
          }
        : { class: 'confirm', purpose: 'follow_up', candidates: [] };
    case 'query': {
      const inDoubt =
        isOpen(transfer.status) || transfer.disagreement || isQueryRequested(attemptAt(transfer, move.attempt));
      return { class: inDoubt ? 'confirm' : 'watch', purpose: 'query', candidates: [] };
    }
    case 'replace_page':
    case 'claim':
    case 'refund':
      return TIMER;
  }
}

export function jobsOf(transfer: Transfer, now: number, policy: Policy): Job[] {
  const moves = movesOf(transfer, now, policy);
  const [send, other] = (['send', 'follow'] as const).map((kind) => moves.find((move) => jobFor(move) === kind));
  const deadline = nextDeadline(transfer, policy);
  const jobs: Job[] = [];
  const add = (kind: JobKind, place: Place, dueAt: number) =>
    jobs.push({ kind, account: transfer.account, app: transfer.appId, ...place, dueAt });
  if (send) add('send', placeOf(transfer, send), send.at);
  if (other && other.at <= deadline) add('follow', placeOf(transfer, other), other.at);
  else if (deadline < Infinity) add('follow', TIMER, deadline);
  return jobs;
}

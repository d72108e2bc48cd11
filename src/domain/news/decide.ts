/** Applies all news to transfers: replies, callbacks, answers to queries, sweeps and operators' decisions. No I/O. */
import { digest } from '../ids.js';
import type { Observation } from '../observation.js';
import { disagree } from '../outcomes/disagreement.js';
import { onUnpaid } from '../outcomes/failure.js';
import { onForeignPayment, settleForeignPayment } from '../outcomes/foreign-payment.js';
import { acknowledge, onAuthorised, onPending } from '../outcomes/pending.js';
import { onSucceeded } from '../outcomes/success.js';
import { onIncoming, vouch } from '../placeholders/provisional-payments.js';
import { balanceStandIns, onRefundedTotal, placeUnknownRefund } from '../placeholders/stand-in-refunds.js';
import { requestQueries, requestQuery, windDown } from '../queries/query-schedule.js';
import { lagOf } from '../request.js';
import { onDeniedAfterRestore } from '../sending/after-restore.js';
import { onDispute, onReversal, onUndone } from '../settlement/reversals.js';
import { hasRef } from '../transfer/attempt.js';
import { type Draft, rootIdOf } from '../transfer/draft.js';
import { isOpen } from '../transfer/status.js';
import { mainAttempt, type Transfer } from '../transfer/transfer.js';
import { dropCuesNaming, takeCue } from './cues.js';
import { locate } from './locate.js';
import {
  OUTCOMES,
  type Outcome,
  outcomeSourceOf,
  type Report,
  reasonFor,
  type Target,
  UNPAID_KINDS,
} from './report.js';
import { isForOtherMode, saysNothing, trustIn } from './trust.js';

export type Decision = { outcome: Outcome; transferId: string | undefined };

const FINDS_UNPAID: Observation['kind'][] = [...UNPAID_KINDS, 'not_found', 'undone', 'reversed'];

/**
 * The order in which one report's observations are applied. The payment comes first. Refunds with our key come before
 * those without, so that ours are settled before any is judged by its amount. "Undone" comes last, because it covers
 * only what the refunds leave.
 */
function turn({ kind, parent, about }: Observation): number {
  if (kind === 'undone') return 3;
  return parent ? (about.some((ref) => ref.kind === 'key') ? 1 : 2) : 0;
}

export function decide(draft: Draft, report: Report): Decision {
  let decision: Decision = { outcome: 'ignored', transferId: report.own?.transferId };
  for (const observation of report.observations.toSorted((a, b) => turn(a) - turn(b))) {
    const [outcome, transferId = decision.transferId] = decideOne(draft, report, observation);
    if (OUTCOMES.indexOf(outcome) > OUTCOMES.indexOf(decision.outcome)) decision = { outcome, transferId };
    decision.transferId ??= transferId;
  }
  return decision;
}

function decideOne(draft: Draft, report: Report, observation: Observation): [Outcome, string?] {
  if (isForOtherMode(observation, report)) {
    return ['wrong_mode', observation.about.map((ref) => draft.ownerOf(report.account.id, ref)).find(Boolean)];
  }
  if (observation.kind === 'incoming') return onIncoming(draft, observation, report);
  const location = locate(draft, report, observation);
  if (location.found === 'nothing') return ['unmatched'];
  const { transfer } = location;
  if (location.found === 'collection') return onUnknownRefund(draft, transfer, observation, report);

  if (location.found === 'conflict' && report.source !== 'cue') {
    onConflict(draft, location, location.otherId, report);
    return ['conflict', transfer.id];
  }
  return [weigh(draft, location, observation, report), transfer.id];
}

function weigh(draft: Draft, target: Target, observation: Observation, report: Report): Outcome {
  const { transfer, attempt } = target;
  const trust = trustIn(target, observation, report);
  switch (trust) {
    case 'believed':
    case 'believed_unnamed':
      return believe(draft, target, observation, report, trust === 'believed');
    case 'cue':
      if (report.source === 'cue' || report.source === 'callback') takeCue(draft, target, observation, report);
      else if (report.source !== 'query') requestQueries(draft, transfer, attempt);
      return 'cue';
    case 'unvouched_id':
      dropCuesNaming(attempt, report.lent ?? []);
      return 'ignored';
    case 'unvouched_success':
      disagree(draft, transfer, report, 'A status query says paid, under an id that only a failure callback gave.');
      return 'ignored';
    case 'other_payee':
      onForeignPayment(draft, target, 'The provider names another payee than the number that was asked for.');
      // If the payout is already booked, its news is still applied. Otherwise a later return of the money would be
      // missed.
      return transfer.facts.moved ? believe(draft, target, observation, report, false) : 'ignored';
    case 'foreign':
      return 'ignored';
  }
}

function onUnknownRefund(
  draft: Draft,
  collection: Transfer,
  observation: Observation,
  report: Report,
): [Outcome, string] {
  const isCue = report.source === 'cue' || saysNothing(observation);
  const target = isCue ? undefined : placeUnknownRefund(draft, collection, observation);
  if (target) return [weigh(draft, target, observation, report), target.transfer.id];
  if (report.source !== 'query') requestQueries(draft, collection);
  return [isCue ? 'cue' : 'unmatched', collection.id];
}

function onConflict(draft: Draft, { transfer, attempt }: Target, otherId: string, { lent = [] }: Report): void {
  if (lent.length > 0) return dropCuesNaming(attempt, lent);
  draft.openCase(transfer, 'conflicting_reference', `The provider's news of this transfer also names ${otherId}.`);
}

/**
 * Handles news that settles nothing. "Not found" counts as a denial only if the query began after the provider had had
 * time to show the last send.
 */
function onNoVerdict(draft: Draft, { transfer, attempt }: Target, { kind }: Observation, report: Report): void {
  const { step, sends } = attempt;
  const shownBy = sends.lastAt === undefined ? 0 : sends.lastAt + lagOf(step?.resend);
  if (kind === 'not_found' && step && (report.askedAt ?? 0) >= shownBy) {
    step.denied = true;
    onDeniedAfterRestore(draft, transfer);
  }
  if (report.source === 'callback') requestQuery(draft, attempt);
}

function believe(draft: Draft, target: Target, observation: Observation, report: Report, isNamed: boolean): Outcome {
  const { transfer, attempt } = target;
  if (report.askedAt !== undefined && FINDS_UNPAID.includes(observation.kind))
    attempt.queries.foundUnpaidAt = report.askedAt;
  if (saysNothing(observation)) {
    onNoVerdict(draft, target, observation, report);
    return 'ignored';
  }
  const isVerdict =
    observation.kind === 'succeeded' || (observation.kind !== 'needs_person' && report.source !== 'operator');
  if (transfer.provisional && isVerdict) {
    if (observation.kind !== 'succeeded' || observation.amount === 'not_reported') return 'ignored';
    vouch(draft, transfer, observation.amount, report);
    return 'applied';
  }
  if (report.source === 'operator') settleForeignPayment(draft, target, observation);
  if (isNamed) learnNames(draft, target, observation, report);

  const before = transfer.status;
  const changed = apply(draft, target, observation, report);
  if (transfer.status !== before && !isOpen(transfer.status)) {
    transfer.outcomeSource ??= outcomeSourceOf(report, attempt);
    windDown(draft, transfer, report.account.watch[mainAttempt(transfer).operation] ?? {});
  }
  draft.publish(transfer);
  balanceStandIns(draft, draft.edit(rootIdOf(transfer)));
  return changed ? 'applied' : 'stale';
}

function learnNames(draft: Draft, target: Target, observation: Observation, report: Report): void {
  const { transfer, attempt } = target;
  const { providerReference, about, aliases = [], kind } = observation;
  const isNewName = about.some((ref) => ref.value === providerReference && !hasRef(attempt, ref));
  if (providerReference && !transfer.facts.paidAs && attempt.operation === transfer.type) {
    if (transfer.providerReference === null || isNewName || kind === 'succeeded')
      transfer.providerReference = providerReference;
  }
  // The gateway makes its own keys, and learns none from a provider. The exception is a refund that is rebuilt from the
  // provider's record, as after a restore: it gets back the key that it had.
  const mayLearnKey = transfer.type === 'refund' && transfer.origin !== 'app';
  const lent = about.some((ref) => ref.kind === 'key') ? [] : (report.lent ?? []);
  const names = [...about, ...aliases, ...lent].filter((ref) => ref.kind !== 'key' || mayLearnKey);
  draft.learn(transfer, attempt, names);
  if (report.source !== 'operator' || kind === 'succeeded') acknowledge(draft, target, reasonFor(report, observation));
}

function apply(draft: Draft, target: Target, observation: Observation, report: Report): boolean {
  const { transfer } = target;
  switch (observation.kind) {
    case 'pending':
      return onPending(draft, target, observation, report);
    case 'authorised':
      return onAuthorised(draft, target, { ...observation, kind: 'authorised' }, report);
    case 'succeeded':
      return onSucceeded(draft, target, { ...observation, kind: 'succeeded' }, report);
    case 'failed':
    case 'expired':
    case 'cancelled':
      return onUnpaid(draft, target, observation, report);
    case 'reversed':
    case 'reinstated':
      return onReversal(draft, transfer, observation, report);
    case 'undone':
      return onUndone(draft, transfer, observation, report);
    case 'dispute':
      return onDispute(draft, transfer, observation);
    case 'refunded_total':
      return onRefundedTotal(draft, transfer, observation.amount);
    case 'needs_person':
      draft.openCase(
        transfer,
        'provider_notice',
        observation.reason.slice(0, 300),
        digest(observation.reason).slice(0, 8),
      );
      return true;
    default:
      return false;
  }
}

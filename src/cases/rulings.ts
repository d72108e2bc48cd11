/**
 * A ruling is the content of a decision, such as "mark it as paid for this amount". This file says which rulings a
 * transfer allows, and applies them through the same rules as a provider's news. It does no I/O.
 */
import { failure } from '../domain/failure.js';
import { digest } from '../domain/ids.js';
import { describe, fromMinor, greatest, type Money, minorIn } from '../domain/money.js';
import { decide } from '../domain/news/decide.js';
import type { AccountFacts } from '../domain/news/report.js';
import type { Observation, Ref } from '../domain/observation.js';
import { askedOf } from '../domain/outcomes/amount-mismatch.js';
import { invalidField, Problem } from '../domain/problem.js';
import { release } from '../domain/sending/withholding.js';
import { correctAmount, isCorrectable } from '../domain/settlement/corrections.js';
import { isInFlight } from '../domain/transfer/attempt.js';
import type { Draft } from '../domain/transfer/draft.js';
import { isOpen } from '../domain/transfer/status.js';
import { inWords, mainAttempt, movedOf, type Transfer } from '../domain/transfer/transfer.js';

export const ACTIONS = ['paid', 'failed', 'reversed', 'corrected', 'release'] as const;
export type Action = (typeof ACTIONS)[number];

export type Ruling =
  | { action: 'paid'; amount: bigint; receipt: string | undefined }
  /** `confirmed`: the provider has said that no money moved, so the app may pay again. */
  | { action: 'failed'; confirmed: boolean }
  | { action: 'reversed'; amount: bigint }
  /** `amount` is the total that really moved, and replaces the booked amount. */
  | { action: 'corrected'; amount: bigint }
  | { action: 'release' };

/** The amount that the provider reported, if that is anything other than the amount requested. */
export const reportedFor = ({ facts, incoming }: Transfer): Money | undefined =>
  facts.mismatch ?? facts.reported ?? incoming?.vouched;

/**
 * The amount that the provider says it paid, while nothing is booked yet. A report about someone else's payment (a
 * `foreign` attempt) does not count.
 */
export const reportedAsPaid = (transfer: Transfer): Money | undefined =>
  transfer.provisional || mainAttempt(transfer).state === 'foreign' ? undefined : transfer.facts.mismatch;

/** The part that has been neither refunded nor reversed. */
export const reversible = ({ settled, refunded }: Transfer): bigint => greatest(0n, settled - refunded);

export function actionsFor(transfer: Transfer): Action[] {
  const { status, provisional, facts, withheldFor, failure } = transfer;
  const isUnsettled = status !== 'initiated' && !facts.moved && status !== 'reversed';
  const mayBook = isUnsettled && (isOpen(status) || !provisional);
  const isFailureUndecided = isOpen(status) || failure?.certainty === 'unconfirmed';
  const offered: Record<Action, boolean> = {
    paid: mayBook,
    failed: mayBook && isFailureUndecided && !reportedAsPaid(transfer),
    reversed: reversible(transfer) > 0n,
    corrected: isCorrectable(transfer),
    release: isOpen(status) && Boolean(withheldFor),
  };
  return ACTIONS.filter((action) => offered[action]);
}

/**
 * A digest of the transfer's status, its sums and the provider's reported amount. A ruling is valid only while this is
 * the same as when it was proposed.
 */
export function basisOf(transfer: Transfer): string {
  const { status, amount, settled, refunded, reversed, account, withheldFor, facts, incoming } = transfer;
  const figures = JSON.stringify([facts.mismatch ?? facts.reported, incoming?.vouched]);
  return digest(status, `${amount} ${settled} ${refunded} ${reversed}`, account, `${withheldFor}`, figures);
}

export function describeRuling(
  transfer: Transfer,
  ruling: Ruling,
  figure = (minor: bigint) => inWords(transfer, minor),
): string {
  switch (ruling.action) {
    case 'paid': {
      const asked = ruling.amount === askedOf(transfer) ? '' : `, not the ${figure(askedOf(transfer))} asked`;
      const receipt = ruling.receipt ? `, under receipt ${ruling.receipt}` : '';
      return `mark it as paid for ${figure(ruling.amount)}${asked}${receipt}`;
    }
    case 'failed':
      return `mark it as failed, ${ruling.confirmed ? 'as the provider confirms' : "without the provider's confirmation"}`;
    case 'reversed':
      return `mark ${figure(ruling.amount)} of it as reversed`;
    case 'corrected':
      return `correct the amount that moved to ${figure(ruling.amount)}`;
    case 'release':
      return `release it, and send ${figure(transfer.amount)}`;
  }
}

/**
 * A provider that confuses major and minor units is wrong by this factor. Anything larger is taken for a typing
 * mistake.
 */
const MOST_TIMES_OVER = 100n;

function checkAmount(transfer: Transfer, amount: bigint): void {
  const reported = reportedFor(transfer);
  const known = greatest(transfer.amount, (reported && minorIn(transfer.currency, reported)) ?? 0n);
  if (amount <= known * MOST_TIMES_OVER) return;
  throw invalidField(
    'amount',
    `is over ${MOST_TIMES_OVER} times the ${inWords(transfer, known)} that was asked or reported. Check the figure.`,
  );
}

export function checkRuling(draft: Draft, transfer: Transfer, ruling: Ruling): void {
  const paid = ruling.action === 'failed' && reportedAsPaid(transfer);
  if (paid) {
    const fix = 'Mark it as paid for what moved, and then as reversed if that went back.';
    throw new Problem('invalid_state', `The provider reports ${describe(paid)} as paid, so it has not failed. ${fix}`);
  }
  if (!actionsFor(transfer).includes(ruling.action)) {
    throw new Problem('invalid_state', `The ${transfer.type} is ${transfer.status}, so that decision does not apply.`);
  }
  if (ruling.action === 'failed' && !ruling.confirmed && !isOpen(transfer.status)) {
    throw new Problem(
      'invalid_state',
      `It is ${transfer.status} already. Decide again only once the provider has confirmed that.`,
    );
  }
  if (ruling.action === 'corrected' && ruling.amount === movedOf(transfer))
    throw invalidField('amount', 'is what is booked already.');
  if (ruling.action === 'paid' || ruling.action === 'corrected') checkAmount(transfer, ruling.amount);
  if (ruling.action === 'reversed') checkReversal(draft, transfer, ruling.amount);
}

function checkReversal(draft: Draft, transfer: Transfer, amount: bigint): void {
  if (amount > reversible(transfer)) {
    const left = `${inWords(transfer, reversible(transfer))} that is settled`;
    throw invalidField('amount', `is more than the ${left}${transfer.refunded > 0n ? ' and not refunded' : ''}.`);
  }
  const refund = draft.refundsOf(transfer).find(({ status }) => status === 'pending');
  if (refund) {
    const why = `Refund ${refund.id} has no outcome yet, and may be the same money.`;
    throw new Problem('invalid_state', `${why} Mark that as paid or as failed first.`);
  }
}

/** Providers print receipts in capitals, and people do not always type them so. */
export const receiptsIn = (ruling: Ruling): string[] =>
  ruling.action === 'paid' && ruling.receipt ? [...new Set([ruling.receipt, ruling.receipt.toUpperCase()])] : [];

/**
 * The receipt is stored as a reference to the transfer. If the provider later reports the same payment as an
 * unsolicited one, it is then recognised and not booked again.
 */
export const namesGivenBy = (ruling: Ruling): Ref[] => receiptsIn(ruling).map((value) => ({ kind: 'receipt', value }));

function asNews(
  { currency }: Transfer,
  id: string,
  ruling: Exclude<Ruling, { action: 'release' | 'corrected' }>,
): Observation {
  const about = namesGivenBy(ruling);
  switch (ruling.action) {
    case 'paid':
      return { about, kind: 'succeeded', amount: fromMinor(ruling.amount, currency), receipt: ruling.receipt };
    case 'reversed':
      return { about, kind: 'reversed', id: `decision ${id}`, amount: fromMinor(ruling.amount, currency) };
    case 'failed': {
      const certainty = ruling.confirmed ? 'confirmed' : 'unconfirmed';
      const message = 'Operators found that no money moved.';
      return { about, kind: 'failed', failure: failure('provider_error', { certainty, message }) };
    }
  }
}

/**
 * `id` is the decision's id. If the rules do not apply the ruling to this very transfer, this throws and nothing
 * changes.
 */
export function applyRuling(draft: Draft, transfer: Transfer, id: string, ruling: Ruling, account: AccountFacts): void {
  if (ruling.action === 'release') return release(draft, transfer);
  if (ruling.action === 'corrected') return correctAmount(draft, transfer, ruling.amount, `corrected ${id}`);
  if (ruling.action === 'failed' && transfer.attempts.some((attempt) => isInFlight(attempt, draft.now))) {
    throw new Problem(
      'invalid_state',
      'A request is with the provider at this moment, and may yet pay. Try again soon.',
    );
  }
  const own = { transferId: transfer.id, attempt: transfer.main };
  const observations = [asNews(transfer, id, ruling)];
  const { outcome, transferId } = decide(draft, { source: 'operator', account, own, observations });
  if (outcome !== 'applied' || transferId !== transfer.id) {
    const why = outcome === 'conflict' ? 'the receipt belongs to another transfer' : 'it would change nothing';
    throw new Problem('invalid_state', `The decision was not applied: ${why}. Reject it.`);
  }
  if (ruling.action === 'failed')
    draft.closeCase(transfer, 'unclaimed_payment', 'Operators found that it was not paid.');
}

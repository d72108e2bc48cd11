/**
 * Payments that nobody here started. One is provisional, and hidden from apps, until the provider has vouched for it
 * and it cannot be one of our own collections reported through another channel.
 */
import { failure } from '../failure.js';
import { incomingId } from '../ids.js';
import { describe, fromMinor, isCurrency, type Money, minorIn, sameMoney } from '../money.js';
import type { Outcome, Report } from '../news/report.js';
import type { Incoming, Observation } from '../observation.js';
import { couldBe, readPhone } from '../phone.js';
import { requestQuery, shortestGap } from '../queries/query-schedule.js';
import { rebalance } from '../settlement/sums.js';
import { MINUTE } from '../time.js';
import { newAttempt } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { isOpen } from '../transfer/status.js';
import { inWords, mainAttempt, newTransfer, type Transfer } from '../transfer/transfer.js';

/** How long after we prompt a payer the payment can still be made. */
const PROMPT_LIFETIME = 15 * MINUTE;

/** Whether the provider has confirmed the amount that the callback claimed. */
const isConfirmed = ({ incoming, amount, currency }: Transfer): boolean =>
  incoming?.vouched !== undefined && sameMoney(incoming.vouched, fromMinor(amount, currency));

export const awaitsClaim = (transfer: Transfer): boolean =>
  transfer.provisional && isOpen(transfer.status) && isConfirmed(transfer);

export function vouch(draft: Draft, transfer: Transfer, amount: Money, { source }: Report): void {
  if (!transfer.incoming || !isOpen(transfer.status)) return;
  transfer.incoming = { ...transfer.incoming, vouched: amount, retryAt: draft.now };
  if (source === 'operator') {
    transfer.amount = minorIn(transfer.currency, amount) || transfer.amount;
    transfer.incoming.approved = true;
  }
  if (isConfirmed(transfer)) return draft.closeCase(transfer, 'amount_mismatch', 'The amounts now agree.');
  const claimed = inWords(transfer, transfer.amount);
  draft.openCase(
    transfer,
    'amount_mismatch',
    `The callback says ${claimed}, and the provider's record ${describe(amount)}.`,
  );
}

export function onIncoming(draft: Draft, observation: Observation & Incoming, report: Report): [Outcome, string?] {
  const { account, source } = report;
  const { amount: stated, receipt, about, mayBe, payer, paidAt, wallet } = observation;
  const holder = about.map((ref) => draft.ownerOf(account.id, ref)).find(Boolean);
  const id = incomingId(account.id, receipt);
  const stored = draft.peek(id);
  const isDecided = stored !== undefined && !(stored.provisional && isOpen(stored.status));
  if (holder || isDecided) return ['stale', holder ?? id];
  const { currency } = stated;
  const amount = isCurrency(currency) ? minorIn(currency, stated) : undefined;
  if (!amount) return ['unmatched'];

  const attempts = [newAttempt('incoming', { account: account.id, key: receipt, wallet }, draft.now)];
  const essentials = { id, appId: '', account: account.id, mode: account.mode, currency, amount, attempts, receipt };
  const fresh = newTransfer(draft.now, {
    ...essentials,
    type: 'collection',
    origin: 'provider',
    status: 'pending',
    provisional: true,
  });
  const transfer = stored
    ? draft.edit(id)
    : draft.add(fresh, 'The provider reports a payment that nobody here started.');
  // Until the provider confirms the payment, each callback replaces the one before, which may have been forged.
  if (source !== 'cue' || !isConfirmed(transfer)) {
    const phone = payer && /^\+?\d{8,15}$/.test(payer) ? readPhone(payer)?.e164 : undefined;
    Object.assign(transfer, { amount, phone: phone ?? null, fee: observation.fee });
    transfer.reference = observation.reference?.slice(0, 200) ?? null;
    transfer.providerReference = observation.providerReference ?? receipt;
    transfer.incoming = { ...transfer.incoming, refs: about, mayBe, payer, paidAt };
  }
  transfer.outcomeSource ??= source === 'sweep' ? 'reconciler' : 'callback';
  if (source === 'cue') requestQuery(draft, mainAttempt(transfer));
  else vouch(draft, transfer, stated, report);
  return [source === 'cue' ? 'cue' : 'applied', id];
}

/** Whether this collection of ours could be the same money as the payment. */
export function couldBeIt(rival: Transfer, payment: Transfer): boolean {
  if (!awaitsReceiptOf(rival, payment)) return false;
  const payer = payment.incoming?.payer;
  if (!rival.phone || (payer && !couldBe(rival.phone, payer))) return false;
  return rival.status === 'pending' || wasPaidAround(rival, payment);
}

/** Whether our collection is paid, for any amount, and its payer was prompted at about the time of the payment. */
function wasPaidAround(ours: Transfer, { incoming, createdAt }: Transfer): boolean {
  const promptedAt = mainAttempt(ours).sends.firstAt ?? 0;
  const isNear = (time: number) => Math.abs(time - promptedAt) < PROMPT_LIFETIME;
  const isPaid = (ours.facts.moved ?? ours.facts.mismatch) !== undefined;
  return isPaid && (isNear(incoming?.paidAt ?? createdAt) || isNear(createdAt));
}

const awaitsReceiptOf = (ours: Transfer, { amount, currency }: Transfer): boolean =>
  ours.type === 'collection' &&
  ours.status !== 'initiated' &&
  ours.receipt === null &&
  ours.amount === amount &&
  ours.currency === currency;

function giveUpTo(draft: Draft, payment: Transfer, holderId: string): void {
  payment.failure = failure('duplicate_suspected', { message: `This payment is booked as ${holderId}.` });
  draft.setStatus(payment, 'cancelled', `the same payment as ${holderId}`);
  draft.closeCase(payment, 'unclaimed_payment', `It is booked as ${holderId}.`);
  mainAttempt(payment).queries.dueAt = undefined;
}

/**
 * Books a payment that the provider has confirmed, unless one of `rivals`, our own collections, could be the same money.
 * If the payment names a collection of ours, it is cancelled, and the success to book for that collection is returned.
 */
export function claimIncoming(
  draft: Draft,
  payment: Transfer,
  { rivals, appId }: { rivals: Transfer[]; appId: string | undefined },
): { transferId: string; success: Observation } | undefined {
  const { incoming, receipt, account } = payment;
  if (!incoming?.vouched || !awaitsClaim(payment)) return undefined;
  const holderId = incoming.refs.map((ref) => draft.ownerOf(account, ref)).find(Boolean);
  // A collection that the payment names counts whatever its status or age, since one that failed here may have been paid.
  const named = incoming.mayBe.flatMap((ref) => draft.peek(draft.ownerOf(account, ref)) ?? []);
  const twin = named.find((ours) => awaitsReceiptOf(ours, payment));
  const sameAs = holderId ?? twin?.id;
  if (sameAs) {
    giveUpTo(draft, payment, sameAs);
    const success = {
      kind: 'succeeded',
      about: incoming.refs,
      amount: incoming.vouched,
      receipt: receipt ?? undefined,
    } as const;
    return holderId ? undefined : { transferId: sameAs, success };
  }

  // A collection that it names may hold a receipt that only a forged callback gave, and so be this very money.
  const lookAlike =
    rivals.find((rival) => couldBeIt(rival, payment)) ??
    named.find((ours) => ours.amount === payment.amount && wasPaidAround(ours, payment));
  const blocker = incoming.approved ? undefined : lookAlike;
  if (blocker || !appId) {
    const age = draft.now - payment.createdAt;
    const pause = Math.min(Math.max(shortestGap(draft.policy), age / 4), draft.policy.maxIntervalMs);
    payment.incoming = { ...incoming, retryAt: draft.now + Math.round(pause) };
    const why = blocker
      ? `It may be the same money as ${blocker.id}.`
      : `Set incoming_app in the file of account ${account}.`;
    if (!blocker || age >= draft.policy.reviewAfterMs) {
      draft.openCase(
        payment,
        'unclaimed_payment',
        `Payment ${receipt} of ${describe(incoming.vouched)} is not booked. ${why}`,
      );
    }
    return undefined;
  }
  draft.closeCase(payment, 'unclaimed_payment', 'It is now booked.');
  draft.learn(payment, mainAttempt(payment), incoming.refs);
  mainAttempt(payment).queries.dueAt = undefined;
  Object.assign(payment, { provisional: false, appId });
  payment.facts.moved = `${payment.amount}`;
  rebalance(draft, payment, 'success', 'the provider bears it out');
  return undefined;
}

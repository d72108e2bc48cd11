/** Handing a transfer to a person is right only where the provider left no other way. */
import { courseOf } from '../provider.js';
import type { Stage } from '../stage.js';
import { wasStruck } from './blows.js';
import type { Dossier, Family } from './dossiers.js';
import { CLOCK_LAG_MS, isOpen, isUnpaid, total } from './evidence.js';
import { type Finding, judged, lag } from './findings.js';
import { everPaid, paidAnotherAmount, wasReturnedUnseen } from './money.js';
import type { Reason } from './rules.js';

const unanswered = (why: string): Reason => ({ why, kind: 'no_answer' });

/** The reasons that any play can meet. */
export const REASONS = {
  requestLost: unanswered('request lost, and the provider has no guard that makes a resend safe'),
  resendCrowdedOut: unanswered('request lost, and its resend refused, as a dashboard refund left too little'),
  resendWithheld: { why: 'request lost, and not sent again, as a dashboard refund left too little', kind: 'held' },
  hangs: unanswered('the provider never gives an outcome'),
  replyLost: unanswered('reply lost, and no query or callback can make up for it'),
  callbackLostToo: unanswered('reply and callback lost, and no query works without them'),
  resendRefused: unanswered('reply lost, resend refused, and there is no query'),
  deniedReceipt: { why: 'a receipt came to the secret URL, and the status query denies it', kind: 'disagreement' },
  crowdedOut: { why: 'unsent, as a dashboard refund left too little', kind: 'held' },
  waitsItsTurn: { why: 'unsent, behind a refund that needs a person' },
  anotherAmount: { why: 'the provider paid another amount', kind: 'amount_mismatch' },
  paidLate: { why: 'paid after the provider had reported a failure', kind: 'late_success' },
  disputed: { why: 'the payer has an open dispute', kind: 'dispute' },
} satisfies Record<string, Reason>;

/** The provider cannot tell racing refunds of one amount apart, so it plays the script of the first for all. */
const wasDropped = ({ intent, provider }: Dossier, { order }: Family): boolean =>
  [order, ...order.refunds, order.automaticRefund ?? order].some(
    (twin) => twin.amount === intent?.amount && provider.dropped.has(twin),
  );

/** A forged receipt that nothing can tell from a real one, and that no later callback put right. */
function whyContradicted({ payments, provider, cases }: Dossier): Reason | undefined {
  const payment = payments.at(-1);
  const isDenied = payment && provider.deniesForgedReceipt(payment) && cases.includes('disagreement');
  return isDenied ? REASONS.deniedReceipt : undefined;
}

/** Why the provider gives no outcome, going by its traits and by its own record of what was lost. */
function whyUnanswered(dossier: Dossier, family: Family, stage: Stage): Reason | undefined {
  const { intent, payments } = dossier;
  const { unguarded, unqueryable, afterLostReply, listedOncePaid, keepsRefusals } = intent?.traits ?? {};
  const struck = wasStruck(dossier, stage);
  const payment = payments.at(-1);
  if (!payment) {
    const refusalLost = family.payments.some((one) => courseOf(one).refusalLost);
    if (!struck && !wasDropped(dossier, family) && !refusalLost) return undefined;
    if (unguarded) return REASONS.requestLost;
    if (dossier.transfer.type !== 'refund' || !isCrowdedOut(dossier, family)) return undefined;
    if (dossier.cases.includes('held')) return REASONS.resendWithheld;
    return keepsRefusals ? undefined : REASONS.resendCrowdedOut;
  }
  if (payment.state === 'pending' && payment.behaviour.outcome === 'hang') return REASONS.hangs;
  if (!struck && !wasDropped(dossier, family) && !payments.some((one) => courseOf(one).replyLost)) {
    return undefined;
  }
  if (listedOncePaid && everPaid(dossier).length > 0) return undefined;
  if (afterLostReply === 'nothing') return REASONS.replyLost;
  if (afterLostReply && !dossier.provider.lastCallbackArrived(payment)) {
    return REASONS.callbackLostToo;
  }
  // A refusal speaks only for the send that it answers.
  return unqueryable && payment.state === 'failed' ? REASONS.resendRefused : undefined;
}

const isUnsentRefund = ({ transfer, payments }: Dossier): boolean =>
  transfer.type === 'refund' && transfer.status === 'initiated' && payments.length === 0;

/**
 * Whether a refund that fitted when it was admitted has stopped fitting. One that is withheld stays so until operators
 * release it, so another refund counts if it failed only after this one was handed to them.
 */
function isCrowdedOut(dossier: Dossier, { root, refunds, order }: Family): boolean {
  const handedOver = dossier.events.find(({ type }) => type === 'transfer.needs_review');
  const heldAt = handedOver && dossier.cases.includes('held') ? Date.parse(handedOver.timestamp) : Infinity;
  const hadFailed = ({ transfer }: Dossier) => isUnpaid(transfer) && Number(transfer.closed_at) < heldAt - CLOCK_LAG_MS;
  const taken = refunds.filter((other) => other !== dossier && !isUnsentRefund(other) && !hadFailed(other));
  const left = (root?.transfer.settled ?? 0n) - total(taken.map(({ transfer }) => transfer.amount));
  return order.dashboardRefund !== undefined && dossier.transfer.amount > left;
}

function whyOpen(dossier: Dossier, family: Family, stage: Stage): Reason | undefined {
  if (isUnsentRefund(dossier) && isCrowdedOut(dossier, family)) return REASONS.crowdedOut;
  if (dossier.transfer.status !== 'pending') return undefined;
  const silence = whyUnanswered(dossier, family, stage);
  // If every answer was lost, the gateway cannot know that the amount differs.
  if (paidAnotherAmount(dossier) && (!silence || dossier.cases.includes('amount_mismatch')))
    return REASONS.anotherAmount;
  return silence ?? whyContradicted(dossier);
}

function whyClosedWithCase(dossier: Dossier): Reason | undefined {
  const [payment] = everPaid(dossier);
  if (payment && dossier.told.some(isUnpaid) && !wasReturnedUnseen(dossier)) {
    return REASONS.paidLate;
  }
  const disputed = payment?.disputes.some(({ state }) => state === 'open');
  return disputed ? REASONS.disputed : whyContradicted(dossier);
}

/** Some providers take one refund of a payment at a time. The next is certainly unsent, and its turn will come. */
const waitsItsTurn = (dossier: Dossier, { refunds }: Family): boolean =>
  isUnsentRefund(dossier) && refunds.some(({ transfer, cases }) => transfer.status === 'pending' && cases.length > 0);

export function commonReason(dossier: Dossier, family: Family, stage: Stage): Reason | undefined {
  if (waitsItsTurn(dossier, family)) return REASONS.waitsItsTurn;
  return isOpen(dossier.transfer) ? whyOpen(dossier, family, stage) : whyClosedWithCase(dossier);
}

export function* checkPeople({ transfer, cases, payments }: Dossier, reason: Reason | undefined): Generator<Finding> {
  const states = payments.slice(-5).map(({ state }) => state);
  const detail = `It is ${transfer.status}, with cases [${cases.join(', ')}]. The provider has [${states.join(', ')}].`;
  yield judged(isOpen(transfer) ? 'open, though its outcome can be learnt' : 'needless case');
  yield judged('case missing', reason?.kind !== undefined);
  if (isOpen(transfer) && !reason) yield lag('open, though its outcome can be learnt', detail, transfer.id);
  else if (reason?.kind && !cases.includes(reason.kind)) yield lag('case missing', detail, transfer.id);
  else if (!isOpen(transfer) && cases.some((kind) => kind !== reason?.kind)) {
    yield lag('needless case', detail, transfer.id);
  }
}

/** Money moves once, and the database says what really moved. */
import { toMajor } from '../../src/simulator/amounts.js';
import { moved } from '../../src/simulator/float.js';
import type { Payment } from '../../src/simulator/index.js';
import { courseOf } from '../provider.js';
import { type Dossier, type Family, membersOf } from './dossiers.js';
import { CLOCK_LAG_MS, isOpen, isUnpaid, millsOf, total } from './evidence.js';
import { breach, type Finding, judged, lag } from './findings.js';

export const everPaid = ({ payments }: Pick<Dossier, 'payments'>): Payment[] =>
  payments.filter((payment) => courseOf(payment).paidAt !== undefined);

export const paidAnotherAmount = (dossier: Dossier): boolean =>
  everPaid(dossier).some(({ behaviour }) => behaviour.outcome === 'wrong_amount');

/** Some providers show a returned payout as failed. If its success was never seen, "failed" is the whole truth. */
export const wasReturnedUnseen = (dossier: Dossier): boolean =>
  everPaid(dossier)[0]?.state === 'reversed' && dossier.events.every(({ delta }) => millsOf(delta) === 0n);

/** Judged by each event's own time, so that a false credit is seen even if it is later taken back or made true. */
function* checkCredits(dossier: Dossier): Generator<Finding> {
  const { transfer, events } = dossier;
  const [payment] = everPaid(dossier);
  const paidAt = (payment && courseOf(payment).paidAt) ?? Infinity;
  for (const { delta, timestamp, heardAt, data } of events) {
    const creditedBy = Math.min(heardAt, Date.parse(timestamp) + CLOCK_LAG_MS);
    yield judged('credited without money', millsOf(delta) > 0n);
    yield judged('debited without a reversal', millsOf(delta) < 0n);
    if (millsOf(delta) > 0n && (creditedBy < paidAt || millsOf(data.amount_settled) !== payment?.amount)) {
      const truth = payment ? `${toMajor(payment.amount)} moved at ${new Date(paidAt).toISOString()}` : 'nothing moved';
      yield breach('credited without money', `${delta} was credited at ${timestamp}, but ${truth}.`, transfer.id);
    }
    if (millsOf(delta) < 0n && payment && moved(payment) === payment.amount && payment.disputes.length === 0) {
      yield breach('debited without a reversal', `${delta} was booked, but nothing was taken back.`, transfer.id);
    }
  }
}

/** An app that is told of a failure may pay again, so the failure must have been real. */
function* checkFailures(dossier: Dossier): Generator<Finding> {
  const { transfer, told, provider, payments, cases } = dossier;
  const [payment] = everPaid(dossier);
  const failure = told.find(isUnpaid);
  yield judged('false failure', failure !== undefined);
  if (payment && failure && !wasReturnedUnseen(dossier)) {
    const certainty = failure.failure?.certainty;
    const excused = certainty === 'unconfirmed' || (certainty === 'confirmed' && courseOf(payment).paidLate);
    yield judged('late success without a case', excused === true);
    if (!excused)
      yield breach('false failure', `The app was told ${failure.status}/${certainty}, and it was paid.`, transfer.id);
    else if (!cases.includes('late_success')) yield lag('late success without a case', 'It has none.', transfer.id);
  }
  // A page whose URL was lost stays open at the provider, but nobody can pay it.
  const isKnown = (live: Payment) =>
    live.waitsFor !== 'page' || told.some(({ next_action }) => next_action?.url === provider.pageUrl(live));
  const live = payments.find((one) => ['pending', 'unlisted', 'authorised'].includes(one.state) && isKnown(one));
  const rule = 'failed while the provider still works on it';
  yield judged(rule, isUnpaid(transfer) && payments.length > 0);
  if (live && isUnpaid(transfer)) {
    yield lag(rule, `It is ${transfer.status} here and ${live.state} at the provider.`, transfer.id);
  }
}

export function* checkMoney(dossier: Dossier): Generator<Finding> {
  const { transfer, payments } = dossier;
  const paid = everPaid(dossier);
  yield judged('paid twice', paid.length > 0);
  if (paid.length > 1) yield breach('paid twice', `The provider made ${paid.length} payments for it.`, transfer.id);
  yield* checkCredits(dossier);
  yield* checkFailures(dossier);
  yield judged('wrong amount accepted', paidAnotherAmount(dossier));
  if (isOpen(transfer) || paid.length > 1) return;
  yield judged('books differ from the provider');
  const truth = total(payments.map(moved));
  if (paidAnotherAmount(dossier)) {
    yield breach('wrong amount accepted', `It is ${transfer.status}, though ${toMajor(truth)} moved.`, transfer.id);
  } else if (transfer.settled !== truth || (paid.length > 0 && isUnpaid(transfer) && !wasReturnedUnseen(dossier))) {
    const figures = `It is ${transfer.status} with ${toMajor(transfer.settled)} settled, and ${toMajor(truth)} moved.`;
    yield lag('books differ from the provider', figures, transfer.id);
  }
}

/** Most providers refuse an excess themselves, so the gateway is also judged by what it admitted. */
function* checkRefundCap({ root, refunds, payments }: Family): Generator<Finding> {
  const [paid] = root ? everPaid(root) : [];
  const returned = total(payments.filter(({ parent }) => parent).map(moved));
  const limit = paid?.amount ?? 0n;
  const excess = (what: string, amount: bigint) =>
    breach('refunds exceed their collection', `${toMajor(amount)} of ${toMajor(limit)} ${what}.`, root?.transfer.id);
  yield judged('refunds exceed their collection', refunds.length > 0);
  if (returned > limit) yield excess('went back', returned);
  const asked = refunds.filter(({ intent }) => intent).map(({ transfer }) => transfer);
  for (const { created_at: then } of asked) {
    const live = asked.filter((one) => one.created_at <= then && !(isUnpaid(one) && (one.closed_at ?? then) <= then));
    const admitted = total(live.map(({ amount }) => amount));
    if (admitted > limit) return yield excess('was admitted at one time', admitted);
  }
}

export function* checkFamily(family: Family): Generator<Finding> {
  const { order, root, refunds, payments } = family;
  const id = root?.transfer.id;
  const claimed = new Set(membersOf(family).flatMap((member) => member.payments));
  const ours = payments.filter(({ outside }) => !outside);
  yield judged('payment without a transfer', ours.length);
  for (const { kind, amount } of ours.filter((payment) => !claimed.has(payment))) {
    yield breach(
      'payment without a transfer',
      `${order.account ?? 'Its route'} has a ${kind} of ${toMajor(amount)}.`,
      id,
    );
  }
  if (!root) return;
  yield* checkRefundCap(family);
  const captured = order.hold && everPaid(root)[0]?.amount;
  yield judged('wrong capture', captured !== undefined);
  if (captured && captured !== order.hold?.capture) {
    yield breach('wrong capture', `${toMajor(captured)} was captured, which the app did not ask for.`, id);
  }
  const settledOf = (some: Dossier[]) => total(some.map(({ transfer }) => transfer.settled));
  const booked = settledOf(refunds.filter(({ intent }) => !intent));
  const made = total(payments.filter(({ outside, parent }) => outside && parent).map(moved));
  yield judged('dashboard refund not booked', made > 0n);
  if (booked !== made) {
    const figures = `${toMajor(made)} was refunded in the dashboard, and ${toMajor(booked)} is booked as that.`;
    yield lag('dashboard refund not booked', figures, id);
  }
  yield judged('sums disagree', refunds.length > 0);
  if (root.transfer.refunded !== settledOf(refunds)) {
    yield breach('sums disagree', `Its refunds do not add up to ${toMajor(root.transfer.refunded)}.`, id);
  }
}

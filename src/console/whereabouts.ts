/** The answer to "where is my money?", in a sentence or two. Any doubt comes first. */
import { reportedAsPaid } from '../cases/rulings.js';
import type { Failure } from '../domain/failure.js';
import { sum } from '../domain/money.js';
import { isOpen, isUnpaid } from '../domain/transfer/status.js';
import { liveAction, mainAttempt, movedOf, type Transfer } from '../domain/transfer/transfer.js';
import { CERTAINTY, minorInWords, moneyInWords, WAITING } from './words.js';

const sentence = ({ message }: Failure) => message.replace(/\.?$/, '.');

export function partyOf({ phone, details, type }: Transfer): string {
  const fallback = type === 'payout' ? 'the recipient' : 'the payer';
  return phone ?? details.bank?.account_number ?? details.merchant?.number ?? fallback;
}

/** A hosted page lets the payer try again, so a decline there is not the transfer's outcome. */
export function lastDecline(transfer: Transfer): Failure | undefined {
  const { status } = transfer;
  return status === 'pending' || status === 'expired' ? mainAttempt(transfer).decline : undefined;
}

/** Whether the transfer ended unpaid, although the money may have moved. */
export const isInDoubt = (transfer: Transfer): boolean =>
  isUnpaid(transfer.status) &&
  !transfer.provisional &&
  (transfer.failure?.certainty === 'unconfirmed' || Boolean(reportedAsPaid(transfer) ?? transfer.disagreement));

function whilePending(transfer: Transfer): string {
  const decline = lastDecline(transfer);
  if (decline) return `The payer's last try was declined: ${sentence(decline)} They can still try again.`;
  if (transfer.nextAction) return 'Waiting for the payer. No payment has been reported yet.';
  return `With ${transfer.account}, which has not given an outcome. The money may have moved, so do not send it again.`;
}

function onceUnpaid(transfer: Transfer): string[] {
  const { failure, status, disagreement } = transfer;
  const decline = lastDecline(transfer);
  const isDeclineAgain = decline !== undefined && decline.message === failure?.message;
  const why = [
    failure && !isDeclineAgain ? sentence(failure) : undefined,
    decline && `The payer's last try was declined: ${sentence(decline)}`,
  ];
  const reasons = why.flatMap((reason) => reason ?? []);
  if (transfer.provisional) return ['Not booked here.', ...reasons];
  if (!isInDoubt(transfer)) return ['No money moved.', ...reasons, failure ? CERTAINTY[failure.certainty] : ''];
  const doubt = disagreement?.summary ?? CERTAINTY.unconfirmed;
  return ['The money may have moved, so do not send it again.', `It is booked as ${status}.`, ...reasons, doubt];
}

function oncePaid(transfer: Transfer, refunds: Transfer[]): string[] {
  const { type, currency, amount, refunded, reversed, settled, disagreement } = transfer;
  const inWords = (minor: bigint) => minorInWords(minor, currency);
  const moved = movedOf(transfer);
  if (moved === 0n) return [`The ${type} was undone: ${inWords(reversed)} went back to where it came from.`];
  const underWay = sum(refunds.filter(({ status }) => isOpen(status)).map((refund) => refund.amount));
  const back = [
    refunded > 0n && `${inWords(refunded)} was refunded`,
    reversed > 0n && `${inWords(reversed)} was reversed`,
  ];
  const asked = `, where ${inWords(amount)} was ${liveAction(transfer, 'capture') ? 'authorised' : 'asked'}`;
  const left = settled - refunded;
  const rest = left < 0n ? `is ${inWords(-left)} too much` : `leaves ${left > 0n ? inWords(left) : 'nothing'}`;
  return [
    disagreement && `In doubt: ${disagreement.summary} By our books,`,
    `${inWords(moved)} was ${type === 'collection' ? 'received from' : 'paid to'} ${partyOf(transfer)}${moved === amount ? '' : asked}.`,
    back.some(Boolean) && `Of that, ${back.filter(Boolean).join(' and ')}, which ${rest}.`,
    underWay > 0n && `A refund of ${inWords(underWay)} has no outcome yet.`,
  ].flatMap((part) => part || []);
}

export function whereTheMoneyIs(transfer: Transfer, refunds: Transfer[] = []): string {
  const { status, account } = transfer;
  const paid = reportedAsPaid(transfer);
  if (paid)
    return `${account} reports ${moneyInWords(paid)}, which is not what was asked. Do not send it again. Nothing is booked until operators decide.`;
  if (transfer.provisional && status === 'pending')
    return `${account} reported this payment, which nobody here started. It is not booked yet, and no app sees it.`;
  if (status === 'initiated')
    return `Not sent yet, so no money has moved. ${WAITING[transfer.waitingReason ?? 'queued']}`;
  if (status === 'pending') return whilePending(transfer);
  if (status === 'authorised') return "Authorised on the payer's card, and not captured yet.";
  return (isUnpaid(status) ? onceUnpaid(transfer) : oncePaid(transfer, refunds)).join(' ');
}

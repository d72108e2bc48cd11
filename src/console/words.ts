/** Figures and states, as people read them. */
import { describeRuling, type Ruling } from '../cases/rulings.js';
import { formatMoney, fromMinor, type Money } from '../domain/money.js';
import { DAY, HOUR, iso, MINUTE, SECOND } from '../domain/time.js';
import type { Transfer, WaitingReason } from '../domain/transfer/transfer.js';

export const NO_FIGURE = '–';

/** Grouped on the digits, so that no amount passes through a float. */
export const grouped = (decimal: string): string =>
  decimal.replace(/\d+/, (whole) => BigInt(whole).toLocaleString('en'));

export const moneyInWords = (value: Money): string => `${value.currency} ${grouped(formatMoney(value))}`;

export const minorInWords = (minor: bigint, currency: string): string => moneyInWords(fromMinor(minor, currency));

/** With its digits grouped, so that an approver notices a zero too many. */
export const rulingInWords = (transfer: Transfer, ruling: Ruling): string =>
  describeRuling(transfer, ruling, (minor) => minorInWords(minor, transfer.currency));

export const count = (n: number): string => n.toLocaleString('en');
export const counted = (n: number, noun: string): string => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;

/** Rounded down, so that one failure in 10,000 does not read as 100%. */
export const percent = (share: number | undefined): string =>
  share === undefined ? NO_FIGURE : `${Math.floor(share * 1000 + 1e-9) / 10}%`;

export function duration(ms: number | undefined): string {
  if (ms === undefined) return NO_FIGURE;
  if (ms < 10 * SECOND) return `${Math.max(0, Math.round(ms / 100) / 10)} s`;
  if (ms < 2 * MINUTE) return `${Math.round(ms / SECOND)} s`;
  if (ms < 2 * HOUR && ms !== HOUR) return `${Math.round(ms / MINUTE)} min`;
  return ms < 2 * DAY ? `${Math.round(ms / HOUR)} h` : `${Math.round(ms / DAY)} days`;
}

export const dateOf = (time: number | Date): string => iso(+time).slice(0, 10);
export const clockOf = (time: number | Date): string => iso(+time).slice(11, 19);

/** The core writes times for machines. */
export const withPlainTimes = (text: string): string =>
  text.replace(/(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)\.\d{3}Z/g, '$1 $2');

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1).replaceAll('_', ' ');

export const WAITING: Record<WaitingReason, string> = {
  queued: 'It is in the queue.',
  provider_paused: 'The account is paused.',
  provider_unavailable: 'The provider is not taking requests. It goes out when the provider is back.',
  provider_float_low: 'The balance at the provider is too low. It goes out after a top-up.',
  rate_limited: "It is waiting its turn under the account's rate limit.",
  earlier_refund_open: 'An earlier refund of the same payment must end first.',
  awaiting_funds: 'It goes out once the collection that pays for it has succeeded.',
  batch_paused: 'It goes out once its batch is resumed.',
  held_for_review: 'It is held back, as sending it could pay twice.',
};

export const CERTAINTY = {
  not_sent: 'It never reached the provider, so it is safe to try again.',
  confirmed: 'The provider confirms it, so it is safe to try again.',
  unconfirmed: 'The provider has not confirmed it, so trying again could pay twice.',
};

function whilePending({ facts, account, nextAction }: Transfer): string {
  if (facts.mismatch)
    return `${account} reports ${moneyInWords(facts.mismatch)}, which is not what was asked. Nothing is booked until operators decide.`;
  if (nextAction) return 'Waiting for the payer. No payment has been reported yet.';
  return `With ${account}, which has not given an outcome. The money may have moved, so do not send it again.`;
}

/** The answer to "where is my money?", in a sentence or two. */
export function whereTheMoneyIs(transfer: Transfer): string {
  const { status, type, currency, failure, waitingReason, account } = transfer;
  const party =
    transfer.phone ?? transfer.details.bank?.account_number ?? (type === 'payout' ? 'the recipient' : 'the payer');
  const [settled, refunded, reversed] = [transfer.settled, transfer.refunded, transfer.reversed].map((minor) =>
    minorInWords(minor, currency),
  );
  if (transfer.provisional && status === 'pending') {
    return `${account} reported this payment, which nobody here started. It is not booked yet, and no app sees it.`;
  }
  switch (status) {
    case 'initiated':
      return `Not sent yet, so no money has moved. ${WAITING[waitingReason ?? 'queued']}`;
    case 'pending':
      return whilePending(transfer);
    case 'authorised':
      return "Held on the payer's card, and not captured yet.";
    case 'succeeded':
      return [
        `${settled} was ${type === 'collection' ? 'received from' : 'paid to'} ${party}.`,
        transfer.refunded > 0n ? ` ${refunded} of it has been refunded.` : '',
        transfer.reversed > 0n ? ` A further ${reversed} was taken back.` : '',
      ].join('');
    case 'refunded':
      return `${settled} was received from ${party}, and all of it has been refunded.`;
    case 'reversed':
      return `The ${type} was undone: ${reversed} went back to where it came from.`;
    default:
      if (transfer.provisional) return `Not booked here. ${failure?.message ?? ''}`;
      return `No money moved. ${failure ? `${failure.message.replace(/\.?$/, '.')} ${CERTAINTY[failure.certainty]}` : ''}`;
  }
}

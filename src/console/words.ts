/** Figures and states, as people read them. */
import { DateTime } from 'luxon';
import { describeRuling, type Ruling } from '../cases/rulings.js';
import { formatMoney, fromMinor, type Money } from '../domain/money.js';
import { DAY, HOUR, MINUTE, SECOND } from '../domain/time.js';
import type { Transfer, WaitingReason } from '../domain/transfer/transfer.js';
import { currencyOf, figureOf } from '../float/figures.js';

export const NO_FIGURE = '–';

/** Adds thousands separators. It works on the text, so that no amount passes through floating point. */
export const grouped = (decimal: string): string =>
  decimal.replace(/\d+/, (whole) => BigInt(whole).toLocaleString('en'));

export const moneyInWords = (value: Money): string => `${value.currency} ${grouped(formatMoney(value))}`;

export const groupedSum = (value: bigint | string, wallet: string): string =>
  `${currencyOf(wallet)} ${grouped(figureOf(value, wallet))}`;

export const minorInWords = (minor: bigint, currency: string): string => moneyInWords(fromMinor(minor, currency));

/** The digits are grouped, so that an approver notices an extra zero. */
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

const inZone = (time: number | Date, zone: string) => DateTime.fromMillis(+time, { zone, locale: 'en' });

export const dateOf = (time: number | Date, zone = 'UTC'): string => inZone(time, zone).toFormat('yyyy-MM-dd');
export const clockOf = (time: number | Date, zone = 'UTC'): string => inZone(time, zone).toFormat('HH:mm:ss');
export const timeOf = (time: number | Date, zone = 'UTC'): string => `${dateOf(time, zone)} ${clockOf(time, zone)}`;

/** Rewrites the ISO timestamps in a stored text for people to read. Without a `zone` they stay in UTC, and say so. */
export const withPlainTimes = (text: string, zone?: string): string =>
  text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g, (written) => {
    const time = Date.parse(written);
    return Number.isNaN(time) ? written : `${timeOf(time, zone)}${zone ? '' : ' UTC'}`;
  });

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1).replaceAll('_', ' ');

export const WAITING: Record<WaitingReason, string> = {
  queued: 'It is in the queue.',
  provider_paused: 'Sending is paused.',
  provider_unavailable: 'The provider is not taking requests. It goes out when the provider is back.',
  provider_float_low: 'The balance at the provider is too low. It goes out after a top-up.',
  rate_limited: "It is waiting its turn under the account's rate limit.",
  earlier_refund_open: 'An earlier refund of the same payment must end first.',
  awaiting_funds: 'It goes out once the collection that pays for it has succeeded.',
  batch_paused: 'It goes out once its batch is resumed.',
  held_for_review: 'It is withheld, because sending it could pay twice.',
};

export const CERTAINTY = {
  not_sent: 'It never went out for payment, so it is safe to try again.',
  confirmed: 'The provider confirms it, so it is safe to try again.',
  unconfirmed: 'The provider has not confirmed it, so trying again could pay twice.',
};

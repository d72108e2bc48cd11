/** Dates and times as providers and spreadsheets write them. */
import { IANAZone, Info } from 'luxon';
import { DATE_ORDERS, type DateOrder } from '../adapter/statement.js';
import { DAY, HOUR, MINUTE, SECOND } from '../domain/time.js';
import type { Readings } from './convention.js';

/** A time on a wall clock, counted as if that clock were in UTC. */
export type Written = {
  /** The start of the day. For a spelling such as 03/04/26, it is the start under each possible date order. */
  day: number | Readings<DateOrder, number>;
  separator?: string;
  sinceMidnight: number;
  /** The precision of the text: a second, a minute or a day. */
  span: number;
  /** The offset from UTC, if the text states one. */
  offset?: number | undefined;
};

const CLOCK =
  /^(.+?)(?:T|,? +(?:at +|- +)?)(\d{1,2})[:.h](\d\d)(?:[:.](\d\d)(?:[.,]\d+)?)? *(?:([ap])\.?m\.?)? *(z|utc|gmt)? *(?:([+-])(\d\d?):?(\d\d)?)?$/i;
const COMPACT = /^(20\d\d)(\d\d)(\d\d)(?:[T ]?(\d\d)(\d\d)(\d\d)(Z)?)?$/;
const NUMERIC = /^(\d{4}|\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?$/;
const EXCEL_DAY_OF_1970 = 25_569;
/** Two digits are read as a year only if that year is this recent, which tells most years apart from days. */
const OLDEST_SHORT_YEAR = 10;

const MONTHS = new Map(
  ['en', 'fr'].flatMap((locale) =>
    (['long', 'short'] as const).flatMap((length) =>
      Info.months(length, { locale }).map((name, index) => [name.toLowerCase().replace('.', ''), index + 1] as const),
    ),
  ),
);

function dayStart(year: number, month: number, day: number): number | undefined {
  const time = Date.UTC(year, month - 1, day);
  return year >= 2000 && month >= 1 && month <= 12 && new Date(time).getUTCDate() === day ? time : undefined;
}

function fullYear(text: string): number {
  if (text.length === 4) return Number(text);
  const year = 2000 + Number(text);
  const age = new Date().getUTCFullYear() - year;
  return text.length === 2 && age >= -1 && age <= OLDEST_SHORT_YEAR ? year : 0;
}

function numericDay(text: string): Pick<Written, 'day' | 'separator'> | undefined {
  const [, a, separator, b = '', c = ''] = NUMERIC.exec(text) ?? [];
  if (!a) return undefined;
  const inOrder = (order: DateOrder) => {
    const part = (letter: string) => [a, b, c][order.indexOf(letter)] ?? '';
    return dayStart(fullYear(part('y')), Number(part('m')), Number(part('d')));
  };
  if (a.length === 4) {
    const day = inOrder('ymd');
    return day === undefined ? undefined : { day };
  }
  const day = DATE_ORDERS.flatMap((order): Readings<DateOrder, number> => {
    const start = inOrder(order);
    return start === undefined ? [] : [[order, start]];
  });
  return day.length > 0 ? { day, separator } : undefined;
}

/** `14-Mar-26`, `Saturday, March 14th, 2026`, `14 mars 2026`. */
function namedDay(text: string): Pick<Written, 'day' | 'separator'> | undefined {
  const words = text.toLowerCase().match(/\p{L}+/gu) ?? [];
  const month = words.map((word) => MONTHS.get(word)).findLast(Boolean);
  const [first = '', second = '', extra] = text.match(/\d+/g) ?? [];
  const [year, dayOfMonth] = first.length === 4 ? [first, second] : [second, first];
  const day = month && !extra ? dayStart(fullYear(year), month, Number(dayOfMonth)) : undefined;
  return day === undefined ? undefined : { day };
}

/** Reads Unix time, or a spreadsheet's date that has lost its format and shows as a count of days. */
function fromCount(text: string): Written | undefined {
  const isUnix = /^1\d{9}(\d{3})?$/.test(text);
  if (!isUnix && !/^[4-6]\d{4}([.,]\d+)?$/.test(text)) return undefined;
  const seconds = isUnix
    ? Number(text.slice(0, 10))
    : Math.round(((Number(text.replace(',', '.')) - EXCEL_DAY_OF_1970) * DAY) / SECOND);
  const sinceMidnight = (seconds * SECOND) % DAY;
  const span = sinceMidnight === 0 ? DAY : SECOND;
  return { day: seconds * SECOND - sinceMidnight, sinceMidnight, span, offset: isUnix ? 0 : undefined };
}

function withSeparators(text: string): string {
  const [, year, month, day, hour, minute, second, zone = ''] = COMPACT.exec(text) ?? [];
  if (!year) return text.replace(/\s+/g, ' ');
  return `${year}-${month}-${day}${hour ? ` ${hour}:${minute}:${second}${zone}` : ''}`;
}

export function readTime(cell: string): Written | undefined {
  const text = withSeparators(cell);
  const [, date = text, hour = '0', minute, second, half, utc, sign, offsetHours, offsetMinutes = '0'] =
    CLOCK.exec(text) ?? [];
  const day = numericDay(date) ?? namedDay(date);
  if (!day) return fromCount(text);
  const [hours, minutes, seconds] = [Number(hour), Number(minute ?? 0), Number(second ?? 0)];
  if (hours > (half ? 12 : 23) || minutes > 59 || seconds > 59) return undefined;
  const ofDay = half ? (hours % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : hours;
  const sinceMidnight = ofDay * HOUR + minutes * MINUTE + seconds * SECOND;
  const stated = sign && (sign === '-' ? -1 : 1) * (Number(offsetHours) * HOUR + Number(offsetMinutes) * MINUTE);
  const offset = typeof stated === 'number' ? stated : utc ? 0 : undefined;
  // A spreadsheet gives a bare date the time 00:00:00.
  const span = sinceMidnight === 0 ? DAY : second === undefined ? MINUTE : SECOND;
  return { day: day.day, separator: day.separator, sinceMidnight, span, offset };
}

/**
 * Returns a converter from a zone's local time to epoch milliseconds. Looking up an offset is slow, so it is cached for
 * each quarter of an hour.
 */
export function wallClockIn(name: string): (wall: number) => number {
  const zone = IANAZone.create(name);
  const offsets = new Map<number, number>();
  return (wall) => {
    const quarter = Math.floor(wall / (15 * MINUTE));
    const offset = offsets.get(quarter) ?? zone.offset(wall - zone.offset(wall) * MINUTE) * MINUTE;
    offsets.set(quarter, offset);
    return wall - offset;
  };
}

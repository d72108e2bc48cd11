import { DateTime, IANAZone } from 'luxon';
import { DAY, MINUTE } from '../domain/time.js';
import { quoted, StatementError } from './errors.js';

/** Epoch milliseconds. `to` is not part of it. */
export type Bounds = { from?: number | undefined; to?: number | undefined };

export type Period = {
  from: number;
  to: number;
  /**
   * The time from which the file is sure to list everything. An export starts on a whole minute, before its first row.
   */
  listsFrom: number;
  /**
   * How far the provider's clock may differ from ours, at each end. It is zero unless the file is cut at midnight
   * there.
   */
  slack: { from: number; to: number };
};

export type TypedPeriod = { from?: string | undefined; to?: string | undefined };

/** The times of a file's first and last rows. `span` is the finest precision among its times. */
export type Extent = { first: number; last: number; span: number };

export const NO_ROW_IN_PERIOD = "No row of the file is in that period. Check from, to and the statement's time zone.";

const isDay = (text: string | undefined) => /^\d{4}-\d\d-\d\d$/.test(text ?? '');

/** Reads a period's ends. A date without a time includes that whole day. */
export function readBounds({ from, to }: TypedPeriod, zone: string): Bounds {
  if (!IANAZone.isValidZone(zone))
    throw new StatementError(`${quoted(zone)} is not a time zone such as Africa/Nairobi.`);
  const read = (name: 'from' | 'to', text: string | undefined) => {
    if (!text) return undefined;
    const time = DateTime.fromISO(text.replace(' ', 'T'), { zone });
    if (!time.isValid || !isDay(text.slice(0, 10))) {
      throw new StatementError(`${name}: ${quoted(text)} must be like 2026-03-14, or 2026-03-14T09:00:00+03:00.`);
    }
    return time.plus({ days: name === 'to' && isDay(text) ? 1 : 0 }).toMillis();
  };
  const bounds = { from: read('from', from), to: read('to', to) };
  if ((bounds.from ?? -Infinity) >= (bounds.to ?? Infinity)) throw new StatementError('from must be before to.');
  return bounds;
}

export function periodOf(asked: TypedPeriod, bounds: Bounds, extent: Extent, savedAt: number): Period {
  const from = bounds.from ?? extent.first;
  const end = bounds.to ?? extent.last + extent.span;
  if (from >= end) throw new StatementError(NO_ROW_IN_PERIOD);
  const hasBareDates = extent.span === DAY;
  const slackOf = (bound: string | undefined) => ((bound ? isDay(bound) : hasBareDates) ? MINUTE : 0);
  // If a file has only dates and was saved during its last day, it cannot list the rest of that day.
  const wasSavedOnLastDay = savedAt > Math.max(from, extent.last) && savedAt < end;
  const isCutShort = !asked.to && hasBareDates && wasSavedOnLastDay;
  return {
    from,
    to: isCutShort ? Math.ceil(savedAt) : end,
    listsFrom: bounds.from ?? from - (from % MINUTE),
    slack: { from: slackOf(asked.from), to: isCutShort ? 0 : slackOf(asked.to) },
  };
}

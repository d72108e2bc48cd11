/** Epoch milliseconds. */
export type Clock = () => number;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

let last = { time: Number.NaN, text: '' };

/** The last result is kept, because one commit spells its own time many times over. */
export function iso(time: number): string {
  if (time !== last.time) last = { time, text: new Date(time).toISOString() };
  return last.text;
}

/** `first`, doubled for each earlier try, up to `limit`. */
export const backoff = (first: number, tries: number, limit: number): number =>
  Math.min(first * 2 ** Math.min(tries, 40), Math.max(first, limit));

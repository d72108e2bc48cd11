/** Forecasts how long a balance will last, from what usually leaves the wallet in each hour of the week. */
import { sum } from '../domain/money.js';
import { DAY, HOUR } from '../domain/time.js';

const WEEK = 7 * DAY;
const HOURS_IN_A_WEEK = WEEK / HOUR;

export const USUAL_OVER = 4 * WEEK;
const FURTHEST_FORECAST = 4 * WEEK;

/** What transfers added to the wallet in the hour that starts at `hour`. Negative where they took more out. */
export type Turnover = { hour: number; amount: bigint };

/** What usually leaves the wallet in the hour that starts at this time. */
export type Rate = (hour: number) => bigint;

export const startOfHour = (time: number): number => time - (time % HOUR);

/**
 * The rate for an hour is the mean of the same hour in earlier weeks. A wallet that is under a week old uses its
 * overall mean instead. That mean is taken over at least a day, so that one busy first hour does not set the rate.
 */
export function usualRate(history: Turnover[], now: number): Rate {
  const thisHour = startOfHour(now);
  const first = Math.min(thisHour, ...history.map(({ hour }) => hour));
  if (thisHour - first < WEEK) {
    const mean = -sum(history.map(({ amount }) => amount)) / BigInt(Math.max(DAY, thisHour + HOUR - first) / HOUR);
    return () => mean;
  }
  const slotOf = (hour: number) => (hour / HOUR) % HOURS_IN_A_WEEK;
  const amounts = new Map(history.map(({ hour, amount }) => [hour, amount]));
  const slots = Array.from({ length: HOURS_IN_A_WEEK }, (): bigint[] => []);
  for (let hour = first; hour < thisHour; hour += HOUR) slots[slotOf(hour)]?.push(amounts.get(hour) ?? 0n);
  const means = slots.map((seen) => -sum(seen) / BigInt(seen.length));
  return (hour) => means[slotOf(hour)] ?? 0n;
}

/** The balance now and at the end of each coming hour, until the money runs out. */
export function forecast(available: bigint, rate: Rate, now: number): { at: number; balance: bigint }[] {
  const points = [{ at: now, balance: available }];
  for (let at = now, balance = available; balance >= 0n && at < now + FURTHEST_FORECAST; ) {
    const span = startOfHour(at) + HOUR - at;
    const spent = (rate(startOfHour(at)) * BigInt(span)) / BigInt(HOUR);
    if (spent > balance) return [...points, { at: at + Number((BigInt(span) * balance) / spent), balance: 0n }];
    at += span;
    balance -= spent;
    points.push({ at, balance });
  }
  return points;
}

/** Undefined where the money outlasts the forecast. */
export function timeLeft(available: bigint, rate: Rate, now: number): number | undefined {
  const left = (forecast(available, rate, now).at(-1)?.at ?? now) - now;
  return left < FURTHEST_FORECAST ? left : undefined;
}

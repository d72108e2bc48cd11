import { expect, test } from '@jest/globals';
import { DAY, HOUR } from '../../src/domain/time.js';
import { timeLeft, usualRate } from '../../src/float/runway.js';

const FRIDAY_NOON = Date.parse('2026-06-05T12:00:00Z');

/** Four weeks in which 100 leaves each hour, but 1,000 from six on a Friday until midnight. */
const history = Array.from({ length: 4 * 168 }, (_, n) => {
  const hour = FRIDAY_NOON - (n + 1) * HOUR;
  const isRush = new Date(hour).getUTCDay() === 5 && new Date(hour).getUTCHours() >= 18;
  return { hour, amount: isRush ? -1000n : -100n };
});

test('the same balance lasts less long before the usual rush', () => {
  const rate = usualRate(history, FRIDAY_NOON);
  expect(timeLeft(3100n, rate, FRIDAY_NOON)).toBe(8.5 * HOUR);
  expect(timeLeft(3100n, rate, FRIDAY_NOON + 3 * DAY)).toBe(31 * HOUR);
});

test("a new wallet's first hour counts as a day's spending", () => {
  const rate = usualRate([{ hour: FRIDAY_NOON, amount: -2400n }], FRIDAY_NOON + 1000);
  expect(timeLeft(4800n, rate, FRIDAY_NOON)).toBe(2 * DAY);
});

test('a wallet that fills or lies idle never runs out, and one that owes has no time left', () => {
  const idle = usualRate([], FRIDAY_NOON);
  const filling = usualRate([{ hour: FRIDAY_NOON, amount: 2400n }], FRIDAY_NOON);
  expect([timeLeft(0n, idle, FRIDAY_NOON), timeLeft(5n, filling, FRIDAY_NOON)]).toEqual([undefined, undefined]);
  expect(timeLeft(-1n, idle, FRIDAY_NOON)).toBe(0);
});

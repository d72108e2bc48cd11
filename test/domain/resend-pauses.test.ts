import { expect, test } from '@jest/globals';
import { Desk, POLICY } from './desk.js';

/** Sends the payout when it is next due, and gives the pause that the result leads to. */
function pauseAfter(desk, id, result) {
  const dueAt = () => desk.get(id).attempts[0].step.dueAt;
  desk.now = Math.max(desk.now, dueAt());
  desk.record(desk.mark(id), { kind: 'unknown', ...result });
  return dueAt() - (desk.now - 1);
}

function pausesAfter(results) {
  const desk = new Desk();
  desk.start('payout', 'payout');
  return results.map((result) => pauseAfter(desk, 'payout', result));
}

const THROTTLED = { retryAfterMs: 0 };

test.each([
  ['silence', {}],
  ['throttling', THROTTLED],
])('payouts that met %s together are not resent together', (_, result) => {
  const desk = new Desk();
  const pauses = Array.from({ length: 20 }, (_one, n) => {
    desk.start(`payout ${n}`, 'payout');
    return pauseAfter(desk, `payout ${n}`, result);
  });
  expect(new Set(pauses).size).toBeGreaterThan(15);
  expect(pauses.filter((pause) => pause < 1000 || pause > 1250)).toEqual([]);
});

test('the pause doubles after silence, and grows more slowly after throttling', () => {
  expect(pausesAfter(Array(3).fill({})).at(-1)).toBeGreaterThanOrEqual(4000);
  const pauses = pausesAfter(Array(30).fill(THROTTLED));
  expect(pauses[4]).toBeLessThan(2500);
  expect(pauses.at(-1)).toBeGreaterThanOrEqual(POLICY.maxIntervalMs / 2);
  expect(Math.max(...pauses)).toBeLessThanOrEqual(POLICY.maxIntervalMs);
});

test('a resend waits for as long as the provider asks', () => {
  const [pause] = pausesAfter([{ retryAfterMs: 60_000 }]);
  expect(pause).toBeGreaterThanOrEqual(60_000);
  expect(pause).toBeLessThanOrEqual(75_000);
});

test('throttling does not lengthen the pause after a later silence', () => {
  expect(pausesAfter([...Array(10).fill(THROTTLED), {}]).at(-1)).toBeLessThanOrEqual(1250);
});

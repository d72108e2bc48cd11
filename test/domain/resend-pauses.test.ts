import { expect, test } from '@jest/globals';
import { HOUR } from '../../src/domain/time.js';
import { Desk, GUARDED, POLICY } from './desk.js';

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
  expect(pauses[2]).toBeLessThan(2500);
  expect(pauses.at(-1)).toBeGreaterThanOrEqual(POLICY.maxIntervalMs / 2);
  expect(Math.max(...pauses)).toBeLessThanOrEqual(POLICY.maxIntervalMs);
});

test('a resend waits for as long as the provider asks', () => {
  expect(pausesAfter([{ retryAfterMs: 60_000 }])).toEqual([60_000]);
});

test('a payout that was paused for long is resent soon after it is first throttled', () => {
  const desk = new Desk();
  desk.start('payout', 'payout');
  pauseAfter(desk, 'payout', {});
  desk.now += HOUR;
  expect(pauseAfter(desk, 'payout', THROTTLED)).toBeLessThan(2000);
});

test('a resend that needs a query first is not put off for long by one failed query', () => {
  const desk = new Desk({ pay: { ...GUARDED, queryFirst: true } });
  desk.start('payout', 'payout');
  const attempt = () => desk.get('payout').attempts[0];
  for (let round = 0; round < 6; round++) {
    pauseAfter(desk, 'payout', THROTTLED);
    desk.now = Math.max(desk.now, attempt().queries.dueAt);
    desk.ask('payout', round < 5 ? { kind: 'not_found' } : undefined);
  }
  expect(attempt().sends.exposed).toHaveLength(6);
  expect(attempt().queries.dueAt - desk.now).toBeLessThanOrEqual(1250);
});

test('throttling does not lengthen the pause after a later silence', () => {
  expect(pausesAfter([...Array(10).fill(THROTTLED), {}]).at(-1)).toBeLessThanOrEqual(1250);
});

/** The checks of a closed transfer. One that failed is watched for a day. */
import { expect, test } from '@jest/globals';
import { failure } from '../../src/domain/failure.js';
import { DAY } from '../../src/domain/time.js';
import { Desk, gbp } from './desk.js';

const declined = { kind: 'failed', failure: failure('declined_by_provider') };

/** Makes each check when it is due, and gives the transfer's age at each. `answerAt` gives nothing for one that fails. */
function playChecks(answerAt) {
  const desk = new Desk();
  desk.start('payout', 'payout');
  desk.send('payout', declined);
  const { closedAt } = desk.get('payout');
  const dueAt = () => desk.get('payout').attempts[0].queries.dueAt;
  const ages = [];
  while (dueAt() !== undefined && desk.get('payout').status === 'failed' && ages.length < 100) {
    desk.now = dueAt();
    ages.push(desk.now - closedAt);
    desk.ask('payout', answerAt(ages.at(-1), ages.length));
  }
  return { ages, transfer: desk.get('payout') };
}

const usual = playChecks(() => declined).ages;

test('a check that fails is repeated long before the next would have come', () => {
  const { ages } = playChecks((_, count) => (count === 6 ? undefined : declined));
  expect(ages[6] / ages[5]).toBeCloseTo(1.25, 2);
  expect(ages[7] / ages[6]).toBeCloseTo(3, 2);
});

test('a late success is booked though the last check failed', () => {
  expect(usual.at(-1)).toBe(DAY);
  const paid = { kind: 'succeeded', amount: gbp(100) };
  const { transfer } = playChecks((age) => (age < DAY ? declined : age === DAY ? undefined : paid));
  expect(transfer).toMatchObject({ status: 'succeeded', settled: 10_000n });
});

test('a provider that never answers gets few more checks', () => {
  expect(playChecks(() => undefined).ages.length).toBeLessThanOrEqual(usual.length + 6);
});

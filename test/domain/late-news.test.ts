import { expect, test } from '@jest/globals';
import { failure } from '../../src/domain/failure.js';
import { addAttempt } from '../../src/domain/sending/steps.js';
import { Desk, gbp, POLICY } from './desk.js';

const paid = (amount) => ({ kind: 'succeeded', amount: gbp(amount) });
const declined = { kind: 'failed', failure: failure('declined_by_provider') };

function paidCollection() {
  const desk = new Desk();
  desk.start('payment', 'collection');
  desk.send('payment', paid(100));
  return desk;
}

test('a refund that a callback reports paid after it failed opens a case, once a query bears that out', () => {
  const desk = paidCollection();
  desk.start('refund', 'refund', { parentId: 'payment', amount: 3000n });
  desk.send('refund', declined);
  desk.hear('refund', paid(30));
  desk.ask('refund', paid(30));
  expect(desk.get('refund')).toMatchObject({ status: 'succeeded', settled: 3000n, openCases: ['late_success'] });
});

test('a failed payout that turns out paid for another amount holds its unsent replacement', () => {
  const desk = new Desk();
  desk.start('first', 'payout', { reference: 'wage' });
  desk.send('first', declined);
  desk.start('second', 'payout', { reference: 'wage' });
  desk.hear('first', paid(99));
  expect(desk.mark('second')).toBeUndefined();
  expect(desk.get('second')).toMatchObject({ status: 'initiated', openCases: ['held'] });
});

test('each further payment opens a case, though an operator closed the one before', () => {
  const desk = new Desk();
  desk.start('payment', 'collection');
  desk.send('payment', { ...paid(100), providerReference: 'one' });
  desk.hear('payment', { ...paid(100), providerReference: 'two' });
  desk.dismiss('payment', 'paid_twice:two');
  desk.hear('payment', { ...paid(100), providerReference: 'two' });
  expect(desk.get('payment').openCases).toEqual([]);
  desk.hear('payment', { ...paid(100), providerReference: 'three' });
  expect(desk.get('payment').openCases).toEqual(['paid_twice:three']);
});

test('a cancel that cannot go out does not keep a silent payment from review', () => {
  const desk = new Desk();
  desk.start('payout', 'payout');
  desk.send('payout', { kind: 'pending' });
  desk.change((draft) =>
    addAttempt(draft, draft.edit('payout'), 'cancel', { account: 'a', key: 'stop', first: 'pay' }),
  );
  desk.now += POLICY.reviewAfterMs;
  desk.due('payout');
  expect(desk.get('payout').openCases).toEqual(['no_answer']);
});

test('a running total that our refund seemed to explain is booked when the provider refuses ours', () => {
  const desk = paidCollection();
  desk.start('refund', 'refund', { parentId: 'payment' });
  const mark = desk.mark('refund');
  desk.hear('payment', { kind: 'refunded_total', amount: gbp(100) });
  desk.ask('payment', paid(100));
  desk.record(mark, { kind: 'refused', failure: failure('not_refundable') });
  expect(desk.get('payment')).toMatchObject({ status: 'refunded', refunded: 10_000n });
});

test('a refund of ours does not explain a running total from before it was sent', () => {
  const desk = paidCollection();
  desk.hear('payment', { kind: 'refunded_total', amount: gbp(10) });
  desk.ask('payment', paid(100));
  desk.start('refund', 'refund', { parentId: 'payment', amount: 2500n });
  desk.send('refund', paid(25));
  expect(desk.get('payment').refunded).toBe(3500n);
  desk.hear('payment', { kind: 'refunded_total', amount: gbp(35) });
  desk.ask('payment', paid(100));
  expect(desk.get('payment').refunded).toBe(3500n);
  expect(desk.events.filter(({ delta }) => delta < 0n)).toEqual([]);
});

test("an account's callback about its own refusal neither fails the fallback nor keeps it from failing", () => {
  const desk = new Desk();
  desk.start('payout', 'payout', { route: ['a', 'b'] });
  desk.record(desk.mark('payout'), { kind: 'refused', failure: failure('provider_float_low') });
  desk.send('payout', { kind: 'pending' });
  desk.hear('payout', declined, 'a');
  expect(desk.get('payout')).toMatchObject({ status: 'pending', account: 'b' });
  desk.hear('payout', declined, 'b');
  expect(desk.get('payout').status).toBe('failed');
});

import { expect, test } from '@jest/globals';
import { addAttempt } from '../../src/domain/sending/steps.js';
import { Desk, gbp } from './desk.js';

const phone = '+254700000001';
const payee = '254711111111';
const paid = { kind: 'succeeded', amount: gbp(100) };
const asPaid = { action: 'paid', amount: 10_000n };

test('a return is booked once operators have found the payment to be ours', () => {
  const desk = new Desk();
  desk.start('payout', 'payout', { phone });
  desk.send('payout', { ...paid, payee });
  desk.rule('payout', asPaid);
  desk.hear('payout', { kind: 'undone', payee });
  expect(desk.get('payout')).toMatchObject({ status: 'reversed', settled: 0n, openCases: [] });
});

test('a return is booked for a payment that was booked before its payee was named', () => {
  const desk = new Desk();
  desk.start('payout', 'payout', { phone });
  desk.send('payout', paid);
  desk.ask('payout', { ...paid, payee });
  desk.dismiss('payout', 'foreign_payment');
  desk.hear('payout', { kind: 'undone', payee });
  expect(desk.get('payout').status).toBe('reversed');
});

test('operators who booked a silent payout are told when the provider names another payee', () => {
  const desk = new Desk();
  desk.start('payout', 'payout', { phone });
  desk.record(desk.mark('payout'), { kind: 'unknown' });
  desk.rule('payout', asPaid);
  desk.hear('payout', { ...paid, payee });
  expect(desk.get('payout').openCases).toEqual(['foreign_payment']);
});

test('an unsent payout whose key is in use at an account of its route leaves the queue, for operators to decide', () => {
  const desk = new Desk();
  desk.start('payout', 'payout', { phone, route: ['a', 'b'] });
  desk.record(desk.mark('payout', 'b'), { kind: 'unheard', reason: 'provider_unavailable' });
  desk.hear('payout', { ...paid, payee }, 'a');
  desk.now += 10_000;
  expect(desk.due('payout')).toBeUndefined();
  desk.rule('payout', { action: 'failed', confirmed: true });
  expect(desk.get('payout')).toMatchObject({ status: 'failed', openCases: [] });
});

test("a payout's cancel waits for no name check", () => {
  const desk = new Desk();
  desk.start('payout', 'payout', { phone, details: { verify_name: true } });
  desk.change((draft) =>
    addAttempt(draft, draft.edit('payout'), 'cancel', { account: 'a', key: 'k', first: 'cancel' }),
  );
  expect(desk.get('payout').attempts.map(({ step }) => step.name)).toEqual(['name check', 'cancel']);
});

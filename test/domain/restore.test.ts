import { expect, test } from '@jest/globals';
import { failure } from '../../src/domain/failure.js';
import { isStranded } from '../../src/domain/sending/after-restore.js';
import { DAY, MINUTE } from '../../src/domain/time.js';
import { closeUnsent } from '../../src/domain/work/deadlines.js';
import { cancelIfUnsent } from '../../src/transfers/actions.js';
import { Desk, gbp } from './desk.js';

const paid = { kind: 'succeeded', amount: gbp(100) };

/** The kinds of move that come due while every query gets this answer. */
function movesWhile(desk, id, finding) {
  const kinds = new Set();
  for (let round = 0; round < 6; round++) {
    desk.now += MINUTE;
    const move = desk.due(id);
    if (move) kinds.add(move.kind);
    if (move?.kind === 'query') desk.ask(id, finding, move.attempt);
  }
  return [...kinds];
}

test('a payout that was with one account of its route at the backup may since have gone to another', () => {
  const desk = new Desk();
  desk.start('payout', 'payout', { route: ['a', 'b'] });
  desk.mark('payout');
  desk.backUp()();
  expect(movesWhile(desk, 'payout', { kind: 'not_found' })).toEqual(['query']);
  desk.hear('payout', paid, 'b');
  expect(desk.get('payout')).toMatchObject({ status: 'succeeded', account: 'b' });
});

test("one account's failure does not fail a payout that may be at another", () => {
  const desk = new Desk();
  desk.start('payout', 'payout', { route: ['a', 'b'] });
  desk.backUp()();
  desk.ask('payout', { kind: 'failed', failure: failure('provider_float_low') }, 0);
  desk.ask('payout', { kind: 'pending' }, 1);
  expect(desk.get('payout').status).toBe('pending');
  expect(desk.get('payout').attempts[1].queries.dueAt).toBeDefined();
});

test.each([false, true])('a page that the payer may have been given is not replaced (marked: %s)', (marked) => {
  const desk = new Desk({ page: 'new_attempt' });
  desk.start('payment', 'collection');
  if (marked) desk.mark('payment');
  desk.backUp()();
  expect(movesWhile(desk, 'payment', undefined)).toEqual(['query']);
});

test.each([false, true])('a payout that may have expired as "not sent" is not sent (marked: %s)', (marked) => {
  const desk = new Desk();
  desk.start('payout', 'payout');
  const mark = marked && desk.mark('payout');
  const restore = desk.backUp();
  if (mark) desk.record(mark, { kind: 'unheard', reason: 'provider_unavailable' });
  desk.now += DAY;
  desk.due('payout');
  expect(desk.get('payout')).toMatchObject({ status: 'expired', failure: { certainty: 'not_sent' } });
  restore();
  expect(movesWhile(desk, 'payout', { kind: 'not_found' })).toEqual(['query']);
  expect(desk.get('payout').openCases).toEqual(['no_answer']);
});

test.each([
  [MINUTE, false],
  [90 * MINUTE, true],
])(
  "a payout is listed for a person once its provider's guard has run out (%d ms after the backup)",
  (since, listed) => {
    const desk = new Desk({ pay: { sameKeyForMs: 60 * MINUTE } });
    desk.start('payout', 'payout');
    const restore = desk.backUp();
    desk.now += since;
    restore();
    expect(desk.change((draft) => isStranded(draft, draft.edit('payout')))).toBe(listed);
  },
);

test("one account's failure does not confirm that of a payout that may be at another", () => {
  const desk = new Desk();
  desk.start('payout', 'payout', { route: ['a', 'b'] });
  desk.backUp()();
  desk.rule('payout', { action: 'failed', confirmed: false });
  desk.ask('payout', { kind: 'failed', failure: failure('provider_float_low') }, 0);
  expect(desk.get('payout').failure.certainty).toBe('unconfirmed');
});

test('a released payout whose name does not match is not looked up for ever', () => {
  const desk = new Desk();
  desk.start('payout', 'payout', { details: { verify_name: true } });
  desk.backUp()();
  desk.ask('payout', { kind: 'not_found' });
  desk.rule('payout', { action: 'release' });
  desk.record(desk.mark('payout'), { kind: 'refused', failure: failure('name_mismatch', { certainty: 'not_sent' }) });
  desk.now += MINUTE;
  expect(desk.mark('payout')).toBeUndefined();
  expect(desk.get('payout').openCases).toEqual(['no_answer']);
});

test('a payout that was being sent at the backup cannot be cancelled, and operators can fail it', () => {
  const desk = new Desk();
  desk.start('payout', 'payout');
  desk.mark('payout');
  desk.backUp()();
  expect(movesWhile(desk, 'payout', { kind: 'not_found' })).toEqual(['query']);
  expect(desk.change((draft) => cancelIfUnsent(draft, desk.get('payout'), 'The app')).status).toBe('pending');
  desk.rule('payout', { action: 'failed', confirmed: true });
  expect(desk.get('payout')).toMatchObject({ status: 'failed', openCases: [] });
});

test('a routed payout that is cancelled after a restore is still watched at each account', () => {
  const desk = new Desk();
  desk.start('payout', 'payout', { route: ['a', 'b'] });
  desk.backUp()();
  desk.change((draft) => closeUnsent(draft, draft.edit('payout'), 'cancelled', '', 'unconfirmed'));
  desk.ask('payout', { kind: 'not_found' }, 1);
  expect(desk.get('payout').attempts[1].queries.dueAt).toBeGreaterThan(desk.now);
});

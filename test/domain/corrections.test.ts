import { expect, test } from '@jest/globals';
import { Desk, gbp } from './desk.js';

const pounds = (amount) => BigInt(amount) * 100n;
const ruled = (action, amount) => (desk) => desk.rule('c', { action, amount: pounds(amount) });
const paid = (amount) => (desk) => desk.hear('c', { kind: 'succeeded', amount: gbp(amount) });
const taken = (amount) => (desk) => desk.hear('c', { kind: 'reversed', id: 'd1', amount });

test.each([
  ['upwards', [ruled('corrected', 100)], 'succeeded', [15, 85]],
  ['there and back', [ruled('corrected', 100), ruled('corrected', 15)], 'succeeded', [15, 85, -85]],
  ['before the provider reports it', [ruled('corrected', 100), paid(100), paid(100)], 'succeeded', [15, 85]],
  ['after the provider reports it', [paid(100), ruled('corrected', 100), paid(100)], 'succeeded', [15, 85]],
  ['after more was taken back than was booked', [taken(gbp(40)), ruled('corrected', 100)], 'succeeded', [15, -15, 60]],
  ['after all of it was taken back', [taken('all'), ruled('corrected', 100)], 'reversed', [15, -15]],
  ['to less than operators reversed', [ruled('reversed', 10), ruled('corrected', 5)], 'reversed', [15, -10, -5]],
])('100 that was booked as 15 is corrected %s', (_, steps, status, deltas) => {
  const desk = new Desk();
  desk.start('c', 'collection');
  desk.send('c', { kind: 'pending' });
  for (const step of [ruled('paid', 15), ...steps]) step(desk);

  expect(desk.events.flatMap(({ delta }) => delta || [])).toEqual(deltas.map(pounds));
  expect(new Set(desk.events.map(({ id }) => id)).size).toBe(desk.events.length);
  const settled = pounds(deltas.reduce((total, delta) => total + delta));
  expect(desk.get('c')).toMatchObject({ status, settled, openCases: [], disagreement: undefined });
});

test('a collection that is corrected downwards after its payout has gone tells a person', () => {
  const desk = new Desk();
  desk.start('c', 'collection');
  desk.send('c', { kind: 'succeeded', amount: gbp(100) });
  desk.start('p', 'payout', { funding: { collectionId: 'c', refundOnFailure: false } });
  desk.change((draft) => Object.assign(draft.edit('c'), { funded: ['p'] }));
  desk.send('p', { kind: 'succeeded', amount: gbp(100) });
  ruled('corrected', 60)(desk);
  expect(desk.get('c').openCases).toEqual(['unfunded_payout']);
});

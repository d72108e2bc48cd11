import { expect, test } from '@jest/globals';
import { applyRuling, checkRuling } from '../../src/cases/rulings.js';
import { Desk, gbp } from './desk.js';

const operators = (pounds) => (desk) =>
  desk.change((draft) => {
    const ruling = { action: 'reversed', amount: BigInt(pounds) * 100n };
    checkRuling(draft, draft.edit('c'), ruling);
    applyRuling(draft, draft.edit('c'), `${desk.now}`, ruling, { id: 'a', mode: 'test', watch: {} });
  });
const provider = (kind, id, pounds) => (desk) => desk.hear('c', { kind, id, amount: gbp(pounds) });
const taken = (id, pounds) => provider('reversed', id, pounds);
const returned = (id, pounds) => provider('reinstated', id, pounds);
const refundedOutside = (pounds) => (desk) =>
  desk.hear('c', {
    kind: 'succeeded',
    about: [{ kind: 'refund', value: 're_1' }],
    parent: [{ kind: 'key', value: 'c' }],
    amount: gbp(pounds),
  });

test.each([
  ['the provider reports it, twice', [operators(30), taken('d1', 30), taken('d1', 30)], 70, 1],
  ['it reports it in parts', [operators(30), taken('d1', 10), taken('d2', 20)], 70, 1],
  ['it reports it, and then another', [operators(30), taken('d1', 30), taken('d2', 30)], 40, 1],
  ['it had reported another before', [taken('d1', 30), operators(30), taken('d1', 30), taken('d2', 30)], 40, 1],
  ['it reports two that were booked', [operators(10), operators(20), taken('d1', 20), taken('d2', 10)], 70, 1],
  ['it reports less', [operators(30), taken('d1', 20)], 70, 1],
  ['it reports more', [operators(30), taken('d1', 50)], 50, 1],
  ['what it reports is found to be other money', [operators(30), taken('d1', 20), operators(20)], 50, 0],
  ['and it then reports the first', [operators(30), taken('d1', 20), operators(20), taken('d2', 30)], 50, 1],
  ['it reports it, and gives it back', [operators(30), taken('d1', 30), returned('d1', 30)], 100, 1],
  ['only the news of its return arrives', [operators(100), returned('d1', 100)], 100, 1],
  ['it reports it as a refund', [operators(30), refundedOutside(30)], 70, 1],
  ['it reports all of it as a refund', [operators(100), refundedOutside(100)], 0, 1],
  ['a refund was made before', [refundedOutside(30), operators(30), refundedOutside(30)], 40, 0],
])(
  'a reversal that operators booked counts once, and they are told of any overlap, when %s',
  (_, steps, kept, cases) => {
    const desk = new Desk();
    desk.start('c', 'collection');
    desk.send('c', { kind: 'succeeded', amount: gbp(100) });
    for (const step of steps) step(desk);

    const { settled, refunded, openCases } = desk.get('c');
    const appsBooks = desk.events.reduce(
      (total, { transferId, delta }) => total + (transferId === 'c' ? delta : -delta),
      0n,
    );
    expect([settled - refunded, appsBooks]).toEqual(Array(2).fill(BigInt(kept) * 100n));
    expect(openCases).toHaveLength(cases);
  },
);

test('operators cannot book a reversal while a refund of ours, which may be the same money, has no outcome', () => {
  const desk = new Desk();
  desk.start('c', 'collection');
  desk.send('c', { kind: 'succeeded', amount: gbp(100) });
  desk.start('r', 'refund', { parentId: 'c', amount: 3000n });
  desk.record(desk.mark('r'), { kind: 'unknown' });

  expect(() => operators(30)(desk)).toThrow('Refund r has no outcome yet');
  desk.hear('r', { kind: 'succeeded', amount: gbp(30) });
  expect(desk.get('c')).toMatchObject({ settled: 10_000n, refunded: 3000n, reversed: 0n });
  operators(20)(desk);
  expect(desk.get('c')).toMatchObject({ settled: 8000n, refunded: 3000n, reversed: 2000n });
});

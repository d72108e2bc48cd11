import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { failure } from '../../src/domain/failure.js';
import { money } from '../../src/domain/money.js';
import { mills } from '../support/samples.js';
import { Desk, gbp } from './desk.js';

const key = (value) => [{ kind: 'key', value }];

/** The stored sums, which an app that books each delta once per event id must have too. */
function totalsOf({ events: told, postings, state }, id) {
  const transfers = [...state.transfers.values()];
  expect(new Set(told.map((event) => event.id)).size).toBe(told.length);
  for (const transfer of transfers) {
    const events = told.filter(({ transferId }) => transferId === transfer.id);
    expect(events.reduce((total, { delta }) => total + delta, 0n)).toBe(transfer.settled);
    const posted = postings.filter(({ transferId, contra }) => transferId === transfer.id && contra === 'app:app');
    const inward = posted.reduce((total, { amount }) => total + mills(amount) / 10n, 0n);
    expect(transfer.type === 'collection' ? inward : -inward).toBe(transfer.settled);
    expect(events.map(({ sequence }) => sequence)).toEqual(events.map((_, index) => index + 1));
    expect(events.filter(({ type }) => type === 'transfer.succeeded').length).toBeLessThanOrEqual(1);
  }
  const { settled, refunded } = state.transfers.get(id);
  expect(transfers.reduce((total, one) => total + (one.parentId === id ? one.settled : 0n), 0n)).toBe(refunded);
  return { settled, refunded };
}

const about = (id, finding) => ({ about: key(id), ...finding });
const declined = { failure: failure('declined_by_provider') };

const PAYMENT_NEWS = [
  { kind: 'pending' },
  { kind: 'pending', lastDecline: declined.failure },
  { kind: 'authorised', amount: gbp(100) },
  { kind: 'succeeded', amount: gbp(100) },
  { kind: 'succeeded', amount: gbp(10) },
  { kind: 'succeeded', amount: money('100', 'EUR') },
  { kind: 'succeeded', amount: gbp(100), mode: 'live' },
  { kind: 'failed', ...declined },
  { kind: 'expired', ...declined },
  { kind: 'cancelled', ...declined },
  { kind: 'unknown' },
  { kind: 'not_found' },
  { kind: 'ask' },
  { kind: 'undone' },
  { kind: 'reversed', id: 'd1', amount: gbp(30) },
  { kind: 'reinstated', id: 'd1', amount: gbp(30) },
  { kind: 'reversed', id: 'd2', amount: gbp(80) },
  { kind: 'reinstated', id: 'd2', amount: gbp(20) },
  { kind: 'reversed', id: 'd3', amount: 'all' },
  { kind: 'reinstated', id: 'd3', amount: 'all' },
  { kind: 'dispute', id: 'd1', open: true },
  { kind: 'dispute', id: 'd1', open: false },
].map((finding) => about('payment', finding));

const refundNews = (refs, amount) =>
  [{ kind: 'pending' }, { kind: 'succeeded' }, { kind: 'failed', ...declined }].map((finding) => ({
    about: refs,
    parent: key('payment'),
    operation: 'refund',
    amount: gbp(amount),
    ...finding,
  }));

const REFUND_NEWS = [
  ...refundNews(key('ours'), 25),
  ...refundNews([{ kind: 'refund', value: 'outside-1' }], 10),
  ...refundNews([{ kind: 'refund', value: 'outside-2' }], 15),
  ...[10, 25, 50].map((total) => about('payment', { kind: 'refunded_total', amount: gbp(total) })),
];

/** Some of the news, and the same news shuffled with repeats. */
const twoOrders = (news) =>
  fc.subarray(news).chain((chosen) =>
    fc.subarray(chosen).chain((repeats) => {
      const all = [...chosen, ...repeats, ...repeats];
      return fc.tuple(fc.constant(chosen), fc.shuffledSubarray(all, { minLength: all.length }));
    }),
  );

function totalsAfter(type, news, { withRefund = false } = {}) {
  const desk = new Desk();
  desk.start('payment', type);
  desk.send('payment', { kind: 'pending' });
  if (withRefund) {
    desk.start('ours', 'refund', { amount: 2500n, parentId: 'payment', releasedFrom: ['left 0'] });
    desk.send('ours', { kind: 'pending' });
  }
  const unmatched = [];
  for (const observation of news) {
    if (desk.hear('payment', observation).outcome === 'unmatched') unmatched.push(observation);
    // A running total is booked after a query has failed to explain it.
    if (observation.kind === 'refunded_total') desk.ask('payment');
  }
  // The gateway reads again what it could not place, such as a refund that came ahead of its payment.
  for (const observation of unmatched) desk.hear('payment', observation);
  return totalsOf(desk, 'payment');
}

test.each(['collection', 'payout'])('any order and repetition of news leaves a %s with the same sums', (type) => {
  fc.assert(
    fc.property(twoOrders(PAYMENT_NEWS), ([one, other]) => {
      const totals = totalsAfter(type, one);
      expect(totalsAfter(type, other)).toEqual(totals);
      const isPaid = one.some(
        ({ kind, amount, mode }) =>
          kind === 'succeeded' && !mode && amount.amount === '100' && amount.currency === 'GBP',
      );
      if (!isPaid) expect(totals.settled).toBe(0n);
      else if (one.every(({ kind }) => kind !== 'reversed' && kind !== 'undone')) expect(totals.settled).toBe(10_000n);
    }),
    { seed: 2, numRuns: 400 },
  );
});

test.each([true, false])('so it does with refunds, bounces and running totals (a refund of ours: %s)', (withRefund) => {
  const news = [...PAYMENT_NEWS, ...REFUND_NEWS.filter((one) => withRefund || one.about[0].value !== 'ours')];
  fc.assert(
    fc.property(twoOrders(news), ([one, other]) => {
      expect(totalsAfter('collection', other, { withRefund })).toEqual(totalsAfter('collection', one, { withRefund }));
    }),
    { seed: 3, numRuns: 400 },
  );
});

test.each([
  ['a partial reversal', [14], { settled: 7000n, refunded: 0n }],
  ['a reversal and its reinstatement', [14, 15], { settled: 10_000n, refunded: 0n }],
  ['reversals of more than all', [14, 16], { settled: 0n, refunded: 0n }],
  ['a reinstatement of nothing', [15], { settled: 10_000n, refunded: 0n }],
  ['"reversed" with nothing to explain it', [13], { settled: 0n, refunded: 0n }],
])('%s', (_, indexes, totals) => {
  expect(
    totalsAfter(
      'collection',
      [3, ...indexes].map((index) => PAYMENT_NEWS[index]),
    ),
  ).toEqual(totals);
});

test('"reversed" books nothing where a refund explains it, whichever comes first', () => {
  const [paid, undone, refund] = [
    PAYMENT_NEWS[3],
    PAYMENT_NEWS[13],
    refundNews([{ kind: 'refund', value: 'r' }], 100)[1],
  ];
  for (const news of [
    [paid, undone, refund],
    [paid, refund, undone],
  ]) {
    expect(totalsAfter('collection', news)).toEqual({ settled: 10_000n, refunded: 10_000n });
  }
});

import { describe, expect, test } from '@jest/globals';
import { failure } from '../../src/domain/failure.js';
import { markSend } from '../../src/domain/sending/mark.js';
import { addAttempt } from '../../src/domain/sending/steps.js';
import { release } from '../../src/domain/sending/withholding.js';
import { Desk, GUARDED, gbp, POLICY } from './desk.js';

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

describe('after an operator closes a disagreement', () => {
  function dismissed() {
    const desk = paidCollection();
    desk.ask('payment', declined);
    desk.now += POLICY.reviewAfterMs;
    desk.due('payment');
    desk.dismiss('payment', 'disagreement');
    return desk;
  }

  /** Whether a query is planned, and the cases that are open once `review_after` has passed. */
  function afterwards(desk) {
    const isQueried = desk.get('payment').attempts[0].queries.dueAt !== undefined;
    desk.now += POLICY.reviewAfterMs;
    desk.due('payment');
    return [isQueried, desk.get('payment').openCases];
  }

  test('a query that says the same again opens no case', () => {
    const desk = dismissed();
    desk.ask('payment', declined);
    expect(afterwards(desk)).toEqual([false, []]);
  });

  test.each([
    ['a new callback', (desk) => desk.hear('payment', declined)],
    ['another contradiction', (desk) => desk.ask('payment', paid(10))],
    ['the same, after the provider had agreed', (desk) => [paid(100), declined].map((one) => desk.ask('payment', one))],
  ])('%s is queried, and becomes a case', (_, happen) => {
    const desk = dismissed();
    happen(desk);
    expect(afterwards(desk)).toEqual([true, ['disagreement']]);
  });
});

describe('a query under an id that only a failure callback gave', () => {
  const about = [{ kind: 'checkout', value: 'ws_1' }];

  function asked() {
    const desk = new Desk({ pay: 'never' });
    desk.start('push', 'collection');
    desk.record(desk.mark('push'), { kind: 'unknown' });
    desk.hear('push', { ...declined, about }, 'a', { source: 'cue', own: { transferId: 'push', attempt: 0 } });
    return { desk, answer: desk.beginAsking('push') };
  }

  test('books no success, and leaves a disagreement until the list of payments proves it', () => {
    const { desk, answer } = asked();
    answer({ ...paid(100), about });
    expect(desk.get('push')).toMatchObject({ status: 'pending', disagreement: expect.any(Object) });
    desk.hear('push', paid(100), 'a', { source: 'sweep' });
    expect([desk.get('push').status, desk.get('push').disagreement]).toEqual(['succeeded', undefined]);
  });

  test.each([paid(100), declined])('leaves no case if it says $kind after the list has proved the payment', (said) => {
    const { desk, answer } = asked();
    desk.hear('push', paid(100), 'a', { source: 'sweep' });
    answer({ ...said, about });
    desk.now += POLICY.reviewAfterMs;
    desk.due('push');
    expect(desk.get('push')).toMatchObject({ status: 'succeeded', settled: 10_000n, openCases: [] });
  });
});

test('a closed case of any kind opens again when its facts change', () => {
  const desk = new Desk();
  desk.start('payment', 'collection');
  desk.send('payment', paid(10));
  desk.dismiss('payment', 'amount_mismatch');
  desk.ask('payment', paid(10));
  expect(desk.get('payment').openCases).toEqual([]);
  desk.ask('payment', paid(20));
  expect(desk.get('payment').openCases).toEqual(['amount_mismatch']);
});

test('a release covers the risk that operators saw, and no later one', () => {
  const desk = new Desk();
  desk.start('first', 'payout', { reference: 'wage' });
  desk.send('first', { kind: 'failed', failure: failure('provider_error', { certainty: 'unconfirmed' }) });
  desk.start('second', 'payout', { reference: 'wage' });
  expect(desk.mark('second')).toBeUndefined();
  desk.change((draft) => release(draft, draft.edit('second')));
  desk.record(desk.mark('second'), { kind: 'unknown' });
  desk.hear('first', paid(100));
  desk.now += POLICY.maxIntervalMs;
  expect(desk.mark('second')).toBeUndefined();
  expect(desk.get('second')).toMatchObject({ status: 'pending', openCases: ['held'] });
  desk.ask('second', { kind: 'pending' });
  expect(desk.get('second').openCases).toEqual([]);
});

test('no refund goes out while a query has yet to tell whether the one before it was paid', () => {
  const desk = paidCollection();
  desk.start('first', 'refund', { parentId: 'payment' });
  desk.send('first', declined);
  desk.start('second', 'refund', { parentId: 'payment' });
  desk.hear('first', paid(100));
  expect(desk.mark('second')).toBeUndefined();
  desk.ask('first', declined);
  desk.now += POLICY.maxIntervalMs;
  expect(desk.mark('second')).toBeDefined();
});

test('no refund is booked on a collection that has not been paid', () => {
  const desk = new Desk();
  desk.start('payment', 'collection');
  desk.send('payment', { kind: 'authorised', amount: gbp(100) });
  desk.hear('payment', { kind: 'refunded_total', amount: gbp(40) });
  desk.hear('payment', {
    ...paid(40),
    about: [{ kind: 'refund', value: 're' }],
    parent: [{ kind: 'key', value: 'payment' }],
  });
  desk.ask('payment', paid(60));
  expect(desk.events.filter(({ delta }) => delta !== 0n)).toEqual([]);
  expect(desk.get('payment').openCases).toEqual(['amount_mismatch']);
});

test('a dispute above the payment is posted to the wallet in full, and a person is told', () => {
  const desk = paidCollection();
  desk.hear('payment', { kind: 'reversed', id: 'd1', amount: gbp('101.10') });
  expect(desk.get('payment')).toMatchObject({
    status: 'reversed',
    reversed: 10_000n,
    openCases: ['provider_notice:excess'],
  });
  expect(desk.postings.map(({ kind, contra, amount }) => `${kind} ${contra} ${amount}`)).toEqual([
    'principal app:app 100',
    'reversal app:app -100',
    'reversal losses -1.1',
  ]);
});

test('a dispute that is won and then lost is decided by the later query, whatever callbacks repeat', () => {
  const desk = paidCollection();
  const [lost, won] = ['reversed', 'reinstated'].map((kind) => ({ kind, id: 'd1', amount: gbp(100) }));
  desk.hear('payment', won);
  desk.hear('payment', lost);
  expect([desk.get('payment').settled, desk.due('payment')?.kind]).toEqual([10_000n, 'query']);
  desk.ask('payment', lost);
  desk.hear('payment', won);
  expect(desk.get('payment').settled).toBe(0n);
  desk.ask('payment', won);
  expect(desk.get('payment').settled).toBe(10_000n);
});

describe("a stalled send's late result, where the payer gives a code", () => {
  const asksForCode = { kind: 'reply', observations: [], next: { step: 'pay', needsInput: 'Dial for a code.' } };
  const withCode = { id: 'code', resendOf: () => GUARDED, hasInput: true };
  const giveCode = (desk) => desk.change((draft) => markSend(draft, draft.edit('payment'), 0, withCode));

  function asking(fields) {
    const desk = new Desk({ ask: 'harmless', pay: GUARDED });
    desk.start('payment', 'collection', fields);
    const mark = desk.mark('payment');
    desk.now += POLICY.maxIntervalMs;
    return { desk, mark };
  }

  test('lets the code go out, though a repeat of its step is under way', () => {
    const { desk, mark } = asking();
    const repeat = desk.mark('payment');
    desk.record(mark, asksForCode);
    expect(giveCode(desk)).toMatchObject({ step: 'pay' });
    desk.record(repeat, asksForCode);
    expect(desk.get('payment').attempts[0]).toMatchObject({
      step: { name: 'pay', unanswered: ['code'] },
      sends: { inFlight: { mark: 'code' } },
    });
    expect(desk.events.map(({ type }) => type)).toEqual(['transfer.action_required']);
  });

  test('does not replace the page that the next account of the route gave', () => {
    const { desk, mark } = asking({ route: ['a', 'b'] });
    const nextAction = { type: 'redirect', url: 'https://pay.example.com/1' };
    desk.steps.ask = GUARDED;
    desk.record(desk.mark('payment', 'b'), {
      kind: 'reply',
      observations: [{ about: [], kind: 'pending', nextAction }],
    });
    desk.record(mark, asksForCode);
    expect(desk.get('payment')).toMatchObject({ account: 'b', nextAction });
  });

  test('leaves a query planned if the code never left and has been given up for lost', () => {
    const { desk, mark } = asking();
    desk.record(mark, asksForCode);
    const stalled = giveCode(desk);
    desk.now += POLICY.maxIntervalMs;
    desk.ask('payment');
    desk.record(stalled, { kind: 'unheard', reason: 'provider_unavailable' });
    desk.now += POLICY.maxIntervalMs;
    expect(desk.due('payment')).toMatchObject({ kind: 'query' });
  });
});

test('a denial that comes before a send had time to show brings no resend', () => {
  const desk = new Desk({ pay: { ...GUARDED, queryFirst: true, notBeforeMs: 30_000 } });
  desk.start('payout', 'payout');
  desk.record(desk.mark('payout'), { kind: 'unknown' });
  desk.ask('payout', { kind: 'not_found' });
  desk.now += 40_000;
  expect(desk.mark('payout')).toBeUndefined();
  desk.ask('payout', { kind: 'not_found' });
  expect(desk.mark('payout')).toBeDefined();
});

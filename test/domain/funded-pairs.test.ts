import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { failure } from '../../src/domain/failure.js';
import { fundingRefundId } from '../../src/domain/ids.js';
import { Problem } from '../../src/domain/problem.js';
import { isWithheldByRestore } from '../../src/domain/sending/after-restore.js';
import { isOpen } from '../../src/domain/transfer/status.js';
import { jobsOf } from '../../src/domain/work/jobs.js';
import { Desk, gbp, POLICY } from './desk.js';

const paid = { kind: 'succeeded', amount: gbp(100) };
const failed = { kind: 'failed', failure: failure('declined_by_provider') };
const inDoubt = { kind: 'failed', failure: failure('provider_error', { certainty: 'unconfirmed' }) };
const chargeback = { kind: 'reversed', id: 'dispute', amount: 'all' };
const funded = { phone: '+254700000001', funding: { collectionId: 'card', refundOnFailure: true } };
const ofCard = { parentId: 'card' };

function paidCard() {
  const desk = new Desk();
  desk.start('card', 'collection');
  desk.send('card', paid);
  return desk;
}

test.each(['a query', 'a callback and a query'])(
  'a paid payout that is called failed has its collection refunded once %s says that the money came back',
  (news) => {
    const desk = paidCard();
    desk.start('payout', 'payout', funded);
    desk.send('payout', paid);
    desk.hear('payout', failed);
    if (news !== 'a query') desk.hear('payout', { kind: 'undone' });
    desk.ask('payout', { kind: 'undone' });
    desk.now += POLICY.reviewAfterMs;
    desk.due('payout');
    desk.ask('payout', { kind: 'undone' });
    expect(desk.get('payout')).toMatchObject({ status: 'reversed', openCases: [], funding: { isRefundDue: true } });
  },
);

function failedPayout() {
  const desk = paidCard();
  desk.start('first', 'payout', funded);
  desk.send('first', failed);
  return desk;
}

function expectHeld(desk, id) {
  expect(desk.mark(id)).toBeUndefined();
  expect(desk.get(id).openCases).toEqual(['held']);
}

const signsOfPayment = [
  ['for another amount', { ...paid, amount: gbp(99) }],
  ['to what looks like another payee', { ...paid, payee: '254711111111' }],
];

describe.each(signsOfPayment)('a failed payout that is then reported paid %s', (_, news) => {
  test.each([
    ['refund', ofCard],
    ['payout', funded],
  ])('holds a queued %s of its collection', (type, fields) => {
    const desk = failedPayout();
    desk.start('next', type, fields);
    desk.hear('first', news);
    expectHeld(desk, 'next');
  });

  test('commits the collection again, and is not refunded by itself', () => {
    const desk = failedPayout();
    desk.now += POLICY.refundAfterMs;
    desk.due('first');
    desk.ask('first', news);
    expect(desk.get('first').funding.isRefundDue).toBeUndefined();
    expect(() => desk.start('refund', 'refund', ofCard)).toThrow(/may yet be paid/);
  });

  test('holds a replacement under its reference', () => {
    const desk = new Desk();
    const fields = { phone: funded.phone, reference: 'remit' };
    desk.start('first', 'payout', fields);
    desk.send('first', failed);
    desk.start('next', 'payout', fields);
    desk.hear('first', news);
    expectHeld(desk, 'next');
  });
});

test.each([paid, signsOfPayment[0][1]])('a queued payout is held once a failed refund turns out paid (%#)', (news) => {
  const desk = paidCard();
  desk.start('refund', 'refund', ofCard);
  desk.send('refund', failed);
  desk.start('payout', 'payout', funded);
  desk.hear('refund', news);
  expect(desk.mark('payout')).toBeUndefined();
  desk.ask('refund', news);
  expectHeld(desk, 'payout');
});

test('it goes out if a query then says that the refund did fail', () => {
  const desk = paidCard();
  desk.start('refund', 'refund', ofCard);
  desk.send('refund', failed);
  desk.start('payout', 'payout', funded);
  desk.hear('refund', paid);
  desk.ask('refund', failed);
  expect(desk.mark('payout')).toBeDefined();
});

test('a refund is held where it fits only if an unconfirmed failure is true', () => {
  const desk = paidCard();
  desk.start('first', 'refund', { ...ofCard, amount: 6000n });
  desk.send('first', inDoubt);
  desk.start('too much', 'refund', { ...ofCard, amount: 6000n });
  desk.start('the rest', 'refund', { ...ofCard, amount: 4000n });
  expectHeld(desk, 'too much');
  expect(desk.mark('the rest')).toBeDefined();
});

test('closing the case of one shortfall does not silence another', () => {
  const desk = failedPayout();
  desk.start('second', 'payout', funded);
  desk.send('second', paid);
  desk.hear('first', paid);
  desk.dismiss('card', 'unfunded_payout');
  expect(desk.get('card').openCases).toEqual([]);
  desk.hear('card', chargeback);
  expect(desk.get('card').openCases).toEqual(['unfunded_payout']);
});

describe('after a restore', () => {
  test('a refund waits until every account that may have the payout agrees', () => {
    const desk = paidCard();
    desk.start('payout', 'payout', { ...funded, route: ['a', 'b'] });
    desk.backUp()();
    desk.rule('payout', { action: 'failed', confirmed: true });
    desk.now += POLICY.refundAfterMs;
    desk.due('payout');
    desk.ask('payout', { kind: 'not_found' }, 0);
    desk.ask('payout', { kind: 'pending' }, 1);
    expect(desk.get('payout').funding.isRefundDue).toBeUndefined();
    desk.ask('payout', failed, 1);
    expect(desk.get('payout').funding.isRefundDue).toBe(true);
  });

  test('a repeated payout is not called unsent because its collection has since gone back', () => {
    const desk = paidCard();
    desk.hear('card', chargeback);
    desk.start('payout', 'payout', { ...funded, restoredTo: 0 });
    expect(desk.get('payout').status).toBe('pending');
    desk.ask('payout', paid);
    expect([desk.get('payout').status, desk.get('card').openCases]).toEqual(['succeeded', ['unfunded_payout']]);
  });

  test("the gateway's own refund does not keep out the payout that had replaced the failed one", () => {
    const desk = failedPayout();
    const refund = fundingRefundId('first');
    desk.start(refund, 'refund', { ...ofCard, restoredTo: 0 });
    desk.start('second', 'payout', { ...funded, restoredTo: 0 });
    desk.ask('second', paid);
    desk.ask(refund, { kind: 'not_found' });
    desk.rule(refund, { action: 'release' });
    desk.now += POLICY.maxIntervalMs;
    expectHeld(desk, refund);
  });
});

describe('in any order of starts, sends, news and restores', () => {
  const NEWS = [paid, failed, failed, inDoubt, { kind: 'pending' }, ...signsOfPayment.map(([, news]) => news)];
  const ACTS = ['payout', 'refund', 'send', 'send', 'lose', 'hear', 'hear', 'ask', 'wait', 'restore', 'take back'];
  const steps = fc.array(fc.tuple(fc.constantFrom(...ACTS), fc.nat(2), fc.constantFrom(...NEWS)), {
    maxLength: 30,
    size: 'max',
  });

  /** Whether the stored transfer shows that it was paid, or that it may have been. */
  const mayBePaid = ({ settled, facts, failure, openCases }) =>
    settled > 0n || facts.mismatch || failure?.certainty === 'unconfirmed' || openCases.includes('foreign_payment');

  function play(desk, ids, [act, back, news]) {
    const id = ids.at(-1 - back) ?? ids[0];
    if (act === 'payout' || act === 'refund') {
      desk.start(`${act} ${ids.length}`, act, act === 'payout' ? funded : ofCard);
      ids.push(`${act} ${ids.length}`);
    } else if (act === 'take back') desk.hear('card', back === 0 ? chargeback : paid);
    else if (act === 'restore') desk.backUp()();
    else if (!id) return;
    else if (act === 'wait') desk.now += POLICY.refundAfterMs;
    else if (act === 'send' || act === 'lose') {
      if (isWithheldByRestore(desk.get(id))) desk.rule(id, { action: 'release' });
      const mark = desk.mark(id);
      if (!mark) return;
      const others = ids.filter((other) => other !== id).map((other) => desk.get(other));
      expect(others.filter((other) => mayBePaid(other) || other.status === 'pending')).toEqual([]);
      expect(desk.get('card').reversed).toBe(0n);
      desk.record(
        mark,
        act === 'lose' ? { kind: 'unknown' } : { kind: 'reply', observations: [{ about: [], ...news }] },
      );
    } else if (desk.get(id).attempts[0].state !== 'unsent') desk[act](id, news);
  }

  test('money goes out only while nothing else may have taken it, and a person hears of any that went twice', () => {
    const property = fc.property(steps, (script) => {
      const [desk, ids] = [paidCard(), []];
      for (const step of script) {
        try {
          play(desk, ids, step);
        } catch (error) {
          if (!(error instanceof Problem)) throw error;
        }
        const all = ids.map((id) => desk.get(id));
        if (all.filter(({ settled }) => settled > 0n).length > 1) expect(desk.get('card').openCases).not.toEqual([]);
        for (const one of all.filter(({ status }) => isOpen(status)))
          expect(jobsOf(one, desk.now, POLICY).length + one.openCases.length).toBeGreaterThan(0);
      }
    });
    fc.assert(property, { seed: 7, numRuns: 400 });
  });
});

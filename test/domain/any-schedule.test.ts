/** One payout against honest providers, with sends, replies, queries, crashes and restores in any order. */
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { failure } from '../../src/domain/failure.js';
import { isOpen, isUnpaid } from '../../src/domain/transfer/status.js';
import { closeUnsent } from '../../src/domain/work/deadlines.js';
import { jobsOf } from '../../src/domain/work/jobs.js';
import { Desk, GUARDED, gbp, POLICY } from './desk.js';

const ID = 'payout';
const GUARDS = [
  { pay: GUARDED },
  { pay: 'never' },
  { pay: { ...GUARDED, queryFirst: true } },
  { prepare: 'harmless', pay: { ...GUARDED, queryFirst: true } },
];
const FINDINGS = {
  none: { kind: 'not_found' },
  pending: { kind: 'pending' },
  paid: { kind: 'succeeded', amount: gbp(100) },
  failed: { kind: 'failed', failure: failure('declined_by_provider') },
};

class World {
  /** What each account has under our key. */
  records = { a: 'none', b: 'none' };
  payments = 0;
  replies = [];

  constructor(steps, route) {
    this.route = route;
    this.desk = new Desk(steps);
    this.desk.start(ID, 'payout', { route });
  }

  get transfer() {
    return this.desk.get(ID);
  }

  /** What becomes of a marked send. */
  carry(mark, dice) {
    const { account } = this.transfer.attempts[mark.attempt];
    const fate = ['reply', 'reply', 'lost reply', 'lost request', 'unheard', 'refused'][dice % 6];
    if (fate === 'lost request') return { kind: 'unknown' };
    if (fate === 'unheard') return { kind: 'unheard', reason: 'provider_unavailable' };
    if (!mark.binding) return { kind: 'reply', observations: [], next: { step: 'pay' } };
    const isNew = this.records[account] === 'none' || this.desk.steps.pay === 'never';
    if (fate === 'refused') {
      if (this.records[account] === 'none' && dice % 4 === 1) this.records[account] = 'failed';
      return { kind: 'refused', failure: failure('provider_float_low') };
    }
    if (isNew) [this.records[account], this.payments] = ['pending', this.payments + 1];
    const observations = [{ about: [], ...FINDINGS[this.records[account]] }];
    return fate === 'reply' ? { kind: 'reply', observations } : { kind: 'unknown' };
  }

  work(dice) {
    const move = this.desk.due(ID);
    if (!move) return;
    const before = structuredClone(this.transfer.attempts);
    if (move.kind === 'query') {
      this.desk.ask(
        ID,
        dice % 5 === 4 ? undefined : FINDINGS[this.records[before[move.attempt].account]],
        move.attempt,
      );
    } else {
      const mark = this.desk.mark(ID, this.route[(dice >> 3) % this.route.length]);
      if (mark) this.replies.push([mark, this.carry(mark, dice)]);
    }
    // A move that is due must change something. Otherwise its worker would repeat it for ever.
    expect(this.transfer.attempts).not.toEqual(before);
  }

  reply(dice) {
    const [reply] = this.replies.splice(dice % (this.replies.length || 1), 1);
    // Lost in a crash, committed once, or committed again for want of an acknowledgement.
    for (let commits = reply ? [0, 1, 1, 1, 2][dice % 5] : 0; commits > 0; commits--) this.desk.record(...reply);
  }

  settle(dice) {
    const account = this.route.find((id) => this.records[id] === 'pending');
    if (!account) return;
    this.records[account] = dice % 3 ? 'paid' : 'failed';
    if (dice % 2) this.desk.hear(ID, FINDINGS[this.records[account]], account);
  }

  wait(dice) {
    this.desk.now += [1000, 3500, 9000, 70_000][dice % 4];
  }

  cancel(dice) {
    if (this.transfer.status !== 'initiated' || dice % 4) return;
    this.wasCancelled = true;
    this.desk.change((draft) => closeUnsent(draft, draft.edit(ID), 'cancelled', ''));
  }

  restore() {
    if (!this.goBack) return void (this.goBack = this.desk.backUp());
    this.replies = [];
    this.goBack();
  }

  check() {
    const { status, openCases, settled } = this.transfer;
    const records = Object.values(this.records);
    expect(this.payments).toBeLessThanOrEqual(1);
    // Also where a restore has lost the cancel.
    if (this.wasCancelled) expect(records.filter((one) => /paid|pending/.test(one))).toEqual([]);
    if (settled > 0n) expect(records).toContain('paid');
    if (isUnpaid(status) || status === 'initiated')
      expect(records.filter((one) => /paid|pending/.test(one))).toEqual([]);
    if (isOpen(status)) expect(jobsOf(this.transfer, this.desk.now, POLICY)[0] ?? openCases[0]).toBeDefined();
  }
}

const ACTS = ['work', 'work', 'work', 'reply', 'reply', 'wait', 'wait', 'settle', 'cancel', 'restore'];

test('a payout is made at most once, is never falsely called unpaid, and is booked in the end with no callback', () => {
  const acts = fc.array(fc.tuple(fc.constantFrom(...ACTS), fc.nat(119)), { maxLength: 40, size: 'max' });
  fc.assert(
    fc.property(fc.constantFrom(...GUARDS), fc.constantFrom(['a'], ['a', 'b']), acts, (steps, route, script) => {
      const world = new World(steps, route);
      const calm = Array.from({ length: 8 }, () => [
        ['wait', 2],
        ['work', 0],
        ['reply', 1],
      ]).flat();
      for (const [act, dice] of [...script, ...calm, ['settle', 2], ...calm]) {
        world[act](dice);
        world.check();
      }
      expect(world.transfer.settled).toBe(Object.values(world.records).includes('paid') ? 10_000n : 0n);
    }),
    { seed: 5, numRuns: 200 },
  );
});

import { applyRuling } from '../../src/cases/rulings.js';
import { checkFunding, checkRefundable } from '../../src/domain/funding/commitment.js';
import { fund } from '../../src/domain/funding/follow-funding.js';
import { money } from '../../src/domain/money.js';
import { decide } from '../../src/domain/news/decide.js';
import { beginQuery, recordQuery } from '../../src/domain/queries/query-result.js';
import { treatAsMaybeSent } from '../../src/domain/sending/after-restore.js';
import { moveTo } from '../../src/domain/sending/fallback.js';
import { markSend } from '../../src/domain/sending/mark.js';
import { NAME_CHECK } from '../../src/domain/sending/name-check.js';
import { recordSend } from '../../src/domain/sending/send-result.js';
import { addAttempt } from '../../src/domain/sending/steps.js';
import { DAY } from '../../src/domain/time.js';
import { newTransfer } from '../../src/domain/transfer/transfer.js';
import { applyDeadlines } from '../../src/domain/work/deadlines.js';
import { movesOf } from '../../src/domain/work/moves.js';
import { Group } from '../../src/store/group.js';

export const POLICY = {
  firstAfterMs: 1000,
  maxIntervalMs: 8000,
  reviewAfterMs: 60_000,
  providerTimeoutMs: 1000,
  refundAfterMs: 8000,
};
export const GUARDED = { sameKeyForMs: 30 * DAY };
export const gbp = (amount) => money(`${amount}`, 'GBP');

const facts = (id) => ({ id, mode: 'test', watch: {} });

/** Takes transfers through the rules one commit at a time, as the workers do. `steps` gives each step's guard. */
export class Desk {
  state = {
    transfers: new Map(),
    refundIds: new Map(),
    owners: new Map(),
    usage: new Map(),
    storedCallbacks: new Set(),
  };
  events = [];
  postings = [];
  cases = [];
  now = 1000;
  marks = 0;

  constructor(steps = { pay: GUARDED }) {
    this.steps = steps;
  }

  get(id) {
    return this.state.transfers.get(id);
  }

  change(run) {
    const group = new Group(this.state, this.now++, POLICY);
    const result = group.add({ decide: run });
    this.events.push(...group.events);
    this.cases.push(...group.cases);
    this.postings.push(...group.postings);
    return result;
  }

  /** For GBP 100 at account `a`, unless the fields or the route say otherwise. */
  start(id, type, { route = ['a'], restoredTo, ...fields } = {}) {
    const placements = route.map((account) => ({ account, key: id, first: Object.keys(this.steps)[0] }));
    const usual = { appId: 'app', account: route[0], mode: 'test', currency: 'GBP', amount: 10_000n, fingerprint: id };
    const plans = { attempts: [], expiresAt: this.now + DAY, placements: route.length > 1 ? placements : undefined };
    this.change((draft) => {
      const transfer = draft.add(newTransfer(draft.now, { id, type, ...usual, ...plans, ...fields }), '');
      addAttempt(draft, transfer, type, placements[0]);
      if (transfer.funding) checkFunding(draft, transfer, transfer.funding);
      if (transfer.parentId && draft.peek(transfer.parentId).funded)
        checkRefundable(draft, draft.peek(transfer.parentId), false);
      fund(draft, transfer);
      if (restoredTo !== undefined) treatAsMaybeSent(draft, transfer, restoredTo, () => this.steps);
    });
  }

  mark(id, account) {
    const order = { id: `mark ${this.marks++}`, resendOf: (step) => this.steps[step] ?? 'harmless' };
    return this.change((draft) => {
      const transfer = draft.edit(id);
      moveTo(draft, transfer, account);
      return markSend(draft, transfer, transfer.main, order);
    });
  }

  record(mark, result) {
    const { account } = this.get(mark.transferId).attempts[mark.attempt];
    this.change((draft) => recordSend(draft, mark, result, facts(account)));
  }

  /** Sends it, and the reply says this. */
  send(id, finding) {
    this.record(this.mark(id), { kind: 'reply', observations: [{ about: [], ...finding }] });
  }

  /** It comes in a callback, unless `report` says otherwise. */
  hear(id, finding, account = 'a', report = {}) {
    const observations = [{ about: [{ kind: 'key', value: id }], ...finding }];
    return this.change((draft) =>
      decide(draft, { source: 'callback', account: facts(account), observations, ...report }),
    );
  }

  /** Begins a query, and returns the way to answer it. Without a finding, the query fails. */
  beginAsking(transferId, attempt = 0) {
    const query = beginQuery(this.get(transferId), attempt, this.now);
    const { account } = this.get(transferId).attempts[attempt];
    return (finding) => {
      const answer = finding && { observations: [{ about: [], ...finding }] };
      this.change((draft) => recordQuery(draft, query, answer, facts(account)));
    };
  }

  ask(transferId, finding, attempt = 0) {
    this.beginAsking(transferId, attempt)(finding);
  }

  /** Operators decide. */
  rule(id, ruling) {
    this.change((draft) => applyRuling(draft, draft.edit(id), `${this.now}`, ruling, facts(this.get(id).account)));
  }

  /** An operator closes an open case. */
  dismiss(id, key) {
    const { summary } = this.cases.findLast((change) => change.opens && change.key === `${id}:${key}`);
    this.change((draft) => draft.dismissCase(draft.edit(id), key, summary, ''));
  }

  due(id) {
    this.change((draft) => applyDeadlines(draft, draft.edit(id)));
    return movesOf(this.get(id), this.now, POLICY).find(({ at }) => at <= this.now);
  }

  /** Takes a backup. Returns a function that restores it, and then does what `momogate recover` does. */
  backUp() {
    const [copy, at] = [structuredClone(this.state), this.now];
    return () => {
      this.state = structuredClone(copy);
      for (const id of copy.transfers.keys())
        this.change((draft) =>
          treatAsMaybeSent(draft, draft.edit(id), at, () => ({ ...this.steps, [NAME_CHECK]: 'harmless' })),
        );
    };
  }
}

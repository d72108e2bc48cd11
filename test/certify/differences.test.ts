import { readFileSync } from 'node:fs';
import { afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { judgeFacts } from '../../src/certify/facts.js';
import { money } from '../../src/domain/money.js';
import { readPhone } from '../../src/domain/phone.js';
import { testOnServer, useRig } from '../support/rig.js';
import { flowWithCode } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { readings } from './replaying.js';
import { only, run } from './runs.js';

const rig = useRig({
  accounts: {
    'mtn-momo': {},
    mpesa: {},
    stripe: {},
    paystack: {},
    'orange-cameroon': {},
    'wrong-secret': { adapter: 'stripe', settings: { webhook_secrets: ['whsec_not_the_dashboards'] } },
    'wrong-key': { adapter: 'stripe', settings: { secret_key: 'sk_test_revoked' } },
    'pay-bill': { adapter: 'mpesa', incoming_app: 'remit' },
  },
});
beforeAll(() => rig.stopInstance());

let undo = [];
afterEach(() => {
  for (const restore of undo.toReversed()) restore();
  undo = [];
});

/** Changes a simulator for one test, and gives the payments that it has made since. */
function bend(id, changes = () => ({})) {
  const sim = rig.sims[id];
  const before = sim.payments.length;
  for (const [name, value] of Object.entries(changes(sim))) {
    const usual = sim[name];
    undo.push(() => (sim[name] = usual));
    sim[name] = value;
  }
  return () => sim.payments.slice(before);
}

/** It takes each request for a new one, and reports on the latest. */
const forgetful = (sim) => {
  const { byKey } = sim;
  let sending = false;
  return {
    interfere: (ctx) => void (sending = ctx.method === 'POST'),
    byKey: (key) => (sending ? undefined : byKey(key)),
  };
};

/** It reports our own figure, and moves a hundred times that. */
const inHundreds = (sim) => ({
  interfere(ctx) {
    const availableBalance = `${(sim.balanceOf('XAF') / 1000n) * 100n}`;
    return ctx.path.endsWith('/balance') ? { status: 200, body: { availableBalance, currency: 'XAF' } } : undefined;
  },
});

describe('a provider that differs', () => {
  test('has no guard against repeats', async () => {
    const made = bend('mtn-momo', forgetful);
    const found = await run(rig, 'mtn-momo', { skip: only('payout') });
    expect(made().map(({ kind }) => kind)).toEqual(['payout', 'payout']);
    expect(found).toMatchObject({ result: 'failed', repeat_guard: { payout: 'absent' } });
    expect(found.failures).toEqual({ 'payout.repeat': expect.stringMatching(/No guard against repeats.*pay twice/) });
    const facts = judgeFacts(readFileSync('providers/mtn-momo/README.md', 'utf8'), '', 'XAF', found.checks);
    expect(facts.filter(({ result }) => result === 'failed')).toMatchObject([
      { fact: expect.stringMatching(/remembered/) },
    ]);
  });

  test('has no guard, and no balance to show it', async () => {
    bend('mtn-momo', forgetful);
    const found = await run(rig, 'mtn-momo', { skip: [...only('payout'), 'balance'] });
    expect(found.failures).toEqual({ 'payout.repeat': expect.stringMatching(/it took the repeat for a new payment/) });
  });

  test('has no guard where the gateway relies on none', async () => {
    const found = await run(rig, 'mpesa', { skip: only('collection') });
    expect(found).toMatchObject({ result: 'passed', repeat_guard: { collection: 'absent', payout: 'not_shown' } });
  });

  test('has another amount scale, and echoes our figure', async () => {
    bend('mtn-momo', inHundreds);
    const found = await run(rig, 'mtn-momo', { skip: only('payout') });
    expect(found.results['payout.amount']).toBe('passed');
    expect(found.failures).toEqual({
      'payout.balance': expect.stringMatching(/XAF 100 moved the balance by XAF 10000: .*another amount scale/),
    });
  });

  test('has another amount scale that only the person can see', async () => {
    const skip = only('collection');
    const unseen = await run(rig, 'orange-cameroon', { skip });
    expect(unseen.results).toMatchObject({ 'collection.balance': 'not_tried', 'collection.seen': 'not_tried' });
    const typed = ['10,000', '10000'];
    const seen = await run(rig, 'orange-cameroon', { skip, answers: () => typed.shift() });
    expect(seen.failures).toEqual({
      'collection.seen': expect.stringMatching(/saw XAF 10000: .*another amount scale/),
    });
  });

  test('states another amount', async () => {
    bend('mtn-momo', () => ({ script: () => ({ outcome: 'wrong_amount' }) }));
    const found = await run(rig, 'mtn-momo', { skip: [...only('payout'), 'balance'] });
    expect(found.failures).toEqual({ 'payout.amount': 'XAF 100 was asked for, and the provider states XAF 10.' });
  });

  test('answers with an unknown code, which the transcript keeps', async () => {
    bend('mtn-momo', () => ({ reword: (text) => text.replace('"SUCCESSFUL"', '"PARKED_AT_SWITCH"') }));
    const found = await run(rig, 'mtn-momo', { skip: only('payout'), waitMs: 1500 });
    expect(found.unlisted_codes).toEqual(['PARKED_AT_SWITCH']);
    expect(found.failures).toEqual({
      payout: expect.stringMatching(/No outcome came in time.*PARKED_AT_SWITCH/),
      codes: expect.stringMatching(/does not list "PARKED_AT_SWITCH"/),
    });
    expect(found.payments).toMatchObject([{ name: 'payout', state: 'open' }]);
    const { now } = await readings(await found.transcript());
    expect(now.flatMap(({ read }) => read)).toContainEqual(expect.stringContaining('unlisted PARKED_AT_SWITCH'));
  });

  test("answers with a code that the account's file gives a meaning", async () => {
    bend('mtn-momo', () => ({ reword: (text) => text.replace('"FAILED"', '"BOUNCED"') }));
    const codes = { BOUNCED: { failure: 'declined_by_customer', confirmed: true } };
    const change = ({ accounts }) =>
      Object.assign(
        accounts.find(({ id }) => id === 'mtn-momo'),
        { codes },
      );
    const found = await run(rig, 'mtn-momo', { skip: only('decline'), change });
    expect(found).toMatchObject({ result: 'passed', results: { decline: 'passed', codes: 'passed' } });
  });

  test('sends no callbacks', async () => {
    bend('mtn-momo', () => ({ script: () => ({ loseCallbacks: true }) }));
    const found = await run(rig, 'mtn-momo', { skip: only('collection') });
    expect(found.failures).toEqual({ callbacks: expect.stringMatching(/None was accepted/) });
  });

  test('pays what should be declined', async () => {
    bend('mtn-momo', () => ({ script: () => ({}) }));
    const found = await run(rig, 'mtn-momo', { skip: only('decline') });
    expect(found.failures).toEqual({ decline: expect.stringMatching(/reads as paid/) });
  });

  test('puts names in fields that nobody foresaw, and the transcript has none', async () => {
    const extra = '"holder":"Nnamdi Ngũgĩ","note":"to nnamdi@mailbox.example at 0670 55 01 99","born":19850412,';
    bend('mtn-momo', () => ({ reword: (text) => text.replace(/^{(?=.*"status")/, `{${extra}`) }));
    const found = await run(rig, 'mtn-momo', { skip: only('payout') });
    const text = JSON.stringify(await found.transcript());
    expect(text).toMatch(/"holder":"\w{6} \w{5}"/);
    expect(text).not.toMatch(/nnamdi|Ngũgĩ|mailbox|0670 55|19850412/i);
  });
});

describe('an account that is set up wrongly', () => {
  test('has a wrong webhook secret', async () => {
    const found = await run(rig, 'wrong-secret', { skip: only('collection') });
    expect(found.failures).toEqual({ 'collection.proof': expect.stringMatching(/signature is missing or wrong/) });
  });

  test('has refused credentials, and nothing is sent', async () => {
    const found = await run(rig, 'wrong-key');
    expect(Object.keys(found.failures)).toEqual(['credentials']);
    expect(rig.sims['wrong-key'].payments).toEqual([]);
  });

  test('credits unasked payments to an app, and is not collected through', async () => {
    const found = await run(rig, 'pay-bill');
    expect(found.results).toMatchObject({ collection: 'not_tried', decline: 'not_tried', payout: 'passed' });
    expect(rig.sims['pay-bill'].payments.map(({ kind }) => kind)).toEqual(['payout']);
  });
});

describe('a run', () => {
  test("passes on the payer's code, and keeps it out of the transcript", async () => {
    const { code } = flowWithCode(rig.sims.paystack);
    const party = { phone: readPhone('+233200000001'), network: 'telecel' };
    const answers = (question) => (question.endsWith('Code:') ? code : undefined);
    const found = await run(rig, 'paystack', { skip: only('collection'), party, answers });
    expect(found).toMatchObject({ result: 'passed', payments: [{ state: 'paid' }] });
    expect(JSON.stringify(await found.transcript())).not.toContain(`"${code}"`);
  });

  test('sends nothing again when a reply is lost', async () => {
    const made = bend('orange-cameroon', () => ({ script: () => ({ reply: 'lost' }) }));
    const found = await run(rig, 'orange-cameroon', { skip: [...only('payout'), 'repeat'] });
    expect(found.results.payout).toBe('passed');
    expect(made()).toHaveLength(1);
  });

  test("turns away others' callbacks, and once stopped sends no more", async () => {
    const made = bend('stripe', () => ({ script: () => ({ outcome: 'hang' }) }));
    const stop = new AbortController();
    const running = run(rig, 'stripe', { stopping: stop.signal });
    await eventually(() => expect(made()).toHaveLength(1));
    const sim = rig.sims.stripe;
    const [parcel] = sim.parcels(
      { ...made()[0], id: 'pi_other', key: 'other', data: {}, state: 'succeeded' },
      'succeeded',
    );
    expect((await sim.courier.deliver(parcel, 99)).status).toBe(503);
    stop.abort();
    expect(await running).toMatchObject({ result: 'incomplete', payments: [{ name: 'collection', state: 'open' }] });
    expect(made()).toHaveLength(1);
  });
});

describe('with real money', () => {
  const account = (config) => config.accounts.find(({ id }) => id === 'mtn-momo');
  const live = { change: (config) => (account(config).mode = 'live'), declining: undefined, skip: ['decline'] };
  // The account says `mode: test`, but its base_url is the adapter's live host.
  const onLiveHost = {
    ...live,
    change(config) {
      const { adapter, base_url } = account(config);
      account(config).adapter = { ...adapter, baseUrl: (mode) => (mode === 'live' ? base_url : 'http://127.0.0.1:1') };
    },
  };

  test.each([
    ['nobody confirms', {}, /not confirmed/],
    ['the answer is only yes', { answers: () => 'yes' }, /not confirmed/],
    ['another amount is confirmed', { confirmation: 'XAF 1000' }, /not confirmed/],
    ['the amount is large', { amount: money('10001', 'XAF'), confirmation: 'XAF 10001' }, /XAF 10000 at most/],
    ['a test number is given', { confirmation: 'XAF 100', declining: {} }, /could be a real one/],
  ])('nothing is sent if %s', async (_, terms, message) => {
    const before = rig.sims['mtn-momo'].requests.length;
    await expect(run(rig, 'mtn-momo', { ...onLiveHost, ...terms })).rejects.toThrow(message);
    expect(rig.sims['mtn-momo'].requests).toHaveLength(before);
  });

  testOnServer('each payment is sent once, and never repeated', async () => {
    const made = bend('mtn-momo', forgetful);
    const before = rig.sims['mtn-momo'].requests.length;
    const answers = (question) => (question.startsWith('Type') ? 'xaf 100' : '100');
    const found = await run(rig, 'mtn-momo', { ...live, answers, skip: only('collection', 'payout') });
    expect(found).toMatchObject({ result: 'passed', real_money: true, repeat_guard: { payout: 'not_shown' } });
    expect(made().map(({ kind, amount }) => [kind, amount])).toEqual([
      ['collection', 100_000n],
      ['payout', 100_000n],
    ]);
    const sends = rig.sims['mtn-momo'].requests.slice(before).filter(({ headers }) => headers['x-reference-id']);
    expect(sends).toHaveLength(2);
  });

  test('nothing is paid out once a collection has shown another scale', async () => {
    const made = bend('mtn-momo');
    const found = await run(rig, 'mtn-momo', { ...onLiveHost, confirmation: 'XAF 100', answers: () => '10000' });
    expect(found.results).toMatchObject({ 'collection.seen': 'failed', refund: 'not_tried', payout: 'not_tried' });
    expect(made().map(({ kind }) => kind)).toEqual(['collection']);
  });
});

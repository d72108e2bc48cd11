import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from '@jest/globals';
import { adapters } from '../../providers/index.js';
import { listCodes } from '../../src/codes/list.js';
import { keepable, sampleOf } from '../../src/codes/sample.js';
import { MOST_CODES } from '../../src/codes/tally.js';
import { loadConfig } from '../../src/config/load.js';
import { queryNow } from '../../src/reconcile/query.js';
import { INSTANCES, useConsole } from '../console/visitor.js';
import { momogateOn } from '../support/cli.js';
import { testOnServer } from '../support/rig.js';
import { flowOf } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { CONFIRMED, failedAs, map, seenIn } from './operator.js';

const MTN = 'mtn-momo';

describe('with queries that have backed off', () => {
  const desk = useConsole({
    accounts: { [MTN]: {} },
    instances: INSTANCES,
    gateway: { reconcile: { first_after: '1h', max_interval: '2h', review_after: '1s' } },
  });
  const { rig } = desk;

  testOnServer(
    'a made-up code strands ten payouts, and is found and mapped without a restart',
    async () => {
      rig.sims[MTN].reword = (text) => text.replaceAll('ON_HOLD', 'SWITCH_SAID_NO');
      const stuck = await desk.begin(MTN, 'payout', { outcome: 'hang' });
      const payouts = [];
      while (payouts.length < 10) payouts.push(await desk.begin(MTN, 'payout', { outcome: 'unlisted' }));
      await eventually(() =>
        expect(payouts.flatMap(desk.paymentsOf).map(({ state }) => state)).toEqual(Array(10).fill('unlisted')),
      );
      for (const { id } of payouts) await queryNow(rig.gateway, id, 'ama');
      await eventually(async () => expect(await listCodes(rig.gateway)).toMatchObject([{ waiting: 10 }]));
      await eventually(async () => expect(await rig.openCases()).toHaveLength(11));

      expect((await desk.ama.open('/cases')).text).toContain(`unlisted code SWITCH_SAID_NO ${MTN} 10`);
      expect((await desk.ama.open(`/cases/no_answer?account=${MTN}&code=SWITCH_SAID_NO`)).text).toContain(
        '10 open cases',
      );
      expect((await desk.ama.open('/codes')).text).toContain('"SWITCH_SAID_NO": pending');
      const metrics = (await desk.ama.open('/metrics')).html;
      expect(metrics).toContain(`momogate_unlisted_codes{account="${MTN}"} 1`);
      expect(metrics).toContain(`momogate_open_cases{account="${MTN}",kind="no_answer"} 11`);

      const { stdout } = await momogateOn(rig, 'providers', 'codes');
      const pasted = stdout.slice(stdout.indexOf('codes:\n')).replace(/pending +# or /, '');
      appendFileSync(join(rig.directory, 'providers', `${MTN}.yaml`), pasted);
      for (const service of rig.services) expect(await service.reload()).toBe(true);

      const failure = { code: 'declined_by_provider', certainty: 'unconfirmed' };
      for (const { id } of payouts) await rig.until(id, { status: 'failed', failure });
      expect(payouts.flatMap(desk.paymentsOf)).toHaveLength(10);
      expect(await rig.openCases()).toHaveLength(1);
      expect((await rig.transfer(stuck.id)).status).toBe('pending');
    },
    120_000,
  );
});

describe('where a code was seen', () => {
  const desk = useConsole({
    accounts: { [MTN]: {}, mpesa: {}, pawapay: {}, spare: { adapter: MTN } },
    instances: INSTANCES,
    gateway: { routes: [{ provider: MTN, fallbacks: ['spare'] }] },
  });
  const { rig } = desk;
  const isSend = ({ method, path }) => method === 'POST' && /transfer$|payouts$/.test(path);
  const isQuery = ({ method, path }) => method === 'GET' && /(transfer|payouts)\//.test(path);
  const error = (code, status = 500) => ({ status, body: { code, message: 'For Ama Mensah, 233241234567' } });
  const statusOf = async ({ id }) => (await rig.transfer(id)).status;

  /** Waits until the worker has done all that it will with the code's meaning. */
  const meaningWasTried = async ({ id }) => {
    await rig.queried(id, 3);
    await eventually(async () =>
      expect(await rig.sql('select from unlisted_waits where transfer_id = $1 and meaning is null', [id])).toEqual([]),
    );
  };

  afterEach(() => {
    for (const sim of Object.values(rig.sims))
      Object.assign(sim, { interfere: () => undefined, reword: (text) => text });
  });

  test("a failed query's error never fails a payout", async () => {
    rig.sims[MTN].failNext(error('LOOKUP_DOWN'), 1000, isQuery);
    const payout = await desk.begin(MTN, 'payout', {});
    const found = await seenIn(rig, MTN, 'LOOKUP_DOWN', 'query_error');
    expect(found).toMatchObject({ yaml: null, seen_in: [{ sample: 'HTTP 500 {"code":"LOOKUP_DOWN","message":"…"}' }] });
    await map(rig, MTN, { LOOKUP_DOWN: CONFIRMED });
    await meaningWasTried(payout);
    expect(await statusOf(payout)).toBe('pending');
    rig.sims[MTN].interfere = () => undefined;
    await desk.playerAt(MTN).expectPaidOnce(payout);
  });

  test('nor does that of a query which an adapter makes within a send', async () => {
    await map(rig, 'pawapay', { INNER: CONFIRMED });
    const inner = { status: 500, body: { failureReason: { failureCode: 'INNER' } } };
    rig.sims.pawapay.interfere = (ctx) => (isQuery(ctx) ? inner : undefined);
    const payout = await desk.begin('pawapay', 'payout', { reply: 'error', loseCallbacks: true });
    await seenIn(rig, 'pawapay', 'INNER', 'query_error');
    await meaningWasTried(payout);
    rig.sims.pawapay.interfere = () => undefined;
    await desk.playerAt('pawapay').expectPaidOnce(payout);
  });

  test.each([500, 400])('the answer to a resend (HTTP %i) says nothing of the send before it', async (status) => {
    const code = `RESEND_${status}`;
    await map(rig, MTN, { [code]: CONFIRMED });
    let sends = 0;
    rig.sims[MTN].interfere = (ctx) =>
      isQuery(ctx) ? 'html' : isSend(ctx) && sends++ ? error(code, status) : undefined;
    const payout = await desk.begin(MTN, 'payout', { reply: 'lost', loseCallbacks: true });
    await seenIn(rig, MTN, code, 'resend');
    await seenIn(rig, MTN, '(HTTP 502)', 'unreadable_query');
    await rig.queried(payout.id, 6);
    expect(await statusOf(payout)).toBe('pending');
    rig.sims[MTN].interfere = () => undefined;
    await desk.playerAt(MTN).expectPaidOnce(payout);
  });

  test('a code that answered every send settles the payout, and later ones at once', async () => {
    rig.sims[MTN].failNext(error('NO_ROUTE'), 1000, isSend);
    const payout = await desk.begin(MTN, 'payout', {});
    await seenIn(rig, MTN, 'NO_ROUTE', 'resend');
    await map(rig, MTN, { NO_ROUTE: CONFIRMED });
    await rig.until(payout.id, failedAs('confirmed'));
    const next = await desk.begin(MTN, 'payout', {});
    await rig.until(next.id, failedAs('confirmed'));
    expect([payout, next].flatMap(desk.paymentsOf)).toEqual([]);
  });

  test('only a confirmed meaning lets the next account of a route pay', async () => {
    const { request } = flowOf(rig.sims[MTN], 'payout');
    await map(rig, MTN, {
      MAYBE: { failure: 'provider_unavailable' },
      SURELY: { failure: 'provider_unavailable', confirmed: true },
    });
    rig.sims[MTN].failNext(error('MAYBE'), 1, isSend);
    const doubtful = await rig.start({ ...request, provider: undefined, amount: '11' });
    await rig.until(doubtful.id, { status: 'failed', provider: MTN, failure: { certainty: 'unconfirmed' } });
    expect(rig.sims.spare.payments).toEqual([]);
    rig.sims[MTN].failNext(error('SURELY'), 1, isSend);
    const refused = await rig.start({ ...request, provider: undefined, amount: '12' });
    await rig.until(refused.id, { status: 'succeeded', provider: 'spare' });
    expect(rig.sims.spare.payments).toHaveLength(1);
  });

  test('a reload of one instance is enough', async () => {
    const payout = await desk.begin(MTN, 'payout', { outcome: 'unlisted' });
    await seenIn(rig, MTN, 'ON_HOLD', 'query');
    rig.accountFiles[MTN].codes = { ON_HOLD: CONFIRMED };
    rig.writeConfig();
    expect(await rig.services.at(-1).reload()).toBe(true);
    await rig.until(payout.id, failedAs('confirmed'));
  });

  test('a code that only a callback told settles the payout, unless it has been paid since', async () => {
    const sim = rig.sims.mpesa;
    let queriesAreDown = true;
    sim.interfere = ({ path }) => (queriesAreDown && /transactionstatus/i.test(path) ? 'error' : undefined);
    const payout = await desk.begin('mpesa', 'payout', { outcome: 'unlisted' });
    await seenIn(rig, 'mpesa', '7431', 'callback');
    await map(rig, 'mpesa', { 7431: 'pending' });
    await meaningWasTried(payout);
    expect(await statusOf(payout)).toBe('pending');
    await map(rig, 'mpesa', { 7431: CONFIRMED });
    await rig.until(payout.id, failedAs('confirmed'));

    sim.reword = (text) => text.replace(/("ResultCode":"?)7431/, '$17432');
    const paid = await desk.begin('mpesa', 'payout', { outcome: 'unlisted' });
    await seenIn(rig, 'mpesa', '7432', 'callback');
    const [payment] = desk.paymentsOf(paid);
    payment.behaviour.loseCallbacks = true;
    sim.move(payment, 'succeeded');
    queriesAreDown = false;
    await map(rig, 'mpesa', { 7432: CONFIRMED });
    await desk.playerAt('mpesa').expectPaidOnce(paid);
  });

  test('a meaning overrides no listed code, and no outcome', async () => {
    await map(rig, MTN, { SUCCESSFUL: CONFIRMED, PENDING: CONFIRMED, FAILED: 'pending' });
    await desk.playerAt(MTN).expectPaidOnce(await desk.begin(MTN, 'payout', { settleAfterMs: 500 }));

    rig.sims[MTN].reword = (text) => text.replace(/"reason":("[^"]*"|\{[^}]*\})/, '"reason":"NEW_REASON"');
    const first = await desk.begin(MTN, 'payout', { outcome: 'decline' });
    const { failure } = await rig.until(first.id, 'failed');
    await seenIn(rig, MTN, 'NEW_REASON', 'failure_reason');
    await map(rig, MTN, { NEW_REASON: CONFIRMED });
    await rig.until((await desk.begin(MTN, 'payout', { outcome: 'decline' })).id, failedAs('confirmed'));
    await rig.queried(first.id, 1, () => queryNow(rig.gateway, first.id, 'ama'));
    expect((await rig.transfer(first.id)).failure).toEqual(failure);
  });

  test('a callback that cannot be read is counted, without its text', async () => {
    const { callbackUrl } = rig.setup.accounts.get('mpesa');
    await rig.http('POST', callbackUrl, { body: '<p>Ama Mensah</p>' });
    const found = await seenIn(rig, 'mpesa', '(unreadable)', 'unreadable_callback');
    expect(JSON.stringify(found)).not.toContain('Mensah');
  });

  test('a provider that invents codes fills a bounded list, and every one is counted', async () => {
    const seen = (code) =>
      rig.gateway.signals.emit('unlisted', { account: 'inventor', code, place: 'query', sample: '' });
    for (const round of [1, 2]) {
      seen('REAL');
      seen('REAL');
      for (let n = 0; n < 498; n++) seen(`E${round}_${n}`);
      await eventually(async () => {
        const counts = (await listCodes(rig.gateway, 'inventor')).map(({ count }) => count);
        expect(counts.reduce((a, b) => a + b, 0)).toBe(500 * round);
        expect(counts).toHaveLength(MOST_CODES + 1);
      });
    }
    expect((await seenIn(rig, 'inventor', 'REAL', 'query')).count).toBe(4);
  });

  test('nothing personal is kept of a code or a body', () => {
    const { redactor, secrets } = rig.setup.accounts.get(MTN);
    const unfit = [
      'No wallet 233241234567',
      '024 123 4567',
      'ama@example.com',
      'Held for Ama Mensah today',
      secrets[0],
    ];
    expect(unfit.filter((code) => keepable(code, redactor))).toEqual([]);
    const fit = ['DP00800001001', '500.003.02', 'Under Inspection', '7431'];
    expect(fit.map((code) => keepable(code, redactor))).toEqual(fit);
    const received = JSON.stringify({ to: [{ msisdn: 233241234567, who: 'Ama' }], 'ama@example.com': 1, code: 7431 });
    expect(sampleOf({ received }, '7431')).toBe('{"to":[{"msisdn":"…","who":"…"}],"…":"…","code":"7431"}');
  });

  test.each([
    ['succeeded', /codes\.X: can never mean success/],
    [{ failure: 'nonsense' }, /codes\.X.*one of: insufficient_funds/],
    [{ confirmed: true }, /codes\.X.*one of: insufficient_funds/],
    [{ failure: 'wrong_pin', confirmed: 'maybe' }, /codes\.X.*true or false/],
    [{ failure: 'wrong_pin', confirm: true }, /codes\.X.*confirmed/],
    ['failed', /codes\.X: must be pending, or a failure/],
  ])('the meaning %j is refused, with the fix', (meaning, message) => {
    rig.accountFiles.pawapay.codes = { X: meaning };
    rig.writeConfig();
    expect(() => loadConfig(rig.directory, adapters, { PORT: '0' })).toThrow(message);
  });
});

import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import {
  ConnectionError,
  hasCertainlyFailed,
  Momogate,
  OutcomeUnknownError,
  ProblemError,
} from '../../src/client/index.js';
import { API_KEY, useRig } from '../support/rig.js';
import { cardPayment, flowWithCode, MTN, mtnPayout } from '../support/samples.js';
import { eventually, latch } from '../support/waiting.js';
import { startRelay } from './relay.js';

const rig = useRig({ accounts: { ...MTN, stripe: {}, paystack: {} } });
let relay;
beforeAll(async () => (relay = await startRelay(rig.setup.urls.publicUrl)));
beforeEach(() => relay.script());
afterAll(() => relay.stop());

const client = (options) => new Momogate({ url: `${relay.url}/`, apiKey: API_KEY, firstPauseMs: 1, ...options });
const errorOf = (promise) =>
  promise.then(
    () => undefined,
    (error) => error,
  );
const all = async (iterator) => {
  const items = [];
  for await (const item of iterator) items.push(item);
  return items;
};

/** A payout that can be started any number of times, under one key. */
function newPayout(fields) {
  const key = randomUUID();
  const before = rig.sims.mtn.payments.length;
  const start = (momogate = client(), options = {}) =>
    momogate.startTransfer({ ...mtnPayout, reference: key, ...fields }, { idempotencyKey: key, ...options });
  return { key, start, paid: () => rig.sims.mtn.payments.length - before };
}

const loseAnswer = (_call, forward) => forward().then(() => undefined);
const neverAnswer = (_call, forward) => forward().then(() => latch().opened);
const page = (status, headers) => () => ({ status, headers: { 'content-type': 'text/html', ...headers }, body: '<p>' });
const problem = (status, code, headers) => () => ({
  status,
  headers: { 'content-type': 'application/problem+json', ...headers },
  body: JSON.stringify({ type: `urn:momogate:problem:${code}`, status, code, detail: 'No.' }),
});
const cutShort = async (_call, forward) => ({ ...(await forward()), body: '{"id": "tr_' });

describe('retries', () => {
  test('pay once through a lost answer, an error page, a 503 and a cut body, with one key and one body', async () => {
    const { key, start, paid } = newPayout();
    relay.script(loseAnswer, page(502), problem(503, 'unavailable'), cutShort);
    await rig.until((await start()).id, 'succeeded');
    expect(relay.calls.map(({ headers }) => headers['idempotency-key'])).toEqual(Array(5).fill(key));
    expect([new Set(relay.calls.map(({ body }) => body)).size, paid()]).toEqual([1, 1]);
  });

  test('that run out say that the outcome is unknown, and the key then finds the payout', async () => {
    const { key, start, paid } = newPayout();
    relay.script(loseAnswer, loseAnswer);
    const error = await errorOf(start(client({ retries: 1 })));
    expect(error).toBeInstanceOf(OutcomeUnknownError);
    expect([error.idempotencyKey, error.message, relay.calls.length]).toEqual([key, expect.stringContaining(key), 2]);
    await rig.until((await start()).id, 'succeeded');
    expect(paid()).toBe(1);
  });

  test.each([
    ['a 401', problem(401, 'unauthorized')],
    ['a 429', problem(429, 'rate_limited')],
    ["a proxy's 422", page(422)],
    ['a redirect', page(307, { location: '/v1/transfers' })],
    ['a 200 that is not JSON', page(200)],
  ])('never take %s after a lost answer for a refusal', async (_name, second) => {
    const { start, paid } = newPayout();
    relay.script(loseAnswer, second);
    expect(await errorOf(start(client({ retries: 1 })))).toBeInstanceOf(OutcomeUnknownError);
    expect(relay.calls).toHaveLength(2);
    await eventually(() => expect(paid()).toBe(1));
  });

  test('end at a refusal, even after a lost answer', async () => {
    const { start, paid } = newPayout({ amount: '0.5' });
    relay.script(loseAnswer);
    const error = await errorOf(start());
    expect(error).toBeInstanceOf(ProblemError);
    expect(error).toMatchObject({ status: 422, code: 'invalid_request', problem: { errors: [{ field: 'amount' }] } });
    expect([relay.calls.length, paid()]).toEqual([2, 0]);
  });

  test.each([
    ['seconds', () => '1'],
    ['a date', () => new Date(Date.now() + 2100).toUTCString()],
  ])('wait for a Retry-After in %s', async (_name, retryAfter) => {
    relay.script(() => problem(429, 'rate_limited', { 'retry-after': retryAfter() })());
    await client().listProviders();
    expect(relay.calls[1].at - relay.calls[0].at).toBeGreaterThanOrEqual(990);
  });

  test('are given up, and not made early, when Retry-After is long', async () => {
    relay.script(problem(429, 'rate_limited', { 'retry-after': '3600' }));
    expect(await errorOf(newPayout().start())).toMatchObject({ name: 'ProblemError', code: 'rate_limited' });
    expect(relay.calls).toHaveLength(1);
  });

  test('of a read end in a connection error, after a timeout too', async () => {
    relay.script(page(504), page(504));
    expect(await errorOf(client({ retries: 1 }).listProviders())).toBeInstanceOf(ConnectionError);
    expect(relay.calls).toHaveLength(2);
    relay.script(neverAnswer);
    const error = await errorOf(client({ retries: 0, timeoutMs: 300 }).listProviders());
    expect(error).toBeInstanceOf(ConnectionError);
    expect(error.message).toContain('300 ms');
  });

  test('stop at an abort, which leaves a write unknown', async () => {
    const { start, paid } = newPayout();
    const abort = new AbortController();
    relay.script((_call, forward) => forward().then(() => (abort.abort(), latch().opened)));
    expect(await errorOf(start(client(), { signal: abort.signal }))).toBeInstanceOf(OutcomeUnknownError);
    expect(await errorOf(start(client(), { signal: abort.signal }))).toBe(abort.signal.reason);
    expect(relay.calls).toHaveLength(1);
    await eventually(() => expect(paid()).toBe(1));
  });

  test('are never made of a one-time code', async () => {
    const { request, code } = flowWithCode(rig.sims.paystack);
    const { id } = await rig.start({ ...request, provider: 'paystack' });
    await rig.until(id, { next_action: { type: 'input' } });
    relay.script(problem(429, 'rate_limited'), loseAnswer);
    expect(await errorOf(client().submitCode(id, code))).toBeInstanceOf(ProblemError);
    const unknown = await errorOf(client().submitCode(id, code));
    expect([unknown.name, unknown.message, relay.calls.length]).toEqual([
      'OutcomeUnknownError',
      expect.stringContaining('Read the transfer'),
      2,
    ]);
    await rig.until(id, 'succeeded');
  });
});

test('it holds, captures, refunds and cancels once each, though every first answer is lost', async () => {
  const momogate = client();
  const lossy = (call) => (relay.script(loseAnswer), call());
  const hold = (idempotencyKey) =>
    lossy(() => momogate.startTransfer({ ...cardPayment, capture: 'manual' }, { idempotencyKey }));
  const [taken, dropped] = [await hold('taken'), await hold('dropped')];
  await Promise.all([taken, dropped].map(({ id }) => rig.until(id, 'authorised')));
  await lossy(() => momogate.captureTransfer(taken.id, { amount: '45.00' }));
  await lossy(() => momogate.cancelTransfer(dropped.id));
  await rig.until(taken.id, 'succeeded');
  const refund = await lossy(() =>
    momogate.startRefund(taken.id, { amount: '5.00' }, { idempotencyKey: 'part', respondAsync: true }),
  );
  expect([refund.parent_id, relay.calls[0].headers.prefer]).toEqual([taken.id, 'respond-async']);
  await rig.until(taken.id, { amount_settled: '45.00', amount_refunded: '5.00' });
  await rig.until(dropped.id, 'cancelled');
  expect(rig.sims.stripe.payments.map(({ kind, state }) => `${kind} ${state}`)).toEqual([
    'collection succeeded',
    'collection cancelled',
    'refund succeeded',
  ]);
  expect(await momogate.getTransfer(dropped.id)).toMatchObject({ id: dropped.id, status: 'cancelled' });
  expect((await momogate.getTimeline(dropped.id))[0].kind).toBe('created');
});

test('it reads accounts, balances and recipients', async () => {
  expect((await client().listProviders()).map(({ id }) => id)).toEqual(['mtn', 'stripe', 'paystack']);
  expect((await client().getBalance('mtn')).balances[0].currency).toBe('XAF');
  expect(await client().checkRecipient('mtn', { phone: '+237670000001' })).toMatchObject({
    phone: '+237670000001',
    active: true,
  });
});

test('it pages through lists and the feed, and goes on from a stored cursor', async () => {
  const ids = [];
  while (ids.length < 5) ids.push((await rig.start({ ...cardPayment, reference: 'a&b +c' })).id);
  for (const id of ids) await rig.until(id, 'succeeded');
  const listed = await all(client().listTransfers({ reference: 'a&b +c', status: undefined, limit: 2 }));
  expect([listed.map(({ id }) => id), relay.calls.length]).toEqual([ids.toReversed(), 3]);

  const { data: events } = (await rig.get('/v1/events?limit=500')).body;
  const [first] = await all(client().listEventPages({ limit: 3 }));
  const rest = await all(client().listEvents({ after: first.next, limit: 4 }));
  expect([...first.data, ...rest].slice(0, events.length)).toEqual(events);
});

test('it follows the feed past its end, until it is aborted', async () => {
  const { next: after } = (await all(client().listEventPages())).at(-1);
  const abort = new AbortController();
  const heard = [];
  relay.script();
  const following = errorOf(
    (async () => {
      for await (const { data } of client().listEvents({ after }, { pollEveryMs: 20, signal: abort.signal }))
        heard.push(data.id);
    })(),
  );
  await eventually(() => expect(relay.calls.length).toBeGreaterThan(2));
  const { id } = await rig.start(cardPayment);
  await eventually(() => expect(heard).toContain(id));
  abort.abort();
  expect((await following).name).toBe('AbortError');
});

test('a wrong argument is refused before anything is sent, and the key is never shown', async () => {
  for (const options of [
    { url: 'localhost:8080' },
    { url: undefined },
    { apiKey: undefined },
    { apiKey: 'two words' },
    { retries: Number.NaN },
  ])
    expect(() => client(options)).toThrow(new RegExp(`^${Object.keys(options)[0]} must be`));
  for (const options of [
    undefined,
    {},
    { idempotencyKey: 'dépôt' },
    { idempotencyKey: 'a ' },
    { idempotencyKey: 'k'.repeat(256) },
  ])
    await expect(client().startTransfer(mtnPayout, options)).rejects.toThrow('Give an idempotencyKey');
  for (const id of ['', '..', 'a/b', 'a?b', undefined])
    await expect(client().getTransfer(id)).rejects.toThrow('is not an id');
  expect(relay.calls).toEqual([]);
  expect(inspect(client(), { depth: 9 })).not.toContain(API_KEY);
});

test.each([
  ['failed', 'confirmed', true],
  ['expired', 'not_sent', true],
  ['cancelled', 'not_sent', true],
  ['reversed', undefined, true],
  ['failed', 'unconfirmed', false],
  ['failed', 'a word from a later version', false],
  ['failed', undefined, false],
  ['pending', undefined, false],
  ['succeeded', 'confirmed', false],
])('%s, with the certainty %s, has certainly failed: %s', (status, certainty, expected) => {
  expect(hasCertainlyFailed({ status, failure: certainty ? { certainty } : null })).toBe(expected);
});

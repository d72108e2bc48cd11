/** What a definition tells the core beside an outcome: duplicates, payees and unlisted codes. */
import { expect, test } from '@jest/globals';
import { attempt, CREDENTIALS, call, definitionWith, issuesOf, open, READ } from './bench.js';

const read = { ...READ, payee: 'to', code: 'why' };
const DEFINITION = {
  'payout.create.read': read,
  'payout.create.duplicate': { why: 'SEEN' },
  'payout.create.refused': { http_status: 400 },
  'payout.status.read': read,
  'payout.callback.read': read,
  'payout.failures': { FULL: 'limit_exceeded' },
};

const send = (...replies) => open(DEFINITION, { replies }).operation.steps.create.run(attempt());
const query = (...replies) => open(DEFINITION, { replies }).operation.query(attempt());
const shown = (state, more) => ({ ref: 'ours-1', id: '7', state, ...more });

test('a duplicate is marked, whether the reply says so or a status call shows it', async () => {
  expect(await send([400, { why: 'SEEN' }])).toMatchObject({ duplicate: true });
  expect(await send([400, { why: 'FULL' }], [200, shown('open')])).toMatchObject({ duplicate: true });
  expect(await send([200, shown('open')])).not.toHaveProperty('duplicate');
});

test('the payee is read from a reply, a status call and a callback', async () => {
  const body = shown('open', { to: '+254 7** ***999' });
  const heard = open(DEFINITION).provider.read(call(JSON.stringify(body)));
  for (const { observations } of [await send([200, body]), await query([200, body]), heard]) {
    expect(observations).toMatchObject([{ kind: 'pending', payee: '2547*****999' }]);
  }
});

test.each([
  [[200, shown('At_Switch')], 'unknown', 'At_Switch'],
  [[200, shown('no', { why: 'New_Rule' })], 'failed', 'New_Rule'],
  [[200, shown('no', { why: 'FULL' })], 'failed', undefined],
  [[503, { why: 'New_Rule' }], 'unknown', 'New_Rule'],
])('the status reply %j is %s, with the unlisted code %s', async (reply, kind, unlisted) => {
  const [news] = (await query(reply)).observations;
  expect([news.kind, news.unlisted]).toEqual([kind, unlisted]);
});

test('an error in reply to a request names its unlisted code, and throws if it has none or is throttling', async () => {
  expect(await send([400, { why: 'New_Rule' }])).toMatchObject({ refused: {}, unlisted: 'New_Rule' });
  expect(await send([503, { why: 'New_Rule' }])).toMatchObject({ observations: [{ unlisted: 'New_Rule' }] });
  await expect(send([503, {}])).rejects.toThrow('HTTP 503');
  await expect(send([429, { why: 'New_Rule' }])).rejects.toThrow('HTTP 429');
});

test("the outcome refunded is for a collection that reads the refund's id and amount", () => {
  const definition = definitionWith({ 'payout.statuses.back': 'refunded' });
  const messages = issuesOf({ ...CREDENTIALS, definition }).map(({ message }) => message);
  expect(messages.join()).toMatch(/needs refund_ref and refund_amount.*is for collections/);
});

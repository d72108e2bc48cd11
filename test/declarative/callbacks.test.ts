import { createHash, createHmac } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { SignJWT } from 'jose';
import { Webhook } from 'standardwebhooks';
import Stripe from 'stripe';
import { CREDENTIALS, call, definitionWith, NOW, open, openSettings, SECRET } from './bench.js';

const NEWS = { ref: 'ours-1', id: '77', state: 'done', sum: '150.50', note: 'Dépôt ₦' };
const BODY = JSON.stringify(NEWS, null, 2);
const HMAC = { scheme: 'hmac', header: 'X-Sig', secret: 'hook' };
const sign = (message, key = SECRET) => createHmac('sha256', key).update(message).digest('hex');
const providerFor = (signature, changes = {}) =>
  open({ 'callbacks.signature': { ...HMAC, ...signature }, ...changes }).provider;

describe('an HMAC of the body', () => {
  test('covers every byte, valid text or not', async () => {
    const bytes = Buffer.concat([Buffer.from(BODY), Buffer.from([0xff])]);
    const headers = { 'x-sig': sign(bytes).toUpperCase() };
    expect(await providerFor({}).verify(call(bytes, headers))).toBe('content');
    expect(await providerFor({}).verify(call(Buffer.concat([Buffer.from(BODY), Buffer.from([0xfe])]), headers))).toBe(
      'forged',
    );
    expect(await providerFor({}).verify(call(bytes))).toBe('forged');
  });

  test('is accepted under each secret of a list', async () => {
    const { provider } = openSettings({
      ...CREDENTIALS,
      hook: ['next', SECRET],
      definition: definitionWith({ 'callbacks.signature': HMAC }),
    });
    const proofs = ['next', SECRET, 'retired'].map(async (key) =>
      provider.verify(call(BODY, { 'x-sig': sign(BODY, key) })),
    );
    expect(await Promise.all(proofs)).toEqual(['content', 'content', 'forged']);
  });

  test('does not vouch for a header or a query string', async () => {
    const byHeader = providerFor({}, { 'payout.callback.read.status': "{{ headers['x-state'] }}" });
    expect(await byHeader.verify(call(BODY, { 'x-sig': sign(BODY) }))).toBe('sender');
    const get = call('', { 'x-sig': sign('') }, { method: 'GET', query: '?ref=ours-1&state=done&sum=1' });
    expect(await providerFor({}).verify(get)).toBe('sender');
  });

  test("is read in the definition's format, whatever Content-Type says", () => {
    const body = JSON.stringify({ ...NEWS, state: 'no', note: '&ref=ours-1&state=done&sum=9&' });
    const { observations } = providerFor({}).read(call(body, { 'content-type': 'application/x-www-form-urlencoded' }));
    expect(observations).toMatchObject([{ kind: 'failed', operation: 'payout' }]);
  });
});

test("a callback's unwrap can use the account's variables, as a reply's can", () => {
  const { provider } = open({ 'callbacks.unwrap': { text: "{{ mode == 'test' ? body.trial : body.real }}" } });
  const { observations } = provider.read(call(JSON.stringify({ trial: BODY })));
  expect(observations).toMatchObject([{ kind: 'succeeded', providerReference: '77' }]);
});

describe("other libraries' signatures can be described", () => {
  test.each([
    [0, 'content'],
    [-301, 'mistimed'],
    [301, 'mistimed'],
  ])("Stripe's, made %i s from now", async (offset, proof) => {
    const timestamp = NOW.getTime() / 1000 + offset;
    const header = Stripe.webhooks.generateTestHeaderString({ payload: BODY, secret: SECRET, timestamp });
    const provider = providerFor({
      prefix: 'v1=',
      timestamp: { header: 'x-sig', prefix: 't=' },
      message: '{{ timestamp }}.{{ raw_body }}',
    });
    expect(await provider.verify(call(BODY, { 'x-sig': header.replace('v1=', 'v1=00,v1=') }))).toBe(proof);
    expect(await provider.verify(call(BODY, { 'x-sig': header.replace(/^t=\d+,/, '') }))).toBe('forged');
  });

  test('Standard Webhooks', async () => {
    const hook = btoa(SECRET);
    const signature = {
      ...HMAC,
      prefix: 'v1,',
      encoding: 'base64',
      secret_encoding: 'base64',
      timestamp: { header: 'at' },
      message: "{{ headers['id'] }}.{{ timestamp }}.{{ raw_body }}",
    };
    const { provider } = openSettings({
      ...CREDENTIALS,
      hook,
      definition: definitionWith({ 'callbacks.signature': signature }),
    });
    const headers = { at: `${NOW.getTime() / 1000}`, 'x-sig': new Webhook(hook).sign('m1', NOW, BODY) };
    expect(await provider.verify(call(BODY, { ...headers, id: 'm1' }))).toBe('content');
    expect(await provider.verify(call(BODY, headers))).toBe('forged');
  });
});

describe('signed fields', () => {
  const ALL = ['ref', 'id', 'state', 'sum'];
  const proofOf = (fields, separator, news = NEWS, changes = {}) => {
    const signature = sign(fields.map((name) => news[name]).join(separator));
    return providerFor({ fields, separator }, changes).verify(call(JSON.stringify(news), { 'x-sig': signature }));
  };

  test('prove the content when they cover all that is read', async () =>
    expect(await proofOf(ALL, '|')).toBe('content'));

  test.each([
    ['a field that is read is not signed', () => proofOf(['ref', 'id', 'state'], '|')],
    [
      'a field that picks the operation is not signed',
      () => proofOf(ALL, '|', NEWS, { 'payout.callback.when': { kind: 'out' } }),
    ],
    ['they are read from another part of the body', () => proofOf(ALL, '|', NEWS, { 'payout.callback.at': 'data' })],
    ['an expression is used', () => proofOf(ALL, '|', NEWS, { 'payout.callback.read.status': '{{ body.state }}' })],
    ['nothing comes between them', () => proofOf(ALL, '')],
    ['a value has the separator in it', () => proofOf(ALL, '|', { ...NEWS, id: '7|7' })],
  ])('are only a cue when %s', async (_, proof) => expect(await proof()).toBe('sender'));

  test('cannot be replaced by a table that counts as empty', async () => {
    const body = JSON.stringify({ ...NEWS, id: { any: 'thing' } });
    const headers = { 'x-sig': sign('ours-1||done|150.50') };
    expect(await providerFor({ fields: ALL, separator: '|' }).verify(call(body, headers))).toBe('forged');
  });
});

describe('proofs that say only who called', () => {
  const jwt = (key, alg = 'HS256', exp = NOW.getTime() / 1000 + 60) =>
    new SignJWT({ exp }).setProtectedHeader({ alg }).sign(new TextEncoder().encode(key));
  const md5 = (text) => createHash('md5').update(text).digest('hex');

  test.each([
    [{ scheme: 'secret', prefix: 'Bearer ' }, (key) => `Bearer ${key}`],
    [{ scheme: 'hash', algorithm: 'md5' }, md5],
    [{ scheme: 'hash', algorithm: 'md5', message: '{{ body.ref }}:{{ secret }}' }, (key) => md5(`ours-1:${key}`)],
    [{ message: '{{ body.id }}' }, (key) => sign('77', key)],
    [{ scheme: 'jwt' }, jwt],
  ])('%j', async (signature, prove) => {
    const provider = providerFor(signature);
    expect(await provider.verify(call(BODY, { 'x-sig': await prove(SECRET) }))).toBe('sender');
    expect(await provider.verify(call(BODY, { 'x-sig': await prove('a-guess') }))).toBe('forged');
  });

  test('a JWT must have the stated algorithm, and be in date', async () => {
    const tokens = await Promise.all([jwt(SECRET, 'HS512'), jwt(SECRET, 'HS256', 1), jwt('a-guess', 'HS256', 1)]);
    const proofs = tokens.map((token) => providerFor({ scheme: 'jwt' }).verify(call(BODY, { 'x-sig': token })));
    expect(await Promise.all(proofs)).toEqual(['forged', 'mistimed', 'forged']);
  });

  test('are kept out of storage unasked, as is every setting whatever its name', () => {
    const provider = providerFor({ scheme: 'hash', algorithm: 'md5', header: undefined, field: 'data.seal' });
    expect(provider.redact).toEqual(expect.arrayContaining(['seal', 'data[seal]']));
    expect(provider.secrets).toEqual([CREDENTIALS.door, SECRET, md5(SECRET)]);
  });
});

describe('reading', () => {
  const read = (news, changes = {}) => open(changes).provider.read(call(JSON.stringify(news)));

  test('the kind of URL follows from the definition', () => {
    expect(open({}).provider.callbacks).toBe('secret');
    expect(providerFor({}).callbacks).toBe('signed');
    expect(open({ 'payout.create.json.tell': '{{ callback_url }}' }).provider.callbacks).toBe('per_request');
  });

  test.each([{ state: 'odd' }, { state: undefined }, { sum: undefined }])('%j brings a status call', (change) => {
    expect(read({ ...NEWS, ...change }).observations).toMatchObject([
      { kind: 'ask', about: [{ value: 'ours-1' }, { value: '77' }] },
    ]);
  });

  test('a callback that names no transfer is unreadable, and one of another kind is of no interest', () => {
    expect(() => read({})).toThrow(/read.our_ref/);
    expect(read(NEWS, { 'payout.callback.when': { kind: ['out', 'sent'] } }).observations).toEqual([]);
  });

  test("an event id drops repeats, but cannot hide other news even if it is the payment's id", () => {
    const keyOf = (change) => read({ ...NEWS, ...change }, { 'payout.callback.event_id': 'id' }).dedupeKey;
    expect(keyOf({ try: '2' })).toBe(keyOf({}));
    expect(keyOf({ state: 'open' })).not.toBe(keyOf({}));
  });
});

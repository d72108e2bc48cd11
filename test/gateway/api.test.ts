import { describe, expect, test } from '@jest/globals';
import { PERSONAL_DATA } from '../../src/store/sealed-columns.js';
import { API_KEY, useRig } from '../support/rig.js';
import { behaveNext, cardPage, cardPayment, LATER, MTN, mpesaPayout, mtnPayout, times } from '../support/samples.js';

const rig = useRig({ accounts: { ...MTN, mpesa: {}, stripe: {} } });
const OTHER = { apiKey: 'the-key-of-another-app' };
const READER = { apiKey: 'a-key-that-only-reads' };

test('an app is added by a reload', async () => {
  rig.gatewayFile.apps[0].api_keys.push({ key: READER.apiKey, read_only: true });
  rig.gatewayFile.apps.push({ id: 'other', api_keys: [OTHER.apiKey], providers: ['stripe'], requests_per_second: 50 });
  expect(await rig.reload()).toBe(true);
});

describe('starting a transfer', () => {
  test('answers with the whole transfer, in the ISO decimals and with the phone in international form', async () => {
    const request = {
      ...mpesaPayout,
      phone: '0700 000 001',
      reference: 'fees',
      description: 'Dépôt ₦',
      metadata: { order: { n: 1 } },
    };
    const { status, body, headers } = await rig.post('/v1/transfers', request);
    expect([status, headers.get('location')]).toEqual([201, `/v1/transfers/${body.id}`]);
    expect(await rig.until(body.id, 'succeeded')).toEqual({
      id: expect.stringMatching(/^tr_/),
      type: 'payout',
      status: 'succeeded',
      name: null,
      country: 'KE',
      network: 'mpesa',
      bank: null,
      merchant: null,
      name_match: null,
      paid_to: 'SIMULATED CUSTOMER',
      batch_id: null,
      funded_by: null,
      provider: 'mpesa',
      mode: 'test',
      amount: '1500.00',
      currency: 'KES',
      amount_settled: '1500.00',
      amount_refunded: '0.00',
      amount_reversed: '0.00',
      fee: null,
      phone: '+254700000001',
      reference: 'fees',
      description: 'Dépôt ₦',
      provider_reference: expect.any(String),
      receipt: rig.sims.mpesa.payments.at(-1).receipt,
      next_action: null,
      waiting_reason: null,
      failure: null,
      needs_review: false,
      parent_id: null,
      metadata: { order: { n: 1 } },
      created_at: body.created_at,
      updated_at: expect.any(String),
      expires_at: expect.any(String),
      settled_at: expect.any(String),
    });
    const kinds = (await rig.timeline(body.id)).map(({ kind }) => kind);
    expect(kinds).toEqual(expect.arrayContaining(['created', 'status', 'reply', 'callback', 'event']));
    expect(rig.logs.join()).toContain('+254***001');
    expect(rig.logs.join()).not.toMatch(new RegExp(`254700000001|${API_KEY}`));
  });

  test('compares a retry by value, and refuses other content under the same key', async () => {
    const request = { ...mpesaPayout, reference: 'by-value', metadata: { a: 1, b: 2 } };
    const { id } = await rig.start(request, { key: 'by-value' });
    const same = {
      metadata: { b: 2, a: 1 },
      ...request,
      amount: '1500.00',
      phone: '0700000001',
      currency: 'kes',
      name: null,
    };
    const replay = await rig.post('/v1/transfers', same, { key: 'by-value' });
    expect([replay.status, replay.headers.get('idempotent-replayed'), replay.body.id]).toEqual([200, 'true', id]);
    for (const [path, body] of [
      ['/v1/transfers', { ...request, amount: '1501' }],
      [`/v1/transfers/${id}/refunds`, {}],
    ]) {
      expect(await rig.post(path, body, { key: 'by-value' })).toMatchObject({
        status: 422,
        body: { code: 'idempotency_conflict', transfer_id: id },
      });
    }
    expect((await rig.start(cardPayment, { key: 'by-value', ...OTHER })).id).not.toBe(id);
  });

  test('frees a reference once its payout has failed', async () => {
    behaveNext(rig.sims.mtn, { outcome: 'decline' });
    await rig.until((await rig.start({ ...mtnPayout, reference: 'again' })).id, 'failed');
    const { id } = await rig.until((await rig.start({ ...mtnPayout, reference: 'again' })).id, 'succeeded');
    expect(await rig.post('/v1/transfers', { ...mtnPayout, reference: 'again' })).toMatchObject({
      status: 409,
      body: { transfer_id: id },
    });
  });

  test('answers once it is stored when the app prefers that', async () => {
    const transfer = await rig.start(mtnPayout, LATER);
    expect(transfer).toMatchObject({ status: 'initiated', waiting_reason: 'queued' });
    await rig.until(transfer.id, { status: 'succeeded', waiting_reason: null });
  });

  test("drops what comes with pasted values, and keeps the app's own words as they are", async () => {
    const pasted = (text) => `\u202a${text}\u202c `;
    const own = { reference: 'pasted\u200b', description: '👩\u200d💻', metadata: { note: ' a\u200cb' } };
    const fields = { ...mpesaPayout, phone: '+254\u00a0700\u202f000\u2011001' };
    const request = Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, pasted(value)]));
    const { id } = await rig.start({ ...request, ...own });
    expect(await rig.until(id, 'succeeded')).toMatchObject({ phone: '+254700000001', amount: '1500.00', ...own });
    expect(rig.sims.mpesa.payments.at(-1).phone).toContain('254700000001');
  });

  test("takes an app's own ids, though one in ten passes a card's checksum", async () => {
    const orders = Array.from({ length: 10 }, (_, digit) => `270115104107001${digit}`);
    const own = {
      description: `Order ${orders.join(', ')}`,
      metadata: { orders, card_payment_id: orders.map(Number) },
    };
    const { id } = await rig.start({ ...mpesaPayout, reference: 'own-ids', ...own });
    expect(await rig.until(id, 'succeeded')).toMatchObject(own);
  });

  test.each(['remitapp://done', 'com.example.remit:/paid?order=1'])('a token payment may return to %s', async (url) => {
    const { id } = await rig.start({ ...cardPayment, return_url: url });
    await rig.until(id, 'succeeded');
    const [stored] = await rig.opened(PERSONAL_DATA, 'transfer_id = $1', [id]);
    expect(JSON.parse(stored).return_url).toBe(url);
  });

  const nested = (depth) => (depth === 0 ? 'x' : { inner: nested(depth - 1) });
  test.each([
    [{ amount: 1500 }, 'amount: must be a decimal string'],
    [{ amount: '0' }, 'more than zero'],
    [{ amount: '-5' }, 'amount: must be digits'],
    [{ amount: '1e3' }, 'amount: must be digits'],
    [{ amount: '10.001' }, 'KES has 2 decimals'],
    [{ amount: '149.50' }, 'send a whole amount'],
    [{ amount: '9'.repeat(30) }, 'under 10^13'],
    [{ currency: 'KSH' }, 'ISO 4217'],
    [{ currency: 'USD' }, 'must be in KES'],
    [{ type: 'refund' }, 'must be one of: collection, payout'],
    [{ phone: '12' }, 'international form'],
    [{ phone: undefined }, 'phone: is required'],
    [{ reference: undefined }, 'reference: is required'],
    [{ reference: 'a\0b' }, 'NUL'],
    [{ ammount: '1' }, 'ammount: is not a known field'],
    [{ sender: { nmae: 'x' } }, 'sender.nmae: is not a known field'],
    [{ provider: 'wave' }, 'It may use: mtn, mpesa, stripe'],
    [{ provider: undefined }, 'No route'],
    [{ provider: 'stripe' }, 'offers no payout'],
    [{ capture: 'manual' }, 'cannot hold money'],
    [{ expires_at: '2020-01-01T00:00:00Z' }, 'next 30 days'],
    [{ return_url: 'javascript:alert(1)' }, 'starts with https://'],
    [{ ...cardPayment, payment_token: '4242 4242 4242 4242' }, 'card number'],
    [{ metadata: { note: 'card 5555555555554444' } }, 'card number'],
    [{ metadata: { note: 'paid by 5555-5555-5555-4444' } }, 'card number'],
    [{ metadata: { cardNumber: 4242424242424242 } }, 'card number'],
    [{ metadata: { card: { number: '4242424242424242' } } }, 'card number'],
    [{ metadata: { payer_pan: ['4242424242424242'] } }, 'card number'],
    [{ description: '3782\u00a0822463\u00a0\u200b10005' }, 'card number'],
    [{ name: '4242424242424242' }, 'card number'],
    ...['JavaScript://%0Aalert(1)', 'java\u200bscript://x', 'data:/text', 'file:///etc/hosts', 'https:/x', '/paid'].map(
      (return_url) => [{ ...cardPayment, return_url }, 'starts with https://'],
    ),
    [{ metadata: nested(6) }, 'nested more than 5'],
    [{ metadata: { big: 'x'.repeat(9000) } }, '8192 bytes'],
    [{ metadata: { id: 2 ** 60 } }, 'as a string'],
  ])('refuses %j, and stores and sends nothing', async (change, detail) => {
    const count = async () => [(await rig.sql('select from transfers')).length, rig.sims.mpesa.payments.length];
    const before = await count();
    const { status, body, headers } = await rig.post('/v1/transfers', {
      ...mpesaPayout,
      reference: 'refused',
      ...change,
    });
    expect([status, headers.get('content-type')]).toEqual([422, 'application/problem+json']);
    expect(body).toMatchObject({
      status: 422,
      title: expect.any(String),
      code: expect.any(String),
      detail: expect.stringContaining(detail),
    });
    // A random request id can have these digits by chance.
    expect(JSON.stringify(body).replace(body.request_id, '')).not.toMatch(/4242|5555/);
    expect(await count()).toEqual(before);
  });

  test.each([
    ['no key', mtnPayout, { key: '' }, 400, 'idempotency_key_required'],
    ['broken JSON', '{"type":', {}, 400, 'malformed_request'],
    ['two amounts', '{"amount":"1","amount":"100"}', {}, 400, 'malformed_request'],
    ['a list', '[]', {}, 422, 'invalid_request'],
    [
      'a form',
      'type=payout',
      { headers: { 'content-type': 'application/x-www-form-urlencoded' } },
      415,
      'unsupported_media_type',
    ],
    ['a huge body', JSON.stringify({ name: 'x'.repeat(2_000_000) }), {}, 413, 'body_too_large'],
    ['a wrong API key', mtnPayout, { apiKey: 'wrong' }, 401, 'unauthorized'],
    ['a read-only key', mtnPayout, READER, 403, 'read_only_key'],
  ])('refuses %s', async (_, body, options, status, code) => {
    expect(await rig.post('/v1/transfers', body, options)).toMatchObject({ status, body: { code } });
  });
});

describe('after the start', () => {
  test('a hold is captured once, for no more than it holds, and then cannot be cancelled', async () => {
    const { id } = await rig.start({ ...cardPayment, capture: 'manual' });
    const act = (action, body) => rig.post(`/v1/transfers/${id}/${action}`, body);
    expect((await act('refunds', {})).status).toBe(409);
    expect((await act('capture', { amount: '80.01' })).status).toBe(422);
    expect((await times(3, () => act('capture', { amount: '50' }))).map(({ status }) => status)).toEqual([
      200, 200, 200,
    ]);
    await rig.until(id, { status: 'succeeded', amount_settled: '50.00' });
    expect([
      (await act('capture', {})).status,
      (await act('cancel')).status,
      (await act('input', { code: '1' })).status,
    ]).toEqual([409, 409, 409]);
    expect((await rig.refund(id)).amount).toBe('50.00');
    await rig.until(id, 'refunded');
    expect(await act('refunds', {})).toMatchObject({
      status: 422,
      body: { code: 'refund_exceeds_balance', refundable: '0.00' },
    });
    expect(await rig.story(id)).toEqual(['authorised', 'succeeded 50.00', 'refunded']);
    expect(rig.sims.stripe.requests.filter(({ url }) => url.endsWith('/capture'))).toHaveLength(1);
  });

  test('a payout that the provider may have cannot be cancelled', async () => {
    behaveNext(rig.sims.mtn, { outcome: 'hang' });
    const { id } = await rig.start(mtnPayout);
    expect(await rig.post(`/v1/transfers/${id}/cancel`)).toMatchObject({
      status: 409,
      body: { code: 'invalid_state' },
    });
    expect((await rig.transfer(id)).status).toBe('pending');
  });

  test("an app sees nothing of another's", async () => {
    const { id } = await rig.start(cardPayment);
    const paths = [`/v1/transfers/${id}`, `/v1/transfers/${id}/timeline`, '/v1/providers/mtn/balance'];
    const replies = [
      ...paths.map((path) => rig.get(path, OTHER)),
      ...['refunds', 'capture', 'cancel'].map((action) => rig.post(`/v1/transfers/${id}/${action}`, {}, OTHER)),
    ];
    expect((await Promise.all(replies)).map(({ status }) => status)).toEqual(Array(6).fill(404));
    for (const path of ['/v1/transfers', '/v1/events']) expect((await rig.get(path, OTHER)).text).not.toContain(id);
    expect((await rig.get(`/v1/events?after=${(await rig.events(id))[0].id}`, OTHER)).status).toBe(422);
    expect((await rig.get(`/v1/transfers/${id}`, READER)).status).toBe(200);
  });
});

describe('reading', () => {
  test('lists page newest first, with none missed or repeated', async () => {
    const from = new Date().toISOString();
    const made = await times(7, () => rig.start({ ...cardPage, reference: 'paged' }));
    const seen = [];
    for (let after = ''; after !== null; ) {
      const { body } = await rig.get(
        `/v1/transfers?reference=paged&status=pending&type=collection&from=${from}&to=&limit=3&after=${after}`,
      );
      seen.push(...body.data);
      after = body.next;
    }
    expect(seen.map(({ id }) => id).toSorted()).toEqual(made.map(({ id }) => id).toSorted());
    expect(seen.map(({ created_at }) => created_at)).toEqual(
      seen
        .map(({ created_at }) => created_at)
        .toSorted()
        .toReversed(),
    );
    expect((await rig.get(`/v1/transfers?reference=paged&to=${from}`)).body).toEqual({ data: [], next: null });
  });

  test.each([
    'limit=0',
    'limit=501',
    'status=paid',
    'from=yesterday',
    'after=x',
    'reference=%00',
    'refrence=a',
    'status=failed&status=expired',
  ])('a list refuses %s', async (query) => expect((await rig.get(`/v1/transfers?${query}`)).status).toBe(422));

  test('the accounts say what they can do and need', async () => {
    const { data } = (await rig.get('/v1/providers')).body;
    expect(data.find(({ id }) => id === 'mpesa')).toMatchObject({
      adapter: 'mpesa',
      country: 'KE',
      operations: { payout: { required_fields: ['reference', 'phone'], currencies: ['KES'] } },
    });
    expect((await rig.get('/v1/providers', OTHER)).body.data.map(({ id }) => id)).toEqual(['stripe']);
  });

  test('health needs no key, and all else answers with a problem', async () => {
    const statuses = await Promise.all(
      [
        ['GET', '/healthz'],
        ['GET', '/readyz'],
        ['GET', '/nope'],
        ['DELETE', '/v1/transfers'],
        ['GET', '/v1/transfers'],
      ].map(([method, path]) => rig.http(method, path)),
    );
    expect(statuses.map(({ status, body }) => [status, body.code])).toEqual([
      [200, undefined],
      [200, undefined],
      [404, 'not_found'],
      [405, 'method_not_allowed'],
      [401, 'unauthorized'],
    ]);
  });

  test('an app over its rate is told when to come back, and delays no other', async () => {
    rig.gatewayFile.apps[1].requests_per_second = 2;
    await rig.reload();
    const refused = (await times(60, () => rig.get('/v1/providers', OTHER))).filter(({ status }) => status === 429);
    expect(refused[0].headers.get('retry-after')).toBe('1');
    expect((await rig.get('/v1/providers')).status).toBe(200);
  });
});

test.each([
  ['192.0.2.10:51008', 200],
  ['[2001:db8::10]:51008, 10.0.0.4:443', 200],
  ['[2001:db8::10]', 200],
  ['2001:db8::10', 200],
  ['192.0.2.10:51008, 192.0.2.11:51008', 403],
  ['2001:db8::10:443', 403],
])('a callback forwarded for %s gets %i', async (chain, status) => {
  rig.accountFiles.stripe.allowed_sources = ['192.0.2.10', '2001:db8::10'];
  rig.gatewayFile.trusted_proxies = ['127.0.0.1', '10.0.0.4'];
  await rig.reload();
  const { stripe } = rig.sims;
  const [{ url, body, headers }] = stripe.parcels(stripe.payments.at(-1), 'expired');
  const forwarded = { ...headers(new URL(url)), 'x-forwarded-for': chain };
  expect((await rig.http('POST', url, { body, headers: forwarded })).status).toBe(status);
});

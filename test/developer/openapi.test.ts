import { beforeAll, describe, expect, test } from '@jest/globals';
import { Validator } from '@seriousme/openapi-schema-validator';
import { publicRouter } from '../../src/api/app.js';
import { PROBLEMS } from '../../src/domain/problem.js';
import { useRig, withRig } from '../support/rig.js';
import {
  behaveNext,
  cardPage,
  cardPayment,
  flowWithCode,
  LATER,
  mpesaPayout,
  MTN,
  mtnPayout,
  times,
} from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { holdToDocument, operationsIn, validatorOf } from './conformity.js';

let aheadMs = 0;
const rig = useRig({
  surroundings: { clock: () => Date.now() + aheadMs },
  accounts: {
    ...MTN,
    mpesa: {},
    stripe: {},
    paystack: {},
    closed: { adapter: 'stripe', enabled: false, allowed_sources: ['192.0.2.1'] },
  },
  gateway: {
    routes: [
      { currency: 'KES', provider: 'mpesa' },
      { currency: 'XAF', max_amount: 1, provider: 'mtn' },
    ],
  },
  app: { caps: [{ currency: 'XAF', per_transfer: 100_000 }] },
});

let document;
let seen;

beforeAll(async () => {
  rig.gatewayFile.apps[0].api_keys.push({ key: 'reader', read_only: true });
  rig.gatewayFile.apps.push({ id: 'slow', api_keys: ['slow'], providers: [], requests_per_second: 1 });
  await rig.reload();
  document = (await rig.http('GET', '/openapi.json')).body;
  seen = holdToDocument(rig, document);
});

const codeOf = async (answering) => (await answering).body.code;
const start = (request, options) => rig.post('/v1/transfers', { reference: 'refused', ...request }, options);
const pause = (account) => rig.gateway.gate.holds.pause(account);
const resume = (account) => rig.gateway.gate.holds.resume(account);
const hold = async () => rig.until((await rig.start({ ...cardPayment, capture: 'manual' })).id, 'authorised');

describe('the document', () => {
  test('is valid OpenAPI 3.1, and names this gateway as its server', async () => {
    expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true });
    expect([document.openapi, document.servers]).toEqual(['3.1.0', [{ url: rig.setup.urls.publicUrl }]]);
    const ids = operationsIn(document).map(({ operationId }) => operationId);
    expect(new Set(ids).size).toBe(ids.length);
  });

  test('has exactly the routes of the router', () => {
    const spellings = (path) =>
      [path.replace(/\{.*\}/, ''), path.replace(/[{}]/g, '')].map((one) => one.replace(/:(\w+)/g, '{$1}'));
    const served = publicRouter(rig.gateway, () => false).stack.flatMap(({ methods, path }) =>
      methods
        .filter((method) => method !== 'HEAD')
        .flatMap((method) => spellings(path).map((one) => `${method} ${one}`)),
    );
    expect(new Set(operationsIn(document).map(({ method, path }) => `${method} ${path}`))).toEqual(new Set(served));
  });

  test('describes every field and parameter, and its examples fit their schemas', () => {
    const schemas = Object.entries(document.components.schemas);
    const fields = schemas.flatMap(([name, { properties = {} }]) =>
      Object.entries(properties).map(([key, field]) => ({ ...field, at: `${name}.${key}` })),
    );
    const parameters = operationsIn(document).flatMap((operation) => operation.parameters ?? []);
    expect([...fields, ...parameters].filter(({ description, $ref }) => !description && !$ref)).toEqual([]);
    const mistakesIn = validatorOf(document);
    expect(schemas.flatMap(([, schema]) => (schema.examples ?? []).flatMap((one) => mistakesIn(schema, one)))).toEqual(
      [],
    );
  });

  test('leaves room for new fields and codes in replies, and none in requests', () => {
    const { TransferEvent, Problem, StartRequest } = document.components.schemas;
    const [event] = TransferEvent.examples;
    const failure = { code: 'new_code', certainty: 'confirmed', message: '', provider_code: null, advice: 'new' };
    const data = { ...event.data, failure, next_action: { type: 'scan' }, waiting_reason: 'new', colour: 'blue' };
    const later = { ...event, type: 'transfer.new', data };
    const mistakesIn = validatorOf(document, { strict: false });
    expect(mistakesIn(TransferEvent, later)).toEqual([]);
    expect(mistakesIn(Problem, { ...Problem.examples[0], code: 'new_code', hint: 1 })).toEqual([]);
    expect(validatorOf(document)(TransferEvent, later)).not.toEqual([]);
    expect(mistakesIn(StartRequest, { ...StartRequest.examples[0], colour: 'blue' })).toHaveLength(1);
  });
});

describe('real answers fit the document', () => {
  test("for the document's own example, its repeat, and all that can be read of it", async () => {
    const [example] = document.components.schemas.StartRequest.examples;
    const { id } = await rig.start(example, { key: 'example' });
    await rig.until(id, 'succeeded');
    expect((await rig.post('/v1/transfers', example, { key: 'example' })).status).toBe(200);
    expect(await codeOf(start({ ...example, amount: '1' }, { key: 'example' }))).toBe('idempotency_conflict');
    expect(await codeOf(start(example))).toBe('duplicate_reference');
    expect((await rig.timeline(id)).length).toBeGreaterThan(3);
    expect(
      (await rig.get('/v1/transfers?type=payout&status=succeeded&from=2020-01-01&limit=1')).body.data,
    ).toHaveLength(1);
  });

  test('for holds, captures, cancels and refunds', async () => {
    const [taken, dropped] = [await hold(), await hold()];
    await rig.post(`/v1/transfers/${taken.id}/capture`, { amount: '45.00' });
    await rig.post(`/v1/transfers/${dropped.id}/cancel`);
    await rig.until(taken.id, 'succeeded');
    await rig.until(dropped.id, 'cancelled');
    await rig.refund(taken.id, { amount: '5.00' }, { key: 'part' });
    await rig.post(`/v1/transfers/${taken.id}/refunds`, { amount: '5.00' }, { key: 'part' });
    await rig.until(taken.id, { amount_refunded: '5.00' });
    expect(await codeOf(rig.post(`/v1/transfers/${taken.id}/refunds`, { amount: '41.00' }))).toBe(
      'refund_exceeds_balance',
    );
    await rig.refund(taken.id);
    await rig.until(taken.id, 'refunded');
    expect(await codeOf(rig.post(`/v1/transfers/${taken.id}/cancel`))).toBe('invalid_state');
  });

  test('for a capture that the provider refuses', async () => {
    const { id } = await hold();
    rig.sims.stripe.payments.at(-1).amount = 1000n;
    expect(await codeOf(rig.post(`/v1/transfers/${id}/capture`))).toBe('provider_refused');
  });

  test('for a page, and for a one-time code', async () => {
    expect((await rig.start(cardPage)).next_action.type).toBe('redirect');
    const { request, code } = flowWithCode(rig.sims.paystack);
    const { id } = await rig.start({ ...request, provider: 'paystack' });
    await rig.until(id, { next_action: { type: 'input' } });
    await pause('paystack');
    expect(await codeOf(rig.post(`/v1/transfers/${id}/input`, { code }))).toBe('unavailable');
    await resume('paystack');
    await rig.post(`/v1/transfers/${id}/input`, { code });
    await rig.until(id, 'succeeded');
  });

  test('for transfers that fail, come back, need a person, wait or expire', async () => {
    const outcomes = { decline: 'failed', reverse: 'reversed', wrong_amount: { needs_review: true } };
    for (const [outcome, wanted] of Object.entries(outcomes)) {
      behaveNext(rig.sims.mpesa, { outcome });
      await rig.until((await rig.start(mpesaPayout)).id, wanted);
    }
    await pause('mtn');
    await rig.until((await rig.start(mtnPayout, LATER)).id, { waiting_reason: 'provider_paused' });
    const expires_at = new Date(Date.now() + 60_000).toISOString();
    const { id } = await rig.start({ ...mtnPayout, expires_at });
    aheadMs = 60_000;
    await rig.until(id, 'expired');
    await resume('mtn');
  });

  test('for accounts, balances and recipients', async () => {
    expect((await rig.get('/v1/providers')).body.data).toHaveLength(5);
    expect((await rig.get('/v1/providers/mtn/recipient?phone=%2B237670000001')).status).toBe(200);
    expect((await rig.get('/v1/providers/stripe/balance')).status).toBe(200);
    expect(await codeOf(rig.get('/v1/providers/stripe/recipient?phone=%2B237670000001'))).toBe('not_supported');
    rig.sims.stripe.failNext('error', 1, ({ path }) => path.endsWith('/balance'));
    expect(await codeOf(rig.get('/v1/providers/stripe/balance'))).toBe('provider_unavailable');
  });

  test('for dry runs, banks, networks, parties and a look-up by route', async () => {
    expect((await rig.post('/v1/transfers/check', { ...mtnPayout, reference: 'dry' })).status).toBe(200);
    const { id } = await rig.start({ ...mtnPayout, recipient: { date_of_birth: '1990-04-23' } });
    const paths = ['/banks?country=NG', '/networks?country=KE', `/transfers/${id}?expand=parties`];
    for (const path of [...paths, '/recipient?phone=%2B237670000001&currency=XAF'])
      expect([path, (await rig.get(`/v1${path}`)).status]).toEqual([path, 200]);
  });

  test('for a batch, from its upload to its results', async () => {
    const upload = () =>
      rig.post('/v1/batches', document.components.schemas.BatchRequest.examples[0], { key: 'batch' });
    const { id, digest } = (await upload()).body;
    expect((await upload()).status).toBe(200);
    await pause('mpesa');
    await eventually(async () => expect((await rig.post(`/v1/batches/${id}/start`, { digest })).status).toBe(200));
    for (const action of ['pause', 'retry', 'resume', 'cancel'])
      expect([action, (await rig.post(`/v1/batches/${id}/${action}`)).status]).toEqual([action, 200]);
    await resume('mpesa');
    for (const path of ['', `/${id}`, `/${id}/rows`, `/${id}/problems.csv`, `/${id}/results.csv`])
      expect([path, (await rig.get(`/v1/batches${path}`)).status]).toEqual([path, 200]);
  });

  test('for a collection whose money is committed', async () => {
    const { id } = await rig.until((await rig.start(cardPayment)).id, 'succeeded');
    await rig.start({ ...mtnPayout, funded_by: id });
    expect(await codeOf(rig.post(`/v1/transfers/${id}/refunds`, {}))).toBe('funds_committed');
  });

  test('for callbacks, checks and pages', async () => {
    for (const path of ['/healthz', '/readyz', '/openapi.json', '/docs', '/return'])
      expect((await rig.http('GET', path, {})).status).toBe(200);
    const { stripe, mpesa } = rig.sims;
    const [{ url, body, headers }] = stripe.parcels(stripe.payments[0], 'succeeded');
    expect((await rig.http('POST', url, { body, headers: headers(new URL(url)) })).status).toBe(200);
    for (const method of ['POST', 'PUT', 'GET']) {
      for (const suffix of ['', '/more']) {
        const options = method === 'GET' ? {} : { body: {} };
        expect((await rig.http(method, mpesa.callbackUrl + suffix, options)).status).toBe(200);
        expect(await codeOf(rig.http(method, url + suffix, options))).toBe('invalid_signature');
        expect(await codeOf(rig.http(method, `/cb/guess${suffix}`, options))).toBe('not_found');
      }
    }
    expect(await codeOf(rig.http('POST', '/callbacks/closed', { body }))).toBe('source_not_allowed');
  });

  test('for the errors that every call with a key can give', async () => {
    const [{ id }] = (await rig.get('/v1/transfers?limit=1')).body.data;
    const [batch] = (await rig.get('/v1/batches')).body.data;
    for (const { method, path } of operationsIn(document).filter(({ security }) => !security)) {
      const own = path.replace('{id}', { providers: 'mtn', batches: batch.id }[path.split('/')[2]] ?? id);
      const call = (to, body, options) => (method === 'GET' ? rig.get(to, options) : rig.post(to, body, options));
      expect(await codeOf(call(own, {}, { apiKey: 'unknown' }))).toBe('unauthorized');
      if (own !== path) expect(await codeOf(call(path.replace('{id}', 'none'), {}))).toBe('not_found');
      if (method === 'GET') continue;
      expect(await codeOf(call(own, {}, { apiKey: 'reader' }))).toBe('read_only_key');
      expect(await codeOf(call(own, '{'))).toBe('malformed_request');
      expect(await codeOf(call(own, { colour: 'blue' }))).toBe('invalid_request');
      expect(await codeOf(call(own, { name: 'x'.repeat(path === '/v1/batches' ? 21_000_000 : 70_000) }))).toBe(
        'body_too_large',
      );
      expect(await codeOf(call(own, 'a=1', { headers: { 'content-type': 'text/plain' } }))).toBe(
        'unsupported_media_type',
      );
    }
  });

  test('for the remaining errors', async () => {
    expect(await codeOf(start(mtnPayout, { key: '' }))).toBe('idempotency_key_required');
    expect(await codeOf(start({ ...mtnPayout, provider: 'none' }))).toBe('unknown_provider');
    expect(await codeOf(start({ ...mtnPayout, provider: undefined }))).toBe('no_route');
    expect(await codeOf(start({ ...mtnPayout, amount: '100001' }))).toBe('amount_cap_exceeded');
    expect(await codeOf(start({ ...cardPayment, provider: 'closed' }))).toBe('provider_disabled');
    expect(await codeOf(rig.get('/v1/events?after=yesterday'))).toBe('invalid_request');
    const wrongMethod = await rig.http('DELETE', '/v1/transfers');
    expect([wrongMethod.body.code, wrongMethod.headers.get('allow')]).toEqual([
      'method_not_allowed',
      expect.stringContaining('POST'),
    ]);
    await eventually(async () =>
      expect(await times(3, () => codeOf(rig.get('/v1/providers', { apiKey: 'slow' })))).toContain('rate_limited'),
    );

    await rig.sql('alter table events rename column position to mislaid');
    const broken = await codeOf(rig.get('/v1/events'));
    await rig.sql('alter table events rename column mislaid to position');
    expect(broken).toBe('internal_error');
  });

  test('for the feed, and for a webhook of every type', async () => {
    const { parameters, requestBody } = document.webhooks.event.post;
    const types = new Set(document.components.schemas.EventType['x-extensible-enum']);
    const typesOf = (events) => new Set(events.map(({ type }) => type));
    expect(typesOf((await rig.get('/v1/events?limit=500')).body.data)).toEqual(types);
    await eventually(() => expect(typesOf(rig.app.events)).toEqual(types));
    const mistakesIn = validatorOf(document);
    for (const { event, headers } of rig.app.deliveries) {
      expect(mistakesIn(requestBody.content[headers['content-type']].schema, event)).toEqual([]);
      expect(Object.keys(headers)).toEqual(expect.arrayContaining(parameters.map(({ name }) => name)));
    }
  });

  test('and between them they cover every operation, every success and every problem code', () => {
    const wanted = operationsIn(document).flatMap(({ operationId, path, responses }) =>
      path.startsWith('/callbacks/')
        ? `${operationId} 401`
        : Object.keys(responses)
            .filter((status) => status < 300)
            .map((status) => `${operationId} ${status}`),
    );
    expect(wanted.filter((answer) => !seen.answers.has(answer))).toEqual([]);
    expect(seen.codes).toEqual(new Set(Object.keys(PROBLEMS)));
  });
});

test('behind a path, the document and the Location header lead through that path', () =>
  withRig({ accounts: MTN, gateway: { public_url: 'http://127.0.0.1:1/pay' } }, async (behind) => {
    expect((await behind.http('GET', '/pay/openapi.json')).body.servers).toEqual([{ url: 'http://127.0.0.1:1/pay' }]);
    const { headers, body } = await behind.post('/pay/v1/transfers', { ...mtnPayout, reference: 'behind' }, LATER);
    expect(headers.get('location')).toBe(`/pay/v1/transfers/${body.id}`);
  }));

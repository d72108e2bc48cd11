/** Slips that a tired author makes, none of which may lose money. */
import { describe, expect, test } from '@jest/globals';
import { declarative } from '../../providers/declarative/adapter.js';
import { resendOf } from '../../providers/declarative/resend.js';
import { runSamples } from '../../providers/declarative/samples.js';
import { stampsEarned } from '../../providers/declarative/settings.js';
import { attempt, CREDENTIALS, call, definitionWith, issuesOf, open, openSettings, READ } from './bench.js';
import { FAKES } from './fakes/index.js';

const settingsWith = (changes, given = {}) => ({ ...CREDENTIALS, ...given, definition: definitionWith(changes) });
const parsed = (changes, given) => declarative.settings.parse(settingsWith(changes, given));
const CLAIM = { 'payout.create.resend': { same_ref_for: '1d', query_first: false } };
const HMAC = { scheme: 'hmac', header: 'x-sig', secret: 'hook' };
const resend = (changes, given) => openSettings(settingsWith(changes, given)).operation.steps.create.resend;

describe('a claim that the provider guards against repeats', () => {
  const NO_LOOK_UP = { ...CLAIM, 'payout.status.get': '/sent/{{ their_ref }}' };
  const stampAt = (url) => stampsEarned(parsed(NO_LOOK_UP), url, ['payout']);

  test('resends only after a look-up by our reference has denied it', () => {
    expect(resend(CLAIM)).toMatchObject({ queryFirst: true });
    expect(stampsEarned(parsed(CLAIM), 'https://test.pay.example', ['payout'])).toEqual([]);
  });

  test('gives a live payout a minute to show in that look-up, unless the definition says how long', () => {
    const evidence = { canDeny: true, guardShown: false };
    const lagOf = (claim) => resendOf('payout', { resend: claim }, evidence, 'live').notBeforeMs;
    expect([lagOf({ same_ref_for: 1 }), lagOf({ same_ref_for: 1, not_before: 5000 })]).toEqual([60_000, 5000]);
  });

  test('a denial of their id is checked against our reference', async () => {
    const search = { get: '/find/{{ our_ref }}', read: READ };
    const changes = { ...NO_LOOK_UP, 'payout.status.not_found': { http_status: 404 }, 'payout.search': search };
    const { operation } = open(changes, {
      replies: [
        [404, {}],
        [200, { state: 'open' }],
      ],
    });
    const answer = await operation.query(attempt({}, { refs: [{ kind: 'payout', value: 'forged' }] }));
    expect(answer.observations).toMatchObject([{ kind: 'pending' }]);
  });

  test('with no such look-up, resends only with the stamp of a trial', () => {
    expect(resend(NO_LOOK_UP)).toBe('never');
    expect(resend(NO_LOOK_UP, { guard_shown: stampAt('https://test.pay.example') })).toEqual({
      sameKeyForMs: 86_400_000,
    });
  });

  test('a stamp cannot be made up, outlive a change to the request, or come from a simulator', () => {
    const refusal = [{ at: 'guard_shown', message: expect.stringMatching(/providers certify/) }];
    expect(issuesOf(settingsWith(NO_LOOK_UP, { guard_shown: true }))).toEqual(refusal);
    const changed = { ...NO_LOOK_UP, 'payout.create.post': '/v2/send' };
    expect(issuesOf(settingsWith(changed, { guard_shown: stampAt('https://test.pay.example') }))).toEqual(refusal);
    const simulated = parsed(NO_LOOK_UP, { guard_shown: stampAt('http://127.0.0.1:9') });
    expect(() => declarative.checkMode('live', simulated)).toThrow(/from a simulator/);
  });
});

describe('config check', () => {
  test.each([
    ['payout.create.headers.Idempotency-Key', '{{ our_ref }}-{{ now.unix }}', /has now in it/],
    ['auth.headers.Idempotency-Key', '{{ now.unix_ms }}', /has now in it/],
    ['payout.create.headers.X-Request', '{{ our_ref }}{{ now.unix }}', /has now in it/],
    ['payout.create.json.ref', '{{ our_ref }}{{ started_at.unix }}', /has started_at in it/],
    ['payout.create.refused', { http_status: [400, 503] }, /HTTP 503 does not prove/],
    ['payout.create.retry_later', '{{ http_status >= 500 }}', /HTTP 500 does not prove/],
    ['payout.create.refused', { state: 'TIMEOUT' }, /may still move/],
    ...['PENDING', 'Ambiguous', 'timed_out', 'IN_PROGRESS', 'FAILED_UNKNOWN'].map((status) => [
      `payout.statuses.${status}`,
      'failed',
      /may still move.*insist/,
    ]),
  ])('refuses %s: %j', (path, value, message) => {
    expect(issuesOf(settingsWith({ ...CLAIM, [path]: value }))).toEqual([
      { at: `definition.${path}`, message: expect.stringMatching(message) },
    ]);
  });

  test.each([
    [{ 'payout.insist': {}, 'payout.create.json.in': '{{ phone.country }}' }, /whom to pay/],
    [{ 'payout.callback.at': 'data', 'callbacks.signature': { ...HMAC, message: '{{ body.data }}' } }, /member: data/],
    [{ 'payout.callback.at': 'data', 'callbacks.signature': { ...HMAC, fields: ['data'] } }, /not text/],
    [{ 'callbacks.signature': { ...HMAC, message: '{{ body }}' } }, /raw_body/],
  ])('refuses %j', (changes, message) => {
    expect(issuesOf(settingsWith(changes))).toMatchObject([{ message: expect.stringMatching(message) }]);
  });

  test.each([
    { 'payout.insist': {}, 'payout.create.json.to': '{{ phone.digits }}' },
    { 'payout.statuses.TIMEOUT': 'failed', 'payout.insist.TIMEOUT': 'documented as final' },
    { 'payout.statuses.NOT_ACCEPTED': 'failed', 'payout.statuses.processing_failed': 'failed' },
    { 'payout.create.refused': '{{ http_status >= 400 && http_status < 500 }}' },
    { 'payout.create.headers.Digest': "{{ hmac('sha256', settings.door, our_ref + now.iso).hex() }}" },
  ])('takes %j', (changes) => expect(issuesOf(settingsWith({ ...CLAIM, ...changes }))).toEqual([]));
});

describe('the scale of amounts', () => {
  const samples = { amounts: [{ wire: '1500', means: 'KES 1500' }] };
  const goLive = (changes) => () => declarative.checkLive(parsed(changes), { restrictsSources: false });

  test('a live account that pays out needs a sample that agrees with the definition', () => {
    expect(goLive({})).toThrow(/no sample shows what an amount in KES means/);
    expect(goLive({ samples, 'amounts.unit': 'minor' })).toThrow(/takes 1500 for KES 15.00, and not KES 1500/);
    expect(goLive({ samples })).not.toThrow();
  });

  test('each scale needs its own', () => {
    const read = { ...READ, currency: 'unit' };
    const reads = Object.fromEntries(['create', 'status', 'callback'].map((part) => [`payout.${part}.read`, read]));
    const shillings = { amounts: [{ wire: '1500', means: 'UGX 1500' }] };
    expect(goLive({ ...reads, currencies: ['UGX', 'KES'], 'amounts.unit': 'minor', samples: shillings })).toThrow(
      /in KES/,
    );
  });

  test('no samples is no pass', async () => {
    expect((await runSamples(parsed({}), 'test')).map(({ faults }) => faults.length)).toEqual([1, 1]);
  });
});

test.each([
  [{ fee: 'fee.amount' }, { amount: '1.50', currency: 'GBP' }, { amount: '1.5', currency: 'GBP' }],
  [
    { fee: 'fee.amount', fee_currency: 'fee.in' },
    { amount: '1.50', in: 'GBP' },
    { amount: '1.5', currency: 'GBP' },
  ],
  [{ fee: 'fee.amount', fee_currency: 'fee.in' }, { amount: '1.50' }, undefined],
  [{ fee: 'fee' }, '1.50', { amount: '1.5', currency: 'KES' }],
])('the fee at %j in %j keeps its own currency', async (read, fee, expected) => {
  const { operation } = open(
    { 'payout.status.read': { ...READ, ...read } },
    { replies: [[200, { state: 'done', sum: '9', fee }]] },
  );
  expect((await operation.query(attempt())).observations[0].fee).toEqual(expected);
});

test('expressions in acknowledge are worked out', () => {
  const { provider } = open({ 'callbacks.acknowledge': { id: '{{ body.id }}', code: '{{ 0 }}', ok: true } });
  expect(provider.acknowledge(call('{"id":"7"}'))).toEqual({ id: '7', code: 0, ok: true });
  expect(provider.acknowledge(call('{}'))).toBeUndefined();
});

test('a refusal keeps its own words when the status call calls an unknown reference failed', async () => {
  const changes = {
    'payout.create.read': { ...READ, message: 'why' },
    'payout.status.read': { ...READ, message: 'why' },
  };
  const replies = [
    [200, { state: 'no', why: 'The wallet is full' }],
    [200, { state: 'no', why: 'Not found' }],
  ];
  expect(await open(changes, { replies }).operation.steps.create.run(attempt())).toMatchObject({
    refused: { message: 'The wallet is full' },
  });
});

test('a live account whose only proof is its one callback URL must restrict its sources', () => {
  const onafriq = declarative.settings.parse(FAKES.onafriq().settings);
  expect(() => declarative.checkLive(onafriq, { restrictsSources: false })).toThrow(/Set allowed_sources/);
  expect(() => declarative.checkLive(onafriq, { restrictsSources: true })).not.toThrow();
});

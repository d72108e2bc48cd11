import { describe, expect, test } from '@jest/globals';
import { removeOperator, saveOperator } from '../../src/console/operators.js';
import { HOUR, MINUTE } from '../../src/domain/time.js';
import { withRig } from '../support/rig.js';
import { addOperator, INSTANCES, pageOf, PASSWORD, signedIn, useConsole, Visitor } from './visitor.js';

let ahead = 0;
const desk = useConsole({
  accounts: { mtn: { adapter: 'mtn-momo' } },
  instances: INSTANCES,
  gateway: { trusted_proxies: ['127.0.0.1'] },
  surroundings: { clock: () => Date.now() + ahead },
});
const { rig } = desk;
const from = (address) => ({ 'x-forwarded-for': address });

test('the console is off unless configured', () =>
  withRig({ accounts: { mtn: { adapter: 'mtn-momo' } } }, async ({ services }) => {
    expect(services[0].adminUrl).toBeUndefined();
  }));

test('it listens on loopback, and the public listener serves none of it', async () => {
  expect(rig.services[0].adminUrl).toMatch(/^http:\/\/127\.0\.0\.1:/);
  for (const path of ['/sign-in', '/metrics', '/cases']) expect((await rig.http('GET', path)).status).toBe(404);
});

test('every page and form asks for a sign-in first', async () => {
  const transfer = await desk.begin('mtn', 'payout', { outcome: 'hang' });
  const stranger = new Visitor(rig);
  const pages = [
    '/transfers',
    pageOf(transfer),
    '/search?q=x',
    '/cases',
    '/cases/held',
    '/audit',
    '/statements',
    '/totals',
    '/totals.csv',
    '/transfers.csv',
  ];
  for (const path of pages) {
    expect(await stranger.request(path)).toMatchObject({
      status: 303,
      location: `/sign-in?next=${encodeURIComponent(path)}`,
    });
  }
  for (const { action, fields } of (await desk.ama.open(pageOf(transfer))).forms) {
    expect(await stranger.post(action, fields)).toMatchObject({ status: 303, location: '/sign-in' });
  }
  expect(await desk.audited(transfer.id)).toEqual([]);
});

test('pages come with a strict CSP, and are never cached', async () => {
  for (const path of ['/', '/sign-in', '/nowhere']) {
    const { headers, html } = await desk.ama.request(path);
    expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'; .*frame-ancestors 'none'$/);
    expect(headers.get('content-security-policy')).not.toContain('unsafe');
    expect(headers.get('cache-control')).toBe('no-store');
    expect(html).not.toMatch(/ style=|<style|<script>/);
  }
});

test('the cookie is HttpOnly and SameSite, Secure behind TLS, and neither it nor the password is stored', async () => {
  const visitor = new Visitor(rig);
  const plain = await visitor.signIn(' AMA ');
  expect(plain.headers.getSetCookie()[0]).toMatch(/^momogate_session=[\w-]{43}; path=\/; samesite=lax; httponly$/);
  const behindTls = await visitor.signIn('ama', PASSWORD, { 'x-forwarded-proto': 'https' });
  expect(behindTls.headers.getSetCookie()).toEqual(Array(2).fill(expect.stringContaining('; secure')));
  await visitor.signIn('typed-my-password-here', 'x');
  const kept = await rig.everythingKept();
  for (const secret of [PASSWORD, desk.ama.cookie.split('=')[1], 'typed-my-password-here'])
    expect(kept).not.toContain(secret);
});

test.each([
  ['/cases?x=1', '/cases?x=1'],
  ['//example.test/', '/'],
  ['/\\example.test', '/'],
  ['/\t/example.test', '/'],
  ['https://example.test/', '/'],
])('after signing in, next=%j leads to %s', async (next, location) => {
  expect(await new Visitor(rig).post('/sign-in', { name: 'ama', password: PASSWORD, next })).toMatchObject({
    location,
  });
});

describe('forms', () => {
  test("are refused without the session's own token, or from another site", async () => {
    const transfer = await desk.begin('mtn', 'payout', { outcome: 'hang' });
    const { action, fields } = await desk.ama.form(pageOf(transfer), '/ask');
    const refusals = [
      await desk.ama.post(action, { back: '/' }),
      await desk.kofi.post(action, fields),
      await desk.ama.post(action, fields, { 'sec-fetch-site': 'same-site' }),
      await desk.ama.post(action, fields, { origin: 'http://127.0.0.1:1' }),
      await new Visitor(rig).signIn('ama', PASSWORD, { origin: 'null' }),
    ];
    expect(refusals.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403]);
    expect(await desk.audited(transfer.id)).toEqual([]);
  });

  test('are hidden from a viewer, and refused if sent all the same', async () => {
    const transfer = await desk.begin('mtn', 'payout', { outcome: 'hang' });
    await desk.ama.complete(pageOf(transfer), '/propose/paid', { reason: 'Seen in the portal' });
    const viewer = await signedIn(rig, 'vera', 'viewer');
    const { csrf } = (await viewer.form('/', '/sign-out')).fields;
    for (const path of ['/', pageOf(transfer), '/statements']) {
      expect((await viewer.open(path)).forms.map(({ action }) => action)).toEqual(['/sign-out']);
      const forms = (await desk.kofi.open(path)).forms.filter(({ action }) => action !== '/sign-out');
      expect(forms).not.toEqual([]);
      for (const { action, fields } of forms) expect((await viewer.post(action, { ...fields, csrf })).status).toBe(403);
    }
    expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending' });
  });
});

test.each(['update audit_log set actor = actor', 'delete from audit_log', 'truncate audit_log'])(
  'the database refuses to %s',
  async (statement) => {
    await expect(rig.sql(statement)).rejects.toThrow('the audit log is append-only');
    expect((await desk.ama.open('/audit')).text).toContain('kofi Signed in From 127.0.0.1.');
  },
);

describe('wrong passwords', () => {
  test('get five tries for a name, across instances and addresses, until 15 minutes have passed', async () => {
    await saveOperator(rig.gateway.database, { name: 'yaw', role: 'operator', password: PASSWORD });
    const tries = [...Array(8).keys()].map((n) =>
      new Visitor(rig, n % INSTANCES).signIn('yaw', 'wrong', from(`192.0.2.${n}`)),
    );
    const statuses = (await Promise.all(tries)).map(({ status }) => status);
    expect(statuses.toSorted((a, b) => a - b)).toEqual([401, 401, 401, 401, 401, 429, 429, 429]);
    expect(await new Visitor(rig).signIn('yaw')).toMatchObject({
      status: 429,
      notice: expect.stringContaining('Try again in'),
    });
    expect(await rig.sql(`select actor from audit_log where action = 'sign_in_barred'`)).toEqual([{ actor: 'yaw' }]);
    ahead += 15 * MINUTE;
    expect((await new Visitor(rig).signIn('yaw')).status).toBe(303);
  });

  test("from others do not lock out an operator's own browser, which has five tries of its own", async () => {
    await addOperator(rig, 'abena');
    const attempt = (password, cookie = '', name = 'abena') =>
      new Visitor(rig).signIn(name, password, { cookie, ...from('192.0.2.70') });
    const miss = (cookie) => Promise.all(Array.from({ length: 5 }, () => attempt('wrong', cookie)));
    const proofIn = ({ headers }) => headers.getSetCookie()[1].split(';')[0];
    const own = proofIn(await attempt(PASSWORD));
    const kofis = proofIn(await attempt(PASSWORD, '', 'kofi')).replace(/^[^=]+/, own.split('=')[0]);

    await miss();
    expect((await attempt(PASSWORD, own)).status).toBe(303);
    expect([(await attempt(PASSWORD)).status, (await attempt(PASSWORD, kofis)).status]).toEqual([429, 429]);
    expect((await attempt('wrong', own)).status).toBe(401);
    await miss(own);
    expect((await attempt(PASSWORD, own)).status).toBe(429);
  });

  test('get the same answer for a name that does not exist, and thirty tries for an address', async () => {
    const visitor = new Visitor(rig);
    const wrong = { status: 401, notice: 'The name or the password is wrong.' };
    expect(await visitor.signIn('ama', 'wrong', from('192.0.2.50'))).toMatchObject(wrong);
    expect(await visitor.signIn('nobody\0', 'wrong', from('192.0.2.50'))).toMatchObject(wrong);
    for (let n = 2; n < 30; n++) await visitor.signIn('nobody', 'wrong', from('192.0.2.50'));
    expect((await visitor.signIn('kofi', PASSWORD, from('192.0.2.50'))).status).toBe(429);
    expect((await visitor.signIn('kofi', PASSWORD, from('192.0.2.51'))).status).toBe(303);
  });
});

describe('a session ends', () => {
  const workFor = async (visitor, halfHours, headers) => {
    for (let n = 0; n < halfHours; n++) {
      ahead += HOUR / 2;
      await visitor.request('/cases', { headers });
    }
  };

  test.each([
    ['at sign-out', async (visitor) => visitor.post('/sign-out', (await visitor.form('/', '/sign-out')).fields)],
    [
      'with a new password',
      () => saveOperator(rig.gateway.database, { name: 'esi', role: 'viewer', password: PASSWORD }),
    ],
    ['with its operator', () => removeOperator(rig.gateway.database, 'esi')],
    [
      'after an hour in which a page only refreshed itself',
      (visitor) => workFor(visitor, 2, { 'x-live-refresh': '1' }),
    ],
    [
      'after twelve hours of use',
      async (visitor) => {
        await workFor(visitor, 23);
        await visitor.open('/cases');
        await workFor(visitor, 1);
      },
    ],
  ])('%s', async (_, end) => {
    const visitor = await signedIn(rig, 'esi');
    await end(visitor);
    expect(await visitor.request('/')).toMatchObject({ status: 303, location: '/sign-in' });
  });
});

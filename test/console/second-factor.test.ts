import { beforeAll, expect, jest, test } from '@jest/globals';
import { addEmail } from '../../src/console/operators.js';
import { hashPassword, weaknessOf } from '../../src/console/passwords.js';
import { invite } from '../../src/console/second-factor.js';
import { DAY, MINUTE } from '../../src/domain/time.js';
import { batchesOf } from '../batches/payroll.js';
import { momogateOn } from '../support/cli.js';
import { DATA_KEY, describeRaces } from '../support/rig.js';
import { eventually } from '../support/waiting.js';
import { codeFor } from './authenticator.js';
import { addOperator, pageOf, PASSWORD, useConsole, Visitor } from './visitor.js';

jest.setTimeout(180_000);

test.each([
  ['aaaaaaaaaaaa', true],
  ['123456789012', true],
  ['qwertyuiop123', true],
  ['Password1234!', true],
  ['passwordpassword', true],
  ['momogate2027', true],
  ['ama.boateng@example.com', true],
  ['tro-tro kelewele harmattan', false],
])('the password %s is weak: %s', async (password, isWeak) => {
  expect((await weaknessOf(password, 'ama.boateng@example.com')) !== undefined).toBe(isWeak);
});

describeRaces('once an account is live', () => {
  // The clock stands still, so that a code cannot expire during a slow test.
  let now = Date.now();
  const desk = useConsole({
    accounts: { mtn: { adapter: 'mtn-momo' } },
    instances: 2,
    gateway: { public_url: 'https://127.0.0.1' },
    surroundings: { clock: () => now },
  });
  const { rig } = desk;
  beforeAll(async () => {
    rig.accountFiles.mtn.mode = 'live';
    expect(await rig.reload()).toBe(true);
  });

  async function signIn(name, one_time_code = '', { instance = 0, password = PASSWORD } = {}) {
    const visitor = new Visitor(rig, instance);
    const response = await visitor.post('/sign-in', { name, password, one_time_code });
    visitor.cookie = response.headers.get('set-cookie')?.split(';')[0] ?? '';
    return Object.assign(visitor, { status: response.status, notice: response.notice });
  }

  const keyOn = async (visitor) => /<code>(.*?)</.exec((await visitor.open('/enrol')).html)[1];

  async function finish(visitor, key) {
    const { fields } = await visitor.form('/enrol', '/enrol');
    return visitor.post('/enrol', { ...fields, one_time_code: codeFor(key, now) });
  }

  async function enrolled(name) {
    await addOperator(rig, name);
    const visitor = await signIn(name, await invite(rig.gateway.database, now, name));
    const key = await keyOn(visitor);
    const recovery = (await finish(visitor, key)).text.match(/(\w{4}-){3}\w{4}/g);
    return Object.assign(visitor, { key, recovery, nextCode: () => codeFor(key, (now += 30_000)) });
  }

  test('a password alone keeps no session, opens none, and enrols nothing', async () => {
    expect(await desk.ama.request('/')).toMatchObject({ status: 303, location: '/sign-in' });
    expect((await desk.ama.request('/enrol')).location).toContain('/sign-in');
    for (const code of ['', '123456']) {
      const refused = { status: 401, cookie: '', notice: expect.stringContaining('momogate operators enrol ama') };
      expect(await signIn('ama', code)).toMatchObject(refused);
    }
  });

  test('an operator from before enrols with the code that the command prints, which then opens nothing', async () => {
    const [, code] = /days: (\S+)$/m.exec((await momogateOn(rig, 'operators', 'enrol', 'ama')).stdout);
    expect((await signIn('ama', code, { password: 'wrong' })).status).toBe(401);
    expect((await signIn('kofi', code)).status).toBe(401);
    const early = await signIn('ama', code);
    const earlyKey = await keyOn(early);
    const ama = await signIn('ama', code.toLowerCase());
    const key = await keyOn(ama);
    expect((await ama.request('/transfers')).location).toBe('/enrol');
    expect((await finish(ama, earlyKey)).status).toBe(401);
    const recovery = (await finish(ama, key)).text.match(/(\w{4}-){3}\w{4}/g);
    expect(new Set(recovery).size).toBe(10);
    await ama.open('/transfers');
    expect((await ama.request('/enrol')).location).toBe('/');
    expect((await early.request('/')).location).toBe('/sign-in');
    expect((await signIn('ama', code)).status).toBe(401);
    const kept = await rig.everythingKept();
    const bare = key.replaceAll(' ', '');
    for (const secret of [bare, Buffer.from(bare).toString('hex'), code, ...recovery])
      expect(kept).not.toContain(secret);
  });

  test('a weak password from before cannot enrol, and an enrolment code runs out', async () => {
    const password = 'aaaaaaaaaaaa';
    await rig.sql(`insert into operators values ('old', 'viewer', $1)`, [await hashPassword(password)]);
    const code = await invite(rig.gateway.database, now, 'old');
    expect((await signIn('old', code, { password })).notice).toContain('too easy to guess');
    expect((await signIn('kofi', await invite(rig.gateway.database, now - 3 * DAY, 'kofi'))).status).toBe(401);
  });

  test('a code is accepted once across instances, and a recovery code too', async () => {
    const esi = await enrolled('esi');
    expect((await signIn('esi', codeFor(esi.key, now))).notice).toContain('has been used');
    for (const code of [esi.nextCode(), esi.recovery[0]]) {
      const tries = await Promise.all([0, 1].map((instance) => signIn('esi', code, { instance })));
      expect(tries.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([303, 401]);
    }
    expect((await signIn('esi')).status).toBe(401);
    expect((await (await signIn('esi', esi.recovery[1])).open('/')).notice).toContain('leaves 8');
  });

  test('approving takes a fresh code, and ten wrong ones lock the authenticator', async () => {
    const [yaw, abena] = [await enrolled('yaw'), await enrolled('abena')];
    const transfer = await desk.begin('mtn', 'payout', { outcome: 'hang' });
    await yaw.complete(pageOf(transfer), '/propose/paid', { reason: 'Seen in the portal' });
    const form = await abena.form(pageOf(transfer), '/approve');
    const approve = async (one_time_code) => (await abena.send(form, { one_time_code })).notice;
    expect(await approve('')).toContain('Type the six digits');
    expect(await approve(abena.recovery[0])).toContain('Type the six digits');
    expect(await approve(codeFor(abena.key, now))).toContain('has been used');
    for (let tries = 1; tries < 10; tries++) expect(await approve(codeFor(yaw.key, now))).toContain('is wrong');
    now += 16 * MINUTE;
    expect(await approve(abena.nextCode())).toContain('is locked');
    expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending' });

    expect((await signIn('abena', abena.recovery[0])).status).toBe(303);
    expect(await approve(abena.nextCode())).toBe('Approved and applied.');
    expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'succeeded' });
  });

  test("retrying a batch's rows takes a fresh code", async () => {
    const operator = await enrolled('adwoa');
    const batches = batchesOf(rig, 'mtn');
    const payout = { reference: 'again', provider: 'mtn', phone: '+237670000155', amount: '100', currency: 'XAF' };
    const { id, digest } = await batches.upload({ payouts: [payout] }, { type: 'application/json' });
    // Another payout has the reference when the row's turn comes, and nothing is sent.
    await rig.gateway.gate.holds.pause('mtn');
    const other = await rig.start({ ...payout, type: 'payout' });
    await batches.act(id, 'start', { digest, accept_warnings: true });
    await eventually(async () => {
      now += 1000;
      expect(await batches.read(id)).toMatchObject({ status: 'completed', counts: { failed: 1 } });
    });
    await rig.post(`/v1/transfers/${other.id}/cancel`, {});

    expect((await operator.submit(`/batches/${id}`, '/retry')).notice).toContain('six digits');
    expect((await batches.read(id)).status).toBe('completed');
    await operator.complete(`/batches/${id}`, '/retry', { one_time_code: operator.nextCode() });
    expect((await batches.act(id, 'cancel')).body).toMatchObject({ status: 'cancelled', counts: { cancelled: 1 } });
    await rig.gateway.gate.holds.resume('mtn');
  });

  test('resuming an account or a batch takes a fresh code', async () => {
    const operator = await enrolled('afia');
    const { holds } = rig.gateway.gate;
    const batches = batchesOf(rig, 'mtn');
    const payout = { reference: 'resumed', provider: 'mtn', phone: '+237670000156', amount: '100', currency: 'XAF' };
    const { id, digest } = await batches.upload({ payouts: [payout] }, { type: 'application/json' });
    await holds.pause('mtn', now);
    await batches.act(id, 'start', { digest, accept_warnings: true });
    await batches.act(id, 'pause');

    expect((await operator.submit(`/batches/${id}`, '/resume')).notice).toContain('six digits');
    expect((await batches.read(id)).status).toBe('paused');
    await operator.complete(`/batches/${id}`, '/resume', { one_time_code: operator.nextCode() });
    expect((await batches.read(id)).status).toBe('running');
    await batches.act(id, 'cancel');

    expect((await operator.submit('/providers/mtn', '/pauses/end')).notice).toContain('six digits');
    expect((await holds.of('mtn')).paused).toBe(true);
    await operator.complete('/providers/mtn', '/pauses/end', { one_time_code: operator.nextCode() });
    await eventually(async () => expect((await holds.of('mtn')).paused).toBe(false));
  });

  test('two accounts with one address are one person', async () => {
    const [first, second] = [await enrolled('kwame@example.com'), await enrolled('kwame2')];
    await addEmail(rig.gateway.database, 'kwame2', 'Kwame@example.com');
    const transfer = await desk.begin('mtn', 'payout', { outcome: 'hang' });
    await first.complete(pageOf(transfer), '/propose/paid', { reason: 'Seen in the portal' });
    const { notice } = await second.submit(pageOf(transfer), '/approve', { one_time_code: second.nextCode() });
    expect(notice).toContain('You are also kwame@example.com');
    expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'pending' });
  });

  test('a factor outlasts a new password and a new first key', async () => {
    const adjoa = await enrolled('adjoa');
    await addOperator(rig, 'adjoa');
    rig.gatewayFile.data_keys = ['n'.repeat(32), DATA_KEY];
    expect(await rig.reload()).toBe(true);
    expect([(await signIn('adjoa')).status, (await signIn('adjoa', adjoa.nextCode())).status]).toEqual([401, 303]);
  });
});

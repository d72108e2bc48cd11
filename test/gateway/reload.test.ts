import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { API_KEY, useRig } from '../support/rig.js';
import { behaveNext, cardPage, MTN, mtnPayout, times } from '../support/samples.js';

const rig = useRig({ accounts: { ...MTN, stripe: {} } });

const lastRefusal = () => rig.logs.findLast((line) => line.includes('reload refused'));

async function hanging(request, sim) {
  behaveNext(sim, { outcome: 'hang', loseCallbacks: true });
  return [await rig.start(request), sim.payments.at(-1)];
}

test('no request is dropped during reloads', async () => {
  const [transfers] = await Promise.all([times(30, () => rig.start(mtnPayout)), times(10, () => rig.reload())]);
  for (const { id } of transfers) await rig.until(id, 'succeeded');
  expect(rig.sims.mtn.payments).toHaveLength(30);
});

test('an API key in a file rotates with overlap', async () => {
  const statusWith = async (apiKey) => (await rig.get('/v1/providers', { apiKey })).status;
  rig.gatewayFile.apps[0].api_keys = [API_KEY, '${file:next.key}'];
  for (const key of ['the-second-key', 'the-third-key']) {
    writeFileSync(join(rig.directory, 'next.key'), `${key}\r\n`);
    await rig.reload();
  }
  expect(await Promise.all([API_KEY, 'the-second-key', 'the-third-key'].map(statusWith))).toEqual([200, 401, 200]);
});

test('the secret behind callback URLs rotates with overlap', async () => {
  const { mtn } = rig.sims;
  const [, payment] = await hanging(mtnPayout, mtn);
  const post = async () =>
    (await mtn.courier.deliver(mtn.parcels({ ...payment, state: 'pending' }, 'pending')[0])).status;
  const next = 'n'.repeat(32);
  for (const [secrets, status] of [
    [[next, 'stored'], 200],
    [[next], 404],
  ]) {
    rig.gatewayFile.callback_secrets = secrets;
    await rig.reload();
    expect(await post()).toBe(status);
  }
  const { reconcile } = rig.gatewayFile;
  // No routine query may get there before the callback.
  rig.gatewayFile.reconcile = { ...reconcile, first_after: '10m', max_interval: '10m' };
  expect(await rig.reload()).toBe(true);
  const { id } = await rig.until((await rig.start(mtnPayout)).id, 'succeeded');
  rig.gatewayFile.reconcile = reconcile;
  await rig.reload();
  mtn.pay(payment);
  expect(await rig.sql('select outcome_source from transfers where id = $1', [id])).toEqual([
    { outcome_source: 'callback' },
  ]);
});

test('an invalid change leaves the old configuration in force, and says why', async () => {
  rig.accountFiles.mtn.mode = 'production';
  expect(await rig.reload()).toBe(false);
  expect(lastRefusal()).toContain('mtn.yaml:2: mode: must be one of: test, live');
  await rig.until((await rig.start(mtnPayout)).id, 'succeeded');
  rig.accountFiles.mtn.mode = 'test';
});

test('a disabled account finishes what it has, and cannot be removed or repointed before then', async () => {
  const request = { ...cardPage, reference: 'last' };
  behaveNext(rig.sims.stripe, {});
  const { id } = await rig.start(request, { key: 'last' });
  const file = rig.accountFiles.stripe;
  file.enabled = false;
  await rig.reload();
  expect((await rig.post('/v1/transfers', cardPage)).body.code).toBe('provider_disabled');
  expect((await rig.post('/v1/transfers', request, { key: 'last' })).status).toBe(200);

  rig.accountFiles.stripe = rig.accountFiles.mtn;
  expect(await rig.reload()).toBe(false);
  delete rig.accountFiles.stripe;
  rig.gatewayFile.apps[0].providers = ['mtn'];
  expect(await rig.reload()).toBe(false);
  expect(lastRefusal()).toContain('account stripe has 1 open transfer');

  rig.sims.stripe.pay(rig.sims.stripe.payments.at(-1));
  await rig.until(id, 'succeeded');
  expect(await rig.reload()).toBe(true);
  expect(await rig.story(id)).toEqual(['succeeded 80.00']);
});

/** `momogate sandbox --config`, as a process, on a configuration that is written for going live. */
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { readIdentity, recordsIn } from '../../src/sandbox/state.js';
import { Visitor } from '../console/visitor.js';
import { launch, momogate } from '../support/cli.js';
import { createDatabase, freePort } from '../support/postgres.js';
import { startReceivingApp, WEBHOOK_SECRET } from '../support/receiving-app.js';
import { eventually } from '../support/waiting.js';
import { MTN_GHANA, UNSET, useOwnConfig } from './own-config.js';

const own = useOwnConfig();
const KEY = 'the-key-of-my-own-app';
const GHANA = { type: 'payout', amount: '100', currency: 'GHS', phone: '+233241234567' };
const CAMEROON = { type: 'payout', provider: 'acme', amount: '500', currency: 'XAF', phone: '+237670000123' };

const payoutsAt = (base_url) => ({
  base_url,
  country: 'CM',
  auth: { headers: { Authorization: '{{ settings.token }}' } },
  currencies: ['XAF'],
  amounts: { unit: 'major' },
  payout: {
    needs: ['phone'],
    create: {
      post: '/send',
      json: { sum: '{{ amount }}', to: '{{ phone.digits }}' },
      read: { status: 'state', amount: 'sum' },
    },
    statuses: { done: 'succeeded' },
  },
});

describe('a sandbox on my own configuration', () => {
  let port, app, database, sandbox, gatewayFile;

  async function api(path, body) {
    const headers = {
      authorization: `Bearer ${KEY}`,
      'idempotency-key': randomUUID(),
      'content-type': 'application/json',
    };
    const request = body ? { method: 'POST', body: JSON.stringify(body) } : {};
    return (await fetch(`http://127.0.0.1:${port}/v1/${path}`, { headers, ...request })).json();
  }
  const until = ({ id }, wanted) =>
    eventually(async () => {
      const transfer = await api(`transfers/${id}`);
      expect(transfer).toMatchObject(typeof wanted === 'string' ? { status: wanted } : wanted);
      return transfer;
    });
  const pay = async (request, wanted = 'succeeded') => {
    const transfer = await api('transfers', { reference: randomUUID(), ...request });
    expect(transfer.detail).toBeUndefined();
    return until(transfer, wanted);
  };
  const paidBy = (account) =>
    recordsIn(join(own.data, 'staging')).payments[account]?.filter(({ state }) => state === 'succeeded');
  const simulate = (...args) => momogate(['simulate', ...args, '--data', own.data]);

  async function start() {
    sandbox = launch(['sandbox', '--config', own.directory, '--data', own.data], {
      env: { MY_SECRET: WEBHOOK_SECRET },
    });
    await sandbox.prints(/Ready/);
  }

  async function playground() {
    const [, adminUrl] = /Console +(\S+)/.exec(sandbox.stdout);
    const visitor = new Visitor({ services: [{ adminUrl }] });
    await visitor.signIn('sandbox-ama', readIdentity(own.data).operators.ama);
    return visitor;
  }

  beforeAll(async () => {
    [port, app] = await Promise.all([freePort(), startReceivingApp()]);
    database = process.env.DATABASE_URL && (await createDatabase(process.env.DATABASE_URL));
    own.write('secrets/key', KEY);
    gatewayFile = {
      public_url: own.realHost.url,
      port,
      database_url: database?.url,
      reconcile: { first_after: '200ms', max_interval: '500ms' },
      apps: [
        {
          id: 'remit',
          api_keys: ['${file:secrets/key}'],
          providers: ['mtn-gh', 'acme', 'chapa', 'airtel-ke'],
          webhook: { url: app.url, secrets: ['${MY_SECRET}'] },
          caps: [{ currency: 'GHS', per_transfer: 1000 }],
        },
      ],
      routes: [{ currency: 'GHS', provider: 'mtn-gh' }],
    };
    own.write('gateway.yaml', gatewayFile);
    own.writeAccount('mtn-gh', MTN_GHANA);
    const yaml = (settings) => ({ adapter: 'declarative', settings });
    own.write('acme.yaml', payoutsAt(own.realHost.url));
    own.writeAccount('acme', yaml({ definition_file: '../acme.yaml', token: UNSET }));
    own.writeAccount('chapa', yaml({ definition: 'chapa', secret_key: 'CHASECK-real', webhook_secret: UNSET }));
    const airtel = { client_id: UNSET, client_secret: UNSET, country: 'KE', pin: UNSET };
    own.writeAccount('airtel-ke', { adapter: 'airtel-money', settings: airtel });
    await start();
  }, 120_000);

  afterAll(async () => {
    await sandbox?.stop();
    await app?.stop();
    await database?.drop();
  });

  test('keeps my key, route, cap, market and webhook, in test mode', async () => {
    const transfer = await pay(GHANA);
    expect(transfer).toMatchObject({ provider: 'mtn-gh', mode: 'test', amount_settled: '100.00' });
    await eventually(() => expect(app.eventsOf(transfer.id).map(({ delta }) => delta)).toEqual(['100.00']));
    await eventually(() => expect(paidBy('mtn-gh')).toMatchObject([{ amount: 100_000n, currency: 'GHS' }]));
    expect((await api('transfers', { ...GHANA, amount: '1001', reference: 'big' })).code).toMatch(/cap/);
    const collection = { ...GHANA, type: 'collection', provider: 'mtn-gh' };
    expect((await api('transfers', collection)).detail).toMatch(/offers no collection/);
  });

  test('an account with no simulator has a stand-in, which is labelled and keeps its currencies and fields', async () => {
    expect(sandbox.stdout).toMatch(/acme +generic stand-in\n +airtel-ke +generic stand-in\n.*\n +mtn-gh +mtn-momo/);
    await pay(CAMEROON);
    await pay({ ...CAMEROON, phone: '+237670009901' }, 'failed');
    await pay({ ...CAMEROON, phone: '+237670009903' });
    await eventually(() => expect(paidBy('acme')).toHaveLength(2));
    expect((await api('transfers', { ...CAMEROON, currency: 'KES', reference: 'kes' })).detail).toMatch(/XAF/);

    const kenya = { type: 'collection', provider: 'airtel-ke', amount: '50', currency: 'KES', phone: '0733123456' };
    await until(await api(`transfers/${(await pay(kenya)).id}/refunds`, {}), 'succeeded');
    // A prompt has no page, and its reply is taken all the same.
    expect(await api('transfers', kenya)).toMatchObject({ provider_reference: expect.any(String) });

    const page = { type: 'collection', provider: 'chapa', amount: '25', currency: 'ETB' };
    expect((await api('transfers', page)).detail).toMatch(/email/);
    const open = await pay({ ...page, email: 'ada@example.com' }, { next_action: { type: 'redirect' } });
    await fetch(open.next_action.url, { method: 'POST', body: new URLSearchParams({ choice: 'pay' }) });
    await until(open, 'succeeded');
  });

  test('payouts wait through an outage from the CLI and throttling from the playground, and are paid once', async () => {
    expect((await simulate('outage', '--provider', 'acme')).stdout).toMatch(/acme +generic stand-in +outage/);
    const waiting = await pay(CAMEROON, { status: 'initiated', waiting_reason: 'provider_unavailable' });
    const ama = await playground();
    const put = (condition) => ama.submit('/playground', 'condition', { account: 'acme', condition });
    expect((await put('throttling')).text).toMatch(/acme generic stand-in outage throttling/);
    await simulate('outage', '--provider', 'acme', '--off');
    await sandbox.prints(/429|slow|throttl/i);
    await until(waiting, 'initiated');
    expect((await put('normal')).notice).toBe('acme is now in normal service.');
    await until(waiting, 'succeeded');
    await eventually(() => expect(paidBy('acme')).toHaveLength(3));
  }, 90_000);

  test('a balance that is set moves with payouts, and runs out', async () => {
    const ama = await playground();
    const set = (amount) => ama.submit('/playground', 'balance', { account: 'mtn-gh', currency: 'ghs', amount });
    expect((await set('1,500')).notice).toMatch(/amount.*no separator/);
    await set('150');
    await pay(GHANA);
    await pay(GHANA, { status: 'failed', failure: { code: 'provider_float_low' } });
    expect((await ama.open('/playground')).text).toMatch(/mtn-gh mtn-momo normal GHS 50\b/);
  });

  test('a reload takes up a new account, and a mistake is named in my own file', async () => {
    gatewayFile.apps[0].providers.push('mpesa');
    own.write('gateway.yaml', gatewayFile);
    sandbox.child.kill('SIGHUP');
    await sandbox.prints(/apps\[0\]\.providers\[4\]: there is no account/);
    expect(sandbox.stderr).toContain(`${join(own.directory, 'gateway.yaml')}:`);
    const settings = { consumer_key: UNSET, consumer_secret: UNSET, shortcode: '123456', passkey: UNSET };
    own.writeAccount('mpesa', { adapter: 'mpesa', settings });
    sandbox.child.kill('SIGHUP');
    await sandbox.prints(/Reloaded/);
    await pay({ type: 'collection', provider: 'mpesa', amount: '10', currency: 'KES', phone: '+254712000345' });
  });

  test('balances outlast a restart, no real host was contacted, and no secret was copied', async () => {
    await sandbox.stop();
    await start();
    expect((await simulate('--provider', 'mtn-gh')).stdout).toMatch(/normal +GHS 50\n/);
    expect(own.realHost.connections).toBe(0);
    const copies = ['gateway.yaml', 'providers/chapa.yaml'].map((file) => join(own.data, 'staging/config', file));
    const kept = copies.map((file) => readFileSync(file, 'utf8')).join() + sandbox.stdout;
    for (const secret of [KEY, WEBHOOK_SECRET, 'CHASECK-real']) expect(kept).not.toContain(secret);
  }, 120_000);
});

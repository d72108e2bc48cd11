import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from '@jest/globals';
import { shippedDefinitions, shippedSettings } from '../../providers/declarative/settings.js';
import { adapters } from '../../providers/index.js';
import { simulators } from '../../providers/simulators.js';
import { simulationOf } from '../../providers/staging.js';
import { NotConnected } from '../../src/accounts/transport.js';
import { loadConfig } from '../../src/config/load.js';
import { Gateway, openDatabase } from '../../src/runtime/gateway.js';
import { claimDatabase, fencedTransport } from '../../src/sandbox/fences.js';
import { ownPlan } from '../../src/sandbox/own-plan.js';
import { loadPlan, writePlan } from '../../src/sandbox/plan.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { createDatabase } from '../support/postgres.js';
import { WEBHOOK_SECRET } from '../support/receiving-app.js';
import { testOnServer } from '../support/rig.js';
import { MTN_GHANA, UNSET, useOwnConfig } from './own-config.js';

const own = useOwnConfig();
const providers = { adapters, simulators, simulationOf };
const OWN_WEBHOOK = 'http://127.0.0.1:1/hooks';
const APP = { id: 'remit', api_keys: ['the-key-of-my-own-app'], providers: [] };
const writeGateway = (more) =>
  own.write('gateway.yaml', { public_url: own.realHost.url, port: 0, apps: [APP], ...more });

/** The configuration that a sandbox would run. Nothing is started. */
function planned(forwardTo) {
  const identity = { apiKey: 'the-sandbox-key', webhookSecret: WEBHOOK_SECRET, dataKey: 'k'.repeat(32) };
  const plan = ownPlan(own.directory, false, providers, { identity, ownWebhookUrl: OWN_WEBHOOK, forwardTo });
  const address = { host: '127.0.0.1', port: 1, admin: { host: '127.0.0.1', port: 2 } };
  writePlan(own.data, plan, address, () => 'http://127.0.0.1:1');
  return loadPlan(own.data, plan, adapters);
}

async function withDatabase(run) {
  const { url, drop } = await createDatabase(process.env.DATABASE_URL);
  writeGateway({ database_url: url });
  const config = loadConfig(own.directory, adapters);
  const database = await openDatabase(config);
  await run(database, config).finally(() => database.close().then(drop));
}

beforeEach(() => {
  rmSync(own.directory, { recursive: true, force: true });
  writeGateway();
});

test('the transport connects only to the simulators and to the very URLs of the webhooks', async () => {
  const { url } = own.realHost;
  const reachable = { origins: [], urls: [`${url}/hooks`] };
  const transport = fencedTransport(() => reachable);
  const send = (path) => transport({ method: 'GET', url: url + path, headers: {} }, 5000);
  await expect(send('/payouts')).rejects.toThrow(NotConnected);
  expect(own.realHost.connections).toBe(0);
  expect((await send('/hooks')).status).toBe(200);
  reachable.origins.push(url);
  expect((await send('/payouts')).status).toBe(200);
  transport.close();
});

test('only a webhook on this machine is kept, unless events are forwarded', () => {
  const urls = ['http://localhost:3000/hooks', 'https://app.invalid/hooks', UNSET, undefined];
  const apps = urls.map((url, index) => {
    const webhook = url && { url, secrets: [WEBHOOK_SECRET] };
    return { id: `app-${index}`, api_keys: [`key-${index}`], providers: [], webhook };
  });
  writeGateway({ apps });
  const targets = (forwardTo) => planned(forwardTo).apps.map(({ webhook }) => webhook?.url);
  expect(targets()).toEqual([urls[0], OWN_WEBHOOK, OWN_WEBHOOK, undefined, OWN_WEBHOOK]);
  expect(new Set(targets('http://localhost:4000/'))).toEqual(new Set(['http://localhost:4000/']));
});

test('no-break spaces that came with a paste do no harm', () => {
  const pasted = (text) => text.replaceAll(' ', '\u00a0');
  own.write('gateway.yaml', pasted('apps:\n  - id: remit\n    api_keys: [my-key]\n    providers: [mine]\n'));
  own.write('providers/mine.yaml', pasted('adapter: stripe\nlimits:\n  per_second: 7\n'));
  const { apps, accounts } = planned();
  expect(apps[0]).toMatchObject({ id: 'remit', providers: ['mine'] });
  expect(accounts).toMatchObject([{ id: 'mine', base_url: 'http://127.0.0.1:1', limits: { per_second: 7 } }]);
});

test('every adapter and shipped definition can be simulated with no secret set', () => {
  for (const [adapter, protocol] of Object.entries(simulators)) {
    const isSecret = (name) => /secret|key|pass|token|pin|hash|credential/.test(name);
    const settings = Object.entries(protocol().settings).map(([name, value]) => [name, isSecret(name) ? UNSET : value]);
    own.writeAccount(adapter, { adapter, settings: Object.fromEntries(settings) });
  }
  for (const definition of shippedDefinitions()) {
    const settings = Object.fromEntries(Object.keys(shippedSettings(definition)).map((name) => [name, UNSET]));
    own.writeAccount(definition, { adapter: 'declarative', settings: { definition, ...settings } });
  }
  const accounts = planned().accounts.map(({ id, mode, adapter }) => `${id} ${mode} ${adapter.name}`);
  expect(accounts.toSorted()).toEqual(
    [
      ...Object.keys(simulators).map((name) => `${name} test ${name}`),
      ...shippedDefinitions().map((name) => `${name} test declarative`),
    ].toSorted(),
  );
});

test.each([
  ['wave', { currency: 'GMD' }],
  ['orange-webpay', { country: 'GN', currency: 'GNF' }],
  ['airtel-money', { country: 'TZ' }],
])('%s has a stand-in in a market that its simulator does not play', (adapter, settings) => {
  own.writeAccount('mine', { adapter, settings });
  const [{ rawSettings }] = planned().accounts;
  expect(rawSettings.definition.currencies).toEqual([settings.currency ?? 'TZS']);
});

test.each([
  ['gateway.yaml', 'apps:\n  - id: a\n    providers: []\n    api_keys: ["${NO_KEY}"]\n', /:4: apps.*api_keys.*NO_KEY/],
  ['gateway.yaml', 'apps: none\n', /:1: apps: must be a list/],
  ['gateway.yaml', 'apps: [\n', /is not valid YAML/],
  ['providers/a.yaml', 'mode: live\nadapter: mpesaa\n', /:2: adapter: must be one of/],
  ['providers/a.yaml', 'adapter: stripe\n\n\nlimits: { per_second: 0 }\n', /:4: limits.per_second: must be/],
  ['providers/a.yaml', 'adapter: declarative\nsettings:\n  definition: nobody\n', /:3: settings.definition: Write/],
])("a mistake in %s is named in the user's file: %j", (file, text, message) => {
  own.write(file, text);
  expect(planned).toThrow(message);
  expect(planned).toThrow(join(own.directory, file));
});

testOnServer.each(['transfers', 'accounts'])('a database with live %s is refused, and not migrated', (table) =>
  withDatabase(async (database) => {
    await database.knex.raw(`create table ${table} (mode text); insert into ${table} values ('test'), ('live')`);
    own.writeAccount('mtn-gh', MTN_GHANA);
    const starting = startSandbox(providers, { config: own.directory, data: own.data });
    await expect(starting).rejects.toThrow(`database_url: this database has live ${table}`);
    expect(await database.query(`select tablename from pg_tables where schemaname = 'public'`)).toEqual([
      { tablename: table },
    ]);
  }),
);

testOnServer('a database that a sandbox has used takes no live account', () =>
  withDatabase(async (database, config) => {
    await claimDatabase(config, 'gateway.yaml');
    await claimDatabase(config, 'gateway.yaml');
    await (await Gateway.open(config)).close();
    const add = (mode) => database.query(`insert into accounts (id, adapter, mode) values ($1, 'wave', $1)`, [mode]);
    await add('test');
    await expect(add('live')).rejects.toThrow('a sandbox has used it');
    await expect(database.query(`update accounts set mode = 'live'`)).rejects.toThrow('a sandbox has used it');
  }),
);

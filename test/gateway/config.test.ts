import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { adapters } from '../../providers/index.js';
import { loadConfig } from '../../src/config/load.js';

const scratch = mkdtempSync(join(tmpdir(), 'momogate-config-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const GATEWAY = `public_url: https://pay.example.com/
apps:
  - id: remit
    api_keys: [a-key-of-sixteen-characters]
    providers: [shop]
`;
const ACCOUNT = `adapter: mpesa
mode: test
base_url: http://127.0.0.1:9
settings:
  consumer_key: key
  consumer_secret: hunter2-secret
  shortcode: 0600100
  passkey: \${PASSKEY}
`;

function load(gateway = GATEWAY, account = ACCOUNT) {
  const directory = mkdtempSync(join(scratch, 'c'));
  mkdirSync(join(directory, 'providers'));
  writeFileSync(join(directory, 'gateway.yaml'), gateway);
  writeFileSync(join(directory, 'providers/shop.yaml'), account);
  return loadConfig(directory, adapters, { PASSKEY: 'has: {odd} #characters' });
}

function mistakesIn(gateway, account) {
  try {
    load(gateway, account);
    return [];
  } catch (error) {
    return error.message.split('\n').map((line) => line.replace(/^.*\/(?=\w+\.yaml:)/, ''));
  }
}

test('two keys are enough, and values are read as they were typed', () => {
  expect(load()).toMatchObject({
    public_url: 'https://pay.example.com',
    host: '127.0.0.1',
    port: 8080,
    provider_timeout: 30_000,
    reconcile: { first_after: 20_000, max_interval: 900_000, review_after: 3_600_000 },
    accounts: [{ id: 'shop', enabled: true, settings: { shortcode: '0600100', passkey: 'has: {odd} #characters' } }],
  });
});

test('a file saved on Windows reads like any other', () => {
  const onWindows = (text) => `\ufeff${text.replaceAll('\n', ' \r\n')}\r\n`;
  expect(load(onWindows(GATEWAY), onWindows(ACCOUNT)).accounts[0].rawSettings).toEqual(load().accounts[0].rawSettings);
});

test('invisible characters and no-break spaces that came with a paste do no harm', () => {
  const pasted = (text) => text.replace(/(\w+): (.+)/g, '\u200b$1:\u00a0\u202a$2\u202c\u00a0');
  const { public_url, apps, accounts } = load(pasted(GATEWAY), pasted(ACCOUNT));
  const clean = load();
  expect([public_url, apps, accounts[0].rawSettings]).toEqual([
    clean.public_url,
    clean.apps,
    clean.accounts[0].rawSettings,
  ]);
});

test.each([
  ['    caps:\n      - currency: KES\n        per_day:\n', '', 'gateway.yaml:8: apps[0].caps[0].per_day'],
  ['    caps: [{ currency: KES, per_transfer }]\n', '', 'gateway.yaml:6: apps[0].caps[0].per_transfer'],
  ['    caps:\n', '', 'gateway.yaml:6: apps[0].caps'],
  ['routes: [{ provider: shop, max_amount: ~ }]\n', '', 'gateway.yaml:6: routes[0].max_amount'],
  ['', 'allowed_sources: # to do\n', 'shop.yaml:9: allowed_sources'],
  ['', 'limits:\n  per_second:\n', 'shop.yaml:10: limits.per_second'],
  ['', 'enabled:\n', 'shop.yaml:9: enabled'],
])('a limit or guard left empty is a mistake: %j %j', (gateway, account, where) => {
  expect(mistakesIn(GATEWAY + gateway, ACCOUNT + account)).toEqual([
    `${where}: has no value. Give it one, or remove the key if you do not need it.`,
  ]);
});

test('an empty key that loosens nothing counts as left out', () => {
  expect(load(`${GATEWAY}routes:\nport:\n`, `${ACCOUNT}statement:\n`)).toMatchObject({ routes: [], port: 8080 });
});

test('a keyword is read in any letter case', () => {
  expect(load(GATEWAY, ACCOUNT.replace('mpesa', 'MPesa').replace('test', 'Test')).accounts[0].mode).toBe('test');
});

test('the examples in config/ are valid', () => {
  const environment = new Proxy(
    {},
    { get: (_, name) => (name === 'DATABASE_URL' ? 'postgres://127.0.0.1/x' : btoa(name.repeat(3))) },
  );
  expect(loadConfig('config', adapters, environment).accounts).toHaveLength(5);
});

test.each([
  ['provider_timeout: 30\n', 'gateway.yaml:6: provider_timeout: must be a number with a unit'],
  ['```\n', 'Remove the ``` lines'],
  ['prot: 80\n', 'gateway.yaml:6: prot: is not a known key'],
  ['port: eighty\n', 'gateway.yaml:6: port: must be a whole number'],
  ['database_url: ${NOT_SET}\n', 'gateway.yaml:6: database_url: the environment variable NOT_SET is not set'],
  ['database_url: ${file:nowhere}\n', 'cannot be read (ENOENT)'],
  ['\tport: 80\n', 'is not valid YAML'],
  ['public_url: https://again.example.com\n', 'gateway.yaml:6: is not valid YAML (duplicate key)'],
  ['routes: [{ provider: shpo }]\n', 'gateway.yaml:6: routes[0].provider: there is no account "shpo"'],
  ['routes: [{ provider: shop, max_amount: "1,000" }]\n', 'no thousands separator'],
  [
    '    webhook: { url: "http://app.example.com", secrets: [whsec_c2VjcmV0] }\n',
    'apps[0].webhook.url: must use https',
  ],
  ['    webhook: { url: "http://10.0.0.5", secrets: ["hunter2 secret!"] }\n', 'must be whsec_ and then base64'],
  ['  - { id: other, api_keys: [a-key-of-sixteen-characters], providers: [] }\n', 'is used twice'],
])('%j is refused with its line and fix', (line, message) => {
  const mistakes = mistakesIn(GATEWAY + line);
  expect(mistakes.at(-1)).toContain(message);
  expect(mistakes.join()).not.toMatch(/hunter2|sixteen/);
});

test('every mistake is reported in one run', () => {
  const account = ACCOUNT.replace('mode: test\n', '').replace('consumer_secret', 'consumer_secert');
  expect(mistakesIn(GATEWAY.replace('https://', ''), account).map((line) => line.split(/\. /)[0])).toEqual([
    'gateway.yaml:1: public_url: must be a whole URL that starts with https:// or http://.',
    'shop.yaml:1: mode: is missing',
    'shop.yaml:3: settings.consumer_secret: is missing',
    'shop.yaml:5: settings.consumer_secert: is not a known key',
  ]);
});

test.each([
  ['wave', 'api_key: k\n  webhook_secrets: [s]\n  country: SN\n  currency: XOF'],
  ['stripe', 'secret_key: sk_live_1\n  webhook_secrets: [s]'],
  ['declarative', 'definition: hubtel\n  api_id: a\n  api_key: k\n  account_number: 1'],
])('a test account of %s that would move real money is refused', (adapter, settings) => {
  expect(mistakesIn(GATEWAY, `adapter: ${adapter}\nmode: test\nsettings:\n  ${settings}\n`)).toEqual([
    expect.stringContaining('shop.yaml:2: mode: '),
  ]);
});

test('a live account needs https, a real database, a data key and a long API key', () => {
  const gateway = GATEWAY.replace('https', 'http').replace('a-key-of-sixteen-characters', 'short');
  expect(mistakesIn(gateway, ACCOUNT.replace('test', 'live'))).toEqual([
    expect.stringContaining('api_keys[0]: needs 16 characters'),
    expect.stringContaining('public_url: must use https'),
    expect.stringContaining('database_url: is required'),
    expect.stringContaining('data_keys: is required'),
  ]);
});

test.each([
  ['', 1],
  ['base_url: https://stripe-proxy.example.com', 1],
  ['base_url: https://127.0.0.1.example.com', 1],
  ['base_url: http://127.0.0.1:9', 0],
])('a key of the other mode is refused at any host but a simulator on loopback (%s)', (baseUrl, mistakes) => {
  const account = `adapter: stripe\nmode: test\nsettings: { secret_key: sk_live_1, webhook_secrets: [whsec_1] }\n${baseUrl}`;
  expect(mistakesIn(GATEWAY, account)).toEqual(Array(mistakes).fill(expect.stringContaining('is a live key')));
});

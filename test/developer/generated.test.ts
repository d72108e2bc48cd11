import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { parse } from 'yaml';
import { shippedDefinitions } from '../../providers/declarative/settings.js';
import { simulators } from '../../providers/simulators.js';
import { generatedFiles } from '../../scripts/generated-files.js';

const read = (path) => readFileSync(path, 'utf8');
const yamlIn = (folder) =>
  readdirSync(folder)
    .filter((file) => /^[\w-]+\.yaml$/.test(file))
    .map((file) => join(folder, file));

test.each(Object.entries(generatedFiles()))('%s is up to date: if not, run `npm run generate`', (path, content) => {
  expect(read(path)).toBe(content);
});

describe('the schemas for editors', () => {
  const ajv = addFormats(new Ajv({ allowUnionTypes: true, strictTypes: false }));
  for (const file of readdirSync('config/schemas')) ajv.addSchema(JSON.parse(read(join('config/schemas', file))), file);

  const mistakesIn = (kind, value) => (ajv.validate(`${kind}.schema.json`, value) ? '' : ajv.errorsText());
  /** Read as an editor reads it: numbers are numbers, and nothing is expanded. */
  const mistakesInYaml = (kind, text) => mistakesIn(kind, parse(text, { merge: true }));

  const GATEWAY = 'public_url: http://127.0.0.1:8080\napps: [{ id: a, api_keys: k, providers: [] }]\n';
  const account = (adapter, settings, more = '') =>
    `adapter: ${adapter}\nmode: test\nsettings: { ${settings} }\n${more}`;
  const MPESA = 'consumer_key: a, consumer_secret: b, passkey: c';
  const chapa = read('providers/declarative/definitions/chapa.yaml');
  const inline = (definition) =>
    `adapter: declarative\nmode: test\nsettings:\n  definition:\n${definition.replace(/^/gm, '    ')}`;

  test.each([
    ['gateway', 'config/gateway.yaml'],
    ['gateway', 'config/starter.yaml'],
    ...yamlIn('config/providers').map((file) => ['account', file]),
    ...shippedDefinitions().map((name) => ['definition', `providers/declarative/definitions/${name}.yaml`]),
    ['account', 'test/declarative/fixtures/monnify.yaml'],
    ['definition', 'test/declarative/fixtures/wave-payouts.yaml'],
    ['definition', 'test/declarative/fixtures/pawapay-refunds.yaml'],
  ])('the %s schema takes %s', (kind, file) => {
    expect(mistakesInYaml(kind, read(file))).toBe('');
  });

  test.each(Object.keys(simulators))('the account schema takes the settings of the %s simulator', (adapter) => {
    expect(mistakesIn('account', { adapter, mode: 'test', settings: simulators[adapter]().settings })).toBe('');
  });

  test.each([
    ['gateway', `${GATEWAY}port: \${PORT}\nprovider_timeout: \${WAIT}s\nlog_level: \${LEVEL}\ndatabase_pool: "20"`],
    [
      'gateway',
      `${GATEWAY}admin:\ntrusted_proxies: 10.0.0.0/8\nroutes: [{ currency: KES, min_amount: 0.5, provider: 1 }]`,
    ],
    ['gateway', GATEWAY.replace('http://127.0.0.1:8080', '${PUBLIC_URL}')],
    [
      'account',
      account('mpesa', `${MPESA}, shortcode: 600100, till: "\${file:till}"`, 'statement: { covers: payout }'),
    ],
    ['account', account('airtel-money', 'client_id: a, client_secret: 5, country: "${COUNTRY}", pin: 0123')],
    [
      'account',
      account('pawapay', 'api_token: a, networks: [{ code: A, country: ZM, network: a, currency: ZMW, decimals: 2 }]'),
    ],
    ['account', account('declarative', 'definition_file: acme.yaml, any_key: 1')],
    [
      'account',
      inline(chapa.replace('https://api.chapa.co/v1', '${URL}').replace('webhook_secret:', 'WebhookSecret:')),
    ],
  ])('the %s schema takes what people write (%#)', (kind, text) => {
    expect(mistakesInYaml(kind, text)).toBe('');
  });

  test.each([
    ['gateway', `${GATEWAY}prot: 8080`, 'additional'],
    ['gateway', `${GATEWAY}port: 70000`, 'port'],
    ['gateway', `${GATEWAY}provider_timeout: 30`, 'provider_timeout'],
    ['gateway', 'public_url: http://127.0.0.1', 'apps'],
    ['gateway', `${GATEWAY}log_level: loud`, 'log_level'],
    ['account', account('mpeza', ''), 'adapter'],
    ['account', account('mpesa', MPESA), 'shortcode'],
    ['account', account('stripe', `${MPESA}, secret_key: a, webhook_secrets: [b]`), 'additional'],
    ['account', account('declarative', 'definition: chapa, secret_key: a'), 'webhook_secret'],
    ['account', account('declarative', 'definition: chappa'), 'definition'],
    ['account', account('declarative', 'secret_key: a'), 'definition'],
    ['account', inline(chapa.replace('unit: major', 'unit: cents')), 'unit'],
    ['definition', chapa.replace('success: succeeded', 'success: paid'), 'statuses/success'],
    ['definition', chapa.replace('not_found:', 'notfound:'), 'additional'],
  ])('the %s schema marks a mistake (%#)', (kind, text, where) => {
    expect(mistakesInYaml(kind, text)).toContain(where);
  });
});

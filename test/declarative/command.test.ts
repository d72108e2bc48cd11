import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, jest, test } from '@jest/globals';
import { Command } from 'commander';
import { providersAddCommand } from '../../src/cli/providers-add.js';
import { providersTestCommand } from '../../src/cli/providers-test.js';
import { describeRaces, useRig } from '../support/rig.js';
import { FAKES } from './fakes/index.js';

const WRONG = {
  campay: 'password',
  chapa: 'secret_key',
  cinetpay: 'api_key',
  gsma: 'api_key',
  hubtel: 'api_key',
  kora: 'secret_key',
  notchpay: 'public_key',
  paydunya: 'token',
  paymob: 'api_key',
  razorpay: 'key_secret',
  selcom: 'api_secret',
  thunes: 'api_secret',
  'vodacom-mpesa': 'api_key',
  xendit: 'secret_key',
};
const accounts = Object.fromEntries(
  Object.entries(FAKES).map(([id, fake]) => [id, { adapter: 'declarative', protocol: fake() }]),
);
const rig = useRig({ accounts: { ...accounts, paystack: {} }, gateway: { port: 0 } });

afterEach(() => {
  jest.restoreAllMocks();
  rig.writeConfig();
});

async function run(...args) {
  const lines = [];
  jest.spyOn(console, 'log').mockImplementation((line = '') => lines.push(line));
  const providers = new Command();
  providersTestCommand(providers);
  const failure = await providers.parseAsync(['test', ...args, '--config', rig.directory], { from: 'user' }).then(
    () => undefined,
    (error) => error.message,
  );
  return { output: lines.join('\n'), failure };
}

/** One of the guide's whole examples, as a reader would save it. */
function saveGuideExample(edit = (text) => text, index = 0) {
  const guide = readFileSync(new URL('../../docs/provider-by-yaml.md', import.meta.url), 'utf8');
  const example = guide.match(/(?<=```yaml\n)adapter: .*?(?=```)/gs)[index].replace(/\$\{(\w+)\}/g, 'value-of-$1');
  writeFileSync(join(rig.directory, 'providers/acme.yaml'), `${edit(example)}base_url: http://127.0.0.1:1\n`);
}

test('shows each step of each sample, and calls nobody', async () => {
  const { output, failure } = await run('paydunya');
  expect(failure).toBeUndefined();
  expect(output).toContain(
    '  verify the field data.hash matches master_key (hash), but it says who called and not what they said',
  );
  expect(output).toContain('  read   amount = "32000" (invoice.total_amount)');
  expect(output).toContain('5 of 5 samples');
  expect(rig.sims.paydunya.requests).toEqual([]);
});

test.each([0, 1, 2])("the guide's example %i passes its own samples", async (index) => {
  saveGuideExample(undefined, index);
  expect(await run('acme')).toEqual({ output: expect.stringMatching(/(\d) of \1 samples/) });
});

test('a wrong scale fails its samples, and is refused in a live account', async () => {
  const slip = (text) => text.replace('unit: minor', 'unit: major');
  saveGuideExample(slip);
  expect(await run('acme')).toEqual({
    output: expect.stringContaining('WRONG  amount should be KES 25.50, but is KES 2550.00'),
    failure: expect.stringMatching(/Correct the definition/),
  });
  saveGuideExample((text) => slip(text).replace('mode: test', 'mode: live'));
  expect((await run('acme')).failure).toMatch(/is live and pays out, but the definition takes 2550 for KES 2550.00/);
});

test('the skeleton asks for the scale, and does not pass until it has samples', async () => {
  jest.spyOn(console, 'log').mockImplementation(() => undefined);
  const providers = new Command();
  providersAddCommand(providers);
  providers.parse(['add', 'fresh', '--adapter', 'declarative', '--config', rig.directory], { from: 'user' });
  writeFileSync(join(rig.directory, 'secrets/fresh.api_key'), 'a-made-up-key');
  appendFileSync(join(rig.directory, 'providers/fresh.yaml'), 'base_url: http://127.0.0.1:1\n');
  expect((await run('fresh')).failure).toMatch(/definitions.fresh.yaml:\d+: .*amounts.unit: .*major, minor/);
  const file = join(rig.directory, 'definitions/fresh.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace('unit: #', 'unit: major #'));
  expect(await run('fresh')).toEqual({
    output: expect.stringContaining('0 of 2 samples'),
    failure: expect.any(String),
  });
});

test.each([
  ['"{{ curency }}"', /Unknown variable: curency/],
  ['{{ currency }}', /Put quotes/],
])('%s in an inline definition is reported at its line', async (written, message) => {
  saveGuideExample((text) => text.replace('"{{ currency }}"', written));
  const { failure } = await run('acme');
  expect(failure).toMatch(/acme.yaml:20: settings.definition.payout.create.json.currency: /);
  expect(failure).toMatch(message);
});

test('an unknown account is named, with the known ones', async () => {
  expect((await run('chapo')).failure).toMatch(/no account "chapo".*chapa/);
});

// The command opens the database beside the running gateway, which the embedded one does not allow.
describeRaces('--credentials', () => {
  /** Each command reads every account's definition, which takes longer than the check itself. */
  function writeOnly(id) {
    rig.gatewayFile.apps[0].providers = [id];
    rig.writeConfig();
    for (const other of Object.keys(rig.accountFiles))
      if (other !== id) rmSync(join(rig.directory, `providers/${other}.yaml`));
  }

  test.each(Object.entries({ ...WRONG, paystack: 'secret_key' }))(
    '%s accepts the right ones, and not a wrong %s',
    async (id, name) => {
      writeOnly(id);
      expect(await run(id, '--credentials')).toEqual({ output: expect.stringContaining('accepted the credentials') });
      rig.accountFiles[id].settings[name] = 'a-mistyped-value';
      writeOnly(id);
      const { output, failure } = await run(id, '--credentials');
      expect(failure).toMatch(/Trying the credentials .* failed/);
      expect(output + failure).not.toContain('a-mistyped-value');
      expect(rig.sims[id].payments).toEqual([]);
    },
  );
});

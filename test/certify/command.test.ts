import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { momogate } from '../support/cli.js';
import { freePort } from '../support/postgres.js';
import { useRig } from '../support/rig.js';
import { readings } from './replaying.js';
import { only, run } from './runs.js';

jest.setTimeout(150_000);

// A running gateway on the embedded database, as in the sandbox.
const rig = useRig({
  serverUrl: '',
  gateway: { admin: { port: await freePort() } },
  accounts: { 'mtn-momo': {}, 'wrong-secret': { adapter: 'stripe', settings: { webhook_secrets: ['whsec_other'] } } },
});

const certify = (...args) =>
  momogate(['providers', 'certify', ...args, '--config', rig.directory], { env: { PORT: `${rig.ports[0]}` } });

test.concurrent('with --json it prints one object, exits 0, and writes a transcript that replays', async () => {
  const file = join(rig.directory, 'transcript.json');
  const flags = ['--amount', '100', '--phone', '670 00 01 23', '--skip', 'refund,payout', '--callback-wait', '1s'];
  const { code, stdout, stderr } = await certify('mtn-momo', ...flags, '--json', '--transcript', file);
  const found = JSON.parse(stdout);
  expect({ code, ...found }).toMatchObject({ code: 0, result: 'passed', repeat_guard: { collection: 'shown' } });
  expect(found.checks).toContainEqual(expect.objectContaining({ id: 'collection.callback', result: 'passed' }));
  expect(found.facts.length).toBeGreaterThan(0);
  expect(stderr).toMatch(/TO DO +If \+237670000123 shows a prompt/);
  expect(rig.sims['mtn-momo'].payments).toMatchObject([{ key: found.payments[0].key, state: 'succeeded' }]);
  expect(await rig.sql('select id from transfers')).toEqual([]);
  const { now, recorded } = await readings(JSON.parse(readFileSync(file, 'utf8')));
  expect(now).toEqual(recorded);
});

test.concurrent('a failed check exits 1, and a wrong secret is seen in the running gateway', async () => {
  const flags = ['--amount', '5', '--currency', 'gbp', '--payment-token', 'pm_card_visa', '--callback-wait', '1s'];
  const { code, stdout } = await certify('wrong-secret', ...flags, '--skip', `${only('collection')}`);
  expect(stdout).toMatch(/callbacks +The running gateway turned away \d+\. Check the account's secret/);
  expect(stdout).toMatch(/not tried +Are UGX amounts/);
  expect(code).toBe(1);
});

test.concurrent('bad input exits 2, with its fix', async () => {
  const { code, stderr } = await certify('mtn-momo', '--amount', '100.5');
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(/no more decimals than XAF has/) });
});

test.concurrent('a database that refuses the password exits 2, as no check has failed', async () => {
  const fields = 'SFATAL\0C28P01\0Mpassword authentication failed\0\0';
  const errorResponse = Buffer.concat([Buffer.from('E'), Buffer.of(0, 0, 0, 4 + fields.length), Buffer.from(fields)]);
  const postgres = createServer((socket) => socket.on('error', () => {}).once('data', () => socket.end(errorResponse)));
  await once(postgres.listen(0, '127.0.0.1'), 'listening');
  const folder = join(rig.directory, 'wrong-password');
  const database_url = `postgres://app:wrong@127.0.0.1:${postgres.address().port}/momogate`;
  cpSync(join(rig.directory, 'providers'), join(folder, 'providers'), { recursive: true });
  writeFileSync(join(folder, 'gateway.yaml'), JSON.stringify({ ...rig.gatewayFile, database_url }));

  const args = ['providers', 'certify', 'mtn-momo', '--amount', '100', '--phone', '670000123', '--config', folder];
  const { code, stderr } = await momogate(args, { env: { PORT: '0' } }).finally(() => postgres.close());
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(/Cannot use the database: password/) });
});

test.concurrent('it refuses to run where it could not see callbacks to a public address', async () => {
  const change = (config) => (config.public_url = 'https://pay.example.com');
  await expect(run(rig, 'mtn-momo', { change })).rejects.toThrow(/Stop it/);
});

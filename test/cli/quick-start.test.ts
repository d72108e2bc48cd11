/** Runs the commands of the README and the quick start, as they are printed there. */
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { launchProgram, QUICK_START, ROOT } from '../support/cli.js';
import { freePort } from '../support/postgres.js';

const checkout = mkdtempSync(join(tmpdir(), 'momogate-checkout-'));
let port;
let sandbox;

const commandsIn = (file) =>
  [...readFileSync(join(ROOT, file), 'utf8').matchAll(/^```sh\n([^`]*)^```/gm)].map(([, block]) => block);
const shell = (script) =>
  launchProgram('bash', ['--norc', '-euc', script.replaceAll('8080', port)], { cwd: checkout }).exited;

/** NODE_OPTIONS takes no flags for V8, but it can load code that sets one. */
const NODE_OPTIONS = `--import data:text/javascript,process.getBuiltinModule('v8').setFlagsFromString('${QUICK_START}')`;

async function start(...npmOptions) {
  const running = launchProgram('npm', ['start', ...npmOptions, '--', '--port', `${port}`], {
    cwd: checkout,
    env: { NODE_OPTIONS },
    asJob: true,
  });
  await running.prints(/Ready/);
  return running;
}

beforeAll(async () => {
  for (const name of ['package.json', 'src', 'providers', 'migrations', 'config']) {
    cpSync(join(ROOT, name), join(checkout, name), { recursive: true });
  }
  // The build makes the same code without checking types, which is the job of `npm run typecheck`.
  const tsconfig = JSON.parse(readFileSync(join(ROOT, 'tsconfig.json'), 'utf8'));
  Object.assign(tsconfig.compilerOptions, { noCheck: true, declaration: false });
  writeFileSync(join(checkout, 'tsconfig.json'), JSON.stringify(tsconfig));
  // In place of `npm ci`, which CI has just run.
  symlinkSync(join(ROOT, 'node_modules'), join(checkout, 'node_modules'));
  port = await freePort();
  sandbox = await start();
}, 180_000);

afterAll(async () => {
  await sandbox?.stop('SIGINT');
  rmSync(checkout, { recursive: true });
});

test('the README: start, paste the two printed lines, and the app has one credit for each', async () => {
  const [first, trigger] = commandsIn('README.md');
  expect(first).toMatch(/^npm ci && npm start/);
  for (const line of sandbox.stdout.match(/curl .*/g)) expect((await shell(line)).stdout).toContain('"id":"tr_');
  await sandbox.prints(/booked GBP 65\.00 \(1 credit in all/);
  await sandbox.prints(/(a duplicate, dropped[^]*){4}/);
  await sandbox.prints(/booked XAF 50000 \(1 credit in all/);
  expect(sandbox.stdout.match(/booked XAF/g)).toHaveLength(1);
  expect((await shell(trigger)).stdout).toMatch(/is failed, with XAF 0 settled\.\nProvider: failed, and XAF 0 moved/);
});

test('the quick start', async () => {
  const { code, stdout, stderr } = await shell(commandsIn('docs/quick-start.md').slice(1).join('\n'));
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  for (const shown of [
    '"receipt":"S',
    'Idempotent-Replayed: true',
    '"delta":"1500.00"',
    '"type":"redirect"',
    '"name_match":"match"',
    'is reversed, with',
    'mpesa-ke  mpesa      outage',
    '"status":"initiated"',
    'mpesa-ke  mpesa      normal',
  ]) {
    expect(stdout).toContain(shown);
  }
}, 180_000);

test('a hosted page can be declined and then paid, and all is still there after a restart', async () => {
  const { apiKey } = JSON.parse(readFileSync(join(checkout, '.momogate/sandbox.json'), 'utf8'));
  const list = async () =>
    (await fetch(`http://127.0.0.1:${port}/v1/transfers`, { headers: { authorization: `Bearer ${apiKey}` } })).json();
  const before = (await list()).data;
  // Only an orderly stop gives up the database's lock.
  const isLocked = () => existsSync(join(checkout, '.momogate/database/lock'));
  expect(isLocked()).toBe(true);
  await sandbox.stop('SIGINT');
  expect(isLocked()).toBe(false);
  // This skips the build, which the first start has made.
  sandbox = await start('--ignore-scripts');
  expect((await list()).data.map(({ id }) => id)).toEqual(before.map(({ id }) => id));

  const { url } = before.find(({ next_action }) => next_action).next_action;
  const choose = (choice) => fetch(url, { method: 'POST', body: new URLSearchParams({ choice }) });
  expect(await (await choose('decline')).text()).toContain('You can try again');
  expect((await choose('pay')).url).toBe(`http://127.0.0.1:${port}/return`);
  await sandbox.prints(/booked GBP 25\.00 \(1 credit in all/);
}, 180_000);

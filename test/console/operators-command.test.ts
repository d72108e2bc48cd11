import { hostname, userInfo } from 'node:os';
import { expect, jest, test } from '@jest/globals';
import { launch } from '../support/cli.js';
import { describeRaces, useRig } from '../support/rig.js';
import { Visitor } from './visitor.js';

jest.setTimeout(180_000);

// The embedded database admits one process only.
describeRaces('momogate operators', () => {
  const rig = useRig({ accounts: { mtn: { adapter: 'mtn-momo' } }, gateway: { admin: { port: 0 } } });

  function run(words, input = '') {
    const env = { PORT: '0', MOMOGATE_ACTOR: 'ada' };
    const { child, exited } = launch(['operators', ...words.split(' '), '--config', rig.directory], { env });
    child.stdin.end(input);
    return exited;
  }
  const statusOf = async (name, password) => (await new Visitor(rig).signIn(name, password)).status;

  test('adds an operator with a password that it shows once, and never replaces one by accident', async () => {
    const [, password] = /once: (\S{20})$/m.exec((await run('add Ama --role viewer')).stdout);
    expect(await run('add ama')).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('exists already'),
    });
    expect(await statusOf('ama', password)).toBe(303);
    expect(await rig.everythingKept()).not.toContain(password);
  });

  test('takes a new password from standard input, which keeps the role and lifts a bar', async () => {
    for (let tries = 0; tries < 6; tries++) await statusOf('ama', 'wrong');
    const short = await run('reset-password ama --password-stdin', 'short\n');
    expect(short).toMatchObject({ code: 1, stderr: 'password: must have 12 to 256 characters.\n' });
    expect((await run('reset-password ama --password-stdin', 'one that I chose\n')).stdout).not.toContain('chose');
    expect(await statusOf('ama', 'one that I chose')).toBe(303);
    expect(JSON.parse((await run('list --json')).stdout)).toMatchObject([
      { name: 'ama', role: 'viewer', created_at: expect.any(String) },
    ]);
  });

  test('removes an operator, and has recorded every change', async () => {
    expect((await run('remove ama')).code).toBe(0);
    expect(await statusOf('ama', 'one that I chose')).toBe(401);
    expect(await run('remove ama')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('There is no operator "ama"'),
    });
    const changes = await rig.sql(`select summary from audit_log where actor = $1 order by id`, [
      `ada as ${userInfo().username}@${hostname()} (command line)`,
    ]);
    expect(changes.map(({ summary }) => summary.split(' ')[0])).toEqual(['Added', 'Gave', 'Removed']);
  });
});

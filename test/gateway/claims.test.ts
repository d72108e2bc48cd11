import { expect, test } from '@jest/globals';
import { HOUR } from '../../src/domain/time.js';
import { FairShare } from '../../src/reconcile/fair-share.js';
import { openPools } from '../../src/reconcile/pools.js';
import { claimJobs, readBacklogs } from '../../src/store/work.js';
import { rowsRead } from '../support/plans.js';
import { useRig } from '../support/rig.js';
import { MTN } from '../support/samples.js';
import { eventually } from '../support/waiting.js';

const rig = useRig({ accounts: MTN });

test('finding the queues and claiming from one reads a few rows, however long the queues are', async () => {
  await rig.sql(
    `insert into work select 'elsewhere', 'live', 'outgoing', '', 'app' || n % 3, now() - interval '1 minute', null, n, 'send'
     from generate_series(1, 20000) n`,
  );
  await rig.sql('analyze work');
  const queues = await readBacklogs(rig.gateway.database, Date.now());
  expect(queues.map(({ app }) => app)).toEqual(['app0', 'app1', 'app2']);
  const explaining = {
    query: async ({ text }, values) => (
      plans.push(await rig.sql(`explain (analyze, format json) ${text}`, values)), []
    ),
  };
  const plans = [];
  await readBacklogs(explaining, Date.now());
  await claimJobs(explaining, [{ queue: queues[0], room: 32 }], Date.now(), 60_000);
  for (const [plan] of plans) expect(rowsRead(plan, 'work')).toBeLessThan(300);
  expect(await rig.sql('select distinct app_id from work where leased_until is not null')).toEqual([
    { app_id: 'app0' },
  ]);
});

test('queries that were just throttled leave the second before a resend free', async () => {
  // The jobs are due in an hour, so the gateway's own worker leaves them alone.
  const now = Date.now() + HOUR;
  const gateway = Object.create(rig.gateway, { clock: { value: () => now } });
  await rig.sql(
    `insert into work values ('mtn', 'watch', 'query', '', 'app', $1, null, 'paid', 'follow'),
       ('mtn', 'confirm', 'follow_up', '', 'app', $1, null, 'throttled', 'send')`,
    [new Date(now)],
  );
  const expectOpen = async ({ resendInMs, resumed, paused = false }, purposes) => {
    await rig.sql(`update work set due_at = $1 where transfer_id = 'throttled'`, [new Date(now + resendInMs)]);
    await eventually(async () => {
      await rig.sql('update accounts set queries_resume_at = now() - $1::interval, paused = $2', [resumed, paused]);
      const pools = await openPools(gateway, false);
      expect(pools.flatMap(({ queues }) => queues.map(({ purpose }) => purpose))).toEqual(purposes);
    });
  };
  await expectOpen({ resendInMs: 0, resumed: '1 s' }, ['follow_up']);
  await expectOpen({ resendInMs: 900, resumed: '1 s' }, []);
  await expectOpen({ resendInMs: 1100, resumed: '1 s' }, ['query']);
  await expectOpen({ resendInMs: 0, resumed: '1 s', paused: true }, ['query']);
  await expectOpen({ resendInMs: 0, resumed: '6 s' }, ['follow_up', 'query']);
});

/** How many of `turns` single jobs each of the queues gets. */
function sharesOf(queues, turns) {
  const fair = new FairShare();
  const counts = queues.map(() => 0);
  const backlogs = queues.map(([kind, app], key) => ({ key: `${key}`, class: kind, app, due: 64 }));
  for (let turn = 0; turn < turns; turn++) for (const [{ key }, count] of fair.share(backlogs, 1)) counts[key] += count;
  return counts;
}

test('classes go in order, and none is starved', () => {
  const classes = ['confirm', 'live', 'batch', 'watch'].map((kind) => [kind, 'app']);
  expect(sharesOf(classes, 1000)).toEqual([800, 180, 18, 2]);
});

test('apps share a class equally, however many queues each has', () => {
  const queues = ['big', 'big', 'small'].map((app) => ['live', app]);
  expect(sharesOf(queues, 100)).toEqual([25, 25, 50]);
});

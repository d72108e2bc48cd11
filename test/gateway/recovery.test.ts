/** The runbook's procedures, on real PostgreSQL servers. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { momogate, momogateOn } from '../support/cli.js';
import { postgresBinaries, runSql, startCluster } from '../support/postgres.js';
import { withRig } from '../support/rig.js';
import {
  behaveNext,
  cardPayment,
  LATER,
  MTN,
  movedSince,
  mpesaPayout,
  mpesaPush,
  mtnPayout,
  times,
} from '../support/samples.js';
import { eventually } from '../support/waiting.js';

const describeServers = postgresBinaries() ? describe : describe.skip;

async function withCluster(settings, run) {
  const cluster = await startCluster(settings);
  await run(cluster).finally(() => cluster.stop());
}

describeServers('recovery', () => {
  test(
    'after a restore no payout is repeated, none that was cancelled goes out, and no delta is booked twice',
    () =>
      withCluster({}, (cluster) =>
        withRig({ serverUrl: cluster.url, accounts: { ...MTN, mpesa: {} } }, async (rig) => {
          const { mtn, mpesa } = rig.sims;
          const pause = (paused) =>
            times(2, (n) => rig.gateway.gate.holds[paused ? 'pause' : 'resume'](['mtn', 'mpesa'][n]));
          const request = (name, body) =>
            rig.post('/v1/transfers', { ...body, reference: name }, { key: name, ...LATER });
          const idOf = async (name, body) => (await request(name, body)).body.id;

          await pause(true);
          const queued = [await idOf('queued', mtnPayout), await idOf('queued-mpesa', mpesaPayout)];
          const unguarded = await idOf('push', mpesaPush);
          const cancelled = await idOf('cancelled', mtnPayout);
          const backupTime = new Date().toISOString();
          const backup = execFileSync(join(cluster.binaries, 'pg_dump'), ['--clean', rig.database.url]);

          expect((await rig.post(`/v1/transfers/${cancelled}/cancel`)).status).toBe(200);
          await pause(false);
          const lost = await idOf('lost', mtnPayout);
          for (const id of [...queued, unguarded, lost]) await rig.events((await rig.until(id, 'succeeded')).id);
          const { next: cursor } = (await rig.get('/v1/events')).body;
          const booked = rig.app.events.length;

          await rig.stopInstance();
          execFileSync(join(cluster.binaries, 'psql'), ['-q', rig.database.url], { input: backup });
          const recover = () => momogateOn(rig, 'recover', '--backup-time', backupTime);
          expect((await recover()).stdout).toContain(unguarded);
          await rig.startInstance();
          expect(await idOf('lost', mtnPayout)).toBe(lost);
          const neverSent = await idOf('never-sent', mtnPayout);
          for (const id of [...queued, lost]) await rig.until(id, 'succeeded');
          await pause(false);
          for (const id of [cancelled, neverSent]) await rig.until(id, { status: 'pending', needs_review: true });
          expect((await momogateOn(rig, 'release')).stdout.match(/tr_\w+/g).toSorted()).toEqual(
            [cancelled, neverSent].toSorted(),
          );
          expect(await momogateOn(rig, 'release', neverSent, lost)).toMatchObject({
            code: 1,
            stdout: `Released ${neverSent}.\n`,
          });
          await rig.until(neverSent, { status: 'succeeded', needs_review: false });
          expect((await rig.post(`/v1/transfers/${cancelled}/cancel`)).body).toMatchObject({
            status: 'cancelled',
            needs_review: false,
          });

          expect([movedSince(mtn), movedSince(mpesa)]).toEqual([15_000_000n, 3_000_000n]);
          expect((await rig.transfer(unguarded)).status).toBe('pending');
          await eventually(async () =>
            expect(await rig.sql('select from events where delivered_at is null')).toEqual([]),
          );
          // The app must get no new event about a transfer whose outcome it already has.
          const fresh = rig.app.events.slice(booked);
          expect(fresh.map(({ type, data }) => [type, data.id])).toEqual([['transfer.succeeded', neverSent]]);
          expect((await rig.get(`/v1/events?after=${cursor}`)).text).toContain(neverSent);
          expect(await rig.brokenRules()).toEqual([]);
        }),
      ),
    180_000,
  );

  test('with the database gone, nothing is acknowledged or sent; a standby then takes over with nothing lost', () =>
    withCluster({}, (cluster) =>
      withRig({ serverUrl: cluster.url, accounts: { ...MTN, stripe: {} } }, async (rig) => {
        const { stripe, mtn } = rig.sims;
        const standby = await cluster.addStandby();
        behaveNext(stripe, { outcome: 'hang', loseCallbacks: true });
        const { id } = await rig.start(cardPayment);
        await cluster.halt('QUIT');

        const [payment] = stripe.payments;
        payment.state = 'succeeded';
        const [parcel] = stripe.parcels(payment, 'succeeded');
        const retry = () => rig.post('/v1/transfers', { ...mtnPayout, reference: 'retried' }, { key: 'retried' });
        const refused = await retry();
        expect([refused.status, refused.headers.get('retry-after'), mtn.payments]).toEqual([503, '1', []]);
        expect((await stripe.courier.deliver(parcel)).status).toBe(503);
        expect([(await rig.http('GET', '/readyz')).status, (await rig.http('GET', '/healthz')).status]).toEqual([
          503, 200,
        ]);

        await standby.takeOver();
        await eventually(async () => expect((await retry()).status).toBeLessThan(300));
        await rig.until((await retry()).body.id, 'succeeded');
        await rig.until(id, 'succeeded');
        expect(await rig.story(id)).toEqual(['succeeded 80.00']);
        expect(movedSince(mtn)).toBe(5_000_000n);
      }),
    ));

  test('instances are replaced one by one under load, and all stop once a newer release begins to migrate', () =>
    withCluster({}, (cluster) =>
      withRig({ serverUrl: cluster.url, instances: 2, accounts: MTN }, async (rig) => {
        const submit = (n) => {
          let tries = 0;
          const request = { ...mtnPayout, reference: `r${n}` };
          return eventually(
            async () =>
              (await rig.post('/v1/transfers', request, { key: `k${n}`, instance: (n + tries++) % 2 })).body.id,
          );
        };
        const ids = [];
        for (const instance of [0, 1]) {
          const replace = rig.stopInstance(instance).then(() => rig.startInstance(instance));
          ids.push(...(await times(25, (n) => submit(instance * 25 + n))));
          await replace;
        }
        for (const id of ids) await eventually(async () => expect(await rig.story(id)).toEqual(['succeeded 5000']));
        expect(await rig.brokenRules()).toEqual([]);

        await rig.sql(`insert into migrations (name) values ('999-from-a-newer-release')`);
        const refusal = /A newer release of momogate has upgraded this database/;
        await eventually(() => expect(rig.logs.filter((line) => refusal.test(line))).toHaveLength(2));
        for (const instance of [0, 1]) {
          await eventually(() => expect(rig.get('/readyz', { instance })).rejects.toThrow('ECONNREFUSED'));
          await rig.stopInstance(instance);
          await expect(rig.startInstance(instance)).rejects.toThrow(refusal);
        }
        expect(rig.sims.mtn.payments).toHaveLength(50);
      }),
    ));

  test('a live account is refused on a server with fsync off, and commits are synchronous whatever the server says', () =>
    withCluster({ fsync: 'off', synchronous_commit: 'off' }, (cluster) =>
      withRig({ serverUrl: cluster.url, accounts: MTN }, async (rig) => {
        expect(await rig.sql('show synchronous_commit')).toEqual([{ synchronous_commit: 'on' }]);
        rig.accountFiles.mtn.mode = 'live';
        rig.gatewayFile.public_url = 'https://127.0.0.1';
        rig.writeConfig();
        expect(await momogateOn(rig, 'serve')).toMatchObject({ code: 1, stderr: expect.stringContaining('fsync off') });
      }),
    ));

  test('`momogate verify` passes a sound database, and names what is broken in another', () =>
    withCluster({}, (cluster) =>
      withRig({ serverUrl: cluster.url, accounts: { stripe: {} } }, async (rig) => {
        const { id } = await rig.start(cardPayment);
        await rig.until((await rig.refund(id, { amount: '5' })).id, 'succeeded');
        expect((await momogateOn(rig, 'verify')).code).toBe(0);
        // A running gateway would correct the refunded sum at its next query.
        await rig.stopInstance();
        await runSql(rig.database.url, `update events set delta = delta * 2; update transfers set refunded = 0`);
        const { code, stdout } = await momogate(['verify', '--database-url', rig.database.url]);
        expect(code).toBe(1);
        expect(stdout.split('\n').filter((line) => line.startsWith('BROKEN'))).toEqual([
          expect.stringContaining('deltas add up'),
          expect.stringContaining(id),
        ]);
      }),
    ));
});

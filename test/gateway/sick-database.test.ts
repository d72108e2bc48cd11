import { afterAll, afterEach, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { DatabaseClock } from '../../src/db/clock.js';
import { HOUR, MINUTE, SECOND } from '../../src/domain/time.js';
import { freePort, runSql } from '../support/postgres.js';
import { describeRaces, useRig, withRig } from '../support/rig.js';
import { isCreate, LATER, MTN, movedSince, mtnPayout, times } from '../support/samples.js';
import { startSilentProxy } from '../support/silent-proxy.js';
import { eventually, latch } from '../support/waiting.js';

const scrape = async (rig) => (await fetch(`${rig.services[0].adminUrl}/metrics`)).text();
const withAdmin = async () => ({ admin: { port: await freePort() } });

/** Waits until `/readyz` and the gauge both report this fault, or none. */
const shows = (rig, fault) =>
  eventually(async () => {
    const { status, body } = await rig.http('GET', '/readyz');
    expect([status, body.detail]).toEqual(fault ? [503, expect.stringMatching(fault)] : [200, undefined]);
    expect(await scrape(rig)).toContain(`momogate_database_up ${fault ? 0 : 1}`);
  });

afterEach(() => jest.restoreAllMocks());

describeRaces('a database that answers but takes no writes', () => {
  let gateway;
  beforeAll(async () => (gateway = { ...(await withAdmin()), database_pool: 2 }));
  const rig = useRig(() => ({ accounts: MTN, gateway }));

  test('a read-only one is red, and green again afterwards', async () => {
    const setReadOnly = (value) =>
      runSql(
        process.env.DATABASE_URL,
        `alter database ${rig.database.name} set default_transaction_read_only = ${value}`,
      );
    await shows(rig);
    await setReadOnly('on');
    // The setting reaches only new connections, so the two that are open are told as well.
    await times(2, () => rig.sql(`select set_config('default_transaction_read_only', 'on', false), pg_sleep(0.2)`));
    await shows(rig, /read-only/);
    await setReadOnly('off');
    await shows(rig);
  });

  test('a full disk is red for as long as nothing can grow, though rows can still be rewritten', async () => {
    const refuse = `language plpgsql as $$ begin raise 'could not extend file' using errcode = 'disk_full'; end $$`;
    await runSql(
      rig.database.url,
      `create function no_row() returns trigger ${refuse};
       create function no_file() returns event_trigger ${refuse};
       create trigger no_row before insert on transfers for each row execute function no_row();
       create event trigger no_file on ddl_command_start when tag in ('CREATE TABLE AS') execute function no_file()`,
    );
    expect((await rig.post('/v1/transfers', { ...mtnPayout, reference: 'refused' })).status).toBe(503);
    const refusedAt = rig.gateway.database.diskFullAt();
    // No traffic comes to an unready instance, so the probe must meet the next refusal by itself.
    await eventually(async () => {
      expect((await rig.http('GET', '/readyz')).status).toBe(503);
      expect(rig.gateway.database.diskFullAt()).toBeGreaterThan(refusedAt);
    });
    await shows(rig, /disk is full/);
    await runSql(rig.database.url, 'drop function no_row, no_file cascade');
    await shows(rig);
    await rig.until((await rig.start(mtnPayout)).id, 'succeeded');
    expect(movedSince(rig.sims.mtn)).toBe(5_000_000n);
  });

  test('however many ask, the probe writes at most once a second', async () => {
    const query = jest.spyOn(rig.gateway.database, 'query');
    const began = performance.now();
    await times(50, () => rig.http('GET', '/readyz'));
    const probes = query.mock.calls.filter(([statement]) => /installation|probe_/.test(statement.text ?? statement));
    expect(probes.length).toBeLessThanOrEqual(Math.ceil((performance.now() - began) / SECOND));
  });
});

describeRaces('a database that goes silent', () => {
  let proxy;
  beforeAll(async () => (proxy = await startSilentProxy(process.env.DATABASE_URL)));
  afterAll(() => proxy.close());
  const behindProxy = async (databaseDeadlineMs, run) => {
    const gateway = { ...(await withAdmin()), provider_timeout: '2s' };
    await withRig({ serverUrl: proxy.url, accounts: MTN, gateway, surroundings: { databaseDeadlineMs } }, (rig) =>
      run(rig).finally(() => proxy.restore()),
    );
  };

  test('after a failover the instance is ready again, and pays each payout once', () =>
    behindProxy(3 * SECOND, async (rig) => {
      const ids = (await times(10, () => rig.start(mtnPayout, LATER))).map(({ id }) => id);
      proxy.silence({ newToo: true });
      await eventually(async () => expect((await rig.http('GET', '/readyz')).status).toBe(503));
      proxy.restore();
      await shows(rig);
      await eventually(async () => ids.push((await rig.start(mtnPayout)).id));
      for (const id of ids) await rig.until(id, 'succeeded');
      expect(movedSince(rig.sims.mtn)).toBe(55_000_000n);
    }));

  test('/readyz, /metrics and a stop do not wait for the calls that are stuck', () =>
    behindProxy(HOUR, async (rig) => {
      const [arrived, silenced] = [latch(), latch()];
      rig.sims.mtn.interfere = async (ctx) => {
        if (!isCreate(ctx)) return;
        arrived.open();
        await silenced.opened;
      };
      await rig.start(mtnPayout, LATER);
      await arrived.opened;
      proxy.silence({ newToo: true });
      silenced.open();
      await shows(rig, /does not answer/);
      await rig.stopInstance();
      expect(rig.logs.join()).toContain('stopping with work unfinished');

      proxy.restore();
      await rig.startInstance();
      const [{ id }] = await rig.sql('select id from transfers');
      await rig.until(id, 'succeeded');
      expect(movedSince(rig.sims.mtn)).toBe(5_000_000n);
    }));
});

describe('the clock', () => {
  const offBy = (ms) =>
    jest.spyOn(Date, 'now').mockImplementation(() => Math.round(performance.timeOrigin + performance.now() + ms));

  // The embedded database reads this process's own clock.
  describeRaces('of a machine that is hours wrong', () => {
    test('is not the one that times are written by, even when it jumps', async () => {
      offBy(3 * HOUR);
      await withRig({ accounts: MTN, gateway: await withAdmin() }, async (rig) => {
        expect(rig.logs.join()).toContain("clock differs from the database's");
        for (const skew of [3 * HOUR, -5 * HOUR]) {
          offBy(skew);
          const { created_at } = await rig.start(mtnPayout);
          const [{ now }] = await rig.sql('select now()');
          expect(Math.abs(Date.parse(created_at) - now)).toBeLessThan(MINUTE);
          const [, seconds] = /^momogate_clock_skew_seconds (.*)$/m.exec(await scrape(rig));
          expect(Math.abs(seconds * SECOND - skew)).toBeLessThan(MINUTE);
        }
      });
    });
  });

  test("follows a step of the database's clock, and is not moved by a slow answer", async () => {
    let [monotonic, offset, delay] = [0, 5000, 0];
    jest.spyOn(performance, 'now').mockImplementation(() => monotonic);
    async function query() {
      const ms = monotonic + offset;
      monotonic += delay;
      return [{ ms }];
    }
    const clock = await DatabaseClock.read({ query });
    for ([offset, delay] of [
      [5000, 4000],
      [HOUR, 0],
      [-HOUR, 0],
    ]) {
      await clock.measure();
      expect(clock.now()).toBe(monotonic + offset);
    }
  });
});

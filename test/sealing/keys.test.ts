import { beforeAll, describe, expect, test } from '@jest/globals';
import { audit } from '../../src/cases/audit.js';
import { checkAuditLog } from '../../src/cases/audit-check.js';
import { DataKey } from '../../src/db/keyring.js';
import { rotateKeys } from '../../src/service/rotate-keys.js';
import { mayHaveUnsealed } from '../../src/store/keys-in-use.js';
import { readTransfer } from '../../src/store/read.js';
import { secondFactorContext } from '../../src/store/reseal.js';
import { seal } from '../../src/store/sealed.js';
import { NOTE_SUMMARY } from '../../src/store/sealed-columns.js';
import { resealStep } from '../../src/upkeep/resealing.js';
import { Player } from '../conformance/player.js';
import { momogateOn } from '../support/cli.js';
import { quietenKeys, rotate } from '../support/keys.js';
import { runSql } from '../support/postgres.js';
import { DATA_KEY, describeRaces, useRig, withRig } from '../support/rig.js';
import { mpesaPayout, times } from '../support/samples.js';
import { eventually } from '../support/waiting.js';
import { traces } from './thief.js';

const [SECOND, THIRD] = ['2', '3'].map((digit) => digit.repeat(32));
const idOf = (key) => new DataKey(key).id;
const PHONE = '+254711222333';
const flow = { request: { ...mpesaPayout, phone: PHONE, name: 'Wanjiru Ndegwa' } };

const foundByPhone = async (rig) =>
  (await rig.get(`/v1/transfers?limit=100&phone=${encodeURIComponent(PHONE)}`)).body.data
    .map(({ id }) => id)
    .toSorted();

async function useKeys(rig, keys) {
  rig.gatewayFile.data_keys = keys;
  expect(await rig.reload()).toBe(true);
}

describeRaces('data keys', () => {
  const rig = useRig({ accounts: { mpesa: {} }, instances: 2, gateway: { reconcile: { max_interval: '1h' } } });
  const mpesa = new Player(rig, 'mpesa');
  const paid = [];
  const pay = async () => void paid.push(await mpesa.expectPaidOnce(await mpesa.begin(flow)));
  const ids = () => paid.map(({ id }) => id).toSorted();
  // The vault's tokens are under keys of their own.
  const keysInDump = async () => [...new Set((await rig.dump('vault')).match(/(?<=sealed:|"\\\\x)[0-9a-f]{8}/g))];

  beforeAll(() => times(2, pay));

  test('a value opens only in its own row', async () => {
    const [mine, theirs] = ids();
    const { database } = rig.gateway;
    const moved = database.transaction(async (sql) => {
      await sql.query(
        'update personal_data set content = (select content from personal_data where transfer_id = $2) where transfer_id = $1',
        [mine, theirs],
      );
      await readTransfer(sql, mine);
    });
    await expect(moved).rejects.toThrow(`personal_data.content of ${mine} has been altered, or belongs to another row`);
  });

  test.each([
    ['wrong', [SECOND], `(that has ${idOf(SECOND)})`],
    ['missing', undefined, '(that is not set)'],
  ])('a %s key refuses a reload and stops a start, and changes nothing', async (_, keys, found) => {
    const message = `sealed under key ${idOf(DATA_KEY)}, which is not in data_keys ${found}`;
    rig.gatewayFile.data_keys = keys;
    expect(await rig.reload()).toBe(false);
    expect(rig.logs.findLast((line) => line.includes('reload refused'))).toContain(message);
    await pay();

    await Promise.all([rig.stopInstance(0), rig.stopInstance(1)]);
    const stored = { sql: (text, values) => runSql(rig.database.url, text, values) };
    const before = await rig.dump.call(stored);
    await expect(rig.startInstance()).rejects.toThrow(message);
    expect(await rig.dump.call(stored)).toBe(before);
    rig.gatewayFile.data_keys = [DATA_KEY];
    rig.writeConfig();
    await rig.restart();
    expect(await foundByPhone(rig)).toEqual(ids());
  });

  test('a rotation waits while an instance still has the old key first, and the old key cannot be dropped', async () => {
    await useKeys(rig, [DATA_KEY, SECOND]);
    rig.gatewayFile.data_keys = [SECOND, DATA_KEY];
    rig.writeConfig();
    expect(await rig.services[0].reload()).toBe(true);
    await quietenKeys(rig);
    const isListed = `select from keys_in_use where id = $1 and used_at > now() - interval '5s'`;
    await eventually(async () => expect(await rig.sql(isListed, [idOf(DATA_KEY)])).toHaveLength(1));
    expect(await resealStep(rig.gateway.database, 'all')).toEqual({ state: 'waiting', keys: [idOf(DATA_KEY)] });
    await times(2, pay);
    rig.gatewayFile.data_keys = [SECOND];
    expect(await rig.reload()).toBe(false);
  });

  test('a rotation beside traffic, cut short and run again, leaves nothing under the old key', async () => {
    const { database, setup } = rig.gateway;
    const context = secondFactorContext('ama');
    await rig.sql(`insert into operators (name, role, password_hash) values ('ama', 'operator', '')`);
    const old = rig.services[1].gateway.setup.keyring;
    await rig.sql(`insert into second_factors (operator, sealed_secret) values ('ama', $1)`, [
      old.seal('seed', context),
    ]);
    const [transfer_id] = ids();
    await rig.sql(
      `insert into history (transfer_id, at, kind, summary) select $1, now(), 'note', $2 from generate_series(1, 1200)`,
      [transfer_id, seal(old, NOTE_SUMMARY, { transfer_id }, 'One of many')],
    );
    const waiting = await mpesa.begin(flow, { outcome: 'hang' });
    const urlBefore = setup.urls.forAttempt({ transferId: waiting.id, attempt: 0 });
    const feed = (await rig.get('/v1/events?limit=500')).body.data;
    await useKeys(rig, [SECOND, DATA_KEY]);

    const cutShort = (step) => {
      if (step.place === 'history.summary') throw new Error('killed');
    };
    await Promise.all([expect(rotate(rig, cutShort)).rejects.toThrow('killed'), times(3, pay)]);
    expect((await keysInDump()).toSorted()).toEqual([DATA_KEY, SECOND].map(idOf).toSorted());
    expect(await foundByPhone(rig)).toEqual([...ids(), waiting.id].toSorted());

    // A locked row must be tried again later, and not skipped.
    const places = [];
    let rotation;
    await database.transaction(async (sql) => {
      const last =
        'select from history where substring(summary for 5) = $1 order by transfer_id desc, n desc limit 1 for update';
      expect(await sql.query(last, [`\\xff${idOf(DATA_KEY)}`])).toHaveLength(1);
      rotation = rotateKeys(rig.gateway, 'A test', ({ place, count }) => places.push(`${place} ${count}`));
      await eventually(() => expect(places.filter((step) => step === 'history.summary 0').length).toBeGreaterThan(2));
    });
    expect(await rotation).toMatchObject({ key: idOf(SECOND) });
    expect(places[0]).toMatch(/^history.summary/);
    expect(await keysInDump()).toEqual([idOf(SECOND)]);

    rig.gatewayFile.data_keys = [SECOND];
    rig.writeConfig();
    await rig.restart();
    expect(rig.setup.urls.forAttempt({ transferId: waiting.id, attempt: 0 })).toBe(urlBefore);
    mpesa.sim.move(mpesa.payments(waiting)[0], 'succeeded');
    paid.push(await mpesa.expectPaidOnce(waiting));
    expect(await foundByPhone(rig)).toEqual(ids());
    expect((await rig.get('/v1/events?limit=500')).body.data.slice(0, feed.length)).toEqual(feed);
    const [{ sealed_secret }] = await rig.sql('select sealed_secret from second_factors');
    expect(rig.setup.keyring.open(sealed_secret, context)).toBe('seed');
    expect(await rig.brokenRules()).toEqual([]);
    expect((await checkAuditLog(rig.gateway.database, rig.setup.keyring)).faults).toEqual([]);
  });

  test('`momogate keys rotate` shows its progress, and is audited', async () => {
    await useKeys(rig, [THIRD, SECOND]);
    await quietenKeys(rig);
    const { code, stdout, stderr } = await momogateOn(rig, 'keys', 'rotate');
    expect({ code, stderr }).toEqual({
      code: 0,
      stderr: expect.stringMatching(/Sealing history.summary \(\d+ of \d+\)/),
    });
    expect(stdout).toContain(`All stored data is now under key ${idOf(THIRD)}.`);
    expect(await rig.sql(`select from audit_log where action = 'keys_rotated'`)).toHaveLength(2);
    await useKeys(rig, [THIRD]);
    expect(await keysInDump()).toEqual([idOf(THIRD)]);
  });

  test.each([
    ['changed', `update audit_reasons set reason = 'Nothing to see' where id = (select max(id) from audit_reasons)`],
    ['removed', 'delete from audit_reasons where id = (select max(id) from audit_reasons)'],
  ])('a reason in the audit log that was %s shows, also after a rotation', async (_, change) => {
    const faults = async () => (await checkAuditLog(rig.gateway.database, rig.setup.keyring)).faults;
    await audit(rig.gateway, { actor: 'ama', action: 'cancelled', summary: 'Asked', reason: 'The sender rang' });
    const before = await faults();
    await rig.sql(change);
    await rotate(rig);
    expect(await faults()).toEqual([...before, expect.stringMatching(/^the reason of entry \d+ was changed/)]);
  });
});

describe('a gateway that had no key', () => {
  test('seals what it has stored once it gets one', () =>
    withRig({ accounts: { mpesa: {} }, gateway: { data_keys: undefined } }, async (rig) => {
      const mpesa = new Player(rig, 'mpesa');
      const transfer = await mpesa.expectPaidOnce(await mpesa.begin(flow));
      expect(traces(await rig.dump(), ['711222333'])).not.toEqual([]);
      await expect(rotate(rig)).rejects.toThrow('Set data_keys');
      await useKeys(rig, [DATA_KEY]);
      await quietenKeys(rig);
      expect(await foundByPhone(rig)).toEqual([transfer.id]);
      await eventually(async () => expect(await mayHaveUnsealed(rig.gateway.database)).toBe(false), 30_000);
      expect(traces(await rig.dump(), ['711222333', 'wanjiru'])).toEqual([]);
      expect(await foundByPhone(rig)).toEqual([transfer.id]);
    }));
});

import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { Vault } from '../../src/accounts/vault.js';
import { connect, isUnavailable } from '../../src/db/database.js';
import { DatabaseHealth } from '../../src/db/health.js';
import { migrate } from '../../src/db/migrate.js';
import { createDatabase } from '../support/postgres.js';
import { describeRaces } from '../support/rig.js';
import { times } from '../support/samples.js';
import { startSilentProxy } from '../support/silent-proxy.js';
import { eventually } from '../support/waiting.js';

const DEADLINE_MS = 900;

const failure = (call) =>
  call.then(
    () => 'no failure',
    (error) => (isUnavailable(error) ? error.message : `not taken for an outage: ${error}`),
  );

describeRaces('a pool behind a proxy that goes silent', () => {
  let stored, direct, proxy, database;
  const open = (deadlineMs) => connect({ url: proxy.url, poolSize: 5, prepare: true, deadlineMs });
  const fillPool = () => times(5, () => database.query('select pg_sleep(0.1)'));

  beforeAll(async () => {
    stored = await createDatabase(process.env.DATABASE_URL);
    direct = connect({ url: stored.url, poolSize: 1, prepare: false });
    await migrate(direct);
  });
  beforeEach(async () => {
    proxy = await startSilentProxy(stored.url);
    database = open(DEADLINE_MS);
  });
  afterEach(async () => {
    await proxy.close();
    await database.close();
  });
  afterAll(async () => {
    await direct.close();
    await stored.drop();
  });

  test.each([
    ['a named statement', 'marked', () => database.query({ name: 'one', text: 'select 1 as marked' })],
    ['a plain statement', 'marked', () => database.query('select 1 as marked')],
    ["knex's builder", 'installation', () => database.knex('installation').select()],
    ["knex's raw", 'marked', () => database.knex.raw('select 1 as marked')],
    ['BEGIN', 'BEGIN', () => database.transaction((sql) => sql.query('select 1'))],
    ['COMMIT', 'COMMIT', () => database.transaction((sql) => sql.query('select 1'))],
    ['ROLLBACK', 'ROLLBACK', () => database.transaction((sql) => sql.query('select 1 / 0'))],
    ["knex's first query", 'version()', () => database.query('select 1')],
    ["the pool's set-up query", 'jit', () => database.query('select 1')],
    ["a migration's statement", 'marked', () => database.patiently(() => database.query('select 1 as marked'))],
  ])('%s has a deadline, and its connection is not used again', async (_, text, call) => {
    proxy.silenceAt(text);
    expect(await failure(call())).toMatch(/Timeout: the database gave no answer/);
    expect(await database.query('select 1 as one')).toEqual([{ one: 1 }]);
  });

  test('one timeout retires the idle connections that went silent with it', async () => {
    await fillPool();
    proxy.silence();
    expect(await failure(database.query('select 1'))).toMatch(/Timeout/);
    expect(await times(5, () => failure(database.query('select 1')))).toEqual(Array(5).fill('no failure'));
  });

  test('health is red while a call is stuck, though the probe gets through on another connection', async () => {
    await database.close();
    database = open(5 * DEADLINE_MS);
    const health = new DatabaseHealth(database);
    proxy.silenceAt('marked');
    let ended = false;
    const stuck = failure(database.query('select 1 as marked')).finally(() => (ended = true));
    await eventually(
      async () => expect([await health.fault(), ended]).toEqual(['The database does not answer.', false]),
      10_000,
    );
    await stuck;
    expect(await health.fault()).toBeUndefined();
  });

  test('closing ends, and fails the call that is stuck', async () => {
    await database.close();
    database = open(600_000);
    await fillPool();
    proxy.silence({ newToo: true });
    const stuck = failure(database.query('select 1'));
    await database.close();
    expect(await stuck).not.toBe('no failure');
  });

  test('plain SQL outlasts the deadline while the server works on it, and a named statement does not', async () => {
    const text = `select pg_sleep(${(2.5 * DEADLINE_MS) / 1000})`;
    const calls = [database.query(text), database.knex.raw(text), database.query({ name: 'slow', text })];
    expect(await Promise.all(calls.map(failure))).toEqual([
      'no failure',
      'no failure',
      expect.stringMatching(/Timeout/),
    ]);
  });

  test('long work fails once its connection is silent and the server has finished', async () => {
    const call = failure(database.query('select pg_sleep(1.5)'));
    await sleep(500);
    proxy.silence();
    expect(await call).toMatch(/Timeout/);
  });

  test('only a patient call may wait for a lock beyond the deadline', async () => {
    const lock = () => failure(database.query('select pg_advisory_xact_lock(1)'));
    await direct.query('select pg_advisory_lock(1)');
    expect(await lock()).toMatch(/Timeout/);
    const patient = database.patiently(lock);
    await sleep(2 * DEADLINE_MS);
    await direct.query('select pg_advisory_unlock(1)');
    expect(await patient).toBe('no failure');
  });

  test("a hung token look-up ends with its own call, and the account's next call gets a token", async () => {
    await database.close();
    database = open(600_000);
    const vault = new Vault(database, Date.now);
    const load = async () => ({ value: 'token', expiresInMs: 60_000 });
    const get = (ms) => vault.get({ identity: 'account', load, deadline: Date.now() + ms });
    proxy.silenceAt('from vault');
    await expect(get(1000)).rejects.toThrow(/access token/);
    expect(await get(20_000)).toBe('token');
  });
});

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { MIGRATIONS } from '../../migrations/index.js';
import { connect } from '../../src/db/database.js';
import { openEmbedded } from '../../src/db/embedded.js';
import { requireOwnFormat } from '../../src/db/format.js';
import { Keyring } from '../../src/db/keyring.js';
import { migrate } from '../../src/db/migrate.js';
import { checkInvariants } from '../../src/store/invariants.js';
import { seal } from '../../src/store/sealed.js';
import { NOTE_DETAIL, NOTE_SUMMARY } from '../../src/store/sealed-columns.js';
import { timelineOf } from '../../src/transfers/timeline.js';
import { momogate } from '../support/cli.js';
import { createDatabase, runSql } from '../support/postgres.js';
import { describeRaces } from '../support/rig.js';
import { times } from '../support/samples.js';
import { dump } from './format-1/dump.js';

const QUIET = { onProgress: () => undefined };
const TURNED_AWAY = /a newer release of momogate has upgraded this database/;

const cleanUps = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).toReversed()) await cleanUp();
});

async function databaseWith(sql) {
  const { url, drop } = await createDatabase(process.env.DATABASE_URL);
  cleanUps.push(drop);
  await runSql(url, sql);
  const open = () => {
    const database = connect({ url, poolSize: 2, prepare: true });
    cleanUps.push(() => database.close());
    return database;
  };
  return { url, open, database: open() };
}

/** Stops after a number of commits. A kill leaves the same, since the server undoes whatever is not committed. */
function migrateFor(database, commits) {
  const onProgress = (message) => {
    if (--commits === 0) throw new Error(message);
  };
  return migrate(database, { sliceMs: 0, onProgress }).catch(({ message }) => message);
}

async function expectWhole(database) {
  await requireOwnFormat(database);
  expect((await checkInvariants(database)).filter(({ broken }) => broken > 0)).toEqual([]);
  expect(await database.query('select from transfers where not provisional')).toHaveLength(
    Object.keys(dump.transfers).length,
  );
  expect(await database.query('select from events')).toHaveLength(JSON.parse(dump.feed).data.length);
  expect(await database.query('select key_namespace from installation')).toEqual([{ key_namespace: '' }]);
}

describeRaces('on a server', () => {
  test('an upgrade that is stopped after every commit goes on, and shows its progress', async () => {
    const { database } = await databaseWith(dump.sql);
    const messages = [];
    while (!messages.at(-1)?.includes('done') && messages.length < 500) {
      if (messages.length > 0) await expect(requireOwnFormat(database)).rejects.toThrow('not yet fully upgraded');
      messages.push((await migrateFor(database, 1)) ?? 'done');
    }
    expect(messages.join('\n')).toMatch(
      /: 0 of (\d+) transfers converted.\n.*: \1 of \1 transfers[^]*building indexes/,
    );
    await expectWhole(database);
  });

  test('instances that start together convert each transfer once', async () => {
    const { database, open } = await databaseWith(dump.sql);
    await times(3, () => migrate(open(), { ...QUIET, sliceMs: 0 }));
    await expectWhole(database);
  });

  test('the old release can neither start, claim, store nor deliver, from the first commit on', async () => {
    const { database } = await databaseWith(dump.sql);
    const claim = (table) =>
      database.query(`update ${table} set leased_until = $4\n where $1 and $2 and $3`, [false, false, false, null]);
    const expectTurnedAway = async (reason) => {
      await expect(database.knex('knex_migrations').select('name').orderBy('id')).rejects.toThrow(TURNED_AWAY);
      for (const table of ['accounts', 'callbacks']) await expect(claim(table)).rejects.toThrow(TURNED_AWAY);
      await expect(database.query('update transfers set due_at = null')).rejects.toThrow(reason);
      await expect(database.query('select body from events')).rejects.toThrow(reason);
    };
    await migrateFor(database, 1);
    await expectTurnedAway(TURNED_AWAY);
    await migrate(database, QUIET);
    await expectTurnedAway('does not exist');
  });

  test("a reader's rights are kept, and times from a fast clock are not", async () => {
    const { database } = await databaseWith(`${dump.sql}; grant select on public.transfers to public`);
    await migrate(database, QUIET);
    const [found] = await database.query(`select
      has_table_privilege('public', 'transfers', 'select') as transfers, has_table_privilege('public', 'events', 'select') as events,
      (select count(*)::int from holds where until <= now()) as holds, (select max(next_slot_at) from accounts) as slot`);
    expect(found).toEqual({ transfers: true, events: false, holds: 1, slot: null });
  });

  test('a new database has no key namespace yet, and a later migration gives running instances notice', async () => {
    const { database } = await databaseWith('');
    await migrate(database, QUIET);
    expect(await database.query('select key_namespace from installation')).toEqual([{ key_namespace: null }]);
    MIGRATIONS['999-later'] = { up: () => Promise.reject(new Error('It ran before its notice was committed.')) };
    const message = await migrateFor(database, 1).finally(() => delete MIGRATIONS['999-later']);
    expect(message).toMatch('waiting for instances of the older release to stop');
    await expect(migrate(database, QUIET)).rejects.toThrow(/A newer release .* \(migration 999-later\)/);
  });

  test('a value that was sealed as text opens from its bytes', async () => {
    const { database } = await databaseWith('');
    const packing = MIGRATIONS['016-packing'];
    const keyring = new Keyring(['a data key that is long enough for this test']);
    const row = { transfer_id: 'tr_1' };
    const asText = (column, text) => seal(keyring, { ...column, bytes: undefined, dictionary: undefined }, row, text);
    MIGRATIONS['016-packing'] = {
      async up(knex, checkpoint) {
        const summary = asText(NOTE_SUMMARY, 'Paid to Wanjikũ');
        const detail = JSON.stringify(asText(NOTE_DETAIL, '[{"sent":"\\u00e9"}]'));
        if (!checkpoint) await knex('history').insert({ ...row, at: new Date(), kind: 'note', summary, detail });
        return packing.up(knex, checkpoint);
      },
    };
    await migrate(database, QUIET).finally(() => (MIGRATIONS['016-packing'] = packing));
    database.useKeys(keyring);
    expect(await timelineOf(database, 'tr_1')).toMatchObject([{ summary: 'Paid to Wanjikũ', detail: [{ sent: 'é' }] }]);
  });

  test("someone's own view is named before anything is changed", async () => {
    const { database } = await databaseWith(
      `${dump.sql}; create view public.takings as select amount from public.transfers;
       create view public.story as select summary from public.history`,
    );
    await expect(migrate(database, QUIET)).rejects.toThrow(
      /Drop what depends on them \((?=.*the view takings)(?=.*the view story)/,
    );
    expect(await database.query('select from knex_migrations')).toHaveLength(3);
  });

  test('a pay bill payment lands in the wallet for collections, where M-Pesa has two', async () => {
    const otherShortcode = `update public.history set detail = regexp_replace(detail::text, '(PartyA\\W+)[0-9]+', '\\1other')::json`;
    const { database } = await databaseWith(`${dump.sql}; ${otherShortcode}`);
    await migrate(database, QUIET);
    const walletOf = (name) => database.query('select wallet from postings where transfer_id = $1', [dump.named[name]]);
    expect(await walletOf('pay bill')).toEqual([{ wallet: 'KES/collection' }]);
    expect(await walletOf('mpesa payout')).toEqual([{ wallet: 'KES/payout' }]);
  });

  test('verify says what to do with format 1, and leaves it alone', async () => {
    const { url } = await databaseWith(dump.sql);
    const { code, stderr } = await momogate(['verify', '--database-url', url]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^This database has format 1.*`momogate serve`.*\n$/)]);
    expect(await runSql(url, 'select from knex_migrations')).toHaveLength(3);
  });
});

test('the embedded database is upgraded too', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'momogate-upgrade-'));
  cleanUps.push(() => rmSync(folder, { recursive: true }));
  const database = await openEmbedded(folder);
  cleanUps.push(() => database.close());
  await database.query(`${dump.sql}; reset all`);
  await migrateFor(database, 2);
  await migrate(database, QUIET);
  await expectWhole(database);
});

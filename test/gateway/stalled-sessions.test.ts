import { expect, test } from '@jest/globals';
import { connect } from '../../src/db/database.js';
import { stalledSessionsWorker } from '../../src/worker/stalled-sessions.js';
import { createDatabase } from '../support/postgres.js';
import { describeRaces } from '../support/rig.js';
import { startSilentProxy } from '../support/silent-proxy.js';
import { eventually } from '../support/waiting.js';

describeRaces('a connection that goes silent halfway through a statement', () => {
  test("loses its locks, and another program's connection is left alone", async () => {
    const stored = await createDatabase(process.env.DATABASE_URL);
    const proxy = await startSilentProxy(stored.url);
    const open = (url) => connect({ url, poolSize: 1, prepare: false, deadlineMs: 600_000 });
    const [direct, ours, theirs] = [stored.url, proxy.url, `${proxy.url}?application_name=backup`].map(open);
    const errors = [];
    const worker = stalledSessionsWorker(direct, (error) => errors.push(error), 0);
    const unlocked = () => direct.query('select id from jobs for update skip locked');

    /** The server gets the statement and the start of its long parameter. */
    async function stall(database, id) {
      proxy.silenceAt('#');
      const work = async (sql) => {
        await sql.query('select from jobs where id = $1 for share', [id]);
        await sql.query(`set local idle_in_transaction_session_timeout = '500ms'`);
        await sql.query(`select $1::text as stalled_${id}`, [`${'x'.repeat(200_000)}#`]);
      };
      database.transaction(work).catch(() => undefined);
      const outlasted = `select from pg_stat_activity
        where query like '%stalled_${id}' and wait_event = 'ClientRead' and query_start < now() - interval '1s'`;
      await eventually(async () => expect(await direct.query(outlasted)).toHaveLength(1));
    }

    try {
      await direct.query('create table jobs as select generate_series(1, 2) as id');
      await stall(theirs, 1);
      await stall(ours, 2);
      expect(await unlocked()).toEqual([]);
      worker.start();
      await eventually(async () => expect(await unlocked()).toEqual([{ id: 2 }]));
      expect(errors).toEqual([]);
    } finally {
      await worker.stop();
      await proxy.close();
      await Promise.all([direct, ours, theirs].map((database) => database.close()));
      await stored.drop();
    }
  }, 60_000);
});

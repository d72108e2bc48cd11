import { expect, test } from '@jest/globals';
import { DAY } from '../../src/domain/time.js';
import { importStatement, summaryOf } from '../../src/statements/import.js';
import { openWorkspace } from '../../src/statements/staging.js';
import { removeExpired } from '../../src/upkeep/retention.js';
import { Player } from '../conformance/player.js';
import { mpesaFile, useFiles } from '../statements/files.js';
import { withRig } from '../support/rig.js';
import { eventually } from '../support/waiting.js';

const write = useFiles();

const payloadsIn = async (rig) =>
  (
    await rig.sql(`select (select count(call)::int from callbacks) as calls, (select count(detail)::int from history) as details,
      (select count(*)::int from statement_rows) as rows`)
  )[0];

const addOldCallbacks = (rig, count, dueAt = null) =>
  rig.sql(
    `insert into callbacks (id, account_id, received_at, proof, outcome, call, due_at)
     select gen_random_uuid(), 'gone', now() - interval '100 days', 'content', 'ignored', '{}', $2 from generate_series(1, $1)`,
    [count, dueAt],
  );

test('old payloads go, young ones stay, and a repeated callback is still known', () =>
  withRig({ accounts: { mpesa: {} } }, async (rig) => {
    const { database } = rig.gateway;
    const player = new Player(rig, 'mpesa');
    const transfer = await player.expectPaidOnce(await player.play(player.sim.protocol.flows[0]));
    await rig.until(transfer.id, { receipt: expect.any(String) });
    // A late callback, a query or the record of a delivery would add to the timeline and the payloads.
    await player.sim.courier.idle();
    const unfinished = 'select from work union all select from events where delivered_at is null';
    await eventually(async () => expect(await rig.sql(unfinished)).toEqual([]));
    const row = { receipt: player.payments(transfer)[0].receipt, time: '2026-03-14 10:00:00', paidIn: transfer.amount };
    const { import_id } = await importStatement(rig.gateway, { account: 'mpesa', file: write(mpesaFile([row])) });
    await openWorkspace(database, import_id, 'mpesa');
    const workingTables = () => rig.sql(`select from pg_tables where tablename like 'statement_work%'`);
    const story = (await rig.timeline(transfer.id)).map(({ summary }) => summary);

    await removeExpired(database, Date.now(), DAY);
    expect(Object.values(await payloadsIn(rig))).not.toContain(0);
    expect(await workingTables()).toHaveLength(5);

    await removeExpired(database, Date.now() + 2 * DAY, DAY);
    expect(await payloadsIn(rig)).toEqual({ calls: 0, details: 0, rows: 0 });
    expect(await summaryOf(database, import_id)).toBeUndefined();
    expect(await workingTables()).toEqual([]);
    expect((await rig.timeline(transfer.id)).map(({ summary }) => summary)).toEqual(story);

    for (const parcel of player.sim.parcels(player.payments(transfer)[0], 'succeeded'))
      await player.sim.courier.deliver(parcel);
    expect(await rig.sql('select call, repeats from callbacks')).toContainEqual({ call: null, repeats: 1 });
    await player.expectPaidOnce(transfer);
  }));

test('a round is bounded, and the running gateway works off the rest but for what is still being matched', () =>
  withRig({ accounts: { mpesa: {} } }, async (rig) => {
    await rig.gateway.database.transaction(async (sql) => {
      await addOldCallbacks({ sql: sql.query }, 3200);
      expect(await removeExpired(sql, Date.now(), 90 * DAY)).toBe(true);
      expect(await payloadsIn({ sql: sql.query })).toMatchObject({ calls: 2200 });
    });
    await addOldCallbacks(rig, 1, new Date());
    await rig.restart();
    await eventually(async () => expect(await payloadsIn(rig)).toMatchObject({ calls: 1 }));
    expect(await rig.sql('select from callbacks where call is not null and due_at is not null')).toHaveLength(1);
  }));

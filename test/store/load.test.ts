import { expect, test } from '@jest/globals';
import { load } from '../../src/store/load.js';
import { rowsRead } from '../support/plans.js';
import { useRig } from '../support/rig.js';
import { MTN, mtnPayout } from '../support/samples.js';

const rig = useRig({ accounts: MTN });

test("a payout's namesakes are found in a few rows, though the table has no statistics", async () => {
  await rig.sql('alter table transfers set (autovacuum_enabled = off)');
  const { id } = await rig.until((await rig.start({ ...mtnPayout, reference: 'rent' })).id, 'succeeded');
  await rig.sql(
    `insert into transfers select copy.* from transfers, generate_series(1, 3000) n,
     jsonb_populate_record(transfers, jsonb_build_object('id', 'tr_' || md5(n::text), 'reference', md5(n::text))) copy`,
  );
  const { database } = rig.gateway;
  const namesakes = async (sql, appId) => {
    const loaded = await load(sql, [{ namesakesOf: { appId, type: 'payout', reference: 'rent' } }], Date.now());
    return [...loaded.transfers.keys()];
  };
  expect([await namesakes(database, 'remit'), await namesakes(database, 'another')]).toEqual([[id], []]);

  let plan;
  const query = async ({ text }, values) => {
    [plan] = await rig.sql(`explain (analyze, format json) ${text}`, values);
    return [];
  };
  await namesakes({ query }, 'remit');
  expect(rowsRead(plan, 'transfers')).toBeLessThan(10);
});

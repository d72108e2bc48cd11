import { expect, test } from '@jest/globals';
import { useRig } from '../support/rig.js';
import { MTN, mills, movedSince, mtnPayout } from '../support/samples.js';

const LARGEST = '9999999999999';

const rig = useRig({ accounts: MTN });

test('the largest amount that the API accepts is booked, and posted to the ledger', async () => {
  const { id } = await rig.start({ ...mtnPayout, type: 'collection', amount: LARGEST });
  await rig.until(id, 'succeeded');

  expect(movedSince(rig.sims.mtn)).toBe(mills(LARGEST));
  expect(await rig.stored(id)).toMatchObject({ settled: BigInt(LARGEST) });
  expect(await rig.sql(`select amount from postings where kind = 'principal'`)).toEqual([{ amount: LARGEST }]);
  expect(await rig.brokenRules()).toEqual([]);
});

import { expect, jest, test } from '@jest/globals';
import { nextTriesOf } from '../../src/batches/payout.js';
import { viewOf } from '../../src/batches/view.js';
import { startedId } from '../../src/domain/ids.js';

const BATCH = { id: 'bat_1', app_id: 'remit', layout: { columns: null }, created_at: new Date() };

test('a batch with no key finds the free ids of a page together, with one more query for each earlier try', async () => {
  const idOf = (name) => startedId('rows of remit', name);
  const stored = ['0 b', '0 c', '1 c'].map(idOf);
  const query = jest.fn(async (_, [ids]) => stored.filter((id) => ids.includes(id)).map((id) => ({ id })));
  const idsFor = async (references) => {
    const rows = references.map((reference, line) => ({ line, entry: { payout: { reference } }, earlier_ids: [] }));
    return (await nextTriesOf({ query }, BATCH, rows)).map(({ id }) => id);
  };
  expect(await idsFor(['x', 'y', 'z'])).toEqual(['0 x', '0 y', '0 z'].map(idOf));
  expect(query).toHaveBeenCalledTimes(1);
  expect(await idsFor(['a', 'b', 'c', 'd'])).toEqual(['0 a', '1 b', '2 c', '0 d'].map(idOf));
  expect(query).toHaveBeenCalledTimes(1 + 3);
});

test("a large batch's counts are cached, but a failure to count them is not", async () => {
  const query = jest.fn(async () => [{ status: 'succeeded', count: 6000 }]);
  query.mockRejectedValueOnce(new Error('The database is down'));
  const sql = { query };
  const batch = { ...BATCH, row_count: 6000, started_at: new Date(), ended_at: new Date() };
  await expect(viewOf(sql, batch)).rejects.toThrow('The database is down');
  expect((await viewOf(sql, batch)).counts.succeeded).toBe(6000);
  await viewOf(sql, batch);
  expect(query).toHaveBeenCalledTimes(2);
});

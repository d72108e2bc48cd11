import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { GroupCommit } from '../../src/store/group-commit.js';
import { latch } from '../support/waiting.js';

test('a second batch starts beside the first only when many wait, and a third never does', async () => {
  const [sizes, gate] = [[], latch()];
  const group = new GroupCommit(
    async (items) => {
      sizes.push(items.length);
      await gate.opened;
      return items.map((value) => ({ status: 'fulfilled', value }));
    },
    { group: 128, queue: 1000 },
  );
  const results = [];
  async function submit(count) {
    for (let index = 0; index < count; index++) results.push(group.submit(results.length));
    await nextTurn();
    return [...sizes];
  }

  expect(await submit(1)).toEqual([1]);
  expect(await submit(15)).toEqual([1]);
  expect(await submit(1)).toEqual([1, 16]);
  expect(await submit(40)).toEqual([1, 16]);
  gate.open();
  expect(await Promise.all(results)).toEqual(Array.from({ length: 57 }, (_, index) => index));
  expect(await submit(1)).toEqual([1, 16, 40, 1]);
});

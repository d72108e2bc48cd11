import { existsSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { DAY } from '../../src/domain/time.js';
import { makeScratch } from '../../src/runtime/scratch.js';
import { withRig } from '../support/rig.js';
import { MTN } from '../support/samples.js';
import { eventually } from '../support/waiting.js';

test('a gateway removes the upload that a killed process left, and nothing else', async () => {
  const [left, inUse, foreign] = [await makeScratch(), await makeScratch(), mkdtempSync(join(tmpdir(), 'other-'))];
  writeFileSync(join(left, 'batch'), 'phone,amount');
  const yesterday = new Date(Date.now() - DAY);
  for (const folder of [left, foreign]) utimesSync(folder, yesterday, yesterday);
  await withRig({ accounts: MTN }, () => eventually(() => expect(existsSync(left)).toBe(false)));
  expect([inUse, foreign].map(existsSync)).toEqual([true, true]);
  for (const folder of [inUse, foreign]) rmSync(folder, { recursive: true });
});

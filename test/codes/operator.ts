import { expect } from '@jest/globals';
import { listCodes } from '../../src/codes/list.js';
import { eventually } from '../support/waiting.js';

export const CONFIRMED = { failure: 'account_blocked', confirmed: true };

export const failedAs = (certainty) => ({ status: 'failed', failure: { code: 'account_blocked', certainty } });

export async function map(rig, account, codes) {
  rig.accountFiles[account].codes = { ...rig.accountFiles[account].codes, ...codes };
  expect(await rig.reload()).toBe(true);
}

/** The code's entry, once it has been counted in this place. */
export const seenIn = (rig, account, code, place) =>
  eventually(async () => {
    const found = (await listCodes(rig.gateway, account)).find((one) => one.code === code);
    expect(found?.seen_in.map((seen) => seen.place)).toContain(place);
    return found;
  });

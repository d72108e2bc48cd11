/** The texts of a case, which are stored sealed. */
import type { Keyring } from '../db/keyring.js';
import { seal, unseal } from './sealed.js';
import { CASE_RESOLUTION, CASE_SUMMARY } from './sealed-columns.js';

type Texts = { key: string; summary: string; resolution?: string | null | undefined };

export const sealResolution = (keyring: Keyring, key: string, resolution: string): string =>
  seal(keyring, CASE_RESOLUTION, { key }, resolution);

export const sealCase = <Case extends Texts>(keyring: Keyring, one: Case): Case => ({
  ...one,
  summary: seal(keyring, CASE_SUMMARY, one, one.summary),
  resolution: one.resolution && sealResolution(keyring, one.key, one.resolution),
});

export const unsealCase = <Case extends Texts>(keyring: Keyring, one: Case): Case => ({
  ...one,
  summary: unseal(keyring, CASE_SUMMARY, one, one.summary),
  resolution: one.resolution && unseal(keyring, CASE_RESOLUTION, one, one.resolution),
});

import { rotateKeys } from '../../src/service/rotate-keys.js';

/** Spares a test the seconds for which a rotation waits to see that no instance has another key first. */
export const quietenKeys = (rig) => rig.sql(`update keys_in_use set used_at = used_at - interval '1 minute'`);

export async function rotate(rig, onStep) {
  await quietenKeys(rig);
  return rotateKeys(rig.gateway, 'A test', onStep);
}

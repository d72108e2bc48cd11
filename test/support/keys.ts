import { rotateKeys } from '../../src/service/rotate-keys.js';

/** A rotation waits until no instance has sealed with an older key for some seconds. This makes that true at once. */
export const quietenKeys = (rig) => rig.sql(`update keys_in_use set used_at = used_at - interval '1 minute'`);

export async function rotate(rig, onStep) {
  await quietenKeys(rig);
  return rotateKeys(rig.gateway, 'A test', onStep);
}

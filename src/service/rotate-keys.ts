/** Seals all stored data under the first of `data_keys`. The gateway may be running meanwhile. */
import { setTimeout as sleep } from 'node:timers/promises';
import { audit } from '../cases/audit.js';
import type { Sql } from '../db/database.js';
import { NO_KEY } from '../db/keyring.js';
import { Problem } from '../domain/problem.js';
import { SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { QUIET_MS } from '../store/keys-in-use.js';
import { resealStep, type Step } from '../upkeep/resealing.js';

type Rotation = { key: string; resealed: number };

const PATIENCE_MS = QUIET_MS + 5 * SECOND;

function stillInUse(keys: string[]): Problem {
  const what = keys.map((id) => (id === NO_KEY.id ? 'has no data_keys' : `has key ${id} first`)).join(', or ');
  return new Problem(
    'invalid_state',
    `A running instance or command ${what}. Reload every instance with these data_keys, and run this again.`,
  );
}

/** A rotation that was interrupted resumes from its last page. */
export async function rotateKeys(
  gateway: Gateway,
  actor: string,
  onStep?: (step: Step, resealed: number) => void,
): Promise<Rotation> {
  const { first } = gateway.database.keyring;
  if (first === NO_KEY)
    throw new Problem('invalid_state', 'There is no key to seal with. Set data_keys in gateway.yaml.');
  // Writing the entry also moves the audit log's own seal to the first key.
  const summary = `All stored data is sealed under key ${first.id}.`;
  const record = (sql: Sql) => audit(gateway, { actor, action: 'keys_rotated', summary }, sql);
  let resealed = 0;
  for (let workedAt = performance.now(); ; ) {
    const step = await resealStep(gateway.database, 'all', record);
    if (step.state === 'done') return { key: first.id, resealed: resealed + step.count };
    if (step.state === 'working') [resealed, workedAt] = [resealed + step.count, performance.now()];
    onStep?.(step, resealed);
    if (step.state !== 'waiting') continue;
    if (performance.now() - workedAt > PATIENCE_MS) throw stillInUse(step.keys);
    await sleep(SECOND);
  }
}

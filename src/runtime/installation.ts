import { randomUUID } from 'node:crypto';
import type { Config } from '../config/load.js';
import { isLoopback } from '../config/values.js';
import type { Sql } from '../db/database.js';
import { digest } from '../domain/ids.js';
import { seal, unseal } from '../store/sealed.js';
import { CALLBACK_SECRET } from '../store/sealed-columns.js';

/** What the database holds that belongs to this gateway as a whole. */
export type Installation = { callbackSecret: string; keyNamespace: string };

/**
 * Provider keys are derived from a namespace, which is chosen at the first start and then kept. It follows from
 * `public_url`, so a gateway that is set up again at the same address sends the same keys, and the provider's duplicate
 * guard still works. Many gateways can share a loopback address, so there the namespace is random.
 */
export async function readInstallation(sql: Sql, { public_url }: Config): Promise<Installation> {
  const read = async () => {
    const [row] = await sql.query<{ secret: string; namespace: string | null }>(
      'select callback_secret as secret, key_namespace as namespace from installation',
    );
    if (!row) throw new Error('The table "installation" is empty. Restore it from a backup.');
    return row;
  };
  const { secret, namespace } = await read();
  const callbackSecret = unseal(sql.keyring, CALLBACK_SECRET, {}, secret);
  // The migration that generates the secret has no data key, so the secret is sealed here.
  if (secret === callbackSecret) {
    const sealed = seal(sql.keyring, CALLBACK_SECRET, {}, secret);
    await sql.query('update installation set callback_secret = $2 where callback_secret = $1', [secret, sealed]);
  }
  if (namespace !== null) return { callbackSecret, keyNamespace: namespace };
  const chosen = digest(isLoopback(public_url) ? randomUUID() : public_url);
  await sql.query('update installation set key_namespace = $1 where key_namespace is null', [chosen]);
  return { callbackSecret, keyNamespace: (await read()).namespace ?? chosen };
}

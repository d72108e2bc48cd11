import { randomUUID } from 'node:crypto';
import type { Config } from '../config/load.js';
import { isLoopback } from '../config/values.js';
import type { Sql } from '../db/database.js';
import { digest } from '../domain/ids.js';

/** What the database holds that belongs to this gateway as a whole. */
export type Installation = { callbackSecret: string; keyNamespace: string };

/**
 * Providers' keys are derived under a namespace, which is chosen at the first start and then kept. A gateway that is
 * set up again at the same public address gets the same one, so that a repeated request still meets the provider's
 * guard. Any number of gateways can have one loopback address, so there it is drawn.
 */
export async function readInstallation(sql: Sql, { public_url }: Config): Promise<Installation> {
  const namespace = digest(isLoopback(public_url) ? randomUUID() : public_url);
  const read = () =>
    sql.query<Installation>(
      'select callback_secret as "callbackSecret", key_namespace as "keyNamespace" from installation where key_namespace is not null',
    );
  const [stored] = await read();
  if (stored) return stored;
  await sql.query('update installation set key_namespace = $1 where key_namespace is null', [namespace]);
  const [installation] = await read();
  if (!installation) throw new Error('The table "installation" is empty. Restore it from a backup.');
  return installation;
}

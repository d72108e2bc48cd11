/**
 * The table of the keys that the stored data needs. A process adds its first key before it seals anything, and a
 * rotation removes the keys that are no longer needed.
 */
import type { Sql } from '../db/database.js';
import { CannotOpen, type Keyring, NO_KEY } from '../db/keyring.js';
import { SECOND } from '../domain/time.js';

const RENEW_MS = 3 * SECOND;

/** If a key has not been renewed for this long, no running process still seals with it. */
export const QUIET_MS = 10 * SECOND;

/** Throws unless the keyring opens all that is stored. It changes nothing. */
export async function requireKeys(sql: Sql, keyring: Keyring): Promise<void> {
  const rows = await sql.query<{ id: string }>('select id from keys_in_use order by id');
  const missing = rows.map(({ id }) => id).filter((id) => !keyring.withId(id));
  if (missing.length === 0) return;
  const given = keyring.keys.flatMap((key) => (key === NO_KEY ? [] : key.id));
  throw new CannotOpen(
    `This database has data sealed under key ${missing.join(' and key ')}, which is not in data_keys (${given.length > 0 ? `that has ${given.join(', ')}` : 'that is not set'}). ` +
      'Put the key back. To replace a key, keep it listed after the new one until `momogate keys rotate` has finished.',
  );
}

export async function listKey(sql: Sql, { first }: Keyring): Promise<void> {
  await sql.query('insert into keys_in_use values ($1, now()) on conflict (id) do update set used_at = now()', [
    first.id,
  ]);
}

/** Keeps telling any rotation that this process still seals with its first key. Returns a function that stops it. */
export function renewKey(sql: Sql): () => void {
  let renewing: Promise<unknown> | undefined;
  // A failure is ignored here, since the other workers already report a database outage.
  const renew = () =>
    listKey(sql, sql.keyring)
      .catch(() => undefined)
      .finally(() => (renewing = undefined));
  const timer = setInterval(() => void (renewing ??= renew()), RENEW_MS).unref();
  return () => clearInterval(timer);
}

/** Whether some values may be unsealed, because they were stored before an upgrade or before there was a key. */
export const mayHaveUnsealed = async (sql: Sql): Promise<boolean> =>
  (await sql.query('select from keys_in_use where id = $1', [NO_KEY.id])).length > 0;

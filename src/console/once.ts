/**
 * Carries a form out once, even if a double click sends it twice, perhaps to two instances. The second request waits
 * for the first, and redirects to the same place. Every form includes the hash of the form that was sent before it, so
 * the same values sent from a later page count as a new request.
 */
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Sql } from '../db/database.js';
import type { Values } from './forms.js';
import { localPath } from './guard.js';
import { hashOf, type Session } from './sessions.js';

export type Sent = { path: string; form: Values; file?: string | undefined };

/** `hasWorked` is false for a refusal, which changed nothing and may be tried again. */
export type Ended = { goTo: string; hasWorked: boolean };

const POLL_MS = 100;

// A claim expires after 5 minutes, so that a repeat does not wait for ever on an instance that died.
const CLAIM = `
  update sessions set form_hash = $2, form_at = now(), form_led_to = null
  where token_hash = $1 and (form_hash is distinct from $2 or form_at < now() - interval '5 minutes') returning 1`;
const THIS_FORM = 'token_hash = $1 and form_hash = $2';

async function fingerprint({ token }: Session, { path, form, file }: Sent): Promise<string> {
  const hash = createHash('sha256').update(JSON.stringify([token, path, form]));
  if (file) for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest('hex').slice(0, 32);
}

/** `needsNotice` is true for a repeat whose first notice has already been shown, so that the page would have none. */
export async function once(
  sql: Sql,
  session: Session,
  sent: Sent,
  run: () => Promise<Ended>,
): Promise<{ goTo: string; needsNotice?: boolean }> {
  const back = localPath(sent.form.back);
  const key = [hashOf(session.token), await fingerprint(session, sent)];
  while ((await sql.query(CLAIM, key)).length === 0) {
    const [first] = await sql.query<{ led_to: string | null; same: boolean; shown: boolean }>(
      'select form_led_to as led_to, form_hash = $2 as same, notice is null as shown from sessions where token_hash = $1',
      key,
    );
    if (!first) return { goTo: back };
    if (first.same && first.led_to !== null) return { goTo: first.led_to || back, needsNotice: first.shown };
    await sleep(POLL_MS);
  }
  let ended: Ended | undefined;
  try {
    ended = await run();
    return ended;
  } finally {
    // An empty string stands for "back to the form's page". That address is not stored, because it can hold a phone
    // number.
    const ledTo = ended?.goTo === back ? '' : ended?.goTo;
    if (ended?.hasWorked) await sql.query(`update sessions set form_led_to = $3 where ${THIS_FORM}`, [...key, ledTo]);
    else await sql.query(`update sessions set form_at = '-infinity' where ${THIS_FORM}`, key);
  }
}

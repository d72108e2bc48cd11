import type { Database } from '../db/database.js';
import { invalidField } from '../domain/problem.js';
import { HOUR } from '../domain/time.js';
import { EVENT_COLUMNS, eventBody, type WholeEventRow } from '../store/events.js';

type Row = WholeEventRow & { position: string; created_at: Date };

/** Each event as its JSON text. */
export type FeedPage = { bodies: string[]; next: string };

const START = '0';
const NUMBERED_AT_ONCE = 2000;

/**
 * Gives committed events their places in the feed, one numberer at a time. A number drawn before the commit would
 * let a reader pass an event that commits late. Resolves with how many it numbered.
 */
async function number(database: Database, appId: string): Promise<number> {
  const [waiting] = await database.query(
    'select from events where app_id = $1 and position is null order by n limit 1',
    [appId],
  );
  if (!waiting) return 0;
  return database.transaction(async (sql) => {
    await sql.query(`select pg_advisory_xact_lock(hashtext('momogate feed'), hashtext($1))`, [appId]);
    const numbered = await sql.query(
      `update events set position = fresh.place + (select coalesce(max(position), 0) from events where app_id = $1 and position is not null)
       from (
         select id, row_number() over (order by n) place
         from (select id, n from events where app_id = $1 and position is null order by n limit $2) oldest
       ) fresh
       where events.id = fresh.id returning 1`,
      [appId, NUMBERED_AT_ONCE],
    );
    return numbered.length;
  });
}

const cursorAt = ({ id, position, created_at }: Row) => `${position}.${(+created_at).toString(36)}.${id.slice(-8)}`;

async function positionOfEvent(database: Database, appId: string, id: string): Promise<string> {
  for (;;) {
    const [event] = await database.query<{ position: string | null }>(
      'select position from events where id = $1 and app_id = $2',
      [id, appId],
    );
    if (!event) throw invalidField('after', 'is not an event of this app. Leave it out to read from the start.');
    if (event.position !== null) return event.position;
    await number(database, appId);
  }
}

async function positionOf(database: Database, appId: string, after: string): Promise<string> {
  if (after === START) return START;
  if (after.startsWith('evt_')) return positionOfEvent(database, appId, after);
  const [, position, time = '', tail = ''] = /^(\d{1,18})\.([0-9a-z]{1,9})\.([0-9a-f]{8})$/.exec(after) ?? [];
  if (!position) throw invalidField('after', 'must be the "next" of an earlier page, or an event id.');
  const [event] = await database.query<Row>(
    'select id, position, created_at from events where app_id = $1 and position = $2',
    [appId, position],
  );
  if (event && event.id.endsWith(tail) && +event.created_at === Number.parseInt(time, 36)) return position;
  // The database was restored and has numbered its events anew. Going back repeats some, and skips none.
  const [resume] = await database.query<{ position: string }>(
    `select coalesce(min(position) filter (where created_at >= $2) - 1, max(position), 0) as position from events where app_id = $1`,
    [appId, new Date(Number.parseInt(time, 36) - HOUR)],
  );
  return resume?.position ?? START;
}

export async function readFeed(
  database: Database,
  appId: string,
  after: string = START,
  limit: number,
): Promise<FeedPage> {
  const position = await positionOf(database, appId, after);
  const read = () =>
    database.query<Row>(
      `select position, created_at, ${EVENT_COLUMNS}
       from events where app_id = $1 and position > $2 order by position limit $3`,
      [appId, position, limit],
    );
  let rows = await read();
  if (rows.length < limit) {
    await number(database, appId);
    rows = await read();
  }
  const last = rows.at(-1);
  return {
    bodies: rows.map((row) => eventBody(database.keyring, row)),
    next: last ? cursorAt(last) : after,
  };
}

import type { Database } from '../db/database.js';
import { invalidField } from '../domain/problem.js';
import { HOUR } from '../domain/time.js';
import { EVENT_COLUMNS, eventBody, type WholeEventRow } from '../store/events.js';
import { LAST_POSITION, lockFeed, markRead, marksOf } from './feed-marks.js';

type Row = WholeEventRow & { position: string };

/** Each event as its JSON text. */
type FeedPage = { bodies: string[]; next: string };

/** `isExact` means that `after` named the event at this position, so the reader has certainly got that far. */
type Place = { position: bigint; isExact: boolean };

const START = '0';
const NUMBERED_AT_ONCE = 2000;

/**
 * The suffix on the cursors of a reader who began at the start of a pruned feed, until that reader reaches the end.
 * Such a reader has asked for whatever is kept, so the gaps that pruning leaves are no error.
 */
const GAPS_ALLOWED = '.kept';

const PRUNED =
  'is older than events that have since been pruned (retain_history), which the feed can no longer give. ' +
  'Leave it out to read all that are kept, and compare your books with GET /v1/transfers.';

/**
 * Gives committed events their positions in the feed, under a lock. If a position were given before the commit, a
 * reader could pass an event that commits late. Resolves with how many events it numbered.
 */
async function number(database: Database, appId: string): Promise<number> {
  const [waiting] = await database.query(
    'select from events where app_id = $1 and position is null order by n limit 1',
    [appId],
  );
  if (!waiting) return 0;
  return database.transaction(async (sql) => {
    await lockFeed(sql, appId);
    const numbered = await sql.query(
      `update events set position = fresh.place + ${LAST_POSITION}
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

const cursorAt = (position: bigint | string, time: number, eventId = '00000000') =>
  `${position}.${time.toString(36)}.${eventId.slice(-8)}`;

async function placeOfEvent(database: Database, appId: string, id: string): Promise<Place> {
  for (;;) {
    const [event] = await database.query<{ position: string | null }>(
      'select position from events where id = $1 and app_id = $2',
      [id, appId],
    );
    if (!event)
      throw invalidField('after', 'is not an event of this app, or was pruned. Leave it out to read from the start.');
    if (event.position !== null) return { position: BigInt(event.position), isExact: true };
    await number(database, appId);
  }
}

/** The cursor's event is not at its position: it was pruned, or the database was restored and has numbered anew. */
async function placeOfLostCursor(database: Database, appId: string, position: bigint, time: number): Promise<Place> {
  const { prunedTo, prunedUntil } = await marksOf(database, appId);
  const wasPruned = position <= prunedTo && time <= prunedUntil;
  if (wasPruned) return { position, isExact: false };
  // After a restore, the reader is taken back an hour. That repeats some events but skips none. If events of that hour
  // have been pruned, the reader goes back to the start.
  const from = time - HOUR;
  if (from <= prunedUntil) return { position: 0n, isExact: false };
  const [resume] = await database.query<{ position: string }>(
    `select coalesce(min(position) - 1, ${LAST_POSITION}) as position from events where app_id = $1 and created_at >= $2`,
    [appId, new Date(from)],
  );
  return { position: BigInt(resume?.position ?? START), isExact: false };
}

async function placeOf(database: Database, appId: string, after: string): Promise<Place> {
  if (after === START) return { position: 0n, isExact: false };
  if (after.startsWith('evt_')) return placeOfEvent(database, appId, after);
  const [, position, moment = '', tail = ''] = /^(\d{1,18})\.([0-9a-z]{1,9})\.([0-9a-f]{8})$/.exec(after) ?? [];
  if (!position) throw invalidField('after', 'must be the "next" of an earlier page, or an event id.');
  const time = Number.parseInt(moment, 36);
  const [event] = await database.query<Row>('select id, created_at from events where app_id = $1 and position = $2', [
    appId,
    position,
  ]);
  if (event?.id.endsWith(tail) && +event.created_at === time) return { position: BigInt(position), isExact: true };
  return placeOfLostCursor(database, appId, BigInt(position), time);
}

async function eventsAfter(database: Database, appId: string, position: bigint, limit: number): Promise<Row[]> {
  const read = () =>
    database.query<Row>(
      `select position, ${EVENT_COLUMNS}
       from events where app_id = $1 and position > $2 order by position limit $3`,
      [appId, `${position}`, limit],
    );
  const rows = await read();
  if (rows.length === limit) return rows;
  await number(database, appId);
  return read();
}

/** With `acknowledges`, the events up to `after` count as delivered, and so may be pruned one day. */
export async function readFeed(
  database: Database,
  appId: string,
  after: string | undefined,
  limit: number,
  acknowledges = false,
): Promise<FeedPage> {
  const cursor = after?.endsWith(GAPS_ALLOWED) ? after.slice(0, -GAPS_ALLOWED.length) : (after ?? START);
  const earlier = cursor === after ? undefined : await marksOf(database, appId);
  const gaps = earlier?.prunedTo ? earlier : undefined;
  const { position, isExact } = await placeOf(database, appId, cursor);
  const rows = await eventsAfter(database, appId, position, limit);

  // The marks are read after the page, so that they show any pruning that the page could have suffered from.
  const { readTo, prunedTo } = await marksOf(database, appId);
  if (position < prunedTo && !gaps) {
    // The first pruning came just now. A reader with no cursor has nothing to lose, and simply begins again.
    if (after === undefined) return readFeed(database, appId, after, limit);
    throw invalidField('after', PRUNED);
  }
  if (acknowledges && isExact && position > readTo) await markRead(database, appId, position);

  const last = rows.at(-1);
  const bodies = rows.map((row) => eventBody(database.keyring, row));
  const next = last ? cursorAt(last.position, +last.created_at, last.id) : cursor;
  if (!gaps) return { bodies, next };
  if (rows.length === limit) return { bodies, next: `${next}${GAPS_ALLOWED}` };
  // The reader has reached the end. An ordinary cursor must lie past all that was pruned, or it would be refused.
  const isPastGaps = BigInt(last?.position ?? position) >= gaps.prunedTo;
  return { bodies, next: isPastGaps ? next : cursorAt(gaps.prunedTo, gaps.prunedUntil) };
}

import type { Sql } from '../db/database.js';
import type { NoteKind } from '../domain/transfer/draft.js';
import type { CallbackRecord } from '../store/group.js';
import { unpackPayload } from '../store/events.js';
import { unseal, unsealJson } from '../store/sealed.js';
import { CALL, NOTE_DETAIL, NOTE_SUMMARY } from '../store/sealed-columns.js';

/** `detail` holds redacted payloads, which are for operators. `eventId` is set on events and their deliveries. */
export type TimelineEntry = {
  at: Date;
  kind: NoteKind | 'callback' | 'event' | 'delivery';
  summary: string;
  detail?: unknown;
  eventId?: string;
};

const MOST_ENTRIES = 2000;

const PRUNED = `
  select pruned_at as at, 'note' as kind,
    'The earlier timeline, callbacks and events were pruned (retain_history). Its amounts and status are kept.' as summary
  from pruned_transfers where transfer_id = $1`;

const OUTCOME_IN_WORDS: Record<CallbackRecord['outcome'], string> = {
  applied: 'applied',
  stale: 'stale, so it changed nothing',
  cue: 'taken as a cue to ask the provider',
  ignored: 'it says nothing of the outcome',
  wrong_mode: 'for the other mode, so it changed nothing',
  conflict: 'it also names another transfer',
  unmatched: 'not matched yet',
  unreadable: 'unreadable',
};

type CallbackRow = { received_at: Date; outcome: CallbackRecord['outcome']; repeats: number; call: Buffer | null };
type NoteRow = { at: Date; kind: NoteKind; summary: Buffer; detail: Buffer | null };
type EventRow = {
  id: string;
  type: string;
  payload: Buffer;
  created_at: Date;
  tries: number;
  delivered_at: Date | null;
  failing_since: Date | null;
  last_error: string | null;
};

function fromCallback({ received_at, outcome, repeats }: CallbackRow, call: unknown): TimelineEntry {
  const copies = repeats > 0 ? ` ${repeats} duplicate${repeats > 1 ? 's' : ''} dropped.` : '';
  return {
    at: received_at,
    kind: 'callback',
    summary: `Callback: ${OUTCOME_IN_WORDS[outcome]}.${copies}`,
    detail: call,
  };
}

function fromEvent({
  id: eventId,
  type,
  payload,
  created_at,
  tries,
  delivered_at,
  failing_since,
  last_error,
}: EventRow): TimelineEntry[] {
  const entries: TimelineEntry[] = [
    { at: created_at, kind: 'event', eventId, summary: `Event ${type}, delta ${unpackPayload({ payload }).delta}.` },
  ];
  if (failing_since)
    entries.push({
      at: failing_since,
      kind: 'delivery',
      eventId,
      summary: `Delivery of ${type} failed: ${last_error}`,
    });
  if (delivered_at)
    entries.push({ at: delivered_at, kind: 'delivery', eventId, summary: `The app accepted ${type} on try ${tries}.` });
  return entries;
}

/** All that happened to a transfer, oldest first. */
export async function timelineOf(sql: Sql, id: string): Promise<TimelineEntry[]> {
  const [callbacks, history, events, pruned] = await Promise.all([
    sql.query<CallbackRow>('select * from callbacks where transfer_id = $1 order by received_at limit $2', [
      id,
      MOST_ENTRIES,
    ]),
    sql.query<NoteRow>(
      'select at, kind, summary, detail from history where transfer_id = $1 order by n desc limit $2',
      [id, MOST_ENTRIES],
    ),
    sql.query<EventRow>(
      `select id, type, payload, created_at, tries, delivered_at, failing_since, last_error
       from events where transfer_id = $1 order by sequence`,
      [id],
    ),
    sql.query<TimelineEntry>(PRUNED, [id]),
  ]);
  const { keyring } = sql;
  const calls = callbacks.map((row) => fromCallback(row, unsealJson(keyring, CALL, row, row.call)));
  const notes = history.map((note) => ({
    ...note,
    summary: unseal(keyring, NOTE_SUMMARY, { transfer_id: id }, note.summary),
    detail: unsealJson(keyring, NOTE_DETAIL, { transfer_id: id }, note.detail),
  }));
  // The sort is stable, so within one commit a callback comes before what it caused, and the event after.
  return [...pruned, ...calls, ...notes.toReversed(), ...events.flatMap(fromEvent)].toSorted((a, b) => +a.at - +b.at);
}

/**
 * An event as the `events` table holds it. Its payload leaves out what the row's own columns say. It has blanks for the
 * transfer's personal data, and for the provider's words, which are sealed beside it.
 */
import { storableJson } from '../db/database.js';
import type { Keyring } from '../db/keyring.js';
import { FAILURE_CODES } from '../domain/failure.js';
import { formatMinor } from '../domain/money.js';
import type { AppEvent } from '../domain/transfer/events.js';
import { personalFields } from '../domain/transfer/personal-data.js';
import type { TransferView } from '../domain/transfer/view.js';
import { EVENT_TEXT } from './dictionaries.js';
import { bytea, pack, unpack } from './packing.js';
import { openPersonalData, personalDataFor } from './personal-data.js';
import { seal, unsealJson } from './sealed.js';
import { EVENT_WORDS } from './sealed-columns.js';

/** `sealed` is empty if the event has no words. It is null in a row of format 1, whose words are still in its payload. */
export type EventRow = { id: string; payload: Buffer; sealed: Buffer | null };
export type WholeEventRow = EventRow & {
  transfer_id: string;
  type: string;
  sequence: number;
  created_at: Date;
  personal: Buffer | null;
};

/** What `eventBody` needs. */
export const EVENT_COLUMNS = `id, transfer_id, type, sequence, created_at, payload, sealed,
  ${personalDataFor('events.transfer_id')} as personal`;

type Payload = { delta: string; data: Omit<TransferView, 'id'> };

const NO_WORDS = bytea(Buffer.alloc(0));
const BLANKS = { id: undefined, ...personalFields({}) };

/** Replaces the provider's words with blanks, and returns them. The reference is taken too if it `namesPerson`. */
export function takeWords({ data }: Payload, namesPerson: boolean): Partial<TransferView> | undefined {
  const { reference, next_action, failure } = data;
  if (!namesPerson && !next_action && !failure) return undefined;
  if (namesPerson) data.reference = null;
  data.next_action = null;
  data.failure = failure && { ...failure, message: FAILURE_CODES[failure.code] };
  return { ...(namesPerson && { reference }), ...(next_action && { next_action }), ...(failure && { failure }) };
}

export const eventColumns = (keyring: Keyring, id: string, payload: Payload, words?: Partial<TransferView>) => ({
  payload: bytea(pack(storableJson(payload), EVENT_TEXT)),
  sealed: words ? seal(keyring, EVENT_WORDS, { id }, storableJson(words)) : NO_WORDS,
});

/** `isIncoming` means that a payer typed the transfer's reference, and `isDue` that the app has a webhook. */
export function toEventRow(keyring: Keyring, event: AppEvent, isIncoming: boolean, isDue: boolean) {
  const stored = {
    delta: formatMinor(event.delta, event.data.currency),
    data: Object.assign({ ...event.data }, BLANKS),
  };
  const { payload, sealed } = eventColumns(keyring, event.id, stored, takeWords(stored, isIncoming));
  const { id, appId, transferId, sequence, type, delta } = event;
  return {
    id,
    app_id: appId,
    transfer_id: transferId,
    sequence,
    type,
    delta: `${delta}`,
    payload,
    sealed,
    is_due: isDue,
  };
}

export const unpackPayload = ({ payload }: Pick<EventRow, 'payload'>): Payload =>
  JSON.parse(unpack(payload, EVENT_TEXT));

/** The payload with its words. */
export function openPayload(keyring: Keyring, row: EventRow): Payload {
  const payload = unpackPayload(row);
  if (row.sealed?.length) Object.assign(payload.data, unsealJson(keyring, EVENT_WORDS, row, row.sealed));
  return payload;
}

/** The JSON that the app gets. */
export function eventBody(keyring: Keyring, row: WholeEventRow): string {
  const payload = openPayload(keyring, row);
  const data: Record<string, unknown> = { id: row.transfer_id, ...payload.data };
  const personal = openPersonalData(keyring, row.transfer_id, row.personal);
  // An event stays as it was made. It gains neither the name from a later payment, nor the fields of a later release.
  if (data['settled_at'] === null) personal.paidTo = undefined;
  for (const [name, value] of Object.entries(personalFields(personal))) if (name in data) data[name] = value;
  const { id, type, created_at, sequence } = row;
  return JSON.stringify({ id, type, timestamp: created_at.toISOString(), sequence, ...payload, data });
}

/** An event as the `events` table holds it. Its payload has blanks where the body may name a person. */
import type { Keyring } from '../db/keyring.js';
import { FAILURE_CODES } from '../domain/failure.js';
import { personalFields } from '../domain/transfer/personal-data.js';
import type { TransferView } from '../domain/transfer/view.js';
import { openPersonalData, personalDataFor } from './personal-data.js';
import { seal, unseal } from './sealed.js';
import { EVENT_WORDS } from './sealed-columns.js';

export type EventRow = { id: string; transfer_id: string; payload: string; sealed: string | null };
export type WholeEventRow = EventRow & { personal: string | null };

/** What `eventBody` needs. */
export const EVENT_COLUMNS = `id, transfer_id, payload, sealed, ${personalDataFor('events.transfer_id')} as personal`;

type Body = { data: TransferView };

/** Replaces the provider's words with blanks, which keep their places. A reference goes too where it `namesPerson`. */
export function withoutWords(event: Body, namesPerson: boolean): { payload: string; words: Partial<TransferView> } {
  const { reference, next_action, failure } = event.data;
  const words = { ...(namesPerson && { reference }), ...(next_action && { next_action }), ...(failure && { failure }) };
  const data = {
    ...event.data,
    reference: namesPerson ? null : reference,
    next_action: null,
    failure: failure && { ...failure, message: FAILURE_CODES[failure.code] },
  };
  return { payload: JSON.stringify({ ...event, data }), words };
}

/** `isIncoming`: a payer typed the transfer's reference. */
export function eventColumns(keyring: Keyring, id: string, event: Body, isIncoming: boolean) {
  const { payload, words } = withoutWords(event, isIncoming);
  return { payload, sealed: seal(keyring, EVENT_WORDS, { id }, JSON.stringify(words)) };
}

/** The event as it was made, which is without its transfer's personal data. */
export function openEvent(keyring: Keyring, row: EventRow): Body {
  const event: Body = JSON.parse(row.payload);
  if (row.sealed !== null) Object.assign(event.data, JSON.parse(unseal(keyring, EVENT_WORDS, row, row.sealed)));
  return event;
}

/** What the app gets. */
export function eventBody(keyring: Keyring, row: WholeEventRow): string {
  const event = openEvent(keyring, row);
  const { paidTo, ...personal } = openPersonalData(keyring, row.transfer_id, row.personal);
  // An event stays as it was made: it gains neither a later release's fields, nor the name from a later payment.
  const fields = personalFields(event.data.settled_at === null ? personal : { ...personal, paidTo });
  Object.assign(event.data, Object.fromEntries(Object.entries(fields).filter(([name]) => name in event.data)));
  return JSON.stringify(event);
}

/** Gathers what a transfer knows of people into one row, and takes it out of its events. */
import { createHash } from 'node:crypto';
import type { Transfer } from './format-1.js';

const searchHash = (term: string): string => `${createHash('sha256').update(term).digest().readBigInt64BE()}`;

export function personalDataOf({ id, phone, reference, details, state: { incoming } }: Transfer) {
  const { country: _country, network: _network, capture: _capture, ...personal } = details;
  const content = JSON.stringify({ ...personal, phone: phone ?? undefined, payer: incoming?.payer });
  const typedNumber = (incoming ? reference : details.sender?.phone)?.replace(/\D/g, '').slice(-7);
  const hashes = [
    phone && `phone ${phone}`,
    typedNumber && `number ${typedNumber}`,
    details.email && `email ${details.email.toLowerCase()}`,
    incoming?.payer && `payer ${incoming.payer.toLowerCase()}`,
  ].flatMap((term) => (term ? searchHash(term) : []));
  return content === '{}' && hashes.length === 0 ? [] : [{ transfer_id: id, content, hashes }];
}

/** The fields keep their places, so that an event reads byte for byte as before once they are filled in again. */
export const payloadsOf = ({ id, events }: Transfer) =>
  events.map((event) => ({
    transfer_id: id,
    sequence: event.sequence,
    payload: { ...event, data: { ...event.data, phone: null, description: null, metadata: {} } },
  }));

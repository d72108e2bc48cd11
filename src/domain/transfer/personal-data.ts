/** What a transfer knows of people. It is stored in one place, apart from the rest, so that it can be deleted. */
import type { Details } from '../request.js';
import type { Transfer } from './transfer.js';

export type PersonalData = Omit<Transfer['details'], keyof Routing> & {
  phone?: string | undefined;
  /** The payer of a payment that nobody here started, as the provider shows them. */
  payer?: string | undefined;
};

/** The details of a request that say nothing of a person. */
export type Routing = Pick<Details, 'country' | 'network' | 'capture'>;

export function routingOf({ details: { country, network, capture } }: Transfer): Routing {
  return { country, network, capture };
}

export function personalDataOf({ phone, details, incoming }: Transfer): PersonalData {
  const { country: _country, network: _network, capture: _capture, ...personal } = details;
  return { ...personal, phone: phone ?? undefined, payer: incoming?.payer };
}

/** The fields of a transfer, as apps see it, that come from its personal data. */
export const personalFields = ({ phone, description, metadata }: PersonalData) => ({
  phone: phone ?? null,
  description: description ?? null,
  metadata: metadata ?? {},
});

/** Enough of a number's end to find it however it was spelt. What is found this way has to be checked. */
const endOf = (number: string): string => number.replace(/\D/g, '').slice(-7);

/** The terms under which a person is looked for. */
export const SEARCH_TERMS = {
  phone: (e164: string) => `phone ${e164}`,
  /** A sender's number, or an account number that a payer typed. */
  typedNumber: (number: string) => `number ${endOf(number)}`,
  email: (address: string) => `email ${address.toLowerCase()}`,
  payer: (shown: string) => `payer ${shown.toLowerCase()}`,
};

export const typedNumberOf = ({ incoming, reference, details }: Transfer): string | undefined =>
  incoming ? (reference ?? undefined) : details.sender?.phone;

export function searchTermsOf(transfer: Transfer): string[] {
  const { phone, details, incoming } = transfer;
  const typed = typedNumberOf(transfer);
  return [
    phone && SEARCH_TERMS.phone(phone),
    typed && endOf(typed) && SEARCH_TERMS.typedNumber(typed),
    details.email && SEARCH_TERMS.email(details.email),
    incoming?.payer && SEARCH_TERMS.payer(incoming.payer),
  ].flatMap((term) => term || []);
}

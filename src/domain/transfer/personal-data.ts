/** What a transfer knows of people. It is stored in one place, apart from the rest, so that it can be deleted. */
import type { Transfer } from './transfer.js';

export type PersonalData = Omit<Transfer['details'], keyof Routing> & {
  phone?: string | undefined;
  /** The payer of a payment that nobody here started, as the provider shows them. */
  payer?: string | undefined;
  paidTo?: string | undefined;
};

/** The details of a request that say nothing of a person. */
export type Routing = Pick<Transfer['details'], 'country' | 'network' | 'capture' | 'verify_name'>;

export function routingOf({ details: { country, network, capture, verify_name } }: Transfer): Routing {
  return { country, network, capture, verify_name };
}

export function personalDataOf({ phone, details, incoming, paidTo }: Transfer): PersonalData {
  const { country: _country, network: _network, capture: _capture, verify_name: _verify, ...personal } = details;
  return { ...personal, phone: phone ?? undefined, payer: incoming?.payer, paidTo };
}

/** The fields of a transfer, as apps see it, that come from its personal data. */
export const personalFields = ({ phone, name, bank, merchant, paidTo, description, metadata }: PersonalData) => ({
  phone: phone ?? null,
  name: name ?? null,
  bank: bank ?? null,
  merchant: merchant ?? null,
  paid_to: paidTo ?? null,
  description: description ?? null,
  metadata: metadata ?? {},
});

/** The last digits are the same in every spelling of a number. Other numbers can share them, so a match must be checked. */
const endOf = (number: string): string => number.replace(/\D/g, '').slice(-7);

/** The terms by which a person's transfers are found. Only keyed hashes of them are stored. */
export const SEARCH_TERMS = {
  phone: (e164: string) => `phone ${e164}`,
  /** A sender's or recipient's number, or an account number that a payer typed. */
  typedNumber: (number: string) => `number ${endOf(number)}`,
  bankAccount: (number: string) => `account ${number.replace(/[\s-]/g, '').toUpperCase()}`,
  email: (address: string) => `email ${address.toLowerCase()}`,
  payer: (shown: string) => `payer ${shown.toLowerCase()}`,
};

/** The numbers that are stored as someone typed them. One may be in a national format, so each comes with its country. */
export function typedNumbersOf({
  incoming,
  reference,
  details,
}: Transfer): { number: string; country?: string | undefined }[] {
  if (incoming) return reference ? [{ number: reference }] : [];
  return [details.sender, details.recipient].flatMap((party) =>
    party?.phone ? { number: party.phone, country: party.country } : [],
  );
}

export function searchTermsOf(transfer: Transfer): string[] {
  const { phone, details, incoming } = transfer;
  return [
    phone && SEARCH_TERMS.phone(phone),
    ...typedNumbersOf(transfer).map(({ number }) => endOf(number) && SEARCH_TERMS.typedNumber(number)),
    details.bank && SEARCH_TERMS.bankAccount(details.bank.account_number),
    details.email && SEARCH_TERMS.email(details.email),
    incoming?.payer && SEARCH_TERMS.payer(incoming.payer),
  ].flatMap((term) => term || []);
}

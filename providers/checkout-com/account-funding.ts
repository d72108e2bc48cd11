/** An account funding transaction: a card payment that names who sends the money, and who is to get it. */
import type { Role, TransferRequest, Unfit } from '../../src/adapter/index.js';

export const FUNDING_FIELDS = {
  recipient_account: { description: "The recipient's account number. Default: the digits of recipient.phone." },
  purpose_code: { description: "Checkout.com's code for the purpose, such as family_support." },
  sender_city: { description: "The city of the sender's address." },
  sender_state: { description: "The state of the sender's address, where its country has states." },
  sender_postal_code: { description: "The postal code of the sender's address." },
};

const ROLES: Role[] = ['sender', 'recipient'];

const accountOf = ({ provider_fields, recipient }: TransferRequest) =>
  provider_fields?.recipient_account ?? recipient?.phone?.replace(/\D/g, '');

/** The parties to forward: both, or none for a request that lacks one and so is an ordinary payment. */
export function fundingParties(request: TransferRequest): Role[] | Unfit {
  if (!request.sender || !request.recipient) return [];
  const unnamed = ROLES.find((role) => !request[role]?.first_name || !request[role].last_name);
  return unnamed ? { field: unnamed, unfit: 'Account funding needs its first_name and last_name. Send both.' } : ROLES;
}

export function fundingFields(request: TransferRequest): object {
  const { sender = {}, recipient = {}, provider_fields: more = {} } = request;
  return {
    processing: { aft: true, purpose: more.purpose_code },
    sender: {
      type: 'individual',
      first_name: sender.first_name,
      last_name: sender.last_name,
      date_of_birth: sender.date_of_birth,
      nationality: sender.nationality,
      address: {
        address_line1: sender.address,
        city: more.sender_city,
        state: more.sender_state,
        zip: more.sender_postal_code,
        country: sender.country,
      },
    },
    recipient: {
      first_name: recipient.first_name,
      last_name: recipient.last_name,
      dob: recipient.date_of_birth,
      account_number: accountOf(request),
      address: { address_line1: recipient.address, country: recipient.country },
    },
  };
}

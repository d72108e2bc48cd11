/** The parties of a payout that goes as a remittance. */
import type { Attempt, Role, TransferRequest, Unfit } from '../../src/adapter/index.js';

export const REMITTANCE_FIELDS = {
  fx_rate: {
    description: "For a remittance: the rate that the sender got, in the payout's currency for one of theirs.",
  },
  sender_fee: { description: "For a remittance: the fee that the sender paid, in the sender's currency." },
  sender_city: { description: "The city of the sender's address." },
  sender_postal_code: { description: "The postal code of the sender's address." },
};

export function remittanceParties({ sender, recipient }: TransferRequest): Role[] | Unfit {
  if (!sender?.first_name || !sender.last_name)
    return { field: 'sender', unfit: 'A remittance needs its first_name and last_name. Send both, or no sender.' };
  return (recipient?.first_name ?? recipient?.last_name) ? ['sender', 'recipient'] : ['sender'];
}

/** pawaPay spells its choices as `FAMILY_SUPPORT`. */
const choice = (words: string | undefined) => words?.toUpperCase().replace(/[\s-]+/g, '_');

export function recipientDetails({ recipient }: TransferRequest): object | undefined {
  const { first_name: firstName, last_name: lastName } = recipient ?? {};
  return (firstName ?? lastName) ? { firstName, lastName } : undefined;
}

export function senderOf({ key, request }: Attempt): object {
  const { sender = {}, provider_fields: more = {}, reference = key } = request;
  return {
    transactionDetails: {
      transactionReference: reference,
      originalAmount: sender.amount,
      originalCurrency: sender.currency,
      buyFxRate: more.fx_rate,
      senderFees: more.sender_fee,
      purposeOfFunds: choice(sender.purpose),
      sourceOfFunds: choice(sender.source_of_funds),
    },
    senderDetails: {
      firstName: sender.first_name,
      lastName: sender.last_name,
      nationality: sender.nationality,
      phoneNumber: sender.phone?.replace(/\D/g, ''),
      dateOfBirth: sender.date_of_birth,
      relationshipRecipient: choice(sender.relationship),
      address: {
        addressLine: sender.address,
        postalCode: more.sender_postal_code,
        city: more.sender_city,
        country: sender.country,
      },
      identification: sender.id_number && { type: choice(sender.id_type), number: sender.id_number },
    },
  };
}

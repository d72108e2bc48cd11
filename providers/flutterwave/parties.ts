/** What some countries want to know of a payout's sender and recipient. It goes in the transfer's `meta`. */
import type { Party, Role, TransferRequest, Unfit } from '../../src/adapter/index.js';

export type UsualSender = { name: string; country: string; phone: string } | undefined;

type Parties = { meta?: object[]; forwards: Role[] };

const digitsOf = (phone: string | undefined) => phone?.replace(/\D/g, '');
const nameOf = ({ first_name, last_name }: Party) => first_name && last_name && `${first_name} ${last_name}`;

/** If the request gives only part of a sender, the rest is never filled in from the account's `default_sender`. */
function kenya({ sender, recipient, bank, provider_fields }: TransferRequest, usual: UsualSender): Parties | Unfit {
  const who = sender ? { ...sender, name: nameOf(sender) } : usual;
  if (!who?.name || !who.country || !who.phone) {
    const unfit =
      'A KES payout needs sender.first_name, sender.last_name, sender.country and sender.phone. ' +
      "Send all four, or send no sender and set default_sender in the account's settings.";
    return { field: 'sender', unfit };
  }
  const forBank = bank && {
    sender_id_type: provider_fields?.sender_id_type,
    sender_id_number: sender?.id_number,
    sender_date_of_birth: sender?.date_of_birth,
    beneficiary_country: 'KE',
    beneficiary_address: recipient?.address,
    beneficiary_mobile_number: digitsOf(recipient?.phone),
  };
  const forwards: Role[] = sender ? ['sender'] : [];
  if (bank && (recipient?.address ?? recipient?.phone)) forwards.push('recipient');
  return {
    meta: [{ sender: who.name, sender_country: who.country, mobile_number: digitsOf(who.phone), ...forBank }],
    forwards,
  };
}

function tanzania({ sender = {} }: TransferRequest): Parties | Unfit {
  const { country, address } = sender;
  if (nameOf(sender) && country && address)
    return {
      meta: [{ sender: nameOf(sender), sender_country: country, sender_address: address }],
      forwards: ['sender'],
    };
  return {
    field: 'sender',
    unfit: 'A bank in TZ needs its first_name, last_name, country and address. Send all four.',
  };
}

function southAfrica({ recipient = {}, email }: TransferRequest): Parties | Unfit {
  const { first_name, last_name, phone, address } = recipient;
  if (!first_name || !last_name || !phone || !address)
    return {
      field: 'recipient',
      unfit: 'A bank in ZA needs its first_name, last_name, phone and address. Send all four.',
    };
  if (!email) return { field: 'email', unfit: "A bank in ZA needs the recipient's e-mail address. Send it." };
  const meta = [{ first_name, last_name, email, mobile_number: phone, recipient_address: address }];
  return { meta, forwards: ['recipient'] };
}

export function partiesOf(request: TransferRequest, usual: UsualSender): Parties | Unfit {
  if (request.amount.currency === 'KES') return kenya(request, usual);
  if (request.bank && request.country === 'TZ') return tanzania(request);
  if (request.bank && request.country === 'ZA') return southAfrica(request);
  return { forwards: [] };
}

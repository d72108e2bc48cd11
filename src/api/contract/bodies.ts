/** The request bodies, as the routes check them and as the document shows them. */
import type { z } from 'zod';
import * as requests from '../../transfers/requests.js';
import { named } from './components.js';
import { PAYOUT_REQUEST } from './examples.js';

type Notes<Shape> = { description: string; example: object; fields?: Partial<Record<keyof Shape, string>> };

export function documented<Shape extends Record<string, z.ZodType>>(
  name: string,
  schema: z.ZodObject<Shape, z.core.$strict>,
  { description, example, fields = {} }: Notes<Shape>,
) {
  const shape = Object.entries(schema.shape).map(([key, field]) => {
    const note = fields[key];
    return [key, note ? field.describe(note) : field];
  });
  const described = schema.extend(Object.fromEntries(shape)) as typeof schema;
  return named(name, described.meta({ description, examples: [example] }));
}

const { keys, depth, bytes } = requests.METADATA_LIMITS;
const YOUR_OWN = {
  description: 'What it is for. Some providers show it to the customer.',
  metadata: `Your own JSON, which comes back in every event. At most ${keys} keys, ${depth} levels and ${bytes} bytes.`,
};

export const start = documented('StartRequest', requests.startRequest, {
  description: 'A collection or a payout. `GET /v1/providers` lists the fields that each account needs.',
  example: PAYOUT_REQUEST,
  fields: {
    ...YOUR_OWN,
    type: 'A collection is money in, and a payout is money out.',
    amount: 'A decimal string in major units, such as `"1500.00"`. It is never rounded, and a JSON number is refused.',
    currency: 'An ISO 4217 code.',
    phone: "The customer's wallet: in international form, or in the national spelling of `country`.",
    reference: 'Yours. A payout needs one, and is refused while an open or paid payout of this app has the same.',
    bank: 'For a payout to a bank account, in place of `phone`.',
    merchant: 'For a payout to a pay bill or a till, in place of `phone`.',
    network:
      'A code from `GET /v1/networks`, or a former brand name. It is binding. Left out, it is derived from the number.',
    name: "The customer's name.",
    verify_name: "Pays only if the holder's name matches `name`. Default: true for a bank payout that has `name`.",
    email: "The customer's e-mail address.",
    return_url: "Where the provider's page sends the payer afterwards. Coming back does not prove payment.",
    payment_token: "The provider's token for a card. A card number is refused.",
    capture: '`manual` only holds the money on the card, until you capture or cancel it.',
    expires_at: 'When to give up on it if it is unsent, within 30 days. Default: an hour, or a day for a payout.',
    sender:
      'Who sends the remittance, and what they paid. It is always kept, and forwarded where the account has a call for it.',
    recipient: 'Who receives it. It is kept and forwarded as `sender` is.',
    provider_fields: 'Further text that an account asks for, under the names that `GET /v1/providers` lists.',
  },
});

export const refund = documented('RefundRequest', requests.refundRequest, {
  description: 'A refund of all or part of a collection.',
  example: { amount: '20.00' },
  fields: YOUR_OWN,
});

export const capture = documented('CaptureRequest', requests.captureRequest, {
  description: 'A capture of all or part of what a card holds.',
  example: { amount: '45.00' },
});

export const cancel = documented('CancelRequest', requests.cancelRequest, {
  description: 'A cancel has no fields.',
  example: {},
});

export const input = documented('InputRequest', requests.inputRequest, {
  description: "A payer's one-time code.",
  example: { code: '123456' },
});

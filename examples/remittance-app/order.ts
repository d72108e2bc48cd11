import { z } from 'zod';

export const orderSchema = z
  .strictObject({
    id: z.string().regex(/^[\w-]{1,40}$/),
    gbp: z.string().regex(/^[1-9]\d{0,2}\.\d\d$/, 'Give pounds and pence, from "1.00" to "999.99".'),
    email: z.email(),
    card_token: z.optional(z.string().regex(/^[a-z]+_\w{1,200}$/, "Give the provider's token, never a card number.")),
    // The gateway checks these three in the dry run.
    name: z.string().min(1),
    bank: z.strictObject({ code: z.string(), account_number: z.string() }).optional(),
    phone: z.string().startsWith('+254').optional(),
  })
  .refine(({ bank, phone }) => !bank !== !phone, 'Give either a Nigerian "bank" or a Kenyan "phone".');

export type Order = z.infer<typeof orderSchema>;
export type Remittance = { id: string; request: Order; quote: ReturnType<typeof quoteFor> };

/** Converts the pounds to whole naira or shillings, at a fixed rate. */
export function quoteFor({ gbp, bank }: Order) {
  const [country, currency, rate] = bank ? ['NG', 'NGN', 2000n] : ['KE', 'KES', 165n];
  return { country, currency, amount: `${(BigInt(gbp.replace('.', '')) * rate) / 100n}` };
}

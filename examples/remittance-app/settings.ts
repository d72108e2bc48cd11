import { z } from 'zod';

const PRINTED = 'Set it to the one that `momogate sandbox` prints.';

const { data, error } = z
  .object({
    MOMOGATE_URL: z.url().default('http://127.0.0.1:8080'),
    MOMOGATE_API_KEY: z.string(PRINTED).min(1, PRINTED),
    MOMOGATE_WEBHOOK_SECRET: z.string(PRINTED).min(1, PRINTED),
    PORT: z.coerce.number().int().default(3000),
    DATA_DIR: z.string().default('.momogate/remittances'),
    RECEIPTS_URL: z.url().optional(),
  })
  .safeParse(process.env);

if (error) {
  console.error(z.prettifyError(error));
  process.exit(1);
}

export const settings = data;

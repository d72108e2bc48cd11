/** Reads and checks what an operator typed into a form. */
import type { Context } from 'koa';
import { koaBody } from 'koa-body';
import { z } from 'zod';
import { storableText } from '../db/database.js';
import { invalidField, Problem } from '../domain/problem.js';
import { makeScratch, removeScratch } from '../runtime/scratch.js';

export type Values = Record<string, string>;

export const LONGEST_REASON = 500;
export const LARGEST_UPLOAD_MB = 50;

export const reason = z
  .string('is required.')
  .trim()
  .min(3, 'is required. Say what you checked, so that the next person can follow it.')
  .max(LONGEST_REASON, `may have at most ${LONGEST_REASON} characters.`);

export const ticked = z
  .string()
  .optional()
  .transform((value) => value !== undefined);

export const rowId = z.string().regex(/^\d{1,18}$/, 'is not a number.');
export const day = z.iso
  .date('must be a date such as 2027-01-31.')
  .refine((date) => date >= '2000', 'is too long ago.');

const readBody = koaBody({ formLimit: '16kb', json: false, text: false });

/** The fields that are plain text and not empty. */
export const textFields = (fields: unknown): Values =>
  Object.fromEntries(
    Object.entries(fields ?? {}).flatMap(([name, value]) =>
      typeof value === 'string' && value !== '' ? [[name, storableText(value)]] : [],
    ),
  );

export async function formOf(ctx: Context): Promise<Values> {
  await readBody(ctx, async () => undefined);
  return textFields(ctx.request.body);
}

/** Keeps the form's one file in a folder that only this user can read, and removes it afterwards. */
export async function withUpload(
  ctx: Context,
  use: (form: Values, file: string | undefined) => Promise<void>,
): Promise<void> {
  const limit = LARGEST_UPLOAD_MB * 1024 * 1024;
  const refusal = `Send one file of at most ${LARGEST_UPLOAD_MB} MB. A larger statement needs "momogate statements import".`;
  if ((ctx.request.length ?? 0) > limit) throw new Problem('body_too_large', refusal);
  const uploadDir = await makeScratch();
  try {
    const formidable = {
      uploadDir,
      maxFiles: 1,
      maxFileSize: limit,
      maxFieldsSize: 16_384,
      allowEmptyFiles: true,
      minFileSize: 0,
    };
    const readParts = koaBody({ multipart: true, urlencoded: false, json: false, text: false, formidable });
    await readParts(ctx, async () => undefined).catch((error: unknown) => {
      throw error instanceof Error && 'httpCode' in error ? new Problem('malformed_request', refusal) : error;
    });
    const [file] = [ctx.request.files?.file].flat();
    await use(textFields(ctx.request.body), file?.size ? file.filepath : undefined);
  } finally {
    await removeScratch(uploadDir);
  }
}

export function read<Output>(schema: z.ZodType<Output>, values: unknown): Output {
  const result = schema.safeParse(textFields(values));
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw invalidField(issue?.path.join('.') ?? 'form', issue?.message ?? 'is wrong.');
}

export const rowIdIn = (params: unknown): string => read(z.object({ id: rowId }), params).id;

export const reasonIn = (values: Values): string => read(z.object({ reason }), values).reason;

/** Reading and checking what an app sends. */
import type { Context } from 'koa';
import { koaBody } from 'koa-body';
import type { z } from 'zod';
import { parseJson } from '../adapter/json.js';
import { Problem } from '../domain/problem.js';
import { checked } from '../transfers/checked.js';

const API_BODY_LIMIT = 64 * 1024;

const readJson = koaBody({ jsonLimit: API_BODY_LIMIT, urlencoded: false, text: false, includeUnparsed: true });

/** The request's JSON body. No body is `{}`, and a null field is one left out. */
export async function bodyOf<Output>(ctx: Context, schema: z.ZodType<Output>): Promise<Output> {
  if ((ctx.request.length ?? 0) > API_BODY_LIMIT) ctx.throw(413);
  const isEmpty = !ctx.request.length && !ctx.get('transfer-encoding');
  if (isEmpty) return checked(schema, {});
  if (!ctx.is('json') || ctx.get('content-encoding')) ctx.throw(415);
  await readJson(ctx, async () => undefined).catch((error: Error & { status?: number }) =>
    ctx.throw(error.status ?? 400),
  );
  const { body, rawBody } = ctx.request;
  if (rawBody && parseJson(rawBody) === undefined) {
    throw new Problem('malformed_request', 'The body gives one field two values, or is nested too deeply.');
  }
  const isObject = typeof body === 'object' && body !== null && !Array.isArray(body);
  return checked(
    schema,
    isObject ? Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null)) : body,
  );
}

/** The query string. An empty parameter is one left out. */
export const queryOf = <Output>(ctx: Context, schema: z.ZodType<Output>): Output =>
  checked(schema, Object.fromEntries(Object.entries(ctx.query).filter(([, value]) => value !== '')));

export function idempotencyKeyOf(ctx: Context): string {
  const key = ctx.get('idempotency-key');
  if (key.length > 0 && key.length <= 255) return key;
  throw new Problem(
    'idempotency_key_required',
    'Send an Idempotency-Key header of 1 to 255 characters, and the same one on every retry.',
  );
}

/** Reading and checking what an app sends. */
import type { Context } from 'koa';
import { koaBody } from 'koa-body';
import type { z } from 'zod';
import { parseJson } from '../adapter/json.js';
import { withoutInvisible } from '../domain/pasted.js';
import { Problem } from '../domain/problem.js';

const API_BODY_LIMIT = 64 * 1024;

const readJson = koaBody({ jsonLimit: API_BODY_LIMIT, urlencoded: false, text: false, includeUnparsed: true });

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type')
    return issue.input === undefined ? 'is required.' : `must be a JSON ${issue.expected.replace('record', 'object')}.`;
  if (issue.code === 'invalid_value') return `must be one of: ${issue.values.join(', ')}.`;
  if (issue.code === 'too_small' && issue.origin === 'string') return 'is empty. Give it a value, or leave it out.';
  if (issue.code === 'too_big' && issue.origin === 'string') return `may have at most ${issue.maximum} characters.`;
  return issue.code === 'unrecognized_keys'
    ? 'is not a known field. Check its spelling, or put it in "metadata".'
    : undefined;
}

/** The app's own words come back as they were sent, and some scripts and emoji need their invisible joiners. */
const KEPT_AS_SENT = /^(metadata|reference|description|address|(\w+_)?name)$/;

/** Numbers, codes and addresses are often pasted, and bring spaces and invisible characters with them. */
function tidied(value: unknown): unknown {
  if (typeof value === 'string') return withoutInvisible(value).trim();
  if (Array.isArray(value)) return value.map(tidied);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, part]) => [key, KEPT_AS_SENT.test(key) ? part : tidied(part)]),
  );
}

function checked<Output>(schema: z.ZodType<Output>, value: unknown): Output {
  const result = schema.safeParse(tidied(value), { error: explain });
  if (result.success) return result.data;
  const errors = result.error.issues
    .flatMap(({ path, message, ...issue }) =>
      ('keys' in issue ? issue.keys.map((key) => [...path, key]) : [path]).map((at) => ({
        field: at.join('.').slice(0, 100) || 'body',
        message,
      })),
    )
    .slice(0, 20);
  throw new Problem('invalid_request', errors.map(({ field, message }) => `${field}: ${message}`).join(' '), {
    errors,
  });
}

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

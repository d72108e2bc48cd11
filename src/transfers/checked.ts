/** Checks what an app sends against its schema, and says what is wrong with each field. */
import type { z } from 'zod';
import { withoutInvisible } from '../domain/text.js';
import { Problem } from '../domain/problem.js';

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

export function checked<Output>(schema: z.ZodType<Output>, value: unknown): Output {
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

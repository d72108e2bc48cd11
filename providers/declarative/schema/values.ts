/** The kinds of value that a definition is made of. */
import { z } from 'zod';
import { DAY, HOUR, MINUTE, SECOND } from '../../../src/adapter/index.js';
import { isCurrency } from '../../../src/domain/money.js';
import { isCountry } from '../../../src/domain/phone.js';

/** The gateway reads YAML numbers as the text that was typed. An editor does not, so its JSON Schema allows both. */
export const scalar = z.union([z.string(), z.number(), z.boolean()], 'Write text or a number here.').transform(String);

const matching = (pattern: RegExp, fix: string) => scalar.refine((value) => pattern.test(value), fix);
export const whole = matching(/^\d{1,3}$/, 'Write a whole number below 1000.').transform(Number);
export const decimal = matching(/^\d{1,18}(\.\d{1,6})?$/, 'Write an amount in major units, such as 100 or 0.50.');
export const text = z.string().min(1);
const name = z.string().regex(/^[a-z]\w*$/i);

/** A table whose keys must fit `key`. `fix` is the message for one that does not. */
const tableBy =
  (key: z.ZodString, fix: string) =>
  <Value extends z.ZodType>(value: Value) =>
    z.record(key, value, { error: ({ code }) => (code === 'invalid_key' ? fix : undefined) });

export const named = tableBy(name, 'Use only letters, digits and _ in this name.');

export const oneOrMore = <Item>(item: z.ZodType<Item>, fix: string) =>
  z.union([item.transform((one) => [one]), z.array(item).min(1)], fix);

const UNIT_MS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };
export const duration = z
  .string()
  .regex(/^\d{1,6}(ms|s|m|h|d)$/, 'Write a duration such as 30s, 15m, 24h or 7d.')
  .transform((value) => Number.parseInt(value, 10) * (UNIT_MS[value.replace(/\d+/, '')] ?? 0));

const url = z
  .string()
  .regex(
    /^(https:\/\/[^\s/?#{}@]+|http:\/\/(localhost|127\.0\.0\.1)(:\d+)?)(\/[^\s?#{}]*)?$/,
    'Write an https URL with no query string. Plain http is for localhost and 127.0.0.1 only.',
  )
  .transform((value) => value.replace(/\/+$/, ''));
export const baseUrl = z.union(
  [url.transform((both) => ({ test: both, live: both })), z.strictObject({ test: url, live: url }).partial()],
  'Write a URL, or { test: URL, live: URL }.',
);

export const selector = oneOrMore(
  text,
  'Write a path such as data.id, a list of paths, or an expression in quotes: "{{ }}".',
);
export const condition = z.union(
  [text, z.record(z.string(), oneOrMore(scalar, 'Write a value, or a list of values.'))],
  'Write a table of paths and values, such as { code: 201 }, or an expression in quotes: "{{ }}".',
);
export const templates = z.record(z.string(), z.unknown());

export const format = z.enum(['json', 'xml', 'form']);
export const country = z.string().refine(isCountry, 'Write an upper-case ISO country code, such as CM.');
export const currency = z.string().refine(isCurrency, 'Write an upper-case ISO 4217 code, such as XOF.');
export const byCountry = tableBy(country, 'Write an upper-case ISO country code here, such as KE.');

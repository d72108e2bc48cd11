/**
 * Decides what to store of an unlisted code and its message. These are never erased, so only text that cannot be
 * personal data is kept.
 */
import type { Redactor } from '../accounts/redactor.js';

const HIDDEN = '…';
const LONGEST_SAMPLE = 1500;
const DEEPEST = 6;
const MOST_FIELDS = 40;

/** Up to four words with no e-mail address in them. */
const CODE = /^(?=.{1,64}$)[\p{L}\d_.:/-]+( [\p{L}\d_.:/-]+){0,3}$/u;
/**
 * Seven or more digits may be a phone or account number. Digits after a letter, as in DP00800001001, are part of a
 * code.
 */
const LONG_NUMBER = /(?<![\p{L}\d])\d([ -]?\d){6}/u;
const FIELD_NAME = /^[A-Za-z_][A-Za-z_-]{0,39}\d?$/;

/** Returns the code, or undefined if it looks like free text, which may name a person. */
export const keepable = (code: string, redactor: Redactor): string | undefined =>
  CODE.test(code) && !LONG_NUMBER.test(code) && redactor.text(code) === code ? code : undefined;

function shapeOf(value: unknown, code: string | undefined, depth: number): unknown {
  if (value === null || typeof value === 'boolean') return value;
  if (typeof value !== 'object') return `${value as string | number}` === code ? code : HIDDEN;
  if (depth === DEEPEST) return HIDDEN;
  if (Array.isArray(value)) return value.slice(0, 10).map((item) => shapeOf(item, code, depth + 1));
  const fields = Object.entries(value).slice(0, MOST_FIELDS);
  return Object.fromEntries(
    fields.map(([name, inner]) => [FIELD_NAME.test(name) ? name : HIDDEN, shapeOf(inner, code, depth + 1)]),
  );
}

/** Shows the body's field names and where the code is. Every other value is hidden, since it could be a name. */
export function sampleOf({ status, received = '' }: { status?: number; received?: string }, code?: string): string {
  const head = status === undefined ? '' : `HTTP ${status} `;
  try {
    return `${head}${JSON.stringify(shapeOf(JSON.parse(received), code, 0))}`.slice(0, LONGEST_SAMPLE);
  } catch {
    return `${head}(${received ? 'not JSON, or too long' : 'no body'})`;
  }
}

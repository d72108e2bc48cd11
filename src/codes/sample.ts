/** What may be kept of a provider's words for good. Only what is known to be harmless gets through. */
import type { Redactor } from '../accounts/redactor.js';

const HIDDEN = '…';
const LONGEST_SAMPLE = 1500;
const DEEPEST = 6;
const MOST_FIELDS = 40;

/** Up to four words with no e-mail address in them. */
const CODE = /^(?=.{1,64}$)[\p{L}\d_.:/-]+( [\p{L}\d_.:/-]+){0,3}$/u;
/** Seven digits or more, however they are spaced. Those that follow a letter, as in DP00800001001, are a code's. */
const LONG_NUMBER = /(?<![\p{L}\d])\d([ -]?\d){6}/u;
const FIELD_NAME = /^[A-Za-z_][A-Za-z_-]{0,39}\d?$/;

/** The code, unless it reads like a message, which may name a person. */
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

/** The body's field names, and where the code stands in it. Any other value could be a name, so all are hidden. */
export function sampleOf({ status, received = '' }: { status?: number; received?: string }, code?: string): string {
  const head = status === undefined ? '' : `HTTP ${status} `;
  try {
    return `${head}${JSON.stringify(shapeOf(JSON.parse(received), code, 0))}`.slice(0, LONGEST_SAMPLE);
  } catch {
    return `${head}(${received ? 'not JSON, or too long' : 'no body'})`;
  }
}

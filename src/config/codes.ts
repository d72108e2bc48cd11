/** `codes` in an account's file: the meanings that an operator gives to what the adapter does not list. */
import { z } from 'zod';
import { FAILURE_CODES, type FailureCode } from '../domain/failure.js';
import { flag, word } from './values.js';

const FAILURES = Object.keys(FAILURE_CODES) as [FailureCode, ...FailureCode[]];
const FORMS = 'pending, or a failure such as { failure: declined_by_provider, confirmed: true }';

const failed = z.strictObject({
  failure: word(FAILURES),
  confirmed: flag.default(false).describe('True tells the app that no money moved, so that it may pay again.'),
});

/** The union's own error would only say that neither form fits, so this names the actual mistake. */
function whatIsWrong({ input }: { input?: unknown }): string {
  if (/succe|paid|complete/i.test(JSON.stringify(input) ?? ''))
    return `can never mean success. Write ${FORMS}, and decide a paid transfer in the console.`;
  const [wrong] = failed.safeParse(input).error?.issues[0]?.path ?? [];
  if (wrong === 'failure') return `needs "failure" to be one of: ${FAILURES.join(', ')}.`;
  return wrong === 'confirmed' ? 'needs "confirmed" to be true or false.' : `must be ${FORMS}.`;
}

const meaning = z.union([word(['pending']), failed], { error: whatIsWrong });

export const codes = z.record(z.string(), meaning);

export type Meaning = z.output<typeof meaning>;

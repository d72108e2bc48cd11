/** Reporting the statuses and codes that an adapter's tables do not list, so that an operator can give them a meaning. */
import type { Finding, Subject } from '../domain/observation.js';
import type { Operation, Operations, Reply, Step } from './contract.js';
import { lookUp } from './json.js';
import { unlistedOrThrow } from './translate.js';

/** A finding, with the unlisted status or code that it rests on, if any. */
export type Verdict = Finding & Pick<Subject, 'unlisted'>;

/** The code, unless the table has a row for it. */
export const unlistedIn = (table: Record<string, unknown>, code: string | undefined): string | undefined =>
  lookUp(table, code) === undefined ? code : undefined;

class UnlistedError extends Error {
  constructor(
    message: string,
    readonly unlisted: string,
  ) {
    super(message);
  }
}

/**
 * Attaches the reply's unlisted code to its error, unless the HTTP status already means throttling or bad credentials.
 */
export const withUnlisted = (error: Error, { status }: { status: number }, unlisted: string | undefined): Error =>
  unlisted === undefined || [401, 403, 429].includes(status) ? error : new UnlistedError(error.message, unlisted);

/** Answers `unknown` for an error that `withUnlisted` marked, and throws any other again. */
const unlistedReply = (error: Error): Reply =>
  unlistedOrThrow(error instanceof UnlistedError ? error.unlisted : undefined, error);

const mapValues = <From, To>(table: Record<string, From>, change: (value: From) => To) =>
  Object.fromEntries(Object.entries(table).map(([name, value]) => [name, change(value)]));

/** Makes every step and query answer `unknown`, with the code, when it throws an error that `withUnlisted` marked. */
export const reportingUnlisted = (operations: Operations): Operations => mapValues(operations, reporting);

function reporting(operation: Partial<Operation>): Partial<Operation> {
  const query = operation.query?.bind(operation);
  const reportingStep = (step: Step): Step => ({
    resend: step.resend,
    run: (attempt, input) => step.run(attempt, input).catch(unlistedReply),
  });
  return {
    ...operation,
    ...(operation.steps && { steps: mapValues(operation.steps, reportingStep) }),
    ...(query && { query: (attempt) => query(attempt).catch(unlistedReply) }),
  };
}

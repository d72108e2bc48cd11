import type { Problem, ProblemCode } from './types.js';

/** The base class of the client's errors. A wrong argument throws a plain `TypeError` instead. */
export class MomogateError extends Error {
  override name = 'MomogateError';
}

/** The gateway refused, or could not answer a read. This call changed nothing. */
export class ProblemError extends MomogateError {
  override name = 'ProblemError';
  readonly code: ProblemCode;
  readonly status: number;

  constructor(readonly problem: Problem) {
    super(`${problem.code}: ${problem.detail}`);
    this.code = problem.code;
    this.status = problem.status;
  }
}

/** No answer came from the gateway. It is thrown only for a read: a write gets `OutcomeUnknownError`. */
export class ConnectionError extends MomogateError {
  override name = 'ConnectionError';
}

/** A write may or may not have been carried out. This is not a failure: money may be moving. */
export class OutcomeUnknownError extends MomogateError {
  override name = 'OutcomeUnknownError';

  constructor(
    advice: string,
    /** The key to repeat the call with, where the call has one. */
    readonly idempotencyKey: string | undefined,
    cause: Error,
  ) {
    super(`The outcome is unknown, so do not treat it as a failure. ${advice} The last try: ${cause.message}`, {
      cause,
    });
  }
}

/** The webhook's signature is wrong, or its timestamp is not recent. Answer 401, and book nothing. */
export class WebhookError extends MomogateError {
  override name = 'WebhookError';
}

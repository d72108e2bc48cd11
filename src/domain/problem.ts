/** Every error that the API gives, with its HTTP status and title. The codes are stable. */
export const PROBLEMS = {
  malformed_request: [400, 'The request cannot be read'],
  idempotency_key_required: [400, 'An Idempotency-Key header is required'],
  unauthorized: [401, 'The API key is missing or unknown'],
  invalid_signature: [401, 'The callback could not be authenticated'],
  read_only_key: [403, 'This API key is read-only'],
  source_not_allowed: [403, 'Callbacks for this account are not taken from this address'],
  not_found: [404, 'Not found'],
  method_not_allowed: [405, 'Method not allowed'],
  duplicate_reference: [409, 'The reference is in use'],
  invalid_state: [409, 'The transfer is not in a state that allows this'],
  funds_committed: [409, "The collection's money is already spoken for"],
  provider_refused: [409, 'The provider refused'],
  body_too_large: [413, 'The body is too large'],
  unsupported_media_type: [415, 'The body must be JSON'],
  invalid_request: [422, 'A field is missing or wrong'],
  idempotency_conflict: [422, 'The Idempotency-Key was used for another request'],
  unknown_provider: [422, 'The app has no such provider account'],
  provider_disabled: [422, 'The provider account takes no new transfers'],
  no_route: [422, 'No route matches the request'],
  not_supported: [422, 'The provider cannot do this'],
  refund_exceeds_balance: [422, 'The refund is more than what is left'],
  amount_cap_exceeded: [422, "The amount is over the app's cap"],
  rate_limited: [429, 'Too many requests'],
  internal_error: [500, 'The gateway failed'],
  provider_unavailable: [502, 'The provider gave no usable answer'],
  unavailable: [503, 'The gateway cannot take this now'],
} as const satisfies Record<string, readonly [number, string]>;

export type ProblemCode = keyof typeof PROBLEMS;

/** An expected refusal. The message names the cause and the fix; `extra` becomes further members of the reply. */
export class Problem extends Error {
  constructor(
    readonly code: ProblemCode,
    message: string,
    readonly extra: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

export const invalidField = (field: string, message: string): Problem =>
  new Problem('invalid_request', `${field}: ${message}`, { errors: [{ field, message }] });

/** For a refusal that the caller may pass over, or has to keep for later. */
export function orProblem<Result>(work: () => Result): Result | Problem {
  try {
    return work();
  } catch (error) {
    if (error instanceof Problem) return error;
    throw error;
  }
}

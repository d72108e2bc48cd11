import type { Context, Middleware } from 'koa';
import { isUnavailable } from '../db/database.js';
import { PROBLEMS, Problem, type ProblemCode } from '../domain/problem.js';
import type { Gateway } from '../runtime/gateway.js';

/** What the router and the body readers mean by the statuses that they give. */
const BY_STATUS: Record<number, [ProblemCode, string]> = {
  404: ['not_found', 'There is nothing at this path.'],
  405: ['method_not_allowed', 'This path does not take that method.'],
  413: ['body_too_large', 'The body is over the size limit: 64 kB for the API, and 256 kB for a callback.'],
  415: ['unsupported_media_type', 'Send JSON in UTF-8, with "Content-Type: application/json".'],
};

function toProblem(gateway: Gateway, ctx: Context, error: unknown): Problem {
  if (error instanceof Problem) return error;
  const status = error instanceof Error && 'status' in error ? Number(error.status) : 500;
  // The library's own message is not passed on, because it quotes the body.
  if (status < 500)
    return new Problem(
      ...(BY_STATUS[status] ?? ['malformed_request', 'The body is cut short, or is not a JSON object.']),
    );
  gateway.report('A request', error, { request_id: ctx.state.requestId });
  return isUnavailable(error)
    ? new Problem(
        'unavailable',
        'The database does not answer. Send the same request again, under the same Idempotency-Key.',
      )
    : new Problem(
        'internal_error',
        'Send the same request again. If it fails again, give the operator this request_id.',
      );
}

/** Answers every error as an RFC 9457 problem. */
export const problems =
  (gateway: Gateway): Middleware =>
  async (ctx, next) => {
    try {
      await next();
      if (ctx.status >= 400 && ctx.body === undefined) ctx.throw(ctx.status === 501 ? 405 : ctx.status);
    } catch (error) {
      const { code, message, extra } = toProblem(gateway, ctx, error);
      const [status, title] = PROBLEMS[code];
      ctx.body = {
        type: `urn:momogate:problem:${code}`,
        title,
        status,
        code,
        detail: message,
        ...extra,
        request_id: ctx.state.requestId,
      };
      ctx.status = status;
      ctx.type = 'application/problem+json';
      if (status === 429 || status === 503) ctx.set('Retry-After', `${Number(extra.retry_after ?? 1)}`);
      if (code === 'unauthorized') ctx.set('WWW-Authenticate', 'Bearer');
      // Lets the sender finish and read the refusal. The server's own timeout bounds how long that may take.
      ctx.req.resume();
    }
  };

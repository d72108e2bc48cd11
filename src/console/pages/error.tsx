import type { Middleware } from 'koa';
import { isUnavailable } from '../../db/database.js';
import { PROBLEMS, Problem } from '../../domain/problem.js';
import type { Gateway } from '../../runtime/gateway.js';
import { StatementError } from '../../statements/errors.js';
import { BarePage } from '../parts/layout.js';
import { sendPage } from '../responses.js';

const CHECK_FIRST = 'If you were changing something, look at it again before you repeat it.';

function explain(gateway: Gateway, error: unknown): { status: number; message: string } {
  if (error instanceof Problem) return { status: PROBLEMS[error.code][0], message: error.message };
  if (error instanceof StatementError) return { status: 422, message: error.message };
  if (error instanceof Error && 'status' in error && Number(error.status) < 500) {
    return { status: Number(error.status), message: error.message };
  }
  gateway.report('A console request', error);
  return isUnavailable(error)
    ? { status: 503, message: `The database does not answer. ${CHECK_FIRST}` }
    : { status: 500, message: `The gateway failed, and its log has the cause. ${CHECK_FIRST}` };
}

export const errorPages =
  (gateway: Gateway): Middleware =>
  async (ctx, next) => {
    try {
      await next();
      if (ctx.status === 404) throw new Problem('not_found', 'There is no page at this address.');
    } catch (error) {
      const { status, message } = explain(gateway, error);
      ctx.status = status;
      sendPage(
        ctx,
        <BarePage title={status === 404 ? 'Not found' : 'That did not work'}>
          <p role="alert">{message}</p>
          <a href="/">Go to the overview</a>
        </BarePage>,
      );
      // Discard the rest of any upload. A browser does not read the response until it has finished sending.
      ctx.req.resume();
    }
  };

import type { Router } from '@koa/router';
import type { Context } from 'koa';
import { AuthorizationResponseError } from 'openid-client';
import { z } from 'zod';
import type { Sso } from '../../config/sso.js';
import { Problem } from '../../domain/problem.js';
import type { Gateway } from '../../runtime/gateway.js';
import { keepPendingSignIn, sessionTokenOf, setSessionCookie, takePendingSignIn } from '../cookies.js';
import { textFields } from '../forms.js';
import { addressOf, localPath } from '../guard.js';
import { seeOther } from '../responses.js';
import { endSession } from '../sessions.js';
import { beginSso, finishSso, RETURN_PATH } from '../sso.js';
import { signInFromProvider } from '../sso-operators.js';

const savedSignIn = z.object({
  state: z.string(),
  nonce: z.string(),
  verifier: z.string(),
  fresh: z.stringbool(),
  next: z.string(),
});

function ssoOf({ setup }: Gateway): Sso {
  if (setup.config.sso) return setup.config.sso;
  throw new Problem('not_found', 'Single sign-on is not set up.');
}

export function ssoRoutes(open: Router, gateway: Gateway): void {
  /** The library's message is generic, so the provider's own error is logged too. It is in `error` or in the cause. */
  const failed = (error: Error & { error?: string }): never => {
    if (error instanceof AuthorizationResponseError && error.error === 'access_denied')
      throw new Problem('unauthorized', 'The identity provider did not sign you in.');
    const why = error.error ?? (error.cause instanceof Error ? error.cause.message : undefined);
    gateway.report('Single sign-on', error, { why });
    throw new Problem('provider_unavailable', "Single sign-on failed. Try again. The gateway's log has the cause.");
  };

  open.get('/sign-in/sso', async (ctx) => {
    const { fresh, next } = textFields(ctx.query);
    const { url, pending } = await beginSso(ssoOf(gateway), fresh !== undefined).catch(failed);
    keepPendingSignIn(ctx, { ...pending, fresh: `${pending.fresh}`, next: localPath(next) });
    seeOther(ctx, url.href);
  });

  open.get(RETURN_PATH, async (ctx: Context) => {
    const sso = ssoOf(gateway);
    const pending = savedSignIn.safeParse(takePendingSignIn(ctx)).data;
    if (!pending || pending.state !== ctx.query.state)
      throw new Problem(
        'unauthorized',
        `This sign-in took too long, or was not begun here. Start again at ${sso.console_url}.`,
      );
    const identity = await finishSso(sso, pending, ctx.querystring).catch(failed);
    const token = await signInFromProvider(gateway, identity, addressOf(ctx, gateway));
    const earlier = sessionTokenOf(ctx);
    if (earlier) await endSession(gateway.database, { token: earlier });
    setSessionCookie(ctx, token);
    seeOther(ctx, localPath(pending.next));
  });
}

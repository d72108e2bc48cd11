import type { Router } from '@koa/router';
import { PROBLEMS, Problem } from '../../domain/problem.js';
import type { Gateway } from '../../runtime/gateway.js';
import { browserProofFor, keepBrowserProof, sessionTokenOf, setSessionCookie } from '../cookies.js';
import { formOf, textFields } from '../forms.js';
import { addressOf, type ConsoleState, checkCsrfToken, localPath, requireSession } from '../guard.js';
import { Hidden, Labelled } from '../parts/form.js';
import { BarePage } from '../parts/layout.js';
import { seeOther, sendPage } from '../responses.js';
import { endSession, findSession } from '../sessions.js';
import { signIn } from '../sign-in.js';

const ENDED =
  'Your session has ended, and no form that you sent since was carried out. Sign in to go back to where you were.';

type Props = { gateway: Gateway; next: string | undefined; name?: string; error?: string };

const SignIn = ({ gateway, next, name, error }: Props) => (
  <BarePage title="Sign in">
    {error && (
      <p class="notice bad" role="alert">
        {error}
      </p>
    )}
    {gateway.setup.config.sso && (
      <a class="button" href={`/sign-in/sso?${new URLSearchParams({ next: localPath(next) })}`}>
        Use single sign-on
      </a>
    )}
    <form class="action" method="post" action="/sign-in">
      <Hidden next={localPath(next)} />
      <Labelled label="Name">
        <input name="name" value={name} autocomplete="username" autocapitalize="none" autofocus required />
      </Labelled>
      <Labelled label="Password">
        <input name="password" type="password" autocomplete="current-password" required />
      </Labelled>
      <Labelled label="Code" hint="From your authenticator, if you have one. Or a recovery or enrolment code.">
        <input name="one_time_code" autocomplete="one-time-code" autocapitalize="none" spellcheck={false} />
      </Labelled>
      <button type="submit" class="primary">
        Sign in
      </button>
    </form>
    <small>
      No account? Whoever runs the gateway makes one with <code>momogate operators add</code>.
    </small>
  </BarePage>
);

export function signInPage(open: Router, gateway: Gateway): void {
  open.get('/sign-in', async (ctx) => {
    const token = sessionTokenOf(ctx);
    const error = token && !(await findSession(gateway, token)) ? ENDED : undefined;
    sendPage(ctx, <SignIn gateway={gateway} next={textFields(ctx.query).next} error={error} />);
  });

  open.post('/sign-in', async (ctx) => {
    const { name = '', password = '', one_time_code: code = '', next } = await formOf(ctx);
    try {
      const address = addressOf(ctx, gateway);
      const { token, proof } = await signIn(gateway, {
        name,
        password,
        code,
        address,
        proof: browserProofFor(ctx, name),
      });
      setSessionCookie(ctx, token);
      keepBrowserProof(ctx, name, proof);
      seeOther(ctx, localPath(next));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      ctx.status = PROBLEMS[error.code][0];
      sendPage(ctx, <SignIn gateway={gateway} next={next} name={name} error={error.message} />);
    }
  });

  open.post<ConsoleState>('/sign-out', requireSession(gateway), async (ctx) => {
    checkCsrfToken(ctx, ctx.state.session, (await formOf(ctx)).csrf);
    await endSession(gateway.database, ctx.state.session);
    setSessionCookie(ctx, null);
    // This stops Back from showing a cached page. For sessions that end in other ways, console.js does the same.
    ctx.set('Clear-Site-Data', '"cache"');
    seeOther(ctx, '/sign-in');
  });
}

import type { Router } from '@koa/router';
import { encode } from 'uqr';
import type { Gateway } from '../../runtime/gateway.js';
import { formOf } from '../forms.js';
import { type ConsoleState, checkCsrfToken, ENROL_PATH, requireSession } from '../guard.js';
import { CodeField, Hidden } from '../parts/form.js';
import { BarePage } from '../parts/layout.js';
import { seeOther, sendPage } from '../responses.js';
import { type Enrolment, enrolmentOf, finishEnrolment } from '../second-factor.js';

function QrCode({ text }: { text: string }) {
  const { data, size } = encode(text, { border: 4, ecc: 'M' });
  const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : '')));
  return (
    <svg viewBox={`0 0 ${size} ${size}`} height="260" role="img" aria-label="QR code" shape-rendering="crispEdges">
      <path d={squares.join('')} />
    </svg>
  );
}

const Enrol = ({ enrolment, csrf, wasWrong }: { enrolment: Enrolment; csrf: string; wasWrong: boolean }) => (
  <BarePage title="Add an authenticator">
    {wasWrong && (
      <p class="notice bad" role="alert">
        The code is wrong. Check your phone's clock, and try the next one.
      </p>
    )}
    <p>Scan this with an authenticator app, or type the key below it into one.</p>
    <QrCode text={enrolment.uri} />
    <code>{enrolment.secret.replace(/(.{4})(?!$)/g, '$1 ')}</code>
    <form class="action" method="post" action={ENROL_PATH}>
      <Hidden csrf={csrf} />
      <CodeField />
      <button type="submit" class="primary">
        Finish
      </button>
    </form>
  </BarePage>
);

const RecoveryCodes = ({ codes }: { codes: string[] }) => (
  <BarePage title="Keep your recovery codes">
    <p>Each signs you in once if you lose your phone. Keep them apart from your password. They are not shown again.</p>
    <pre>{codes.join('\n')}</pre>
    <a href="/">I have kept them: go to the console</a>
  </BarePage>
);

export function enrolPage(open: Router, gateway: Gateway): void {
  open.all<ConsoleState>(ENROL_PATH, requireSession(gateway), async (ctx) => {
    const { session } = ctx.state;
    const { name } = session.operator;
    const enrolment = session.method === 'enrolment' && (await enrolmentOf(gateway, name));
    if (!enrolment) return seeOther(ctx, session.method === 'enrolment' ? '/sign-in' : '/');
    const isSent = ctx.method === 'POST';
    if (isSent) {
      const { csrf, one_time_code = '' } = await formOf(ctx);
      checkCsrfToken(ctx, session, csrf);
      const codes = await finishEnrolment(gateway, name, enrolment, one_time_code);
      // The codes are shown in this response, not as a notice after a redirect, because notices are stored in the
      // database.
      if (codes) return sendPage(ctx, <RecoveryCodes codes={codes} />);
      ctx.status = 401;
    }
    sendPage(ctx, <Enrol enrolment={enrolment} csrf={session.csrfToken} wasWrong={isSent} />);
  });
}

import type { ComponentChildren } from 'preact';
import { needsFreshSignIn } from '../approval.js';
import { CodeField, Form } from './form.js';
import { useMaySend, useVisit } from './visit.js';

type Props = { action: string; submit: string; children?: ComponentChildren };

/**
 * The form for a route that calls `approves`. It asks for a one-time code or a fresh sign-in, if this operator needs
 * one.
 */
export function ApprovalForm({ action, submit, children }: Props) {
  const visit = useVisit();
  if (!useMaySend(action)) return null;
  if (needsFreshSignIn(visit, visit.now, visit.isLive)) {
    return (
      <a class="button" href={`/sign-in/sso?${new URLSearchParams({ fresh: '1', next: visit.url })}`}>
        Confirm that it is you, to continue
      </a>
    );
  }
  return (
    <Form action={action} submit={submit} look="primary">
      {children}
      {visit.method === 'code' && <CodeField />}
    </Form>
  );
}

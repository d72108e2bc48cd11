import { z } from 'zod';
import { describeScope, PURPOSES, type Scope, setPaused } from '../../cases/pausing.js';
import { isCurrency } from '../../domain/money.js';
import type { Gateway } from '../../runtime/gateway.js';
import { read, reason, type Values } from '../forms.js';
import type { Site } from '../site.js';
import { Field, FoldedForm, Form, Hidden, Reason, Select } from './form.js';

const purpose = z.enum(['collection', 'outgoing']);
const atAccount = z.object({ account: z.string(), purpose: purpose.optional() });
const corridor = z.object({
  purpose,
  currency: z.string('is required.').trim().toUpperCase().refine(isCurrency, 'must be a code such as KES.'),
});

function scopeOf(gateway: Gateway, values: Values): Scope {
  if (!values.account) return { ...read(corridor, values), account: '' };
  const scope = read(atAccount, values);
  const account = gateway.account(scope.account).id;
  return scope.purpose ? { purpose: scope.purpose, account, currency: '' } : { account };
}

export const PauseAccount = ({ account }: { account: string }) => (
  <FoldedForm title="Pause this account" action="/pauses" submit="Pause" look="danger">
    <Hidden account={account} />
    <Select name="purpose" label="What to stop" options={[...Object.entries(PURPOSES), ['', 'Everything']]} />
    <p class="muted">
      New transfers go to their route's fallback, or wait if there is none. To stop the fallback too,{' '}
      <a href="/providers">pause the corridor</a>.
    </p>
    <Reason />
  </FoldedForm>
);

export const PauseCorridor = () => (
  <FoldedForm title="Pause a corridor" action="/pauses" submit="Pause" look="danger">
    <p class="muted">Its new transfers wait at every account, so none goes to a fallback. They can still expire.</p>
    <Select name="purpose" label="What to stop" options={Object.entries(PURPOSES).toReversed()} />
    <Field name="currency" label="Currency" required />
    <Reason />
  </FoldedForm>
);

export const Resume = ({ scope }: { scope: Scope }) => (
  <Form action="/pauses/end" submit="Resume" look="small">
    <Hidden account={scope.account} purpose={scope.purpose} currency={scope.purpose && scope.currency} />
  </Form>
);

export function pauseActions(site: Site): void {
  const { gateway } = site;
  site.action('/pauses', async ({ values, by }) => {
    const scope = scopeOf(gateway, values);
    await setPaused(gateway, scope, true, by, read(z.object({ reason }), values).reason);
    return `Paused: ${describeScope(scope)}. Callbacks and status queries go on.`;
  });
  site.action('/pauses/end', async ({ values, by }) => {
    const scope = scopeOf(gateway, values);
    await setPaused(gateway, scope, false, by, null);
    return `This pause has ended: ${describeScope(scope)}.`;
  });
}

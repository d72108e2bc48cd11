/** The handlers of the forms that pause and resume sending. */
import { z } from 'zod';
import { describeScope, type Scope, setPaused } from '../../cases/pausing.js';
import { isCurrency } from '../../domain/money.js';
import type { Gateway } from '../../runtime/gateway.js';
import { read, reasonIn, type Values } from '../forms.js';
import type { Site } from '../site.js';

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

export function pauseActions(site: Site): void {
  const { gateway } = site;
  site.action('/pauses', async ({ values, by }) => {
    const scope = scopeOf(gateway, values);
    await setPaused(gateway, scope, true, by, reasonIn(values));
    return `Paused: ${describeScope(scope)}. Callbacks and status queries go on.`;
  });
  site.action('/pauses/end', async ({ values, by, approves }) => {
    const scope = scopeOf(gateway, values);
    // Resuming lets money out, so a session alone is not enough: the operator must prove afresh who they are.
    await approves(null);
    await setPaused(gateway, scope, false, by, null);
    return `This pause has ended: ${describeScope(scope)}.`;
  });
}

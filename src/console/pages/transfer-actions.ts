/** The forms of a transfer's page. */
import { z } from 'zod';
import { approve, existingDecision, propose, reject } from '../../cases/decisions.js';
import { cancelTransfer, queryProvider, redeliverEvent } from '../../cases/interventions.js';
import { ACTIONS, type Action, type Ruling } from '../../cases/rulings.js';
import { read, reason, reasonIn, rowIdIn, ticked, type Values } from '../forms.js';
import { existingTransfer } from '../read-transfers.js';
import type { Site } from '../site.js';
import { typedAmount } from '../typed-amount.js';

const receipt = z
  .string()
  .trim()
  .regex(/^[!-~]{0,100}$/, 'must be as the provider prints it, without spaces.')
  .optional();

export function rulingOf(action: Action, values: Values, currency: string): Ruling {
  const minor = () => typedAmount(values.amount, currency);
  switch (action) {
    case 'paid':
      return { action, amount: minor(), receipt: read(z.object({ receipt }), values).receipt || undefined };
    case 'reversed':
    case 'corrected':
      return { action, amount: minor() };
    case 'failed':
      return { action, ...read(z.object({ confirmed: ticked }), values) };
    case 'release':
      return { action };
  }
}

export function transferActions(site: Site): void {
  const { gateway } = site;

  site.action('/transfers/:id/ask', async ({ params, by }) => {
    await queryProvider(gateway, await existingTransfer(gateway, params.id), by);
    return 'The provider is being queried. Its answer will appear under "What happened".';
  });

  site.action('/transfers/:id/cancel', async ({ params, values, by }) => {
    const transfer = await existingTransfer(gateway, params.id);
    const { status } = await cancelTransfer(gateway, transfer, by, reasonIn(values));
    return status === 'cancelled'
      ? 'The transfer is cancelled.'
      : 'The provider has been asked to cancel it, and has not confirmed yet.';
  });

  site.action('/transfers/:id/redeliver/:event', async ({ params, by }) => {
    const { event } = read(z.object({ event: z.string() }), params);
    await redeliverEvent(gateway, await existingTransfer(gateway, params.id), event, by);
    return 'The event will be sent again, under the same id.';
  });

  site.action('/transfers/:id/propose/:action', async ({ params, values, by }) => {
    const { id: transferId, currency } = await existingTransfer(gateway, params.id);
    const ruling = rulingOf(read(z.object({ action: z.enum(ACTIONS) }), params).action, values, currency);
    await propose(gateway, { transferId, ruling, by, ...read(z.object({ reason, basis: z.string() }), values) });
    return 'Proposed. Nothing changes until another operator approves it.';
  });

  site.action('/decisions/:id/approve', async ({ params, by, approves }) => {
    const { id, state, proposedBy } = await existingDecision(gateway.database, rowIdIn(params));
    // A decision that has ended needs no code. `approve` will only say how it ended.
    if (state === 'proposed') await approves(proposedBy);
    await approve(gateway, id, by);
    return 'Approved and applied.';
  });

  site.action('/decisions/:id/reject', async ({ params, values, by }) => {
    const given = read(z.object({ reason: reason.optional() }), values);
    await reject(gateway, rowIdIn(params), by, given.reason);
    return 'The proposal is closed, and the transfer is as it was.';
  });
}

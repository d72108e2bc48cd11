/**
 * Actions on a transfer that need only one operator. Each is audited first, because a provider call cannot be rolled
 * back.
 */
import { Problem } from '../domain/problem.js';
import { isDeniedAfterRestore } from '../domain/sending/after-restore.js';
import { isOpen } from '../domain/transfer/status.js';
import type { Transfer } from '../domain/transfer/transfer.js';
import { redeliver } from '../events/delivery.js';
import { queryNow } from '../reconcile/query.js';
import type { Gateway } from '../runtime/gateway.js';
import { cancel } from '../transfers/actions.js';
import { audit } from './audit.js';

export const mayQuery = ({ setup }: Gateway, { status, failure, account }: Transfer): boolean =>
  status !== 'initiated' && failure?.certainty !== 'not_sent' && setup.accounts.has(account);

export function mayCancel({ setup }: Gateway, transfer: Transfer): boolean {
  const { status, provisional, account } = transfer;
  const providerCanCancel = setup.accounts.get(account)?.provider.operations.cancel !== undefined;
  if (status === 'initiated' || isDeniedAfterRestore(transfer)) return true;
  return isOpen(status) && !provisional && providerCanCancel;
}

export async function queryProvider(gateway: Gateway, transfer: Transfer, by: string): Promise<void> {
  if (!mayQuery(gateway, transfer))
    throw new Problem('invalid_state', 'No provider has this transfer, so none can be queried.');
  const summary = `A status query at ${transfer.account}.`;
  await audit(gateway, {
    actor: by,
    action: 'asked_provider',
    transferId: transfer.id,
    summary,
  });
  await queryNow(gateway, transfer.id, by);
}

export async function cancelTransfer(
  gateway: Gateway,
  transfer: Transfer,
  by: string,
  reason: string,
): Promise<Transfer> {
  if (!mayCancel(gateway, transfer)) {
    throw new Problem('invalid_state', `The ${transfer.type} is ${transfer.status}, and can no longer be cancelled.`);
  }
  const summary = `Asked to cancel it while ${transfer.status}`;
  await audit(gateway, { actor: by, action: 'cancelled', transferId: transfer.id, summary, reason });
  return cancel(gateway, transfer, by);
}

export async function redeliverEvent(gateway: Gateway, transfer: Transfer, eventId: string, by: string): Promise<void> {
  if (!gateway.setup.apps.get(transfer.appId)?.webhook) {
    throw new Problem('invalid_state', `The app ${transfer.appId} has no webhook. It reads its events from the feed.`);
  }
  await gateway.database.transaction(async (sql) => {
    const own = await sql.query('select from events where id = $1 and transfer_id = $2', [eventId, transfer.id]);
    if (own.length === 0) throw new Problem('not_found', 'This transfer has no such event.');
    await redeliver(sql, gateway.clock(), [eventId]);
    const summary = `Event ${eventId}, to ${transfer.appId}.`;
    await audit(gateway, { actor: by, action: 'redelivered', transferId: transfer.id, summary }, sql);
  });
}

/** Which of its provider's lists an account reads, and how a page of one is fetched. */
import type { Provider } from '../adapter/contract.js';
import { SECOND } from '../domain/time.js';
import type { Account } from './account.js';
import type { Gate } from './gate.js';

export const isFetched = ({ config, provider }: Account): boolean =>
  config.fetch.statements && provider.statement !== undefined;

export const isSweptOperation = (operation: object | undefined): boolean =>
  operation !== undefined && 'swept' in operation && operation.swept === true;

const listsChanges = ({ provider }: Account) => Object.values(provider.operations).some(isSweptOperation);

export const sweepsChanges = (account: Account): boolean =>
  account.config.fetch.changes && account.provider.sweep !== undefined && listsChanges(account);

/** Whether the sweep looks for payments. If not, it looks only for changes to paid transfers. */
export const sweepsPayments = (account: Account): boolean =>
  account.provider.sweep !== undefined &&
  (account.provider.operations.incoming !== undefined || !listsChanges(account));

export const isSwept = (account: Account): boolean => sweepsPayments(account) || sweepsChanges(account);

/** Reads a page of a list within the account's limits. Undefined when they gave no turn within `patienceMs`. */
export async function callList<Page>(
  gate: Gate,
  account: Account,
  patienceMs: number,
  read: (provider: Provider) => Promise<Page> | undefined,
): Promise<Page | undefined> {
  const permit = await gate.acquire(account.config, 'query', patienceMs);
  if (typeof permit === 'string') return undefined;
  const { provider, call } = account.open();
  try {
    return await read(provider);
  } finally {
    await permit.done();
    // The provider's rate limit covers the whole account, so all of its queries wait, on every instance.
    if (call.retryAfterMs !== undefined) await gate.holds.putOffQueries(account.id, call.retryAfterMs || SECOND);
  }
}

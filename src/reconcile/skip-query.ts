/** Skips a query about a paid transfer while a healthy sweep would report any change to it. */
import type { Account } from '../accounts/account.js';
import { isSweptOperation, sweepsChanges } from '../accounts/lists.js';
import { nextQueryAt } from '../domain/queries/query-schedule.js';
import { maySkipQuery } from '../domain/queries/swept.js';
import { MINUTE } from '../domain/time.js';
import { attemptAt, type Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { longestPause } from './sweep-pace.js';

/** Whether the sweep makes this query needless. It never does while the sweep is failing or behind. */
export async function isLeftToSweep(gateway: Gateway, account: Account, transfer: Transfer, index: number) {
  const operation = account.provider.operations[attemptAt(transfer, index).operation];
  if (!sweepsChanges(account) || !isSweptOperation(operation) || !maySkipQuery(transfer, index, -Infinity))
    return false;
  const [sweep] = await gateway.database.query<{ since: Date }>(
    `select swept_since as since from accounts
     where id = $1 and swept_since is not null and sweep_failures = 0 and swept_until > $2`,
    [account.id, new Date(gateway.clock() - longestPause(gateway) - MINUTE)],
  );
  return sweep !== undefined && maySkipQuery(transfer, index, +sweep.since);
}

/** Schedules the next query without making this one. If the sweep fails, queries then resume by themselves. */
export function skipQuery(gateway: Gateway, account: Account, id: string, index: number): Promise<void> {
  return gateway.writer.submit({
    ids: [id],
    decide(draft, desk) {
      const transfer = draft.edit(id);
      const attempt = attemptAt(transfer, index);
      if (maySkipQuery(transfer, index, -Infinity))
        attempt.queries.dueAt = nextQueryAt(draft, transfer, attempt, account.facts.watch[attempt.operation] ?? {});
      desk.endLease(id, 'follow');
    },
  });
}

/** Actions on every case of a group at once. None of them changes money, so one operator is enough. */
import { isOpen, STATUSES } from '../domain/transfer/status.js';
import { redeliver } from '../events/delivery.js';
import { queryNow } from '../reconcile/query.js';
import type { Gateway } from '../runtime/gateway.js';
import { type AuditAction, audit } from './audit.js';
import { type CloseResult, closeCase } from './closing.js';
import { type Case, CODE_OF_CASE, casesIn, causeOf, type Group } from './queue.js';

const PAGE = 200;

/** Each case is closed in a transaction of its own, so this limit keeps the operator's request from taking too long. */
export const MOST_CLOSED_AT_ONCE = 1000;

async function* pagesOf({ database }: Gateway, group: Group): AsyncGenerator<Case[]> {
  for (let after: string | undefined = '0'; after; ) {
    const page = await casesIn(database, group, after, PAGE);
    yield page;
    after = page.at(PAGE - 1)?.id;
  }
}

/** Runs `work` on the ids of the group's transfers, a page at a time, and adds up the counts that it gives. */
async function forTransfersIn(
  gateway: Gateway,
  group: Group,
  { actor, action }: { actor: string; action: AuditAction },
  work: (ids: string[]) => Promise<number>,
): Promise<number> {
  const summary = `Every transfer at ${group.account} with the case "${causeOf(group)}".`;
  await audit(gateway, { actor, action, summary });
  let total = 0;
  for await (const page of pagesOf(gateway, group)) {
    total += await work([...new Set(page.flatMap(({ transfer_id }) => transfer_id ?? []))]);
  }
  return total;
}

/** Queues a query for each transfer, and resolves with their number. The account's rate limits still apply. */
export function queryGroup(gateway: Gateway, group: Group, by: string): Promise<number> {
  // This throws if the account is no longer configured.
  gateway.account(group.account);
  return forTransfersIn(gateway, group, { actor: by, action: 'asked_provider' }, async (ids) => {
    await Promise.all(ids.map((id) => queryNow(gateway, id, by)));
    return ids.length;
  });
}

/** Resolves with the number of events that had been given up on, and are now due again. */
export const redeliverGroup = (gateway: Gateway, group: Group, by: string): Promise<number> =>
  forTransfersIn(gateway, group, { actor: by, action: 'redelivered' }, async (ids) => {
    const { database, clock } = gateway;
    const missed = await database.query<{ id: string }>(
      'select id from events where transfer_id = any($1) and delivered_at is null and failing_since is not null',
      [ids],
    );
    const eventIds = missed.map(({ id }) => id);
    return (await redeliver(database, clock(), eventIds)).length;
  });

/** Counts the cases that `closeGroup` would close now. The SQL must agree with `whatDismissingMeans`. */
export async function countClosable({ database }: Gateway, { kind, account, code }: Group): Promise<number> {
  const [closable] = await database.query<{ count: number }>(
    `select count(*)::int as count from cases
     where closed_at is null and kind = $1 and account_id = $2 and ${CODE_OF_CASE} = $3 and (
       kind = 'delivery_failed'
       or not exists (select from transfers where id = cases.transfer_id and status = any($4))
       or exists (select from cases other where other.transfer_id = cases.transfer_id and other.closed_at is null
         and other.kind <> 'delivery_failed' and (other.kind <> $1 or other.id > cases.id)))`,
    [kind, account, code, STATUSES.filter(isOpen)],
  );
  return Math.min(closable?.count ?? 0, MOST_CLOSED_AT_ONCE);
}

/**
 * Closes the group's cases, except any that is the only case on an open transfer. An operator must close those one by
 * one.
 */
export async function closeGroup(
  gateway: Gateway,
  group: Group,
  { by, reason }: { by: string; reason: string },
): Promise<Record<CloseResult, number>> {
  const counts = { closed: 0, closed_already: 0, would_abandon: 0 };
  for await (const page of pagesOf(gateway, group)) {
    for (const found of page) {
      if (counts.closed === MOST_CLOSED_AT_ONCE) return counts;
      counts[await closeCase(gateway, found, { by, reason })] += 1;
    }
  }
  return counts;
}

import type { Gateway } from '../runtime/gateway.js';
import { type CallbackRow, type Reread, reread } from './reread.js';

type ReplayFilter = { account?: string | undefined; from?: Date | undefined; to?: Date | undefined };

const PAGE = 500;

/** Reads stored callbacks again with today's mappings, oldest first. Their proofs were checked when they arrived. */
export async function* replayCallbacks(
  gateway: Gateway,
  { account, from, to }: ReplayFilter,
  dryRun: boolean,
): AsyncGenerator<{ row: CallbackRow } & Reread> {
  const ids = await gateway.database.query<{ id: string }>(
    `select id from callbacks
     where call is not null and ($1::text is null or account_id = $1) and received_at >= $2 and received_at < $3
     order by received_at`,
    [account, from ?? '-infinity', to ?? 'infinity'],
  );
  while (ids.length > 0) {
    const page = ids.splice(0, PAGE).map(({ id }) => id);
    const rows = await gateway.database.query<CallbackRow>(
      'select * from callbacks where id = any($1) order by received_at',
      [page],
    );
    for (const row of rows) yield { row, ...(await reread(gateway, row, { dryRun })) };
  }
}

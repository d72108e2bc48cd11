/** The rows behind the daily totals: one for each event with a delta, dated by the event. */
import type { Sql } from '../../db/database.js';
import { formatMinor } from '../../domain/money.js';
import { DAY, iso } from '../../domain/time.js';
import type { Bounds } from '../../statements/period.js';
import { ALL_EVENTS } from '../../store/all-events.js';
import { transfersById } from '../read-transfers.js';
import { dateOf } from '../words.js';

export const MOVEMENT_COLUMNS = [
  'day',
  'at',
  'account',
  'currency',
  'type',
  'delta',
  'transfer_id',
  'reference',
  'receipt',
  'event_id',
] as const;

const PAGE = 1000;

type Row = { id: string; transfer_id: string; delta: string; created_at: Date; position: string };

const MOVED = `
  select e.id, transfer_id, delta, e.created_at, e.created_at::text as position
  from ${ALL_EVENTS} e join transfers t on t.id = e.transfer_id
  where delta <> 0 and e.created_at >= $1 and (e.created_at, e.id) > ($1, $2) and e.created_at < $3
    and ($4::text is null or t.account_id = $4)
  order by e.created_at, e.id limit ${PAGE}`;

/** Events have no index in order of time. Reading one day at a time limits how much each page has to sort. */
async function* pagesIn(sql: Sql, { from = 0, to = 0 }: Bounds, account: string | undefined) {
  for (let start = from; start < to; start += DAY) {
    for (let after: string[] | undefined = [iso(start), '']; after; ) {
      const rows: Row[] = await sql.query<Row>(MOVED, [...after, iso(Math.min(to, start + DAY)), account]);
      if (rows.length > 0) yield rows;
      const last = rows[PAGE - 1];
      after = last && [last.position, last.id];
    }
  }
}

export async function* movementsIn(sql: Sql, bounds: Bounds, zone: string, account: string | undefined) {
  for await (const rows of pagesIn(sql, bounds, account)) {
    const transfers = await transfersById(
      sql,
      rows.map(({ transfer_id }) => transfer_id),
    );
    for (const { id: event_id, transfer_id, delta, created_at } of rows) {
      const transfer = transfers.get(transfer_id);
      if (!transfer) continue;
      const { currency, type, reference, receipt } = transfer;
      const when = { day: dateOf(created_at, zone), at: iso(+created_at) };
      const what = { account: transfer.account, currency, type, delta: formatMinor(BigInt(delta), currency) };
      yield { ...when, ...what, transfer_id, reference, receipt, event_id };
    }
  }
}

/** The app's database. Each change is a single SQL statement, so a crash cannot leave one half done. */
import { mkdirSync, readFileSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import type { Transfer, TransferEvent } from 'momogate/client';
import type { Remittance } from './order.js';
import { settings } from './settings.js';

/** Why the gateway refused a call. `declined` means that the card was not charged, and `trouble` needs a person. */
type Refusals = { declined: string | null; trouble: string | null };
export type Progress = Remittance & Refusals & Partial<Record<Transfer['type'], Transfer>>;

mkdirSync(settings.DATA_DIR, { recursive: true });
const db = await PGlite.create(settings.DATA_DIR);
await db.exec(readFileSync(new URL('schema.sql', import.meta.url), 'utf8'));

export const store = ({ id, request, quote }: Remittance) =>
  db.query('insert into remittances values ($1, $2, $3) on conflict (id) do nothing', [id, request, quote]);

export const noteRefusal = (id: string, column: keyof Refusals, reason: string) =>
  db.query(`update remittances set ${column} = $2 where id = $1`, [id, reason]);

/** Books the event's delta, whatever its type. A repeat changes nothing. */
export const book = ({ id, sequence, delta, data }: TransferEvent) =>
  db.query(
    `insert into entries values ($1, (select id from remittances where id = $4::jsonb #>> '{metadata,remittance}'), $2, $3, $4)
     on conflict (event_id) do nothing`,
    [id, sequence, delta, data],
  );

/** The orders that may never have reached the gateway: it has neither refused them nor sent an event for them. */
export async function unanswered(): Promise<Remittance[]> {
  const { rows } = await db.query<Remittance>(
    `select * from remittances where declined is null and trouble is null
     and not exists (select from entries where remittance_id = id)`,
  );
  return rows;
}

/** An order, with its transfers as their newest events show them. */
export async function progressOf(id: string): Promise<Progress | undefined> {
  const { rows } = await db.query<Progress & { transfers: Transfer[] }>(
    `select *, array(select distinct on (transfer ->> 'id') transfer from entries
                     where remittance_id = $1 order by transfer ->> 'id', sequence desc) as transfers
     from remittances where id = $1`,
    [id],
  );
  return rows[0] && { ...rows[0], ...Object.fromEntries(rows[0].transfers.map((one) => [one.type, one])) };
}

/** Money in less money out, by currency: of one remittance, or of everything. */
export async function balances(id: string | null = null): Promise<Record<string, string>> {
  const { rows } = await db.query<{ currency: string; total: string }>(
    `select transfer ->> 'currency' as currency,
       sum(case transfer ->> 'type' when 'collection' then delta else -delta end) as total
     from entries where $1::text is null or remittance_id = $1 group by currency`,
    [id],
  );
  return Object.fromEntries(rows.map(({ currency, total }) => [currency, total]));
}

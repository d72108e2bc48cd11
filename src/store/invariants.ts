import type { Knex } from 'knex';
import type { Database } from '../db/database.js';
import { ISO_DECIMALS } from '../domain/money.js';
import { ALL_EVENTS } from './all-events.js';
import { unpackState } from './rows.js';
import { type State, stateSchema } from './state-schema.js';

export type Finding = { rule: string; broken: number; examples: string[] };

const hasCase = (kinds: string) => `exists (select from cases where transfer_id = t.id and kind in (${kinds}))`;

const DECIMALS = `('${JSON.stringify(Object.fromEntries(ISO_DECIMALS))}'::jsonb ->> t.currency)::int`;

const PAGE = 2000;
const MOST_EXAMPLES = 10;

/** Each query lists the ids that break its rule. They are plain SQL, and share nothing with the code that they check. */
const INVARIANTS: Record<string, string> = {
  "A transfer's deltas add up to what it settled": `
    select t.id from transfers t left join (select transfer_id, sum(delta) total from ${ALL_EVENTS} e group by 1) e on e.transfer_id = t.id
    where t.settled <> coalesce(e.total, 0)`,
  'No transfer has succeeded twice': `
    select transfer_id id from ${ALL_EVENTS} e where type = 'transfer.succeeded' group by 1 having count(*) > 1`,
  'What is settled is what moved, less what was reversed': `
    select id from transfers
    where settled <> coalesce(moved - reversed, 0)`,
  'The status agrees with the sums': `
    select id from transfers
    where (settled > 0) <> (status in ('succeeded', 'refunded')) or (status = 'refunded') <> (settled > 0 and refunded >= settled)`,
  "A collection's refunded amount is what its refunds settled": `
    select t.id from transfers t left join (select parent_id, sum(settled) total from transfers group by 1) r on r.parent_id = t.id
    where t.refunded <> coalesce(r.total, 0)`,
  'Refunds fit into their collection, or it has had a case': `
    select id from transfers t
    where refunded > settled and moved is not null and not ${hasCase("'over_refunded'")}`,
  'A refund belongs to a collection of the same app and currency': `
    select t.id from transfers t left join transfers p on p.id = t.parent_id
    where t.type = 'refund' and (p.type, p.app_id, p.currency) is distinct from ('collection', t.app_id, t.currency)`,
  'One payout or refund is paid per reference, unless a person was told': `
    select min(id) id from transfers t where reference_try is not null and (settled > 0 or status = 'reversed')
    group by app_id, type, reference having count(*) filter (where settled > 0) > 1 and not bool_or(${hasCase("'late_success', 'held'")})`,
  'Every open transfer has work planned, or has had a case': `
    select id from transfers t
    where status in ('initiated', 'pending') and not exists (select from work where transfer_id = t.id)
      and not exists (select from cases where transfer_id = t.id)`,
  "A transfer's postings to its app add up to what it settled": `
    select t.id from transfers t
    left join (select transfer_id, sum(amount) total from postings where contra like 'app:%' group by 1) p on p.transfer_id = t.id
    where coalesce(p.total, 0) * 10::numeric ^ ${DECIMALS} <> case when t.type = 'collection' then t.settled else -t.settled end`,
  "A wallet's balance is the sum of its postings, in all and hour by hour": `
    select distinct account_id || ':' || wallet as id from (
      select account_id, wallet, null::timestamptz as hour, amount from wallet_balances
      union all select account_id, wallet, null, -amount from postings
      union all select account_id, wallet, hour, amount from wallet_hours
      union all select account_id, wallet, date_trunc('hour', occurred_at, 'UTC'), amount from unrolled_postings
      union all select account_id, wallet, date_trunc('hour', occurred_at, 'UTC'), -amount from postings
    ) parts group by account_id, wallet, hour having sum(amount) <> 0`,
  'An entry made by hand is posted once if it is recorded, unless a statement had it first': `
    select e.id::text from float_entries e
    left join (select entry_id, sum(amount) total from postings group by 1) p on p.entry_id = e.id
    where coalesce(p.total, 0) <> case when e.state = 'recorded' and e.kind <> 'opening' then e.amount else 0 end
      and not (p.total is null and exists (select from wallet_lines where entry_id = e.id))`,
  "A statement's top-up or withdrawal is posted once, by itself or by hand": `
    select l.id::text from wallet_lines l
    where l.kind in ('top_up', 'withdrawal')
      and l.amount <> (select coalesce(sum(amount), 0) from postings where line_id = l.id or entry_id = l.entry_id)`,
  'Every event and provider id belongs to a stored transfer': `
    select transfer_id id from (select transfer_id from ${ALL_EVENTS} e union select transfer_id from refs) named
    where not exists (select from transfers where id = named.transfer_id)`,
};

/** Each transfer's state, with what the other tables say of it. */
const STATES = `
  select t.id, t.state, t.status, coalesce(e.n, 0)::int as events, coalesce(e.last, 0) as last_event,
    coalesce(c.n, 0)::int as open_cases, coalesce(p.total, 0) = 0 as has_no_fee_posted,
    coalesce(-p.total, 0) = case when t.moved is null then 0 else coalesce(t.fee_amount, 0) end as has_its_fee_posted
  from transfers t
  left join (select transfer_id, count(*) n, max(sequence) last from ${ALL_EVENTS} e group by 1) e on e.transfer_id = t.id
  left join (select transfer_id, count(*) n from cases where closed_at is null group by 1) c on c.transfer_id = t.id
  left join (select transfer_id, sum(amount) total from postings where kind = 'fee' and line_id is null group by 1) p on p.transfer_id = t.id
  order by t.id`;

type StateRow = Record<'events' | 'last_event' | 'open_cases', number> &
  Record<'has_no_fee_posted' | 'has_its_fee_posted', boolean> & { id: string; state: Buffer; status: string };

const FITS_SCHEMA = "Every transfer's state fits this release's schema";

/** SQL cannot read a state, so these rules are checked here. Each is true where it holds. */
const STATE_INVARIANTS: Record<string, (state: State, row: StateRow) => boolean> = {
  "A transfer's events are numbered from 1, with none missing": ({ told }, { events, last_event }) =>
    events === told.length && events === last_event,
  'Nothing that counts as unsent may have been sent': ({ attempts }, { status }) =>
    status !== 'initiated' || attempts.every(({ sends }) => sends.exposed.length === 0),
  'A transfer needs review exactly while it has an open case': ({ openCases }, { open_cases }) =>
    open_cases === openCases.length,
  "A transfer's own postings of fees add up to its fee, unless the payer bore it": ({ facts }, row) =>
    facts.feeOnTop ? row.has_no_fee_posted : row.has_its_fee_posted,
};

function rulesBrokenBy(row: StateRow): string[] {
  try {
    const state = stateSchema.parse(unpackState(row.state));
    return Object.entries(STATE_INVARIANTS).flatMap(([rule, holds]) => (holds(state, row) ? [] : rule));
  } catch {
    return [FITS_SCHEMA];
  }
}

async function checkStates(transaction: Knex): Promise<Finding[]> {
  const findings = [...Object.keys(STATE_INVARIANTS), FITS_SCHEMA].map(
    (rule): Finding => ({ rule, broken: 0, examples: [] }),
  );
  await transaction.raw('set local cursor_tuple_fraction = 1');
  await transaction.raw(`declare states no scroll cursor for ${STATES}`);
  for (;;) {
    const { rows }: { rows: StateRow[] } = await transaction.raw(`fetch ${PAGE} from states`);
    for (const row of rows) {
      const broken = rulesBrokenBy(row);
      for (const finding of findings.filter(({ rule }) => broken.includes(rule)))
        if (finding.broken++ < MOST_EXAMPLES) finding.examples.push(row.id);
    }
    if (rows.length < PAGE) return findings;
  }
}

/** Reads one snapshot, so it is right on a database that is in use. */
export function checkInvariants({ knex }: Database): Promise<Finding[]> {
  return knex.transaction(
    async (transaction) => {
      const findings: Finding[] = [];
      for (const [rule, query] of Object.entries(INVARIANTS)) {
        const { rows } = await transaction.raw(
          `select id, count(*) over ()::int as broken from (${query}) found order by id limit ${MOST_EXAMPLES}`,
        );
        findings.push({ rule, broken: rows[0]?.broken ?? 0, examples: rows.map(({ id }: { id: string }) => id) });
      }
      return [...findings, ...(await checkStates(transaction))];
    },
    { isolationLevel: 'repeatable read', readOnly: true },
  );
}

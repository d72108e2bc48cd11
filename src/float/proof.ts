/**
 * Checks a wallet's ledger against the running balance of its statements, and finds the row at which the two diverge.
 */
import type { Database, Sql } from '../db/database.js';
import { sum } from '../domain/money.js';
import { iso } from '../domain/time.js';
import { currencyOf, figureOf, sumInWords, unitsOf } from './figures.js';
import { BALANCE_NOW, DATED_POSTINGS, OPENING } from './ledger.js';
import { RUNNING_BALANCE } from './running-balance.js';

/** How each kind of movement changes the balance. Reversals and adjustments go either way, and carry their sign. */
export const MOVEMENTS = {
  collections: 1n,
  payouts: -1n,
  refunds: -1n,
  reversals: 1n,
  fees: -1n,
  top_ups: 1n,
  withdrawals: -1n,
  adjustments: 1n,
} as const;
type Movement = keyof typeof MOVEMENTS;

const CAUSES = {
  opening: 'The statement opens with a different balance from ours, so the difference arose before this period.',
  jump: "The statement's running balance does not follow from the row before. A row or a whole statement is missing, or a figure was changed.",
  not_posted: 'The statement has this row, and the ledger has nothing for it.',
  other_amount: 'The statement and the ledger have different amounts for this row.',
  not_listed: 'The ledger has a movement next to this row that the statement does not list.',
} as const;

/** Where the ledger and the statement diverge. `difference` is the statement's figure minus ours. */
export type Divergence = {
  cause: keyof typeof CAUSES;
  explanation: string;
  difference: string;
  import_id: number;
  row: number;
  id: string;
  time: string;
  transfer_id: string | null;
};

export type WalletProof = Record<'wallet' | 'currency' | 'opening' | Movement | 'closing', string> & {
  provider_closing: string | null;
  unexplained: string | null;
  /** Null if the proof is inconclusive. `unproved` then says why. */
  ties: boolean | null;
  unproved: string | null;
  parts_at: Divergence | null;
};

export type Proof = { ties: boolean | null; from: string; to: string; wallets: WalletProof[] };

type Found = {
  opening: string;
  movements: Partial<Record<Movement, string>> | null;
  provider_closing: string | null;
  opens_later: boolean | null;
  covered_to: Date | null;
  moved_since: boolean;
  jumps: number;
  divergence: Omit<Divergence, 'explanation'> | null;
};

const OURS = `
  dated as materialized (
    select * from (${DATED_POSTINGS}) p where at >= $3
  ), moved as materialized (
    select * from dated where at < $4 and kind <> 'opening'
  ), ours as (
    select ${BALANCE_NOW} - coalesce(sum(amount) filter (where kind <> 'opening' or at >= $4), 0) as opening from dated
  ), movements as (
    select coalesce(t.type, m.kind) || 's' as name, sum(m.amount)::text as amount
    from moved m left join transfers t on t.id = m.transfer_id and m.kind = 'principal' group by 1
  )`;

// Lists each difference in the statement's order. The divergence is the first jump in the running balance or, if there
// is none, the last point at which the sum of the differences left zero.
const DIVERGENCE = `
  differences as (
    select 0 as place, 'opening' as cause, ends.opening - ours.opening as amount, null as transfer_id from ends, ours
    union all
    select place - 0.25, 'jump', gap, transfer_id from jumps
    union all
    select l.place, case when p.amount is null then 'not_posted' else 'other_amount' end, l.amount - coalesce(p.amount, 0), l.transfer_id
    from ordered l left join (select line_id, sum(amount) as amount from moved group by 1) p on p.line_id = l.id
    union all
    select place + 0.5, 'not_listed', -amount, transfer_id from (
      select *, coalesce(max(line_place) over (order by at, line_place nulls last rows unbounded preceding), 0) as place from (
        select at, place as line_place, null as amount, null as transfer_id from ordered
        union all
        select at, null, amount, transfer_id from moved where not exists (select from ordered where id = moved.line_id)
      ) both_sides
    ) placed where line_place is null
  ), divergence as (
    select * from (
      select *, sum(amount) over (order by place, cause rows unbounded preceding) - amount as before
      from differences where amount <> 0
    ) running
    where before = 0 or cause = 'jump'
    order by cause = 'jump' desc, case when cause = 'jump' then place else -place end limit 1
  )`;

const PROVE = `
  with ${OURS}, lines as materialized (
    select id, at, n, their_id, amount, balance, transfer_id, import_ids[cardinality(import_ids)] as import_id
    from wallet_lines where account_id = $1 and wallet = $2 and at >= $3 and at < $4 and balance is not null
  ), ${RUNNING_BALANCE}, ${DIVERGENCE}, covered as (
    select max(upper(period)) as until from wallet_statements
    where account_id = $1 and wallet = $2 and period && tstzrange($3, $4)
  ), before as (
    -- With no row in the period, the balance is that after the last rows before it.
    select balance from wallet_lines l
    where account_id = $1 and wallet = $2 and at < $3 and balance is not null and (select until from covered) is not null
    order by at desc, exists (
      select from wallet_lines next where (next.account_id, next.wallet, next.at) = ($1, $2, l.at)
        and next.id <> l.id and next.balance - next.amount = l.balance
    ) limit 1
  )
  select (select opening from ours), (select json_object_agg(name, amount) from movements) as movements,
    coalesce((select closing from ends), (select balance from before)) as provider_closing,
    (select at >= $4 from (${OPENING}) opening) as opens_later,
    (select until from covered) as covered_to,
    exists (select from moved, covered where line_id is null and kind <> 'adjustment' and at >= covered.until) as moved_since,
    (select count(*)::int from jumps) as jumps,
    (select json_build_object('cause', p.cause, 'difference', p.amount::text, 'import_id', l.import_id, 'row', l.n,
       'id', l.their_id, 'time', l.at, 'transfer_id', p.transfer_id)
     from divergence p join ordered l on l.place = least(greatest(ceil(p.place), 1), (select count(*) from lines))) as divergence`;

function whyUnproved(found: Found, unexplained: bigint): string | null {
  if (found.provider_closing === null) return 'No statement with a running balance has been imported for this period.';
  if (found.jumps > 0) return null;
  if (found.opens_later) return 'The opening balance that was recorded is later than this period.';
  if (unexplained === 0n || !found.moved_since || !found.covered_to) return null;
  return `The statements end at ${iso(+found.covered_to)}, and money has moved since. Import the next one.`;
}

export async function proveWallet(sql: Sql, account: string, wallet: string, from: number, to: number) {
  const [found] = await sql.query<Found>(PROVE, [account, wallet, new Date(from), new Date(to)]);
  if (!found) throw new Error('The proof gave no row');
  const figure = (value: bigint | string) => figureOf(value, wallet);
  const moved = (name: string) => unitsOf(found.movements?.[name as Movement] ?? '0');
  const closing = unitsOf(found.opening) + sum(Object.keys(MOVEMENTS).map(moved));
  const { provider_closing: theirs, divergence } = found;
  const unexplained = theirs === null ? 0n : unitsOf(theirs) - closing;
  const unproved = whyUnproved(found, unexplained);
  const ties = unproved ? null : unexplained === 0n && found.jumps === 0;
  const movements = Object.entries(MOVEMENTS).map(([name, sign]) => [name, figure(sign * moved(name))]);
  const proof: WalletProof = {
    wallet,
    currency: currencyOf(wallet),
    opening: figure(found.opening),
    ...(Object.fromEntries(movements) as Record<Movement, string>),
    closing: figure(closing),
    provider_closing: theirs === null || unproved ? null : figure(theirs),
    unexplained: unproved ? null : figure(unexplained),
    ties,
    unproved,
    parts_at:
      ties === false && divergence
        ? {
            ...divergence,
            difference: figure(divergence.difference),
            time: iso(Date.parse(divergence.time)),
            explanation: CAUSES[divergence.cause],
          }
        : null,
  };
  return proof;
}

/** The wallets that moved in the period, or that a statement of it lists. */
const WALLETS = `
  select wallet from wallet_balances b where account_id = $1 and exists (
    select from postings where account_id = $1 and wallet = b.wallet and occurred_at >= $2 and occurred_at < $3)
  union
  select wallet from wallet_statements where account_id = $1 and period && tstzrange($2, $3)
  order by wallet`;

/** The period includes `from` and excludes `to`. */
export async function proveFloat(database: Database, account: string, from: number, to: number): Promise<Proof> {
  const named = await database.query<{ wallet: string }>(WALLETS, [account, new Date(from), new Date(to)]);
  const wallets: WalletProof[] = [];
  for (const { wallet } of named) wallets.push(await proveWallet(database, account, wallet, from, to));
  const verdicts = wallets.map(({ ties }) => ties);
  const isConclusive = verdicts.length > 0 && !verdicts.includes(null);
  const ties = verdicts.includes(false) ? false : isConclusive || null;
  return { ties, from: iso(from), to: iso(to), wallets };
}

export function divergenceInWords(wallet: string, divergence: Divergence, show = sumInWords): string {
  const { row, import_id, id, time, difference, explanation } = divergence;
  const where = `row ${row} of import ${import_id} (${[id, time].filter(Boolean).join(', ')})`;
  return `The ledger and the statement diverge by ${show(difference, wallet)} at ${where}. ${explanation}`;
}

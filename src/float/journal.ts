/** The postings as a journal for an accounting package: two rows for each, whose debit and credit are equal. */
import { DateTime } from 'luxon';
import type { Sql } from '../db/database.js';
import { iso } from '../domain/time.js';
import { figureOf } from './figures.js';

export const JOURNAL_COLUMNS = [
  'date',
  'journal_id',
  'account',
  'debit',
  'credit',
  'currency',
  'kind',
  'reference',
  'transfer_id',
  'import_id',
  'occurred_at',
  'recorded_at',
] as const;

export type JournalRow = Record<(typeof JOURNAL_COLUMNS)[number], string>;
export type JournalFilter = {
  account?: string | undefined;
  from?: number | undefined;
  to?: number | undefined;
  timeZone: string;
};

type Wallet = { account_id: string; wallet: string };
type Stored = Record<'id' | 'currency' | 'kind' | 'contra' | 'amount' | 'cursor', string> &
  Record<'reference' | 'transfer_id' | 'import_id', string | null> &
  Record<'occurred_at' | 'recorded_at', Date>;

const PAGE = 2000;
const FIRST_ID = '00000000-0000-0000-0000-000000000000';

// The reference of an unsolicited payment is whatever the payer typed, and can be personal. Its receipt is shown
// instead.
const NEXT_PAGE = `
  select p.id, p.currency, case p.kind when 'principal' then t.type else p.kind end as kind, p.contra, p.amount,
    coalesce(e.reference, l.their_id, case when t.origin = 'app' then t.reference end, t.receipt) as reference,
    p.transfer_id, p.import_id::text, p.occurred_at, p.recorded_at, p.occurred_at::text as cursor
  from (
    select * from postings
    where account_id = $1 and wallet = $2 and occurred_at >= $3 and (occurred_at, id) > ($3, $4) and occurred_at < $5
    order by occurred_at, id limit ${PAGE}
  ) p left join transfers t on t.id = p.transfer_id left join float_entries e on e.id = p.entry_id
  left join wallet_lines l on l.id = p.line_id
  order by p.occurred_at, p.id`;

function rowsOf({ account_id, wallet }: Wallet, posting: Stored, zone: string): JournalRow[] {
  const { id, currency, kind, contra, amount, occurred_at } = posting;
  const figure = figureOf(amount.replace('-', ''), wallet);
  const float = `float:${account_id}:${wallet}`;
  const [debited, credited] = amount.startsWith('-') ? [contra, float] : [float, contra];
  const shared = {
    date: DateTime.fromJSDate(occurred_at, { zone }).toISODate() ?? '',
    journal_id: id,
    currency,
    kind,
    reference: posting.reference ?? '',
    transfer_id: posting.transfer_id ?? '',
    import_id: posting.import_id ?? '',
    occurred_at: iso(+occurred_at),
    recorded_at: iso(+posting.recorded_at),
  };
  return [
    { ...shared, account: debited, debit: figure, credit: '' },
    { ...shared, account: credited, debit: '', credit: figure },
  ];
}

/** Wallet by wallet, oldest first, a page at a time. */
export async function* journalRows(
  sql: Sql,
  { account, from, to, timeZone }: JournalFilter,
): AsyncGenerator<JournalRow> {
  const wallets = await sql.query<Wallet>(
    'select account_id, wallet from wallet_balances where $1::text is null or account_id = $1 order by 1, 2',
    [account],
  );
  const end = to === undefined ? 'infinity' : iso(to);
  for (const wallet of wallets) {
    let after: Pick<Stored, 'cursor' | 'id'> | undefined = { cursor: iso(from ?? 0), id: FIRST_ID };
    while (after) {
      const page: Stored[] = await sql.query(NEXT_PAGE, [
        wallet.account_id,
        wallet.wallet,
        after.cursor,
        after.id,
        end,
      ]);
      yield* page.flatMap((posting) => rowsOf(wallet, posting, timeZone));
      after = page[PAGE - 1];
    }
  }
}

import type { Knex } from 'knex';

const LEDGER = `
  -- A posting comes from a transfer, a statement's line, an entry made by hand, or the opening balance.
  alter table postings add column line_id uuid, add column entry_id bigint, add column import_id integer;
  create index postings_by_line on postings (line_id) where line_id is not null;
  create index postings_by_entry on postings (entry_id) where entry_id is not null;
  create index postings_of_openings on postings (account_id, wallet) where kind = 'opening';

  -- Postings that are not in the sums below yet. A row appears when its posting commits, however late that is.
  create table unrolled_postings (
    account_id text not null,
    wallet text not null,
    kind text not null,
    amount numeric not null,
    occurred_at timestamptz not null,
    -- Set only where the transfer itself made the posting.
    transfer_id text collate "C"
  ) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

  create function queue_postings() returns trigger language plpgsql as $$
  begin
    insert into unrolled_postings
    select account_id, wallet, kind, amount, occurred_at, case when line_id is null then transfer_id end from added;
    return null;
  end $$;
  create trigger postings_queued after insert on postings referencing new table as added
  for each statement execute function queue_postings();

  -- Turnover is the part of a sum that transfers made.
  create table wallet_hours (
    account_id text not null,
    wallet text not null,
    hour timestamptz not null,
    amount numeric not null,
    turnover numeric not null,
    primary key (account_id, wallet, hour)
  ) with (fillfactor = 70);

  create table wallet_totals (
    account_id text not null,
    wallet text not null,
    amount numeric not null,
    turnover numeric not null,
    primary key (account_id, wallet)
  ) with (fillfactor = 20);

  insert into wallet_hours
  select account_id, wallet, date_trunc('hour', occurred_at, 'UTC'), sum(amount), sum(amount) from postings group by 1, 2, 3;
  insert into wallet_totals select account_id, wallet, sum(amount), sum(turnover) from wallet_hours group by 1, 2;

  create view wallet_balances as
  select account_id, wallet, sum(amount) as amount, sum(turnover) as turnover from (
    select account_id, wallet, amount, turnover from wallet_totals
    union all
    select account_id, wallet, amount, case when transfer_id is null then 0 else amount end from unrolled_postings
  ) parts group by 1, 2;

  -- What people record. The amount is signed, as it changes the wallet. An opening's is the balance itself.
  create table float_entries (
    id bigint generated always as identity primary key,
    account_id text not null,
    wallet text not null,
    kind text not null check (kind in ('opening', 'top_up', 'withdrawal', 'adjustment')),
    amount numeric not null,
    reference text not null,
    at timestamptz not null,
    state text not null check (state in ('proposed', 'recorded', 'rejected')),
    proposed_by text not null,
    proposed_at timestamptz not null,
    ended_by text
  );
  create unique index float_entries_once on float_entries (account_id, lower(reference)) where state <> 'rejected';
  create index float_entries_waiting on float_entries (id) where state = 'proposed';`;

const STATEMENTS = `
  -- What statements say of a wallet. These outlive statement_rows, and hold nothing of any person.
  create table wallet_lines (
    id uuid primary key,
    account_id text not null,
    wallet text not null,
    kind text not null check (kind in ('principal', 'reversal', 'fee', 'top_up', 'withdrawal', 'other')),
    at timestamptz not null,
    -- Signed, as it changes the wallet.
    amount numeric not null,
    -- The provider's running balance after it.
    balance numeric,
    their_id text not null,
    transfer_id text collate "C",
    -- Where the provider settled in another currency: what the transfer itself posted, and to which wallet.
    face_amount numeric,
    face_wallet text,
    entry_id bigint,
    -- Every import that listed it, and its layout and row in the last of them.
    import_ids integer[] not null,
    layout text not null,
    n integer not null
  );
  create index wallet_lines_by_time on wallet_lines (account_id, wallet, at);
  create index wallet_lines_by_transfer on wallet_lines (transfer_id) where transfer_id is not null;
  create index wallet_lines_by_entry on wallet_lines (entry_id) where entry_id is not null;
  create index wallet_lines_at_bank on wallet_lines (account_id, kind, at) where kind in ('top_up', 'withdrawal');

  -- The imports that had a running balance.
  create table wallet_statements (
    import_id integer not null,
    account_id text not null,
    wallet text not null,
    period tstzrange not null,
    opens_at timestamptz not null,
    opening numeric not null,
    primary key (account_id, wallet, import_id)
  );`;

const WATCH = `
  -- The last balance that the provider gave in each hour, with the wallet's turnover at that moment.
  create table wallet_readings (
    account_id text not null,
    wallet text not null,
    hour timestamptz not null,
    at timestamptz not null,
    balance numeric not null,
    turnover numeric not null,
    primary key (account_id, wallet, hour)
  ) with (fillfactor = 70);
  alter table accounts add column balance_asked_at timestamptz;
  -- Until then, a balance has shown that a probe would fail.
  alter table holds add column empty_until timestamptz;

  -- The conditions that have begun and not ended.
  create table alert_conditions (
    key text primary key,
    kind text not null,
    data json not null,
    since timestamptz not null,
    seen_at timestamptz not null
  );

  -- One row for each alert and destination, until it is delivered. A destination is a hash of its URL.
  create table alert_outbox (
    id bigint generated always as identity primary key,
    destination text not null,
    condition text not null,
    payload text not null,
    created_at timestamptz not null,
    due_at timestamptz not null,
    leased_until timestamptz,
    tries integer not null default 0
  );`;

export async function up(knex: Knex): Promise<void> {
  await knex.raw([LEDGER, STATEMENTS, WATCH].join('\n'));
}

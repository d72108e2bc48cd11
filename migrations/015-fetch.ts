import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    alter table accounts
      -- Since when sweeps have listed what happens to paid transfers, with no gap.
      add column swept_since timestamptz,
      -- The start of the first day whose statement is not yet planned.
      add column fetch_from timestamptz;

    -- The changes that a sweep has passed on, so that each brings one query.
    create table swept_changes (
      account_id text not null,
      digest text not null,
      seen_at timestamptz not null,
      primary key (account_id, digest)
    );

    -- One day's statement, and how far fetching it has got.
    create table statement_fetches (
      id integer generated always as identity primary key,
      account_id text not null,
      starts_at timestamptz not null,
      ends_at timestamptz not null,
      -- Null where only a command wants it, and once it is done.
      due_at timestamptz,
      overdue_at timestamptz,
      stage text not null default 'fetch' check (stage in ('fetch', 'match', 'rematch', 'done')),
      cursor text,
      pages integer not null default 0,
      failures integer not null default 0,
      touched_at timestamptz not null,
      lease uuid,
      leased_until timestamptz,
      unique (account_id, starts_at, ends_at)
    );

    -- The rows so far, until they are imported. They hold ids, times and sums, and nothing of any person.
    create table statement_pages (
      id bigint generated always as identity,
      fetch_id integer not null references statement_fetches on delete cascade,
      page integer not null,
      -- Empty where one statement lists all wallets.
      wallet text not null,
      entries json not null,
      primary key (fetch_id, wallet, id)
    );

    alter table statement_imports add column undone_at timestamptz;
  `);
}

import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- What adapters could not read. It holds no personal data, so erasure passes over it.
    create table unlisted_codes (
      account_id text not null,
      code text not null,
      place text not null,
      count bigint not null,
      first_seen timestamptz not null,
      last_seen timestamptz not null,
      sample text not null,
      transfer_id text collate "C",
      primary key (account_id, code, place)
    );

    -- The last unlisted code that an open transfer met in each channel, so that a meaning given later can settle it.
    create table unlisted_waits (
      transfer_id text collate "C" not null,
      channel text not null check (channel in ('send', 'callback', 'query')),
      account_id text not null,
      code text not null,
      attempt integer,
      -- The code was an error, and not the payment's status.
      is_error boolean not null,
      -- The sends that were answered with it, or the callback that had it.
      marks text[] not null,
      callback_id uuid,
      -- The meaning that it was last read with.
      meaning text,
      -- While a new meaning is being applied: when a query was requested, whether it was made, and when to go on.
      requested_at timestamptz,
      queried boolean not null default false,
      due_at timestamptz not null default '-infinity',
      primary key (transfer_id, channel)
    );
    create index unlisted_waits_by_code on unlisted_waits (account_id, code);
  `);
}

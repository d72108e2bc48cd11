import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- Nothing is added to these tables until retain_history is set.

    -- The last transfer that pruning has come to, in order of creation.
    create table pruning (
      only_row boolean primary key default true check (only_row),
      created_at timestamptz not null,
      transfer_id text collate "C" not null
    );
    insert into pruning values (true, '-infinity', '');

    -- Transfers that could not be pruned in their turn. One is tried again when retain_history has passed since this time.
    create table pruning_waits (transfer_id text collate "C" primary key, since timestamptz not null);
    create index pruning_waits_by_time on pruning_waits (since);

    create table pruned_transfers (pruned_at timestamptz not null, transfer_id text collate "C" primary key);

    -- What totals, statements and momogate verify still need of a pruned event.
    create table pruned_events (
      created_at timestamptz not null,
      delta bigint not null,
      sequence integer not null,
      id text collate "C" not null,
      transfer_id text collate "C" not null,
      type text not null
    );
    create index pruned_events_by_transfer on pruned_events (transfer_id);
    create index pruned_events_by_time on pruned_events (created_at);

    create table feeds (
      app_id text primary key,
      -- The highest position that the app has asked to read on from.
      read_to bigint not null default 0,
      -- The highest position, and the latest time, of any event of the app that was pruned.
      pruned_to bigint not null default 0,
      pruned_until timestamptz
    );
  `);
}

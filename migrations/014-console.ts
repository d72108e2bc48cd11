import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    alter table decisions drop constraint decisions_action_check,
      add constraint decisions_action_check check (action in ('paid', 'failed', 'reversed', 'corrected', 'release'));

    alter table operators add column time_zone text not null default 'UTC';

    -- The last form that the session sent, so that a double click is carried out once. The path is set once it has worked.
    alter table sessions add column form_hash text, add column form_at timestamptz, add column form_led_to text;

    -- Operators type a reference in any letter case.
    create index transfers_by_folded_reference on transfers (lower(reference)) where reference is not null;

    -- A pause on one operation: at one account, or in one currency at every account.
    create table pauses (
      purpose text not null check (purpose in ('collection', 'outgoing')),
      account_id text not null,
      currency text not null,
      paused_by text not null,
      since timestamptz not null default now(),
      primary key (purpose, account_id, currency),
      check ((account_id = '') <> (currency = ''))
    );
  `);
}

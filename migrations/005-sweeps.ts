import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- The checkpoint of a sweep that is under way: the end of its period, and the cursor of its next page.
    alter table accounts
      add column sweep_to timestamptz,
      add column sweep_cursor text,
      add column sweep_pages integer not null default 0,
      add column sweep_failures integer not null default 0;
  `);
}

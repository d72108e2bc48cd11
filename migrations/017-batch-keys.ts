import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  // The batches that are stored already count as keyed, so that their rows' transfers keep the ids that they would have had.
  await knex.raw('alter table batches add column has_key boolean not null default true');
}

import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- A new event is due no sooner than its transfer's earlier ones. Were it due while it cannot go, every claim would read it.
    create function wait_for_earlier_events() returns trigger language plpgsql as $$
    begin
      new.due_at := greatest(new.due_at, (select max(due_at) from events where transfer_id = new.transfer_id));
      return new;
    end $$;

    create trigger events_in_order before insert on events for each row
    when (new.due_at is not null and new.sequence > 1)
    execute function wait_for_earlier_events();
  `);
}

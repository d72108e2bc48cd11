import type { Knex } from 'knex';

/** The id of `NO_KEY`. Listed among the keys in use, it means that values may be stored unsealed. */
const NO_KEY = 'c9431625';

/** No table is rewritten here. A running gateway seals the old rows in the background. */
export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- The parts of a transfer, and of an event, that may name a person. Null: they are still in the state or the payload.
    alter table transfers add sealed text;
    alter table events add sealed text;
    alter table personal_data drop key_id;

    -- Keyed hashes of the numbers and addresses in a payload that belongs to no transfer, or may list other people.
    alter table callbacks add mentions bigint[];
    alter table history add mentions bigint[];
    create index callbacks_by_mention on callbacks using gin (mentions) where mentions is not null;
    create index history_by_mention on history using gin (mentions) where mentions is not null;

    -- Every key that something may be sealed under, and when a process last had it first.
    create table keys_in_use (id text primary key, used_at timestamptz not null) with (fillfactor = 20);
    insert into keys_in_use select '${NO_KEY}', '-infinity'
    where exists (select from transfers) or exists (select from callbacks) or exists (select from cases);

    -- How far a pass has come that seals stored values under key_id.
    create table resealing (
      scope text primary key check (scope in ('unsealed', 'all')),
      key_id text not null,
      began_at timestamptz not null,
      place text not null,
      after json
    );

    -- What operators typed as their reasons. It may name a customer, so it has to be sealed again and erased, which
    -- the log itself does not allow. Entries of format 1 have no hash yet, and can give theirs up.
    create table audit_reasons (id bigint primary key, transfer_id text collate "C", reason text not null);
    create index audit_reasons_by_transfer on audit_reasons (transfer_id);
    insert into audit_reasons select id, transfer_id, substring(summary from strpos(summary, ': ') + 2) from audit_log
    where action in ('proposed', 'closed_case', 'cancelled') and strpos(summary, ': ') > 0
      and not exists (select from audit_head where sealed_hash is not null);
    alter table audit_log disable trigger audit_log_append_only;
    update audit_log set summary = split_part(summary, ': ', 1) || ': [reason]'
    where id in (select id from audit_reasons);
    alter table audit_log enable always trigger audit_log_append_only;

    -- A notice can hold what was typed into a form, and is sealed from now on.
    update sessions set notice = null;
  `);
}

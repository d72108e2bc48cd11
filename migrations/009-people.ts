import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    -- An operator has a password here, or is known by an identity provider's issuer and subject.
    alter table operators
      drop constraint operators_role_check,
      add check (role in ('support', 'viewer', 'finance', 'operator')),
      -- Null once the identity provider gives them none. The row stays, so that nobody else gets the name.
      alter role drop not null,
      alter password_hash drop not null,
      add issuer text,
      add subject text,
      -- Every address that they have been known by. Two operators who share one are one person.
      add emails text[] not null default '{}',
      add unique (issuer, subject),
      add check ((password_hash is null) = (issuer is not null));

    alter table sessions
      add method text not null default 'password' check (method in ('password', 'enrolment', 'code', 'sso')),
      -- When the identity provider last had them prove who they are, if it said.
      add authenticated_at timestamptz;

    create table second_factors (
      operator text primary key references operators on delete cascade,
      -- Set until the first code from the authenticator has been typed.
      enrolment_hash text,
      enrol_by timestamptz,
      sealed_secret bytea,
      last_step bigint not null default 0,
      -- Since the last right code.
      tries integer not null default 0,
      recovery_hashes text[] not null default '{}'
    );

    -- Covers the entry and all before it. Entries of format 1 have none, and are covered by the next that has.
    alter table audit_log add hash text;
    create index audit_log_by_time on audit_log (at);
    create index audit_log_by_transfer on audit_log (transfer_id) where transfer_id is not null;

    create table audit_head (
      single boolean primary key default true check (single),
      -- The hash of the last entry.
      sealed_hash bytea,
      -- The configuration that the log last recorded.
      sealed_configuration bytea
    );
    insert into audit_head default values;
  `);
}

import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    create table batches (
      id text collate "C" primary key,
      n bigint generated always as identity,
      app_id text not null,
      reference text,
      -- Nobody sees a batch while it is 'uploading', that is until all its rows are stored.
      status text not null,
      digest text not null,
      -- Sealed. It tells a repeated upload from another, and the hashes find earlier uploads of the same rows.
      fingerprint text not null,
      hashes bigint[],
      row_count integer not null,
      -- Where each field is in the file, and what the check found of the whole.
      layout json not null,
      report json,
      checked_to integer not null default 0,
      uploaded_by text not null,
      -- The operator who uploaded or started it in the console, and who may therefore not approve it.
      proposed_by text,
      approved_by text,
      -- Counts changes of status. Once the open transfers follow the latest, applied_revision equals it.
      revision integer not null default 0,
      applied_revision integer not null default 0,
      waiting_reason text,
      -- After a restore, the rows before trusted_from may have been sent since this time.
      restored_to timestamptz,
      trusted_from integer,
      due_at timestamptz,
      leased_until timestamptz,
      created_at timestamptz not null,
      started_at timestamptz,
      ended_at timestamptz,
      cleared_at timestamptz
    );
    create index batches_by_app on batches (app_id, n);
    create index batches_due on batches (due_at) where due_at is not null;
    create index batches_by_status on batches (status);
    create index batches_by_hash on batches using gin (hashes);

    create table batch_rows (
      batch_id text collate "C" not null references batches on delete cascade,
      line integer not null,
      -- Sealed: the payout, with its problems and warnings. Null once erased, or past retention.
      content text,
      hashes bigint[],
      flagged boolean not null default false,
      -- What the check planned. The amount is in minor units.
      account_id text,
      wallet text,
      amount bigint,
      transfer_id text collate "C",
      -- The transfers of earlier tries, which had certainly failed.
      earlier_ids text[] collate "C" not null default '{}',
      -- Why no transfer could be started when its turn came.
      refusal json,
      primary key (batch_id, line)
    );
    create index batch_rows_unstarted on batch_rows (batch_id, line) where transfer_id is null and refusal is null;
    create index batch_rows_flagged on batch_rows (batch_id, line) where flagged or refusal is not null;
    create index batch_rows_by_transfer on batch_rows (transfer_id) where transfer_id is not null;
    create index batch_rows_by_hash on batch_rows using gin (hashes);

    create index transfers_open_by_batch on transfers (batch_id, status)
    where batch_id is not null and status in ('initiated', 'pending');
  `);
}

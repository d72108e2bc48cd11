import type { Knex } from 'knex';

export async function up(knex: Knex): Promise<void> {
  await knex.raw(`
    alter table transfers
      drop column phone, drop column details, drop column due_at, drop column queued_at, drop column leased_until,
      add column origin text not null,
      add column batch_id text collate "C",
      -- The rest repeat parts of the state, for SQL outside the store.
      add column wallet text not null,
      add column moved bigint,
      add column fee_amount numeric,
      add column fee_currency text,
      add column sent_at timestamptz,
      add column paid_at timestamptz,
      add column disputed boolean not null,
      add column awaits_payer boolean not null;
    create index transfers_by_batch on transfers (batch_id) where batch_id is not null;
    create index transfers_without_receipt on transfers (account_id, amount, sent_at, id)
      where type = 'collection' and receipt is null and status in ('pending', 'succeeded', 'refunded', 'reversed');

    -- What is due. The first five columns name a queue.
    create table work (
      account_id text collate "C" not null,
      class text collate "C" not null,
      purpose text collate "C" not null,
      -- For a first send: each account and wallet that could carry it, in order.
      candidates text collate "C" not null,
      app_id text collate "C" not null,
      due_at timestamptz not null,
      leased_until timestamptz,
      transfer_id text collate "C" not null,
      kind text collate "C" not null,
      primary key (transfer_id, kind)
    ) with (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.01);
    create index work_by_queue on work (account_id, class, purpose, candidates, app_id, due_at);

    create table personal_data (
      transfer_id text collate "C" primary key,
      -- The key that seals the content and makes the hashes. Null: the content is plain JSON.
      key_id text,
      content text not null,
      hashes bigint[] not null
    );
    create index personal_data_by_hash on personal_data using gin (hashes);

    -- Double entry: amount, in major units, goes into the wallet, and out of the contra account.
    create table postings (
      id uuid primary key,
      account_id text not null,
      wallet text not null,
      currency text not null,
      kind text not null,
      contra text not null,
      amount numeric not null check (amount <> 0),
      transfer_id text collate "C",
      occurred_at timestamptz not null,
      recorded_at timestamptz not null
    );
    create index postings_by_wallet on postings (account_id, wallet, occurred_at);
    create function refuse_posting_change() returns trigger language plpgsql as $$
    begin
      raise exception 'postings are append-only' using errcode = 'insufficient_privilege';
    end $$;
    create trigger postings_append_only before update or delete or truncate on postings
    for each statement execute function refuse_posting_change();

    alter table refs add column refund_id text collate "C";
    alter table events rename column body to payload;

    drop table daily_usage;
    create table daily_usage (key text collate "C" primary key, total bigint not null) with (fillfactor = 20);

    alter table holds
      drop constraint holds_pkey,
      -- Empty for a hold on the whole account.
      add column wallet text not null default '',
      -- How many transfers may go out without waiting for the next probe.
      add column allowance numeric not null default 0,
      -- Only a payout that was sent after this shows that the cause has passed.
      add column failed_at timestamptz not null default now(),
      add primary key (account_id, cause, wallet);
    alter table accounts add column queries_resume_at timestamptz, add column restored_to timestamptz;
    alter table installation add column key_namespace text;
  `);
}

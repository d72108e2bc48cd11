/** The tables of format 2. Their indexes come last, since building one is far quicker than keeping it up. */

export const CREATE_TABLES = `
  create table new_transfers (like old_transfers including defaults including constraints)
    with (fillfactor = 85, autovacuum_vacuum_scale_factor = 0.02);
  alter table new_transfers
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

  create table new_events (like old_events including defaults)
    with (fillfactor = 85, autovacuum_vacuum_scale_factor = 0.02);
  alter table new_events rename column body to payload;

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
    kind text collate "C" not null
  ) with (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.01);

  create table personal_data (
    transfer_id text collate "C" not null,
    -- The key that seals the content and makes the hashes. Null: the content is plain JSON.
    key_id text,
    content text not null,
    hashes bigint[] not null
  );

  -- Double entry: amount, in major units, goes into the wallet, and out of the contra account.
  create table postings (
    id uuid not null,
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
  create function refuse_posting_change() returns trigger language plpgsql as $$
  begin
    raise exception 'postings are append-only' using errcode = 'insufficient_privilege';
  end $$;
  create trigger postings_append_only before update or delete or truncate on postings
  for each statement execute function refuse_posting_change();

  alter table refs add column refund_id text collate "C";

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
  alter table accounts add column queries_resume_at timestamptz, add column restored_to timestamptz;`;

const SWAP_TABLES = `
  do $$ declare granted record; begin
    -- Whoever could read the old tables, as a role for reports may, can read the new ones.
    for granted in
      select replace(relname, 'old_', 'new_') as name, privilege_type,
        case grantee when 0 then 'public' else grantee::regrole::text end as who
      from pg_class, aclexplode(relacl) where oid in ('old_transfers'::regclass, 'old_events'::regclass)
    loop
      execute format('grant %s on %I to %s', granted.privilege_type, granted.name, granted.who);
    end loop;
  end $$;

  drop view transfers, events;
  drop table old_transfers, old_events;
  alter table new_transfers rename to transfers;
  alter table new_events rename to events;
  alter table events alter column n add generated always as identity;
  select setval(pg_get_serial_sequence('events', 'n'), max(n)) from events;

  create trigger transfers_forward_only before update on transfers for each row
  when (old.status <> new.status and not (
    new.status in ('succeeded', 'refunded', 'reversed')
    or (new.status in ('failed', 'expired', 'cancelled') and old.status in ('initiated', 'pending', 'authorised'))
    or (new.status in ('initiated', 'pending', 'authorised') and old.status in ('initiated', 'pending'))
  ))
  execute function refuse_transition()`;

// Format 1 took these times from each instance's own clock, which may have run fast. A hold stays, and is probed at once.
const RESET_SHARED_TIMES = `
  update holds set since = least(since, now()), until = now(), probes = 0;
  delete from call_slots;
  update accounts set next_slot_at = null, leased_until = null;
  update accounts set due_at = now() where due_at > now();
  update accounts set swept_until = now() where swept_until > now();
  update vault set leased_until = null;
  update callbacks set leased_until = null where due_at is not null`;

/** What follows the copy. Each can be committed by itself. */
export const FINISHING_STEPS = [
  SWAP_TABLES,
  'alter table transfers add primary key (id)',
  'create index transfers_by_time on transfers (created_at, id)',
  // For an app's lists. The time is an expression, so that no plan can walk transfers_by_time in its place.
  `create index transfers_by_app on transfers (app_id, type, status, (created_at at time zone 'UTC'), id)`,
  `create index transfers_by_status on transfers (status, created_at) where status <> 'succeeded'`,
  'create unique index transfers_by_reference on transfers (reference, app_id, type, reference_try) where reference is not null',
  'create index transfers_by_parent on transfers (parent_id) where parent_id is not null',
  'create index transfers_by_receipt on transfers (receipt) where receipt is not null',
  'create index transfers_by_their_id on transfers (provider_reference) where provider_reference is not null',
  'create index transfers_by_batch on transfers (batch_id) where batch_id is not null',
  `create index transfers_without_receipt on transfers (account_id, amount, sent_at, id)
   where type = 'collection' and receipt is null and status in ('pending', 'succeeded', 'refunded', 'reversed')`,
  'alter table events add primary key (id), add unique (transfer_id, sequence)',
  'create unique index events_feed on events (app_id, position) where position is not null',
  'create index events_unnumbered on events (app_id, n) where position is null',
  'create index events_due on events (app_id, due_at) where due_at is not null',
  'create index events_by_time on events using brin (created_at)',
  'alter table work add primary key (transfer_id, kind)',
  'create index work_by_queue on work (account_id, class, purpose, candidates, app_id, due_at)',
  'alter table personal_data add primary key (transfer_id)',
  'create index personal_data_by_hash on personal_data using gin (hashes)',
  'alter table postings add primary key (id)',
  'create index postings_by_wallet on postings (account_id, wallet, occurred_at)',
  // Statistics that call a table empty would have it read whole as it fills.
  `do $$ begin
     if exists (select from transfers) then analyze transfers, events, work, personal_data, postings; end if;
   end $$`,
  RESET_SHARED_TIMES,
];

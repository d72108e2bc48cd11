create table if not exists remittances (
  id text primary key,
  -- What the customer asked for and was quoted. These never change, so a repeated call has the same content.
  request jsonb not null,
  quote jsonb not null,
  -- A refused call creates no transfer and no event, so the reason is kept here.
  declined text,
  trouble text
);

-- The books: one row for each event. The primary key stops an event from being booked twice.
create table if not exists entries (
  event_id text primary key,
  remittance_id text references remittances,
  sequence integer not null,
  delta numeric not null,
  transfer jsonb not null
);
create index if not exists entries_by_remittance on entries (remittance_id);

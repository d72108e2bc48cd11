/**
 * Makes room for packed values: the long columns of the large tables become `bytea`. Their values are only converted
 * here, and are packed when they are next written or sealed. Each table is rewritten in a commit of its own.
 */
import type { Knex } from 'knex';
import type { Unfinished } from './migration.js';

/** A sealed text becomes 0xff, the key's id and the sealed bytes. Any other text becomes its UTF-8. */
const toBytes = (text: string): string => `
  case when ${text} ~ '^sealed:[0-9a-f]{8}:[A-Za-z0-9+/]{36,}={0,2}$'
    then '\\xff'::bytea || decode(substr(${text}, 8, 8), 'hex') || decode(substr(${text}, 17), 'base64')
    else convert_to(${text}, 'UTF8') end`;

const fromText = (column: string): string => `alter ${column} type bytea using ${toBytes(column)}`;

/** A sealed value is a JSON string, and an unsealed one is the JSON itself. */
const fromJson = (column: string): string => `alter ${column} type bytea using ${toBytes(`(${column} #>> '{}')`)}`;

/** A new column is filled by a change of its type, which takes part in the one rewrite of the table. */
const FROM_STATE = {
  country: `state ->> 'country'`,
  network: `state -> 'routing' ->> 'network'`,
  failure_code: `state -> 'failure' ->> 'code'`,
  failure_certainty: `state -> 'failure' ->> 'certainty'`,
};
const filled = Object.entries(FROM_STATE);

/** Whole hours repeat, and an index keeps a repeated key only once. */
const hourOf = (column: string): string => `date_trunc('hour', ${column} at time zone 'UTC')`;

// The indexes are made smaller too. A hash index keeps four bytes of an id, and serves where ids are only looked up.
const STEPS = {
  transfers: `
    drop index transfers_by_folded_reference, transfers_by_app, transfers_by_time;
    alter table transfers ${filled.map(([column]) => `add ${column} text`).join()}, reset (fillfactor);
    alter table transfers ${filled.map(([column, value]) => `alter ${column} type text using ${value}`).join()},
      alter state type bytea using convert_to(state::text, 'UTF8'), ${fromText('sealed')};
    create index transfers_by_folded_reference on transfers (lower(reference)) where reference <> lower(reference);
    create index transfers_by_time on transfers (created_at);
    -- The time is an expression, so that no plan for an app's list can walk transfers_by_time in its place.
    create index transfers_by_app on transfers (app_id, type, status, (created_at at time zone 'UTC'))`,
  personal_data: `alter table personal_data ${fromText('content')}`,
  events: `
    alter table events drop constraint events_pkey, drop constraint events_transfer_id_sequence_key, reset (fillfactor);
    alter table events alter payload type bytea using convert_to(payload, 'UTF8'), ${fromText('sealed')};
    alter table events add primary key (transfer_id, sequence), add constraint events_by_id exclude using hash (id with =)`,
  callbacks: `
    drop index callbacks_by_transfer, callbacks_with_payload;
    alter table callbacks ${fromJson('call')};
    create index callbacks_by_transfer on callbacks using hash (transfer_id);
    create index callbacks_with_payload on callbacks (${hourOf('received_at')}) where call is not null`,
  history: `
    drop index history_with_payload;
    alter table history drop constraint history_pkey, replica identity full;
    alter table history ${fromText('summary')}, ${fromJson('detail')};
    create index history_by_transfer on history (transfer_id);
    create index history_with_payload on history (${hourOf('at')}) where detail is not null`,
  work: 'alter table work set (fillfactor = 90)',
  sessions: `alter table sessions alter notice type text using notice #>> '{}'`,
};

export async function up(knex: Knex, checkpoint: unknown = 0): Promise<Unfinished<number> | undefined> {
  const steps = Object.entries(STEPS);
  const done = checkpoint as number;
  const [table, statement] = steps[done] ?? [];
  if (!statement) return undefined;
  await knex.raw(statement);
  // A change of type drops the column's statistics.
  await knex.raw(`do $$ begin if exists (select from ${table}) then analyze ${table}; end if; end $$`);
  return { checkpoint: done + 1, progress: `${done + 1} of ${steps.length} tables made smaller` };
}

/** Release 0.1.0 checks no format, so the database itself has to turn it away. */
export const FENCE = `
  -- Being immutable, it raises while a statement is planned, however few rows that would touch.
  -- The release prints an error of this code as a message, and not as a stack trace.
  create function refuse_format_1() returns boolean language plpgsql immutable as $$
  begin
    raise exception 'a newer release of momogate has upgraded this database, or is upgrading it. Stop this instance, and run "momogate serve" of the newer release'
      using errcode = 'insufficient_privilege';
  end $$;

  -- These views give way to the new tables, whose columns fit none of its statements that send, store or deliver.
  alter table transfers rename to old_transfers;
  alter table events rename to old_events;
  create view transfers as select * from old_transfers where refuse_format_1();
  create view events as select * from old_events where refuse_format_1();

  -- Only that release makes this table. Its keys have no namespace, and must come out the same after a restore.
  alter table installation add column key_namespace text;
  update installation set key_namespace = '' where to_regclass('knex_migrations') is not null;

  -- It reads this first whenever it starts.
  drop table if exists knex_migrations, knex_migrations_lock;
  create view knex_migrations as select 0 as id, '' as name where refuse_format_1();

  -- While it runs it claims sweeps and callbacks, which it alone does in these words. Its log then gives the cause.
  create function refuse_format_1_claim() returns trigger language plpgsql as $$
  begin
    if strpos(current_query(), 'set leased_until = $4' || chr(10)) > 0 then
      execute 'select refuse_format_1()';
    end if;
    return null;
  end $$;
  create trigger not_format_1 before update of leased_until on accounts
  for each statement execute function refuse_format_1_claim();
  create trigger not_format_1 before update of leased_until on callbacks
  for each statement execute function refuse_format_1_claim();`;

/** The queries that find each kind of alert condition. Low float has its own, in float/worker.ts. */
import { isFetched, isSwept } from '../accounts/lists.js';
import type { Sql } from '../db/database.js';
import { HOUR, iso } from '../domain/time.js';
import { CASE_KINDS, type CaseKind } from '../domain/transfer/case-kinds.js';
import type { Gateway } from '../runtime/gateway.js';
import type { AlertData, AlertKind, Condition } from './conditions.js';

/**
 * Lists the current conditions of one kind. A condition that had begun and is no longer listed has ended. `begun` holds
 * the keys, as `KIND:SUBJECT`, of those that have been announced.
 */
export type Watcher = (sql: Sql, gateway: Gateway, begun: Set<string>) => Promise<Condition[]>;

/** These kinds of case are announced by alerts of their own. */
const ALERTED_OTHERWISE: CaseKind[] = ['provider_unavailable', 'float_low', 'statement_break', 'delivery_failed'];

const HOLDS_IN_WORDS: Record<string, string> = {
  provider_unavailable: 'the provider is not taking requests',
  provider_float_low: 'the balance is too low',
  configuration_error: 'the provider refuses the credentials or permissions',
};

const active = (kind: AlertKind, subject: string, data: AlertData): Condition => ({
  kind,
  subject,
  holds: true,
  data,
});

const heldAccounts: Watcher = async (sql, { setup }) => {
  const rows = await sql.query<{ provider: string; cause: string }>(
    'select distinct on (account_id) account_id as provider, cause from holds where account_id = any($1) order by account_id, since',
    [[...setup.accounts.keys()]],
  );
  return rows.map(({ provider, cause }) => {
    const summary = `Transfers through ${provider} are waiting: ${HOLDS_IN_WORDS[cause] ?? cause}.`;
    return active('provider', provider, { provider, cause, summary });
  });
};

const openCases: Watcher = async (sql) => {
  const rows = await sql.query<{ provider: string; kind: CaseKind; count: number }>(
    'select account_id as provider, kind, count(*)::int from cases where closed_at is null and kind <> all($1) group by 1, 2',
    [ALERTED_OTHERWISE],
  );
  return rows.map(({ provider, kind, count }) => {
    const summary = `${CASE_KINDS[kind]}: ${count} open${provider && ` at ${provider}`}.`;
    return active('case', `${provider}:${kind}`, { provider: provider || null, kind, count, summary });
  });
};

const waitingDecisions: Watcher = async (sql) => {
  const rows = await sql.query<{ id: string; provider: string; transfer_id: string | null }>(`
    select d.id::text, t.account_id as provider, d.transfer_id
    from decisions d join transfers t on t.id = d.transfer_id where d.state = 'proposed'
    union all
    select 'entry ' || id, account_id, null from float_entries where state = 'proposed'`);
  const batches = await sql.query<{ id: string }>(`select id from batches where status = 'awaiting_approval'`);
  const ofBatches = batches.map(({ id }) =>
    active('decision', id, { provider: null, batch_id: id, summary: `Batch ${id} needs an operator's approval.` }),
  );
  const ofOthers = rows.map(({ id, provider, transfer_id }) => {
    const what = transfer_id ? `A decision on ${transfer_id}` : `Float ${id}`;
    return active('decision', id, {
      provider,
      transfer_id,
      summary: `${what} at ${provider} needs a second operator.`,
    });
  });
  return [...ofOthers, ...ofBatches];
};

/**
 * An app counts as failing only after 12 times its first retry delay, so that a routine restart raises no alert. The
 * condition ends once none of its refused events is still waiting.
 */
const failingApps: Watcher = async (sql, { setup, clock }, begun) => {
  const conditions: Condition[] = [];
  for (const { id: app, webhook } of setup.apps.values()) {
    if (!webhook) continue;
    const before = begun.has(`app:${app}`) ? 'infinity' : iso(clock() - 12 * webhook.first_retry_after);
    const failing = await sql.query(
      'select from events where app_id = $1 and due_at is not null and failing_since < $2 limit 1',
      [app, before],
    );
    const summary = `${app} is not accepting events. They are kept, and tried again.`;
    if (failing.length > 0) conditions.push(active('app', app, { provider: null, app, summary }));
  }
  return conditions;
};

// A statement is overdue `statement_within` after the last import. Without that setting, the limit is twice the longest
// gap between the last few imports.
const OVERDUE = `
  select id as provider, last from unnest($1::text[], $2::float8[]) account (id, within_ms), lateral (
    select max(last) as last, case when count(*) >= 3 then 2 * max(day - before) end as usual from (
      select *, lag(day) over (order by day) as before from (
        select date_trunc('day', started_at, 'UTC') as day, max(started_at) as last from statement_imports
        where account_id = account.id and summary is not null and undone_at is null group by 1 order by 1 desc limit 7
      ) days
    ) gaps
  ) imports
  where coalesce(last + coalesce(within_ms * interval '1 ms', usual) < $3, id = any($4) and last is null)`;

const unfetchedStatements: Watcher = async (sql, { setup, clock }) => {
  const rows = await sql.query<{ provider: string; day: Date }>(
    `select account_id as provider, min(starts_at) as day from statement_fetches
     where account_id = any($1) and due_at is not null and stage in ('fetch', 'match') and overdue_at < $2 group by 1`,
    [[...setup.accounts.values()].filter(isFetched).map(({ id }) => id), new Date(clock())],
  );
  return rows.map(({ provider, day }) => {
    const summary = `The statement of ${provider} from ${iso(+day)} has not been fetched. \`momogate statements fetch\` shows why.`;
    return active('statement_due', provider, { provider, from: iso(+day), summary });
  });
};

const failingSweeps: Watcher = async (sql, { setup, clock }) => {
  const rows = await sql.query<{ provider: string }>(
    'select id as provider from accounts where id = any($1) and sweep_failures > 0 and swept_until < $2',
    [[...setup.accounts.values()].filter(isSwept).map(({ id }) => id), new Date(clock() - 2 * HOUR)],
  );
  return rows.map(({ provider }) => {
    const summary = `The lists of ${provider} cannot be read, so a lost callback is found late. Check the key's permissions.`;
    return active('sweep', provider, { provider, summary });
  });
};

const overdueStatements: Watcher = async (sql, { setup, clock }, begun) => {
  const accounts = [...setup.accounts.values()]
    .filter((account) => account.config.enabled && (account.config.statement_within || !isFetched(account)))
    .map(({ config }) => config);
  const ids = accounts.map(({ id }) => id);
  // An account with no import on record is overdue if it sets `statement_within`, or if it was already overdue when
  // retention removed its last import.
  const awaited = accounts.filter(({ id, statement_within }) => statement_within ?? begun.has(`statement_due:${id}`));
  const rows = await sql.query<{ provider: string; last: Date | null }>(OVERDUE, [
    ids,
    accounts.map(({ statement_within }) => statement_within),
    new Date(clock()),
    awaited.map(({ id }) => id),
  ]);
  return rows.map(({ provider, last }) => {
    const last_import_at = last && iso(+last);
    const summary = `No statement of ${provider} has been imported${last ? ` since ${last_import_at}` : ''}.`;
    return active('statement_due', provider, { provider, last_import_at, summary });
  });
};

export const WATCHERS: Partial<Record<AlertKind, Watcher>> = {
  provider: heldAccounts,
  case: openCases,
  decision: waitingDecisions,
  app: failingApps,
  statement_due: async (...given) => [...(await unfetchedStatements(...given)), ...(await overdueStatements(...given))],
  sweep: failingSweeps,
};

/**
 * Compares the conditions that hold now with those already announced, and queues an alert for each difference. It works
 * from the database, so a crash between a change and its alert loses nothing.
 */
import { iso, SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { type AlertData, type AlertKind, type Condition, setAlert } from './conditions.js';
import { WATCHERS } from './watchers.js';

/** A provider that answers for a moment in the middle of an outage has not recovered. */
const ENDS_AFTER: Partial<Record<AlertKind, number>> = { provider: 10 * SECOND };

type Begun = { key: string; kind: AlertKind; data: AlertData; since: Date; seen_at: Date };

function endOf({ key, kind, data, since }: Begun): Condition {
  const summary = `This is over: ${data.summary}`;
  return { kind, subject: key.slice(kind.length + 1), holds: false, data: { ...data, since: iso(+since), summary } };
}

/** A lock lets only one instance check at a time, so that none acts on an older view than another's. */
export async function watchConditions(gateway: Gateway, more: typeof WATCHERS): Promise<void> {
  if (gateway.setup.config.alerts.length === 0) return;
  const watchers = { ...WATCHERS, ...more };
  await gateway.database.transaction(async (sql) => {
    const [lock] = await sql.query<{ held: boolean }>(
      `select pg_try_advisory_xact_lock(hashtext('alerts'), 0) as held`,
    );
    if (!lock?.held) return;
    const begun = await sql.query<Begun>('select * from alert_conditions where kind = any($1)', [
      Object.keys(watchers),
    ]);
    const keys = new Set(begun.map(({ key }) => key));
    const listed = new Set<string>();
    for (const watcher of Object.values(watchers)) {
      for (const condition of await watcher(sql, gateway, keys)) {
        const key = `${condition.kind}:${condition.subject}`;
        listed.add(key);
        if (condition.holds !== keys.has(key)) await setAlert(gateway, condition, sql);
      }
    }
    const now = gateway.clock();
    // Delivery gives an alert up after 3 days, so any older one is for a destination that is no longer configured.
    await sql.query(`delete from alert_outbox where created_at < $1::timestamptz - interval '4 days'`, [new Date(now)]);
    for (const one of begun) {
      const delay = ENDS_AFTER[one.kind] ?? 0;
      if (!listed.has(one.key)) {
        if (now - +one.seen_at >= delay) await setAlert(gateway, endOf(one), sql);
      } else if (delay > 0) {
        await sql.query('update alert_conditions set seen_at = $2 where key = $1', [one.key, new Date(now)]);
      }
    }
  });
}

/**
 * An alert announces that a condition, such as low float, has begun or ended. Current conditions are stored, so that
 * each change is announced only once.
 */
import { randomUUID } from 'node:crypto';
import { type Sql, storableJson } from '../db/database.js';
import { digest } from '../domain/ids.js';
import { iso } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';

/** Each kind of condition, with the type and the headline of its two alerts. */
export const ALERTS = {
  float: { begins: ['float.low', 'Float is low'], ends: ['float.recovered', 'Float has recovered'] },
  provider: { begins: ['provider.held', 'Transfers are held'], ends: ['provider.recovered', 'Transfers go out again'] },
  case: { begins: ['case.opened', 'A case needs an operator'], ends: ['case.cleared', 'Cases are cleared'] },
  decision: { begins: ['decision.waiting', 'A decision waits'], ends: ['decision.ended', 'A decision is settled'] },
  statement: { begins: ['statement.untied', 'A statement does not tie'], ends: ['statement.tied', 'A statement ties'] },
  statement_due: {
    begins: ['statement.overdue', 'A statement has not come'],
    ends: ['statement.arrived', 'A statement has come'],
  },
  sweep: {
    begins: ['sweep.failing', "A provider's lists cannot be read"],
    ends: ['sweep.recovered', 'Lists are read again'],
  },
  app: { begins: ['app.failing', "An app's endpoint is failing"], ends: ['app.recovered', 'An app has recovered'] },
} as const;

export type AlertKind = keyof typeof ALERTS;

/**
 * Alerts leave the gateway, so they carry only ids, counts, sums and the gateway's own wording. A case's summary or a
 * provider's message could name a person.
 */
export type AlertData = { provider: string | null; summary: string } & Record<string, string | number | boolean | null>;

export type Alert = { id: string; type: string; timestamp: string; data: AlertData };

/** `subject` distinguishes conditions of the same kind. It is usually an account's id. */
export type Condition = { kind: AlertKind; subject: string; holds: boolean; data: AlertData };

/** A URL can be a secret, so only its hash is stored. */
export const destinationOf = ({ url }: { url: string }): string => digest('alert', url);

export const destinationsOf = ({ setup }: Gateway): string[] => [...new Set(setup.config.alerts.map(destinationOf))];

const queueIfChanged = (change: string) => `
  with changed as (${change} returning 1)
  insert into alert_outbox (destination, condition, payload, created_at, due_at)
  select destination, $1, $2, $3, $3 from changed, unnest($4::text[]) destination`;

const BEGIN = queueIfChanged('insert into alert_conditions values ($1, $5, $6, $3, $3) on conflict do nothing');
const END = queueIfChanged('delete from alert_conditions where key = $1');

/**
 * Records whether a condition holds, and queues an alert only if that has changed. Several instances can therefore
 * report the same condition. Pass a transaction as `sql` to store the alert together with the change that caused it.
 */
export async function setAlert(gateway: Gateway, condition: Condition, sql: Sql = gateway.database): Promise<void> {
  const { kind, subject, holds, data } = condition;
  const destinations = destinationsOf(gateway);
  // The condition is not stored while there is no destination, so that it is announced once one is configured.
  if (holds && destinations.length === 0) return;
  const now = gateway.clock();
  const [type] = ALERTS[kind][holds ? 'begins' : 'ends'];
  const alert: Alert = { id: `alr_${randomUUID().replaceAll('-', '')}`, type, timestamp: iso(now), data };
  const values = [`${kind}:${subject}`, storableJson(alert), new Date(now), destinations];
  await (holds ? sql.query(BEGIN, [...values, kind, storableJson(data)]) : sql.query(END, values));
}

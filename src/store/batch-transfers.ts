/** SQL about why a batch's transfers failed, which is kept in their state. */

/** `table` is the name that the statement gives `transfers`. */
export const failureOf = (table: string): string => `(${table}.state -> 'failure')`;

/** The ids of the batch's payouts that may be tried again. One that somebody cancelled, or that has an open case, may not. */
export const certainlyFailedIn = (parameter: string): string => `
  select id from transfers t where batch_id = ${parameter} and status in ('failed', 'expired')
    and ${failureOf('t')} ->> 'certainty' in ('not_sent', 'confirmed')
    and not exists (select from cases where transfer_id = t.id and closed_at is null)`;

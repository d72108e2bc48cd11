/** SQL for the ids of a batch's payouts that may be tried again. One that was cancelled, or has an open case, may not. */
export const certainlyFailedIn = (parameter: string): string => `
  select id from transfers t where batch_id = ${parameter} and status in ('failed', 'expired')
    and failure_certainty in ('not_sent', 'confirmed')
    and not exists (select from cases where transfer_id = t.id and closed_at is null)`;

import type { Sql } from '../db/database.js';
import type { FailureCode } from '../domain/failure.js';

export type Cause = { account: string; code: FailureCode; count: number };

/** Why the transfers that started since this time went unpaid, the commonest cause first. */
export const failureCauses = (sql: Sql, since: Date): Promise<Cause[]> =>
  sql.query(
    `select account_id as account, failure_code as code, count(*)::int as count from transfers
     where created_at >= $1 and status in ('failed', 'expired', 'cancelled') and not provisional
       and failure_code is not null group by 1, 2 order by count desc, code`,
    [since],
  );

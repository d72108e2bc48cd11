/** Pauses and resumes sending. One operator is enough, because nothing is lost while transfers wait. */
import type { Pause } from '../accounts/standing.js';
import type { Sql } from '../db/database.js';
import type { Gateway } from '../runtime/gateway.js';
import { audit } from './audit.js';

export const PURPOSES = { collection: 'Collections', outgoing: 'Payouts and refunds' };

/** What is paused. A scope without a `purpose` is the whole account. */
export type Scope = Pause | { purpose?: undefined; account: string };

export function describeScope(scope: Scope): string {
  if (!scope.purpose) return `Everything at ${scope.account}`;
  return `${PURPOSES[scope.purpose]} ${scope.account ? `at ${scope.account}` : `in ${scope.currency}, at every account`}`;
}

export async function setPaused(gateway: Gateway, scope: Scope, paused: boolean, by: string, reason: string | null) {
  const { holds } = gateway.gate;
  await audit(gateway, { actor: by, action: paused ? 'paused' : 'resumed', summary: describeScope(scope), reason });
  if (scope.purpose) await holds.setPause(scope, paused ? by : undefined);
  else await holds[paused ? 'pause' : 'resume'](scope.account);
}

export const listPauses = (sql: Sql): Promise<(Pause & { by: string; since: Date })[]> =>
  sql.query('select purpose, account_id as account, currency, paused_by as by, since from pauses order by since');

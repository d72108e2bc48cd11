/** Decides how often to sweep an account whose sweep lists only changes to paid transfers. */
import type { Account } from '../accounts/account.js';
import { DAY, HOUR } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';

/** Counting stops here, because an account this busy can afford the shortest pause. */
const BUSY_DAY = 20_000;

export async function isWatchingAny({ database }: Gateway, account: Account): Promise<boolean> {
  const watched = await database.query(`select from work where account_id = $1 and class = 'watch' limit 1`, [
    account.id,
  ]);
  return watched.length > 0;
}

export const longestPause = ({ setup }: Gateway) => Math.min(HOUR, 4 * setup.policy.maxIntervalMs);

/** A quiet account is swept less often, so that its sweeps cost about half a call for each transfer. */
export async function affordablePause(gateway: Gateway, account: Account, calls: number): Promise<number> {
  const [day] = await gateway.database.query<{ transfers: number }>(
    `select count(*)::int as transfers from (
       select from transfers where account_id = $1 and created_at > $2 limit ${BUSY_DAY}) recent`,
    [account.id, new Date(gateway.clock() - DAY)],
  );
  return Math.min(longestPause(gateway), (2 * calls * DAY) / (day?.transfers || 1));
}

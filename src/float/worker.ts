import type { Condition } from '../alerts/conditions.js';
import { watchConditions } from '../alerts/watch.js';
import type { Watcher } from '../alerts/watchers.js';
import { HOUR, MINUTE } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import type { Worker } from '../worker/claim-loop.js';
import { repeat } from '../worker/repeat.js';
import { sumInWords } from './figures.js';
import { isLow, type Position, presentPosition, readPositions } from './positions.js';
import { keepStoredBalances } from './readings.js';
import { rollUp } from './roll-up.js';

function summaryOf({ account, wallet, available = 0n, timeLeftMs }: Position): string {
  const has = `The ${wallet} wallet of ${account} has ${sumInWords(available, wallet)} left after the payouts under way`;
  if (!timeLeftMs) return `${has}.`;
  const left = timeLeftMs < 2 * HOUR ? `${Math.ceil(timeLeftMs / MINUTE)} min` : `${Math.round(timeLeftMs / HOUR)} h`;
  return `${has}, which lasts about ${left} at the usual rate.`;
}

const lowFloat: Watcher = async (sql, gateway, begun) => {
  const positions = await readPositions(sql, [...gateway.setup.accounts.values()], gateway.clock());
  return positions.map((position): Condition => {
    const subject = `${position.account}:${position.wallet}`;
    const holds = gateway.account(position.account).config.enabled && isLow(position, begun.has(`float:${subject}`));
    return { kind: 'float', subject, holds, data: { ...presentPosition(position), summary: summaryOf(position) } };
  });
};

/** Keeps the wallets' totals and readings up to date, and then checks every alert condition. */
export function floatWorker(gateway: Gateway): Worker {
  return repeat(
    async () => {
      await rollUp(gateway.database, gateway.clock());
      await keepStoredBalances(gateway);
      await watchConditions(gateway, { float: lowFloat });
    },
    (error) => gateway.report('Watching the float', error),
  );
}

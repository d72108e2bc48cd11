/**
 * Which of an account's look-ups are down, as this instance has found. They are kept apart from the account's circuit,
 * since one bank's look-up is often down while payouts, and the other banks' look-ups, go on.
 */
import type { Account } from '../accounts/account.js';
import { backoff, SECOND } from '../domain/time.js';

const LONGEST_PAUSE = 30 * SECOND;

type Outage = { until: number; tries: number };

const outages = new WeakMap<Account, Map<string, Outage>>();

export const isDown = (account: Account, lookUp: string): boolean =>
  (outages.get(account)?.get(lookUp)?.until ?? 0) > performance.now();

export function recordLookUp(account: Account, lookUp: string, wasAnswered: boolean): void {
  const own = outages.get(account) ?? new Map<string, Outage>();
  outages.set(account, own);
  if (wasAnswered) own.delete(lookUp);
  // Calls that fail together count once.
  else if (!isDown(account, lookUp)) {
    const tries = own.get(lookUp)?.tries ?? 0;
    own.set(lookUp, { until: performance.now() + backoff(SECOND, tries, LONGEST_PAUSE), tries: tries + 1 });
  }
}

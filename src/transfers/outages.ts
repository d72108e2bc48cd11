/**
 * Which of an account's look-ups are down, as this instance has found. They are kept apart from the account's circuit,
 * since one bank's look-up is often down while payouts, and the other banks' look-ups, go on.
 */
import type { Account } from '../accounts/account.js';
import { backoff, SECOND } from '../domain/time.js';

const LONGEST_PAUSE = 30 * SECOND;

/** How long a probe has to get from its queue to the provider, before another is let through. */
const PROBE_LEAD = SECOND;

type Outage = { until: number; tries: number; nextProbeAt?: number };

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

/**
 * How many payouts that wait for this look-up may leave their queue. During an outage, one at a time goes as a probe.
 */
export function takeTickets(account: Account, lookUp: string): number {
  const outage = outages.get(account)?.get(lookUp);
  if (!outage) return Infinity;
  if ((outage.nextProbeAt ?? 0) > performance.now()) return 0;
  outage.nextProbeAt = performance.now() + PROBE_LEAD;
  return 1;
}

/** A probe counts as failed until it is answered, so that the others wait, or go to a fallback, while it hangs. */
export function beginLookUp(account: Account, lookUp: string): void {
  if (outages.get(account)?.has(lookUp)) recordLookUp(account, lookUp, false);
}

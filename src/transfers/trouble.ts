/** Why a route should pass over an account for now. A stale or missing answer costs only a worse choice. */
import type { Account } from '../accounts/account.js';
import type { Closure } from '../adapter/contract.js';
import { within } from '../db/within.js';
import type { FailureCode } from '../domain/failure.js';
import { networkCode } from '../domain/networks.js';
import { MINUTE, SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';
import { type RecentPayout, recentPayouts } from '../store/recent-payouts.js';
import { fetchClosures } from './lookups.js';
import type { Counterparty } from './reach.js';

/** A low float and wrong settings are left out: they hold the account's queue, which passes it over too. */
const PROVIDERS_FAULTS: FailureCode[] = [
  'provider_error',
  'provider_unavailable',
  'declined_by_provider',
  'deadline_passed',
];

const JUDGED = 5;
const TOO_MANY = 3;
/** How long a bad payout counts against its account, from the time when it could have hung. */
const MEMORY = 5 * MINUTE;
/** A payout hangs once it has been pending for this many times `reconcile.first_after`. */
const HANGS_AFTER = 6;
const PATIENCE = 500;

/**
 * A cache with one value for each key, refreshed in the background. A caller waits, briefly, only for a very stale
 * value.
 */
function renewed<Key extends object, Value>(none: Value) {
  const readings = new WeakMap<Key, { value: Value; at: number; next?: Promise<unknown> | undefined }>();
  return async (key: Key, freshMs: number, read: () => Promise<Value>): Promise<Value> => {
    const reading = readings.get(key) ?? { value: none, at: -Infinity };
    readings.set(key, reading);
    const age = performance.now() - reading.at;
    if (age > freshMs) {
      reading.next ??= read()
        .catch(() => none)
        .then((value) => Object.assign(reading, { value, at: performance.now(), next: undefined }));
      if (age > 2 * freshMs) await within<unknown>(PATIENCE, reading.next, () => undefined);
    }
    return reading.value;
  };
}

const laneOf = (account: string, country?: string | null, network?: string | null) =>
  `${account} ${country ?? ''} ${network ?? ''}`;

/** How many of each lane's latest payouts went badly. A customer's own decline says nothing either way. */
function badByLane(payouts: RecentPayout[], hungBefore: number): Map<string, number> {
  const verdicts = new Map<string, boolean[]>();
  for (const { account, country, network, status, failure, sentAt } of payouts) {
    const isBad = status === 'pending' ? +sentAt < hungBefore : PROVIDERS_FAULTS.some((code) => code === failure);
    const lane = laneOf(account, country, network);
    const earlier = verdicts.get(lane) ?? [];
    if ((isBad || status === 'succeeded') && earlier.length < JUDGED) verdicts.set(lane, [...earlier, isBad]);
  }
  return new Map([...verdicts].map(([lane, latest]) => [lane, latest.filter(Boolean).length]));
}

const latestRecord = renewed<Gateway, Map<string, number>>(new Map());
const latestClosures = renewed<Account, Closure[]>([]);

async function failing(gateway: Gateway, { id }: Account, { country, network }: Counterparty) {
  const { firstAfterMs } = gateway.setup.policy;
  const record = await latestRecord(gateway, Math.min(2 * SECOND, firstAfterMs), async () => {
    const hungBefore = gateway.clock() - HANGS_AFTER * firstAfterMs;
    return badByLane(await recentPayouts(gateway.database, hungBefore - MEMORY, hungBefore), hungBefore);
  });
  const bad = record.get(laneOf(id, country, network)) ?? 0;
  return bad >= TOO_MANY ? `${bad} of its latest payouts to ${network ?? 'banks'} failed or hang` : undefined;
}

async function closed(gateway: Gateway, account: Account, { type, country, network }: Counterparty) {
  if (account.provider.closures === undefined) return undefined;
  const freshMs = Math.min(MINUTE, gateway.setup.policy.maxIntervalMs);
  const closures = await latestClosures(account, freshMs, () => fetchClosures(gateway, account));
  const isThisOne = (one: Closure) =>
    one.operation === type && one.country === country && networkCode(country, one.network) === network;
  return closures.some(isThisOne) ? `its provider reports ${network} as closed` : undefined;
}

export const troubleAt = async (gateway: Gateway, account: Account, other: Counterparty): Promise<string | undefined> =>
  (await closed(gateway, account, other)) ?? (other.type === 'payout' ? failing(gateway, account, other) : undefined);

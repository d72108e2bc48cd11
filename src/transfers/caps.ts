import type { AppConfig } from '../config/schema.js';
import { Problem } from '../domain/problem.js';
import { usageKey, type UsageOf } from '../domain/settlement/daily-usage.js';
import type { Draft } from '../domain/transfer/draft.js';
import { inWords, type Transfer } from '../domain/transfer/transfer.js';
import type { Gateway } from '../runtime/gateway.js';
import { startDailyUsage } from '../store/daily-usage.js';
import { requestedMinor } from './requests.js';

/** The lowest cap of this kind that applies to the transfer. */
export function capOn(
  app: AppConfig,
  { type, currency }: Pick<Transfer, 'type' | 'currency'>,
  kind: 'per_transfer' | 'per_day',
): bigint | undefined {
  const limits = app.caps.flatMap((cap) => (cap.type === type && cap.currency === currency ? (cap[kind] ?? []) : []));
  return limits
    .map((limit) => (/[1-9]/.test(limit) ? requestedMinor(limit, currency) : 0n))
    .toSorted((a, b) => (a < b ? -1 : 1))[0];
}

export function checkTransferCap(app: AppConfig, transfer: Transfer): void {
  const cap = capOn(app, transfer, 'per_transfer');
  if (cap === undefined || transfer.amount <= cap) return;
  throw new Problem(
    'amount_cap_exceeded',
    `One ${transfer.type} of this app may be at most ${inWords(transfer, cap)}.`,
  );
}

/** Thrown by the day's first start under a cap. `withDailyUsage` catches it, counts the day's total and tries again. */
class DayNotCounted extends Error {}

/** Refuses a transfer that would pass the cap. The commit checks that again, against starts on other instances. */
export function checkDailyCap(draft: Draft, transfer: Transfer, cap: bigint): void {
  const key = usageKey(transfer, draft.now);
  const used = draft.usageOf(key);
  if (used === undefined) throw new DayNotCounted();
  if (used + transfer.amount > cap) {
    const figures = `${inWords(transfer, cap)} in a UTC day, and ${inWords(transfer, used)} is used`;
    throw new Problem('amount_cap_exceeded', `This app's ${transfer.type}s may add up to ${figures}.`);
  }
  draft.caps.set(key, cap);
}

const counting = new WeakMap<Gateway, Promise<void>>();

/** Runs a start that may check a daily cap. Only one total is counted at a time, so counting cannot fill the pool. */
export async function withDailyUsage<Result>(
  gateway: Gateway,
  of: UsageOf,
  start: () => Promise<Result>,
): Promise<Result> {
  for (;;) {
    try {
      return await start();
    } catch (error) {
      if (!(error instanceof DayNotCounted)) throw error;
    }
    const count =
      counting.get(gateway) ??
      startDailyUsage(gateway.database, of, gateway.clock()).finally(() => counting.delete(gateway));
    counting.set(gateway, count);
    await count;
  }
}

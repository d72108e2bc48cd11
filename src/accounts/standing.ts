/** What holds up an account's queues. */
import type { WaitingReason } from '../domain/transfer/transfer.js';
import type { Purpose } from '../domain/work/jobs.js';

/** Most providers report these only after accepting a payout, so only a paid payout shows that they are over. */
export const LATE_CAUSES = ['provider_float_low', 'configuration_error'] as const;
export const HOLD_CAUSES = ['provider_unavailable', ...LATE_CAUSES] as const;

export type LateCause = (typeof LATE_CAUSES)[number];
type HoldCause = (typeof HOLD_CAUSES)[number];

/** The `wallet` of a hold that covers all of an account's wallets. */
export const EVERY_WALLET = '';

export type HoldKey = { account: string; cause: HoldCause; wallet: string };

/** A stopped queue, from which only probes go out. `tickets` is how many may go out now. */
export type Hold = HoldKey & { since: number; ageMs: number; probes: number; tickets: number };

/**
 * A pause on the first sends of one operation. Either `account` or `currency` is empty. One on a currency stops a
 * corridor: it holds at every account, so no fallback can take the transfers.
 */
export type Pause = { purpose: 'collection' | 'outgoing'; account: string; currency: string };

export type Standing = {
  /** The whole account. */
  paused: boolean;
  pauses: Pause[];
  /** The provider has told us to slow down, so status queries wait. */
  throttled: boolean;
  /** Queries were throttled in the last few seconds, so they are probably using up the provider's whole limit. */
  atLimit: boolean;
  /** The time of the backup, from `momogate recover` until the account is resumed. */
  restoredTo?: number | undefined;
  holds: Hold[];
};

export const reasonOfHold = ({ cause }: Hold): WaitingReason =>
  cause === 'configuration_error' ? 'provider_unavailable' : cause;

/** The holds that stop this kind of call. If no wallet is given, a hold on any wallet counts. */
export function holdsOn({ holds }: Standing, purpose: Purpose, wallet?: string): Hold[] {
  if (purpose === 'collection') return holds.filter(({ cause }) => cause === 'provider_unavailable');
  if (purpose !== 'outgoing') return [];
  return holds.filter((hold) => wallet === undefined || hold.wallet === wallet || hold.wallet === EVERY_WALLET);
}

/** A wallet's id starts with its currency. */
const isPaused = ({ paused, pauses }: Standing, purpose: Purpose, wallet = ''): boolean =>
  paused || pauses.some((pause) => pause.purpose === purpose && wallet.startsWith(pause.currency));

function firstObstacle(
  standing: Standing,
  purpose: Purpose,
  wallet: string | undefined,
  holds: Hold[],
): WaitingReason | undefined {
  if (purpose === 'query') return standing.throttled ? 'rate_limited' : undefined;
  return isPaused(standing, purpose, wallet) ? 'provider_paused' : holds[0] && reasonOfHold(holds[0]);
}

/** Why calls of this kind are not going out freely, though a probe may. */
export const hindrance = (standing: Standing, purpose: Purpose, wallet?: string): WaitingReason | undefined =>
  firstObstacle(standing, purpose, wallet, holdsOn(standing, purpose, wallet));

/** Why not even one call of this kind may go out now. */
export function obstacle(standing: Standing, purpose: Purpose, wallet?: string): WaitingReason | undefined {
  const closed = holdsOn(standing, purpose, wallet).filter(({ tickets }) => tickets === 0);
  return firstObstacle(standing, purpose, wallet, closed);
}

import type { AccountConfig } from '../config/load.js';
import type { Sql } from '../db/database.js';
import { TAKEOVER_GRACE } from '../domain/sending/mark.js';
import { backoff, type Clock, MINUTE, SECOND } from '../domain/time.js';
import { mainAttempt, type Policy, type Transfer, type WaitingReason, walletId } from '../domain/transfer/transfer.js';
import type { Purpose } from '../domain/work/jobs.js';
import { Holds } from './holds.js';
import { type Hold, holdsOn, LATE_CAUSES, obstacle, reasonOfHold } from './standing.js';
import { Throttle } from './throttle.js';

/**
 * What a send showed of the provider. A probe that finds it `unreachable` or `throttled` loses only time, but one that
 * finds it `sick` or `misconfigured` can cost a transfer, so those two are probed less often.
 */
export type Health =
  | { state: 'well' }
  | {
      state: 'unreachable' | 'throttled' | 'sick' | 'misconfigured';
      detail: string;
      retryAfterMs?: number | undefined;
    };

/** `done` without a health means that nothing was sent. */
export type Permit = { done(health?: Health): Promise<void> };

const FAILURES_TO_TRIP = 5;
const LONGEST_HOLD = { unreachable: 5 * SECOND, throttled: 5 * SECOND, sick: 2 * MINUTE, misconfigured: 2 * MINUTE };

const isCircuit = ({ cause }: Hold): boolean => cause === 'provider_unavailable';

/** Every call to a provider passes here: pauses, the circuit breaker, holds on payouts, and rate and concurrency limits. */
export class Gate {
  readonly holds: Holds;
  private readonly throttle: Throttle;
  /** Failed sends less successful ones, on this instance. */
  private readonly failures = new Map<string, number>();

  constructor(
    sql: Sql,
    clock: Clock,
    private readonly policy: () => Policy,
    private readonly onReopened: () => void,
  ) {
    this.holds = new Holds(sql, clock);
    this.throttle = new Throttle(sql);
  }

  /** Resolves with a permit for one call, or with the reason why the call must wait. */
  async acquire(
    account: AccountConfig,
    purpose: Purpose,
    patienceMs: number,
    wallet?: string,
  ): Promise<Permit | WaitingReason> {
    const { id } = account;
    const blocked = obstacle(await this.holds.of(id), purpose, wallet);
    if (blocked) return blocked;
    const leaseMs = this.policy().providerTimeoutMs + TAKEOVER_GRACE;
    const leave = await this.throttle.enter(account, patienceMs, leaseMs);
    if (!leave) return 'rate_limited';

    const probing: Hold[] = [];
    const permit: Permit = {
      done: async (health) => {
        await leave();
        if (health) await this.learn(id, health, probing.some(isCircuit));
        else for (const hold of probing) await this.holds.returnTicket(hold);
      },
    };
    // Waiting for a turn takes time, in which the account may have been paused or held.
    const refusal = await this.takeTickets(id, purpose, wallet, leaseMs, probing).catch(async (error: unknown) => {
      await leave();
      throw error;
    });
    if (refusal) await permit.done();
    return refusal ?? permit;
  }

  /** Holds or reopens the outgoing queue by how payouts end. Otherwise a wrong password would fail the whole queue. */
  async watchOutcome(transfer: Transfer): Promise<void> {
    const { id, type, account, currency, status, failure, outcomeSource } = transfer;
    const { wallet: name, state, sends } = mainAttempt(transfer);
    const wallet = walletId(currency, name);
    const cause = LATE_CAUSES.find((late) => late === failure?.code);
    // An outright refusal counts towards the circuit breaker instead. A refund's failure does not count, since an
    // account can lack the permission to refund and still pay out.
    const wasAccepted = outcomeSource !== 'reply' || state === 'acknowledged';
    const mayFailAll = cause === 'provider_float_low' || (type === 'payout' && wasAccepted);
    if (status === 'failed' && cause && mayFailAll) return this.holds.holdOutgoing(account, cause, wallet);

    const sentAt = sends.lastAt ?? 0;
    for (const hold of holdsOn(await this.holds.of(account), 'outgoing', wallet)) {
      if (isCircuit(hold) || sentAt < hold.since) continue;
      if (status === 'failed') await this.holds.returnTicket(hold);
      else await this.holds.widen(hold, sentAt, `${id} was paid, and no payout is left waiting.`);
      this.onReopened();
    }
  }

  private async takeTickets(id: string, purpose: Purpose, wallet: string | undefined, leaseMs: number, taken: Hold[]) {
    const standing = await this.holds.of(id);
    const blocked = obstacle(standing, purpose, wallet);
    if (blocked) return blocked;
    for (const hold of holdsOn(standing, purpose, wallet)) {
      if (!(await this.holds.takeTicket(hold, leaseMs))) return reasonOfHold(hold);
      taken.push(hold);
    }
    return undefined;
  }

  private async learn(id: string, health: Health, isProbe: boolean): Promise<void> {
    const hold = (await this.holds.of(id)).holds.find(isCircuit);
    const failures = this.failures.get(id) ?? 0;
    if (health.state === 'well') {
      this.failures.set(id, hold ? 0 : Math.max(0, failures - 1));
      if (!hold) return;
      await this.holds.lift(hold, 'The provider is taking transfers again.');
      return this.onReopened();
    }
    this.failures.set(id, Math.min(FAILURES_TO_TRIP, failures + 1));
    // While the circuit is open, only a failed probe extends the pause.
    const trips = hold ? isProbe : failures + 1 >= FAILURES_TO_TRIP;
    if (trips) {
      const pause = backoff(SECOND, hold ? Math.max(1, hold.probes) : 0, LONGEST_HOLD[health.state]);
      await this.holds.trip(id, Math.max(pause, health.retryAfterMs ?? 0), hold !== undefined);
    }
    if (hold && hold.ageMs >= this.policy().reviewAfterMs) {
      const summary = `Sends through ${id} are failing. This case closes when one gets through, or when the account is resumed. The last try ended with: ${health.detail}`;
      await this.holds.openCase(hold, 'provider_unavailable', summary);
    }
  }
}

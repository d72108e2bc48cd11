/** All in milliseconds. */
export type Timing = {
  providerTimeout: number;
  firstQuery: number;
  longestQueryGap: number;
  reviewAfter: number;
  betweenOrders: number;
  /** How long the load lasts if the gateway keeps up. */
  load: number;
  /** The usual calm between two disruptions of one part of the system. */
  betweenDisruptions: number;
};

const FASTEST_PACE_MS = 6;

const clamp = (value: number, least: number, most: number) => Math.round(Math.min(most, Math.max(least, value)));

/** A short run gets short timers, to end soon. A long one gets longer ones, or polling would be all that it did. */
export const timingFor = (transfers: number): Timing => ({
  providerTimeout: 3000,
  firstQuery: clamp(transfers * 4, 1000, 20_000),
  longestQueryGap: clamp(transfers * 4, 4000, 40_000),
  reviewAfter: clamp(transfers * 4, 10_000, 20_000),
  betweenOrders: clamp(20_000 / transfers, FASTEST_PACE_MS, 200),
  load: Math.max(20_000, transfers * FASTEST_PACE_MS),
  // A restarted instance runs slowly until Node has compiled it, so the longest runs leave it more time.
  betweenDisruptions: Math.max(clamp(transfers * 4, 2500, 12_000), Math.min(transfers, 25_000)),
});

const LEAST_PATIENCE_MS = 120_000;

/** How long the run waits for the gateway. It does not run out during the disruptions. */
export class Patience {
  ms = LEAST_PATIENCE_MS;
  private calmSince = 0;

  /** The gateway's pauses between probes and queries grow with the length of the trouble, so the patience does too. */
  async outlast(disruptions: Promise<unknown>): Promise<void> {
    const began = Date.now();
    this.calmSince = Infinity;
    await disruptions.finally(() => {
      this.calmSince = Date.now();
      this.ms = LEAST_PATIENCE_MS + 2 * (this.calmSince - began);
    });
  }

  hasRunOut(waitingSince: number): boolean {
    return Date.now() > Math.max(waitingSince, this.calmSince) + this.ms;
  }
}

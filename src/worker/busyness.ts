import { performance } from 'node:perf_hooks';

const BUSY_SHARE = 0.6;

/** Returns a function that tells whether this process has been mostly busy since that function was last called. */
export function busynessGauge(): () => boolean {
  let last = performance.eventLoopUtilization();
  return () => {
    const before = last;
    last = performance.eventLoopUtilization();
    return performance.eventLoopUtilization(last, before).utilization > BUSY_SHARE;
  };
}

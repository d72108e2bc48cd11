import { ClaimLoop, type Worker } from './claim-loop.js';

/** A chore rests this many times as long as it ran, so that it takes a bounded share of a busy database. */
const REST = 10;

type Chore = { isDue: () => boolean; run: () => Promise<void>; onError: (error: unknown) => void };

/** Runs a chore whenever it is due, and never twice at once. `isDue` is checked each second, on `wake` and after a run. */
export const whenDue = ({ isDue, run, onError }: Chore): Worker =>
  new ClaimLoop({
    lanes: () => (isDue() ? [{ key: 'chore', room: 1 }] : []),
    claim: async () => [{ lane: 'chore' }],
    run,
    onError,
  });

/** Runs a chore about once a second. */
export function repeat(chore: () => Promise<void>, onError: (error: unknown) => void): Worker {
  let restUntil = 0;
  return whenDue({
    isDue: () => performance.now() >= restUntil,
    async run() {
      const startedAt = performance.now();
      try {
        await chore();
      } finally {
        restUntil = performance.now() + Math.min(Math.max(REST * (performance.now() - startedAt), 100), 10_000);
      }
    },
    onError,
  });
}

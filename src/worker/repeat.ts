import { ClaimLoop, type Worker } from './claim-loop.js';

/** A chore rests this many times as long as it ran, so that it takes a bounded share of a busy database. */
const REST = 10;

/** Runs a chore about once a second, and never twice at once. */
export function repeat(chore: () => Promise<void>, onError: (error: unknown) => void): Worker {
  let restUntil = 0;
  return new ClaimLoop({
    lanes: () => (performance.now() >= restUntil ? [{ key: 'chore', room: 1 }] : []),
    claim: async () => [{ lane: 'chore' }],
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

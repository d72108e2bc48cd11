import { SECOND } from '../../domain/time.js';

const FRESH_FOR = 5 * SECOND;

/** Callers share one result while it is being read, and for a few seconds afterwards. A failure is not cached. */
export function cached<Value>(read: () => Promise<Value>): () => Promise<Value> {
  let reading: Promise<Value> | undefined;
  let staleAt = 0;
  return () => {
    if (reading && performance.now() < staleAt) return reading;
    staleAt = Infinity;
    reading = read();
    reading.then(
      () => (staleAt = performance.now() + FRESH_FOR),
      () => (staleAt = 0),
    );
    return reading;
  };
}

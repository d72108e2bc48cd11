import { setTimeout as sleep } from 'node:timers/promises';

/** Runs `check` until it stops throwing, and fails with its last error. The limit is generous: it is no test of speed. */
export async function eventually(check, limitMs = Number(process.env.TEST_PATIENCE_MS ?? 25_000)) {
  const deadline = Date.now() + limitMs;
  for (let pause = 20; ; pause = Math.min(pause * 1.4, 200)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(pause);
    }
  }
}

/** A promise that a test opens by hand, to hold one side of a race at a chosen point. */
export function latch() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

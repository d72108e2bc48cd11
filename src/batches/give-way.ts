/** Lets live requests go ahead of a batch's work. The state is global, because all of them share one thread. */
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';

/** A request that has taken longer than this is waiting for its provider, and not for us. */
const LONGEST_REST_MS = 50;

let [underWay, lastArrival] = [0, 0];
/** A batch rests only for as long as it has just worked, so it has half of the time however heavy the traffic is. */
let [earnedMs, workingSince] = [0, 0];
let resting: Promise<void> | undefined;

export async function asLiveRequest(serve: () => Promise<unknown>): Promise<void> {
  underWay += 1;
  lastArrival = performance.now();
  await serve().finally(() => (underWay -= 1));
}

const isWanted = () => underWay > 0 && performance.now() - lastArrival < LONGEST_REST_MS;

async function rest(): Promise<void> {
  const began = performance.now();
  earnedMs = Math.min(LONGEST_REST_MS, earnedMs + began - workingSince);
  while (isWanted() && performance.now() - began < earnedMs) await sleep(1);
  workingSince = performance.now();
  earnedMs -= workingSince - began;
}

/** Call it after each row. It resolves with what it is given. */
export async function giveWay<Value = undefined>(value?: Value): Promise<Value> {
  await setImmediate();
  if (isWanted()) await (resting ??= rest().finally(() => (resting = undefined)));
  return value as Value;
}

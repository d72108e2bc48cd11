/** One instance's clock is three hours wrong, and jumps between fast and slow. The machine's clock is left alone. */
import { breach, judged } from '../audit/findings.js';
import type { Instance } from '../instance.js';
import type { Play } from './play.js';

const SKEWED_CLOCK = new URL('skewed-clock.js', import.meta.url).href;
const TOLERANCE_MS = 60_000;

export function clockSkew(): Play {
  const began = Date.now();
  let skewed: Instance | undefined;
  const isOutsideRun = (time: number) => time < began - TOLERANCE_MS || time > Date.now() + TOLERANCE_MS;
  return {
    beforeStart({ instances }) {
      skewed = instances.at(-1);
      if (skewed) skewed.env.NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ''} --import=${SKEWED_CLOCK}`;
    },
    scenes: [
      {
        name: "one instance's clock jumps by six hours",
        times: 3,
        async act(actor) {
          await actor.until('the instance to be up', () => skewed?.up);
          actor.stage.faults.count('instance clock jumped');
          skewed?.signal('SIGUSR2');
        },
      },
    ],
    rules: {
      *check({ stored, inbox }) {
        const times = [
          ...stored.transfers.flatMap(({ id, created_at, closed_at, sends }) =>
            [created_at, closed_at ?? created_at, ...sends].map((time) => ({ id, time })),
          ),
          ...[...inbox.events.values()].map(({ data, timestamp }) => ({ id: data.id, time: new Date(timestamp) })),
        ];
        yield judged("an instance's own clock was used", times.length);
        for (const { id, time } of times.filter((one) => isOutsideRun(+one.time))) {
          yield breach("an instance's own clock was used", `It has the time ${time.toISOString()}.`, id);
        }
      },
    },
  };
}

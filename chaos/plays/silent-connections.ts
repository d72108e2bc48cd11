/** One instance reaches the database through a proxy whose connections go silent, as in a failover. */
import { startSilentProxy } from '../../test/support/silent-proxy.js';
import type { Play } from './play.js';

const WHAT = 'Postgres connections silent';

export function silentConnections(): Play {
  let proxy: Awaited<ReturnType<typeof startSilentProxy>> | undefined;
  return {
    async beforeStart({ postgres, instances: [first] }) {
      proxy = await startSilentProxy(postgres.url);
      if (first) first.env.DATABASE_URL = proxy.url;
    },
    scenes: [
      {
        name: "one instance's connections go silent for good",
        times: 1,
        async act(actor) {
          const { random, stage } = actor;
          stage.faults.count(WHAT);
          stage.blows.push({ what: WHAT, at: Date.now() });
          proxy?.silence({ newToo: random.percent(50) });
          // During this pause the server keeps whatever locks those connections hold.
          await actor.pause(random.between(1000, 3000));
          proxy?.restore();
        },
      },
    ],
    afterEnd: () => proxy?.close(),
  };
}

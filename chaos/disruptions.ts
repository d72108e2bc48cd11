/** Faults that befall a whole part of the system, and not one payment. */
import { setTimeout as sleep } from 'node:timers/promises';
import { allOf } from './all-of.js';
import { Random } from './random.js';
import type { Blow, Stage } from './stage.js';

type Tools = {
  random: Random;
  pause: (least: number, most: number) => Promise<void>;
  /** Puts on record that calls may be lost at this moment. */
  strike: (where?: Omit<Blow, 'what' | 'at'>) => void;
};
type Part = Record<string, (tools: Tools) => Promise<unknown> | void>;

function instanceFaults({ cluster, timing }: Stage): Part {
  const restart =
    (signal: 'SIGKILL' | 'SIGTERM') =>
    async ({ random, strike }: Tools) => {
      const instance = random.pick(cluster.instances);
      await instance.end(signal);
      if (signal === 'SIGKILL') strike({ isKill: true });
      await instance.start();
    };
  return {
    'instance killed (SIGKILL)': restart('SIGKILL'),
    'instance restarted (SIGTERM)': restart('SIGTERM'),
    // Long enough, at times, for the others to take over its work before it wakes and carries on.
    async 'instance frozen (SIGSTOP)'({ random, pause, strike }) {
      const instance = random.pick(cluster.instances);
      instance.signal('SIGSTOP');
      strike();
      await pause(timing.providerTimeout, timing.providerTimeout + 4000);
      instance.signal('SIGCONT');
    },
    'configuration reloaded': () => cluster.reload(),
  };
}

function databaseFaults({ cluster }: Stage): Part {
  const { postgres } = cluster;
  const restart =
    (signal: string) =>
    async ({ pause, strike }: Tools) => {
      strike();
      await postgres.halt(signal);
      await pause(100, 1000);
      await postgres.resume();
    };
  return {
    'Postgres restarted': restart('INT'),
    'Postgres crashed': restart('QUIT'),
    async 'Postgres connections cut'({ strike }) {
      strike();
      await cluster.sql(
        `select pg_terminate_backend(pid) from pg_stat_activity
         where backend_type = 'client backend' and pid <> pg_backend_pid()`,
      );
    },
  };
}

const appFaults = ({ inbox, timing }: Stage): Part => ({
  async "app's endpoint down"({ pause }) {
    inbox.down = true;
    await pause(500, 3000);
    inbox.down = false;
  },
  async "app's endpoint slow"({ random, pause }) {
    inbox.delayMs = random.between(500, timing.providerTimeout + 1000);
    await pause(500, 2000);
    inbox.delayMs = 0;
  },
});

const providerFaults = ({ providers, settings, timing }: Stage): Part => ({
  async 'provider down'({ random, pause, strike }) {
    const exposed = [...providers].filter(([id]) => !settings.accounts[id]?.steered);
    if (exposed.length === 0) return;
    const [account, provider] = random.pick(exposed);
    strike({ account });
    await provider.goDown();
    await pause(500, 3000);
    await provider.listen();
  },
  // A new token is spared for the length of a call. If the call that fetched it were refused, the gateway would rightly
  // conclude that the credentials are wrong.
  'access tokens revoked'() {
    for (const provider of providers.values()) {
      if (Date.now() - provider.lastTokenAt > timing.providerTimeout) provider.killTokens();
    }
  },
});

/** Plays every fault of a part once, and then more of them for as long as the load lasts. */
async function harass(stage: Stage, name: string, part: Part, isLoading: () => boolean): Promise<void> {
  const { faults, blows, timing, ending } = stage;
  const random = new Random(stage.seed, name);
  const pause = (least: number, most: number) => sleep(random.between(least, most), undefined, { signal: ending });
  for (let lap = 0; lap === 0 || isLoading(); lap++) {
    for (const [what, play] of random.shuffle(Object.entries(part))) {
      const calm = isLoading() ? timing.betweenDisruptions : 0;
      await pause(calm / 2, calm * 1.5);
      if (lap > 0 && !isLoading()) return;
      faults.count(what);
      await play({ random, pause, strike: (where) => blows.push({ what, at: Date.now(), ...where }) });
    }
  }
}

/** The parts suffer independently, so their faults overlap. Resolves when all of them are whole again. */
export async function disrupt(stage: Stage, isLoading: () => boolean): Promise<void> {
  const parts = Object.entries({ instanceFaults, databaseFaults, appFaults, providerFaults });
  await allOf(parts.map(([name, part]) => harass(stage, name, part(stage), isLoading)));
}

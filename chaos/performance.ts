/** Runs the plays side by side, while the disruptions befall them all. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Actor, Stall } from './actor.js';
import { allOf } from './all-of.js';
import { breach, type Finding, judged } from './audit/findings.js';
import { disrupt } from './disruptions.js';
import type { Act, Epilogue, Play } from './plays/play.js';
import { Random } from './random.js';
import type { Stage } from './stage.js';

const TRANSFERS_FOR_A_REPEAT = 1500;
const MOST_REPEATS = 6;

export class Performance {
  constructor(
    private readonly stage: Stage,
    private readonly plays: Map<string, Play>,
    private readonly transfers: number,
  ) {}

  get finales(): (() => Promise<void>)[] {
    return [...this.plays].flatMap(([name, { finale }]) =>
      finale ? () => this.playScene(name, finale.name, finale.act, this.actor(name, finale.name)) : [],
    );
  }

  async prepare(): Promise<void> {
    await allOf([...this.plays].map(async ([name, play]) => play.prepare?.(this.actor(name, 'preparing'))));
  }

  async underFaults(): Promise<void> {
    const { stage, plays } = this;
    const { app, providers, timing, ending } = stage;
    let [loading, playing] = [true, true];
    const keepUp = async () => {
      while (playing) {
        await app.readFeed();
        for (const provider of providers.values()) provider.tidy();
        await sleep(300);
      }
    };
    for (const provider of providers.values()) provider.noisy = true;
    const loads = [...plays].map(async ([name, play]) => play.load?.(this.actor(name, 'load')));
    const load = allOf([...loads, sleep(timing.load, undefined, { signal: ending })]).finally(() => (loading = false));
    const scenes = [...plays].flatMap(([name, play]) => this.startScenes(name, play));
    await allOf([
      allOf([load, stage.patience.outlast(disrupt(stage, () => loading)), ...scenes]).finally(() => (playing = false)),
      keepUp(),
    ]);
    for (const provider of providers.values()) provider.noisy = false;
  }

  async playEpilogues(): Promise<Finding[]> {
    const findings: Finding[] = [];
    for (const [name, { epilogue }] of this.plays) {
      if (epilogue) findings.push(...(await this.playEpilogue(name, epilogue)));
    }
    return findings;
  }

  /** One that fails or hangs is a violation, and does not cost the seed the verdict that it already has. */
  private async playEpilogue(play: string, { name, act }: Epilogue): Promise<Finding[]> {
    const { scenes, patience, ending } = this.stage;
    const title = `${play}: ${name}`;
    const findings = [judged('scene did not finish')];
    const playOut = async () => {
      for await (const finding of act(this.actor(play, name))) findings.push(finding);
    };
    const giveUp = async () => {
      await sleep(patience.ms, undefined, { signal: ending });
      throw new Error('It took too long.');
    };
    scenes.count(title, 0);
    try {
      await Promise.race([playOut(), giveUp()]);
      scenes.count(title);
    } catch (error) {
      ending.throwIfAborted();
      findings.push(breach('scene did not finish', `${title}. ${String(error)}`));
    }
    return findings;
  }

  /** Each starts at some time in the first half of the load. */
  private startScenes(play: string, { scenes = [] }: Play): Promise<void>[] {
    const repeats = Math.min(MOST_REPEATS, Math.ceil(this.transfers / TRANSFERS_FOR_A_REPEAT));
    return scenes.flatMap(({ name, times, act }) =>
      Array.from({ length: times ? times * repeats : 1 }, async (_, turn) => {
        const actor = this.actor(play, `${name} ${turn}`);
        await actor.pause(actor.random.between(0, this.stage.timing.load / 2));
        await this.playScene(play, name, act, actor);
      }),
    );
  }

  private async playScene(play: string, scene: string, act: Act, actor: Actor): Promise<void> {
    const title = `${play}: ${scene}`;
    this.stage.scenes.count(title, 0);
    try {
      await act(actor);
      this.stage.scenes.count(title);
    } catch (error) {
      if (!(error instanceof Stall)) throw error;
      console.error(`seed ${this.stage.seed}: ${title}. ${error.message}`);
      this.stage.stalls.push({ detail: `${title}. ${error.message}`, transferId: error.transferId });
    }
  }

  private actor(play: string, part: string): Actor {
    return new Actor(this.stage, play, new Random(this.stage.seed, `${play} ${part}`));
  }
}

/** Shares a pool's free slots among the queues that have work. */
import { WORK_CLASSES, type WorkClass } from '../domain/work/jobs.js';

/** A class that has work gives one turn in this many to the classes below it, so that none is starved for good. */
const YIELDS_ONE_IN: Record<WorkClass, number> = { confirm: 5, live: 10, batch: 10, watch: Infinity };

type Waiting = { key: string; class: WorkClass; app: string; due: number };

/** Classes go in order. Within a class the apps take turns, and so do each app's queues. */
export class FairShare {
  private readonly turns = new Map<WorkClass, number>();
  private readonly lastServed = new Map<string, number>();
  private served = 0;

  /** How many jobs to take from each queue. */
  share<Queue extends Waiting>(queues: Queue[], room: number): Map<Queue, number> {
    const shares = new Map<Queue, number>();
    for (let given = 0; given < room; given++) {
      const waiting = queues.filter((queue) => queue.due > (shares.get(queue) ?? 0));
      const chosenClass = this.nextClass(waiting);
      const ofClass = waiting.filter((queue) => queue.class === chosenClass);
      const app = this.longestUnserved(ofClass, (queue) => `${queue.class} ${queue.app}`)?.app;
      const queue = this.longestUnserved(
        ofClass.filter((one) => one.app === app),
        ({ key }) => key,
      );
      if (!queue) break;
      shares.set(queue, (shares.get(queue) ?? 0) + 1);
    }
    return shares;
  }

  private nextClass(waiting: Waiting[]): WorkClass | undefined {
    const classes = WORK_CLASSES.filter((name) => waiting.some((queue) => queue.class === name));
    for (const name of classes.slice(0, -1)) {
      const turn = (this.turns.get(name) ?? 0) + 1;
      this.turns.set(name, turn);
      if (turn % YIELDS_ONE_IN[name] !== 0) return name;
    }
    return classes.at(-1);
  }

  private longestUnserved<Item>(items: Item[], keyOf: (item: Item) => string): Item | undefined {
    const servedAt = (item: Item) => this.lastServed.get(keyOf(item)) ?? 0;
    const [chosen] = items.toSorted((a, b) => servedAt(a) - servedAt(b));
    if (chosen) this.lastServed.set(keyOf(chosen), ++this.served);
    return chosen;
  }
}

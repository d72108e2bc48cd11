import type { Lane } from './claim.js';

export type Work<Job extends { lane: string }, Open extends Lane> = {
  /** The lanes that may run now, with how many jobs each may have under way. */
  lanes(): Open[] | Promise<Open[]>;
  /** Each lane comes with the room that it has left. */
  claim(lanes: Open[]): Promise<Job[]>;
  /** A job that throws is claimed again when its lease ends. */
  run(job: Job): Promise<void>;
  onError(error: unknown): void;
};

export type Worker = { start(): void; wake(inMs?: number): void; stop(): Promise<void> };

/** Polling finds the work that other instances made or abandoned. This instance's own work wakes the loop at once. */
const POLL_MS = 1000;
const ALARM_STEP_MS = 25;

/** The one loop that every background worker runs on. */
export class ClaimLoop<Job extends { lane: string }, Open extends Lane> implements Worker {
  private readonly busy = new Map<string, number>();
  /** The lanes that had more due work than room at the last claim, each with its total room. */
  private readonly crowded = new Map<string, number>();
  private readonly underWay = new Set<Promise<void>>();
  private readonly alarms = new Map<number, NodeJS.Timeout>();
  private poll: NodeJS.Timeout | undefined;
  private claiming: Promise<void> | undefined;
  private again = false;

  constructor(private readonly work: Work<Job, Open>) {}

  start(): void {
    this.poll = setInterval(() => this.wake(), POLL_MS);
    this.wake();
  }

  wake(inMs = 0): void {
    if (!this.poll || inMs > 2 * POLL_MS) return;
    if (inMs > 0) return this.setAlarm(inMs);
    this.again = true;
    this.claiming ??= this.claimWhileWoken();
  }

  /** Claims nothing more, and resolves when the jobs under way have ended. */
  async stop(): Promise<void> {
    clearInterval(this.poll);
    this.poll = undefined;
    for (const alarm of this.alarms.values()) clearTimeout(alarm);
    await this.claiming;
    await Promise.all(this.underWay);
  }

  private setAlarm(inMs: number): void {
    const slot = Math.ceil((performance.now() + inMs + 2) / ALARM_STEP_MS) * ALARM_STEP_MS;
    if (this.alarms.has(slot)) return;
    const ring = () => {
      this.alarms.delete(slot);
      this.wake();
    };
    this.alarms.set(slot, setTimeout(ring, slot - performance.now()));
  }

  private async claimWhileWoken(): Promise<void> {
    do {
      await new Promise(setImmediate);
      this.again = false;
      await this.claimOnce().catch((error) => this.work.onError(error));
    } while (this.again && this.poll);
    this.claiming = undefined;
  }

  private async claimOnce(): Promise<void> {
    const lanes = await this.work.lanes();
    for (const { key, room } of lanes) this.crowded.set(key, room);
    const open = lanes
      .map((lane) => ({ ...lane, room: lane.room - (this.busy.get(lane.key) ?? 0) }))
      .filter(({ room }) => room > 0);
    if (open.length === 0 || !this.poll) return;
    const jobs = await this.work.claim(open);
    for (const { key, room } of open) {
      if (jobs.filter(({ lane }) => lane === key).length < room) this.crowded.delete(key);
    }
    for (const job of jobs) this.begin(job);
  }

  private begin(job: Job): void {
    const count = (change: number) => this.busy.set(job.lane, (this.busy.get(job.lane) ?? 0) + change);
    count(1);
    const done: Promise<void> = this.work
      .run(job)
      .catch((error) => this.work.onError(error))
      .finally(() => {
        count(-1);
        this.underWay.delete(done);
        this.refill(job.lane);
      });
    this.underWay.add(done);
  }

  /** A claim for one job costs as much as one for many, so a lane that is still over half full waits a moment. */
  private refill(lane: string): void {
    const room = this.crowded.get(lane);
    if (room !== undefined) this.wake((this.busy.get(lane) ?? 0) > room / 2 ? 1 : 0);
  }
}

import { Problem } from '../domain/problem.js';

type Waiting<Item, Result> = { item: Item; resolve(result: Result): void; reject(error: unknown): void };

/** When this many items wait, a second group starts beside the first, so that the database is not left idle. */
const WORTH_A_SECOND = 16;

/** Items that arrive while one group is being stored share the next. `run` returns a result for each, in order. */
export class GroupCommit<Item, Result> {
  private readonly queue: Waiting<Item, Result>[] = [];
  private running = 0;

  constructor(
    private readonly run: (items: Item[]) => Promise<PromiseSettledResult<Result>[]>,
    private readonly limits: { group: number; queue: number },
  ) {}

  submit(item: Item): Promise<Result> {
    if (this.queue.length >= this.limits.queue) {
      return Promise.reject(
        new Problem('unavailable', 'The gateway has more work waiting than it can store. Try again.'),
      );
    }
    return new Promise((resolve, reject) => {
      this.queue.push({ item, resolve, reject });
      if (!this.hasWorkBeside(this.running)) return;
      this.running += 1;
      // Waiting for this turn of the event loop to end lets requests that arrived together be stored together.
      setImmediate(() => void this.drain());
    });
  }

  private hasWorkBeside(groups: number): boolean {
    return groups === 0 ? this.queue.length > 0 : groups === 1 && this.queue.length >= WORTH_A_SECOND;
  }

  private async drain(): Promise<void> {
    while (this.hasWorkBeside(this.running - 1)) {
      const group = this.queue.splice(0, this.limits.group);
      try {
        const results = await this.run(group.map(({ item }) => item));
        for (const [index, result] of results.entries()) {
          if (result.status === 'fulfilled') group[index]?.resolve(result.value);
          else group[index]?.reject(result.reason);
        }
      } catch (error) {
        for (const waiting of group) waiting.reject(error);
      }
    }
    this.running -= 1;
  }
}

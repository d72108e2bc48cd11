import { type Database, isUnavailable, type Sql, sqlState } from '../db/database.js';
import type { Clock } from '../domain/time.js';
import { rootIdOf } from '../domain/transfer/draft.js';
import type { Policy } from '../domain/transfer/transfer.js';
import type { Job } from '../domain/work/jobs.js';
import { Group, type Change } from './group.js';
import { GroupCommit } from './group-commit.js';
import { load, type Needs } from './load.js';
import { save } from './save.js';

export type Commit = Pick<Group, 'transfers' | 'notes' | 'events' | 'cases' | 'callbacks'> & { jobs: Job[] };

type Environment = {
  clock: Clock;
  policy: () => Policy;
  hasWebhook(appId: string): boolean;
  onCommit(commit: Commit): void;
};

type Settled = PromiseSettledResult<unknown>;
type Alongside = (sql: Sql, results: never) => Promise<void>;

const LIMITS = { group: 128, queue: 10_000 };
const MOST_TRIES = 12;
const TRIES_WITHOUT_LOCKS = 2;

/**
 * A row has changed, someone else has just inserted the same key, or there was a deadlock. A retry cures each.
 * An event's id is kept unique by an exclusion constraint, which has its own code, 23P01.
 */
const lostRace = (error: unknown) => ['40001', '23505', '23P01', '40P01'].includes(sqlState(error) ?? '');

/**
 * The only code that writes transfers. It loads what a group of changes needs, lets each change decide, and stores all
 * the results in one statement. If anything that was loaded has changed meanwhile, it starts again.
 */
export class Writer {
  private readonly commits = new GroupCommit((changes: Change<unknown>[]) => this.commitOrSplit(changes), LIMITS);

  constructor(
    private readonly database: Database,
    private readonly environment: Environment,
  ) {}

  /** Resolves once committed. */
  submit<Result>(change: Change<Result>): Promise<Result> {
    return this.commits.submit(change) as Promise<Result>;
  }

  /** As `submit`, in a transaction of its own that `alongside` can add to, or undo by throwing. */
  async submitWith<Result>(
    change: Change<Result>,
    alongside: (sql: Sql, result: Result) => Promise<void>,
  ): Promise<Result> {
    const [settled] = await this.submitAllWith([change], async (sql, [own]) => {
      if (own?.status === 'fulfilled') await alongside(sql, own.value);
    });
    if (settled?.status !== 'fulfilled') throw settled?.reason;
    return settled.value;
  }

  /** As `submitWith`, for several changes. Each sees what those before it did, and can be refused by itself. */
  submitAllWith<Result>(
    changes: Change<Result>[],
    alongside: (sql: Sql, results: PromiseSettledResult<Result>[]) => Promise<void>,
  ): Promise<PromiseSettledResult<Result>[]> {
    return this.commit(changes, alongside) as Promise<PromiseSettledResult<Result>[]>;
  }

  private async commitOrSplit(changes: Change<unknown>[]): Promise<Settled[]> {
    try {
      return await this.commit(changes);
    } catch (reason) {
      if (changes.length === 1 || isUnavailable(reason)) return changes.map(() => ({ status: 'rejected', reason }));
      // One bad row must not fail its neighbours.
      const middle = changes.length >> 1;
      return [
        ...(await this.commitOrSplit(changes.slice(0, middle))),
        ...(await this.commitOrSplit(changes.slice(middle))),
      ];
    }
  }

  private async commit(changes: Change<unknown>[], alongside?: Alongside): Promise<Settled[]> {
    const last: { group?: Group } = {};
    for (let tries = 1; ; tries++) {
      const locking = tries > TRIES_WITHOUT_LOCKS;
      const run = (sql: Sql) => this.tryOnce(sql, changes, last, locking, alongside);
      try {
        const { results, commit } = await (locking || alongside ? this.database.transaction(run) : run(this.database));
        if (commit) this.environment.onCommit(commit);
        return results;
      } catch (error) {
        if (tries >= MOST_TRIES || !(lostRace(error) || (tries === 1 && isBrokenConnection(error)))) throw error;
      }
    }
  }

  private async tryOnce(
    sql: Sql,
    changes: Change<unknown>[],
    last: { group?: Group },
    locking: boolean,
    alongside?: Alongside,
  ) {
    if (locking && last.group) {
      const roots = [...last.group.transfers.values()].map(rootIdOf);
      await sql.query('select from transfers where id = any($1) order by id for no key update', [roots]);
    }
    // The last try may have lost because another instance stored one of the same provider ids, so load those too.
    const contested: Needs = { refs: last.group?.refs };
    const { clock, policy } = this.environment;
    const group = new Group(await load(sql, [...changes, contested], clock()), clock(), policy());
    last.group = group;
    const results = changes.map((change): Settled => {
      try {
        return { status: 'fulfilled', value: group.add(change) };
      } catch (reason) {
        return { status: 'rejected', reason };
      }
    });
    const jobs = group.isEmpty ? undefined : await save(sql, group, (appId) => this.environment.hasWebhook(appId));
    await alongside?.(sql, results as never);
    const { transfers, notes, events, cases, callbacks } = group;
    return { results, commit: jobs && { transfers, notes, events, cases, callbacks, jobs } };
  }
}

/** A pooled connection that died while idle is worth one more try. A database that is slow to answer is not. */
const isBrokenConnection = (error: unknown): boolean => isUnavailable(error) && !/timeout/i.test(String(error));

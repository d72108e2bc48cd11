import { StoredTransfers } from './stored-transfers.js';
import type { Rig } from './rig.js';
import type { Sizes } from './sizes.js';

export type Bar = { label: string; perSecond: number[]; p99: number; isGateway: boolean };

/** What the measures share. Each database is seeded when a measure first needs it. */
export class Bench {
  /** For the chart. */
  readonly bars: Bar[] = [];
  private readonly databases = new Map<number, StoredTransfers>();

  constructor(
    readonly rig: Rig,
    readonly sizes: Sizes,
  ) {}

  async database(stored = this.sizes.stored): Promise<StoredTransfers> {
    const database = this.databases.get(stored) ?? (await StoredTransfers.seeded(this.rig, stored));
    this.databases.set(stored, database);
    return database;
  }
}

/** Resolves with the paragraphs of its report, and throws if what was stored is wrong. */
export type Measure = (bench: Bench) => Promise<string[]>;

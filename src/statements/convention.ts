import { BadCell } from './errors.js';

/** What a cell means under each convention that can read it. */
export type Readings<Option, Value> = [Option, Value][];

/** Thrown for an ambiguous cell, so that the reader looks through the rest of the file for a row that settles it. */
export class Undecided extends Error {
  constructor(readonly convention: Convention<string>) {
    super('undecided');
  }
}

/** A way of writing that holds for a whole file, such as the order of day and month. Each cell can rule some out. */
export class Convention<Option extends string> {
  /** True once the rest of the file has been searched for evidence. */
  surveyed = false;
  private possible: readonly Option[];
  private evidence: string;

  /** `setting` is the key in an account's file, and `stated` its value. */
  constructor(
    options: readonly Option[],
    private readonly setting: string,
    stated: Option | undefined,
  ) {
    this.possible = stated ? [stated] : options;
    this.evidence = `statement.${setting} says`;
  }

  get isSettled(): boolean {
    return this.possible.length === 1;
  }

  /** Returns the readings that are still possible. A cell that contradicts what is known teaches nothing. */
  learn<Value>(readings: Readings<Option, Value>, row: number): Readings<Option, Value> {
    const fitting = readings.filter(([option]) => this.possible.includes(option));
    if (fitting.length > 0 && fitting.length < this.possible.length) {
      this.possible = fitting.map(([option]) => option);
      this.evidence = `row ${row} shows`;
    }
    return fitting;
  }

  /**
   * Returns the cell's value. `usual` is the provider's usual convention, and applies only if the file gives no
   * evidence.
   */
  choose<Value>(readings: Readings<Option, Value>, row: number, show: (value: Value) => string, usual?: Option): Value {
    const fitting = this.learn(readings, row);
    const [first] = fitting;
    if (!first) {
      const known = this.possible.map((option) => `"${option}"`).join(' or ');
      const name = this.setting.replace('_', ' ');
      throw new BadCell(`does not fit the ${name} ${known} that ${this.evidence}. Write the whole file one way.`);
    }
    if (fitting.every(([, value]) => value === first[1])) return first[1];
    if (!this.surveyed) throw new Undecided(this);
    const chosen = fitting.find(([option]) => option === usual);
    if (chosen) return chosen[1];
    const meanings = fitting.map(([, value]) => show(value)).join(' or ');
    const values = fitting.map(([option]) => `"${option}"`).join(' or ');
    throw new BadCell(
      `is ambiguous: it could be ${meanings}, and no other row settles it. Set statement.${this.setting} to ${values} in the account's file.`,
    );
  }
}

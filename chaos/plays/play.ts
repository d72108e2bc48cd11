/** A play is one kind of trouble: the accounts that it needs, what it does to them, and its rules for the auditor. */
import type { Protocol } from '../../src/simulator/index.js';
import type { Actor } from '../actor.js';
import type { Finding } from '../audit/findings.js';
import type { Rules } from '../audit/rules.js';
import type { Cluster } from '../cluster.js';
import type { OrderBook } from '../orders.js';
import type { Random } from '../random.js';

export type Account = {
  adapter: string;
  protocol: Protocol;
  /** Further keys for its file. */
  file?: object;
  /** Its play decides when it is down, so the common disruptions leave it up. */
  steered?: boolean;
};

/** A play's part of the configuration. Plays that give an account the same id share it, as the first of them defines it. */
export type Settings = { accounts: Record<string, Account>; routes: object[]; caps: object[] };

export type Act = (actor: Actor) => Promise<unknown>;

/** With `times`, that many run side by side, and more in a long run. Without, it is played once. */
export type Scene = { name: string; times?: number; act: Act };

/** It destroys evidence that the auditor needs, so it judges its own outcome. */
export type Epilogue = { name: string; act: (actor: Actor) => AsyncIterable<Finding> };

export type Play = Partial<Settings> & {
  /** Before the instances start. */
  beforeStart?: (cluster: Cluster) => void | Promise<void>;
  /** After they have started, and before any fault. */
  prepare?: Act;
  /** The disruptions go on for as long as it does. */
  load?: Act;
  /** Played under the disruptions. */
  scenes?: Scene[];
  /** Played after a clean audit, with no disruptions. Everything is then audited again. */
  finale?: Scene;
  /** Played after the last audit, if that was clean. */
  epilogue?: Epilogue;
  afterEnd?: () => unknown;
  rules?: Rules;
};

export type Planning = { name: string; transfers: number; book: OrderBook; random: Random };

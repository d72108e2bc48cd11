import type { Knex } from 'knex';

/** `checkpoint` is stored as JSON, in the same commit as the work that led to it. `progress` is shown to the operator. */
export type Unfinished<Checkpoint = unknown> = { checkpoint: Checkpoint; progress: string };

/** A long migration does a part of its work and returns `Unfinished`. It is called again with that checkpoint. */
export type Migration = { up(knex: Knex, checkpoint?: unknown): Promise<Unfinished | void> };

/** The operator has to put something right first. The message says what. */
export class CannotMigrate extends Error {}

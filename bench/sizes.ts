import { SECOND } from '../src/domain/time.js';

export const FULL = {
  /** Transfers in the two databases before anything is measured. */
  stored: 100_000,
  storedLarge: 1_000_000,
  rounds: 5,
  /** Callbacks in one round at 64 connections, and in one at 1. */
  callbacks: 6000,
  singleCallbacks: 600,
  /** Longer than `first_after`, so that the last part runs while closed transfers are being queried again. */
  webhookMs: 30 * SECOND,
  /** As many again come first and are not measured, so that Node has compiled the code. */
  starts: 2000,
  payouts: 4000,
  watched: 10_000,
  overdue: 100_000,
  batchRows: 100_000,
};

export type Sizes = typeof FULL;

export const QUICK: Sizes = {
  stored: 5000,
  storedLarge: 50_000,
  rounds: 2,
  callbacks: 2000,
  singleCallbacks: 200,
  webhookMs: 3 * SECOND,
  starts: 200,
  payouts: 300,
  watched: 2000,
  overdue: 4000,
  batchRows: 8000,
};

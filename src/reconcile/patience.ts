import { SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';

/** Keeps a queue that the gate is turning away from spinning. */
export const BREATHER_MS = 200;

/**
 * How long a job waits for its turn at an account's limits. It is longer than an app's request waits, so that
 * requests cannot take every turn from the queues, where classes and apps get their shares.
 */
export const workerPatience = ({ setup }: Gateway): number => Math.min(5 * SECOND, setup.policy.providerTimeoutMs);

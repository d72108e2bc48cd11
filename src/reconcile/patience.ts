import { SECOND } from '../domain/time.js';
import type { Gateway } from '../runtime/gateway.js';

/** The pause after the gate turns a job away. Without it, the worker would claim that job again in a tight loop. */
export const BREATHER_MS = 200;

/**
 * How long a job waits for its turn under an account's limits. An app's request gives up sooner, and joins a queue.
 * Otherwise requests could take every turn, and the queues' fair shares would mean nothing.
 */
export const workerPatience = ({ setup }: Gateway): number => Math.min(5 * SECOND, setup.policy.providerTimeoutMs);

/**
 * Ids and provider keys are hashes of what they stand for, so they never vary. After a database restore, a repeated
 * request reaches the provider under the same key, and a repeated fact reaches the app under the same event id.
 */
import { hash } from 'node:crypto';

/** 32 hex digits. */
export const digest = (...parts: (string | number)[]): string => hash('sha256', JSON.stringify(parts)).slice(0, 32);

/** Spells 32 hex digits as PostgreSQL spells a `uuid`. */
export const asUuid = (hex: string): string => hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

const transferId = (...parts: string[]) => `tr_${digest(...parts).slice(0, 24)}`;

export const isTransferId = (id: string): boolean => /^tr_[0-9a-f]{24}$/.test(id);

export const startedId = (appId: string, idempotencyKey: string): string =>
  transferId('started', appId, idempotencyKey);

export const incomingId = (account: string, receipt: string): string => transferId('incoming', account, receipt);

export const outsideRefundId = (parentId: string, theirId: string): string => transferId('outside', parentId, theirId);

export const fundingRefundId = (payoutId: string): string => transferId('refund on failure', payoutId);

export const eventId = (transfer: string, fact: string, occurrence: number): string =>
  `evt_${digest('event', transfer, fact, occurrence)}`;

export const postingId = (transfer: string, ordinal: number): string => digest('posting', transfer, ordinal);

/**
 * `namespace` is the installation's, so that two gateways on one provider account never share a key. `ordinal` counts
 * the transfer's earlier attempts at the same operation and account.
 */
export const attemptSeed = (namespace: string, transfer: string, operation: string, ordinal: number): string =>
  digest(`attempt${namespace}`, transfer, operation, ordinal);

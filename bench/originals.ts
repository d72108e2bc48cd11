/** The transfers that a real gateway makes through its API, of which every seeded row is a copy. */
import { startedId } from '../src/domain/ids.js';
import { runSql } from '../test/support/postgres.js';
import { flood, until } from './load.js';
import { collectionCallback, payoutCallback } from './paystack.js';
import { type App, type Rig, startRequest } from './rig.js';
import { rowOf } from './sql.js';

export const PHONE = '+233550000001';

export const ORDER = {
  provider: 'paystack',
  amount: '150.00',
  currency: 'GHS',
  phone: PHONE,
  network: 'mtn',
  description: 'School fees',
  metadata: { customer: 'c_48213', corridor: 'GB-GH' },
};

type Original = { app: App; type: 'collection' | 'payout'; callback?: (key: string) => Buffer };

const ORIGINALS = {
  paidCollection: { app: 'remit', type: 'collection', callback: collectionCallback },
  paidPayout: { app: 'remit', type: 'payout', callback: (key) => payoutCallback(key, 'success') },
  failedPayout: { app: 'remit', type: 'payout', callback: (key) => payoutCallback(key, 'failed') },
  smallAppsCollection: { app: 'small', type: 'collection', callback: collectionCallback },
  pendingCollection: { app: 'remit', type: 'collection' },
  pendingPayout: { app: 'remit', type: 'payout' },
  hookedCollection: { app: 'hooked', type: 'collection' },
} satisfies Record<string, Original>;

export type Kind = keyof typeof ORIGINALS;

export const referenceOf = (kind: Kind): string => `original-${kind}`;
export const idOfOriginal = (kind: Kind): string => startedId(ORIGINALS[kind].app, referenceOf(kind));

/** The tables that hold a transfer, each with its column for the transfer's id. */
export const TABLES = {
  work: 'transfer_id',
  transfers: 'id',
  personal_data: 'transfer_id',
  postings: 'transfer_id',
  refs: 'transfer_id',
  history: 'transfer_id',
  callbacks: 'transfer_id',
  events: 'transfer_id',
};

/** Leaves the database migrated and without transfers, and the originals' rows in the schema `originals`. */
export async function makeOriginals(rig: Rig, url: string): Promise<void> {
  const gateway = await rig.gateway(url);
  for (const [kind, { app, type, callback }] of Object.entries(ORIGINALS) as [Kind, Original][]) {
    await flood(gateway.port, [startRequest(app, referenceOf(kind), { ...ORDER, type })], 1);
    const { value } = await rowOf<{ value: string }>(
      url,
      `select value from refs where transfer_id = $1 and kind = 'key'`,
      [idOfOriginal(kind)],
    );
    if (callback) await flood(gateway.port, [callback(value)], 1);
  }
  await until(
    'deliveries',
    async () => (await runSql(url, 'select from events where due_at is not null')).length === 0,
  );
  await gateway.stop();
  await runSql(url, 'create schema originals');
  for (const table of Object.keys(TABLES)) {
    // A trigger forbids emptying the postings, and the replica role turns triggers off.
    await runSql(
      url,
      `set session_replication_role = replica; create table originals.${table} as table ${table}; truncate ${table}`,
    );
  }
}

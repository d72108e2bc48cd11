/** What the sandbox keeps between runs, besides its database. */
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { Mills } from '../simulator/amounts.js';
import type { Payment } from '../simulator/protocol.js';

export type Identity = {
  apiKey: string;
  webhookSecret: string;
  dataKey: string;
  operators: Record<string, string>;
  /** Hosted pages' URLs are stored in transfers, so each simulator comes back on its port if it can. */
  ports: Record<string, number>;
  /** Where `momogate trigger` finds the running sandbox. */
  appUrl?: string;
};

export type Records = {
  /** The simulated providers' payments, and what was paid into their balances, by account. */
  payments: Record<string, Payment[]>;
  deposits: Record<string, Map<string, Mills>>;
  /** The receiving app's books: each transfer's deltas by event id. */
  books: Map<string, Map<string, string>>;
};

const identityFile = (folder: string) => join(folder, 'sandbox.json');
const recordsFile = (folder: string) => join(folder, 'records.bin');

/** Writes a new file and renames it, so that a crash during the write leaves the old file intact. */
function replace(file: string, content: string | Buffer): void {
  writeFileSync(`${file}.new`, content, { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

export const readIdentity = (folder: string): Identity | undefined =>
  existsSync(identityFile(folder)) ? JSON.parse(readFileSync(identityFile(folder), 'utf8')) : undefined;

/** A new identity is saved at once. Otherwise a failed start could seal data under a key that is then lost. */
export function identityIn(folder: string): Identity {
  mkdirSync(folder, { recursive: true });
  const saved = readIdentity(folder);
  const random = (bytes: number) => randomBytes(bytes).toString('hex');
  const identity = {
    apiKey: `sandbox_${random(16)}`,
    webhookSecret: `whsec_${randomBytes(24).toString('base64')}`,
    dataKey: random(32),
    operators: { ama: random(8), kofi: random(8) },
    ports: {},
    ...saved,
  };
  if (!saved?.dataKey) saveIdentity(folder, identity);
  return identity;
}

export const saveIdentity = (folder: string, identity: Identity): void =>
  replace(identityFile(folder), JSON.stringify(identity, null, 2));

export function recordsIn(folder: string): Records {
  const saved = existsSync(recordsFile(folder)) ? deserialize(readFileSync(recordsFile(folder))) : {};
  return { payments: {}, deposits: {}, books: new Map(), ...saved };
}

export const saveRecords = (folder: string, records: Records): void => replace(recordsFile(folder), serialize(records));

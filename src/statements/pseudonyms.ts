/**
 * Keeps personal data out of an import's working tables. Values that must be compared there are hashed under a key that
 * only the importing process has, so a backup that includes those tables reveals nothing.
 */
import { randomBytes } from 'node:crypto';
import type { Sql } from '../db/database.js';
import { DataKey } from '../db/keyring.js';

const LONGEST_CALLING_CODE = 3;

// `offset 0` keeps each look-up on its index.
const KNOWN_NAMES = `
  select name from unnest($2::text[]) name where exists (
    select from unnest(array[name, nullif(upper(name), name), nullif(lower(name), name)]) spelling
    where spelling is not null and (
      exists (select from refs where value = spelling collate "C" and account_id = $1 offset 0)
      or exists (select from transfers where receipt = spelling collate "C" and account_id = $1 offset 0)
      or exists (select from transfers where provider_reference = spelling collate "C" and account_id = $1 offset 0)))`;

/**
 * Returns the references that identify one of the account's transfers. Any other may be text that a payer typed, and
 * must not be stored.
 */
export async function knownNames(sql: Sql, account: string, references: string[]): Promise<Set<string>> {
  const names = [...new Set(references)].filter((name) => name && !name.includes('\0'));
  const known = names.length > 0 ? await sql.query<{ name: string }>(KNOWN_NAMES, [account, names]) : [];
  return new Set(known.map(({ name }) => name));
}

export class Pseudonyms {
  private readonly key = new DataKey(randomBytes(32).toString('hex'));
  /** For each way in which the file shows numbers: how many digits stand before the stars, and how many after. */
  private readonly masks = new Map<string, [start: number, end: number]>();

  hash(text: string): string {
    return this.key.hash('statement', text).toString('base64', 0, 12);
  }

  /** Hashes a phone number as the file shows it: whole, in its national spelling, or with stars for some digits. */
  shownPhone(shown: string): string {
    const parts = shown.replace(/^0+/, '').split(/\*+/);
    const [start = '', end = ''] = parts.length > 1 ? [parts[0], parts.at(-1)] : ['', parts[0]];
    this.masks.set(`${start.length} ${end.length}`, [start.length, end.length]);
    return this.hash(`${start}*${end}`);
  }

  /** Every hash that `shownPhone` may have given for this number. */
  waysToShow(e164: string): string[] {
    const digits = e164.slice(1);
    const ways = [...this.masks.values()].flatMap(([start, end]) =>
      Array.from({ length: LONGEST_CALLING_CODE + 1 }, (_, skipped) => digits.slice(skipped))
        .filter((rest) => rest.length >= start + end)
        .map((rest) => `${rest.slice(0, start)}*${rest.slice(rest.length - end)}`),
    );
    return [...new Set(ways)].map((way) => this.hash(way));
  }
}

import { createHmac } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Sql } from '../db/database.js';
import { decrypt, encrypt } from '../db/keyring.js';
import { within } from '../db/within.js';
import { type Clock, MINUTE } from '../domain/time.js';

type Entry = { value: string; loadedAt: number; expiresAt: number };

export type Wanted = {
  /** The name and the credentials. Both the row's id and its encryption key are derived from it. */
  identity: string;
  load(): Promise<{ value: string; expiresInMs: number }>;
  rejected?: string | undefined;
  minAgeMs?: number | undefined;
  deadline: number;
};

const WAIT_STEP_MS = 50;

const derive = (identity: string, purpose: string) => createHmac('sha256', identity).update(purpose).digest();

/** Access tokens, shared by all instances and refreshed by one at a time: a new token can cancel the one before it. */
export class Vault {
  private readonly entries = new Map<string, Entry>();
  private readonly fetching = new Map<string, Promise<Entry>>();

  constructor(
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  async get(wanted: Wanted): Promise<string> {
    const { identity } = wanted;
    const held = this.entries.get(identity);
    if (held && this.serves(held, wanted)) return held.value;
    const fetching = this.fetching.get(identity) ?? this.fetch(wanted).finally(() => this.fetching.delete(identity));
    this.fetching.set(identity, fetching);
    const entry = await fetching;
    this.entries.set(identity, entry);
    return entry.value;
  }

  private serves({ value, loadedAt, expiresAt }: Entry, { rejected, minAgeMs = 0 }: Wanted): boolean {
    const now = this.clock();
    return now < expiresAt && (value !== rejected || now - loadedAt < minAgeMs);
  }

  /** All of an account's calls wait for one fetch, so its database calls must end by the deadline of the first. */
  private query<Row>({ deadline }: Wanted, text: string, values: unknown[]): Promise<Row[]> {
    return within(deadline - this.clock(), this.sql.query<Row>(text, values), () => {
      throw new Error("Timeout: the database did not answer about the provider's access token");
    });
  }

  private async fetch(wanted: Wanted): Promise<Entry> {
    const id = derive(wanted.identity, 'id').toString('hex');
    const key = derive(wanted.identity, 'key');
    while (this.clock() < wanted.deadline) {
      type Row = { sealed: Buffer; loaded_at: Date; expires_at: Date };
      const [row] = await this.query<Row>(wanted, 'select * from vault where id = $1 and sealed is not null', [id]);
      const stored = row && {
        value: decrypt(key, row.sealed).toString(),
        loadedAt: +row.loaded_at,
        expiresAt: +row.expires_at,
      };
      if (stored && this.serves(stored, wanted)) return stored;
      const leased = await this.query(
        wanted,
        `insert into vault (id, leased_until) values ($1, $2) on conflict (id) do update set leased_until = $2
         where (vault.leased_until is null or vault.leased_until < $3) and vault.sealed is not distinct from $4 returning id`,
        [id, new Date(wanted.deadline), new Date(this.clock()), row?.sealed],
      );
      if (leased.length > 0) return this.refresh(id, key, wanted);
      await sleep(WAIT_STEP_MS);
    }
    throw new Error('Another instance is still logging in to the provider');
  }

  private async refresh(id: string, key: Buffer, wanted: Wanted): Promise<Entry> {
    const loadedAt = this.clock();
    const { value, expiresInMs } = await wanted.load().catch(async (error: unknown) => {
      // If this fails too, the lease runs out by itself.
      await this.query(wanted, 'update vault set leased_until = null where id = $1', [id]).catch(() => undefined);
      throw error;
    });
    const life = expiresInMs > 0 && Number.isSafeInteger(Math.round(expiresInMs)) ? expiresInMs : MINUTE;
    const expiresAt = loadedAt + life - Math.min(MINUTE, life / 6);
    await this.query(
      wanted,
      'update vault set sealed = $2, loaded_at = $3, expires_at = $4, leased_until = null where id = $1',
      [id, encrypt(key, value), new Date(loadedAt), new Date(expiresAt)],
    );
    return { value, loadedAt, expiresAt };
  }
}

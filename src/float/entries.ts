/**
 * Stores and posts float entries: the opening balances, top-ups, withdrawals and adjustments that people record by
 * hand.
 */
import type { Sql } from '../db/database.js';
import { invalidField, Problem } from '../domain/problem.js';
import { pairBankLines } from './bank-lines.js';
import { describeEntry, type Terms } from './entry-terms.js';
import { unitsOf } from './figures.js';
import { lockLedger, postOpening } from './ledger.js';
import { postLines } from './post-lines.js';

export type Entry = Terms & {
  id: string;
  state: 'proposed' | 'recorded' | 'rejected';
  proposedBy: string;
  proposedAt: Date;
  endedBy: string | null;
};

const COLUMNS = `id, account_id as account, wallet, kind, amount, reference, at, state, proposed_by as "proposedBy",
  proposed_at as "proposedAt", ended_by as "endedBy"`;

async function refuseSecondOpening(sql: Sql, { account, wallet, kind }: Terms): Promise<void> {
  if (kind !== 'opening') return;
  const [first] = await sql.query<Entry>(
    `select ${COLUMNS} from float_entries where account_id = $1 and wallet = $2 and kind = 'opening' and state = 'recorded'`,
    [account, wallet],
  );
  if (first) throw new Problem('invalid_state', `There is already ${describeEntry(first)}. Record an adjustment.`);
}

/** Stores the entry as proposed, or finds the same one under its reference. Call it in a transaction. */
export async function proposeEntry(
  sql: Sql,
  now: number,
  terms: Terms,
  by: string,
): Promise<Entry & { isNew: boolean }> {
  const { account, wallet, kind, amount, reference, at } = terms;
  await lockLedger(sql, account);
  const [known] = await sql.query<Entry>(
    `select ${COLUMNS} from float_entries where account_id = $1 and lower(reference) = lower($2) and state <> 'rejected'`,
    [account, reference],
  );
  if (known) {
    if (known.wallet === wallet && known.kind === kind && unitsOf(known.amount) === unitsOf(amount)) {
      return { ...known, isNew: false };
    }
    throw invalidField('reference', `already names ${describeEntry(known)}. Use another, or record an adjustment.`);
  }
  await refuseSecondOpening(sql, terms);
  const [entry] = await sql.query<Entry>(
    `insert into float_entries (account_id, wallet, kind, amount, reference, at, state, proposed_by, proposed_at)
     values ($1, $2, $3, $4, $5, $6, 'proposed', $7, $8) returning ${COLUMNS}`,
    [account, wallet, kind, amount, reference, at, by, new Date(now)],
  );
  if (!entry) throw new Error('The entry was not stored');
  return { ...entry, isNew: true };
}

export async function existingEntry(sql: Sql, id: string): Promise<Entry> {
  const [entry] = await sql.query<Entry>(`select ${COLUMNS} from float_entries where id = $1`, [id]);
  if (!entry) throw new Problem('not_found', 'There is no such entry.');
  return entry;
}

/** Reads the entry under its account's ledger lock, which lasts until the transaction ends. */
export async function lockEntry(sql: Sql, id: string): Promise<Entry> {
  await lockLedger(sql, (await existingEntry(sql, id)).account);
  return existingEntry(sql, id);
}

const end = (sql: Sql, { id }: Entry, state: Entry['state'], by: string) =>
  sql.query('update float_entries set state = $2, ended_by = $3 where id = $1', [id, state, by]);

export const rejectEntry = (sql: Sql, entry: Entry, by: string): Promise<unknown> => end(sql, entry, 'rejected', by);

/** Posts a proposed entry. Call it in the transaction that locked the entry. */
export async function postEntry(sql: Sql, now: number, entry: Entry, by: string): Promise<void> {
  const { account, wallet, at } = entry;
  await refuseSecondOpening(sql, entry);
  await end(sql, entry, 'recorded', by);
  await postLines(sql, now, account, { ids: await pairBankLines(sql, now, account) });
  await postOpening(sql, now, { account, wallet, since: +at });
  // The entry has probably changed the provider's balance, so make the next reading due at once.
  await sql.query(`update accounts set balance_asked_at = '-infinity' where id = $1`, [account]);
}

/** Lists every entry that waits for approval, and then the latest recorded ones. */
export const listEntries = (sql: Sql, limit: number): Promise<Entry[]> =>
  sql.query(
    `(select ${COLUMNS} from float_entries where state = 'proposed' order by id)
     union all (select ${COLUMNS} from float_entries where state = 'recorded' order by id desc limit $1)`,
    [limit],
  );

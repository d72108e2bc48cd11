/** What people record by hand: an opening balance, a top-up, a withdrawal or an adjustment. */
import type { Account } from '../accounts/account.js';
import { type Sql, storableText } from '../db/database.js';
import { isCurrency, isoDecimals } from '../domain/money.js';
import { invalidField, Problem } from '../domain/problem.js';
import { DAY, SECOND } from '../domain/time.js';
import { pairBankLines } from './bank-lines.js';
import { figureOf, sumInWords, unitsOf } from './figures.js';
import { lockLedger, postOpening } from './ledger.js';
import { postLines } from './post-lines.js';
import { chooseWallet } from './wallets.js';

export const ENTRY_KINDS = ['opening', 'top_up', 'withdrawal', 'adjustment'] as const;
export type EntryKind = (typeof ENTRY_KINDS)[number];

export type WrittenEntry = {
  kind: EntryKind;
  amount: string;
  currency: string;
  wallet?: string | undefined;
  reference: string;
  at?: Date | undefined;
};

/** `amount` is signed, as it changes the wallet. */
type Terms = { account: string; wallet: string; kind: EntryKind; amount: string; reference: string; at: Date };

export type Entry = Terms & {
  id: string;
  state: 'proposed' | 'recorded' | 'rejected';
  proposedBy: string;
  proposedAt: Date;
  endedBy: string | null;
};

const LONGEST_REFERENCE = 200;
const COLUMNS = `id, account_id as account, wallet, kind, amount, reference, at, state, proposed_by as "proposedBy",
  proposed_at as "proposedAt", ended_by as "endedBy"`;

const IN_WORDS = {
  opening: 'an opening balance',
  top_up: 'a top-up',
  withdrawal: 'a withdrawal',
  adjustment: 'an adjustment',
};

export function describeEntry({ account, wallet, kind, amount, reference }: Terms, show = sumInWords): string {
  const figure = show(kind === 'withdrawal' ? amount.replace('-', '') : amount, wallet);
  return `${IN_WORDS[kind]} of ${figure} in the ${wallet} wallet of ${account} (${reference})`;
}

function signedAmount({ kind, amount }: WrittenEntry, currency: string): string {
  const [figure, minus, fraction = ''] = /^(-?)\d{1,15}(?:\.(\d{1,12}))?$/.exec(amount.trim()) ?? [];
  if (!figure) throw invalidField('amount', 'must be in major units with no thousands separator, such as 900000.00.');
  // An adjustment may have to undo a fee that is finer than the currency.
  if (kind !== 'adjustment' && fraction.replace(/0+$/, '').length > isoDecimals(currency)) {
    throw invalidField('amount', `has more decimals than ${currency}.`);
  }
  if (kind !== 'opening' && unitsOf(figure) === 0n) throw invalidField('amount', 'must not be zero.');
  if (minus && (kind === 'top_up' || kind === 'withdrawal')) {
    throw invalidField('amount', `must have no sign: ${IN_WORDS[kind]} says which way the money went.`);
  }
  return figureOf(kind === 'withdrawal' ? `-${figure}` : figure, currency);
}

function checkCurrency({ id, provider: { operations } }: Account, currency: string): void {
  if (!isCurrency(currency)) throw invalidField('currency', 'must be an ISO 4217 code, such as KES.');
  const lists = [operations.collection, operations.payout].flatMap((operation) => operation ?? []);
  if (lists.some(({ currencies }) => currencies?.includes(currency) ?? true)) return;
  const taken = new Set(lists.flatMap(({ currencies = [] }) => currencies));
  throw invalidField('currency', `must be one that ${id} takes: ${[...taken].join(', ')}.`);
}

export function readEntry(account: Account, written: WrittenEntry, now: number): Terms {
  const currency = written.currency.trim().toUpperCase();
  checkCurrency(account, currency);
  const reference = storableText(written.reference.trim());
  if (!reference || reference.length > LONGEST_REFERENCE) {
    throw invalidField('reference', `must have 1 to ${LONGEST_REFERENCE} characters, such as the bank's reference.`);
  }
  // Statements count whole seconds, and a row of this very second comes after the entry.
  const { at = new Date(now - (now % SECOND)), kind } = written;
  // A date that has begun where the operator is may not have begun in UTC.
  if (+at > now + DAY) throw invalidField('at', 'is in the future. Record money once it has moved.');
  const wallet = chooseWallet(account, currency, written.wallet?.trim());
  return { account: account.id, wallet, kind, amount: signedAmount(written, currency), reference, at };
}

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

/** Locks it until the transaction ends. */
export async function takeEntry(sql: Sql, id: string): Promise<Entry> {
  await lockLedger(sql, (await existingEntry(sql, id)).account);
  return existingEntry(sql, id);
}

const end = (sql: Sql, { id }: Entry, state: Entry['state'], by: string) =>
  sql.query('update float_entries set state = $2, ended_by = $3 where id = $1', [id, state, by]);

export const rejectEntry = (sql: Sql, entry: Entry, by: string): Promise<unknown> => end(sql, entry, 'rejected', by);

/** Posts a proposed entry, in the transaction that found it. */
export async function postEntry(sql: Sql, now: number, entry: Entry, by: string): Promise<void> {
  const { account, wallet, at } = entry;
  await refuseSecondOpening(sql, entry);
  await end(sql, entry, 'recorded', by);
  await postLines(sql, now, account, { ids: await pairBankLines(sql, now, account) });
  await postOpening(sql, now, { account, wallet, since: +at });
  // The provider's balance is worth reading again at once.
  await sql.query(`update accounts set balance_asked_at = '-infinity' where id = $1`, [account]);
}

/** Those that wait for a second operator, and then the latest of the rest. */
export const listEntries = (sql: Sql, limit: number): Promise<Entry[]> =>
  sql.query(
    `(select ${COLUMNS} from float_entries where state = 'proposed' order by id)
     union all (select ${COLUMNS} from float_entries where state = 'recorded' order by id desc limit $1)`,
    [limit],
  );

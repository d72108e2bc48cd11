/** What the database says. The auditor runs none of the gateway's code, and reads its tables by SQL. */
import pg from 'pg';
import { fromMajor, type Mills, toMajor } from '../../src/simulator/amounts.js';
import { groupBy } from '../tally.js';
import type { Unseal } from './unseal.js';

/** The gateway's clock trails the database's by as long as an answer took to reach it. */
export const CLOCK_LAG_MS = 250;

type Sums<Amount> = Record<'amount' | 'settled' | 'refunded', Amount>;
type Columns = {
  id: string;
  type: string;
  origin: string;
  status: string;
  account_id: string;
  currency: string;
  reference: string | null;
  parent_id: string | null;
  receipt: string | null;
  provisional: boolean;
  created_at: Date;
  closed_at: Date | null;
};
/**
 * The times of a transfer's calls to the provider, from its history. To save time, a collection's are read only if it is
 * pending, or its account has a case.
 */
type Calls = {
  sends: Date[];
  replies: Date[];
  /** The replies that left no doubt about their send. */
  answers: Date[];
};
type Note = { transfer_id: string; kind: string; at: Date; summary: Buffer };
/** `posted` is what it has done to its wallet in the ledger. */
export type StoredTransfer = Columns & Calls & Sums<Mills> & { posted: Mills };
/** The sum of an account's wallets in one currency. */
type Balance<Amount> = { account_id: string; currency: string; amount: Amount; has_opening: boolean };
type StoredEvent = { id: string; transfer_id: string };
type StoredCase = { key: string; kind: string; transfer_id: string | null; account_id: string; summary: string };
/** An operators' decision that was applied. */
export type StoredDecision = {
  transfer_id: string;
  action: string;
  proposed_by: string;
  ended_by: string;
  ended_at: Date;
};
type StoredCallback = { account_id: string; label: string | undefined };

export type Stored = {
  transfers: StoredTransfer[];
  events: StoredEvent[];
  openCases: StoredCase[];
  decisions: StoredDecision[];
  callbacks: StoredCallback[];
  balances: Balance<Mills>[];
};

export const isOpen = ({ status }: { status: string }) => ['initiated', 'pending', 'authorised'].includes(status);
export const isUnpaid = ({ status }: { status: string }) => ['failed', 'expired', 'cancelled'].includes(status);
export const total = (amounts: Mills[]): Mills => amounts.reduce((sum, amount) => sum + amount, 0n);
export const sumOf = (some: { amount: Mills }[]): Mills => total(some.map(({ amount }) => amount));

export function millsOf(decimal: string): Mills {
  const mills = fromMajor(decimal.replace(/^-/, ''));
  if (mills === undefined) throw new Error(`The gateway gave "${decimal}" as an amount`);
  return decimal.startsWith('-') ? -mills : mills;
}

export const figureOf = (mills: Mills): string => (mills < 0n ? `-${toMajor(-mills)}` : toMajor(mills));

const minorUnits = new Map<string, Mills>();

function minorUnitOf(currency: string): Mills {
  const known = minorUnits.get(currency);
  if (known) return known;
  const format = new Intl.NumberFormat('en', { style: 'currency', currency }).resolvedOptions();
  const unit = 10n ** BigInt(3 - (format.maximumFractionDigits ?? 0));
  minorUnits.set(currency, unit);
  return unit;
}

const TRANSFERS = `
  select id, type, origin, status, account_id, currency, reference, parent_id, created_at, closed_at, amount, settled,
    refunded, receipt, provisional, round(coalesce(posted, 0) * 1000) as posted
  from transfers left join (select transfer_id as id, sum(amount) as posted from postings group by 1) ledger using (id)
  order by created_at, id`;

const NOTES = `
  select transfer_id, kind, at, summary from history join transfers on transfers.id = transfer_id
  where kind in ('status', 'sent', 'reply') and (status = 'pending' or type <> 'collection'
    or account_id in (select account_id from cases where transfer_id is null and closed_at is null))
  order by n`;

const DECISIONS = `select transfer_id, action, proposed_by, ended_by, ended_at from decisions where state = 'applied'`;

const CASES = 'select key, kind, transfer_id, account_id, summary from cases where closed_at is null';

const CALLBACKS = 'select id, account_id, call from callbacks';

const BALANCES = `
  select account_id, left(wallet, 3) as currency, round(sum(amount) * 1000) as amount,
    bool_or((account_id, wallet) in (select account_id, wallet from postings where kind = 'opening')) as has_opening
  from wallet_balances group by 1, 2`;

type Select = <Row>(sql: string) => Promise<Row[]>;

function callsIn(notes: Note[], unseal: Unseal): Calls {
  const read = notes.map((note) => ({
    ...note,
    summary: unseal(note.summary, `history.summary of ${note.transfer_id}`),
  }));
  const times = (matches: (note: (typeof read)[number]) => boolean) => read.filter(matches).map(({ at }) => at);
  return {
    sends: times(({ summary }) => summary.includes('sending "')),
    replies: times(({ kind }) => kind === 'reply'),
    answers: times(({ kind, summary }) => kind === 'reply' && !summary.startsWith('The outcome is unknown')),
  };
}

async function readTransfers(select: Select, unseal: Unseal): Promise<StoredTransfer[]> {
  const notes = groupBy(await select<Note>(NOTES), ({ transfer_id }) => transfer_id);
  return (await select<Columns & Sums<string> & { posted: string }>(TRANSFERS)).map((row) => {
    const mills = (minor: string) => BigInt(minor) * minorUnitOf(row.currency);
    const sums = { amount: mills(row.amount), settled: mills(row.settled), refunded: mills(row.refunded) };
    return { ...row, ...sums, ...callsIn(notes.get(row.id) ?? [], unseal), posted: BigInt(row.posted) };
  });
}

async function readCallbacks(select: Select, unseal: Unseal): Promise<StoredCallback[]> {
  return (await select<{ id: string; account_id: string; call: Buffer }>(CALLBACKS)).map(({ id, account_id, call }) => {
    const { query } = JSON.parse(unseal(call, `callbacks.call of ${id}`));
    return { account_id, label: /label=(.*)/.exec(query)?.[1] };
  });
}

/** One consistent view of the database. */
export async function readStored(url: string, unseal: Unseal): Promise<Stored> {
  const connection = new pg.Client(url);
  await connection.connect();
  const select: Select = async (sql) => (await connection.query(sql)).rows;
  try {
    await select('begin isolation level repeatable read read only');
    return {
      transfers: await readTransfers(select, unseal),
      events: await select('select id, transfer_id from events order by sequence'),
      openCases: (await select<StoredCase>(CASES)).map((row) => ({
        ...row,
        summary: unseal(row.summary, `cases.summary of ${row.key}`),
      })),
      decisions: await select(DECISIONS),
      callbacks: await readCallbacks(select, unseal),
      balances: (await select<Balance<string>>(BALANCES)).map((row) => ({ ...row, amount: BigInt(row.amount) })),
    };
  } finally {
    await connection.end();
  }
}

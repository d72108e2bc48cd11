/** The three records that are compared. The auditor runs none of the gateway's code, and reads its tables by SQL. */
import pg from 'pg';
import { fromMajor, type Mills } from '../../src/simulator/amounts.js';

export type Violation = {
  rule: string;
  detail: string;
  transferId?: string | undefined;
  /** The key of the order or the label of the callback that it is about. */
  subject?: string | undefined;
  /** A gateway that is merely behind looks like this too, so it counts only once the wait is over. */
  mayMend: boolean;
};

export const breach = (rule: string, detail: string, transferId?: string, subject?: string): Violation => ({
  rule,
  detail,
  transferId,
  subject,
  mayMend: false,
});
export const lag = (...what: Parameters<typeof breach>): Violation => ({ ...breach(...what), mayMend: true });

type Sums<Amount> = Record<'amount' | 'settled' | 'refunded', Amount>;
type Columns = {
  id: string;
  type: string;
  status: string;
  account_id: string;
  currency: string;
  reference: string | null;
  parent_id: string | null;
  receipt: string | null;
  provisional: boolean;
  created_at: Date;
  closed_at: Date | null;
  /** From its history, and only for a payout or while it is pending. */
  sends: Date[] | null;
  replies: Date[] | null;
  /** The replies that left no doubt about their send. */
  answers: Date[] | null;
};
export type StoredTransfer = Columns & Sums<Mills>;
type StoredEvent = { id: string; transfer_id: string };
type StoredCase = { kind: string; transfer_id: string | null; account_id: string; summary: string };
/** One that was applied. */
export type StoredDecision = {
  transfer_id: string;
  action: string;
  proposed_by: string;
  ended_by: string;
  ended_at: Date;
};
type StoredCallback = { account_id: string; label: string | null; copies: number };

export type Stored = {
  transfers: StoredTransfer[];
  events: StoredEvent[];
  openCases: StoredCase[];
  decisions: StoredDecision[];
  callbacks: StoredCallback[];
};

export const isOpen = ({ status }: { status: string }) => ['initiated', 'pending', 'authorised'].includes(status);
export const isUnpaid = ({ status }: { status: string }) => ['failed', 'expired', 'cancelled'].includes(status);
export const total = (amounts: Mills[]): Mills => amounts.reduce((sum, amount) => sum + amount, 0n);

export function millsOf(decimal: string): Mills {
  const mills = fromMajor(decimal.replace(/^-/, ''));
  if (mills === undefined) throw new Error(`The gateway gave "${decimal}" as an amount`);
  return decimal.startsWith('-') ? -mills : mills;
}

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
  select id, type, status, account_id, currency, reference, parent_id, created_at, closed_at, amount, settled, refunded,
    receipt, provisional, sends, replies, answers
  from transfers, lateral (
    select array_agg(at order by n) filter (where summary like '%sending "%') as sends,
      array_agg(at order by n) filter (where kind = 'reply') as replies,
      array_agg(at) filter (where kind = 'reply' and summary not like 'The outcome is unknown%') as answers
    from history where transfer_id = transfers.id and (status = 'pending' or type = 'payout')
  ) calls
  order by created_at, id`;

const DECISIONS = `select transfer_id, action, proposed_by, ended_by, ended_at from decisions where state = 'applied'`;

const CALLBACKS = `
  select account_id, substring(call->>'query' from 'label=(.*)') as label, count(*)::int as copies
  from callbacks group by 1, 2`;

/** One consistent view of the database. */
export async function readStored(url: string): Promise<Stored> {
  const connection = new pg.Client(url);
  await connection.connect();
  const select = async <Row>(sql: string) => (await connection.query(sql)).rows as Row[];
  try {
    await select('begin isolation level repeatable read read only');
    return {
      transfers: (await select<Columns & Sums<string>>(TRANSFERS)).map((row) => {
        const mills = (minor: string) => BigInt(minor) * minorUnitOf(row.currency);
        return { ...row, amount: mills(row.amount), settled: mills(row.settled), refunded: mills(row.refunded) };
      }),
      events: await select('select id, transfer_id from events order by sequence'),
      openCases: await select('select kind, transfer_id, account_id, summary from cases where closed_at is null'),
      decisions: await select(DECISIONS),
      callbacks: await select(CALLBACKS),
    };
  } finally {
    await connection.end();
  }
}

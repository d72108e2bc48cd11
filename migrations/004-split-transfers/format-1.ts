/** What release 0.1.0 stored, as far as the conversion looks into it. All else is carried over as it is. */
import { createHash } from 'node:crypto';

export type Money = { amount: string; currency: string };
export type Placement = { account: string; saved?: Record<string, string> };

export type Attempt = Placement & {
  operation: string;
  refs: { kind: string; value: string }[];
  step?: { dueAt: number; needsInput?: string };
  flight?: { until: number };
  exposed: string[];
  startedAt?: number;
  lastSentAt?: number;
  known?: boolean;
  refused?: object;
  lastDecline?: object;
  askAt?: number;
  askedAt?: number;
  asks: number;
  nudges: number;
  nudgesAnswered: number;
};

export type Ledger = {
  moved?: string;
  /** Only the operators' entry has `after`. */
  reversals?: { id: string; taken?: string; returned?: string; after?: string }[];
  bouncedAt?: number;
  closedDisputes?: string[];
  standIn?: boolean;
  mismatch?: Money;
};

export type State = {
  fingerprint: string | null;
  fee?: Money;
  nextAction?: { type: string };
  ledger: Ledger;
  attempts: Attempt[];
  main: number;
  placements?: Placement[];
  incoming?: { payer?: string; paidAt?: number; vouched?: Money };
  disagreement?: object;
  released?: boolean;
  openCases: string[];
  dismissedCases?: string[];
};

export type Details = {
  country?: string;
  network?: string;
  capture?: string;
  email?: string;
  sender?: { phone?: string };
};

export type Event = { sequence: number; timestamp: string; data: { amount_reversed: string } };

/** Times are in milliseconds. */
export type Transfer = {
  id: string;
  /** Its `created_at`, to the last digit. */
  place: string;
  app_id: string;
  type: 'collection' | 'payout' | 'refund';
  status: string;
  account_id: string;
  currency: string;
  amount: string;
  settled: string;
  refunded: string;
  reversed: string;
  reference: string | null;
  phone: string | null;
  waiting_reason: string | null;
  outcome_source: string | null;
  updated_at: number;
  closed_at: number | null;
  settled_at: number | null;
  expires_at: number;
  due_at: number | null;
  details: Details;
  state: State;
  /** For a refund. */
  collection: { phone: string | null; state: State } | null;
  /** The summary of its latest case under each key. */
  cases: Record<string, string> | null;
  events: Event[];
};

export const isOpen = ({ status }: Transfer): boolean => ['initiated', 'pending', 'authorised'].includes(status);

export function mainAttempt({ attempts, main }: State): Attempt {
  const attempt = attempts[main];
  if (!attempt) throw new Error('Its state has no main attempt');
  return attempt;
}

/** How both formats derive ids and hashes. */
export const digest = (...parts: (string | number)[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);

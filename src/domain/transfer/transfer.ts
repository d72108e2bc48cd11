import type { Failure } from '../failure.js';
import { describe, fromMinor, type MinorText, type Money } from '../money.js';
import type { NameMatch } from '../names.js';
import type { Incoming, Mode, NextAction, Ref, TransferType } from '../observation.js';
import type { Details } from '../request.js';
import type { Placement, StoredAttempt } from './attempt.js';
import type { Status } from './status.js';

export const WAITING_REASONS = [
  'queued',
  'provider_paused',
  'provider_unavailable',
  'provider_float_low',
  'rate_limited',
  'earlier_refund_open',
  'awaiting_funds',
  'batch_paused',
  'held_for_review',
] as const;

export type WaitingReason = (typeof WAITING_REASONS)[number];

/** Who brought the outcome. `reconciler` means that no callback did, which can reveal a broken callback URL. */
export type OutcomeSource = 'reply' | 'callback' | 'reconciler' | 'operator';

/**
 * Who made the transfer. `provider`: it was made outside the gateway, as a pay bill payment or a dashboard refund is.
 * `stand_in`: a refund that stands for the part of a running total that no listed refund explains.
 */
export type Origin = 'app' | 'provider' | 'stand_in';

/** Money taken back under one of the provider's ids, and how much of it was given again. */
export type Reversal = {
  id: string;
  taken?: MinorText | undefined;
  returned?: MinorText | undefined;
  /** When we learnt that it was given again, or that it was taken once more after that. */
  turnedAt?: number | undefined;
};

/** The facts about a transfer's money. Its sums follow from them, so the order in which they came does not matter. */
export type Facts = {
  moved?: MinorText | undefined;
  /** The provider's id for the payment that was booked. */
  paidAs?: string | undefined;
  /** The payer bore the fee. */
  feeOnTop?: true | undefined;
  reversals?: Reversal[] | undefined;
  /** What operators have booked as reversed, and how much the provider had reported when they last decided. */
  operatorReversal?: { amount: MinorText; after: MinorText } | undefined;
  undone?: true | undefined;
  /** When the provider said that this refund failed, which outranks any success that is not known to be newer. */
  bouncedAt?: number | undefined;
  closedDisputes?: string[] | undefined;
  /** The highest running total of refunds reported, and the highest that a query has had the chance to explain. */
  refundedTotal?: MinorText | undefined;
  checkedTotal?: MinorText | undefined;
  /** When that query began. A refund that we sent later is no part of its total. */
  checkedAt?: number | undefined;
  /** A success for this other amount is waiting for an operator. */
  mismatch?: Money | undefined;
  /** The provider's latest figure for the payment, kept once it has differed from ours. */
  reported?: Money | undefined;
  /** The receipt came from a cue that a query first failed to confirm, so a better one may replace it. */
  receiptInDoubt?: boolean | undefined;
};

/** What is known of a payment that nobody here started. */
export type IncomingPayment = Pick<Incoming, 'mayBe' | 'payer' | 'paidAt'> & {
  refs: Ref[];
  /** The amount, once the provider has confirmed it. */
  vouched?: Money | undefined;
  /** Operators have decided that it is none of our own collections. */
  approved?: true | undefined;
  retryAt?: number | undefined;
};

/** The collection that pays for a payout, and where its refund stands if the payout fails. */
export type Funding = {
  collectionId: string;
  refundOnFailure: boolean;
  failedAt?: number | undefined;
  /** When the refund is next considered. */
  wakeAt?: number | undefined;
  isRefundDue?: true | undefined;
  /** Why the refund could not be started. */
  refusal?: string | undefined;
};

export type Transfer = {
  id: string;
  appId: string;
  type: TransferType;
  origin: Origin;
  status: Status;
  account: string;
  mode: Mode;
  currency: string;
  amount: bigint;
  settled: bigint;
  refunded: bigint;
  reversed: bigint;
  parentId: string | null;
  /** The batch that it is a row of. Its first send then yields to live traffic. */
  batchId: string | null;
  reference: string | null;
  /** How many payouts or refunds of this app had the reference before. Unique with it, which settles a race. */
  referenceTry: number | null;
  phone: string | null;
  /** The phone number's, or else the request's. */
  country?: string | undefined;
  details: Details & { metadata?: Record<string, unknown> | undefined; verify_name?: boolean | undefined };
  /** What the latest name check found. */
  nameMatch?: NameMatch | undefined;
  /** The holder's name, as the provider reported it with the payment. */
  paidTo?: string | undefined;
  /** A hash of the request, to tell a retry from a reuse of its idempotency key. */
  fingerprint: string | null;
  /** An unsolicited payment that is not booked yet, and that no app sees. */
  provisional: boolean;
  providerReference: string | null;
  receipt: string | null;
  waitingReason: WaitingReason | null;
  outcomeSource: OutcomeSource | null;
  createdAt: number;
  updatedAt: number;
  closedAt: number | null;
  settledAt: number | null;
  expiresAt: number;
  fee?: Money | undefined;
  nextAction?: NextAction | undefined;
  failure?: Failure | undefined;
  facts: Facts;
  attempts: StoredAttempt[];
  /** The index of the attempt that carries the money. */
  main: number;
  /** The route's accounts in order, where there is more than one. */
  placements?: Placement[] | undefined;
  incoming?: IncomingPayment | undefined;
  disagreement?: { since: number; summary: string } | undefined;
  /** The risk of paying twice that keeps it from being sent, and the risks that operators have accepted. */
  withheldFor?: string | undefined;
  releasedFrom?: string[] | undefined;
  /** A restore left it open, so the app may have been told more of it than the database knows. */
  restored?: true | undefined;
  /** What it waits for that only its funding or its batch can end. Until then it is in no queue. */
  parkedFor?: WaitingReason | undefined;
  funding?: Funding | undefined;
  /** The payouts that this collection has paid for, oldest first. */
  funded?: string[] | undefined;
  /** Keys of its open cases. */
  openCases: string[];
  /** Cases that an operator closed. Each stays closed for as long as its summary, of which this is a hash, is true. */
  dismissedCases?: { key: string; summary: string }[] | undefined;
  /** The fact behind each event so far, and the statuses that the app has been told of. */
  told: string[];
  reached: Status[];
  /** How many postings it has made. */
  postings: number;
};

export type Policy = {
  firstAfterMs: number;
  maxIntervalMs: number;
  reviewAfterMs: number;
  providerTimeoutMs: number;
  refundAfterMs: number;
};

type Essentials = Pick<Transfer, 'id' | 'appId' | 'type' | 'account' | 'mode' | 'currency' | 'amount' | 'attempts'>;

export function newTransfer(now: number, fields: Essentials & Partial<Transfer>): Transfer {
  return {
    origin: 'app',
    status: 'initiated',
    settled: 0n,
    refunded: 0n,
    reversed: 0n,
    parentId: null,
    batchId: null,
    reference: null,
    referenceTry: null,
    phone: null,
    details: {},
    fingerprint: null,
    provisional: false,
    providerReference: null,
    receipt: null,
    waitingReason: null,
    outcomeSource: null,
    createdAt: now,
    updatedAt: now,
    closedAt: null,
    settledAt: null,
    expiresAt: now,
    facts: {},
    main: 0,
    openCases: [],
    told: [],
    reached: [],
    postings: 0,
    ...fields,
  };
}

export function attemptAt(transfer: Transfer, index: number): StoredAttempt {
  const attempt = transfer.attempts[index];
  if (!attempt) throw new Error(`Transfer ${transfer.id} has no attempt ${index}`);
  return attempt;
}

export const mainAttempt = (transfer: Transfer): StoredAttempt => attemptAt(transfer, transfer.main);

export const liveAction = (transfer: Transfer, operation: 'capture' | 'cancel'): StoredAttempt | undefined =>
  transfer.attempts.findLast((attempt) => attempt.operation === operation && attempt.state !== 'refused');

export const movedOf = ({ facts }: Transfer): bigint => BigInt(facts.moved ?? 0);

export const inWords = (transfer: Transfer, minor: bigint): string => describe(fromMinor(minor, transfer.currency));

/** Names one of an account's balances: `KES`, or `XOF/SN` where it has several in that currency. */
export const walletId = (currency: string, name: string | undefined): string =>
  name ? `${currency}/${name}` : currency;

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

/** How the outcome was learnt. `reconciler` means that we had to query for it, which may point to a broken callback URL. */
export type OutcomeSource = 'reply' | 'callback' | 'reconciler' | 'operator';

/** Who made the transfer. */
export type Origin =
  | 'app'
  /** It was made outside the gateway, such as a pay bill payment or a refund in the provider's dashboard. */
  | 'provider'
  /** The gateway booked this refund because the provider's total of refunds is more than the known refunds add up to. */
  | 'stand_in';

/** Money that the provider took back under one of its ids, such as a chargeback, and how much of it was later returned. */
export type Reversal = {
  id: string;
  taken?: MinorText | undefined;
  returned?: MinorText | undefined;
  /** When we last learnt that the money had changed direction: it was returned, or taken again after a return. */
  turnedAt?: number | undefined;
};

/** The facts about a transfer's money. Its sums follow from them, so the order in which they came does not matter. */
export type Facts = {
  /** The amount that was paid. It is set by the first success, and stays set after a reversal. */
  moved?: MinorText | undefined;
  /** The provider's id for the payment that was booked. */
  paidAs?: string | undefined;
  /** The payer bore the fee. */
  feeOnTop?: true | undefined;
  reversals?: Reversal[] | undefined;
  /** What operators have booked as reversed, and how much the provider had reported when they last decided. */
  operatorReversal?: { amount: MinorText; after: MinorText } | undefined;
  /** The provider calls the whole payment reversed, and gives no id or amount for that. */
  undone?: true | undefined;
  /** When the provider said that this refund failed. Only a success that is known to be newer overrides that. */
  bouncedAt?: number | undefined;
  closedDisputes?: string[] | undefined;
  /** The highest running total of refunds that the provider has reported. */
  refundedTotal?: MinorText | undefined;
  /** The highest such total that a query has followed up, and so has had the chance to list the refunds for. */
  checkedTotal?: MinorText | undefined;
  /** When that query began. A refund that we sent later is no part of its total. */
  checkedAt?: number | undefined;
  /** A success for this other amount is waiting for an operator. */
  mismatch?: Money | undefined;
  /** The provider's latest figure for the payment, kept once it has differed from ours. */
  reported?: Money | undefined;
  /** The receipt came from an unproven callback that a query at first contradicted, so a better one may replace it. */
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
  /** Set for a row of a batch, whose first send has a lower priority than live traffic. */
  batchId: string | null;
  reference: string | null;
  /**
   * How many of the app's payouts or refunds had this reference before. The database keeps the pair unique, so of two
   * racing requests with one reference only one is stored.
   */
  referenceTry: number | null;
  phone: string | null;
  /** The country of the phone number, or else the one given in the request. */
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
  /** Names the risk of paying twice that keeps it from being sent. */
  withheldFor?: string | undefined;
  /** The risks that operators or the app have accepted, for which it is not withheld again. */
  releasedFrom?: string[] | undefined;
  /** A restore left it open, so the app may have been told more of it than the database knows. */
  restored?: true | undefined;
  /** Set while it waits for its funding or its batch. It is in no queue until that wait ends. */
  parkedFor?: WaitingReason | undefined;
  funding?: Funding | undefined;
  /** The payouts that this collection has paid for, oldest first. */
  funded?: string[] | undefined;
  /** Keys of its open cases. */
  openCases: string[];
  /** Cases that an operator closed, each with a hash of its summary. One opens again only with a different summary. */
  dismissedCases?: { key: string; summary: string }[] | undefined;
  /** The fact behind each event so far, in order. The next event's id and sequence number are derived from this. */
  told: string[];
  /** The statuses that have had their event. Reaching one again gives `transfer.updated`. */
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

/** The latest capture or cancel that the provider has not refused. */
export const liveAction = (transfer: Transfer, operation: 'capture' | 'cancel'): StoredAttempt | undefined =>
  transfer.attempts.findLast((attempt) => attempt.operation === operation && attempt.state !== 'refused');

export const movedOf = ({ facts }: Transfer): bigint => BigInt(facts.moved ?? 0);

export const inWords = (transfer: Transfer, minor: bigint): string => describe(fromMinor(minor, transfer.currency));

/** Names one of an account's balances: `KES`, or `XOF/SN` where it has several in that currency. */
export const walletId = (currency: string, name: string | undefined): string =>
  name ? `${currency}/${name}` : currency;

import type { Failure } from './failure.js';
import type { Money } from './money.js';

export type Mode = 'test' | 'live';
export const TRANSFER_TYPES = ['collection', 'payout', 'refund'] as const;
export type TransferType = (typeof TRANSFER_TYPES)[number];

/** `incoming` is a payment that nobody here started, such as one made to a pay bill number. */
export type OperationName = TransferType | 'capture' | 'cancel' | 'incoming';

/**
 * A name for one attempt, unique per account, kind and value. Kind `key` is ours (from `plan`), and `receipt` is
 * the customer's, which an operator can give too. Other kinds are the adapter's to choose.
 * Give each of the provider's id sequences its own kind, and leave out ids that can repeat.
 */
export type Ref = { kind: string; value: string };

export type NextAction =
  | { type: 'redirect'; url: string }
  /** The app asks the payer for a code and posts it to `/input`. Set by the core from `Next.needsInput`. */
  | { type: 'input'; message: string }
  /** Something for the payer to do on the phone, such as a USSD code to dial. */
  | { type: 'instruction'; message: string };

/** Which attempt an observation speaks of. */
export type Subject = {
  /**
   * Any one of these finds the attempt, which gets the others too if the news is proven. In a reply, a query's answer or a call
   * to an attempt's own URL, the observation is about that attempt unless `parent` is set.
   */
  about: Ref[];
  /** Further ids that statements and people use for it. They are stored unless taken, but do not find the attempt. */
  aliases?: Ref[];
  /** Set it on callbacks, so that news of a collection can never settle a payout that shares its reference. */
  operation?: OperationName;
  /**
   * Marks news of one of this collection's refunds (or, with `operation`, of its capture or cancel). A refund that
   * `about` does not find was made outside the gateway, and is recorded if the observation states its amount.
   */
  parent?: Ref[];
  mode?: Mode | undefined;
  /** The provider's own word for the state, for people to read. */
  providerStatus?: string | undefined;
  /** Their id, as the app sees it. Two successes that differ here are taken for two payments, and open a case. */
  providerReference?: string | undefined;
  /**
   * For a payout: the phone, account or merchant number that the provider says it pays, in full or masked. Never an
   * echo of our request.
   */
  payee?: string | undefined;
  /** The bank that the provider says it pays, under the gateway's code. Leave out one that you cannot map. */
  payeeBank?: string | undefined;
  /**
   * The status or code behind this finding, where the adapter's tables do not list it. It is counted, and the
   * account's `codes` can give it a meaning.
   */
  unlisted?: string | undefined;
  /** `unlisted` is the error of the request that was just made, and not the state of the payment. */
  unlistedIsError?: boolean | undefined;
};

export type Success = {
  kind: 'authorised' | 'succeeded';
  /** What the provider says moved: never an echo of our request. */
  amount: Money | 'not_reported';
  fee?: Money | undefined;
  /** The payer paid the fee on top of the amount, so it does not come out of the wallet. */
  feeOnTop?: boolean | undefined;
  receipt?: string | undefined;
  /** The wallet as the provider shows it: in full, masked or hashed. */
  payer?: string | undefined;
  /** For a payout: the holder's name as the provider reports it. Never an echo of the name that we sent. */
  paidTo?: string | undefined;
};

export type Incoming = {
  kind: 'incoming';
  amount: Money;
  receipt: string;
  /** Refs that would make this one of our own collections, reported through another channel. */
  mayBe: Ref[];
  /** What the payer typed as the account. */
  reference?: string | undefined;
  payer?: string | undefined;
  fee?: Money | undefined;
  /** As in a plan. */
  wallet?: string | undefined;
  /** Epoch milliseconds. */
  paidAt?: number | undefined;
};

export type Finding =
  /** The provider has it. This stops resends, so use `unknown` where that is not certain. */
  | {
      kind: 'pending';
      nextAction?: NextAction | undefined;
      /** A declined try on a page where the payer can try again. */
      lastDecline?: Failure | undefined;
      /** Epoch milliseconds until which the page can be paid, where that outlasts our deadline. */
      openUntil?: number | undefined;
      amount?: Money | undefined;
    }
  | Success
  /** For a capture or cancel, `failed` ends that attempt and leaves the transfer as it is. */
  | { kind: 'failed' | 'expired' | 'cancelled'; failure: Failure; amount?: Money | undefined }
  /** Money taken back, or given again, under an id that is the same in every channel (a dispute's id). */
  | { kind: 'reversed' | 'reinstated'; id: string; amount: Money | 'all' }
  /** All of it went back, under no id of its own: a returned payout, or "reversed" that may mean "refunded". */
  | { kind: 'undone' }
  /** A dispute opened or closed. It flags the transfer; only `reversed` and `reinstated` move money. */
  | { kind: 'dispute'; id: string; open: boolean }
  /** The provider's running total of refunds on this collection, ours included. */
  | { kind: 'refunded_total'; amount: Money }
  | Incoming
  /** `ask`: query now. `not_found`: the provider denies having it. `unknown`: an answer that settles nothing. */
  | { kind: 'ask' | 'not_found' | 'unknown' }
  | { kind: 'needs_person'; reason: string };

/** What a provider said, in the gateway's words. Plain JSON, so that it can be stored and read again. */
export type Observation = Subject & Finding;

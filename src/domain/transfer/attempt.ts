/** One operation at one account: what has been sent, what is still to send, and when the provider is next queried. */
import type { Failure } from '../failure.js';
import type { MinorText, Money } from '../money.js';
import type { OperationName, Ref } from '../observation.js';
import type { Resend, Role, Saved } from '../request.js';

type AttemptState =
  /** Nothing that can move money has reached the provider. */
  | 'unsent'
  /** A request may have arrived, and the provider has said nothing of it. */
  | 'in_doubt'
  /** The provider has shown that it has the request. */
  | 'acknowledged'
  /** The provider turned down this capture or cancel. The payment itself stands. */
  | 'refused'
  /** The provider has someone else's payment under our key, so its news is ignored until operators decide. */
  | 'foreign';

/** The request that is to go out next. */
export type StepState = {
  name: string;
  dueAt: number;
  /** Set while the step waits for the payer's code. Its text is not stored: the payer is shown `nextAction`. */
  needsInput?: string | undefined;
  /** The marks of this step's sends that may have arrived, and that the provider neither accepted nor refused. */
  unanswered: string[];
  tries: number;
  resend?: Resend | undefined;
  firstSentAt?: number | undefined;
  /** Since the last send, a query has said that the provider does not have it. */
  denied?: boolean | undefined;
  fromQuery?: boolean | undefined;
  /** Set while this step is the gateway's name check. It names the adapter's first step, which comes next. */
  before?: string | undefined;
};

export type Sends = {
  /** The marks of all sends that may have moved money. One is removed only if it certainly had no effect. */
  exposed: string[];
  firstAt?: number | undefined;
  lastAt?: number | undefined;
  /** The send under way. Nobody else acts on the attempt until it is recorded or its time is up. */
  inFlight?: { mark: string; until: number } | undefined;
};

export type Queries = {
  dueAt?: number | undefined;
  lastAt?: number | undefined;
  /** The start time of the latest query that got a complete answer. */
  answeredAt?: number | undefined;
  /** The start time of the latest query which found that the money had not moved, or had come back. */
  foundUnpaidAt?: number | undefined;
  /** Queries since the last news, for backoff. */
  count: number;
  /** How many times a rule has requested a query. */
  requested: number;
  /** How many of those requests are met. A query meets only the requests that were made before it started. */
  answered: number;
};

/** What an unproven callback claimed, kept until a query can confirm it. */
export type Cue = {
  paid: boolean;
  refs: Ref[];
  receipt?: string | undefined;
  /** The amount that the callback gave, if it differs from the transfer's. */
  otherAmount?: Money | undefined;
  atOwnUrl: boolean;
  at: number;
  doubted?: true | undefined;
};

export type StoredAttempt = {
  operation: OperationName;
  account: string;
  key: string;
  /** The adapter's name for the balance, where the account has several in one currency. */
  wallet?: string | undefined;
  /** The amount to capture. Other operations have none. */
  amount?: MinorText | undefined;
  state: AttemptState;
  step?: StepState | undefined;
  sends: Sends;
  queries: Queries;
  saved: Saved;
  refs: Ref[];
  cues?: Cue[] | undefined;
  /** Why a capture or cancel was refused, or the payer's last try on a page was declined. */
  decline?: Failure | undefined;
  /** When the provider's payment page expires, if that is later than our own deadline. */
  openUntil?: number | undefined;
};

/** An account that can carry the transfer, with its adapter's plan. */
export type Placement = {
  account: string;
  key: string;
  first: string;
  saved?: Saved | undefined;
  wallet?: string | undefined;
  forwards?: Role[] | undefined;
};

export const newStep = (name: string, dueAt: number): StepState => ({ name, dueAt, unanswered: [], tries: 0 });

/** Leave out `first` for a payment that was made outside the gateway, for which there is nothing to send. */
export function newAttempt(
  operation: OperationName,
  { account, key, wallet, first, saved = {} }: Omit<Placement, 'first'> & { first?: string },
  now: number,
): StoredAttempt {
  const common = { operation, account, key, wallet, saved, refs: [], queries: { count: 0, requested: 0, answered: 0 } };
  return first === undefined
    ? { ...common, state: 'acknowledged', sends: { exposed: [], firstAt: now } }
    : { ...common, state: 'unsent', sends: { exposed: [] }, step: newStep(first, now) };
}

/** A capture or cancel acts on an existing payment, so the transfer does not fail when one of them does. */
export const isAction = ({ operation }: StoredAttempt): boolean => operation === 'capture' || operation === 'cancel';

export const mayBeAtProvider = ({ state }: StoredAttempt): boolean => state !== 'unsent' && state !== 'refused';

export const isUnanswered = ({ state }: StoredAttempt): boolean => state === 'unsent' || state === 'in_doubt';

export const isInFlight = ({ sends }: StoredAttempt, now: number): boolean => (sends.inFlight?.until ?? 0) > now;

/** Records a send that may move money. */
export function expose(attempt: StoredAttempt, mark: string): void {
  attempt.sends.exposed = [...new Set([...attempt.sends.exposed, mark])];
  if (attempt.state === 'unsent') attempt.state = 'in_doubt';
}

/** Takes back a send that certainly moved nothing. */
export function unexpose(attempt: StoredAttempt, mark: string): void {
  attempt.sends.exposed = attempt.sends.exposed.filter((id) => id !== mark);
  if (attempt.state === 'in_doubt' && attempt.sends.exposed.length === 0) attempt.state = 'unsent';
}

/** Ends a capture or cancel that the provider turned down. */
export function refuseAction(attempt: StoredAttempt, decline: Failure): void {
  Object.assign(attempt, { state: 'refused', decline, step: undefined });
  attempt.queries.dueAt = undefined;
}

export const sameRef = (a: Ref, b: Ref): boolean => a.kind === b.kind && a.value === b.value;

export const hasRef = (attempt: StoredAttempt, ref: Ref): boolean => attempt.refs.some((own) => sameRef(own, ref));

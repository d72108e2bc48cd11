/**
 * The adapter contract. An adapter says what the provider said; the core decides what follows.
 * It never sees a transfer's status, and leaves storage, retries, tokens, timeouts and redaction to the core.
 */
import type { ZodType } from 'zod';
import type { Bank } from '../domain/banks.js';
import type { Failure } from '../domain/failure.js';
import type { Money } from '../domain/money.js';
import type { Mode, Observation, Ref, TransferType } from '../domain/observation.js';
import type { Phone } from '../domain/phone.js';
import type { BankAccount, Details, Next, Resend, Role, Saved } from '../domain/request.js';
import type { Json } from './json.js';
import type { Kit } from './kit.js';
import type { Pager, StatementFeed, SweepPage } from './lists.js';
import type { Layout } from './statement.js';

export type Adapter<Settings = unknown> = {
  /** The value of `adapter` in an account's file. */
  name: string;
  title: string;
  /**
   * The schema of the account's `settings`. It is parsed once, at start or reload, so slow work such as reading a
   * certificate belongs in its transforms.
   *
   * A setting whose name ends in `_file` arrives as an absolute path. A setting is a secret if its name contains
   * `secret`, `key`, `pass`, `token`, `pin`, `hash` or `credential`. Its value is then removed from all that is stored
   * or logged.
   */
  settings: ZodType<Settings>;
  /** The default for the account's `base_url`. Throws, naming the fix, if the provider has no host for this mode. */
  baseUrl(mode: Mode, settings: Settings): string;
  /** Throws, naming the fix, where the credentials show that they are for the other mode. */
  checkMode?(mode: Mode, settings: Settings): void;
  /** Throws, naming the fix, where these settings are not fit to move real money. */
  checkLive?(settings: Settings, account: { restrictsSources: boolean }): void;
  /** Called for each send, query or callback, with a kit for that one use. It must be cheap and keep no state. */
  open(settings: Settings, kit: Kit): Provider;
  /** The layouts of the provider's statement exports. */
  statements?: Layout[] | undefined;
};

export type Provider = {
  /** The country of a phone number that has no calling code, unless the request or the account's file names one. */
  country?: string | undefined;
  /** Names of payload fields whose values are never stored, in any letter case. */
  redact: string[];
  /** Values to scrub from all that is kept, for an adapter whose settings' names do not show which are secret. */
  secrets?: string[];
  /**
   * Which URL the provider's callbacks go to.
   * - `signed`: `/callbacks/{account id}`.
   * - `secret`: the account's unguessable URL, which is set in the provider's dashboard.
   * - `per_request`: only the URL that each request carries.
   */
  callbacks: 'signed' | 'secret' | 'per_request';
  operations: Operations;
  /** Checks a callback's raw bytes, in constant time. A throw means that it cannot be checked now, and gives 503. */
  verify(call: RawCall): Proof | Promise<Proof>;
  /**
   * Reports what a callback claims, with no I/O. Report it whether or not it is proven, because the core treats an
   * unproven claim as a cue. Throw if the callback cannot be read.
   */
  read(call: RawCall): Reading;
  /** The body of our 200; empty by default. `consent` answers a call that `asksConsent`. */
  acknowledge?(call: RawCall, consent: boolean): Json | undefined;
  /** Returns `by_callback` if the provider will post the figures later. They then arrive in a `Reading`. */
  balance?(): Promise<Money[] | 'by_callback'>;
  /** Where the account has several balances in one currency. */
  wallets?: Wallets | undefined;
  /** Who holds a wallet. Throw while the look-up is down: a payout with `verify_name` then waits, and does not fail. */
  checkRecipient?(recipient: {
    phone: Phone;
    network?: string | undefined;
    name?: string | undefined;
  }): Promise<Recipient | Unfit>;
  /** Who holds an account at one of the payout's `banks`. It throws as `checkRecipient` does. */
  checkBankAccount?(account: {
    country: string;
    bank: BankAccount;
    name?: string | undefined;
  }): Promise<Recipient | Unfit>;
  /** The network that the provider takes a number to be on. Where it cannot say, or throws, the prefix decides. */
  predictNetwork?(phone: Phone): Promise<string | undefined>;
  /**
   * The networks that the provider says are closed now, which routes then avoid. It is called about once a minute, and
   * only while a route has another account to choose.
   */
  closures?(): Promise<Closure[]>;
  /** Tries the credentials with a call that moves no money, and throws if they are refused. */
  checkCredentials?(): Promise<void>;
  /** Tells the provider the account's URLs, where that is done by API. Returns a line for the operator. */
  register?(): Promise<string>;
  /** Lists the payments received in a period, and the changes to paid ones, to find those whose callbacks were lost. */
  sweep?: Pager<SweepPage> | undefined;
  /** For a provider that gives its statement by API. Each day's statement is then imported like an uploaded file. */
  statement?: StatementFeed | undefined;
};

export type Closure = { operation: 'collection' | 'payout'; country: string; network: string };

export type Balance = Money & { wallet?: string | undefined };

type Wallets = {
  /** The wallet names that `plan` may return. `payout` is the wallet that pays out, and `collection` takes money in. */
  names(currency: string): string[];
  /** Reads each wallet's balance. Without this, `Provider.balance` is taken for the only wallet, or for `payout`. */
  balances?(): Promise<Balance[]>;
};

export type Operations = Partial<Record<TransferType | 'capture' | 'cancel', Operation>> & {
  /** Confirms an `incoming` observation that came without proof. The attempt's `key` is the payment's receipt. */
  incoming?: Pick<Operation, 'query' | 'answersByCallback'>;
};

export type Operation = {
  /** For `GET /v1/providers`. The core refuses a request that lacks one of `needs`, or is in another currency. */
  needs?: Field[];
  optional?: Field[];
  currencies?: string[];
  /**
   * The networks that it reaches. The core refuses any other, and fills in `network` if the app left it out. Without
   * this list, the core refuses any `network`, unless `needs` or `optional` has it: then `plan` judges it.
   */
  networks?: Reach[] | undefined;
  /**
   * The banks that a payout reaches: only those whose code the adapter maps exactly. The core refuses any other, and
   * lists these at `GET /v1/banks`.
   */
  banks?: (Bank & Checkable)[] | undefined;
  /** What it takes in `provider_fields`, by name. The core refuses other names, and a required one that is missing. */
  providerFields?: Record<string, { description: string; required?: boolean | undefined }> | undefined;
  /** No I/O. Runs before anything is stored, and refuses what the provider cannot carry exactly. */
  plan(request: TransferRequest, context: PlanContext): Plan | Unfit;
  steps: Record<string, Step>;
  /**
   * Finds out what became of an attempt. Without it, a request that gets no answer becomes a case. If the query itself
   * fails, throw or report `unknown`: never report the payment as failed.
   *
   * After a lost reply the provider's id is unknown, so look for the payment in the provider's list. Report only an
   * entry that carries the attempt's key, since an equal amount proves nothing. If there is none, report `not_found`,
   * which never fails a transfer, and allows a resend only where the step's `resend` has a guard.
   */
  query?(attempt: Attempt): Promise<Reply>;
  /** The provider answers even its status query by callback, so a call to the attempt's own URL counts as proof. */
  answersByCallback?: boolean;
  /** A collection's next refund waits until the one before it has ended. */
  oneAtATime?: boolean;
  /**
   * How long to keep querying a success, which may change without a callback that we can rely on. Default: not at all.
   */
  watchAfterSuccessMs?: number;
  /** `sweep` lists every such change, so a success is queried only while the sweep is failing. */
  swept?: boolean;
  /** How long a failure can turn into a success. Default: a day. */
  watchAfterFailureMs?: number;
};

/** `lookUp: false` marks a network or bank whose holders the provider cannot name, though it can name others. */
type Checkable = { lookUp?: boolean | undefined };

/** `network` is a code or an alias. Without `country`, it is reached in every country that `plan` accepts. */
export type Reach = { network: string; country?: string | undefined } & Checkable;

/**
 * The core refuses `payment_token`, `merchant` and `capture: manual` unless the operation lists them. A `bank` or a
 * `merchant` stands in for a `phone` that the operation needs.
 */
export type Field = 'phone' | keyof Details;

export type TransferRequest = Details & {
  /** For a capture or cancel, the type of the transfer that it acts on. */
  type: TransferType;
  /** For a capture, the amount to capture. */
  amount: Money;
  /** A refund has its collection's. */
  phone?: Phone | undefined;
  reference?: string | undefined;
  /** The app's `return_url`, or a plain page of the gateway's. */
  return_url: string;
  expiresAt: Date;
};

export type PlanContext = {
  /** 32 hex digits, the same for this attempt even after the database is restored. Derive the key from it alone. */
  seed: string;
  /** For a refund, capture or cancel: the attempt that it acts on. */
  parent?: Attempt | undefined;
};

/**
 * How an attempt will be sent.
 * - `key` is our id for it at the provider, and is stored as the ref `{ kind: 'key' }`.
 * - `first` names its first step.
 * - `saved` is kept for its steps and queries, and must hold no personal data.
 * - `wallet` names the balance that the money moves through, where the account has several in one currency.
 * - `forwards` names the parties that the steps pass on. The timeline says that any other was not forwarded.
 */
export type Plan = {
  key: string;
  first: string;
  saved?: Saved;
  wallet?: string | undefined;
  forwards?: Role[] | undefined;
};

/** Why the provider cannot carry a request. `unfit` is a message for the app, which names the cause and the fix. */
export type Unfit = { unfit: string; field: string };

/**
 * A step makes at most one request that can move money. It builds that request from the attempt alone, so that a resend
 * is identical. If it throws, the outcome is unknown, unless the kit saw that no such request connected.
 */
export type Step = { resend: Resend; run(attempt: Attempt, input?: string): Promise<Reply | Refusal> };

export type Attempt = {
  key: string;
  request: TransferRequest;
  /** When it was first sent. */
  startedAt: Date;
  saved: Saved;
  refs: Ref[];
  receipt?: string | undefined;
  /**
   * The attempt that a refund, capture or cancel acts on. The parent's `request.amount` is what the collection moved,
   * which is less after a partial capture.
   */
  parent?: Attempt | undefined;
  /**
   * A secret URL for this attempt, at most 80 characters longer than `public_url`. Every step gets the same one, and
   * each query gets a new one. An adapter may add a `/suffix`.
   */
  callbackUrl: string;
};

/**
 * What a step or query learnt. It is committed before anything else is done. A step that returns one counts as
 * answered, and is not resent, unless its only observations are `unknown` or `not_found`.
 */
export type Reply = {
  observations: Observation[];
  save?: Saved;
  next?: Next | undefined;
  /**
   * The provider had seen this key before: it said "duplicate", or it replayed its first answer. "Duplicate" is never a
   * refusal. If we had never sent the key, the payment is someone else's, and a case is opened.
   */
  duplicate?: boolean | undefined;
};

/**
 * This one request certainly moved nothing. If an earlier send went unanswered, the core queries before it concludes
 * anything. Set `passing` only if the provider documents that the cause is temporary (such as throttling or low float)
 * and that the key can be used again. `unlisted` is as in an observation.
 */
export type Refusal = { refused: Failure; passing?: boolean; unlisted?: string | undefined };

/**
 * How far a callback is proven.
 * - `content`: the proof covers everything that `read` uses.
 * - `sender`: the proof shows who sent it, but does not cover its content.
 * - `unsigned`: there is no proof, so it is accepted only at a secret URL.
 * - `mistimed`: the signature is right, but its time is too far from ours. It is refused.
 * - `forged`: the proof is wrong or missing. It is refused.
 */
export type Proof = 'content' | 'sender' | 'unsigned' | 'mistimed' | 'forged';

export type RawCall = {
  method: string;
  /** Built from `public_url`, with the query string as received. */
  url: URL;
  /** What follows the account's or attempt's URL, without the slash; usually empty. */
  suffix: string;
  /** Lower-case names. A stored call that is read again has only `content-type`. */
  headers: Record<string, string | undefined>;
  body: Buffer;
  /** Set when the URL was given to one request of ours. */
  own?: { attempt: Attempt; operation: keyof Operations; answers: 'step' | 'query' } | undefined;
};

export type Reading = {
  /**
   * Identifies the event, so that a repeat is dropped. Never use the payment's id. Default: a hash of the URL and body.
   */
  dedupeKey?: string | undefined;
  /** Empty for a call that is of no interest. */
  observations: Observation[];
  /** The provider asks whether to accept a payment. */
  asksConsent?: boolean;
  /** The body was understood, although it may be neither JSON nor a form. */
  parsed?: boolean;
  balances?: Money[];
};

/**
 * Fields are null where the provider does not say. `nameMatches` is for a provider that compares the name that we give,
 * and does not reveal the holder's.
 */
export type Recipient = { active: boolean | null; name: string | null; nameMatches?: boolean | null };

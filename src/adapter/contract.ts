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
   * Parsed once, at start or reload, so slow work (reading a certificate, compiling) belongs in its transforms.
   * A setting whose name ends in `_file` arrives as an absolute path. One whose name has `secret`, `key`, `pass`,
   * `token`, `pin`, `hash` or `credential` in it is a secret, and its value is scrubbed from all that is kept.
   */
  settings: ZodType<Settings>;
  /** The default for the account's `base_url`. Throws, naming the fix, where the provider's host would not be in this mode. */
  baseUrl(mode: Mode, settings: Settings): string;
  /** Throws, naming the fix, where the credentials show that they are for the other mode. */
  checkMode?(mode: Mode, settings: Settings): void;
  /** Throws, naming the fix, where these settings are not fit to move real money. */
  checkLive?(settings: Settings, account: { restrictsSources: boolean }): void;
  /** Called for every use, with a kit for that use alone: it must be cheap and keep no state. */
  open(settings: Settings, kit: Kit): Provider;
  /** The layouts of the provider's statement exports. */
  statements?: Layout[] | undefined;
};

export type Provider = {
  /** Reads national phone spellings when neither the request nor the account's file names a country. */
  country?: string | undefined;
  /** Names of payload fields whose values are never stored, in any letter case. */
  redact: string[];
  /** Values to scrub from all that is kept, for an adapter whose settings' names do not show which are secret. */
  secrets?: string[];
  /**
   * Where the provider calls. `signed`: `/callbacks/{account id}`. `secret`: the account's unguessable URL, which is
   * set in their dashboard. `per_request`: only the URL that each request carries.
   */
  callbacks: 'signed' | 'secret' | 'per_request';
  operations: Operations;
  /** Judges the raw bytes, in constant time. A throw means "cannot tell now" and gives 503, never 401. */
  verify(call: RawCall): Proof | Promise<Proof>;
  /** Pure. Report what the call claims, proven or not: the core makes a cue of what is unproven. A throw means unreadable. */
  read(call: RawCall): Reading;
  /** The body of our 200; empty by default. `consent` answers a call that `asksConsent`. */
  acknowledge?(call: RawCall, consent: boolean): Json | undefined;
  /** `by_callback`: the figures will arrive in a `Reading`. */
  balance?(): Promise<Money[] | 'by_callback'>;
  /** Who holds a wallet. Throw while the look-up is down: a payout with `verify_name` then waits, and does not fail. */
  /** Where the account has several balances in one currency. */
  wallets?: Wallets | undefined;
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
  /** What the provider says is closed now. Routes pass over it. Called about once a minute, while routes have a choice. */
  closures?(): Promise<Closure[]>;
  /** Tries the credentials with a call that moves no money, and throws if they are refused. */
  checkCredentials?(): Promise<void>;
  /** Tells the provider the account's URLs, where that is done by API. Returns a line for the operator. */
  register?(): Promise<string>;
  /** Lists the payments received in a period, and the changes to paid ones, to find those whose callbacks were lost. */
  sweep?: Pager<SweepPage> | undefined;
  /** Where the provider gives its statement by API. Each day is then imported as a file would be. */
  statement?: StatementFeed | undefined;
};

export type Closure = { operation: 'collection' | 'payout'; country: string; network: string };

export type Balance = Money & { wallet?: string | undefined };

export type Wallets = {
  /** The names that plans give. `payout` and `collection` mean the wallets that pay out and that take money in. */
  names(currency: string): string[];
  /** Reads each by name. Without it, `balance` is taken for the only wallet, or for `payout`. */
  balances?(): Promise<Balance[]>;
};

export type Operations = Partial<Record<TransferType | 'capture' | 'cancel', Operation>> & {
  /** Bears out an `incoming` observation that came without proof. The attempt's `key` is the receipt. */
  incoming?: Pick<Operation, 'query' | 'answersByCallback'>;
};

export type Operation = {
  /** For `GET /v1/providers`. The core refuses a request that lacks one of `needs`, or is in another currency. */
  needs?: Field[];
  optional?: Field[];
  currencies?: string[];
  /**
   * The wallets that it reaches. The core refuses any other stated network, and fills in one that was left out. Without
   * this list a stated network is refused, unless `network` is among the fields, which leaves it to `plan`.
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
  /** Absent: silence becomes a case. An error from the provider is a throw or `unknown`, never a failure. */
  query?(attempt: Attempt): Promise<Reply>;
  /** The provider answers even its status query by callback, so a call to the attempt's own URL counts as proof. */
  answersByCallback?: boolean;
  /** A collection's next refund waits until the one before it has ended. */
  oneAtATime?: boolean;
  /** How long a success can change without a callback that we could rely on. Default: it cannot. */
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
 * `key` is stored as the ref `{ kind: 'key' }`. `first` names a step. `wallet` names the balance that the money moves
 * through, where the account has several in one currency, such as one for each country. `forwards` names the parties
 * that the steps will pass on: the timeline tells of any other. `saved` is no place for personal data.
 */
export type Plan = {
  key: string;
  first: string;
  saved?: Saved;
  wallet?: string | undefined;
  forwards?: Role[] | undefined;
};

/** The message names the cause and the fix. */
export type Unfit = { unfit: string; field: string };

/**
 * Makes at most one request that can move money, and builds it from the attempt alone, so that a resend is identical.
 * A throw means "unknown", unless the kit saw that nothing left.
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
  /** As a parent: `request.amount` is what the collection moved, which a partial capture lowers. */
  parent?: Attempt | undefined;
  /** Secret, at most `public_url` plus 80 characters; fixed for steps and fresh for each query. May take a `/suffix`. */
  callbackUrl: string;
};

/**
 * Committed before anything else is done. A step's reply says that the request was answered, and is not resent,
 * unless its only observations are `unknown` or `not_found`.
 */
export type Reply = {
  observations: Observation[];
  save?: Saved;
  next?: Next | undefined;
  /**
   * The provider had seen this key before: it says "duplicate", which is `pending` and never a refusal, or it replays
   * its first answer. If we never sent the key before, the payment is someone else's, and a person is told.
   */
  duplicate?: boolean | undefined;
};

/**
 * This one request certainly moved nothing. After an earlier, unanswered send the core queries instead of believing it.
 * `passing`: the provider documents the cause as temporary (throttling, low float) and the key as still usable.
 * `unlisted` is as in an observation.
 */
export type Refusal = { refused: Failure; passing?: boolean; unlisted?: string | undefined };

/**
 * `content`: the proof covers all that `read` uses. `sender`: it covers less. `unsigned` passes only on a secret URL.
 * `mistimed`: the signature is right, but the time in it is too far from ours. It is turned away, as `forged` is.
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
  /** Per event, never per payment. Default: a hash of the URL and the body. */
  dedupeKey?: string | undefined;
  /** Empty for a call that is of no interest. */
  observations: Observation[];
  /** The provider asks whether to accept a payment. */
  asksConsent?: boolean;
  /** The body was understood, although it may be neither JSON nor a form. */
  parsed?: boolean;
  balances?: Money[];
};

/** Null where the provider does not say. `nameMatches` is for a provider that compares the name and keeps its own back. */
export type Recipient = { active: boolean | null; name: string | null; nameMatches?: boolean | null };

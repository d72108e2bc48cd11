// Written by `npm run generate` from the OpenAPI document. To change it, change src/api/contract.

/** A collection or a payout. `GET /v1/providers` lists the fields that each account needs. */
export type StartRequest = {
  /** A collection is money in, and a payout is money out. */
  type: 'collection' | 'payout';
  /** The account. Left out, the gateway's routes choose. */
  provider?: string | undefined;
  /** A decimal string in major units, such as `"1500.00"`. It is never rounded, and a JSON number is refused. */
  amount: string;
  /** An ISO 4217 code. */
  currency: string;
  /** The customer's wallet: in international form, or in the national spelling of `country`. */
  phone?: string | undefined;
  /** For a payout to a bank account, in place of `phone`. */
  bank?:
    | {
        /** From `GET /v1/banks`. It is the same whichever account pays. */
        code: string;
        /** Spaces and dashes are dropped. */
        account_number: string;
      }
    | undefined;
  /** For a payout to a pay bill or a till, in place of `phone`. */
  merchant?:
    | {
        /** A pay bill also takes an `account`. */
        kind: 'pay_bill' | 'till';
        /** The business's short number. */
        number: string;
        /** The account to credit at a pay bill, such as a pupil or meter number. */
        account?: string | undefined;
      }
    | undefined;
  /** Yours. A payout needs one, and is refused while an open or paid payout of this app has the same. */
  reference?: string | undefined;
  /** What it is for. Some providers show it to the customer. */
  description?: string | undefined;
  /** Your own JSON, which comes back in every event. At most 50 keys, 5 levels and 8192 bytes. */
  metadata?: Record<string, unknown> | undefined;
  /**
   * Required with `bank` or `merchant`. It also reads a national phone spelling, by default as the account's
   * does.
   */
  country?: string | undefined;
  /**
   * A code from `GET /v1/networks`, or a former brand name. It is binding. Left out, it is derived from the
   * number.
   */
  network?: string | undefined;
  /** The customer's name. */
  name?: string | undefined;
  /** Pays only if the holder's name matches `name`. Default: true for a bank payout that has `name`. */
  verify_name?: boolean | undefined;
  /** The customer's e-mail address. */
  email?: string | undefined;
  /** Where the provider's page sends the payer afterwards. Coming back does not prove payment. */
  return_url?: string | undefined;
  /** The provider's token for a card. A card number is refused. */
  payment_token?: string | undefined;
  /** `manual` only holds the money on the card, until you capture or cancel it. */
  capture?: 'automatic' | 'manual' | undefined;
  /** When to give up on it if it is unsent, within 30 days. Default: an hour, or a day for a payout. */
  expires_at?: string | undefined;
  /**
   * Who sends the remittance, and what they paid. It is always kept, and forwarded where the account has a call
   * for it.
   */
  sender?:
    | {
        /** Given names. */
        first_name?: string | undefined;
        /** The surname. */
        last_name?: string | undefined;
        /** Where they live, as an ISO 3166 code. */
        country?: string | undefined;
        /** Their own number. */
        phone?: string | undefined;
        /** On one line. */
        address?: string | undefined;
        /** The kind of identity document. */
        id_type?: string | undefined;
        /** That document's number. */
        id_number?: string | undefined;
        /** What they paid or get, as a decimal string in major units. */
        amount?: string | undefined;
        /** Of that amount. */
        currency?: string | undefined;
        /** What the money is for. */
        purpose?: string | undefined;
        /** Where the money comes from. */
        source_of_funds?: string | undefined;
        /** As YYYY-MM-DD. */
        date_of_birth?: string | undefined;
        /** An ISO 3166 code. */
        nationality?: string | undefined;
        /** To the other party. */
        relationship?: string | undefined;
      }
    | undefined;
  /** Who receives it. It is kept and forwarded as `sender` is. */
  recipient?:
    | {
        /** Given names. */
        first_name?: string | undefined;
        /** The surname. */
        last_name?: string | undefined;
        /** Where they live, as an ISO 3166 code. */
        country?: string | undefined;
        /** Their own number. */
        phone?: string | undefined;
        /** On one line. */
        address?: string | undefined;
        /** The kind of identity document. */
        id_type?: string | undefined;
        /** That document's number. */
        id_number?: string | undefined;
        /** What they paid or get, as a decimal string in major units. */
        amount?: string | undefined;
        /** Of that amount. */
        currency?: string | undefined;
        /** What the money is for. */
        purpose?: string | undefined;
        /** Where the money comes from. */
        source_of_funds?: string | undefined;
        /** As YYYY-MM-DD. */
        date_of_birth?: string | undefined;
        /** An ISO 3166 code. */
        nationality?: string | undefined;
        /** To the other party. */
        relationship?: string | undefined;
      }
    | undefined;
  /** Further text that an account asks for, under the names that `GET /v1/providers` lists. */
  provider_fields?: Record<string, string> | undefined;
  /** For a payout: your collection that pays for it. It waits until that has succeeded. */
  funded_by?: string | undefined;
  /** With `funded_by`: the gateway refunds the collection once the payout has certainly failed. */
  refund_on_failure?: boolean | undefined;
};

/** A refund of all or part of a collection. */
export type RefundRequest = {
  /** By default, all that is left. */
  amount?: string | undefined;
  /** Yours. Among an app's payouts, and among its refunds, one open or paid transfer has it. */
  reference?: string | undefined;
  /** What it is for. Some providers show it to the customer. */
  description?: string | undefined;
  /** Your own JSON, which comes back in every event. At most 50 keys, 5 levels and 8192 bytes. */
  metadata?: Record<string, unknown> | undefined;
  /** Refunds a collection although it pays for a payout that may be paid. */
  despite_payout?: boolean | undefined;
};

/** A capture of all or part of what a card holds. */
export type CaptureRequest = {
  /** By default, all that was authorised. */
  amount?: string | undefined;
};

/** A cancel has no fields. */
export type CancelRequest = Record<string, never>;

/** A payer's one-time code. */
export type InputRequest = {
  /** The payer's one-time code. It is never stored. */
  code: string;
};

/** Where a transfer stands. */
export type Status =
  'initiated' | 'pending' | 'authorised' | 'failed' | 'expired' | 'cancelled' | 'succeeded' | 'refunded' | 'reversed';

/** The same for all providers. */
export type FailureCode =
  | 'insufficient_funds'
  | 'declined_by_customer'
  | 'customer_timeout'
  | 'customer_busy'
  | 'wrong_pin'
  | 'invalid_account'
  | 'account_blocked'
  | 'name_mismatch'
  | 'limit_exceeded'
  | 'amount_too_small'
  | 'invalid_amount'
  | 'duplicate_suspected'
  | 'card_declined'
  | 'invalid_card'
  | 'authentication_failed'
  | 'suspected_fraud'
  | 'not_refundable'
  | 'declined_by_provider'
  | 'provider_float_low'
  | 'provider_unavailable'
  | 'provider_error'
  | 'configuration_error'
  | 'invalid_request'
  | 'cancelled'
  | 'deadline_passed'
  | (string & {});

/** Whether you may act on a failure. */
export type Certainty = 'not_sent' | 'confirmed' | 'unconfirmed';

/** Why it is not sent. */
export type WaitingReason =
  | 'queued'
  | 'provider_paused'
  | 'provider_unavailable'
  | 'provider_float_low'
  | 'rate_limited'
  | 'earlier_refund_open'
  | 'awaiting_funds'
  | 'batch_paused'
  | 'held_for_review'
  | (string & {});

/** How `name` compares with the holder's. */
export type NameMatch = 'match' | 'close' | 'no_match' | 'unavailable';

/** What happened. */
export type EventType =
  | 'transfer.succeeded'
  | 'transfer.authorised'
  | 'transfer.failed'
  | 'transfer.expired'
  | 'transfer.cancelled'
  | 'transfer.refunded'
  | 'transfer.reversed'
  | 'transfer.updated'
  | 'transfer.action_required'
  | 'transfer.needs_review'
  | (string & {});

/** Stable, so branch on this. */
export type ProblemCode =
  | 'malformed_request'
  | 'idempotency_key_required'
  | 'unauthorized'
  | 'invalid_signature'
  | 'read_only_key'
  | 'source_not_allowed'
  | 'not_found'
  | 'method_not_allowed'
  | 'duplicate_reference'
  | 'invalid_state'
  | 'funds_committed'
  | 'provider_refused'
  | 'body_too_large'
  | 'unsupported_media_type'
  | 'invalid_request'
  | 'idempotency_conflict'
  | 'unknown_provider'
  | 'provider_disabled'
  | 'no_route'
  | 'not_supported'
  | 'refund_exceeds_balance'
  | 'amount_cap_exceeded'
  | 'rate_limited'
  | 'internal_error'
  | 'provider_unavailable'
  | 'unavailable'
  | (string & {});

/** A sum that a provider reports. */
export type Money = {
  /** In major units. A provider's figure can be finer than the currency's decimals. */
  amount: string;
  /** An ISO 4217 code. */
  currency: string;
};

/** Why no money moved. */
export type Failure = {
  code: FailureCode;
  certainty: Certainty;
  /** For people. It can be in the provider's own words, so treat it as text. */
  message: string;
  /** The provider's own code. */
  provider_code: string | null;
};

/** What the payer must do before a collection can go on. */
export type NextAction = {
  /** What kind of action it is. */
  type: 'redirect' | 'input' | 'instruction' | (string & {});
  /** The provider's page, for `redirect`. */
  url?: string | undefined;
  /** Words for the payer, for `input` and `instruction`. */
  message?: string | undefined;
};

/** An account at a bank. */
export type BankAccount = {
  /** From `GET /v1/banks`. It is the same whichever account pays. */
  code: string;
  /** Spaces and dashes are dropped. */
  account_number: string;
};

/** A pay bill or a till. */
export type Merchant = {
  /** A pay bill also takes an `account`. */
  kind: 'pay_bill' | 'till';
  /** The business's short number. */
  number: string;
  /** The account to credit at a pay bill, such as a pupil or meter number. */
  account?: string | undefined;
};

/** The sender or the recipient of a remittance. */
export type Party = {
  /** Given names. */
  first_name?: string | undefined;
  /** The surname. */
  last_name?: string | undefined;
  /** Where they live, as an ISO 3166 code. */
  country?: string | undefined;
  /** Their own number. */
  phone?: string | undefined;
  /** On one line. */
  address?: string | undefined;
  /** The kind of identity document. */
  id_type?: string | undefined;
  /** That document's number. */
  id_number?: string | undefined;
  /** What they paid or get, as a decimal string in major units. */
  amount?: string | undefined;
  /** Of that amount. */
  currency?: string | undefined;
  /** What the money is for. */
  purpose?: string | undefined;
  /** Where the money comes from. */
  source_of_funds?: string | undefined;
  /** As YYYY-MM-DD. */
  date_of_birth?: string | undefined;
  /** An ISO 3166 code. */
  nationality?: string | undefined;
  /** To the other party. */
  relationship?: string | undefined;
};

/** A collection, a payout or a refund. */
export type Transfer = {
  /** Starts with `tr_`. */
  id: string;
  /** A collection is money in. The others are money out. */
  type: 'collection' | 'payout' | 'refund';
  status: Status;
  /** The account that carries it. On a route, this can change until it is sent. */
  provider: string;
  /** Only `live` moves real money. */
  mode: 'test' | 'live';
  /** What was asked for, in major units with the currency's ISO decimals. */
  amount: string;
  /** An ISO 4217 code. */
  currency: string;
  /** What moved, less reversals. Refunds do not lower a collection's. */
  amount_settled: string;
  /** What the refunds of this collection have settled. */
  amount_refunded: string;
  /** What the provider has taken back. */
  amount_reversed: string;
  /** The provider's fee, where it reports one. */
  fee: Money | null;
  /** In international form. Null once erased. */
  phone: string | null;
  /** The `name` that you sent. Null once erased. */
  name: string | null;
  /** The phone number's, or else the request's. */
  country: string | null;
  /** Stated or derived, as a code of `GET /v1/networks`. */
  network: string | null;
  /** The account that a bank payout goes to. Null once erased. */
  bank: BankAccount | null;
  /** The pay bill or till that a payout goes to. Null once erased. */
  merchant: Merchant | null;
  /** What `verify_name` found. Null until the look-up has answered. */
  name_match: NameMatch | null;
  /** The holder's name, where the provider reports it with the payment. Null once erased. */
  paid_to: string | null;
  /** Yours. On a payment that nobody here started, it is whatever the payer typed. */
  reference: string | null;
  /** Yours. Null once erased. */
  description: string | null;
  /** The provider's id for it. */
  provider_reference: string | null;
  /** The number on the customer's receipt. */
  receipt: string | null;
  /** Set while the payer has something to do. */
  next_action: NextAction | null;
  /** Why an `initiated` transfer has not been sent. */
  waiting_reason: WaitingReason | null;
  /** Set while it is `failed`, `expired` or `cancelled`. */
  failure: Failure | null;
  /** True while an operator has an open case about it. */
  needs_review: boolean;
  /** A refund's collection. */
  parent_id: string | null;
  /** The collection that pays for this payout. */
  funded_by: string | null;
  /** The batch that it is a row of. */
  batch_id: string | null;
  /** Yours. Empty once erased. */
  metadata: Record<string, unknown>;
  /** When it was stored. */
  created_at: string;
  /** When it last changed. */
  updated_at: string;
  /** When it expires, if it is still unsent. */
  expires_at: string;
  /** When the gateway first learnt that money had moved. */
  settled_at: string | null;
  /** Only with `?expand=parties`, and never in an event. */
  sender?: Party | null | undefined;
  /** Only with `?expand=parties`, and never in an event. */
  recipient?: Party | null | undefined;
  /** Only with `?expand=parties`, and never in an event. */
  provider_fields?: Record<string, string> | undefined;
};

/** What a start would do now. */
export type DryRun = {
  /** The account that would carry it. */
  provider: string;
  /** Stated or derived. Send it with the start, to be sure of the same. */
  network: string | null;
  /** Null unless the start would verify the name. */
  name_match: NameMatch | null;
  /** Why it would wait. Null if it would go out at once. */
  waiting_reason: WaitingReason | null;
};

/** The banks or the networks that an app's accounts reach in one country. */
export type Directory = {
  /** In order of name. */
  data: Array<{
    /** What to send in a request. */
    code: string;
    /** For people. */
    name: string;
    /** The accounts that reach it. */
    providers: Array<string>;
  }>;
};

/** A page of transfers. */
export type TransferPage = {
  /** Newest first. */
  data: Array<Transfer>;
  /** Pass it as `after` for the next page. Null on the last. */
  next: string | null;
};

/** A change to a transfer. Book `delta` once for each `id`. */
export type TransferEvent = {
  /** Starts with `evt_`. A repeat has the same one, so make it a unique key in your books. */
  id: string;
  type: EventType;
  /** When it happened. */
  timestamp: string;
  /** Counts from 1 for each transfer. The highest has the newest `data`. */
  sequence: number;
  /** The change in the transfer's `amount_settled`. The transfer's `type` gives the direction. */
  delta: string;
  /** The whole transfer, as it was then. */
  data: Transfer;
};

/** A page of the feed. */
export type EventPage = {
  /** Oldest first. Empty when you have read them all. */
  data: Array<TransferEvent>;
  /** Store it, and pass it as `after` next time. */
  next: string;
};

/** One thing that happened to a transfer. */
export type TimelineEntry = {
  /** When it happened. */
  at: string;
  /** What sort of thing happened. */
  kind:
    | 'created'
    | 'status'
    | 'waiting'
    | 'request'
    | 'sent'
    | 'reply'
    | 'query'
    | 'callback'
    | 'case'
    | 'event'
    | 'delivery'
    | 'note'
    | (string & {});
  /** For people. Its wording can change. */
  summary: string;
};

/** A transfer's history. */
export type Timeline = {
  /** Oldest first. */
  data: Array<TimelineEntry>;
};

/** What an account needs for one operation. */
export type Operation = {
  /** Besides the type, the amount and the currency. */
  required_fields: Array<string>;
  /** Further fields that the provider uses. */
  optional_fields: Array<string>;
  /** Null where the provider has the last word. */
  currencies: Array<string> | null;
  /** What it takes in `provider_fields`. */
  provider_fields: Array<{
    /** Its key in `provider_fields`. */
    name: string;
    /** What to send. */
    description: string;
    /** Whether a request without it is refused. */
    required: boolean;
  }>;
  /** For each currency, whether it is going out now. */
  availability: Array<{
    /** Null stands for every currency that is not listed. */
    currency: string | null;
    /** Whether a new one would be sent now. */
    going_out: boolean;
    /** If not, why: a `waiting_reason`, or `provider_disabled`. */
    reason: string | null;
  }>;
};

/** An account at a provider. */
export type Account = {
  /** The value of `provider` in a request. */
  id: string;
  /** The protocol that it speaks. */
  adapter: string;
  /** Only `live` moves real money. */
  mode: 'test' | 'live';
  /** False: new transfers are refused. */
  enabled: boolean;
  /** True: new transfers are stored, and wait. */
  paused: boolean;
  /** Where a national phone spelling is taken to be from. */
  country: string | null;
  /** What it can do. */
  operations: {
    collection?: Operation | undefined;
    payout?: Operation | undefined;
    refund?: Operation | undefined;
    capture?: Operation | undefined;
    cancel?: Operation | undefined;
  };
  /** Whether it can report its balance. */
  balance: boolean;
  /** Whether it can look up a wallet. */
  recipient_check: boolean;
};

/** The accounts that an app may use. */
export type AccountList = {
  /** All of them. */
  data: Array<Account>;
};

/** What an account holds at its provider. */
export type Balance = {
  /** The account. */
  provider: string;
  /** One for each wallet or currency. */
  balances: Array<Money>;
  /** When the provider said so. */
  as_of: string;
};

/** What a provider knows of a wallet or a bank account. A field is null where it does not say. */
export type Recipient = {
  /** The account. */
  provider: string;
  /** In international form. Null for a bank account. */
  phone: string | null;
  /** Stated or derived. */
  network: string | null;
  /** Null for a wallet. */
  bank: BankAccount | null;
  /** Whether it can be paid. */
  active: boolean | null;
  /** The holder's name. */
  name: string | null;
  /** Null unless you sent `name`. */
  name_match: NameMatch | null;
  /** Whether that is `match` or `close`. Null where it could not be checked. */
  name_matches: boolean | null;
};

/** A passed check. */
export type Health = {
  /** `ok` or `ready`. */
  status: string;
};

/** An error, as RFC 9457 describes. */
export type Problem = {
  /** The code, as a URN. */
  type: string;
  /** The code, in words. */
  title: string;
  /** The HTTP status. */
  status: number;
  code: ProblemCode;
  /** The cause and the fix, for a developer. */
  detail: string;
  /** Finds the request in the gateway's log. */
  request_id: string;
  /** With `invalid_request`: each wrong `field`, and a `message` about it. */
  errors?:
    | Array<{
        field: string;
        message: string;
      }>
    | undefined;
  /** The transfer that stands in the way, or that was acted on. */
  transfer_id?: string | undefined;
  /** With `rate_limited`: the seconds to wait, where that is more than a moment. */
  retry_after?: number | undefined;
  /** With `refund_exceeds_balance`: what is left. */
  refundable?: string | undefined;
};

/** The payouts of a batch, where they do not come as a file. */
export type BatchRequest = {
  /**
   * Each as the body of `POST /v1/transfers`, where `type` can be left out. What is wrong with one is its row's
   * problem.
   */
  payouts: Array<Record<string, unknown>>;
};

/** The go-ahead for a batch. */
export type StartBatchRequest = {
  /** The batch's own, which shows that these are the rows that you have looked at. */
  digest: string;
  /** Required where it has warnings. */
  accept_warnings?: boolean | undefined;
};

/** It has no fields. */
export type BatchActionRequest = Record<string, never>;

/** A problem or a warning. */
export type BatchFinding = {
  /** A `ProblemCode`, or one of those that the manual lists for batches. */
  code: string;
  /** The payout's field that it is about. */
  field: string | null;
  /** Where that is in the file, such as `C14`. */
  cell: string | null;
  /** The cause and the fix. With a `field`, it reads on from its name. */
  message: string;
};

/** Where a batch stands. */
export type BatchStatus =
  'checking' | 'invalid' | 'ready' | 'awaiting_approval' | 'running' | 'paused' | 'completed' | 'cancelled';

/** Many payouts that are checked, approved and followed as one. */
export type Batch = {
  /** It follows from the idempotency key. */
  id: string;
  /** Yours. */
  reference: string | null;
  status: BatchStatus;
  /** A hash of its payouts. A start and an approval are bound to it. */
  digest: string;
  /** How many payouts it has. */
  rows: number;
  /** By currency, once it is checked. Rows that cannot be routed are left out. */
  totals: Record<string, string>;
  /** Its rows by `Status`, once it has started. Above 5,000 rows they can be a few seconds old. */
  counts: Record<string, number>;
  /** How many the check found. */
  problems: number;
  /** How many the check found, with `file_warnings`. */
  warnings: number;
  /** Those that belong to no one row. */
  file_warnings: Array<BatchFinding>;
  /** The columns of the file that are no field of a payout. */
  ignored_columns: Array<string>;
  /** The first 20 lines that were taken for totals or notes. */
  skipped_rows: Array<number>;
  /** The rows that failed or expired, by cause. */
  failures: Array<{
    /** A `FailureCode`, or the `ProblemCode` that refused the row when its turn came. */
    code: string;
    certainty: Certainty;
    /** How many rows. */
    count: number;
  }>;
  /**
   * What a running batch waits for: a `WaitingReason`, `daily_cap`, or `needs_review` where every open row has a
   * case.
   */
  waiting_reason: string | null;
  /** When it was uploaded. */
  created_at: string;
  /** When it began to run. */
  started_at: string | null;
  /** Set once it is completed or cancelled, and no row is left open. */
  ended_at: string | null;
};

/** One payout of a batch. */
export type BatchRow = {
  /** Its line in the file, or its place in `payouts`, counted from 1. */
  row: number;
  /** The payout's. */
  reference: string | null;
  /** The payee's. */
  name: string | null;
  /** The phone, the bank code and account number, or the business number. */
  payee: string | null;
  /** As it was read. */
  amount: string | null;
  /** As it was read. */
  currency: string | null;
  /** What the check found, and what refused the row when its turn came. */
  problems: Array<BatchFinding>;
  /** What may be a mistake. */
  warnings: Array<BatchFinding>;
  /** Null until its turn has come. After a retry, the latest. */
  transfer_id: string | null;
  /** Its transfer's. With none: `initiated` in line, `failed` if refused, or `cancelled`. */
  status: Status | null;
  /** Why no money moved. */
  failure: {
    /** A `FailureCode`, or the `ProblemCode` that refused the row when its turn came. */
    code: string;
    certainty: Certainty;
    /** For people. */
    message: string;
  } | null;
  /** The provider's. */
  receipt: string | null;
};

/** A page of batches. */
export type BatchPage = {
  /** Newest first. */
  data: Array<Batch>;
  /** Pass it as `after`. Null on the last page. */
  next: string | null;
};

/** A page of a batch's rows. */
export type BatchRowPage = {
  /** In the file's order. */
  data: Array<BatchRow>;
  /** Pass it as `after`. Null on the last page. */
  next: string | null;
};

export type ListTransfersQuery = {
  /** Only those with exactly this reference. */
  reference?: string | undefined;
  /** Only those in this status. */
  status?:
    | 'initiated'
    | 'pending'
    | 'authorised'
    | 'failed'
    | 'expired'
    | 'cancelled'
    | 'succeeded'
    | 'refunded'
    | 'reversed'
    | undefined;
  /** Only those of this type. */
  type?: 'collection' | 'payout' | 'refund' | undefined;
  /** Only the refunds of this collection. */
  parent_id?: string | undefined;
  /** Only those that this account carries. */
  provider?: string | undefined;
  /** Only those of this wallet, in international form. */
  phone?: string | undefined;
  /** Only those with an open case, or only those without. */
  needs_review?: 'true' | 'false' | undefined;
  /** Only the rows of this batch. */
  batch_id?: string | undefined;
  /** `parties` adds `sender`, `recipient` and `provider_fields`. */
  expand?: 'parties' | undefined;
  /** Only those created at or after this time, or this UTC date. */
  from?: string | undefined;
  /** Only those created before this time, or this UTC date. */
  to?: string | undefined;
  /** The `next` of the page before. */
  after?: string | undefined;
  /** The size of a page, up to 500. */
  limit?: number | undefined;
};

export type GetTransferQuery = {
  /** `parties` adds `sender`, `recipient` and `provider_fields`. */
  expand?: 'parties' | undefined;
};

export type CreateBatchQuery = {
  /** Yours. In a file with no `reference` column, row 7's is this and `:7`. */
  reference?: string | undefined;
  /** For the rows that state none. */
  currency?: string | undefined;
  /** For the rows that state none. */
  country?: string | undefined;
  /** For the rows that state none. */
  provider?: string | undefined;
};

export type ListBatchesQuery = {
  /** Only those with exactly this reference. */
  reference?: string | undefined;
  /** Only those in this status. */
  status?:
    | 'checking'
    | 'invalid'
    | 'ready'
    | 'awaiting_approval'
    | 'running'
    | 'paused'
    | 'completed'
    | 'cancelled'
    | undefined;
  /** The `next` of the page before. */
  after?: string | undefined;
  /** The size of a page, up to 500. */
  limit?: number | undefined;
};

export type ListBatchRowsQuery = {
  /** Only those with a problem or a warning, or only the others. */
  flagged?: 'true' | 'false' | undefined;
  /** The `next` of the page before. */
  after?: string | undefined;
  /** The size of a page, up to 500. */
  limit?: number | undefined;
};

export type ListEventsQuery = {
  /** The `next` of the page before, or an event id. Left out: from the start. */
  after?: string | undefined;
  /** The size of a page, up to 500. */
  limit?: number | undefined;
};

export type CheckRecipientQuery = {
  /** The wallet. */
  phone?: string | undefined;
  /** With `account_number` and `country`, in place of `phone`. */
  bank_code?: string | undefined;
  /** The account at that bank. */
  account_number?: string | undefined;
  /** The bank's. It also reads a national phone spelling. */
  country?: string | undefined;
  /** The mobile network. Left out, it is derived from the number. */
  network?: string | undefined;
  /** The payout's, where the route depends on it. */
  currency?: string | undefined;
  /** The name that you expect, to be compared with the holder's. */
  name?: string | undefined;
};

export type FindRecipientQuery = {
  /** The wallet. */
  phone?: string | undefined;
  /** With `account_number` and `country`, in place of `phone`. */
  bank_code?: string | undefined;
  /** The account at that bank. */
  account_number?: string | undefined;
  /** The bank's. It also reads a national phone spelling. */
  country?: string | undefined;
  /** The mobile network. Left out, it is derived from the number. */
  network?: string | undefined;
  /** The payout's, where the route depends on it. */
  currency?: string | undefined;
  /** The name that you expect, to be compared with the holder's. */
  name?: string | undefined;
};

export type ListBanksQuery = {
  /** An ISO 3166 code. */
  country: string;
};

export type ListNetworksQuery = {
  /** An ISO 3166 code. */
  country: string;
};

/** What each call answers with. */
export type Replies = {
  startTransfer: Transfer;
  listTransfers: TransferPage;
  checkTransfer: DryRun;
  getTransfer: Transfer;
  getTimeline: Timeline;
  startRefund: Transfer;
  captureTransfer: Transfer;
  cancelTransfer: Transfer;
  submitCode: Transfer;
  createBatch: Batch;
  listBatches: BatchPage;
  getBatch: Batch;
  listBatchRows: BatchRowPage;
  getBatchProblems: string;
  getBatchResults: string;
  startBatch: Batch;
  pauseBatch: Batch;
  resumeBatch: Batch;
  cancelBatch: Batch;
  retryBatch: Batch;
  listEvents: EventPage;
  listProviders: AccountList;
  getBalance: Balance;
  checkRecipient: Recipient;
  findRecipient: Recipient;
  listBanks: Directory;
  listNetworks: Directory;
};

export const ROUTES = {
  startTransfer: { method: 'POST', path: '/v1/transfers' },
  listTransfers: { method: 'GET', path: '/v1/transfers' },
  checkTransfer: { method: 'POST', path: '/v1/transfers/check' },
  getTransfer: { method: 'GET', path: '/v1/transfers/{id}' },
  getTimeline: { method: 'GET', path: '/v1/transfers/{id}/timeline' },
  startRefund: { method: 'POST', path: '/v1/transfers/{id}/refunds' },
  captureTransfer: { method: 'POST', path: '/v1/transfers/{id}/capture' },
  cancelTransfer: { method: 'POST', path: '/v1/transfers/{id}/cancel' },
  submitCode: { method: 'POST', path: '/v1/transfers/{id}/input' },
  createBatch: { method: 'POST', path: '/v1/batches' },
  listBatches: { method: 'GET', path: '/v1/batches' },
  getBatch: { method: 'GET', path: '/v1/batches/{id}' },
  listBatchRows: { method: 'GET', path: '/v1/batches/{id}/rows' },
  getBatchProblems: { method: 'GET', path: '/v1/batches/{id}/problems.csv' },
  getBatchResults: { method: 'GET', path: '/v1/batches/{id}/results.csv' },
  startBatch: { method: 'POST', path: '/v1/batches/{id}/start' },
  pauseBatch: { method: 'POST', path: '/v1/batches/{id}/pause' },
  resumeBatch: { method: 'POST', path: '/v1/batches/{id}/resume' },
  cancelBatch: { method: 'POST', path: '/v1/batches/{id}/cancel' },
  retryBatch: { method: 'POST', path: '/v1/batches/{id}/retry' },
  listEvents: { method: 'GET', path: '/v1/events' },
  listProviders: { method: 'GET', path: '/v1/providers' },
  getBalance: { method: 'GET', path: '/v1/providers/{id}/balance' },
  checkRecipient: { method: 'GET', path: '/v1/providers/{id}/recipient' },
  findRecipient: { method: 'GET', path: '/v1/recipient' },
  listBanks: { method: 'GET', path: '/v1/banks' },
  listNetworks: { method: 'GET', path: '/v1/networks' },
} as const;

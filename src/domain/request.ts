/** The sender or the recipient of a remittance, with the details that regulators want recorded. */
export type Party = {
  first_name?: string | undefined;
  last_name?: string | undefined;
  country?: string | undefined;
  phone?: string | undefined;
  address?: string | undefined;
  id_type?: string | undefined;
  id_number?: string | undefined;
  amount?: string | undefined;
  currency?: string | undefined;
  purpose?: string | undefined;
  source_of_funds?: string | undefined;
  /** `1990-04-23` */
  date_of_birth?: string | undefined;
  /** An ISO 3166 code, as `country` is. */
  nationality?: string | undefined;
  /** To the other party, in the app's own words. */
  relationship?: string | undefined;
};

export type Role = 'sender' | 'recipient';

/** `code` is the gateway's code for the bank, never the provider's. */
export type BankAccount = { code: string; account_number: string };

/** A business that is paid under a short number of its own. A pay bill also takes the `account` to be credited. */
export type Merchant = { kind: 'pay_bill' | 'till'; number: string; account?: string | undefined };

/** The optional fields of a start request, under their API names. */
export type Details = {
  description?: string | undefined;
  country?: string | undefined;
  /** A code of `networks.ts`, never an alias. Where the app left it out, it is derived from the number. */
  network?: string | undefined;
  /** A payout has at most one of `phone`, `bank` and `merchant`. A bank or merchant always comes with `country`. */
  bank?: BankAccount | undefined;
  merchant?: Merchant | undefined;
  name?: string | undefined;
  email?: string | undefined;
  return_url?: string | undefined;
  payment_token?: string | undefined;
  capture?: 'automatic' | 'manual' | undefined;
  sender?: Party | undefined;
  recipient?: Party | undefined;
  /** An adapter is given only those that its operation declares. */
  provider_fields?: Record<string, string> | undefined;
};

/** When a request that may have arrived can be sent again. */
export type Resend =
  /** The step cannot move money or put a payment before the payer. */
  | 'harmless'
  /** The provider has no guard against repeats. */
  | 'never'
  /** A hosted page whose URL was lost: nobody can pay it, so another is made under a new key. */
  | 'new_attempt'
  /**
   * The provider guards our key for `sameKeyForMs`. It may take `notBeforeMs` to show a send, so no resend comes sooner.
   * `queryFirst` resends only after a `not_found`.
   */
  | { sameKeyForMs: number; notBeforeMs?: number; queryFirst?: boolean };

/** How long the provider may take to show that it has a request. */
export const lagOf = (resend: Resend | undefined): number =>
  typeof resend === 'object' ? (resend.notBeforeMs ?? 0) : 0;

export type Next = {
  step: string;
  afterMs?: number;
  /** A message for the payer. The step runs when the app posts the code, which is never stored. */
  needsInput?: string;
};

/** What an adapter keeps between the steps of an attempt. It is stored, so keep only a hash of a secret. */
export type Saved = Record<string, string>;

/** The one published list of failure codes, with the message used when the provider gives none. */
export const FAILURE_CODES = {
  insufficient_funds: 'The payer does not have enough money.',
  declined_by_customer: 'The payer declined.',
  customer_timeout: 'The payer did not answer in time.',
  customer_busy: 'The payer has another payment open.',
  wrong_pin: 'The payer entered a wrong PIN or code.',
  invalid_account: 'There is no such wallet or account.',
  account_blocked: 'The wallet or account is blocked.',
  name_mismatch: "The holder's name is not the `name` that you sent, or the provider has none.",
  limit_exceeded: 'A limit on the wallet, card or account would be passed.',
  amount_too_small: "The amount is below the provider's minimum.",
  invalid_amount: 'The provider does not accept this amount.',
  duplicate_suspected: 'The provider took this for a repeat of a recent payment.',
  card_declined: "The card's issuer declined.",
  invalid_card: 'The card has expired, or its details are wrong.',
  authentication_failed: 'The payer did not pass 3-D Secure.',
  suspected_fraud: 'The provider or issuer suspects fraud.',
  not_refundable: 'The provider will not refund this payment.',
  declined_by_provider: 'The provider declined.',
  provider_float_low: 'Your balance at the provider is too low.',
  provider_unavailable: 'The provider is not taking requests.',
  provider_error: 'The provider reported a fault of its own.',
  configuration_error: "The provider refused the account's settings or permissions.",
  invalid_request: 'The provider refused a field of the request.',
  cancelled: 'The transfer was cancelled.',
  deadline_passed: 'The transfer reached its deadline.',
} as const;

export type FailureCode = keyof typeof FAILURE_CODES;

/** Whether the app may safely try again: yes for `not_sent` and `confirmed`. */
export type Certainty = 'not_sent' | 'confirmed' | 'unconfirmed';

export type Failure = { code: FailureCode; certainty: Certainty; message: string; providerCode: string | null };

type Detail = { providerCode?: string | undefined; message?: string | undefined; certainty?: Certainty };

export function failure(code: FailureCode, { providerCode, message, certainty = 'confirmed' }: Detail = {}): Failure {
  return {
    code,
    certainty,
    message: message?.slice(0, 300) || FAILURE_CODES[code],
    providerCode: providerCode?.slice(0, 100) ?? null,
  };
}

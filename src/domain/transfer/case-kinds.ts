/** A case is a problem that the rules cannot settle, and so hand to an operator. */
export const CASE_KINDS = {
  no_answer: 'The provider has not given an outcome',
  amount_mismatch: 'Paid for another amount or currency',
  late_success: 'Paid after the app was told that it was not',
  disagreement: "The provider's word differs from our books",
  paid_twice: 'The provider reports a second payment',
  conflicting_reference: "The provider's id also names another transfer",
  foreign_payment: "The provider's payment under our key may be someone else's",
  dispute: 'The payer disputes the payment',
  unexplained_reversal: 'Reversed, and refunds explain only part of it',
  over_refunded: 'More was refunded than is settled',
  held: 'Held back, as sending it could pay twice',
  unfunded_payout: 'A payout has gone, and its collection no longer covers it',
  refund_owed: 'A payout failed, and its collection could not be refunded',
  provider_notice: 'The provider needs a person',
  unclaimed_payment: 'A payment that nobody here started is not booked',
  unmatched_callback: 'A callback names no known transfer',
  delivery_failed: 'The app has not accepted an event',
  provider_unavailable: 'The provider has taken no transfers for a long time',
  float_low: 'The balance at the provider is too low',
  unrecorded_withdrawal: 'Money was withdrawn, and nobody recorded it',
  statement_break: "The provider's statement differs from our books",
} as const;

export type CaseKind = keyof typeof CASE_KINDS;

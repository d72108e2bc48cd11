/** A break is a difference between a statement and our books. Each one opens a case. */
export const BREAKS = ['missing_in_gateway', 'missing_in_statement', 'amount_mismatch', 'status_mismatch'] as const;
export type Break = (typeof BREAKS)[number];

/** `at_edge` is a transfer without a row that was paid near an end of the period, so the next statement may list it. */
export const TO_LOOK_AT = [...BREAKS, 'at_edge'] as const;
export const VERDICTS = ['matched', ...TO_LOOK_AT] as const;
export type Verdict = (typeof VERDICTS)[number];

/** Rows that turn out, during matching, to need no comparison with our books. */
export type Ignored = 'fees' | 'unpaid' | 'outside_period';

/** Why a row, or a transfer with no row, gets its verdict. */
export const REASONS = {
  ties: ['matched', 'Both agree.'],
  undecided: ['matched', 'The statement has no outcome for it yet.'],
  unknown_row: ['missing_in_gateway', 'No transfer of this account has this id.'],
  second_payment: ['missing_in_gateway', 'The statement has another payment for the same transfer.'],
  unknown_refund: ['missing_in_gateway', 'The statement has a refund of this payment that is not booked.'],
  not_listed: ['missing_in_statement', 'It was paid within the period, and the statement has no row for it.'],
  other_amount: ['amount_mismatch', 'The amounts or currencies differ.'],
  other_fee: ['amount_mismatch', "The statement's fee differs from the one that the provider reported."],
  other_direction: ['amount_mismatch', 'The statement has the money going the other way.'],
  other_refunds: ['amount_mismatch', "The statement's total of refunds differs from ours."],
  other_reversal: ['amount_mismatch', 'The statement takes back more than is booked as reversed.'],
  paid_there: ['status_mismatch', 'The statement says that it was paid, and it is not booked as paid at this account.'],
  paid_here: ['status_mismatch', 'It is booked as paid, and the statement says that it was not.'],
  failed_there: ['status_mismatch', 'The statement says that it failed, and it is still open.'],
  undone_there: ['status_mismatch', 'The statement says that the money went back, and that is not booked.'],
  undone_here: ['status_mismatch', 'It is booked as reversed, and the statement has no reversal.'],
  at_edge: ['at_edge', 'It has no row, but was paid around an end of the period. Import the neighbouring statement.'],
  fees: ['fees', 'A fee.'],
  unpaid: ['unpaid', 'No money moved.'],
  outside_period: ['outside_period', 'It is outside the period.'],
} as const satisfies Record<string, readonly [Verdict | Ignored, string]>;

export type Reason = keyof typeof REASONS;

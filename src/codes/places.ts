/** Where a code can be seen, in the operator's words. The place decides what a meaning can do. */
export const PLACES = {
  query: "The payment's status, in a status query. A meaning applies.",
  callback: "The payment's status, in a callback. A meaning applies.",
  reply: "The payment's status, in the reply to a send. A meaning applies.",
  send_error: 'The error or refusal of a send. A meaning applies.',
  failure_reason: 'The reason for a failure. A meaning applies from now on, and what has failed keeps its outcome.',
  resend: 'The answer to a resend or a later step. A failure applies only if every send got this code.',
  query_error: 'The error of a failed status query. It says nothing of the payment, so no meaning applies.',
  unproven_callback: 'A callback without proof. It only brings a status query, so no meaning applies.',
  notice: 'A dispute or another notice. No meaning applies.',
  unreadable_reply: 'A reply to a send that gave no verdict and no code. No meaning applies.',
  unreadable_query: 'An answer to a status query that gave no verdict and no code. No meaning applies.',
  unreadable_callback: 'A callback that could not be read. No meaning applies.',
  various: 'Rare codes, counted together to keep this list short.',
} as const;

export type Place = keyof typeof PLACES;

/** In these places a code is the state of the payment, and not the error of a call. */
export const isPaymentStatus = (place: Place): boolean => ['query', 'callback', 'reply'].includes(place);

export const takesMeaning = (place: Place): boolean =>
  isPaymentStatus(place) || ['send_error', 'failure_reason', 'resend'].includes(place);

/** What each word that the API uses means to an app. The types make a new word fail the build until it is explained. */
import type { Certainty } from '../../domain/failure.js';
import type { NameMatch } from '../../domain/names.js';
import type { NextAction } from '../../domain/observation.js';
import type { ProblemCode } from '../../domain/problem.js';
import type { Status } from '../../domain/transfer/status.js';
import type { WaitingReason } from '../../domain/transfer/transfer.js';
import type { TimelineEntry } from '../../transfers/timeline.js';

export const STATUS_MEANINGS: Record<Status, string> = {
  initiated: 'It is stored, and has not been sent. It stays in this status during an outage.',
  pending: 'The provider has it, or may have. Do not start it again.',
  authorised: 'The money is reserved on a card, and has not been captured.',
  failed: 'It was refused or declined. `failure` says why, and how certain that is.',
  expired: 'It was not paid by its deadline.',
  cancelled: 'It was cancelled before money moved.',
  succeeded: 'Money moved.',
  refunded: 'It is a collection, and has been refunded in full.',
  reversed: 'The provider undid all of it: a returned payout, a lost dispute or a bounced refund.',
};

export const CERTAINTY_MEANINGS: Record<Certainty, string> = {
  not_sent: 'It never reached the provider. It is safe to try again, or to refund the sender.',
  confirmed: 'The provider says that no money moved. You may try again, or refund the sender.',
  unconfirmed: 'Money may yet move. Do not try again or refund: wait for an event, or ask an operator.',
};

export const NAME_MATCH_MEANINGS: Record<NameMatch, string> = {
  match: 'The same name, but for order, accents, case, titles or a missing middle name.',
  close: 'The same name, but for initials or spelling. It is paid.',
  no_match: 'Another name. It is not paid.',
  unavailable: 'The provider gave no name to compare. It is not paid.',
};

export const NEXT_ACTION_MEANINGS: Record<NextAction['type'], string> = {
  redirect: 'Send the payer to `url`.',
  input: 'Show `message`, and post the code that the payer types to `/v1/transfers/{id}/input`.',
  instruction: 'Show `message`, which tells the payer what to do on the phone.',
};

export const WAITING_MEANINGS: Record<WaitingReason, string> = {
  queued: 'It is waiting for its turn.',
  provider_paused: 'An operator has paused the account.',
  provider_unavailable: 'The provider is down.',
  provider_float_low: 'Your balance at the provider needs a top-up.',
  rate_limited: 'The account is at its limit of calls.',
  earlier_refund_open: 'The provider takes one refund of a payment at a time.',
  awaiting_funds: 'The collection in `funded_by` has not yet succeeded.',
  batch_paused: 'Its batch is paused.',
  held_for_review: 'Sending it could pay twice, so an operator must release it.',
};

type EventName = Exclude<Status, 'initiated' | 'pending'> | 'action_required' | 'needs_review' | 'updated';

export const EVENT_MEANINGS: Record<`transfer.${EventName}`, string> = {
  'transfer.succeeded': 'Money moved. A transfer has at most one of these, and it can follow a failure.',
  'transfer.authorised': 'The money is reserved on the card.',
  'transfer.failed': 'It failed. Read `failure.certainty` before you act.',
  'transfer.expired': 'Its deadline passed. Read `failure.certainty` before you act.',
  'transfer.cancelled': 'It was cancelled.',
  'transfer.refunded': 'The collection is fully refunded. The deltas are in the events of its refunds.',
  'transfer.reversed': 'The provider undid all of it. `delta` takes back what was settled.',
  'transfer.updated':
    'Another change, such as a partial reversal, a dispute that you won, or a failure that is now confirmed.',
  'transfer.action_required': 'The payer must do something: see `next_action`.',
  'transfer.needs_review': 'An operator has a case about it.',
};

export const TIMELINE_MEANINGS: Record<TimelineEntry['kind'], string> = {
  created: 'It was stored.',
  status: 'Its status changed.',
  waiting: 'It was held back.',
  request: 'A capture or a cancel was asked for.',
  sent: 'A request went to the provider.',
  reply: 'The provider answered that request, or failed to.',
  query: 'The provider was asked about it.',
  callback: 'A callback came.',
  case: 'A case was opened or closed.',
  event: 'An event was made for the app.',
  delivery: 'The app accepted an event, or did not.',
  note: 'Anything else.',
};

export const PROBLEM_FIXES: Record<ProblemCode, string> = {
  malformed_request: 'Send one JSON object, with each field once.',
  idempotency_key_required: 'Send an `Idempotency-Key` of 1 to 255 characters.',
  unauthorized: 'Send `Authorization: Bearer` with a key that the operator gave you.',
  invalid_signature:
    "Callbacks only. The operator should check the account's secret, or the clock if the detail names it.",
  read_only_key: 'Use a key that is not `read_only`.',
  source_not_allowed: "Callbacks only. The operator should check the account's `allowed_sources`.",
  not_found: "Check the path and the id. Another app's transfer is not found either.",
  method_not_allowed: 'Use a method that the `Allow` header lists.',
  duplicate_reference: 'Follow the transfer in `transfer_id`, which has this reference and is open or paid.',
  invalid_state: 'Read the transfer or the batch. It has moved on, or was never in the state that this needs.',
  funds_committed: "Follow the payout or refund in `transfer_id`, which has the collection's money.",
  provider_refused: 'The capture or cancel was declined, and the transfer is as it was.',
  body_too_large: 'Send less: the limit is 64 kB, 256 kB for a callback, and 20 MB or 100,000 rows for a batch.',
  unsupported_media_type: 'Send `Content-Type: application/json`, uncompressed.',
  invalid_request: 'Correct each field in `errors`.',
  idempotency_conflict: 'The key already started `transfer_id`. Send the first content again, or use a new key.',
  unknown_provider: 'Name an account that `GET /v1/providers` lists.',
  provider_disabled: 'Use another account.',
  no_route: 'Name a `provider`, or ask the operator for a route.',
  not_supported: '`GET /v1/providers` says what the account can do.',
  refund_exceeds_balance: 'Ask for at most `refundable`.',
  amount_cap_exceeded: 'Send less, wait for the next UTC day, or ask the operator to raise the cap.',
  rate_limited: 'Wait for `Retry-After`, and send it again.',
  internal_error: 'It may have been carried out. Send it again under the same key.',
  provider_unavailable: 'A balance or a recipient could not be read. Try again later.',
  unavailable: 'It may have been carried out. Wait for `Retry-After`, and send it again under the same key.',
};

/**
 * What the API answers. Nothing is parsed with these schemas: the compiler checks each route's answer against its own.
 */
import { z } from 'zod';
import { FAILURE_CODES } from '../../domain/failure.js';
import { TRANSFER_TYPES } from '../../domain/observation.js';
import type { TransferView } from '../../domain/transfer/view.js';
import * as requests from '../../transfers/requests.js';
import { growingWordsOf, named, wordsOf } from './components.js';
import { ACCOUNT, EVENT, PAYOUT, PROBLEM } from './examples.js';
import * as words from './vocabulary.js';

/** One schema for each field of the value, and no other. */
type FieldsOf<Value> = Record<keyof NonNullable<Value>, z.ZodType>;

const time = z.iso.datetime();
const decimal = z.string().regex(/^\d+(\.\d+)?$/);
const currency = z.string().describe('An ISO 4217 code.');
const mode = z.enum(['test', 'live']).describe('Only `live` moves real money.');
export const textOrNull = (about: string) => z.string().nullable().describe(about);

export const status = named('Status', wordsOf(words.STATUS_MEANINGS).describe('Where a transfer stands.'));
const failureCode = named('FailureCode', growingWordsOf(FAILURE_CODES).describe('The same for all providers.'));
export const certainty = named(
  'Certainty',
  wordsOf(words.CERTAINTY_MEANINGS).describe('Whether you may act on a failure.'),
);
const waitingReason = named('WaitingReason', growingWordsOf(words.WAITING_MEANINGS).describe('Why it is not sent.'));
const nameMatch = named(
  'NameMatch',
  wordsOf(words.NAME_MATCH_MEANINGS).describe("How `name` compares with the holder's."),
);
const eventType = named('EventType', growingWordsOf(words.EVENT_MEANINGS).describe('What happened.'));
const problemCode = named('ProblemCode', growingWordsOf(words.PROBLEM_FIXES).describe('Stable, so branch on this.'));

const money = named(
  'Money',
  z
    .object({
      amount: decimal.describe("In major units. A provider's figure can be finer than the currency's decimals."),
      currency,
    } satisfies FieldsOf<TransferView['fee']>)
    .describe('A sum that a provider reports.'),
);

const failure = named(
  'Failure',
  z
    .object({
      code: failureCode,
      certainty,
      message: z.string().describe("For people. It can be in the provider's own words, so treat it as text."),
      provider_code: textOrNull("The provider's own code."),
    } satisfies FieldsOf<TransferView['failure']>)
    .describe('Why no money moved.'),
);

const nextAction = named(
  'NextAction',
  z
    .object({
      type: growingWordsOf(words.NEXT_ACTION_MEANINGS).describe('What kind of action it is.'),
      url: z.string().optional().describe("The provider's page, for `redirect`."),
      message: z.string().optional().describe('Words for the payer, for `input` and `instruction`.'),
    })
    .describe('What the payer must do before a collection can go on.'),
);

const bankAccount = named('BankAccount', z.object(requests.bank.shape).describe('An account at a bank.'));
const merchant = named('Merchant', z.object(requests.merchant.shape).describe('A pay bill or a till.'));
const party = named('Party', z.object(requests.party.shape).describe('The sender or the recipient of a remittance.'));

const EXPANDED = 'Only with `?expand=parties`, and never in an event.';
const parties = {
  sender: party.nullable().optional().describe(EXPANDED),
  recipient: party.nullable().optional().describe(EXPANDED),
  provider_fields: z.record(z.string(), z.string()).optional().describe(EXPANDED),
};

export const transfer = named(
  'Transfer',
  z
    .object({
      id: z.string().describe('Starts with `tr_`.'),
      type: z.enum(TRANSFER_TYPES).describe('A collection is money in. The others are money out.'),
      status,
      provider: z.string().describe('The account that carries it. On a route, this can change until it is sent.'),
      mode,
      amount: decimal.describe("What was asked for, in major units with the currency's ISO decimals."),
      currency,
      amount_settled: decimal.describe("What moved, less reversals. Refunds do not lower a collection's."),
      amount_refunded: decimal.describe('What the refunds of this collection have settled.'),
      amount_reversed: decimal.describe('What the provider has taken back.'),
      fee: money.nullable().describe("The provider's fee, where it reports one."),
      phone: textOrNull('In international form. Null once erased.'),
      name: textOrNull('The `name` that you sent. Null once erased.'),
      country: textOrNull("The phone number's, or else the request's."),
      network: textOrNull('Stated or derived, as a code of `GET /v1/networks`.'),
      bank: bankAccount.nullable().describe('The account that a bank payout goes to. Null once erased.'),
      merchant: merchant.nullable().describe('The pay bill or till that a payout goes to. Null once erased.'),
      name_match: nameMatch.nullable().describe('What `verify_name` found. Null until the look-up has answered.'),
      paid_to: textOrNull("The holder's name, where the provider reports it with the payment. Null once erased."),
      reference: textOrNull('Yours. On a payment that nobody here started, it is whatever the payer typed.'),
      description: textOrNull('Yours. Null once erased.'),
      provider_reference: textOrNull("The provider's id for it."),
      receipt: textOrNull("The number on the customer's receipt."),
      next_action: nextAction.nullable().describe('Set while the payer has something to do.'),
      waiting_reason: waitingReason.nullable().describe('Why an `initiated` transfer has not been sent.'),
      failure: failure.nullable().describe('Set while it is `failed`, `expired` or `cancelled`.'),
      needs_review: z.boolean().describe('True while an operator has an open case about it.'),
      parent_id: textOrNull("A refund's collection."),
      funded_by: textOrNull('The collection that pays for this payout.'),
      batch_id: textOrNull('The batch that it is a row of.'),
      metadata: z.record(z.string(), z.unknown()).describe('Yours. Empty once erased.'),
      created_at: time.describe('When it was stored.'),
      updated_at: time.describe('When it last changed.'),
      expires_at: time.describe('When it expires, if it is still unsent.'),
      settled_at: time.nullable().describe('When the gateway first learnt that money had moved.'),
    } satisfies FieldsOf<TransferView>)
    .extend(parties)
    .meta({ description: 'A collection, a payout or a refund.', examples: [PAYOUT] }),
);

export const dryRun = named(
  'DryRun',
  z
    .object({
      provider: z.string().describe('The account that would carry it.'),
      network: textOrNull('Stated or derived. Send it with the start, to be sure of the same.'),
      name_match: nameMatch.nullable().describe('Null unless the start would verify the name.'),
      waiting_reason: waitingReason.nullable().describe('Why it would wait. Null if it would go out at once.'),
    })
    .describe('What a start would do now.'),
);

export const directory = named(
  'Directory',
  z
    .object({
      data: z
        .array(
          z.object({
            code: z.string().describe('What to send in a request.'),
            name: z.string().describe('For people.'),
            providers: z.array(z.string()).describe('The accounts that reach it.'),
          }),
        )
        .describe('In order of name.'),
    })
    .describe("The banks or the networks that an app's accounts reach in one country."),
);

export const transferPage = named(
  'TransferPage',
  z
    .object({
      data: z.array(transfer).describe('Newest first.'),
      next: textOrNull('Pass it as `after` for the next page. Null on the last.'),
    })
    .describe('A page of transfers.'),
);

export const event = named(
  'TransferEvent',
  z
    .object({
      id: z.string().describe('Starts with `evt_`. A repeat has the same one, so make it a unique key in your books.'),
      type: eventType,
      timestamp: time.describe('When it happened.'),
      sequence: z.int().min(1).describe('Counts from 1 for each transfer. The highest has the newest `data`.'),
      delta: z
        .string()
        .regex(/^-?\d+(\.\d+)?$/)
        .describe("The change in the transfer's `amount_settled`. The transfer's `type` gives the direction."),
      data: transfer.describe('The whole transfer, as it was then.'),
    })
    .meta({ description: 'A change to a transfer. Book `delta` once for each `id`.', examples: [EVENT] }),
);

export const eventPage = named(
  'EventPage',
  z
    .object({
      data: z.array(event).describe('Oldest first. Empty when you have read them all.'),
      next: z.string().describe('Store it, and pass it as `after` next time.'),
    })
    .describe('A page of the feed.'),
);

const timelineEntry = named(
  'TimelineEntry',
  z
    .object({
      at: time.describe('When it happened.'),
      kind: growingWordsOf(words.TIMELINE_MEANINGS).describe('What sort of thing happened.'),
      summary: z.string().describe('For people. Its wording can change.'),
    })
    .describe('One thing that happened to a transfer.'),
);

export const timeline = named(
  'Timeline',
  z.object({ data: z.array(timelineEntry).describe('Oldest first.') }).describe("A transfer's history."),
);

const operation = named(
  'Operation',
  z
    .object({
      required_fields: z.array(z.string()).describe('Besides the type, the amount and the currency.'),
      optional_fields: z.array(z.string()).describe('Further fields that the provider uses.'),
      currencies: z.array(z.string()).nullable().describe('Null where the provider has the last word.'),
      provider_fields: z
        .array(
          z.object({
            name: z.string().describe('Its key in `provider_fields`.'),
            description: z.string().describe('What to send.'),
            required: z.boolean().describe('Whether a request without it is refused.'),
          }),
        )
        .describe('What it takes in `provider_fields`.'),
      availability: z
        .array(
          z.object({
            currency: textOrNull('Null stands for every currency that is not listed.'),
            going_out: z.boolean().describe('Whether a new one would be sent now.'),
            reason: textOrNull('If not, why: a `waiting_reason`, or `provider_disabled`.'),
          }),
        )
        .describe('For each currency, whether it is going out now.'),
    })
    .describe('What an account needs for one operation.'),
);

const account = named(
  'Account',
  z
    .object({
      id: z.string().describe('The value of `provider` in a request.'),
      adapter: z.string().describe('The protocol that it speaks.'),
      mode,
      enabled: z.boolean().describe('False: new transfers are refused.'),
      paused: z.boolean().describe('True: new transfers are stored, and wait.'),
      country: textOrNull('Where a national phone spelling is taken to be from.'),
      operations: z
        .object({ collection: operation, payout: operation, refund: operation, capture: operation, cancel: operation })
        .partial()
        .describe('What it can do.'),
      balance: z.boolean().describe('Whether it can report its balance.'),
      recipient_check: z.boolean().describe('Whether it can look up a wallet.'),
    })
    .meta({ description: 'An account at a provider.', examples: [ACCOUNT] }),
);

export const accountList = named(
  'AccountList',
  z.object({ data: z.array(account).describe('All of them.') }).describe('The accounts that an app may use.'),
);

export const balance = named(
  'Balance',
  z
    .object({
      provider: z.string().describe('The account.'),
      balances: z.array(money).describe('One for each wallet or currency.'),
      as_of: time.describe('When the provider said so.'),
    })
    .describe('What an account holds at its provider.'),
);

export const recipient = named(
  'Recipient',
  z
    .object({
      provider: z.string().describe('The account.'),
      phone: textOrNull('In international form. Null for a bank account.'),
      network: textOrNull('Stated or derived.'),
      bank: bankAccount.nullable().describe('Null for a wallet.'),
      active: z.boolean().nullable().describe('Whether it can be paid.'),
      name: textOrNull("The holder's name."),
      name_match: nameMatch.nullable().describe('Null unless you sent `name`.'),
      name_matches: z
        .boolean()
        .nullable()
        .describe('Whether that is `match` or `close`. Null where it could not be checked.'),
    })
    .describe('What a provider knows of a wallet or a bank account. A field is null where it does not say.'),
);

export const health = named(
  'Health',
  z.object({ status: z.string().describe('`ok` or `ready`.') }).describe('A passed check.'),
);

export const problem = named(
  'Problem',
  z
    .object({
      type: z.string().describe('The code, as a URN.'),
      title: z.string().describe('The code, in words.'),
      status: z.int().min(400).describe('The HTTP status.'),
      code: problemCode,
      detail: z.string().describe('The cause and the fix, for a developer.'),
      request_id: z.string().describe("Finds the request in the gateway's log."),
      errors: z
        .array(z.object({ field: z.string(), message: z.string() }))
        .optional()
        .describe('With `invalid_request`: each wrong `field`, and a `message` about it.'),
      transfer_id: z.string().optional().describe('The transfer that stands in the way, or that was acted on.'),
      retry_after: z
        .int()
        .optional()
        .describe('With `rate_limited`: the seconds to wait, where that is more than a moment.'),
      refundable: decimal.optional().describe('With `refund_exceeds_balance`: what is left.'),
    })
    .meta({ description: 'An error, as RFC 9457 describes.', examples: [PROBLEM] }),
);

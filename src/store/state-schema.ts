/** The JSON in a transfer's row. A change to it needs a new version, and a migration. */
import { z } from 'zod';
import { FAILURE_CODES, type FailureCode } from '../domain/failure.js';
import { NAME_MATCHES } from '../domain/names.js';
import type { Routing } from '../domain/transfer/personal-data.js';
import { STATUSES } from '../domain/transfer/status.js';
import { type IncomingPayment, type Transfer, WAITING_REASONS } from '../domain/transfer/transfer.js';

export const STATE_VERSION = 2;

type InState =
  | 'fingerprint'
  | 'country'
  | 'nameMatch'
  | 'nextAction'
  | 'failure'
  | 'attempts'
  | 'main'
  | 'placements'
  | 'disagreement'
  | 'withheldFor'
  | 'releasedFrom'
  | 'restored'
  | 'parkedFor'
  | 'funding'
  | 'funded'
  | 'openCases'
  | 'dismissedCases'
  | 'told'
  | 'reached'
  | 'postings'
  | 'facts'
  | 'fee';

export type State = Pick<Transfer, InState> & {
  version: typeof STATE_VERSION;
  routing: Routing;
  incoming?: Omit<IncomingPayment, 'payer'> | undefined;
};

const { array, boolean, enum: oneOf, literal, number, record, strictObject: object, string, union } = z;

const texts = array(string());
const time = number();
const count = number().int().nonnegative();
const minor = string().regex(/^\d+$/);
const minorOrAll = string().regex(/^(\d+|all)$/);
const figure = object({ amount: string(), currency: string() });
const refs = array(object({ kind: string(), value: string() }));
const saved = record(string(), string());

const failure = object({
  code: oneOf(Object.keys(FAILURE_CODES) as FailureCode[]),
  certainty: oneOf(['not_sent', 'confirmed', 'unconfirmed']),
  message: string(),
  providerCode: string().nullable(),
});

const guard = object({
  sameKeyForMs: number(),
  notBeforeMs: number().exactOptional(),
  queryFirst: boolean().exactOptional(),
});

const step = object({
  name: string(),
  dueAt: time,
  needsInput: string().optional(),
  unanswered: texts,
  tries: count,
  resend: union([oneOf(['harmless', 'never', 'new_attempt']), guard]).optional(),
  firstSentAt: time.optional(),
  denied: boolean().optional(),
  fromQuery: boolean().optional(),
  before: string().optional(),
});

const cue = object({
  paid: boolean(),
  refs,
  receipt: string().optional(),
  otherAmount: figure.optional(),
  atOwnUrl: boolean(),
  at: time,
  doubted: literal(true).optional(),
});

const attempt = object({
  operation: oneOf(['collection', 'payout', 'refund', 'capture', 'cancel', 'incoming']),
  account: string(),
  key: string(),
  wallet: string().optional(),
  amount: minor.optional(),
  state: oneOf(['unsent', 'in_doubt', 'acknowledged', 'refused', 'foreign']),
  step: step.optional(),
  sends: object({
    exposed: texts,
    firstAt: time.optional(),
    lastAt: time.optional(),
    inFlight: object({ mark: string(), until: time }).optional(),
  }),
  queries: object({
    dueAt: time.optional(),
    lastAt: time.optional(),
    answeredAt: time.optional(),
    foundUnpaidAt: time.optional(),
    count,
    requested: count,
    answered: count,
  }),
  saved,
  refs,
  cues: array(cue).optional(),
  decline: failure.optional(),
  openUntil: time.optional(),
});

const facts = object({
  moved: minor,
  paidAs: string(),
  feeOnTop: literal(true),
  reversals: array(
    object({ id: string(), taken: minorOrAll.optional(), returned: minorOrAll.optional(), turnedAt: time.optional() }),
  ),
  operatorReversal: object({ amount: minor, after: minor }),
  undone: literal(true),
  bouncedAt: time,
  closedDisputes: texts,
  refundedTotal: minor,
  checkedTotal: minor,
  checkedAt: time,
  mismatch: figure,
  reported: figure,
  receiptInDoubt: boolean(),
}).partial();

const placement = object({
  account: string(),
  key: string(),
  first: string(),
  saved: saved.optional(),
  wallet: string().optional(),
  forwards: array(oneOf(['sender', 'recipient'])).optional(),
});

/** `momogate verify` checks every stored state against this schema. An ordinary load checks only the version. */
export const stateSchema: z.ZodType<State> = object({
  version: literal(STATE_VERSION),
  fingerprint: string().nullable(),
  routing: object({
    country: string(),
    network: string(),
    capture: oneOf(['automatic', 'manual']),
    verify_name: boolean(),
  }).partial(),
  country: string().optional(),
  nameMatch: oneOf(NAME_MATCHES).optional(),
  fee: figure.optional(),
  nextAction: union([
    object({ type: literal('redirect'), url: string() }),
    object({ type: oneOf(['input', 'instruction']), message: string() }),
  ]).optional(),
  failure: failure.optional(),
  facts,
  attempts: array(attempt),
  main: count,
  placements: array(placement).optional(),
  incoming: object({
    refs,
    mayBe: refs,
    paidAt: time.optional(),
    vouched: figure.optional(),
    approved: literal(true).optional(),
    retryAt: time.optional(),
  }).optional(),
  disagreement: object({ since: time, summary: string() }).optional(),
  withheldFor: string().optional(),
  releasedFrom: texts.optional(),
  restored: literal(true).optional(),
  parkedFor: oneOf(WAITING_REASONS).optional(),
  funding: object({
    collectionId: string(),
    refundOnFailure: boolean(),
    failedAt: time.optional(),
    wakeAt: time.optional(),
    isRefundDue: literal(true).optional(),
    refusal: string().optional(),
  }).optional(),
  funded: texts.optional(),
  openCases: texts,
  dismissedCases: array(object({ key: string(), summary: string() })).optional(),
  told: texts,
  reached: array(oneOf(STATUSES)),
  postings: count,
});

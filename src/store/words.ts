/** The parts of a transfer's state that a provider or a payer worded. They may name a person, so they are stored sealed. */
import type { StepState, StoredAttempt } from '../domain/transfer/attempt.js';
import { routingOf } from '../domain/transfer/personal-data.js';
import type { IncomingPayment, Transfer } from '../domain/transfer/transfer.js';
import { type State, STATE_VERSION } from './state-schema.js';

type Worded = 'fingerprint' | 'nextAction' | 'failure' | 'placements' | 'incoming' | 'disagreement' | 'funding';

export type Words = Partial<Pick<State, Worded>> & {
  attempts?: Partial<Pick<StoredAttempt, 'saved' | 'decline'>>[] | undefined;
  /** The reference of an incoming payment, which its payer typed. */
  typed?: string | undefined;
};

const hasWords = ({ saved, decline }: StoredAttempt): boolean => decline !== undefined || Object.keys(saved).length > 0;

/** The payer is kept with the personal data. */
const withoutPayer = ({ payer: _payer, ...incoming }: IncomingPayment) => incoming;

export function wordsOf(transfer: Transfer): Words {
  const { incoming, funding, attempts } = transfer;
  return {
    // This is a hash of the request. Most of the request is in plain columns, so a phone number could be guessed from it.
    fingerprint: transfer.fingerprint,
    nextAction: transfer.nextAction,
    failure: transfer.failure,
    placements: transfer.placements,
    incoming: incoming && withoutPayer(incoming),
    disagreement: transfer.disagreement,
    funding: funding?.refusal ? funding : undefined,
    attempts: attempts.some(hasWords) ? attempts.map(({ saved, decline }) => ({ saved, decline })) : undefined,
    typed: (incoming && transfer.reference) ?? undefined,
  };
}

/** The request for a code is kept, sealed, in `nextAction`. The step only has to show that it waits for one. */
const stepWithoutWords = (step: StepState | undefined): StepState | undefined =>
  step?.needsInput ? { ...step, needsInput: 'code' } : step;

const attemptWithoutWords = (attempt: StoredAttempt): StoredAttempt =>
  ({
    operation: attempt.operation,
    account: attempt.account,
    key: attempt.key,
    wallet: attempt.wallet,
    amount: attempt.amount,
    state: attempt.state,
    step: stepWithoutWords(attempt.step),
    sends: attempt.sends,
    queries: attempt.queries,
    saved: {},
    refs: attempt.refs,
    cues: attempt.cues,
    openUntil: attempt.openUntil,
    decline: undefined,
  }) satisfies Record<keyof StoredAttempt, unknown>;

/** The state has blanks in place of its words and keeps its shape, so that `momogate verify` can check it with no key. */
export function stateWithoutWords(transfer: Transfer): State {
  const { failure, incoming, disagreement, funding } = transfer;
  return {
    version: STATE_VERSION as typeof STATE_VERSION,
    fingerprint: null,
    routing: routingOf(transfer),
    country: transfer.country,
    nameMatch: transfer.nameMatch,
    fee: transfer.fee,
    nextAction: undefined,
    failure: failure && { ...failure, message: '' },
    facts: transfer.facts,
    attempts: transfer.attempts.map(attemptWithoutWords),
    main: transfer.main,
    placements: transfer.placements?.map((placement) => ({ ...placement, saved: undefined })),
    incoming: incoming && { ...withoutPayer(incoming), mayBe: [] },
    disagreement: disagreement && { ...disagreement, summary: '' },
    withheldFor: transfer.withheldFor,
    releasedFrom: transfer.releasedFrom,
    restored: transfer.restored,
    parkedFor: transfer.parkedFor,
    funding: funding && { ...funding, refusal: undefined },
    funded: transfer.funded,
    openCases: transfer.openCases,
    dismissedCases: transfer.dismissedCases,
    told: transfer.told,
    reached: transfer.reached,
    postings: transfer.postings,
  } satisfies Record<keyof State, unknown>;
}

/** Fills in the blanks of a state that has just been parsed. */
export function restoreWords(state: State, { attempts = [], typed: _typed, ...words }: Words): void {
  Object.assign(state, words);
  for (const [index, attempt] of state.attempts.entries()) Object.assign(attempt, attempts[index]);
}

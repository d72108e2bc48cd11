/** The parts of a transfer that a provider or a payer worded, and that may so name a person. They are stored sealed. */
import type { StoredAttempt } from '../domain/transfer/attempt.js';
import type { State } from './state-schema.js';

export type Words = Partial<Omit<State, 'attempts'>> & { attempts: Pick<StoredAttempt, 'saved' | 'decline'>[] };

/** The state keeps its shape, with blanks, so that it can be checked and counted without a key. */
export function splitWords(whole: State): { state: State; words: Words } {
  const { fingerprint, nextAction, failure, placements, incoming, disagreement, funding, attempts } = whole;
  const words: Words = {
    // A hash of the request. Most of the request is in plain columns, so a phone number could be guessed from it.
    fingerprint,
    nextAction,
    failure,
    placements,
    incoming,
    disagreement,
    funding: funding?.refusal ? funding : undefined,
    attempts: attempts.map(({ saved, decline }) => ({ saved, decline })),
  };
  const state: State = {
    ...whole,
    fingerprint: null,
    nextAction: undefined,
    failure: failure && { ...failure, message: '' },
    placements: placements?.map((placement) => ({ ...placement, saved: undefined })),
    incoming: incoming && { ...incoming, mayBe: [] },
    disagreement: disagreement && { ...disagreement, summary: '' },
    funding: funding && { ...funding, refusal: undefined },
    attempts: attempts.map((attempt) => ({ ...attempt, saved: {}, decline: undefined })),
  };
  return { state, words };
}

export const withWords = (state: State, words: Words): State => ({
  ...state,
  ...words,
  attempts: state.attempts.map((attempt, index) => ({ ...attempt, ...words.attempts[index] })),
});

/** A transfer's state, from format 1 to format 2. */
import type { Attempt, Transfer } from './format-1.js';
import { digest } from './format-1.js';
import type { WalletOf } from './wallets.js';

export function originOf({ state }: Transfer): string {
  if (state.ledger.standIn) return 'stand_in';
  return state.fingerprint === null ? 'provider' : 'app';
}

function stateOfAttempt({ refused, known, exposed }: Attempt): string {
  if (refused) return 'refused';
  if (known) return 'acknowledged';
  return exposed.length > 0 ? 'in_doubt' : 'unsent';
}

function convertAttempt(attempt: Attempt, walletOf: WalletOf) {
  const { exposed, startedAt, lastSentAt, flight, known: _, refused, lastDecline, ...others } = attempt;
  const { askAt, askedAt, asks, nudges, nudgesAnswered, ...kept } = others;
  return {
    ...kept,
    wallet: walletOf(attempt.operation, attempt),
    state: stateOfAttempt(attempt),
    sends: { exposed, firstAt: startedAt, lastAt: lastSentAt, inFlight: flight },
    queries: { dueAt: askAt, lastAt: askedAt, count: asks, requested: nudges, answered: nudgesAnswered },
    decline: refused ?? lastDecline,
  };
}

function factsOf({ state, outcome_source, closed_at, updated_at }: Transfer) {
  const { standIn: _, reversals, bouncedAt, ...kept } = state.ledger;
  const decided = reversals?.find(({ after }) => after !== undefined);
  // Operators' word that a refund failed is no bounce: it must not outrank the provider's proof that it was paid.
  const isOperatorsFailure = outcome_source === 'operator' && bouncedAt === closed_at && !kept.moved;
  return {
    ...kept,
    reversals: reversals
      ?.filter((reversal) => reversal !== decided)
      .map((reversal) => ({ ...reversal, turnedAt: reversal.returned === undefined ? undefined : updated_at })),
    operatorReversal: decided && { amount: decided.taken ?? '0', after: decided.after },
    bouncedAt: isOperatorsFailure ? undefined : bouncedAt,
  };
}

/** Only its case says why it was held. Should the risk be another by now, a release has it withheld for that one. */
function riskOf({ cases }: Transfer): string {
  const [, namesake] = /(tr_\w+) has the same reference/.exec(cases?.held ?? '') ?? [];
  const [, left] = /Only \w+ ([\d.]+) is now left/.exec(cases?.held ?? '') ?? [];
  return left ? `left ${BigInt(left.replace('.', ''))}` : `paid ${namesake ?? 'namesake'}`;
}

export const withheldFor = (transfer: Transfer): string | undefined =>
  transfer.waiting_reason === 'held_for_review' && !transfer.state.released ? riskOf(transfer) : undefined;

export function convertState(transfer: Transfer, walletOf: WalletOf, postings: number) {
  const { ledger: _, released, attempts, placements, incoming, dismissedCases, ...kept } = transfer.state;
  const { country, network, capture } = transfer.details;
  return {
    version: 2,
    ...kept,
    routing: { country, network, capture },
    facts: factsOf(transfer),
    attempts: attempts.map((attempt) => convertAttempt(attempt, walletOf)),
    placements: placements?.map((placement) => ({ ...placement, wallet: walletOf(transfer.type, placement) })),
    incoming: incoming && { ...incoming, payer: undefined, approved: released || undefined },
    withheldFor: withheldFor(transfer),
    releasedFrom: released && !incoming ? [riskOf(transfer)] : undefined,
    dismissedCases: dismissedCases?.map((key) => ({ key, summary: digest(transfer.cases?.[key] ?? '').slice(0, 12) })),
    postings,
  };
}

/** A proposed decision holds while its basis does. One part of the basis has changed its meaning. */
export function basisChangeOf(transfer: Transfer): { before: string; after: string }[] {
  const { status, amount, settled, refunded, reversed, account_id, state } = transfer;
  const [before, after] = [`${state.released}`, `${withheldFor(transfer)}`];
  if (before === after) return [];
  const figures = JSON.stringify([state.ledger.mismatch, state.incoming?.vouched]);
  const basis = (part: string) =>
    digest(status, `${amount} ${settled} ${refunded} ${reversed}`, account_id, part, figures);
  return [{ before: basis(before), after: basis(after) }];
}

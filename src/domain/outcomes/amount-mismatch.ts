/** A success for another amount or currency credits nothing until operators decide. */
import { describe, minorIn, type Money } from '../money.js';
import { adoptReceipt, paidCue } from '../news/cues.js';
import type { Report, Target } from '../news/report.js';
import type { Success } from '../observation.js';
import type { Draft } from '../transfer/draft.js';
import { inWords, liveAction, type Transfer } from '../transfer/transfer.js';
import { disagree } from './disagreement.js';

/** What the provider was asked to move: the capture, where there is one. */
export const askedOf = (transfer: Transfer): bigint =>
  BigInt(liveAction(transfer, 'capture')?.amount ?? transfer.amount);

/** Ends a case's summary with our figure. Operators may have booked the wrong amount, so it blames neither side. */
const ourFigure = (transfer: Transfer, expected: bigint): string =>
  ` where ${inWords(transfer, expected)} ${transfer.facts.moved ? 'is booked' : 'was asked'}.`;

/** Once the provider's figure has differed from ours, the latest is kept for operators who correct the amount later. */
function keepFigure(transfer: Transfer, figure: Money, expected: bigint): void {
  const minor = minorIn(transfer.currency, figure);
  const differs = minor !== expected || minor !== askedOf(transfer);
  if (differs || transfer.facts.reported) transfer.facts.reported = figure;
}

function flagMismatch(draft: Draft, transfer: Transfer, reported: Money, summary: string): void {
  draft.openCase(transfer, 'amount_mismatch', summary);
  if (transfer.facts.moved) return;
  transfer.facts.mismatch = reported;
  draft.closeCase(transfer, 'no_answer', 'The provider has answered, with another amount.');
}

/** The provider says only "paid", so the amount is whatever its callback gave with the receipt. */
function amountByCue(draft: Draft, target: Target, expected: bigint, report: Report): bigint | undefined {
  const { transfer, attempt } = target;
  const cue = paidCue(attempt, report.lent);
  const stated = cue?.otherAmount;
  if (!stated) return transfer.facts.mismatch && !cue ? undefined : expected;
  keepFigure(transfer, stated, expected);
  if (minorIn(transfer.currency, stated) === expected) return expected;
  const summary = `The provider's callback gives ${describe(stated)}${ourFigure(transfer, expected)}`;
  flagMismatch(draft, transfer, stated, summary);
  // Taking the receipt now keeps the same money from also being credited as a payment that nobody here started.
  adoptReceipt(draft, target);
  return undefined;
}

/** What the success is worth in minor units, or undefined where operators have to decide. */
export function checkedAmount(draft: Draft, target: Target, success: Success, report: Report): bigint | undefined {
  const { transfer } = target;
  const captured =
    success.kind === 'succeeded' ? (transfer.facts.moved ?? liveAction(transfer, 'capture')?.amount) : undefined;
  const expected = BigInt(captured ?? transfer.amount);
  if (success.amount === 'not_reported') return amountByCue(draft, target, expected, report);
  if (success.kind === 'succeeded' && report.source !== 'operator') keepFigure(transfer, success.amount, expected);
  const reported = minorIn(transfer.currency, success.amount);
  const isSetByOperators = report.source === 'operator' && Boolean(reported);
  if (reported === expected || isSetByOperators) return reported;

  const figures = `The provider reports ${describe(success.amount)}${ourFigure(transfer, expected)}`;
  if (transfer.facts.moved) disagree(draft, transfer, report, figures);
  else flagMismatch(draft, transfer, success.amount, figures);
  return undefined;
}

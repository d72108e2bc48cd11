/** A success for another amount or currency credits nothing until operators decide. */
import type { Money } from '../money.js';
import { describe, minorIn } from '../money.js';
import { adoptReceipt, paidCue } from '../news/cues.js';
import type { Report, Target } from '../news/report.js';
import type { Success } from '../observation.js';
import { Draft } from '../transfer/draft.js';
import type { Transfer } from '../transfer/transfer.js';
import { inWords, liveAction } from '../transfer/transfer.js';
import { disagree } from './disagreement.js';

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
  if (minorIn(transfer.currency, stated) === expected) return expected;
  const summary = `The provider's callback gives ${describe(stated)} where ${inWords(transfer, expected)} was asked.`;
  flagMismatch(draft, transfer, stated, summary);
  // With its receipt, the same money is not also credited as a payment that nobody here started.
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
  const reported = minorIn(transfer.currency, success.amount);
  if (reported === expected || (report.source === 'operator' && reported)) return reported;

  const figures = `The provider reports ${describe(success.amount)} where ${inWords(transfer, expected)} was asked.`;
  if (transfer.facts.moved) disagree(draft, transfer, report, figures);
  else flagMismatch(draft, transfer, success.amount, figures);
  return undefined;
}

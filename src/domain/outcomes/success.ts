import { adoptReceipt } from '../news/cues.js';
import { type ObservationOf, reasonFor, type Report, type Target } from '../news/report.js';
import { rebalance } from '../settlement/sums.js';
import { isAction } from '../transfer/attempt.js';
import type { Draft } from '../transfer/draft.js';
import { inWords } from '../transfer/transfer.js';
import { checkedAmount } from './amount-mismatch.js';
import { agree, agreeIfNewer } from './disagreement.js';
import { reviveBounced } from './failure-after-success.js';
import { isCountedElsewhere } from './paid-twice.js';

/** Books a success. Says whether that changed anything. */
export function onSucceeded(
  draft: Draft,
  target: Target,
  observation: ObservationOf<'succeeded'>,
  report: Report,
): boolean {
  const { transfer, attempt } = target;
  const { facts } = transfer;
  if (isCountedElsewhere(draft, target, observation, report)) return true;
  const amount = checkedAmount(draft, target, observation, report);
  if (amount === undefined) return true;

  const first = facts.moved === undefined;
  if (first && !isAction(attempt)) {
    transfer.main = transfer.attempts.indexOf(attempt);
    transfer.account = attempt.account;
  }
  // A payout that has been erased has no payee left, and gets no name back.
  const hasPayee =
    transfer.type === 'payout' && Boolean(transfer.phone ?? transfer.details.bank ?? transfer.details.merchant);
  if (first && hasPayee) transfer.paidTo = observation.paidTo?.trim().slice(0, 200) || undefined;
  facts.moved ??= `${amount}`;
  facts.paidAs ??= observation.providerReference;
  facts.mismatch = undefined;
  draft.closeCase(transfer, 'amount_mismatch', `It is booked for ${inWords(transfer, amount)}.`);
  transfer.fee = observation.fee ?? transfer.fee;
  if (observation.feeOnTop) facts.feeOnTop = true;
  if (observation.receipt && (transfer.receipt === null || facts.receiptInDoubt)) {
    transfer.receipt = observation.receipt;
    facts.receiptInDoubt = false;
  } else adoptReceipt(draft, target);
  if (first) agree(draft, transfer);
  else agreeIfNewer(draft, transfer, report);

  const revived = reviveBounced(draft, transfer, report, first);
  rebalance(draft, transfer, 'success', reasonFor(report, observation));
  return first || revived;
}

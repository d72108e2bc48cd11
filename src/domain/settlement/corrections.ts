/** Operators put right the amount that a payment is booked for. Its sums, its event and its posting follow from that. */
import { minorIn } from '../money.js';
import { balanceStandIns } from '../placeholders/stand-in-refunds.js';
import { requestQuery } from '../queries/query-schedule.js';
import { type Draft, rootIdOf } from '../transfer/draft.js';
import { inWords, mainAttempt, movedOf, type Transfer } from '../transfer/transfer.js';
import { rebalance } from './sums.js';

/** A stand-in refund cannot be corrected, because its amount would be derived again from the provider's running total. */
export const isCorrectable = ({ facts, origin }: Transfer): boolean =>
  facts.moved !== undefined && origin !== 'stand_in';

/** `amount` is all that moved, before any refund or reversal. `fact` names the correction in its event's id. */
export function correctAmount(draft: Draft, transfer: Transfer, amount: bigint, fact: string): void {
  const { currency, facts } = transfer;
  const booked = movedOf(transfer);
  const summary = `Operators corrected the amount from ${inWords(transfer, booked)} to ${inWords(transfer, amount)}.`;
  draft.note(transfer, 'note', summary);
  facts.moved = `${amount}`;
  if (facts.reported) {
    // These cases quote the old amount. Whatever the provider still disputes, the query brings up again.
    if (minorIn(currency, facts.reported) !== booked) {
      transfer.disagreement = undefined;
      for (const kind of ['disagreement', 'amount_mismatch']) draft.closeCase(transfer, kind, summary);
    }
    requestQuery(draft, mainAttempt(transfer));
  }
  rebalance(draft, transfer, fact, "an operator's decision");
  balanceStandIns(draft, draft.edit(rootIdOf(transfer)));
}

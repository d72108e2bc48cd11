/** What the provider has reported as taken back. */
import { greatest, type MinorText, sum } from '../money.js';
import { movedOf, type Transfer } from '../transfer/transfer.js';

export const wholeOf = (transfer: Transfer): bigint => movedOf(transfer) || transfer.amount;

/** One that was given again must have been taken, though that news may be lost. Either can be more than the payment. */
export function reportedReversals(transfer: Transfer): { taken: bigint; returned: bigint }[] {
  const read = (amount: MinorText = '0') => (amount === 'all' ? wholeOf(transfer) : BigInt(amount));
  return (transfer.facts.reversals ?? []).map(({ taken, returned }) => ({
    taken: greatest(read(taken), read(returned)),
    returned: read(returned),
  }));
}

/** What the provider has taken and kept. */
export const keptByProvider = (transfer: Transfer): bigint =>
  sum(reportedReversals(transfer).map(({ taken, returned }) => taken - returned));

/** What the provider took beyond the payment itself, as after a currency swing. The wallet bears it, and no app does. */
export const excessReversal = (transfer: Transfer): bigint =>
  transfer.facts.moved ? greatest(0n, keptByProvider(transfer) - movedOf(transfer)) : 0n;

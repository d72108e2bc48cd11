/** What the provider has reported as taken back. */
import { greatest, type MinorText, sum } from '../money.js';
import { movedOf, type Transfer } from '../transfer/transfer.js';

/** What "all of it" means: the amount that was paid or, until that is known, the amount that was asked for. */
export const wholeOf = (transfer: Transfer): bigint => movedOf(transfer) || transfer.amount;

/**
 * Money that was returned must first have been taken, even if that news was lost, so `taken` is never below `returned`.
 * Either can be more than the payment.
 */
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

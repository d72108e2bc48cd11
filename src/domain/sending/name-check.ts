/** A payout with `verify_name` begins each attempt with a harmless step of the core's own, which looks up the holder. */
import type { Transfer } from '../transfer/transfer.js';

/** The space keeps this name from clashing with any adapter's step. */
export const NAME_CHECK = 'name check';

/** Names the look-up that a payout needs. The look-up for one bank or network can be down while the others work. */
export const lookUpOf = ({ country, details: { bank, network } }: Transfer): string =>
  encodeURIComponent(`${country}-${bank?.code ?? network}`);

export const awaitsNameCheck = ({ details, attempts }: Transfer, account: string): boolean =>
  details.verify_name === true &&
  attempts.every((attempt) => attempt.account !== account || attempt.step?.name === NAME_CHECK);
